import { type MaptallyError, misuse } from '../../../base/errors/maptally-error.js';
import { type Phrase, phrase, plain, quoted } from '../../../base/text/phrase.js';
import { type FormSample, isSameKey, type KeyCensus } from './key-census.js';
import { meaningOf } from './key-form.js';

interface Input {
  name: string;
  /** Whether some forms may have been left out. */
  isFull: boolean;
  samples: FormSample[];
  byShape: Map<number, FormSample[]>;
}

/** What the samples leave open. */
export interface Doubt {
  /** Whether keys of this shape could have twins. */
  covers(shape: number): boolean;
  /** For where the keys cannot all be compared. */
  refusal: MaptallyError;
}

/** A key, with the name of its input. */
type Owned = readonly [input: string, key: unknown];

const KEEP_APART = 'If they are different keys, put a letter before the keys of both inputs.';

/** A mask hides the keys themselves, so each kind has an example of ours. */
const DIFFERENCES = {
  type: {
    example: 'their type, as the text "7" and the number 7 do',
    advice: 'Emit one type from both, as with row.number or String().',
  },
  time: {
    example: 'the digits, the zone or the form of a timestamp, as "12:00:00.120" and "12:00:00.120000" do',
    advice: 'Emit one form from both, such as Date.parse(time) if milliseconds are enough.',
  },
  unit: {
    example: 'the unit of a time, as 1700000000 and 1700000000000 do',
    advice: 'Emit one unit from both.',
  },
  letters: {
    example: 'their letter case, as "True" and "true" do',
    advice: 'Emit booleans from both, or texts in one case.',
  },
  comma: {
    example: 'their digits or their decimal mark, as "1,50" and "1,5" do',
    advice:
      "Emit numbers from both, as with csv({ decimal: ',' }) and row.number. Emit a key of two parts as a list, such as [x, y].",
  },
  digits: {
    example: 'their digits, as "007" and "7" or "1.50" and "1.5" do',
    advice: 'Emit numbers from both, or pad both in the same way.',
  },
};

function elementText(element: unknown): Phrase {
  return typeof element === 'string' ? phrase`${quoted(element)}` : phrase`${element}`;
}

function describe(key: unknown): Phrase {
  if (!Array.isArray(key)) {
    const type = typeof key === 'string' ? 'text' : typeof key === 'boolean' ? 'boolean' : 'number';
    return phrase`the ${plain(type)} ${elementText(key)}`;
  }
  const [first = phrase``, ...rest] = key.map(elementText);
  return phrase`the list [${rest.reduce((all, one) => phrase`${all}, ${one}`, first)}]`;
}

const elementsOf = (key: unknown): unknown[] => [key].flat();

function differenceOf(a: unknown, b: unknown): keyof typeof DIFFERENCES {
  const pairs = elementsOf(a).map((element, at) => [element, elementsOf(b)[at]]);
  const differing = pairs.filter(([left, right]) => left !== right);
  if (differing.some(([left, right]) => (typeof left === 'string') !== (typeof right === 'string'))) return 'type';
  const text = differing.join();
  if (text.includes(':')) return 'time';
  if (/true|false/i.test(text)) return 'letters';
  if (differing.flat().some((element) => String(element).includes(','))) return 'comma';
  return differing.some(([left, right]) => Number(left) !== Number(right)) ? 'unit' : 'digits';
}

const examples = ([a, keyA]: Owned, [b, keyB]: Owned): Phrase =>
  phrase`${plain(a)} has ${describe(keyA)}, and ${plain(b)} has ${describe(keyB)}`;

export function twinsError(a: Owned, b: Owned): MaptallyError {
  const { example, advice } = DIFFERENCES[differenceOf(a[1], b[1])];
  return misuse(
    phrase`Keys of the inputs ${plain(a[0])} and ${plain(b[0])} cannot match, since they differ in ${plain(example)}: ${examples(a, b)}.`,
    plain(`${advice} ${KEEP_APART}`),
  );
}

const formIn = ({ byShape }: Input, { shape, spelling, types }: FormSample): FormSample | undefined =>
  byShape.get(shape)?.find((sample) => sample.spelling === spelling && sample.types === types);

/** Whether the input surely has no key of this form and meaning. */
function lacks(input: Input, form: FormSample, hash: number): boolean {
  const same = formIn(input, form);
  return same ? hash <= same.wholeUpTo && !same.byHash.has(hash) : !input.isFull;
}

/** The pairs of forms in which the two inputs could have twins. */
const rivalForms = (a: Input, b: Input): (readonly [FormSample, FormSample])[] =>
  a.samples.flatMap((odd) =>
    (b.byShape.get(odd.shape) ?? []).filter(({ spelling }) => spelling !== odd.spelling).map((usual) => [odd, usual]),
  );

function assertNoTwins(a: Input, b: Input): void {
  for (const [odd, usual] of rivalForms(a, b)) {
    for (const [hash, key] of odd.byHash) {
      const twin = usual.byHash.get(hash);
      if (twin !== undefined && lacks(b, odd, hash) && meaningOf(key) === meaningOf(twin))
        throw twinsError([a.name, key], [b.name, twin]);
    }
  }
}

/** Whether the samples show of every key of one form that it has a match, or no twin in the other form. */
function isSettled(b: Input, [odd, usual]: readonly [FormSample, FormSample]): boolean {
  const hasMatch = ([hash, key]: [number, unknown]): boolean => isSameKey(key, formIn(b, odd)?.byHash.get(hash));
  const hasNoTwin = ([hash]: [number, unknown]): boolean => lacks(b, usual, hash);
  return odd.isWhole && [...odd.byHash].every((entry) => hasMatch(entry) || hasNoTwin(entry));
}

/** Twins have one shape and two spellings, so most inputs are proven to have none by their forms alone. */
function doubtAbout(pairs: readonly (readonly [Input, Input])[]): Doubt | undefined {
  const open = pairs.flatMap(([a, b]) =>
    (a.isFull
      ? [[a.samples[0]!, b.samples[0]!] as const]
      : rivalForms(a, b).filter((forms) => !isSettled(b, forms))
    ).map(([odd, usual]) => ({ shape: odd.shape, shown: examples([a.name, odd.example], [b.name, usual.example]) })),
  );
  if (!open[0]) return undefined;
  const shapes = new Set(open.map(({ shape }) => shape));
  const isFull = pairs.some(([a]) => a.isFull);
  const refusal = misuse(
    phrase`The inputs write their keys in several forms, and have too many for this engine to show that none differ only in their form: ${open[0].shown}.`,
    plain(`Emit keys of one type and form from all inputs, as with row.number, String() or Date.parse. ${KEEP_APART}`),
  );
  return { covers: (shape) => isFull || shapes.has(shape), refusal };
}

/** An empty cell is a missing value to some, which meets nothing, and a text like any other to others. */
function assertNoBlanksMeet(a: Input, b: Input): void {
  const blank = a.samples.find((own) => own.isBlank && formIn(b, own));
  if (!blank) return;
  throw misuse(
    phrase`The inputs ${plain(a.name)} and ${plain(b.name)} both have a key that is nothing but empty text, so records that may have no key would be joined: ${describe(blank.example)}.`,
    phrase`If it means a missing value, emit null, as in row.get('id') || null. If such records should meet, emit a text such as '(none)'.`,
  );
}

/** Whether the two have no form in common, and it is not just by chance, as in a small batch. */
function cannotMeet(a: Input, b: Input): [FormSample, FormSample] | undefined {
  if (a.isFull || b.isFull || a.samples.some((sample) => formIn(b, sample))) return undefined;
  const share = (trait: (sample: FormSample) => unknown): boolean => {
    const own = new Set(a.samples.map(trait));
    return b.samples.some((sample) => own.has(trait(sample)));
  };
  const hasOneKey = ({ samples }: Input): boolean => samples.length === 1 && samples[0]!.byHash.size === 1;
  // A lone key of another type may be a placeholder, such as "guest".
  const isChance = [a, b].some(hasOneKey) && share(({ example }) => Array.isArray(example) && example.length);
  return isChance || share(({ types }) => types) ? undefined : [a.samples[0]!, b.samples[0]!];
}

/** Stops a job on evidence that its inputs write their keys in different ways. An aggregate is no join. What it returns is still to be settled. */
export function assertKeysMatch(censuses: ReadonlyMap<string, KeyCensus>, isJoin: boolean): Doubt | undefined {
  const inputs = [...censuses].flatMap(([name, census]): Input[] => {
    const [samples, byShape] = [census.samples(), new Map<number, FormSample[]>()];
    for (const sample of samples) byShape.set(sample.shape, [...(byShape.get(sample.shape) ?? []), sample]);
    return samples.length > 0 ? [{ name, isFull: census.isFull, samples, byShape }] : [];
  });
  const othersOf = (input: Input): Input[] => inputs.filter((other) => other !== input);
  const pairs = inputs.flatMap((a) => othersOf(a).map((b) => [a, b] as const));
  for (const [a, b] of pairs) assertNoTwins(a, b);
  for (const a of isJoin && inputs.length > 1 ? inputs : []) {
    const others = othersOf(a);
    for (const b of others) assertNoBlanksMeet(a, b);
    const apart = others.map((b) => cannotMeet(a, b));
    if (!apart.every(Boolean)) continue;
    const [b, [own, other]] = [others[0]!, apart[0]!];
    throw misuse(
      phrase`No key of the input ${plain(a.name)} can match one of ${plain(b.name)}, since their types differ. For example, ${examples([a.name, own.example], [b.name, other.example])}.`,
      phrase`Emit keys of one type, length and form from both, as with row.number or String().`,
    );
  }
  return doubtAbout(pairs);
}

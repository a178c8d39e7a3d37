import { misuse } from '../../../base/errors/maptally-error.js';
import { type Phrase, phrase, plain, quoted } from '../../../base/text/phrase.js';
import type { FormSample, KeyCensus } from './key-census.js';
import { meaningOf } from './key-form.js';

interface Input {
  name: string;
  /** Whether some forms may have been left out. */
  isFull: boolean;
  samples: FormSample[];
  byShape: Map<number, FormSample[]>;
}

/** So many keys of one form that are seen to have no twin show that the form stands for other things. */
const ENOUGH_WITHOUT_TWINS = 100;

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
  return differing.some(([left, right]) => Number(left) !== Number(right)) ? 'unit' : 'digits';
}

const examples = (a: Input, keyA: unknown, b: Input, keyB: unknown): Phrase =>
  phrase`${plain(a.name)} has ${describe(keyA)}, and ${plain(b.name)} has ${describe(keyB)}`;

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
      if (twin === undefined || !lacks(b, odd, hash) || meaningOf(key) !== meaningOf(twin)) continue;
      const difference = differenceOf(key, twin);
      // An input that has both "250.0" and "250.00" has codes, which it tells apart.
      if (difference === 'digits' && !lacks(a, usual, hash)) continue;
      const { example, advice } = DIFFERENCES[difference];
      throw misuse(
        phrase`Keys of the inputs ${plain(a.name)} and ${plain(b.name)} cannot match, since they differ in ${plain(example)}: ${examples(a, key, b, twin)}.`,
        plain(`${advice} ${KEEP_APART}`),
      );
    }
  }
}

/** The texts of a tuple that could not be written in another way, such as the country beside a postal code. */
const labelsOf = (key: unknown): string =>
  elementsOf(key)
    .filter((element) => typeof element === 'string' && !/\d/.test(element))
    .join('\0');

/** A key that the other input lacks may have its twin among the many keys that were not sampled. */
function assertNoHiddenTwins(a: Input, b: Input): void {
  for (const [odd, usual] of rivalForms(a, b)) {
    if (usual.isWhole) continue;
    if ([...odd.byHash.keys()].filter((hash) => hash <= usual.wholeUpTo).length >= ENOUGH_WITHOUT_TWINS) continue;
    const labels = new Set(Array.from(usual.byHash.values(), labelsOf));
    const mayHaveTwin = (hash: number): boolean => hash > usual.wholeUpTo && lacks(b, odd, hash);
    const [, key] = [...odd.byHash].find(([hash, own]) => mayHaveTwin(hash) && labels.has(labelsOf(own))) ?? [];
    if (key === undefined) continue;
    throw misuse(
      phrase`The input ${plain(a.name)} has a key that ${plain(b.name)} lacks, but may have in another form. It has ${describe(key)}, and ${plain(b.name)} writes such keys as it does ${describe(usual.example)}.`,
      plain(`Emit keys of one type and form from both, as with row.number or String(). ${KEEP_APART}`),
    );
  }
}

/** An empty text matches itself, as in SQL. But where both inputs repeat a key that has nothing else, it is no key of anything. */
function assertNoBlanksMultiply(a: Input, b: Input): void {
  const blank = a.samples.find((own) => own.repeatsBlank && formIn(b, own)?.repeatsBlank);
  if (!blank) return;
  throw misuse(
    phrase`The inputs ${plain(a.name)} and ${plain(b.name)} both repeat a key that is nothing but empty text, so each of these records would be joined with all the others: ${describe(blank.example)}.`,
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

/** Stops a job on evidence that its inputs write their keys in different ways. An aggregate is no join. */
export function assertKeysMatch(censuses: ReadonlyMap<string, KeyCensus>, isJoin: boolean): void {
  const inputs = [...censuses].flatMap(([name, census]): Input[] => {
    const [samples, byShape] = [census.samples(), new Map<number, FormSample[]>()];
    for (const sample of samples) byShape.set(sample.shape, [...(byShape.get(sample.shape) ?? []), sample]);
    return samples.length > 0 ? [{ name, isFull: census.isFull, samples, byShape }] : [];
  });
  const othersOf = (input: Input): Input[] => inputs.filter((other) => other !== input);
  for (const a of inputs) for (const b of othersOf(a)) assertNoTwins(a, b);
  for (const a of inputs) for (const b of othersOf(a)) assertNoHiddenTwins(a, b);
  for (const a of isJoin && inputs.length > 1 ? inputs : []) {
    const others = othersOf(a);
    for (const b of others) assertNoBlanksMultiply(a, b);
    const apart = others.map((b) => cannotMeet(a, b));
    if (!apart.every(Boolean)) continue;
    const [b, [own, other]] = [others[0]!, apart[0]!];
    throw misuse(
      phrase`No key of the input ${plain(a.name)} can match one of ${plain(b.name)}, since their types differ. For example, ${examples(a, own.example, b, other.example)}.`,
      phrase`Emit keys of one type, length and form from both, as with row.number or String().`,
    );
  }
}

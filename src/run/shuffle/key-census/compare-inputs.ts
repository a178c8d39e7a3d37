import { type MaptallyError, misuse } from '../../../base/errors/maptally-error.js';
import { type Phrase, phrase, plain, quoted } from '../../../base/text/phrase.js';
import type { FormSample, KeyCensus } from './key-census.js';
import { meaningOf } from './key-form.js';

interface Input {
  name: string;
  census: KeyCensus;
  byShape: Map<number, FormSample[]>;
}

const KEEP_APART = 'If they are different keys, put a letter before the keys of both inputs.';

/** A mask hides the keys themselves, so each kind has an example of ours. */
const DIFFERENCES = {
  type: {
    example: 'their type, as the text "7" and the number 7 do',
    advice: 'Emit one type from both, as with row.number or String().',
  },
  time: {
    example: 'the digits or the form of a timestamp, as "12:00:00.120" and "12:00:00.120000" do',
    advice: 'Emit one form from both, such as Date.parse(time) if milliseconds are enough.',
  },
  unit: {
    example: 'the unit of a time, as 1700000000000 and 1700000000000000 do',
    advice: 'Emit one unit from both.',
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

function differenceOf(a: FormSample, b: FormSample, keys: unknown[]): keyof typeof DIFFERENCES {
  if (a.types !== b.types) return 'type';
  if (a.isFinerEpoch || b.isFinerEpoch) return 'unit';
  const [left, right] = keys.map((key) => [key].flat()) as [unknown[], unknown[]];
  return left.some((element, at) => element !== right[at] && String(element).includes(':')) ? 'time' : 'digits';
}

function mismatch(inputs: Input[], keys: unknown[], difference: keyof typeof DIFFERENCES): MaptallyError {
  const [a, b] = inputs.map(({ name }) => plain(name));
  const { example, advice } = DIFFERENCES[difference];
  return misuse(
    phrase`Keys of the inputs ${a} and ${b} cannot match, since they differ in ${plain(example)}: ${a} has ${describe(keys[0])}, and ${b} has ${describe(keys[1])}.`,
    plain(`${advice} ${KEEP_APART}`),
  );
}

/** A key of `odd` that the other input surely lacks, and its twin in that input's `usual`. */
function findTwins(odd: FormSample, usual: FormSample, same: FormSample | undefined): unknown[] | undefined {
  for (const [hash, key] of odd.byHash) {
    const twin = usual.byHash.get(hash);
    const isLacked = !same || (hash <= same.wholeUpTo && !same.byHash.has(hash));
    if (twin !== undefined && isLacked && meaningOf(key) === meaningOf(twin)) return [key, twin];
  }
  return undefined;
}

/**
 * For a form that the other input never has, where the samples are too small to rule twins out. Only a large number of
 * keys, beside others in a form that both inputs have, is taken for a second kind of key and not for dirt.
 */
function mayHideTwins(odd: FormSample, usual: FormSample, sharesAForm: boolean): boolean {
  if (odd.isFinerEpoch !== usual.isFinerEpoch) return false;
  if (!odd.isWhole) return !sharesAForm;
  return [...odd.byHash.keys()].some((hash) => hash > usual.wholeUpTo);
}

function* formsToCompare(a: Input, b: Input): Generator<[FormSample, FormSample, FormSample | undefined, boolean]> {
  for (const [shape, own] of a.byShape) {
    const others = b.byShape.get(shape) ?? [];
    const sameAs = (sample: FormSample) => others.find(({ spelling }) => spelling === sample.spelling);
    for (const odd of own)
      for (const usual of others)
        if (usual.spelling !== odd.spelling) yield [odd, usual, sameAs(odd), own.some(sameAs)];
  }
}

/** Stops a job whose inputs write their keys in ways that cannot match. With `mustMeet`, each must share a type with another. */
export function assertKeysMatch(censuses: ReadonlyMap<string, KeyCensus>, mustMeet: boolean): void {
  const inputs = [...censuses].flatMap(([name, census]): Input[] => {
    const byShape = new Map<number, FormSample[]>();
    for (const sample of census.samples()) byShape.set(sample.shape, [...(byShape.get(sample.shape) ?? []), sample]);
    return census.byTypes.size > 0 ? [{ name, census, byShape }] : [];
  });
  const othersOf = (input: Input): Input[] => inputs.filter((other) => other !== input);
  let suspected: MaptallyError | undefined;
  for (const [a, b] of inputs.flatMap((input) => othersOf(input).map((other) => [input, other] as const))) {
    for (const [odd, usual, same, sharesAForm] of formsToCompare(a, b)) {
      if (!same && b.census.isFull) continue;
      const twins = findTwins(odd, usual, same);
      if (twins) throw mismatch([a, b], twins, differenceOf(odd, usual, twins));
      if (same || !mayHideTwins(odd, usual, sharesAForm)) continue;
      const keys = [odd, usual].map(({ byHash }) => byHash.values().next().value);
      suspected ??= mismatch([a, b], keys, differenceOf(odd, usual, keys));
    }
  }
  if (suspected) throw suspected;
  for (const input of mustMeet ? inputs : []) {
    const others = othersOf(input);
    const meets = ({ census }: Input): boolean =>
      [...census.byTypes.keys()].some((types) => input.census.byTypes.has(types));
    if (others.length === 0 || others.some(meets)) continue;
    const pair = [input, others[0]!];
    const [a, b] = pair.map(({ name }) => plain(name));
    const [keyA, keyB] = pair.map(({ census }) => describe(census.byTypes.values().next().value));
    throw misuse(
      phrase`No key of the input ${a} can match one of ${b}, since their types differ: ${a} has ${keyA}, and ${b} has ${keyB}.`,
      phrase`Emit keys of one type and length from both, as with row.number or String().`,
    );
  }
}

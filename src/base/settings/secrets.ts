import { HIDDEN } from '../text/phrase.js';
import { LOCATION, removerOf, type Secret, SHORTEST_PIECE, SHORTEST_SECRET } from './secret-forms.js';
import { isSecretName, secretTails, wordsOf } from './secret-signs.js';
import type { Params } from './settings.js';

// Which -D values may be stored. One of the job's own is hidden unless something shows that it is harmless.

/** The settings of Hadoop and of the engines, but for those that carry environment variables. */
const SETTING = /^(mapreduce|mapred|yarn|maptally|stream(?!\.addenvironment))\.(?!.*\benv\b)/;
const OF_HADOOP = /^(mapreduce|mapred|yarn|hadoop|dfs|fs|io|ipc|net|ha|ssl)\./;
/** A longer number may be that of a card, a phone or a person. */
export const NUMBER_FLAG_OR_DATE =
  /^([-+]?\d{1,8}(\.\d+)?|true|false|\d{4}-\d\d(-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[-+]\d\d:?\d\d)?)?)?)?$/i;
/** A property that sets one variable, or a list of them. */
const ENVIRONMENT = /\b(?:env|addenvironment)\b(?:\.(.+))?/;
const SETUP_VARIABLE = /^(LANG|LANGUAGE|LC_\w+|TZ|\w*PATH|\w+_(HOME|FILE|DIR))$/;

/** The job's own parameters. Only one that has a default counts as declared here, since a secret never has one. */
export type DeclaredParams = Readonly<Record<string, string | undefined>>;

function isSetup(name: string, value: string): boolean {
  const environment = ENVIRONMENT.exec(name);
  if (!environment) return OF_HADOOP.test(name);
  if (environment[1]) return SETUP_VARIABLE.test(environment[1]);
  return value.split(',').every((pair) => {
    const [variable, ...rest] = pair.trim().split('=');
    return SETUP_VARIABLE.test(variable!) || (rest.length > 0 && NUMBER_FLAG_OR_DATE.test(rest.join('=')));
  });
}

/** The value as a secret, if it is hidden whole. */
function asSecret(name: string, text: string, declared: DeclaredParams): Secret | undefined {
  if (isSecretName(name)) return { text, isSure: true };
  if (Object.hasOwn(declared, name) && declared[name] !== undefined) return undefined;
  if (wordsOf(name).endsWith('_key')) return { text, isSure: true };
  return SETTING.test(name) || NUMBER_FLAG_OR_DATE.test(text)
    ? undefined
    : { text, isSure: false, isPlain: !Object.hasOwn(declared, name), isSetup: isSetup(name, text) };
}

/** A secret inside a value may end at any mark. A long one needs no entry, since all pieces of its tail are hidden. */
const partsOf = (value: string): string[] =>
  secretTails(value).flatMap((tail) => {
    const bare = tail.replace(/^[\\"'{]+/, '');
    const searched = LOCATION.test(bare) ? bare : bare.slice(0, SHORTEST_PIECE);
    return [
      bare || tail,
      ...Array.from(searched.matchAll(/(?!^)[^\p{L}\p{N}]/gu), ({ index }) => bare.slice(0, index)),
    ];
  });

/** A job may split a list or a pair. The plain words of a text are no items, unless it is sure to be a secret. */
function withItems(secret: Secret): Secret[] {
  const { text, isSure } = secret;
  const items = text
    .split(/[,;|"[\]{}]/)
    .map((item) => item.trim())
    .flatMap((item) =>
      LOCATION.test(item) || NUMBER_FLAG_OR_DATE.test(item) ? item : [item, ...item.split(/\s*[:=&]\s*/)],
    )
    .flatMap((item) => [item, ...item.split(/\s+/).filter((word) => isSure || /[\d@]/.test(word))])
    .filter((item) => isSure || !NUMBER_FLAG_OR_DATE.test(item));
  return [...new Set([text, ...items])].map((item) => ({ ...secret, text: item }));
}

export const secretsIn = (params: Params, declared: DeclaredParams = {}): Secret[] =>
  Object.entries(params).flatMap(([name, value]) => [
    ...[asSecret(name, value, declared) ?? []].flat().flatMap(withItems),
    ...partsOf(value).map((text) => ({ text, isSure: true })),
  ]);

/** What a run hides unless it is known to be safe, since the job can make it from something private in any way. */
export interface Distrust {
  /** Logs, statuses, reasons and messages. */
  hidesTexts: boolean;
  /** Keys, values and the names of counters. */
  hidesValues: boolean;
}

/** `isHarmless` can vouch for a value that is hidden only because nothing else does. */
export function distrustOf(
  masks: boolean,
  secrets: readonly Secret[],
  isHarmless: (text: string) => boolean,
): Distrust {
  const hidesValues = masks || secrets.some(({ text, isSure }) => isSure && text !== '');
  const hidesTexts =
    hidesValues || secrets.some(({ text, isSetup }) => text.length >= SHORTEST_SECRET && !isSetup && !isHarmless(text));
  return { hidesTexts, hidesValues };
}

/** The names of those that are hidden only because the job does not mention them. */
export const undeclaredIn = (params: Params, declared: DeclaredParams = {}): string[] =>
  Object.keys(params).filter((name) => {
    const secret = asSecret(name, params[name]!, declared);
    return secret?.isPlain && !(secret.isSetup && ENVIRONMENT.test(name)) && secretTails(secret.text).length === 0;
  });

interface StoringOptions {
  declared?: DeclaredParams | undefined;
  /** Gives what stands for a secret, so that two runs can still be compared. */
  digest?: (secret: string) => string;
}

/** The parameters as they may be stored. */
export function storableParams(params: Params, { declared = {}, digest = () => HIDDEN }: StoringOptions = {}): Params {
  // One value may hold another's secret.
  const remove = removerOf(secretsIn(params, declared));
  const storable = (name: string, value: string): string => {
    if (value && asSecret(name, value, declared)) return digest(value);
    const [tail = ''] = secretTails(value);
    const head = value.slice(0, value.length - tail.length);
    return (remove?.(head, digest) ?? head) + (tail && digest(tail));
  };
  return Object.fromEntries(Object.entries(params).map(([name, value]) => [name, storable(name, value)]));
}

/** A function that takes what is hidden among `params` out of a message or a log. */
export function secretRemover(params: Params, declared: DeclaredParams = {}): (text: string) => string {
  const remove = removerOf(secretsIn(params, declared));
  return remove ? (text) => remove(text) : (text) => text;
}

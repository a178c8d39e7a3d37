import { HIDDEN } from '../text/phrase.js';
import { LOCATION, removerOf, type Secret, SHORTEST_SECRET } from './secret-forms.js';
import type { Params } from './settings.js';

// Which -D values may be stored. One of the job's own is hidden unless something shows that it is harmless.

/** The settings of Hadoop and of the engines, but for those that carry environment variables. */
const SETTING = /^(mapreduce|mapred|yarn|maptally|stream(?!\.addenvironment))\.(?!.*\benv\b)/;
const OF_HADOOP = /^(mapreduce|mapred|yarn|hadoop|dfs|fs|io|ipc|net|ha|ssl)\./;
/** A longer number may be that of a card, a phone or a person. */
export const NUMBER_FLAG_OR_DATE =
  /^([-+]?\d{1,8}(\.\d+)?|true|false|\d{4}-\d\d(-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[-+]\d\d:?\d\d)?)?)?)?$/i;
/** Such a name hides its value even if the job declares it. */
const SECRET_NAME =
  /secret|passw(or)?d|passphrase|passcode|pwd|(db|pg)(pass|pw)|(^|_)(pass|pw|pin|otp|cvv)(_|$)|credential|authorization|cookie|(api|access|private)_?key|(token|auth|salt|dsn)$/;
/** A job may take a value apart, and a command line may hold a secret among its words. */
const SECRETS_IN_VALUE = [
  /(?<=[\w/]:)(?!\/\/|\d+\/)[^\s:]\S*(?=@)/g,
  /(?<=:\/\/)[^\s/:@]+(?=@)/g,
  /(?<="\w*(?:password|pwd|secret|token|[a-z_]key)"\s*:\s*")(?:[^"\\]|\\.)+/gi,
  /(?<=(?:password|pwd|secret|token|[a-z_]key|sig|signature)=)[^\s&;]+/gi,
  /(?<=\bBearer )\S+/g,
  /-----BEGIN [A-Z ]*PRIVATE KEY-----.*/gs,
  /\b(?:AKIA[0-9A-Z]{16}|gh[pousr]_\w{20,}|sk[-_][\w-]{20,}|xox[abp]-[\w-]{10,})/g,
];

/** The job's own parameters. Only one that has a default counts as declared here, since a secret never has one. */
export type DeclaredParams = Readonly<Record<string, string | undefined>>;

/** The value as a secret, if it is hidden whole. */
function asSecret(name: string, text: string, declared: DeclaredParams): Secret | undefined {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|[^a-zA-Z]+/g, '_').toLowerCase();
  if (SECRET_NAME.test(words)) return { text, isSure: true };
  if (Object.hasOwn(declared, name) && declared[name] !== undefined) return undefined;
  if (words.endsWith('_key')) return { text, isSure: true };
  return SETTING.test(name) || NUMBER_FLAG_OR_DATE.test(text)
    ? undefined
    : { text, isSure: false, isPlain: !Object.hasOwn(declared, name), isOfHadoop: OF_HADOOP.test(name) };
}

const partsOf = (value: string): string[] => SECRETS_IN_VALUE.flatMap((pattern) => value.match(pattern) ?? []);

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
    hidesValues ||
    secrets.some(({ text, isOfHadoop }) => text.length >= SHORTEST_SECRET && !isOfHadoop && !isHarmless(text));
  return { hidesTexts, hidesValues };
}

/** The names of those that are hidden only because the job does not mention them. */
export const undeclaredIn = (params: Params, declared: DeclaredParams = {}): string[] =>
  Object.keys(params).filter(
    (name) =>
      !/\b(env|addenvironment)\b/.test(name) &&
      asSecret(name, params[name]!, declared)?.isPlain &&
      partsOf(params[name]!).length === 0,
  );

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
    // The longest first, since one secret may be part of another.
    const parts = partsOf(value).sort((a, b) => b.length - a.length);
    const rest = parts.reduce((text, part) => text.replaceAll(part, () => digest(part)), value);
    return remove?.(rest, digest) ?? rest;
  };
  return Object.fromEntries(Object.entries(params).map(([name, value]) => [name, storable(name, value)]));
}

/** A function that takes what is hidden among `params` out of a message or a log. */
export function secretRemover(params: Params, declared: DeclaredParams = {}): (text: string) => string {
  const remove = removerOf(secretsIn(params, declared));
  return remove ? (text) => remove(text) : (text) => text;
}

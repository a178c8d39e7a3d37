import { inspect } from 'node:util';
import type { Params } from './settings.js';

export const MASKED = '***';

const SECRET_NAME =
  /secret|passw(or)?d|passphrase|credential|authorization|cookie|(api|access|account|private|signing|encryption|license)[._-]?key|(^|[._-])(pass|pwd|auth|token|dsn|salt)([._-]|$)|(token|pgpass|pwd)$|^stream\.addenvironment\..*_key$/i;
const SECRETS_IN_VALUE = [
  /(?<=:\/\/[^\s/:@]*:)(?!\d+\/)\S+(?=@)/g,
  /(?<="\w*(?:password|pwd|secret|token|[a-z_]key)"\s*:\s*")(?:[^"\\]|\\.)+/gi,
  /(?<=(?:password|pwd|secret|token|[a-z_]key|sig|signature)=)[^\s&;]+/gi,
  /(?<=\bBearer )\S+/g,
  /-----BEGIN [A-Z ]*PRIVATE KEY-----.*/gs,
  /\b(?:AKIA[0-9A-Z]{16}|gh[pousr]_\w{20,}|sk[-_][\w-]{20,}|xox[abp]-[\w-]{10,})/g,
];

/** Too short to be told from ordinary text in a message or a log. */
const SHORTEST_SECRET = 4;

function secretsOf(name: string, value: string): string[] {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])/g, '_');
  if (SECRET_NAME.test(name) || SECRET_NAME.test(words)) return [value];
  return SECRETS_IN_VALUE.flatMap((pattern) => value.match(pattern) ?? []);
}

const without = (secrets: string[], text: string): string =>
  // The longest first, since one secret may be part of another.
  secrets
    .toSorted((a, b) => b.length - a.length)
    .reduce((rest, secret) => (secret ? rest.replaceAll(secret, MASKED) : rest), text);

/** The parameters as they may be stored. */
export function maskSecretParams(params: Params): Params {
  return Object.fromEntries(
    Object.entries(params).map(([name, value]) => [name, without(secretsOf(name, value), value)]),
  );
}

/** A function that takes the secrets among `params` out of a message or a log. */
export function secretRemover(params: Params): (text: string) => string {
  const secrets = Object.entries(params)
    .flatMap(([name, value]) => secretsOf(name, value))
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    // As JSON and the console would spell it, too.
    .flatMap((secret) => [...new Set([secret, JSON.stringify(secret).slice(1, -1), inspect(secret).slice(1, -1)])]);
  return secrets.length === 0 ? (text) => text : (text) => without(secrets, text);
}

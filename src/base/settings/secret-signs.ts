// What shows a name to be that of a secret, and where a secret starts inside a value or a command.
// Where it ends depends on the syntax of whatever reads the value, so nothing here relies on that.

const SECRET_NAME =
  /secret|passw(or)?d|passphrase|passcode|pwd|(db|pg)(pass|pw)|(^|_)(pass|pw|pin|otp|cvv)(_|$)|credential|authorization|cookie|(api|access|account|private)_?key|(token|auth|salt|dsn)$/;
/** Inside a value, these name a secret too. */
const INNER_SECRET_NAME = /[a-z]_?key$|(^|_)sig(nature)?$/;
const NAME_OF_PLACE = /_(file|path|dir)$/;
/** As in `name=`, `"name": `, `<name>`, `name '` and `--name `. A host before its port is no name. */
const LABEL =
  /(?<![\w.-])([\w.-]+)(?:[\\"'\]]*\s*(?:=>?|:(?!\/\/|\d+\/))\s*|>|\s+(?=["']))|(?<![\w.-])(--?[\w.-]+)\s+/g;
/** Each match ends where a secret starts. */
const LEADS = [
  /:\/\/[^\s/:@]*:(?!\d+\/)(?=.*@)/gs,
  /[\w/]:(?!\/\/|\d+\/)(?=[^\s:]\S*@)/g,
  /:\/\/(?=[^\s/:@]+@)/g,
  /\bBearer |\bidentified by /gi,
  /\s(?:-u|--user)[\s=]*[^\s:]+:/g,
  /\b(?:mysql\w*|mariadb|sshpass)\b[^|;]*?\s-p\s*/g,
  /(?=-----BEGIN [A-Z ]*PRIVATE KEY-----)/g,
  /\b(?=AKIA[0-9A-Z]{16}|gh[pousr]_\w{20}|sk[-_][\w-]{20}|xox[abp]-[\w-]{10})/g,
];

export const wordsOf = (name: string): string => name.replace(/(?<=[a-z])(?=[A-Z])|[^a-zA-Z]+/g, '_').toLowerCase();

export const isSecretName = (name: string): boolean => SECRET_NAME.test(wordsOf(name));

function labelsSecret([, name, flag]: RegExpExecArray): boolean {
  const words = wordsOf((name ?? flag)!).replace(/^_|_$/g, '');
  return !NAME_OF_PLACE.test(words) && (SECRET_NAME.test(words) || INNER_SECRET_NAME.test(words));
}

/** For each secret inside the value, all from its start on. The longest comes first. */
export function secretTails(value: string): string[] {
  const leads = [
    ...[...value.matchAll(LABEL)].filter(labelsSecret),
    ...LEADS.flatMap((lead) => [...value.matchAll(lead)]),
  ];
  const starts = new Set(leads.map((lead) => lead.index + lead[0].length));
  return [...starts].sort((a, b) => a - b).flatMap((start) => value.slice(start) || []);
}

import type { Node } from 'estree';
import { fieldsSeen } from '../facts/fields-read.js';
import { callsOnLines, emitsOfItems, piecesSeen } from '../facts/line-splits.js';
import type { Kind } from '../facts/quoted-code.js';
import type { Use, Uses } from '../uses.js';
import type { Step } from '../values.js';

// Each rule gives code to try before a built-in, in which `it` is the value that the built-in works on, and `quick` has the
// functions of modules/loader/shortcuts. Undefined from that code, or from the rule, leaves the work to the built-in.

export interface Site {
  call: Node;
  /** The arguments of a method, which are all literal texts. */
  texts: readonly string[];
  uses: Uses;
  quick: string;
  /** The calls further on in the code that have been rewritten. */
  rewritten: ReadonlySet<Node>;
}

export interface Rule {
  gives?: Kind;
  code(site: Site): string | undefined;
}

const literal = JSON.stringify;
const ALL_PIECES = -1;
const MASK_BITS = 31;

/** A scan finds one byte, and takes line breaks for the ends of rows. */
const isScannable = (separator: string): boolean =>
  separator.length === 1 && separator < '\x80' && !'\0\n\r'.includes(separator);

function maskOf(seen: readonly number[] | undefined): number {
  if (!seen || seen.some((index) => index >= MASK_BITS)) return ALL_PIECES;
  return seen.reduce((mask, index) => mask | (1 << index), 0);
}

function split({ call, texts: [separator, limit], uses, quick, rewritten }: Site): string | undefined {
  if (!separator || limit !== undefined) return undefined;
  const ofAnyText = `${quick}.split(it, ${literal(separator)})`;
  if (!isScannable(separator) || !callsOnLines(uses).has(call)) return ofAnyText;
  const emits = emitsOfItems(uses.syntax.parentOf(call), uses.syntax);
  if (emits?.every((emit) => rewritten.has(emit))) return `${quick}.splitKeys(it, ${separator.charCodeAt(0)})`;
  return `${quick}.splitLine(it, ${separator.charCodeAt(0)}, ${maskOf(piecesSeen(call, uses))}) ?? ${ofAnyText}`;
}

function replaceAll({ texts: [sought, replacement], quick }: Site): string | undefined {
  if (!sought || replacement === undefined || replacement.includes('$')) return undefined;
  return `${quick}.replaceAll(it, ${literal(sought)}, ${literal(replacement)})`;
}

function toObject({ call, uses, quick }: Site): string | undefined {
  const paths = fieldsSeen(uses.ofValue(call));
  const names = [...new Set(paths?.map(([name]) => name!))];
  // The cells past the header of a ragged row have their positions as names.
  if (!paths || names.some((name) => Number.isInteger(Number(name)))) return undefined;
  const fields = names.map((name) => `${literal(name)}: it.get(${literal(name)})`);
  return `${quick}.hasFields(it, ${literal(literal(names))}) ? { ${fields.join(', ')} } : undefined`;
}

/** What the stand-in for a Date can do. */
export const INSTANT_METHODS: ReadonlySet<Step | undefined> = new Set([
  ...['getTime', 'valueOf', 'toISOString'],
  ...'FullYear Month Date Day Hours Minutes Seconds'.split(' ').map((field) => `getUTC${field}`),
]);
const NUMERIC_OPERATORS: readonly string[] = ['-', '<', '>', '<=', '>='];

function newDate({ call, uses, quick }: Site): string {
  const onlyReads = ({ kind, path, node }: Use): boolean => {
    if (node.type === 'CallExpression' && kind === 'call')
      return node.callee.type === 'MemberExpression' && path.length === 1 && INSTANT_METHODS.has(path[0]);
    const parent = uses.syntax.parentOf(node);
    return path.length === 0 && parent.type === 'BinaryExpression' && NUMERIC_OPERATORS.includes(parent.operator);
  };
  return `${quick}.${uses.ofValue(call).every(onlyReads) ? 'newInstant' : 'newDate'}(it, Date)`;
}

/** By the name of a method. `it` is the value before the dot. */
export const METHOD_RULES: ReadonlyMap<Step, Rule> = new Map<Step, Rule>([
  ['split', { gives: 'pieces', code: split }],
  ['replaceAll', { gives: 'text', code: replaceAll }],
  ['toObject', { gives: 'cells', code: toObject }],
]);

const wholeNumber = (called: string): Rule => ({
  gives: 'number',
  code: ({ quick }) => `${quick}.wholeNumber(it, ${called})`,
});

/** By the whole of a call of a global, whose other arguments are literals. */
export const GLOBAL_RULES: ReadonlyMap<string, Rule> = new Map<string, Rule>([
  ['Date.parse(it)', { gives: 'number', code: ({ quick }) => `${quick}.parseDate(it, Date)` }],
  ['new Date(it)', { code: newDate }],
  ['decodeURIComponent(it)', { gives: 'text', code: ({ quick }) => `${quick}.decoded(it, decodeURIComponent)` }],
  ['Number(it)', wholeNumber('Number')],
  ...['parseInt', 'Number.parseInt'].flatMap((called) =>
    ['it', 'it, 10'].map((given): [string, Rule] => [`${called}(${given})`, wholeNumber(called)]),
  ),
]);

import type { Node } from 'estree';
import { mayBeQuoted, quoteOf } from '../facts/quoted-code.js';
import { staysHere } from '../facts/stays-here.js';
import { namesIn } from '../facts/texts.js';
import type { NodeOf, Syntax } from '../syntax.js';
import type { Uses } from '../uses.js';
import { keyOf, labelAt } from '../values.js';
import { GLOBAL_RULES, METHOD_RULES, type Rule } from './rules.js';

type Call = NodeOf<'CallExpression' | 'NewExpression'>;

/** With two digits, a name is as long as `Date`. */
const PREFIX = '$q';
/** Other facts and rewrites know functions, waits and the names of a file's place by their positions. */
const MOVABLE: ReadonlySet<Node['type']> = new Set([
  ...(['Identifier', 'Literal', 'TemplateLiteral', 'TemplateElement'] as const),
  ...(['MemberExpression', 'CallExpression', 'BinaryExpression', 'UnaryExpression'] as const),
]);
const isMovable = (node: Node): boolean =>
  MOVABLE.has(node.type) && !(node.type === 'Identifier' && ['__dirname', '__filename'].includes(node.name));

/** The line on which a node starts in the file as it was written, where that may differ from the code that runs. */
export type LineOf = (node: Node) => number | undefined;

/** A use of a built-in that has a rule. */
interface Match {
  rule: Rule;
  texts: string[];
  /** The code that is replaced. */
  range: readonly [number, number];
  /** What replaces it, given the name of the function that tries the rule. */
  replacement(name: string): string;
  /** Statements that do with `it` what was written. */
  asWritten: string;
}

function matchGlobal(call: Call, syntax: Syntax): Match | undefined {
  const [{ callee }, [first, ...others]] = [call, call.arguments];
  const called = labelAt(callee, syntax);
  if (!first || first.type === 'SpreadElement' || quoteOf(callee) !== called) return undefined;
  const given = ['it', ...others.map((each) => (each.type === 'Literal' ? each.raw : '?'))];
  const whole = `${call.type === 'NewExpression' ? 'new ' : ''}${called}(${given.join(', ')})`;
  const rule = GLOBAL_RULES.get(whole);
  return rule && { rule, texts: [], range: callee.range!, replacement: (name) => name, asWritten: `return ${whole};` };
}

function matchMethod(call: Call, syntax: Syntax, lineOf: LineOf): Match | undefined {
  const { callee, arguments: given } = call;
  if (call.type !== 'CallExpression' || callee.type !== 'MemberExpression') return undefined;
  const rule = METHOD_RULES.get(keyOf(callee));
  const texts = given.flatMap((each) => (each.type === 'Literal' && typeof each.value === 'string' ? each.value : []));
  const quote = rule && quoteOf(call) && quoteOf(callee);
  if (!rule || !quote || texts.length < given.length || !syntax.within(callee).every(isMovable)) return undefined;
  const { object, property } = callee;
  const parts = syntax.within(callee);
  // It would start with a parenthesis.
  if (!parts.some(({ type, range }) => type === 'Identifier' && range![0] === call.range![0])) return undefined;
  // An error must name the same line. So where the call spans lines, only a name can move, to where the method stood.
  const spansLines = parts.some((part) => part.type === 'Identifier' && lineOf(part) !== lineOf(call));
  if (spansLines && object.type !== 'Identifier') return undefined;
  const indent = ' '.repeat(spansLines ? property.range![0] - call.range![0] : 0);
  const method = `it.${String(keyOf(callee))}`;
  const error = `new TypeError(${JSON.stringify(`${quote} is not a function`)})`;
  return {
    ...{ rule, texts, range: call.range! },
    replacement: (name) => `${indent}${name}(${syntax.code.slice(...object.range!)})`,
    asWritten: `if (typeof ${method} !== 'function') throw ${error}; return ${method}(${JSON.stringify(texts).slice(1, -1)});`,
  };
}

/**
 * Turns calls of slow built-ins, such as `line.split(',')`, into ones like `$q0(line)`, in the tree's own code and without moving
 * anything around them. Returns the declarations of those functions, which belong at the end of the code. Each tries its rule,
 * through the object that `quick` is code for, and otherwise does what was written.
 */
export function takeShortcuts(uses: Uses, quick: string, lineOf: LineOf = () => undefined): string {
  const { syntax } = uses;
  if (syntax.hidesNames || namesIn(syntax).some((name) => name.startsWith(PREFIX))) return '';
  const names = new Map<string, string>();
  // The inner calls come first, since an outer one moves their code.
  for (const call of syntax.nodes.toReversed()) {
    if (call.type !== 'CallExpression' && call.type !== 'NewExpression') continue;
    const match = matchGlobal(call, syntax) ?? matchMethod(call, syntax, lineOf);
    if (!match || !syntax.functionAround(call) || !staysHere(call, uses)) continue;
    const { rule, texts, range, replacement, asWritten } = match;
    const code = rule.code({ call, texts, uses, quick });
    // No error quotes what follows `new`.
    if (!code || (call.type === 'CallExpression' && mayBeQuoted(call, rule.gives, syntax))) continue;
    const body = `const result = ${code}; if (result !== undefined) return result; ${asWritten}`;
    const name = names.get(body) ?? `${PREFIX}${names.size}`;
    const written = syntax.code.slice(...range);
    const text = replacement(name).padEnd(written.length);
    if (text.length > written.length || written.includes('\n')) continue;
    syntax.rewrite({ range, text });
    names.set(body, name);
  }
  return Array.from(names, ([body, name]) => `\nfunction ${name}(it) { ${body} }`).join('');
}

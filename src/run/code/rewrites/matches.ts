import type { Node } from 'estree';
import { callsOnLines, emitsOfItems } from '../facts/line-splits.js';
import { mayBeQuoted, notAFunction } from '../facts/quoted-code.js';
import type { NodeOf } from '../syntax.js';
import type { Uses } from '../uses.js';
import { calledName, keyOf, labelAt, onlyValueOf } from '../values.js';
import type { Edit } from './edits.js';
import { GLOBAL_RULES, METHOD_RULES } from './rules.js';

/** The line on which a node starts in the file as it was written, where that may differ from the code that runs. */
export type LineOf = (node: Node) => number | undefined;

interface Context {
  uses: Uses;
  /** Code for the object that has the shortcuts. */
  quick: string;
  lineOf: LineOf;
  rewritten: ReadonlySet<Node>;
}

/** A piece of code that a function can stand in for. */
interface Match {
  /** The statements of the function, whose parameter is `it` unless it names others. */
  body: string;
  parameters?: string;
  edits(name: string): Edit[];
}

const trying = (code: string, asWritten: string): string =>
  `const result = ${code}; if (result !== undefined) return result; ${asWritten}`;

const assertingMethod = (method: string, problem: string): string =>
  `if (typeof ${method} !== 'function') throw new TypeError(${JSON.stringify(problem)});`;

/** `Date.parse(text)` becomes `$q0(text)`. */
function matchGlobal(
  call: NodeOf<'CallExpression' | 'NewExpression'>,
  { uses, quick, rewritten }: Context,
): Match | undefined {
  const [{ syntax }, { callee }, [first, ...others]] = [uses, call, call.arguments];
  const called = labelAt(callee, syntax);
  if (!first || first.type === 'SpreadElement' || syntax.code.slice(...callee.range!) !== called) return undefined;
  const given = ['it', ...others.map((each) => (each.type === 'Literal' ? each.raw : '?'))];
  const whole = `${call.type === 'NewExpression' ? 'new ' : ''}${called}(${given.join(', ')})`;
  const rule = GLOBAL_RULES.get(whole);
  const code = rule?.code({ call, texts: [], uses, quick, rewritten });
  // No error quotes what follows `new`.
  if (!code || (call.type === 'CallExpression' && mayBeQuoted(call, rule!.gives, syntax))) return undefined;
  return { body: trying(code, `return ${whole};`), edits: (name) => [{ range: callee.range!, text: name }] };
}

/** Other facts and rewrites know functions, waits and the names of a file's place by their positions. */
const MOVABLE: ReadonlySet<Node['type']> = new Set([
  ...(['Identifier', 'Literal', 'TemplateLiteral', 'TemplateElement'] as const),
  ...(['MemberExpression', 'CallExpression', 'BinaryExpression', 'UnaryExpression'] as const),
]);
const isMovable = (node: Node): boolean =>
  MOVABLE.has(node.type) && !(node.type === 'Identifier' && ['__dirname', '__filename'].includes(node.name));

/** `line.split(',')` becomes `$q0(line)`. */
function matchMethod(call: NodeOf<'CallExpression'>, { uses, quick, lineOf, rewritten }: Context): Match | undefined {
  const [{ syntax }, { callee, arguments: given }] = [uses, call];
  const rule = METHOD_RULES.get(calledName(call));
  if (!rule || callee.type !== 'MemberExpression') return undefined;
  const texts = given.flatMap((each) => (each.type === 'Literal' && typeof each.value === 'string' ? each.value : []));
  const [parts, problem] = [syntax.within(callee), notAFunction(call, syntax)];
  const startsWithName = parts.some(({ type, range }) => type === 'Identifier' && range![0] === call.range![0]);
  if (!problem || !startsWithName || texts.length < given.length || !parts.every(isMovable)) return undefined;
  // An error must name the same line. So where the call spans lines, only a name can move, to where the method stood.
  const spansLines = parts.some((part) => part.type === 'Identifier' && lineOf(part) !== lineOf(call));
  if (spansLines && callee.object.type !== 'Identifier') return undefined;
  const code = rule.code({ call, texts, uses, quick, rewritten });
  if (!code || mayBeQuoted(call, rule.gives, syntax)) return undefined;
  const indent = ' '.repeat(spansLines ? callee.property.range![0] - call.range![0] : 0);
  const method = `it.${String(keyOf(callee))}`;
  return {
    body: trying(code, `${assertingMethod(method, problem)} return ${method}(${JSON.stringify(texts).slice(1, -1)});`),
    edits: (name) => [{ range: call.range!, text: `${indent}${name}(${syntax.code.slice(...callee.object.range!)})` }],
  };
}

/** `[...A.map(f), ...B.map(g)]` becomes `$q0(A.map(f))(B.map(g))`, which takes each list's items before the next is made. */
function matchSpreads(list: NodeOf<'ArrayExpression'>, { uses: { syntax }, quick }: Context): Match | undefined {
  const mapsConstant = (node: Node): boolean => {
    if (node.type !== 'CallExpression' || node.callee.type !== 'MemberExpression') return false;
    const variable = syntax.variableOf(node.callee.object);
    return calledName(node) === 'map' && variable?.scope.type === 'module' && !!onlyValueOf(variable, syntax);
  };
  const parts = list.elements.flatMap((each) => (each?.type === 'SpreadElement' ? each.argument : []));
  if (parts.length < Math.max(2, list.elements.length) || !parts.every(mapsConstant)) return undefined;
  const [start, end] = list.range!;
  if (!' ('.includes(syntax.code[start - 1]!) || mayBeQuoted(list, 'list', syntax)) return undefined;
  const step = `return (next) => { it = ${quick}.joined(it, next) ?? [...it, ...next];`;
  const bounds = [start, ...parts.flatMap(({ range }) => range!), end];
  const gap = (at: number): [number, number] => [bounds[2 * at]!, bounds[2 * at + 1]!];
  return {
    body: `it = [...it]; ${step.repeat(parts.length - 1)} return it; ${'};'.repeat(parts.length - 1)}`,
    edits: (name) => [`${name}(`, ...parts.slice(1).map(() => ')('), ')'].map((text, at) => ({ range: gap(at), text })),
  };
}

/** In a loop over the pieces of a line, `ctx.emit(word, 1)` becomes `$q0(ctx,word, 1)`, so that a piece need not be a string. */
function matchEmit(call: NodeOf<'CallExpression'>, { uses, quick }: Context): Match | undefined {
  const [{ syntax }, [key]] = [uses, call.arguments];
  const declaration = key && syntax.variableOf(key)?.defs[0]?.parent;
  const loop = declaration && syntax.parentOf(declaration);
  if (loop?.type !== 'ForOfStatement' || !callsOnLines(uses).has(loop.right)) return undefined;
  const [emit, problem] = [emitsOfItems(loop, syntax)?.find((each) => each === call), notAFunction(call, syntax)];
  if (!emit || !problem || mayBeQuoted(call, undefined, syntax)) return undefined;
  const context = syntax.code.slice(...emit.callee.object.range!);
  // A name in brackets would lose one of them.
  if (syntax.code.slice(call.range![0], key!.range![0]) !== `${context}.emit(`) return undefined;
  return {
    parameters: 'it, key, value',
    body: `${assertingMethod('it.emit', problem)} return it.emit(${quick}.keyOf(key, it.emit) ?? key, value);`,
    edits: (name) => [{ range: [call.range![0], key!.range![0]], text: `${name}(${context},` }],
  };
}

export function matchAt(node: Node, context: Context): Match | undefined {
  if (node.type === 'ArrayExpression') return matchSpreads(node, context);
  if (node.type === 'NewExpression') return matchGlobal(node, context);
  if (node.type !== 'CallExpression') return undefined;
  return matchGlobal(node, context) ?? matchMethod(node, context) ?? matchEmit(node, context);
}

import type { Node } from 'estree';
import { holds, isFunction, type Syntax, type Variable } from '../syntax.js';
import type { Use, Uses } from '../uses.js';
import { ANY, calledName, functionAt, labelAt, onlyValueOf, type Step } from '../values.js';
import { AT_ONCE } from './awaited.js';

// What code does with the entries of a list or a map, and whose object it changes.

const FINDING: ReadonlySet<Step> = new Set(['get', 'at', 'find', 'findLast']);
const VISITING: ReadonlySet<Step> = new Set(['forEach', 'map', 'flatMap', 'some', 'every', 'findIndex', 'reduce']);
const ASKING: ReadonlySet<Step> = new Set(['has', 'includes', 'indexOf']);
const FILLING: ReadonlySet<Step> = new Set(['push', 'unshift', 'splice', 'set', 'add']);
/** Code may define its values by each other, in a circle. */
const MOST_STEPS = 8;

const inEach = (found: readonly Use[]): Use[] => found.map((use) => ({ ...use, path: [ANY, ...use.path] }));

/** What else is done with a collection, if this use is a loop or one of its methods that shows where the entries go. */
function furtherUses({ kind, path, node }: Use, uses: Uses): Use[] | undefined {
  const { syntax } = uses;
  const loop = syntax.parentOf(node);
  if (kind === 'escape' && loop.type === 'ForOfStatement' && loop.left.type === 'VariableDeclaration') {
    const { id } = loop.left.declarations[0]!;
    return id.type === 'ArrayPattern' ? undefined : inEach(uses.ofPattern(id, loop.left));
  }
  if (kind !== 'call' || node.type !== 'CallExpression') return undefined;
  const name: Step = path.at(-1)!;
  const callback = node.arguments[0] && functionAt(node.arguments[0], syntax);
  const given = callback ? inEach(uses.ofArgument(callback, name === 'reduce' ? 1 : 0)) : [];
  if (FINDING.has(name)) return [...given, ...inEach(uses.ofValue(node))];
  // To change the new list is only to read the old one.
  const inCopy = (use: Use): Use =>
    use.path.length === 1 && (use.kind === 'write' || use.path[0] === 'sort' || changedBy(use, syntax))
      ? { ...use, kind: 'escape', path: [] }
      : use;
  if (name === 'filter' && callback) return [...given, ...uses.ofValue(node).map(inCopy)];
  return ASKING.has(name) || (VISITING.has(name) && callback) ? given : undefined;
}

/** A call that `isFollowed` stays in the list, since the object may be no collection after all. */
export type DeepUse = Use & { isFollowed?: boolean };

/** As `Uses.ofValue`, but it also follows the entries of collections. */
export function deepUsesOf(node: Node, uses: Uses): DeepUse[] {
  const deeper = (use: Use, steps: number): DeepUse[] => {
    const inner = steps < MOST_STEPS ? furtherUses(use, uses) : undefined;
    if (!inner) return [use];
    const whole = use.path.slice(0, -1);
    const own: DeepUse = use.kind === 'call' ? { ...use, isFollowed: true } : { ...use, kind: 'look' };
    return [own, ...inner.flatMap((each) => deeper({ ...each, path: [...whole, ...each.path] }, steps + 1))];
  };
  return uses.ofValue(node).flatMap((use) => deeper(use, 0));
}

/** The path to what a use plainly sets. A call that is awaited goes to a server. */
export function changedBy({ kind, path, node }: Use, syntax: Syntax): Step[] | undefined {
  const parent = syntax.parentOf(node);
  if (kind === 'write') return path;
  if (kind === 'call')
    return FILLING.has(path.at(-1)!) && parent.type !== 'AwaitExpression' ? [...path.slice(0, -1), ANY] : undefined;
  const isTarget = parent.type === 'CallExpression' && parent.arguments[0] === node;
  return isTarget && labelAt(parent.callee, syntax) === 'Object.assign' ? [...path, ANY] : undefined;
}

export const makesObject = (value: Node | null | undefined): boolean =>
  ['ObjectExpression', 'ArrayExpression', 'NewExpression'].includes(value?.type ?? '');

/** Whether the variable's only value is an object that is made for it. */
export const isMadeFor = (variable: Variable | undefined, syntax: Syntax): boolean =>
  makesObject(onlyValueOf(variable, syntax));

/** The name, or the `this`, from which an expression's value is taken. The variables inside `fn` are looked through. */
export function sourceOf(node: Node, fn: Node, syntax: Syntax, steps = 0): Node | undefined {
  const of = (other: Node | null | undefined): Node | undefined =>
    other && steps < 2 * MOST_STEPS ? sourceOf(other, fn, syntax, steps + 1) : undefined;
  if (node.type === 'ThisExpression') return node;
  if (node.type === 'MemberExpression') return of(node.object);
  if (node.type === 'ChainExpression') return of(node.expression);
  if (node.type === 'LogicalExpression') return of(node.left);
  if (node.type === 'CallExpression') {
    if (labelAt(node.callee, syntax).startsWith('Object.')) return of(node.arguments[0]);
    return node.callee.type === 'MemberExpression' ? of(node.callee) : undefined;
  }
  const definition = syntax.variableOf(node)?.defs[0];
  if (!definition) return undefined;
  const declared: Node = definition.node;
  if (declared === fn || !holds(fn, declared)) return node;
  const around = syntax.parentOf(definition.type === 'Variable' ? definition.parent : declared);
  if (isFunction(declared))
    return around.type === 'CallExpression' && AT_ONCE.has(calledName(around)) ? of(around) : node;
  if (around.type === 'ForOfStatement') return of(around.right) ?? node;
  return (declared.type === 'VariableDeclarator' && of(declared.init)) || node;
}

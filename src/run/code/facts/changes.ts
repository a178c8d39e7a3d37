import type { Node } from 'estree';
import { ADDING } from '../changing-methods.js';
import { holds, isFunction, type Syntax, type Variable } from '../syntax.js';
import type { Use, Uses } from '../uses.js';
import { ANY, calledName, functionAt, isPackage, keyOf, labelAt, onlyValueOf, originOf, type Step } from '../values.js';
import { AT_ONCE } from './awaited.js';

// What code does with the entries of a list or a map, and whose object it changes.

const FINDING: ReadonlySet<Step> = new Set(['get', 'at', 'find', 'findLast']);
const VISITING: ReadonlySet<Step> = new Set(['forEach', 'map', 'flatMap', 'some', 'every', 'findIndex', 'reduce']);
const ASKING: ReadonlySet<Step> = new Set(['has', 'includes', 'indexOf']);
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
  if (kind === 'escape' && loop.type === 'CallExpression' && loop.arguments[0] === node) {
    // As in `_.find(rules, { name })`.
    const { module, path: called } = originOf(loop.callee, syntax) ?? {};
    const pattern = loop.arguments[1];
    if (!isPackage(module) || called?.at(-1) !== 'find' || pattern?.type !== 'ObjectExpression') return undefined;
    const keys = pattern.properties.map((each) => (each.type === 'Property' ? keyOf(each) : ANY));
    return inEach([...keys.map((key): Use => ({ kind, path: [key], node })), ...uses.ofValue(loop)]);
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

/** For a call that finds the same in a list whatever its order: the path to the value by which it finds an entry. */
function findsBy({ kind, path, node }: Use, syntax: Syntax): string[] | undefined {
  if (kind !== 'call' || node.type !== 'CallExpression') return undefined;
  if (path.at(-1) === 'includes' && node.arguments.length === 1) return [];
  const test = path.at(-1) === 'find' && node.arguments[0] ? functionAt(node.arguments[0], syntax) : undefined;
  if (test?.params.length !== 1 || test.body.type !== 'BinaryExpression') return undefined;
  const { left, right, operator } = test.body;
  const isOfEntry = (side: Node): boolean =>
    syntax.within(side).some((each) => syntax.variableOf(each)?.identifiers[0] === test.params[0]);
  const [own, other] = [left, right].filter(isOfEntry);
  const key = own?.type === 'MemberExpression' && own.object.type === 'Identifier' && keyOf(own);
  return operator === '===' && !other && typeof key === 'string' ? [key] : undefined;
}

/** A call that `isFollowed` stays in the list, since the object may be no collection after all. */
export type DeepUse = Use & { isFollowed?: boolean; findsBy?: string[] };

/** As `Uses.ofValue`, but it also follows the entries of collections. */
export function deepUsesOf(node: Node, uses: Uses): DeepUse[] {
  const deeper = (use: Use, steps: number): DeepUse[] => {
    const inner = steps < MOST_STEPS ? furtherUses(use, uses) : undefined;
    if (!inner) return [use];
    const whole = use.kind === 'escape' && use.path.at(-1) !== ANY ? use.path : use.path.slice(0, -1);
    const own: DeepUse = use.kind === 'call' ? { ...use, isFollowed: true } : { ...use, kind: 'look' };
    const all = [own, ...inner.flatMap((each) => deeper({ ...each, path: [...whole, ...each.path] }, steps + 1))];
    const key = steps === 0 && !whole.includes(ANY) && findsBy(use, uses.syntax);
    return key ? all.map((each) => ({ ...each, findsBy: key })) : all;
  };
  return uses.ofValue(node).flatMap((use) => deeper(use, 0));
}

/** The path to what a use plainly sets. A call that is awaited goes to a server. */
export function changedBy({ kind, path, node }: Use, syntax: Syntax): Step[] | undefined {
  const parent = syntax.parentOf(node);
  if (kind === 'write') return path;
  if (kind === 'call')
    return ADDING.has(path.at(-1)) && parent.type !== 'AwaitExpression' ? [...path.slice(0, -1), ANY] : undefined;
  const isTarget = parent.type === 'CallExpression' && parent.arguments[0] === node;
  return isTarget && labelAt(parent.callee, syntax) === 'Object.assign' ? [...path, ANY] : undefined;
}

/** Whether only the names of an object's properties are taken from it. */
export function givesOnlyKeys(node: Node, syntax: Syntax): boolean {
  const parent = syntax.parentOf(node);
  return parent.type === 'CallExpression'
    ? labelAt(parent.callee, syntax) === 'Object.keys'
    : parent.type === 'ForInStatement' && parent.right === node;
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

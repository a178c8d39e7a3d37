import type { Node } from 'estree';
import { NODE } from '../code-facts.js';
import { type FunctionNode, isFunction, once, type Syntax } from '../syntax.js';
import type { Uses } from '../uses.js';
import { isCall, isPackage, keyOf, originOf, propertyValuesIn, resolve, valuesOf } from '../values.js';
import { callsOf } from './awaited.js';
import { rolesIn } from './roles.js';

const LASTING = ['child_process', 'dgram', 'net', 'tls', 'worker_threads'];

/** The `new` expressions, by what they name. */
export const instancesIn = once((syntax: Syntax): ReadonlyMap<Node, Node[]> => {
  const made = new Map<Node, Node[]>();
  for (const each of syntax.ofType('NewExpression')) {
    const type = resolve(each.callee, syntax);
    made.set(type, [...(made.get(type) ?? []), each]);
  }
  return made;
});

/** What an expression names, apart from its callbacks: modules, variables, and the names of properties. */
function namedBy(start: Node, syntax: Syntax): { modules: string[]; holders: unknown[] } {
  const [modules, holders]: [string[], unknown[]] = [[], []];
  const nodes = syntax.within(start);
  for (let at = 0; at < nodes.length; at++) {
    const node = nodes[at]!;
    if (node !== start && isFunction(node) && isCall(syntax.parentOf(node))) at += syntax.within(node).length - 1;
    const { module, path } = originOf(node, syntax) ?? {};
    if (isPackage(module)) modules.push(module);
    else if (LASTING.includes(module!) || path?.[0] === 'setImmediate') modules.push(NODE);
    else if (module === undefined)
      holders.push(node.type === 'MemberExpression' ? keyOf(node) : syntax.variableOf(node));
  }
  return { modules, holders: holders.filter(Boolean) };
}

/** Where a function's arguments come from. Those of a callback come from what it was given to. */
function argumentsOf(fn: FunctionNode, uses: Uses): (position: number) => Node[] {
  const { syntax } = uses;
  const parent = syntax.parentOf(fn);
  if (isCall(parent) && parent.callee !== fn) return () => [parent.callee];
  const isConstructor = parent.type === 'MethodDefinition' && parent.kind === 'constructor';
  const calls = isConstructor ? instancesIn(syntax).get(syntax.parentOf(syntax.parentOf(parent))) : callsOf(fn, uses);
  return (position) => (calls ?? []).filter(isCall).flatMap((call) => call.arguments[position] ?? []);
}

/** Gives the packages, and the lasting objects of Node.js, from which an expression's value may come. */
export const packageSourcesIn = once((uses: Uses): ((expression: Node) => string[]) => {
  const { syntax } = uses;
  const [holding, takers] = [new Map<string, Set<unknown>>(), new Map<unknown, Set<unknown>>()];
  const note = <Key>(all: Map<Key, Set<unknown>>, key: Key, holder: unknown): unknown =>
    all.set(key, (all.get(key) ?? new Set()).add(holder));
  const give = (holder: unknown, values: readonly Node[]): void => {
    for (const { modules, holders } of values.map((value) => namedBy(value, syntax))) {
      for (const module of modules) note(holding, module, holder);
      for (const other of holders) note(takers, other, holder);
    }
  };
  for (const variable of syntax.variables) give(variable, valuesOf(variable));
  for (const [name, values] of propertyValuesIn(syntax))
    give(
      name,
      values.filter((value) => !rolesIn(syntax).awaited.has(value)),
    );
  for (const fn of syntax.nodes.filter(isFunction)) {
    const given = fn.params.length > 0 ? argumentsOf(fn, uses) : () => [];
    for (const variable of syntax.declaredBy(fn).filter(({ defs }) => defs[0]?.type === 'Parameter'))
      give(variable, given(fn.params.findIndex((each) => syntax.within(each).includes(variable.identifiers[0]!))));
  }
  // Each set grows while it is walked.
  for (const holders of holding.values())
    for (const holder of holders) for (const taker of takers.get(holder) ?? []) holders.add(taker);
  return (expression) => {
    const { modules, holders } = namedBy(expression, syntax);
    const held = [...holding].flatMap(([module, all]) => (holders.some((holder) => all.has(holder)) ? module : []));
    return [...new Set([...modules, ...held])];
  };
});

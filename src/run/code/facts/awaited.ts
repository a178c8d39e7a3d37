import type { Node } from 'estree';
import { type FunctionNode, isFunction, once, type Syntax } from '../syntax.js';
import type { Use, Uses } from '../uses.js';
import { ANY, calledName, functionAt, isNaming, keyOf, labelAt, type Step } from '../values.js';
import { effectsOf } from './effects.js';
import { loadsByName, loadsOf } from './loads.js';
import { rolesIn } from './roles.js';

// Which code is sure to have ended when the engine's call of the job has.

export const CHAINING: ReadonlySet<Step> = new Set(['then', 'catch', 'finally']);
/** The methods of lists and texts that call what they are given. */
export const AT_ONCE: ReadonlySet<Step> = new Set(
  'forEach map flatMap filter reduce some every find findIndex findLast sort toSorted replace replaceAll'.split(' '),
);

export const makesList = (call: Node, syntax: Syntax): boolean =>
  call.type === 'CallExpression' && (calledName(call) === 'map' || labelAt(call.callee, syntax) === 'Array.from');

export const callsAtOnce = (call: Node, syntax: Syntax): boolean =>
  call.type === 'CallExpression' && (AT_ONCE.has(calledName(call)) || makesList(call, syntax));

/** The places that name each property. */
const propertiesIn = once((syntax: Syntax): ReadonlyMap<Step, Node[]> => {
  const places = new Map<Step, Node[]>();
  for (const node of syntax.nodes)
    if (
      node.type === 'MemberExpression' ||
      (node.type === 'Property' && syntax.parentOf(node).type === 'ObjectPattern')
    )
      (places.get(keyOf(node)) ?? places.set(keyOf(node), []).get(keyOf(node))!).push(node);
  return places;
});

/** Undefined if a package may be what calls the function, as it does a method that the code never names. */
function usesOfFunction(fn: FunctionNode, uses: Uses): Use[] | undefined {
  const { syntax } = uses;
  const parent = syntax.parentOf(fn);
  const member = isNaming(parent) ? syntax.parentOf(parent) : parent;
  if (fn.type === 'FunctionDeclaration') return fn.id ? uses.ofVariable(syntax.declaredBy(fn)[0]!) : undefined;
  if (!('key' in member)) return uses.ofValue(fn);
  if (rolesIn(syntax).awaited.has(fn)) return [];
  const usesOf = (name: Step): Use[] | undefined =>
    propertiesIn(syntax)
      .get(name)
      ?.flatMap((each) => uses.ofValue(each));
  const isComputed =
    keyOf(member) === ANY || usesOf(ANY)?.some(({ kind, path }) => kind === 'call' && path.length === 0);
  return isComputed ? undefined : usesOf(keyOf(member));
}

/** The calls of a function, other than the engine's. Undefined if it may have others. */
export function callsOf(fn: FunctionNode, uses: Uses): Node[] | undefined {
  const { syntax } = uses;
  const { awaited } = rolesIn(syntax);
  const all = usesOfFunction(fn, uses);
  if (!all) return undefined;
  const calls = all
    .filter(({ kind, node }) => kind !== 'look' && !awaited.has(node))
    .map(({ kind, path, node }) => {
      const call = kind === 'call' ? node : syntax.parentOf(node);
      if (path.length > 0 || call.type !== 'CallExpression') return undefined;
      return kind === 'call' || callsAtOnce(call, syntax) ? call : undefined;
    });
  return calls.includes(undefined) ? undefined : (calls as Node[]);
}

/** Whether an error here could be caught before it ends the engine's call. */
function mayBeCaught(node: Node, uses: Uses, seen = new Set<Node>()): boolean {
  const parent = uses.syntax.parentOf(node);
  if (parent === node || seen.has(node)) return false;
  seen.add(node);
  if (isFunction(node)) return callsOf(node, uses)?.some((call) => mayBeCaught(call, uses, seen)) ?? true;
  const catches =
    (parent.type === 'TryStatement' && parent.block === node) ||
    (parent.type === 'CallExpression' && (CHAINING.has(calledName(parent)) || calledName(parent) === 'allSettled'));
  return catches || mayBeCaught(parent, uses, seen);
}

/** Whether a list of promises is waited for. An error leaves the other branches of `Promise.all` running. */
function areWaitedFor(list: Node, uses: Uses, seen: readonly Node[]): boolean {
  const call = uses.syntax.parentOf(list);
  const called = call.type === 'CallExpression' ? labelAt(call.callee, uses.syntax) : '';
  const waitsForAll = called === 'Promise.allSettled' || (called === 'Promise.all' && !mayBeCaught(call, uses));
  return waitsForAll && isWaitedFor(call, uses, seen);
}

/** Whether the function around a promise waits for it, or returns it to callers that do. */
export function isWaitedFor(node: Node, uses: Uses, seen: readonly Node[] = []): boolean {
  const { syntax } = uses;
  const parent = syntax.parentOf(node);
  if (callsAtOnce(node, syntax)) return makesList(node, syntax) && areWaitedFor(node, uses, seen);
  if (seen.includes(node) || parent.type === 'AwaitExpression') return true;
  if (parent.type === 'ArrayExpression') return areWaitedFor(parent, uses, seen);
  if (parent.type === 'ForOfStatement') return parent.await;
  if (parent.type === 'MemberExpression')
    return CHAINING.has(keyOf(parent)) && isWaitedFor(syntax.parentOf(parent), uses, seen);
  if (parent.type !== 'ReturnStatement' && parent.type !== 'ArrowFunctionExpression') return false;
  return (
    callsOf(syntax.functionAround(node)!, uses)?.every((call) => isWaitedFor(call, uses, [...seen, node])) ?? false
  );
}

/** Whether code runs only while the engine waits: in a function that it calls, or in a helper that such a one waits for. */
export function runsInCall(node: Node, uses: Uses, seen = new Set<Node>()): boolean {
  const fn = uses.syntax.functionAround(node);
  if (!fn || seen.has(fn)) return true;
  seen.add(fn);
  const isInTime = (call: Node): boolean => (!fn.async || isWaitedFor(call, uses)) && runsInCall(call, uses, seen);
  return callsOf(fn, uses)?.every(isInTime) === true && (fn.async || !fn.generator);
}

const RACES: readonly string[] = ['Promise.race', 'Promise.any'];

/** The async functions, chains and races that may outlast the engine's call. Undefined if the code does not show them all. */
export const outlastingIn = (uses: Uses): Node[] | undefined => {
  const { syntax } = uses;
  const isCovered = (node: Node): boolean => {
    if (isFunction(node) && node.async) return runsInCall(node.body, uses);
    if (node.type !== 'CallExpression') return true;
    if (RACES.includes(labelAt(node.callee, syntax))) return false;
    return !CHAINING.has(calledName(node)) || (isWaitedFor(node, uses) && runsInCall(node, uses));
  };
  const loadsLater = loadsOf(syntax).some(({ node }) => node.type.endsWith('Expression'));
  const isOpen = syntax.hidesNames || loadsByName(syntax) || loadsLater;
  return rolesIn(syntax).isWhole && !isOpen ? syntax.nodes.filter((node) => !isCovered(node)) : undefined;
};

/** Whether no `await` or `then` of the job's can outlast the engine's call, unless that throws. */
export const awaitsAll = (uses: Uses): boolean => outlastingIn(uses)?.length === 0;

/** A package that is waited for, and is given a function that makes a promise, as a pool is, waits for that function. */
export function waitsForCallback(call: Node, fn: FunctionNode, uses: Uses): boolean {
  const { syntax } = uses;
  const { body, params } = fn;
  const isTask =
    body.type === 'CallExpression' &&
    (functionAt(body.callee, syntax)?.async || (params.length === 0 && effectsOf(fn, syntax) !== undefined));
  return Boolean(fn.async || isTask) && isWaitedFor(call, uses);
}

/** Whether it is how a promise that the code keeps is settled. */
export function isInPromise(node: Node, syntax: Syntax): boolean {
  const made = syntax.parentOf(syntax.functionAround(node) ?? syntax.root);
  return (
    made.type === 'NewExpression' &&
    labelAt(made.callee, syntax) === 'Promise' &&
    syntax.parentOf(made).type !== 'ExpressionStatement'
  );
}

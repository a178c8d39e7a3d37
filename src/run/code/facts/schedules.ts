import { getLineInfo } from 'acorn';
import type { Node } from 'estree';
import { onlyEndsOrResets } from '../code-facts.js';
import { type FunctionNode, holds, isFunction, type Syntax } from '../syntax.js';
import type { Uses } from '../uses.js';
import { calledName, functionAt, isNaming, isPackage, labelAt, originOf, reachOf, type Step } from '../values.js';
import { CHAINING } from './awaited.js';
import { callbacksOf } from './callbacks.js';
import { effectsOf, isSettler } from './effects.js';
import { firstValueAt, isLocal, isUnset } from './places.js';
import { overlap, sharedTouches, type Touch } from './touches.js';

// Tells what merely goes on in the background from work that has a result.

const SLEEPING: ReadonlySet<Step> = new Set(['setTimeout', 'sleep', 'delay', 'unref']);

/** Whether it is a value that a variable has only until it is filled. */
const isBlank = (node: Node | undefined): boolean =>
  !node ||
  isUnset(node) ||
  node.type === 'Literal' ||
  (node.type === 'ArrayExpression' && node.elements.length === 0) ||
  (node.type === 'ObjectExpression' && node.properties.length === 0) ||
  (node.type === 'NewExpression' && node.arguments.length === 0);

function assignedBy({ end }: Touch, syntax: Syntax): Node {
  const parent = syntax.parentOf(end);
  return parent.type === 'AssignmentExpression' && parent.operator === '=' ? parent.right : parent;
}

const isFlagOrTally = (value: Node): boolean =>
  value.type === 'Literal' ? typeof value.value === 'boolean' : value.type === 'UpdateExpression' || isBlank(value);

/** Whether the callback of `call` gives its only real value to state that other code reads. To renew it is not to fill it. */
export function fills(fn: FunctionNode, call: Node, uses: Uses): boolean {
  const { syntax } = uses;
  const own = reachOf([fn], syntax);
  // What sets itself off again is a schedule, and what is also called directly has run already.
  if (own.has(call)) return false;
  const direct = syntax
    .ofType('CallExpression')
    .flatMap((each) => (own.has(each) ? [] : (functionAt(each.callee, syntax) ?? [])));
  const elsewhere = reachOf(direct, syntax, { skips: (node) => node === call });
  const isOnlySource = (set: Touch, touches: readonly Touch[]): boolean => {
    const others = touches.filter((other) => !own.has(other.node) && overlap(other, set));
    const first = syntax.isReference(set.node) ? firstValueAt(set.node, set.path.slice(1), syntax) : undefined;
    return (
      (isBlank(first) || own.has(first!)) &&
      others.some(({ effect }) => effect === 'reads') &&
      others.every((other) => other.effect !== 'sets' || isBlank(assignedBy(other, syntax)))
    );
  };
  return sharedTouches(uses).some((touches) =>
    touches
      .filter(({ effect, node }) => effect === 'sets' && own.has(node) && !elsewhere.has(node))
      .some((set) => !isFlagOrTally(assignedBy(set, syntax)) && isOnlySource(set, touches)),
  );
}

export const timerCallbacksIn = (syntax: Syntax, name: string): { call: Node; fn: FunctionNode }[] =>
  syntax
    .ofType('CallExpression')
    .flatMap((call) => (calledName(call) === name ? callbacksOf(call, syntax).map((fn) => ({ call, fn })) : []));

/** Whether nothing in a loop can end it, and nothing follows it in its function. */
function isEndless(loop: Node, test: Node | null | undefined, syntax: Syntax): boolean {
  const block = syntax.parentOf(loop);
  if (block.type !== 'BlockStatement' || block.body.at(-1) !== loop || !isFunction(syntax.parentOf(block)))
    return false;
  const tested = test ? syntax.within(test) : [];
  if (tested.some((node) => node.type === 'CallExpression' || (syntax.isReference(node) && isLocal(node, syntax))))
    return false;
  const names = new Set(tested.flatMap((node) => syntax.variableOf(node) ?? []));
  const leaves = (node: Node): boolean =>
    (node.type === 'BreakStatement' || node.type === 'ReturnStatement') &&
    syntax.functionAround(node) === syntax.functionAround(loop);
  const changesTest = (node: Node): boolean => names.has(syntax.variableOf(node)!) && !holds(test!, node);
  return ![...reachOf([loop], syntax)].some((node) => leaves(node) || changesTest(node));
}

function isSleep(node: Node, syntax: Syntax): boolean {
  const calls = [...reachOf([node], syntax)].filter((each) => each.type === 'CallExpression');
  const others = calls.filter(
    (call) => !isNaming(call) && !functionAt(call.callee, syntax) && !labelAt(call.callee, syntax).startsWith('Math.'),
  );
  return (
    others.length > 0 &&
    others.every(
      (call) => SLEEPING.has(calledName(call)) || labelAt(call.callee, syntax).startsWith('timers/promises:'),
    )
  );
}

/** The loops that do the work of an interval. */
export const endlessLoopsIn = (syntax: Syntax): Node[] =>
  [...syntax.ofType('WhileStatement'), ...syntax.ofType('DoWhileStatement'), ...syntax.ofType('ForStatement')].filter(
    (loop) => isEndless(loop, loop.test, syntax),
  );

/** As a stack may name the place of each node. */
const positionsIn = (nodes: readonly Node[], syntax: Syntax): string[] =>
  nodes
    .flatMap((node) => syntax.within(node))
    .map((node) => getLineInfo(syntax.code, node.range![0]))
    .map(({ line, column }) => `${line}:${column + 1}`);

/** Where they wait for their next turn. */
export function sleepsOfEndlessLoops(syntax: Syntax): string[] {
  const nodes = endlessLoopsIn(syntax).flatMap((loop) => syntax.within(loop));
  return positionsIn(
    nodes.filter((node) => node.type === 'AwaitExpression' && isSleep(node, syntax)),
    syntax,
  );
}

/** Where an `await` or a `then` is followed by nothing that changes a variable, as in the timeout of a race. */
export function alarmsIn(syntax: Syntax): string[] {
  const isNodes = (callee: Node): boolean => {
    const module = originOf(callee, syntax)?.module;
    return module !== undefined && !isPackage(module) && labelAt(callee, syntax) !== 'Object.assign';
  };
  const changesNothing = (given: Node | undefined): boolean => {
    const fn = given && functionAt(given, syntax);
    return fn ? onlyEndsOrResets(effectsOf(fn, syntax, isNodes)) : !!given && isSettler(given, syntax);
  };
  const alarms = syntax.nodes.flatMap((node): Node[] => {
    if (node.type === 'AwaitExpression') return changesNothing(syntax.functionAround(node)) ? [node] : [];
    if (node.type !== 'CallExpression' || node.callee.type !== 'MemberExpression') return [];
    return CHAINING.has(calledName(node)) && node.arguments.every(changesNothing) ? [node.callee.property] : [];
  });
  return positionsIn(alarms, syntax);
}

import type { Node } from 'estree';
import { type FunctionNode, holds, type NodeOf, type Syntax } from '../syntax.js';
import type { Uses } from '../uses.js';
import { ANY, calledName, functionAt, type Step } from '../values.js';
import { errorFirstCallbacksOf, laterCallbacksOf } from './callbacks.js';
import { couldDo, overlap, type Touch, touchesAt } from './touches.js';

/** A place where code goes on as if async work were done. */
export interface Unawaited {
  kind: 'promise as a value' | 'async test' | 'filled too late';
  node: Node;
}

type Call = NodeOf<'CallExpression'>;

const TESTING: ReadonlySet<Step> = new Set(['some', 'every', 'find']);
const LOOPS = new Set(['ForStatement', 'ForOfStatement', 'ForInStatement', 'WhileStatement', 'DoWhileStatement']);
const COMPUTING = ['+', '-', '*', '/', '<', '<=', '>', '>='];

/** Whether its truth, its number or its text is taken. */
function isTakenAsValue(node: Node, syntax: Syntax): boolean {
  const parent = syntax.parentOf(node);
  if (parent.type === 'TemplateLiteral') return syntax.parentOf(parent).type !== 'TaggedTemplateExpression';
  if (parent.type === 'BinaryExpression') return COMPUTING.includes(parent.operator);
  if (parent.type === 'LogicalExpression') return parent.left === node || isTakenAsValue(parent, syntax);
  return (parent.type === 'UnaryExpression' && parent.operator === '!') || ('test' in parent && parent.test === node);
}

const awaitsIn = (fn: FunctionNode, syntax: Syntax): Node[] =>
  syntax
    .within(fn)
    .filter((node) => node.type === 'AwaitExpression' || (node.type === 'ForOfStatement' && node.await))
    .filter((node) => syntax.functionAround(node) === fn);

/** A stream has these methods too, and waits for their tests, but its results are not used as those of an array are. */
function isAsyncTest(call: Call, uses: Uses): boolean {
  const { syntax } = uses;
  if (!call.arguments[0] || !functionAt(call.arguments[0], syntax)?.async) return false;
  if (TESTING.has(calledName(call))) return isTakenAsValue(call, syntax);
  const isAsList = ({ path: [step], node }: { path: Step[]; node: Node }): boolean =>
    step === 'length' || step === 'join' || (step === ANY && !Reflect.get(syntax.parentOf(node), 'await'));
  return calledName(call) === 'filter' && uses.ofValue(call).some(isAsList);
}

/** What runs only after a call has returned, if nothing keeps the call's result. */
function lateCodeOf(call: Call, syntax: Syntax): Node[] {
  const callbacks = laterCallbacksOf(call, syntax);
  if (callbacks.length > 0) return callbacks.flatMap((callback) => syntax.within(callback));
  const name = calledName(call);
  const takesCallback = name === 'then' || name === 'forEach' || name === 'map';
  const fn = functionAt((takesCallback && call.arguments[0]) || call.callee, syntax);
  if (!fn || name === 'then') return fn ? syntax.within(fn) : [];
  const [first] = awaitsIn(fn, syntax);
  if (!first) return [];
  const isLate = (node: Node): boolean =>
    node.range![0] > first.range![1] || holds(statementAround(node, syntax), first);
  return syntax.within(fn.body).filter(isLate);
}

function statementAround(node: Node, syntax: Syntax): Node {
  const parent = syntax.parentOf(node);
  return node.type.endsWith('Statement') || parent.type.includes('Function') ? node : statementAround(parent, syntax);
}

function isInLoopWith(node: Node, other: Node, syntax: Syntax): boolean {
  const parent = syntax.parentOf(node);
  if (parent === node || parent.type.includes('Function')) return false;
  return (LOOPS.has(parent.type) && holds(parent, other)) || isInLoopWith(parent, other, syntax);
}

/** Where a function reads one of its own variables before the work that it has just started can have set it. */
function readTooEarly(call: Call, uses: Uses, lateCode = lateCodeOf): Node | undefined {
  const { syntax } = uses;
  const owner = syntax.functionAround(call);
  if (!owner || owner.generator || syntax.parentOf(call).type !== 'ExpressionStatement') return undefined;
  const [, end] = call.range!;
  // After any later pause, the work may be done, and the reading may be a way to wait for it.
  if (awaitsIn(owner, syntax).some((pause) => pause.range![1] > end || isInLoopWith(call, pause, syntax)))
    return undefined;
  for (const node of lateCode(call, syntax)) {
    const variable = syntax.variableOf(node);
    if (variable?.scope.variableScope.block !== owner) continue;
    const sets = touchesAt(node as NodeOf<'Identifier'>, uses).filter(({ effect }) => effect === 'sets');
    const later = variable.references
      .map(({ identifier }) => identifier as NodeOf<'Identifier'>)
      .filter((name) => name.range![0] > end && syntax.functionAround(name) === owner)
      .flatMap((name) => touchesAt(name, uses));
    // An object that is passed on may be read once it has been filled.
    const isFinal = (set: Touch): boolean => !later.some((touch) => couldDo(touch, set));
    const read = later.find((touch) => sets.some((set) => overlap(touch, set) && isFinal(set)));
    if (read) return read.node;
  }
  return undefined;
}

/** Whether a function reads what a callback sets, in a way that is right only if that is called at once. */
export function expectsCallbackAtOnce(uses: Uses): boolean {
  const { syntax } = uses;
  const codeOf = (call: Call): Node[] => errorFirstCallbacksOf(call, syntax).flatMap((fn) => syntax.within(fn));
  return syntax.ofType('CallExpression').some((call) => codeOf(call).length > 0 && readTooEarly(call, uses, codeOf));
}

/** It tells only of what is sure to be a mistake. The engine watches for other work that is not awaited. */
export function unawaitedIn(uses: Uses): Unawaited | undefined {
  const { syntax } = uses;
  for (const call of syntax.ofType('CallExpression')) {
    const called = functionAt(call.callee, syntax);
    if (called?.async && !called.generator && isTakenAsValue(call, syntax))
      return { kind: 'promise as a value', node: call };
    if (isAsyncTest(call, uses)) return { kind: 'async test', node: call };
    const read = readTooEarly(call, uses);
    if (read) return { kind: 'filled too late', node: read };
  }
  return undefined;
}

import type { Node } from 'estree';
import { type FunctionNode, holds, type NodeOf, type Syntax, type Variable } from '../syntax.js';
import type { Use, Uses } from '../uses.js';
import { ANY, calledName, functionAt, methodsIn, reachOf, type Step } from '../values.js';
import { CHAINING, isInPromise } from './awaited.js';
import { callbacksOf, errorFirstCallbacksOf, laterCallbacksOf } from './callbacks.js';
import { changedBy, deepUsesOf, sourceOf } from './changes.js';
import { isSettler } from './effects.js';
import { isWithoutConsequence } from './inert.js';
import { calleeOf, isPromise, isTakenAsValue, misuseOf } from './promises.js';
import { couldDo, overlap, type Touch, touchesAt } from './touches.js';

/** A place where code goes on as if async work were done. */
export interface Unawaited {
  kind: 'promise as a value' | 'async test' | 'filled too late' | 'dropped';
  node: Node;
}

type Call = NodeOf<'CallExpression'>;

const TESTING: ReadonlySet<Step> = new Set(['some', 'every', 'find']);
const LOOPS = new Set(['ForStatement', 'ForOfStatement', 'ForInStatement', 'WhileStatement', 'DoWhileStatement']);

export const awaitsIn = (fn: FunctionNode, syntax: Syntax): Node[] =>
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

const takesCallback = (call: Call): boolean => ['then', 'forEach', 'map'].includes(String(calledName(call)));

/** On an object of unknown origin, a name that the code gives to one async method only is taken to mean that method. */
function methodOf(call: Call, syntax: Syntax): FunctionNode | undefined {
  const [method, other] = (call.callee.type === 'MemberExpression' && methodsIn(syntax).get(calledName(call))) || [];
  const isBuiltIn = [Map, Set, Array].some(({ prototype }) => calledName(call) in prototype);
  return calleeOf(call, syntax) ?? (method?.async && !other && !isBuiltIn ? method : undefined);
}

const startedBy = (call: Call, syntax: Syntax): FunctionNode | undefined =>
  (takesCallback(call) && call.arguments[0] && functionAt(call.arguments[0], syntax)) || methodOf(call, syntax);

/** What runs only after a call has returned, if nothing keeps the call's result. */
function lateCodeOf(call: Call, syntax: Syntax): Node[] {
  const callbacks = laterCallbacksOf(call, syntax);
  if (callbacks.length > 0) return callbacks.flatMap((callback) => syntax.within(callback));
  const [name, fn] = [calledName(call), startedBy(call, syntax)];
  if (!fn || name === 'then') return fn ? syntax.within(fn) : [];
  const [first] = awaitsIn(fn, syntax);
  const chains = (): Node[] =>
    syntax.within(fn).filter((node) => node.type === 'CallExpression' && calledName(node) === 'then');
  if (!first)
    return chains().flatMap((chain) => callbacksOf(chain as Call, syntax).flatMap((each) => syntax.within(each)));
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

/** Whether nothing can wait for it. With `void`, the code says that it need not. */
function isDroppedPromise(node: Node, uses: Uses): boolean {
  const { syntax } = uses;
  const parent = syntax.parentOf(node);
  if (parent.type === 'MemberExpression') {
    const call = syntax.parentOf(parent);
    return (
      call.type === 'CallExpression' &&
      calledName(call) !== 'then' &&
      CHAINING.has(calledName(call)) &&
      isDroppedPromise(call, uses)
    );
  }
  if (parent.type === 'VariableDeclarator')
    return syntax.declaredBy(parent).every(({ references }) => references.length === 1);
  const passesOn = ['ChainExpression', 'LogicalExpression', 'ConditionalExpression'].includes(parent.type);
  // `forEach` does nothing with what its callback returns.
  const around = syntax.parentOf(parent);
  const isLost =
    parent.type === 'ArrowFunctionExpression' && around.type === 'CallExpression' && calledName(around) === 'forEach';
  return passesOn ? isDroppedPromise(parent, uses) : isLost || parent.type === 'ExpressionStatement';
}

/** Whether the caller has another use for the object that it gives to a call. */
function isUsed(given: Node | undefined, owner: FunctionNode, syntax: Syntax): boolean {
  const source = given && sourceOf(given, owner, syntax);
  const variable = source && syntax.variableOf(source);
  if (!variable || !syntax.functionAround(variable.identifiers[0]!)) return false;
  return variable.defs[0]!.type === 'Parameter' || variable.references.length > 2;
}

/** Whether the function around a call goes on to use these parts of a variable, with nothing that could wait for them. */
function goesOnWith(call: Call, variable: Variable, paths: readonly Step[][], uses: Uses): boolean {
  const { syntax } = uses;
  const owner = syntax.functionAround(call)!;
  const pauses = awaitsIn(owner, syntax);
  const isChain = calledName(call) === 'then';
  const later = variable.references
    .map(({ identifier }) => identifier as NodeOf<'Identifier'>)
    .filter((name) => name.range![0] > call.range![1] && syntax.functionAround(name) === owner);
  const isPolled = later.some((name) => pauses.some((pause) => isInLoopWith(name, pause, syntax)));
  if (isPolled || (isChain && pauses.length > 0)) return false;
  if (variable.defs[0]!.type === 'Parameter' && paths.some((path) => path.length > 0)) return true;
  // A chain may note the state of a promise in an entry that is kept with it.
  const isRead = (touch: Touch): boolean =>
    touch.effect === 'reads' &&
    !isWithoutConsequence(touch.end, syntax) &&
    paths.some(
      (path) => overlap(touch, { path: [variable.name, ...path] }) && !(isChain && path.length >= touch.path.length),
    );
  const after = syntax
    .within(owner)
    .filter((node) => node.range![0] > call.range![1] && syntax.functionAround(node) === owner);
  const helpers =
    isChain || pauses.length > 0
      ? []
      : after.flatMap((node) => (node.type === 'CallExpression' && calleeOf(node, syntax)) || []);
  const inHelpers = [
    ...reachOf(
      helpers.filter((fn) => !fn.async),
      syntax,
    ),
  ].filter((node): node is NodeOf<'Identifier'> => syntax.variableOf(node) === variable);
  return [...later, ...inHelpers].flatMap((name) => touchesAt(name, uses)).some(isRead);
}

/** Whether a promise that is dropped later changes what its caller has given it, or a value that the caller goes on to read. */
function changesTooLate(call: Call, uses: Uses): boolean {
  const { syntax } = uses;
  const [owner, fn] = [syntax.functionAround(call), startedBy(call, syntax)];
  if (!owner || !fn || !isDroppedPromise(call, uses) || isInPromise(call, syntax)) return false;
  const late = lateCodeOf(call, syntax);
  // Work that reports its end is waited for in that way.
  const reports = (node: Node): boolean =>
    isSettler(node, syntax) ||
    (node.type === 'CallExpression' && syntax.variableOf(node.callee)?.defs[0]?.type === 'Parameter');
  if (late.some(reports)) return false;
  const receiver = call.callee.type === 'MemberExpression' ? call.callee.object : undefined;
  const isCallback = fn !== methodOf(call, syntax);
  // A flag, a tally of open calls and a queue are how work in the background is kept in order.
  const isResult = ({ kind, node }: Use): boolean =>
    syntax
      .within(kind === 'call' ? node : syntax.parentOf(node))
      .some(
        (each) => each.type === 'AwaitExpression' || holds(fn, syntax.variableOf(each)?.scope.block ?? syntax.root),
      );
  return late.some((node) => {
    const source = (node.type === 'ThisExpression' || syntax.isReference(node)) && sourceOf(node, fn, syntax);
    if (!source) return false;
    const variable = syntax.variableOf(source);
    // To replace the value of its own variable or parameter changes nothing for others.
    const leastSteps = source === node && variable && !holds(fn, variable.scope.block) ? 0 : 1;
    const changes = deepUsesOf(node, uses).filter((use) => (changedBy(use, syntax)?.length ?? -1) >= leastSteps);
    if (changes.length === 0) return false;
    if (!variable) return !isCallback && isUsed(receiver, owner, syntax);
    if (holds(fn, variable.scope.block)) {
      const at = fn.params.findIndex((param) => holds(param, variable.identifiers[0]!));
      return (
        at >= 0 && calledName(call) !== 'then' && isUsed(isCallback ? receiver : call.arguments[at], owner, syntax)
      );
    }
    const paths = source === node ? changes.filter(isResult).map((use) => changedBy(use, syntax)!) : [[ANY] as Step[]];
    return goesOnWith(call, variable, paths, uses);
  });
}

/** Whether a function reads what a callback sets, in a way that is right only if that is called at once. */
export function expectsCallbackAtOnce(uses: Uses): boolean {
  const { syntax } = uses;
  const codeOf = (call: Call): Node[] => errorFirstCallbacksOf(call, syntax).flatMap((fn) => syntax.within(fn));
  return syntax.ofType('CallExpression').some((call) => codeOf(call).length > 0 && readTooEarly(call, uses, codeOf));
}

/** A stream has a `map` too, whose results come through `for await` or a call that is awaited. */
const isWaitedForLater = (list: Call, uses: Uses): boolean =>
  uses.ofValue(list).some(({ node }) => {
    const parent = uses.syntax.parentOf(node);
    return ['AwaitExpression', 'ReturnStatement'].includes(parent.type) || Reflect.get(parent, 'await') === true;
  });

/** It tells only of what is sure to be a mistake. The engine watches for other work that is not awaited. */
export function unawaitedIn(uses: Uses): Unawaited | undefined {
  const { syntax } = uses;
  for (const call of syntax.ofType('CallExpression')) {
    const misused = isPromise(call, syntax) && misuseOf(call, uses);
    if (misused) return { kind: 'promise as a value', node: misused };
    const isEntry = ({ path, node }: Use): boolean =>
      path[0] === ANY && (path.length > 1 ? !CHAINING.has(path[1]!) : isTakenAsValue(node, syntax));
    const makesPromises =
      calledName(call) === 'map' && call.arguments[0] && functionAt(call.arguments[0], syntax)?.async;
    const entry = makesPromises && deepUsesOf(call, uses).find(isEntry);
    if (entry && !isWaitedForLater(call, uses)) return { kind: 'promise as a value', node: entry.node };
    if (isAsyncTest(call, uses)) return { kind: 'async test', node: call };
    const read = readTooEarly(call, uses);
    if (read) return { kind: 'filled too late', node: read };
    if (changesTooLate(call, uses)) return { kind: 'dropped', node: call };
  }
  return undefined;
}

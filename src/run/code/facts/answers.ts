import type { Node } from 'estree';
import { isFunction, type Variable } from '../syntax.js';
import type { Uses } from '../uses.js';
import { calledName, functionAt, keyOf, labelAt } from '../values.js';
import { CHAINING, callsAtOnce, callsOf, isInPromise, makesList, outlastingIn } from './awaited.js';
import { effectsOf, isSettler } from './effects.js';

// Timeouts and caches leave promises that nothing is proven to wait for, but which may be proven not to matter.

/** Whether the code wants the answer of a promise, or of a function's: it awaits it, races it, or keeps it in a cache. */
function isAsked(node: Node, uses: Uses, seen: readonly Node[] = []): boolean {
  if (seen.includes(node)) return true;
  const { syntax } = uses;
  const parent = syntax.parentOf(node);
  const next = (other: Node): boolean => isAsked(other, uses, [...seen, node]);
  const readsOf = (variable: Variable | undefined): Node[] =>
    variable?.references.flatMap((each) => (each.isReadOnly() ? (each.identifier as Node) : [])) ?? [];
  const isRead = (name: Node): boolean => readsOf(syntax.variableOf(name)).some(next);
  const isLookedUp = (cache: Node): boolean =>
    readsOf(syntax.variableOf(cache))
      .map((read) => syntax.parentOf(syntax.parentOf(read)))
      .some((call) => call.type === 'CallExpression' && calledName(call) === 'get' && next(call));
  const isGathered = (): boolean =>
    parent.type === 'CallExpression' && labelAt(parent.callee, syntax).startsWith('Promise.') && next(parent);
  if (isFunction(node))
    return (
      callsOf(node, uses)?.every(next) ??
      (parent.type === 'CallExpression' && CHAINING.has(calledName(parent)) && next(parent))
    );
  if (node.type === 'ArrayExpression') return isGathered();
  if (callsAtOnce(node, syntax)) return makesList(node, syntax) && isGathered();
  switch (parent.type) {
    case 'AwaitExpression':
      return true;
    case 'ArrayExpression':
    case 'ConditionalExpression':
    case 'LogicalExpression':
      return next(parent);
    case 'ReturnStatement':
    case 'ArrowFunctionExpression':
      return next(syntax.functionAround(node)!);
    case 'MemberExpression':
      return CHAINING.has(keyOf(parent)) && next(syntax.parentOf(parent));
    case 'ExpressionStatement':
      // A race by hand passes the answer on.
      return isInPromise(node, syntax) && syntax.within(node).some((each) => isSettler(each, syntax));
    case 'VariableDeclarator':
      return isRead(parent.id);
    case 'AssignmentExpression':
      return next(parent) || isRead(parent.left);
    case 'CallExpression': {
      const { callee } = parent;
      const [helper, at] = [functionAt(callee, syntax), parent.arguments.indexOf(node as never)];
      if (!helper) return callee.type === 'MemberExpression' && keyOf(callee) === 'set' && isLookedUp(callee.object);
      const parameter = syntax.declaredBy(helper).find(({ identifiers }) => identifiers[0] === helper.params[at]);
      return readsOf(parameter).some(next);
    }
    default:
      return false;
  }
}

/** Whether all that may outlast the engine's call is an answer that it no longer needs, and cannot emit or count. */
export function leavesOnlyAnswers(uses: Uses): boolean {
  const { syntax } = uses;
  const isSilent = (given: Node): boolean => {
    const fn = functionAt(given, syntax);
    return fn ? effectsOf(fn, syntax) !== undefined : isSettler(given, syntax);
  };
  const isAnswer = (node: Node): boolean =>
    isAsked(node, uses) &&
    (node.type === 'CallExpression'
      ? !CHAINING.has(calledName(node)) || node.arguments.every(isSilent)
      : isSilent(node));
  return outlastingIn(uses)?.every(isAnswer) ?? false;
}

import type { Node } from 'estree';
import { isFunction, type NodeOf, type Syntax } from '../syntax.js';
import { calledName, keyOf, labelAt, type Step } from '../values.js';

const ENDING: ReadonlySet<Step> = new Set([
  'end',
  'close',
  'destroy',
  'disconnect',
  'quit',
  'release',
  'stop',
  'terminate',
]);

const LEVELS: ReadonlySet<Step> = new Set(['trace', 'debug', 'verbose', 'log', 'info', 'warn', 'error', 'fatal']);
/** The compiler numbers the variables that several files call alike. */
const LOGGER_NAME = /(^_?log|Log|LOG)(ger|GER)?\d*$/;

/** As in `log.info(…)`, `this.logger.warn(…)` or `ctx.status(…)`. */
function isTelling(call: NodeOf<'CallExpression'>, syntax: Syntax): boolean {
  if (call.callee.type !== 'MemberExpression') return false;
  const { object } = call.callee;
  if (calledName(call) === 'status')
    return syntax.variableOf(object)?.defs[0]?.type === 'Parameter' && isDropped(call, syntax);
  const name = object.type === 'MemberExpression' ? keyOf(object) : Reflect.get(object, 'name');
  return LEVELS.has(calledName(call)) && LOGGER_NAME.test(String(name));
}

function isLogging(call: Node, syntax: Syntax): boolean {
  if (call.type !== 'CallExpression') return false;
  const called = labelAt(call.callee, syntax);
  const isBuiltIn = ['console.', 'process.std', 'clearInterval', 'clearTimeout'].some((start) =>
    called.startsWith(start),
  );
  return isBuiltIn || isTelling(call, syntax);
}

/** Whether code only logs, or tells something to end, as `pool.end()` does. */
function isInert(node: Node | null | undefined, syntax: Syntax): boolean {
  switch (node?.type) {
    case undefined:
      return true;
    case 'BlockStatement':
      return node.body.every((statement) => isInert(statement, syntax));
    case 'ExpressionStatement':
    case 'ChainExpression':
      return isInert(node.expression, syntax);
    case 'IfStatement':
      return isInert(node.consequent, syntax) && isInert(node.alternate, syntax);
    case 'LogicalExpression':
      return isInert(node.right, syntax);
    case 'AwaitExpression':
      return isInert(node.argument, syntax);
    case 'CallExpression':
      return isLogging(node, syntax) || (node.arguments.length === 0 && ENDING.has(calledName(node)));
    default:
      return false;
  }
}

/** The statements that run or not by an `if`. One that only returns decides on all that follows it in its function. */
function guardedBy(choice: NodeOf<'IfStatement'>, syntax: Syntax): (Node | null | undefined)[] {
  const [first, second] = choice.consequent.type === 'BlockStatement' ? choice.consequent.body : [choice.consequent];
  const block = syntax.parentOf(choice);
  const onlyReturns = first?.type === 'ReturnStatement' && !first.argument && !second;
  if (!onlyReturns || block.type !== 'BlockStatement' || !isFunction(syntax.parentOf(block)))
    return [choice.consequent, choice.alternate];
  return [choice.alternate, ...block.body.slice(block.body.indexOf(choice) + 1)];
}

/** Whether nothing is done with a call's result. */
export function isDropped(node: Node, syntax: Syntax): boolean {
  const parent = syntax.parentOf(node);
  const passesOn = parent.type === 'AwaitExpression' || parent.type === 'ChainExpression';
  return passesOn ? isDropped(parent, syntax) : parent.type === 'ExpressionStatement';
}

/** Whether a job's results are sure enough to be the same whatever this expression gives. */
export function isWithoutConsequence(node: Node, syntax: Syntax): boolean {
  const parent = syntax.parentOf(node);
  if (parent.type === 'ExpressionStatement') return isInert(parent, syntax);
  if (parent.type === 'IfStatement')
    return parent.test === node && guardedBy(parent, syntax).every((each) => isInert(each, syntax));
  if (isLogging(parent, syntax)) return true;
  // What a cache lacks is worked out again.
  const fallback = node.type === 'LogicalExpression' && node.operator !== '&&' ? syntax.within(node.right) : [];
  if (fallback.some(({ type }) => type === 'CallExpression')) return true;
  const isPart = parent.type.endsWith('Expression') || parent.type === 'TemplateLiteral' || parent.type === 'Property';
  const hasEffect = parent.type === 'AssignmentExpression' || parent.type.includes('Function');
  // A function such as `() => pool?.end()` returns only for the sake of its promise.
  if (parent.type === 'ArrowFunctionExpression') return node.type === 'ChainExpression' && isInert(node, syntax);
  return isPart && !hasEffect && isWithoutConsequence(parent, syntax);
}

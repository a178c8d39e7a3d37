import type { Node } from 'estree';
import { type FunctionNode, holds, isFunction, type NodeOf, type Syntax } from '../syntax.js';
import type { Use, Uses } from '../uses.js';
import { ANY, calledName, functionAt, labelAt, methodsIn, onlyValueOf } from '../values.js';
import { CHAINING } from './awaited.js';
import { firstValueAt, resultsOf } from './places.js';

const COMPUTING = ['+', '-', '*', '/', '%', '**', '<', '<=', '>', '>=', 'in'];
const CONVERTING = ['Number', 'String', 'Boolean', 'BigInt', 'parseInt', 'parseFloat', 'isNaN', 'Date', 'Math', 'JSON'];
const LISTING = ['Object.keys', 'Object.values', 'Object.entries', 'Array.from'];
const PROMISING = ['fetch', 'Promise', 'Promise.all', 'Promise.race', 'Promise.any', 'fs/promises:readFile'];

/** The code's own function or method that a call is sure to reach. */
export function calleeOf(call: NodeOf<'CallExpression'>, syntax: Syntax): FunctionNode | undefined {
  const { callee } = call;
  if (callee.type !== 'MemberExpression') return functionAt(callee, syntax);
  const [method, other] = methodsIn(syntax).get(calledName(call)) ?? [];
  const value = callee.object.type === 'Identifier' && firstValueAt(callee.object, [calledName(call)], syntax);
  if (value) return functionAt(value, syntax);
  // Any built-in object or package may have a method of the same name, but does not have it as the code's `this`.
  const isOwn =
    callee.object.type === 'ThisExpression' && method && holds(syntax.parentOf(syntax.parentOf(method)), call);
  return isOwn && !other ? method : undefined;
}

export function isPromise(node: Node, syntax: Syntax, depth = 0): boolean {
  if (node.type !== 'CallExpression' && node.type !== 'NewExpression') return false;
  if (PROMISING.includes(labelAt(node.callee, syntax))) return true;
  if (node.type === 'NewExpression' || depth > 4) return false;
  if (node.callee.type === 'MemberExpression' && CHAINING.has(calledName(node)))
    return isPromise(node.callee.object, syntax, depth + 1);
  return givesPromise(calleeOf(node, syntax), syntax, depth);
}

export function givesPromise(fn: Node | undefined, syntax: Syntax, depth = 0): boolean {
  if (!isFunction(fn) || fn.generator) return false;
  const isSure = fn.body.type !== 'BlockStatement' || fn.body.body.at(-1)?.type === 'ReturnStatement';
  const results = resultsOf(fn, syntax);
  return fn.async || (isSure && results.length > 0 && results.every((each) => isPromise(each, syntax, depth + 1)));
}

function isTested(node: Node, syntax: Syntax): boolean {
  const parent = syntax.parentOf(node);
  if (parent.type === 'LogicalExpression') return parent.left === node || isTested(parent, syntax);
  return (parent.type === 'UnaryExpression' && parent.operator === '!') || ('test' in parent && parent.test === node);
}

/** Whether its number, its text or its entries are taken. */
function isConverted(node: Node, syntax: Syntax): boolean {
  const parent = syntax.parentOf(node);
  switch (parent.type) {
    case 'TemplateLiteral':
      return syntax.parentOf(parent).type !== 'TaggedTemplateExpression';
    case 'BinaryExpression':
      return (
        (COMPUTING.includes(parent.operator) && !(parent.left.type === 'Literal' && parent.left.value === 'then')) ||
        [parent.left, parent.right].some(
          (side) => side.type === 'Literal' && side.value !== null && side.value !== 'then',
        )
      );
    case 'UnaryExpression':
      return parent.operator === '+' || parent.operator === '-';
    case 'AssignmentExpression':
      return COMPUTING.includes(parent.operator.slice(0, -1));
    case 'MemberExpression':
      return parent.property === node;
    case 'CallExpression':
    case 'NewExpression': {
      const called = labelAt(parent.callee, syntax);
      if (called === 'Object.assign') return parent.arguments[0] !== node;
      return CONVERTING.includes(called.split('.')[0]!) || LISTING.includes(called);
    }
    default:
      return parent.type === 'SwitchStatement' || parent.type === 'ForInStatement';
  }
}

export const isTakenAsValue = (node: Node, syntax: Syntax): boolean =>
  isTested(node, syntax) || isConverted(node, syntax);

/** Where a promise is used other than to await, return, chain or keep it. */
export function misuseOf(promise: Node, uses: Uses): Node | undefined {
  const { syntax } = uses;
  if (isTakenAsValue(promise, syntax)) return promise;
  const all = uses.ofValue(promise);
  // The code tells promises from other values, or hangs something of its own on this one.
  const knows = ({ kind, path, node }: Use): boolean =>
    kind === 'write' ||
    (kind === 'look' && CHAINING.has(path[0]!)) ||
    Reflect.get(syntax.parentOf(node), 'operator') === 'instanceof';
  const isReplaced = (node: Node): boolean => {
    if (node.type === 'MemberExpression') return isReplaced(node.object);
    if (node.type === 'CallExpression') return isReplaced(node.callee);
    return syntax.variableOf(node)?.references.some((each) => each.isWrite() && !each.init) ?? false;
  };
  if (all.some(knows)) return undefined;
  const isKept = all.some(({ kind }) => kind !== 'look');
  const isOnlyValue = (node: Node): boolean => onlyValueOf(syntax.variableOf(node), syntax) === promise;
  return all.find(({ path: [step], node }) => {
    if (isReplaced(node)) return false;
    if (step !== undefined) return step === ANY || !CHAINING.has(step);
    return isConverted(node, syntax) || (isTested(node, syntax) && (!isKept || isOnlyValue(node)));
  })?.node;
}

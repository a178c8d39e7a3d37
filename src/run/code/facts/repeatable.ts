import type { Node } from 'estree';
import { holds, isFunction, type Syntax } from '../syntax.js';
import type { OutsideUse, Uses } from '../uses.js';
import { ANY, importOf, keyOf, type Step } from '../values.js';
import { isClass } from './places.js';

/** Whatever is done with these gives the same at any time. */
const STEADY: ReadonlySet<Step | undefined> = new Set([
  ...'undefined NaN Infinity isFinite isNaN parseFloat parseInt structuredClone atob btoa console'.split(' '),
  ...'decodeURI decodeURIComponent encodeURI encodeURIComponent Buffer TextDecoder TextEncoder'.split(' '),
  ...'Array BigInt Boolean JSON Map Number Promise Set String Symbol URL URLSearchParams'.split(' '),
  ...'Error RangeError SyntaxError TypeError URIError Float64Array Int32Array Uint8Array Uint32Array'.split(' '),
]);
/** These lead to globals that the code does not name, or disguise what an object is. */
const DISGUISING: ReadonlySet<Step> = new Set(['constructor', '__proto__', 'setPrototypeOf']);

function isSteady({ module, path: [name, part], kind, node }: OutsideUse): boolean {
  if (module || kind === 'write') return module === 'maptally';
  if (STEADY.has(name)) return true;
  if (part === ANY || (part === undefined && kind === 'escape')) return false;
  if (name === 'Math') return part !== 'random';
  if (name !== 'Date') return name === 'Object' || (name === 'RegExp' && part === undefined);
  if (part !== undefined || kind === 'look') return part !== 'now';
  // Without an argument, it reads the clock.
  return node.type === 'NewExpression' && (node.arguments[0]?.type ?? 'SpreadElement') !== 'SpreadElement';
}

const disguises = (node: Node): boolean =>
  node.type === 'PrivateIdentifier' ||
  ((node.type === 'MemberExpression' || node.type === 'Property') && DISGUISING.has(keyOf(node)));

/**
 * The variables at the top of a module, if each load of it gives them the same values, and does nothing else but log.
 * All that its code can keep is then in what they hold, or inside a function that is not among `closedFunctions`.
 */
export function repeatableVariables({ syntax, outside }: Uses, host: string): string[] | undefined {
  if (!outside.every((use) => use.path[0] === host || isSteady(use)) || syntax.nodes.some(disguises)) return undefined;
  return syntax.variables.flatMap((each) => (each.scope.type === 'module' && !importOf(each) ? each.name : []));
}

/** The texts of the functions and classes that hold on to no variables but those at the top of the module. */
export function closedFunctions(syntax: Syntax): string[] {
  const holdsOn = (owner: Node, node: Node): boolean => {
    if (node.type === 'Super' || node.type === 'MetaProperty') return true;
    if (node.type === 'ThisExpression') return owner.type === 'ArrowFunctionExpression';
    const scope = syntax.variableOf(node)?.scope;
    return scope !== undefined && scope.type !== 'module' && !holds(owner, scope.block);
  };
  const isClosed = new Map<string, boolean>();
  for (const owner of syntax.nodes) {
    if (!isFunction(owner) && !isClass(owner)) continue;
    // A function is known only by its text, so this must hold wherever that text stands.
    const text = isFunction(owner) ? syntax.textOf(owner) : syntax.code.slice(...owner.range!);
    isClosed.set(text, isClosed.get(text) !== false && !syntax.within(owner).some((node) => holdsOn(owner, node)));
  }
  return [...isClosed].flatMap(([text, closed]) => (closed ? text : []));
}

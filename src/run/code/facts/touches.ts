import type { Node } from 'estree';
import { ADDING } from '../changing-methods.js';
import { type FunctionNode, holds, isFunction, once, type Syntax } from '../syntax.js';
import type { Use, Uses } from '../uses.js';
import { ANY, calledName, functionAt, labelAt, resolve, type Step, spelledOnce } from '../values.js';
import {
  accessOf,
  firstValueAt,
  isClass,
  isCollection,
  isLocal,
  type Mention,
  ownerOf,
  ownerOfThis,
  type Place,
} from './places.js';

/** What one mention of a variable or a global does. Its path starts with that name. */
export interface Touch {
  effect: 'sets' | 'may set' | 'reads';
  path: Step[];
  /** The name, or the call of an accessor. */
  node: Node;
  /** The expression that has the part. */
  end: Node;
  /** Given if it is an accessor's own, to make or hand out what has a path of this length. */
  makes?: number;
}

/** Calls that change nothing that they are given. */
const ONLY_READING: ReadonlySet<Step> = new Set(['emit', 'write', 'stringify', 'keys', 'values', 'entries', 'from']);

/** What a method does with its object: with `this`, and with the variables of the function that has made it. */
function usesInMethod(method: FunctionNode, uses: Uses): Use[] {
  const { syntax } = uses;
  const factory = syntax.functionAround(method);
  return syntax.within(method).flatMap((node) => {
    const isSelf = node.type === 'ThisExpression' || node.type === 'Super';
    if (isSelf) return ownerOfThis(node, syntax) === method ? uses.ofValue(node) : [];
    const variable = syntax.variableOf(node);
    if (!factory || variable?.scope.variableScope.block !== factory || holds(method, variable.scope.block)) return [];
    // A function of the factory's may change any of them.
    const steps = functionAt(node, syntax) ? [] : [variable.name];
    return uses
      .ofValue(node)
      .map((use) => ({ ...use, path: [...steps, ...use.path], kind: steps[0] ? use.kind : 'escape' }));
  });
}

/** Puts what a call does with the object in the place of the call, where that is known. */
function throughCalls(use: Use, name: Mention, uses: Uses, called: Set<Node>): Use[] {
  const { syntax } = uses;
  if (use.kind !== 'call' || use.path.length === 0) return [use];
  const owner = use.path.slice(0, -1);
  const further = (inner: readonly Use[], ...steps: Step[]): Use[] =>
    inner.flatMap((each) => throughCalls({ ...each, path: [...owner, ...steps, ...each.path] }, name, uses, called));
  if (use.path.at(-1) === 'get' && isCollection(firstValueAt(name, owner, syntax), syntax))
    return further(uses.ofValue(use.node), ANY);
  const value = firstValueAt(name, use.path, syntax);
  const method = value && functionAt(value, syntax);
  if (!isFunction(method)) return [use];
  if (called.has(method)) return [];
  called.add(method);
  return further(usesInMethod(method, uses));
}

const pathOf = ({ name, path }: Place): Step[] =>
  spelledOnce({ module: '', path: [name.type === 'Identifier' ? name.name : 'this', ...path] }).path;

function touchesOf({ kind, path: steps, node: end }: Use, node: Mention, syntax: Syntax): Touch[] {
  const part = kind === 'call' ? steps.slice(0, -1) : steps;
  const path = pathOf({ name: node, path: part });
  const reads: Touch = { effect: 'reads', path, node, end };
  const inside = (effect: Touch['effect']): Touch => ({ ...reads, effect, path: [...path, ANY] });
  if (kind === 'write') return [{ ...reads, effect: 'sets' }];
  if (kind === 'look') return [reads];
  if (kind === 'call' && steps.length === 0 && isClass(resolve(node, syntax))) return [];
  if (kind === 'call' && steps.at(-1) === 'push') return [inside('sets')];
  if (kind === 'call' && isCollection(firstValueAt(node, part, syntax), syntax))
    return [ADDING.has(steps.at(-1)!) ? inside('sets') : reads];
  const call = syntax.parentOf(end);
  if (kind === 'escape' && call.type === 'CallExpression') {
    if (labelAt(call.callee, syntax) === 'Object.assign' && call.arguments[0] === end) return [inside('sets')];
    if (ONLY_READING.has(calledName(call))) return [reads];
  }
  return [reads, inside('may set')];
}

/** What is done with the value of `node`, which is that of the place. */
function touchesThrough(node: Node, { name, path }: Place, uses: Uses): Touch[] {
  return uses
    .ofValue(node)
    .flatMap((use) => throughCalls({ ...use, path: [...path, ...use.path] }, name, uses, new Set()))
    .flatMap((use) => touchesOf(use, name, uses.syntax))
    .map((touch) => ({ ...touch, node }));
}

export const touchesAt = (name: Mention, uses: Uses): Touch[] => touchesThrough(name, { name, path: [] }, uses);

export const overlap = (one: Pick<Touch, 'path'>, other: Pick<Touch, 'path'>): boolean =>
  one.path.every((step, at) => step === ANY || [step, ANY, undefined].includes(other.path[at]));

/** What has got hold of a value can change it inside, but cannot replace it. */
export const couldDo = (touch: Touch, set: Touch): boolean =>
  overlap(touch, set) &&
  (touch.effect === 'sets' || (touch.effect === 'may set' && touch.path.length <= set.path.length));

/** For each variable that functions share with the code around them, for each object's `this`, and for all globals. */
export const sharedTouches = once((uses: Uses): Touch[][] => {
  const { syntax } = uses;
  const groups = new Map<object, Touch[]>();
  const add = (node: Node, place: Place): Touch[] => {
    const owner = ownerOf(place.name, syntax);
    if (!owner) return [];
    const group = groups.get(owner) ?? groups.set(owner, []).get(owner)!;
    for (const touch of touchesThrough(node, place, uses)) {
      // A class may have another name inside itself.
      if (owner !== syntax.root) touch.path[0] = (group[0] ?? touch).path[0]!;
      if (owner !== syntax.root || touch.path[0] !== 'process' || touch.path[1] === 'env') group.push(touch);
    }
    return group;
  };
  for (const name of syntax.nodes)
    if (name.type === 'ThisExpression' || (syntax.isReference(name) && !isLocal(name, syntax)))
      add(name, { name, path: [] });
  const accesses = syntax.ofType('CallExpression').flatMap((call) => {
    const access = accessOf(call, syntax);
    const parent = syntax.parentOf(call);
    return access
      ? { ...access, call, group: add(parent.type === 'AwaitExpression' ? parent : call, access.place) }
      : [];
  });
  for (const { accessor, call, group, place } of accesses)
    for (const touch of group) {
      const isOwn = holds(accessor, touch.end) || (touch.end === call && touch.node !== call);
      // What it makes of its arguments may differ between processes, unless they are only a key.
      const isAlike = accessor.params.length === 0 || place.path.at(-1) === ANY || touch.effect !== 'sets';
      if (isOwn && isAlike) touch.makes = pathOf(place).length;
    }
  return [...groups.values()];
});

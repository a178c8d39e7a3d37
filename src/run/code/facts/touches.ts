import type { Identifier, Node } from 'estree';
import { type FunctionNode, holds, isFunction, type NodeOf, type Syntax } from '../syntax.js';
import type { Use, Uses } from '../uses.js';
import { ANY, calledName, functionAt, keyOf, labelAt, resolve, type Step, spelledOnce } from '../values.js';

export type Mention = Identifier | NodeOf<'ThisExpression'>;

/** What one mention of a variable or a global does. Its path starts with that name. */
export interface Touch {
  effect: 'sets' | 'may set' | 'reads';
  path: Step[];
  node: Mention;
  /** The expression that has the part. */
  end: Node;
}

const COLLECTIONS = ['Map', 'Set', 'Array'];
const ADDING: ReadonlySet<Step> = new Set(['unshift', 'splice', 'set', 'add']);
/** Calls that change nothing that they are given. */
const ONLY_READING: ReadonlySet<Step> = new Set(['emit', 'write', 'stringify', 'keys', 'values', 'entries', 'from']);

/** What a function returns, if it has one way to end. */
function resultOf(fn: FunctionNode, syntax: Syntax): Node | undefined {
  if (fn.body.type !== 'BlockStatement') return fn.body;
  const returns = syntax
    .within(fn)
    .filter((node) => node.type === 'ReturnStatement' && syntax.functionAround(node) === fn);
  return returns.length === 1 ? ((returns[0] as NodeOf<'ReturnStatement'>).argument ?? undefined) : undefined;
}

/** The members of an object literal, of one that a function of the code's own returns, or of an instance of its own class. */
function membersOf(value: Node | undefined, syntax: Syntax): readonly Node[] {
  const factory = value?.type === 'CallExpression' ? functionAt(value.callee, syntax) : undefined;
  const made = factory ? resultOf(factory, syntax) : value;
  if (made?.type === 'ObjectExpression') return made.properties;
  const type = made?.type === 'NewExpression' ? resolve(made.callee, syntax) : made;
  return type?.type === 'ClassDeclaration' || type?.type === 'ClassExpression' ? type.body.body : [];
}

/** What a variable was first given at this path. */
function firstValueAt(name: Mention, path: readonly Step[], syntax: Syntax): Node | undefined {
  const start: Node | undefined = syntax.variableOf(name)?.defs[0]?.node;
  let value: Node | undefined = start?.type === 'VariableDeclarator' ? (start.init ?? undefined) : start;
  for (const step of path) {
    const members: readonly Node[] = step === ANY ? [] : membersOf(value, syntax);
    const member: Node | undefined = members.find((each) => 'key' in each && keyOf(each) === step);
    value = (member as { value?: Node | null } | undefined)?.value ?? undefined;
  }
  return value;
}

/** Another object's `set` may well reach a server. */
const isCollection = (value: Node | undefined, syntax: Syntax): boolean =>
  value?.type === 'ArrayExpression' ||
  (value?.type === 'NewExpression' && COLLECTIONS.includes(labelAt(value.callee, syntax)));

function ownerOfThis(node: Node, syntax: Syntax): FunctionNode | undefined {
  const around = syntax.functionAround(node);
  return around?.type === 'ArrowFunctionExpression' ? ownerOfThis(around, syntax) : around;
}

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

function touchesOf({ kind, path: steps, node: end }: Use, node: Mention, syntax: Syntax): Touch[] {
  const part = kind === 'call' ? steps.slice(0, -1) : steps;
  const { path } = spelledOnce({ module: '', path: [node.type === 'Identifier' ? node.name : 'this', ...part] });
  const reads: Touch = { effect: 'reads', path, node, end };
  const inside = (effect: Touch['effect']): Touch => ({ ...reads, effect, path: [...path, ANY] });
  if (kind === 'write') return [{ ...reads, effect: 'sets' }];
  if (kind === 'look') return [reads];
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

export function touchesAt(name: Mention, uses: Uses): Touch[] {
  return uses
    .ofValue(name)
    .flatMap((use) => throughCalls(use, name, uses, new Set()))
    .flatMap((use) => touchesOf(use, name, uses.syntax));
}

export const overlap = (one: Touch, other: Touch): boolean =>
  one.path.every((step, at) => step === ANY || [step, ANY, undefined].includes(other.path[at]));

/** What has got hold of a value can change it inside, but cannot replace it. */
export const couldDo = (touch: Touch, set: Touch): boolean =>
  overlap(touch, set) &&
  (touch.effect === 'sets' || (touch.effect === 'may set' && touch.path.length <= set.path.length));

/** For each variable that functions share with the code around them, for each object's `this`, and for all globals. */
export function sharedTouches(uses: Uses): Touch[][] {
  const { syntax } = uses;
  const ofName = (name: Mention): Touch[] => touchesAt(name, uses);
  const ofVariables = syntax.variables.map(({ references, scope }) =>
    references.flatMap(({ from, identifier }) =>
      from.variableScope === scope.variableScope ? [] : ofName(identifier as Identifier),
    ),
  );
  const selves = new Map<Node, Touch[]>();
  for (const self of syntax.ofType('ThisExpression')) {
    const method = ownerOfThis(self, syntax);
    const object = method && syntax.parentOf(syntax.parentOf(method));
    if (object?.type === 'ObjectExpression') selves.set(object, [...(selves.get(object) ?? []), ...ofName(self)]);
  }
  const ofGlobals = syntax.globals.flatMap(ofName).filter(({ path }) => path[0] !== 'process' || path[1] === 'env');
  return [...ofVariables, ...selves.values(), ofGlobals];
}

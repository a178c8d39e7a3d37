import type { Node } from 'estree';
import { changesObject } from '../changing-methods.js';
import type { Mention, Shares, Sharing } from '../code-facts.js';
import { holds, isFunction, once, type Syntax, type Variable } from '../syntax.js';
import type { Use, Uses } from '../uses.js';
import {
  ANY,
  calledName,
  functionAt,
  importOf,
  isCall,
  isNaming,
  isPackage,
  keyOf,
  labelAt,
  methodsIn,
  onlyValueOf,
  originOf,
  reachOf,
  resolve,
  type Step,
  spelledOnce,
} from '../values.js';
import { CHAINING, callsAtOnce, callsOf } from './awaited.js';
import { changedBy, type DeepUse, deepUsesOf, givesOnlyKeys, isMadeFor, makesObject } from './changes.js';
import { chosenIn } from './choices.js';
import { Constants } from './constants.js';
import { reachWithMethods } from './effects.js';
import { isDropped, isWithoutConsequence } from './inert.js';
import { isClass, isCollection, isLocal, isUnset, ownerOfThis } from './places.js';

// What each function does with the variables around it. A run looks up their values, and so needs no list of ways to change one.

const unique = <Item>(items: readonly Item[]): Item[] => [
  ...new Map(items.map((item) => [JSON.stringify(item), item])).values(),
];

/** Whether it is given to a package, or to `Reflect`, in a call that is made only for what it changes. */
function isGivenToFill({ kind, node }: DeepUse, syntax: Syntax): boolean {
  const call = syntax.parentOf(node);
  if (kind !== 'escape' || call.type !== 'CallExpression') return false;
  const { module, path } = originOf(call.callee, syntax) ?? {};
  const isOther = (isPackage(module) && !module.startsWith('.')) || path?.[0] === 'Reflect';
  return isOther && (isDropped(call, syntax) || syntax.parentOf(call).type === 'ArrowFunctionExpression');
}

const setBy = (use: DeepUse, syntax: Syntax): Step[] | undefined =>
  isGivenToFill(use, syntax) ? [...use.path, ANY] : changedBy(use, syntax);

/** An answer that is awaited comes from elsewhere. With `void`, a job says that a call keeps nothing for others. */
function purposeOf({ kind, path, node }: DeepUse, syntax: Syntax): Mention['purpose'] {
  if (kind !== 'call') return kind === 'write' ? 'command' : 'question';
  const parent = syntax.parentOf(node);
  const isAwaited = parent.type === 'AwaitExpression';
  if (isUnset(isAwaited ? syntax.parentOf(parent) : parent)) return undefined;
  const sends = path.at(-1) === 'next' && isCall(node) && node.arguments.length > 0;
  if (sends || isDropped(node, syntax) || changesObject(path.at(-1))) return 'command';
  return isAwaited || (parent.type === 'MemberExpression' && CHAINING.has(keyOf(parent))) ? undefined : 'question';
}

/** `++errors > 100` reads what it sets. */
function withOldValue(use: DeepUse, syntax: Syntax): DeepUse[] {
  const change = syntax.parentOf(use.node);
  const isUpdate =
    change.type === 'UpdateExpression' || (change.type === 'AssignmentExpression' && change.operator !== '=');
  const isTaken = use.kind === 'write' && isUpdate && !isDropped(change, syntax);
  return isTaken ? [use, { ...use, kind: 'look' }] : [use];
}

function mentionOf(root: string, use: DeepUse, syntax: Syntax): Mention {
  const parent = syntax.parentOf(use.node);
  const isReturned = parent.type === 'ReturnStatement' || parent.type === 'ArrowFunctionExpression';
  const changed = use.kind === 'call' ? undefined : setBy(use, syntax);
  const { path } = spelledOnce({ module: '', path: [root, ...(changed ?? use.path)] });
  return {
    path: path.map((step) => (step === ANY ? null : step)),
    kind: changed ? 'write' : use.isFollowed ? 'ask' : use.kind === 'escape' && isReturned ? 'return' : use.kind,
    ...(isWithoutConsequence(use.node, syntax) && { isIdle: true }),
    ...(use.kind === 'escape' && givesOnlyKeys(use.node, syntax) && { seesOnlyKeys: true }),
    ...(use.findsBy && { findsBy: use.findsBy }),
  };
}

/** The property that a node sets in an object that may be anyone's. An empty name stands for any. */
function writtenBy(node: Node, uses: Uses): string[] {
  const { syntax } = uses;
  const variable = syntax.variableOf(node);
  if (!variable || !syntax.isReference(node) || isMadeFor(variable, syntax) || !isLocal(node, syntax)) return [];
  const fn = variable.defs[0]?.type === 'Parameter' && syntax.functionAround(node);
  // What a helper does with an argument is found where it is given, and the state of `reduce` is its caller's.
  const isShown = (call: Node): boolean =>
    isCall(call) &&
    (functionAt(call.callee, syntax) === fn ||
      (calledName(call) === 'reduce' && !!fn && holds(fn.params[0]!, variable.identifiers[0]!)));
  if (fn && callsOf(fn, uses)?.every(isShown)) return [];
  return uses.ofValue(node).flatMap((use) => {
    const isSetter = use.kind === 'call' && String(use.path.at(-1)).startsWith('set');
    const key = isSetter ? ANY : setBy(use, syntax)?.at(-1);
    return key === ANY ? '' : (key ?? []);
  });
}

const ONLY_ASKING: ReadonlySet<Step> = new Set(['has', 'includes', 'indexOf', 'size', 'length']);

/** Whether a private field could change after its object has been made: it is set again, or holds an object that others can get at. */
function hidesState(type: Node, uses: Uses): boolean {
  const { syntax } = uses;
  const fields = new Map<string, { values: Node[]; uses: Use[] }>();
  for (const node of syntax.within(type)) {
    if (node.type !== 'PrivateIdentifier') continue;
    const field = fields.get(node.name) ?? fields.set(node.name, { values: [], uses: [] }).get(node.name)!;
    const member = syntax.parentOf(node);
    const isMaking = Reflect.get(syntax.parentOf(syntax.functionAround(member) ?? member), 'kind') === 'constructor';
    const assignment = syntax.parentOf(member);
    if (member.type === 'PropertyDefinition' && member.value) field.values.push(member.value);
    else if (member.type !== 'MemberExpression') continue;
    else if (isMaking && assignment.type === 'AssignmentExpression' && assignment.left === member)
      field.values.push(assignment.right);
    else field.uses.push(...uses.ofValue(member));
  }
  const onlyAsks = ({ kind, path }: Use): boolean => kind !== 'write' && path.length === 1 && ONLY_ASKING.has(path[0]!);
  const isOwn = (value: Node): boolean =>
    value.type === 'ArrayExpression' || (value.type === 'NewExpression' && isCollection(value, syntax));
  return [...fields.values()].some(({ values, uses: all }) =>
    values.some(makesObject)
      ? !(values.every(isOwn) && all.every(onlyAsks))
      : all.some(({ kind, path }) => kind === 'write' || path.length > 0),
  );
}

const isFixed = (variable: Variable): boolean =>
  !importOf(variable) &&
  variable.scope.type !== 'module' &&
  variable.defs.every((each) => each.type === 'Parameter' || Reflect.get(each.parent ?? {}, 'kind') === 'const') &&
  variable.references.every((each) => !each.isWrite() || each.init);

/** These give a number, a text or a truth value. */
const COMPUTING: ReadonlySet<unknown> = new Set(['BinaryExpression', 'UnaryExpression', 'TemplateLiteral']);

/** Returns what describes a function or a class. Of a class, that is only what runs when it is constructed. */
function sharesIn(uses: Uses): (owner: Node) => Shares {
  const { syntax } = uses;
  const constants = new Constants(uses);
  const mentionsAt = (node: Node, owner: Node): Mention[] => {
    const variable = syntax.variableOf(node);
    const isThis = node.type === 'ThisExpression' && (ownerOfThis(node, syntax) ?? owner) === owner;
    if (!isThis && !syntax.isReference(node)) return [];
    if (variable && (holds(owner, variable.scope.block) || constants.depthOf(variable) !== undefined)) return [];
    if (variable && COMPUTING.has(onlyValueOf(variable, syntax)?.type) && isFixed(variable)) return [];
    const root = node.type === 'Identifier' ? node.name : 'this';
    // What a package keeps in its own modules is found from its code.
    const { module } = originOf(node, syntax) ?? {};
    const isImported = !!module && !module.startsWith('.');
    const mentions = deepUsesOf(node, uses)
      .flatMap((use) => withOldValue(use, syntax))
      .map((use): Mention => {
        const mention = mentionOf(root, use, syntax);
        const purpose = !isImported && purposeOf(use, syntax);
        return {
          ...mention,
          ...(purpose && { purpose }),
          ...(variable && isFixed(variable) && { isFixed: true }),
          ...((mention.kind === 'write' || mention.kind === 'call') && chosenIn(uses)(node) && { isChosen: true }),
        };
      });
    const [exported] = (variable && importOf(variable)?.path) ?? [];
    if (typeof exported === 'string' && exported !== root) return mentions.map((each) => ({ ...each, exported }));
    return variable ? mentions : mentions.filter(({ path }) => path[0] !== null && !(path[0]! in globalThis));
  };
  return (owner) => {
    const isMethod = (node: Node): boolean => node.type === 'MethodDefinition' && node.kind !== 'constructor';
    const parts = isClass(owner) ? owner.body.body.filter((member) => !isMethod(member)) : [owner];
    const nodes = parts.flatMap((part) => syntax.within(part));
    const keys = nodes.map((node) => (node.type === 'MemberExpression' || node.type === 'Property') && keyOf(node));
    return {
      mentions: unique(nodes.flatMap((node) => mentionsAt(node, owner))),
      names: [...new Set(keys.filter((key) => typeof key === 'string'))],
      writes: [...new Set(nodes.flatMap((node) => writtenBy(node, uses)))],
      ...(isClass(owner) && hidesState(owner, uses) && { hides: true }),
    };
  };
}

/** The functions that loading the file leaves to run in every process: async ones, and those that it hands to other code. */
function leftByLoading(syntax: Syntax): Node[] {
  const calledBy = (call: Node): Node[] => {
    const callee = isCall(call) ? resolve(call.callee, syntax) : undefined;
    if (!isCall(call) || isFunction(callee)) return callee ? [callee] : [];
    if (!isClass(callee)) return (!originOf(call.callee, syntax) && methodsIn(syntax).get(calledName(call))) || [];
    return [callee.body, ...(methodsIn(syntax).get('constructor') ?? []).filter((made) => holds(callee, made))];
  };
  const skips = (node: Node, entry: Node): boolean => node !== entry && functionAt(node, syntax) !== undefined;
  const leadsTo = (node: Node): Node[] =>
    isCall(node) && callsAtOnce(node, syntax)
      ? node.arguments.flatMap((each) => functionAt(each, syntax) ?? [])
      : calledBy(node);
  return [...reachOf([syntax.root], syntax, { skips, leadsTo })].filter(isCall).flatMap((call) => {
    const own = leadsTo(call);
    if (syntax.parentOf(call).type !== 'AwaitExpression' && own.some((fn) => isFunction(fn) && fn.async))
      return [...own, ...call.arguments];
    const holder = call.callee.type === 'MemberExpression' ? resolve(call.callee.object, syntax) : call;
    const isBus = holder.type === 'NewExpression' && labelAt(holder.callee, syntax).startsWith('events:');
    const isKept = isBus || isCollection(holder, syntax) || labelAt(call.callee, syntax).startsWith('maptally:');
    return own.length > 0 || isKept || isNaming(call) ? [] : call.arguments;
  });
}

/** The variables and properties that such functions may change. */
function backgroundOf(uses: Uses): string[] {
  const { syntax } = uses;
  return [...reachWithMethods(leftByLoading(syntax), syntax)].flatMap((node) => {
    const call = syntax.parentOf(node);
    const isGiven = isCall(call) && functionAt(call.callee, syntax)?.async && !syntax.functionAround(node);
    const isShared = syntax.isReference(node) && syntax.variableOf(node) && (isGiven || !isLocal(node, syntax));
    if (!isShared && node.type !== 'ThisExpression') return writtenBy(node, uses);
    return deepUsesOf(node, uses).flatMap((use) => {
      const isSetter = use.kind === 'call' && changesObject(use.path.at(-1));
      const path = setBy(use, syntax) ?? (isSetter ? use.path.slice(0, -1) : undefined);
      const name = path && [isShared ? node.name : ANY, ...path].findLast((step) => step !== ANY);
      // The compiler numbers the variables that several files call alike.
      return typeof name === 'string' ? [name, name.replace(/\d+$/, '')] : [];
    });
  });
}

/** Whether some function uses a variable around it that is neither a constant, a function nor an import, or a class has state. */
const hasState = once((uses: Uses): boolean => {
  const { syntax } = uses;
  const constants = new Constants(uses);
  return syntax.nodes.some((node) => {
    if (!syntax.isReference(node)) return isClass(node);
    const variable = syntax.variableOf(node);
    if (!variable) return ['globalThis', 'global', 'exports', 'module'].includes(node.name);
    if (importOf(variable)) return deepUsesOf(node, uses).some((use) => changedBy(use, syntax));
    if (isLocal(node, syntax) || functionAt(node, syntax)) return false;
    const { variableScope } = variable.scope;
    const outlivesCall =
      !isFunction(variableScope.block) || !callsAtOnce(syntax.parentOf(syntax.functionAround(node)!), syntax);
    return outlivesCall && constants.depthOf(variable) === undefined;
  });
});

/** Of all functions and classes in the code, by their texts. */
export function sharesByText(uses: Uses): Sharing['functions'] {
  const { syntax } = uses;
  const describe = sharesIn(uses);
  return syntax.nodes.flatMap((node): Sharing['functions'] => {
    if (isFunction(node)) return [[syntax.textOf(node), describe(node)]];
    return isClass(node) ? [[syntax.code.slice(...node.range!), describe(node)]] : [];
  });
}

/** Undefined if the code has no state. */
export function sharingIn(scripts: readonly Uses[], whole: Uses): Sharing | undefined {
  if (!scripts.some(hasState) && !hasState(whole)) return undefined;
  const byText = new Map<string, Shares>();
  // A text may stand in several places.
  for (const [text, own] of scripts.flatMap(sharesByText))
    byText.set(text, { ...own, mentions: unique([...own.mentions, ...(byText.get(text)?.mentions ?? [])]) });
  return { functions: [...byText], background: [...new Set(backgroundOf(whole))].filter(Boolean) };
}

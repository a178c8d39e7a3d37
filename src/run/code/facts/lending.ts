import type { Node } from 'estree';
import type { LateResults } from '../code-facts.js';
import { type FunctionNode, holds, isFunction, type NodeOf, type Syntax } from '../syntax.js';
import type { Use, Uses } from '../uses.js';
import {
  ANY,
  calledName,
  functionAt,
  isCall,
  isPackage,
  keyOf,
  methodsIn,
  originOf,
  piecesOf,
  propertyValuesIn,
  resolve,
} from '../values.js';
import { CHAINING, callsAtOnce, callsOf, isInPromise, isWaitedFor, runsInCall, waitsForCallback } from './awaited.js';
import { isSettler, reachWithMethods, TELLING } from './effects.js';
import { isDropped, isWithoutConsequence } from './inert.js';
import { instancesIn, packageSourcesIn } from './package-sources.js';
import { firstValueAt, isCollection } from './places.js';
import { type Role, rolesIn } from './roles.js';
import { endlessLoopsIn, fills } from './schedules.js';
import { overlap, sharedTouches } from './touches.js';

// What could still give results once the engine's calls have ended: the job's timers and loops, and the packages to which it
// has lent a function or a context.

/** The calls, or assignments, by which a value leaves the code. It is followed into objects, lists and the code's own methods. */
function exitsOf(found: readonly Use[], uses: Uses, seen = new Set<Node>()): Node[] {
  const { syntax } = uses;
  const further = (inner: readonly Use[]): Node[] => exitsOf(inner, uses, seen);
  return found.flatMap(({ kind, node }) => {
    if (kind !== 'escape' || seen.has(node)) return [];
    seen.add(node);
    const parent = syntax.parentOf(node);
    if (parent.type === 'Property') return further(uses.ofValue(syntax.parentOf(parent)));
    if (parent.type === 'ArrayExpression') return further(uses.ofValue(parent));
    if (parent.type === 'AssignmentExpression') {
      const variable = syntax.variableOf(parent.left);
      return variable ? further(uses.ofVariable(variable)) : [parent];
    }
    if (parent.type === 'MethodDefinition' || parent.type === 'PropertyDefinition') {
      const type = syntax.parentOf(syntax.parentOf(parent));
      const made = instancesIn(syntax).get(type) ?? [];
      return made.flatMap((each) => [each, ...further(uses.ofValue(each))]);
    }
    if (!isCall(parent) || callsAtOnce(parent, syntax) || CHAINING.has(calledName(parent))) return [];
    if (calledName(parent) === 'bind') return further(uses.ofValue(parent));
    const methods = originOf(parent.callee, syntax) ? [] : (methodsIn(syntax).get(calledName(parent)) ?? []);
    const position = parent.arguments.indexOf(node as never);
    return [parent, ...methods.flatMap((method) => further(uses.ofArgument(method, position)))];
  });
}

const receiversOf = (exits: readonly Node[], uses: Uses): string[] => [
  ...new Set(
    exits.flatMap((exit) => packageSourcesIn(uses)(isCall(exit) ? exit.callee : (exit as Node & { left: Node }).left)),
  ),
];

/** What is done with a role's contexts, and with the handles that they give. Undefined if the code does not show it. */
function usesOfContexts({ takers }: Role, uses: Uses): Use[] | undefined {
  const withHandles = (found: readonly Use[]): Use[] =>
    found.flatMap((use) => {
      if (use.kind === 'look' || use.path[0] === 'params' || use.path[0] === 'read') return [];
      const givesHandle = use.kind === 'call' && !TELLING.has(use.path.at(-1)!) && use.path.at(-1) !== 'bind';
      return [use, ...(givesHandle ? withHandles(uses.ofValue(use.node)) : [])];
    });
  const all = takers.map(({ taker, position }) => {
    const fn = functionAt(taker, uses.syntax);
    return fn && withHandles(uses.ofArgument(fn, position));
  });
  return all.includes(undefined) ? undefined : (all.flat() as Use[]);
}

/** The kinds of role whose contexts could be used after their calls. In no other can anything emit or count then. */
export function keepersOfContexts(uses: Uses): Role['kind'][] | undefined {
  const { all, isWhole } = rolesIn(uses.syntax);
  const keeps = (role: Role): boolean =>
    usesOfContexts(role, uses)?.some(({ kind, node }) => kind !== 'call' || !runsInCall(node, uses)) ?? true;
  return isWhole && !uses.syntax.hidesNames ? [...new Set(all.filter(keeps).map(({ kind }) => kind))] : undefined;
}

/** Whether it names a method of a context or a handle. A set and a stream of Node's have methods of the same names. */
function namesTelling(node: Node, syntax: Syntax): boolean {
  const isTaken = node.type === 'Property' && syntax.parentOf(node).type === 'ObjectPattern';
  if (isTaken) return TELLING.has(keyOf(node));
  if (node.type !== 'MemberExpression' || !TELLING.has(keyOf(node)) || originOf(node, syntax)) return false;
  const isCommon = keyOf(node) === 'add' || keyOf(node) === 'write';
  const made = isCommon && node.object.type === 'Identifier' ? firstValueAt(node.object, [], syntax) : undefined;
  const maker = made && isCall(made) ? originOf(made.callee, syntax) : undefined;
  return !isCollection(made, syntax) && (!maker || maker.module === 'maptally');
}

/** Whether it calls a function that was handed in. */
function callsUnknown(call: Node, syntax: Syntax): boolean {
  if (call.type !== 'CallExpression' || originOf(call.callee, syntax) || functionAt(call.callee, syntax)) return false;
  const { callee } = call;
  if (callee.type !== 'MemberExpression') return !isSettler(callee, syntax);
  const name = keyOf(callee);
  const isHandedIn = (value: Node): boolean => !functionAt(value, syntax);
  return name === ANY || name === 'call' || name === 'apply' || !!propertyValuesIn(syntax).get(name)?.some(isHandedIn);
}

/** Whether such a function could emit or count. It cannot if all that do are called by name, or go straight to a package. */
function mayHandInTeller(uses: Uses): boolean {
  const { syntax } = uses;
  const { awaited, isWhole } = rolesIn(syntax);
  const isHandedOn = (fn: FunctionNode): boolean => {
    const call = syntax.parentOf(fn);
    const isTaken = isCall(call) && (CHAINING.has(calledName(call)) || isPackage(packageOfCall(call, syntax)));
    return !awaited.has(fn) && !isTaken && !callsOf(fn, uses);
  };
  const isCalled = (node: Node): boolean => (syntax.parentOf(node) as { callee?: Node }).callee === node;
  const tellers = new Set(syntax.nodes.filter((node) => namesTelling(node, syntax)));
  const reached = reachWithMethods(syntax.nodes.filter(isFunction).filter(isHandedOn), syntax);
  return !isWhole || [...tellers].some((teller) => !isCalled(teller) || reached.has(teller));
}

/** The module that is called, or that has made the function which is. */
function packageOfCall({ callee }: NodeOf<'CallExpression' | 'NewExpression'>, syntax: Syntax): string | undefined {
  const value = resolve(callee.type === 'MemberExpression' ? callee.object : callee, syntax);
  return originOf(isCall(value) ? value.callee : value, syntax)?.module;
}

/** Whether one of these functions changes a variable on which a last hook, or what the engine calls before it, relies. */
function changesState(all: FunctionNode[], uses: Uses): boolean {
  const { syntax } = uses;
  const own = reachWithMethods(all, syntax);
  const isOwn = (node: Node): boolean => all.some((fn) => holds(fn, node));
  return sharedTouches(uses).some((touches) => {
    const sets = touches.filter(({ effect, node }) => effect !== 'reads' && own.has(node));
    const isRelied = (end: Node): boolean => !isDropped(end, syntax) && !isWithoutConsequence(end, syntax);
    return touches.some(
      (read) =>
        read.effect === 'reads' &&
        !isOwn(read.node) &&
        sets.some((set) => overlap(read, set) && (set.effect === 'sets' || !!syntax.variableOf(set.node))) &&
        isRelied(read.end),
    );
  });
}

/** Whether a call stands in a `new Promise` that is waited for, and that only a callback settles. */
function isAwaitedByHand(call: Node, uses: Uses): boolean {
  const { syntax } = uses;
  const executor = syntax.functionAround(call)!;
  const isCalledAtOnce = ({ kind, node }: Use): boolean => kind === 'call' && syntax.functionAround(node) === executor;
  return (
    isInPromise(call, syntax) &&
    isWaitedFor(syntax.parentOf(executor), uses) &&
    !uses.ofArgument(executor, 0).some(isCalledAtOnce)
  );
}

/** Its lists hold the modules as the code names them. */
export function lateResultsIn(uses: Uses): LateResults {
  const { syntax } = uses;
  const { all: roles, awaited } = rolesIn(syntax);
  const lent = syntax.nodes
    .filter(isFunction)
    .filter((fn) => !awaited.has(fn))
    .flatMap((fn) => {
      const name = fn.type === 'FunctionDeclaration' && fn.id && syntax.declaredBy(fn)[0];
      return exitsOf(name ? uses.ofVariable(name) : uses.ofValue(fn), uses).map((exit) => ({ fn, exit }));
    })
    .map((each) => ({ ...each, packages: receiversOf([each.exit], uses) }))
    .filter(({ packages }) => packages.length > 0);
  // One walk for each package, since each may go through most of a large job.
  const named = (chosen: typeof lent, test: (all: FunctionNode[]) => boolean): string[] =>
    [...new Set(chosen.flatMap(({ packages }) => packages))].filter((module) =>
      test(chosen.flatMap(({ fn, packages }) => (packages.includes(module) ? fn : []))),
    );
  const handsIn = mayHandInTeller(uses);
  const tells = (start: Node | Node[]): boolean =>
    [...reachWithMethods(start, syntax)].some(
      (node) => namesTelling(node, syntax) || (handsIn && callsUnknown(node, syntax)),
    );
  const unsettled = lent.filter(({ exit }) => !isAwaitedByHand(exit, uses));
  const contexts = roles.flatMap((role) => usesOfContexts(role, uses) ?? []);
  const telling = [...named(unsettled, tells), ...receiversOf(exitsOf(contexts, uses), uses)];
  const left = unsettled.filter(({ fn, exit }) => !waitsForCallback(exit, fn, uses));
  const changes = (all: FunctionNode[]): boolean => changesState(all, uses);
  const changing = named(left, changes);
  const hearsErrors = (exit: Node): boolean =>
    isCall(exit) && exit.arguments.some((given) => piecesOf(given)[0] === 'error');
  const mayFill = left.filter(
    ({ exit, packages }) => !hearsErrors(exit) && packages.some((module) => changing.includes(module)),
  );
  const leadsToResults = (start: Node): boolean =>
    tells(start) ||
    [...reachWithMethods(start, syntax)].some(
      (node) => isCall(node) && packageSourcesIn(uses)(node.callee).some((module) => telling.includes(module)),
    );
  const isTelling = (callback: Node): boolean =>
    functionAt(callback, syntax)
      ? leadsToResults(callback)
      : !isSettler(callback, syntax) && callback.type !== 'Literal';
  const isTimer = (call: Node): boolean =>
    call.type === 'CallExpression' &&
    (calledName(call) === 'setTimeout' || calledName(call) === 'setInterval') &&
    originOf(call.callee, syntax)?.module !== 'timers/promises';
  return {
    keepers: keepersOfContexts(uses),
    timersTell: syntax.nodes.filter(isCall).some((call) => isTimer(call) && call.arguments.slice(0, 1).some(isTelling)),
    loopsTell: endlessLoopsIn(syntax).some(leadsToResults),
    telling: [...new Set(telling)],
    changing,
    awaited: named(
      unsettled.filter((each) => !left.includes(each)),
      changes,
    ),
    filling: named(mayFill, (all) => mayFill.some(({ fn, exit }) => all.includes(fn) && fills(fn, exit, uses))),
  };
}

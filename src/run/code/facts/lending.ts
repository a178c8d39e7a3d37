import type { Node } from 'estree';
import type { LateResults } from '../code-facts.js';
import { type FunctionNode, isFunction, type Syntax } from '../syntax.js';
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
  propertyValuesIn,
  reachOf,
  resolve,
  valuesOf,
} from '../values.js';
import { CHAINING, callsAtOnce, callsOf, isInPromise, isWaitedFor, runsInCall, waitsForCallback } from './awaited.js';
import { isSettler, reachWithMethods, TELLING } from './effects.js';
import { isDropped, isWithoutConsequence } from './inert.js';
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
      const made = syntax.ofType('NewExpression').filter(({ callee }) => resolve(callee, syntax) === type);
      return made.flatMap((each) => [each, ...further(uses.ofValue(each))]);
    }
    if (!isCall(parent) || callsAtOnce(parent, syntax) || CHAINING.has(calledName(parent))) return [];
    if (calledName(parent) === 'bind') return further(uses.ofValue(parent));
    const methods = originOf(parent.callee, syntax) ? [] : (methodsIn(syntax).get(calledName(parent)) ?? []);
    const position = parent.arguments.indexOf(node as never);
    return [parent, ...methods.flatMap((method) => further(uses.ofArgument(method, position)))];
  });
}

/** The packages, and Node's threads, from which an expression's value may come. */
function packagesOf(start: Node, uses: Uses): string[] {
  const { syntax } = uses;
  const givenTo = (fn: FunctionNode, position: number): Node[] => {
    const isMade = (call: Node): boolean =>
      call.type === 'NewExpression' && syntax.within(resolve(call.callee, syntax)).includes(fn);
    const calls = callsOf(fn, uses) ?? [...syntax.nodes.filter(isMade), syntax.parentOf(fn)];
    return calls
      .filter(isCall)
      .flatMap((call) => (call.arguments.includes(fn as never) ? call.callee : (call.arguments[position] ?? [])));
  };
  const reached = reachOf([start], syntax, {
    skips: (node, entry) => node !== entry && isFunction(node) && isCall(syntax.parentOf(node)),
    leadsTo(node) {
      if (node.type === 'MemberExpression') return propertyValuesIn(syntax).get(keyOf(node)) ?? [];
      const variable = syntax.variableOf(node);
      const [definition] = variable?.defs ?? [];
      if (definition?.type !== 'Parameter') return valuesOf(variable);
      const fn = definition.node as FunctionNode;
      return givenTo(
        fn,
        fn.params.findIndex((each) => syntax.within(each).includes(definition.name)),
      );
    },
  });
  const modules = Array.from(reached, (node) => originOf(node, syntax)?.module);
  return [...new Set(modules.filter((module): module is string => isPackage(module) || module === 'worker_threads'))];
}

const receiversOf = (exits: readonly Node[], uses: Uses): string[] => [
  ...new Set(
    exits.flatMap((exit) => packagesOf(isCall(exit) ? exit.callee : (exit as Node & { left: Node }).left, uses)),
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

/** Whether a call may emit or count, by itself or through a function that was handed in. */
function mayTell(call: Node, syntax: Syntax): boolean {
  if (call.type !== 'CallExpression' || originOf(call.callee, syntax) || functionAt(call.callee, syntax)) return false;
  const { callee } = call;
  if (callee.type !== 'MemberExpression') return !isSettler(callee, syntax);
  const name = keyOf(callee);
  if (TELLING.has(name))
    return callee.object.type !== 'Identifier' || !isCollection(firstValueAt(callee.object, [], syntax), syntax);
  const isHandedIn = (value: Node): boolean => !functionAt(value, syntax);
  return name === ANY || name === 'call' || name === 'apply' || !!propertyValuesIn(syntax).get(name)?.some(isHandedIn);
}

/** Whether a function changes a variable on which other code relies. */
function changesState(fn: FunctionNode, uses: Uses): boolean {
  const { syntax } = uses;
  const own = reachWithMethods(fn, syntax);
  return sharedTouches(uses).some((touches) => {
    const sets = touches.filter(({ effect, node }) => effect !== 'reads' && own.has(node));
    const isRelied = (end: Node): boolean => !isDropped(end, syntax) && !isWithoutConsequence(end, syntax);
    return touches.some(
      (read) =>
        read.effect === 'reads' &&
        !own.has(read.node) &&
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
  const named = (chosen: typeof lent): string[] => [...new Set(chosen.flatMap(({ packages }) => packages))];
  const tells = (start: Node): boolean => [...reachWithMethods(start, syntax)].some((node) => mayTell(node, syntax));
  const unsettled = lent.filter(({ exit }) => !isAwaitedByHand(exit, uses));
  const contexts = roles.flatMap((role) => usesOfContexts(role, uses) ?? []);
  const telling = [...named(unsettled.filter(({ fn }) => tells(fn))), ...receiversOf(exitsOf(contexts, uses), uses)];
  const changing = unsettled.filter(({ fn }) => changesState(fn, uses));
  const left = changing.filter(({ fn, exit }) => !waitsForCallback(exit, fn, uses));
  const leadsToResults = (start: Node): boolean =>
    tells(start) ||
    [...reachWithMethods(start, syntax)].some(
      (node) => isCall(node) && packagesOf(node.callee, uses).some((module) => telling.includes(module)),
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
    changing: named(left),
    awaited: named(changing.filter((each) => !left.includes(each))),
    filling: named(left.filter(({ fn, exit }) => fills(fn, exit, uses))),
  };
}

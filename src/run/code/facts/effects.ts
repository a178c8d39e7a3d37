import { isBuiltin } from 'node:module';
import type { Node } from 'estree';
import type { FunctionFacts } from '../code-facts.js';
import { type FunctionNode, holds, isFunction, type NodeOf, Syntax } from '../syntax.js';
import { calledName, functionAt, isNaming, labelAt, methodsIn, originOf, reachOf, type Step } from '../values.js';
import { firstValueAt, isUnset } from './places.js';

type Effects = FunctionFacts['effects'];

const RISING: readonly Effects[] = ['ends', 'resets', 'no results', 'through packages', undefined];
/** The methods of a context, of its handles, and of a pipeline's `run`. */
export const TELLING: ReadonlySet<Step> = new Set(['emit', 'write', 'reject', 'increment', 'add', 'step', 'publish']);
const ENDING: ReadonlySet<Step> = new Set('abort cancel destroy delete clear has join toFixed toISOString'.split(' '));

/** Whether it names what `new Promise` hands to its function. Whoever waits for that promise is judged by itself. */
export function isSettler(node: Node, syntax: Syntax): boolean {
  const definition = syntax.variableOf(node)?.defs[0];
  if (definition?.type !== 'Parameter') return false;
  const made = syntax.parentOf(definition.node as Node);
  return made.type === 'NewExpression' && labelAt(made.callee, syntax) === 'Promise';
}

/** All that a function can run, with the methods of the names that it calls. */
export const reachWithMethods = (start: Node | Node[], syntax: Syntax): Set<Node> =>
  reachOf([start].flat(), syntax, {
    leadsTo: (node) =>
      (node.type === 'CallExpression' && !originOf(node.callee, syntax) && methodsIn(syntax).get(calledName(node))) ||
      [],
  });

function effectsOfCall(call: NodeOf<'CallExpression'>, syntax: Syntax): Effects {
  if (isNaming(call) || functionAt(call.callee, syntax) || labelAt(call.callee, syntax).startsWith('console.'))
    return 'ends';
  if (isSettler(call.callee, syntax)) return 'ends';
  const name = calledName(call);
  const module = originOf(call.callee, syntax)?.module;
  if (ENDING.has(name) && call.callee.type === 'MemberExpression') return 'ends';
  if (module === '' || (module && isBuiltin(module))) return 'no results';
  const isHandedIn = module === undefined && call.callee.type !== 'MemberExpression';
  if (isHandedIn || TELLING.has(name) || module?.startsWith('.')) return undefined;
  if (!methodsIn(syntax).has(name)) return 'through packages';
  // What the code's own method does is judged there.
  const owner = call.callee.type === 'MemberExpression' ? call.callee.object : undefined;
  const isOwn =
    owner?.type === 'ThisExpression' || (owner?.type === 'Identifier' && firstValueAt(owner, [name], syntax));
  return isOwn ? 'ends' : 'no results';
}

/** As a circuit breaker's timeout does: it gives a fixed value to what the function around it declares, or assigns too. */
function isReset({ operator, left, right }: NodeOf<'AssignmentExpression'>, fn: FunctionNode, syntax: Syntax): boolean {
  const around = syntax.functionAround(fn);
  const textOf = (node: Node): string => syntax.code.slice(...node.range!);
  const scope = syntax.variableOf(left)?.scope.variableScope.block;
  const setsSame = (node: Node): boolean =>
    !holds(fn, node) &&
    ((node.type === 'AssignmentExpression' && textOf(node.left) === textOf(left)) ||
      (node.type === 'UpdateExpression' && textOf(node.argument) === textOf(left)));
  return (
    operator === '=' &&
    (right.type === 'Literal' || isUnset(right)) &&
    !!around &&
    (scope === around || syntax.within(around).some(setsSame))
  );
}

/** What may come of calling a function, with all that it calls in turn. Undefined if it may well emit or count. */
export function effectsOf(fn: FunctionNode, syntax: Syntax, isHarmless?: (callee: Node) => boolean): Effects {
  const found = Array.from(reachWithMethods(fn, syntax), (node): Effects => {
    if (node.type === 'CallExpression') return isHarmless?.(node.callee) ? 'ends' : effectsOfCall(node, syntax);
    if (node.type === 'AssignmentExpression') return isReset(node, fn, syntax) ? 'resets' : 'no results';
    return node.type === 'UpdateExpression' ? 'no results' : 'ends';
  });
  return RISING.findLast((effects) => found.includes(effects));
}

/** By a function's text alone, which can show only that it does nothing but end things. */
export function effectsOfText(text: string): Effects {
  const syntax = Syntax.ofFunction(text);
  return syntax && effectsOf(syntax.nodes.find(isFunction)!, syntax) === 'ends' ? 'ends' : undefined;
}

import { isBuiltin } from 'node:module';
import type { Node } from 'estree';
import type { FunctionFacts } from '../code-facts.js';
import { type FunctionNode, isFunction, type Syntax } from '../syntax.js';
import { calledName, functionAt, keyOf, originOf, type Step } from '../values.js';

/** The methods of a context, of its handles, and of a pipeline's `run`. */
const TELLING: ReadonlySet<Step> = new Set(['emit', 'write', 'reject', 'increment', 'add', 'step', 'publish']);
const PLAIN: ReadonlySet<Step> = new Set(['abort', 'delete', 'clear', 'has', 'join', 'toFixed', 'toISOString']);

/** What may come of calling a function, with all that it calls in turn. Undefined if it may well emit or count. */
export function effectsIn(syntax: Syntax): (fn: FunctionNode) => FunctionFacts['effects'] {
  const methods = new Map<Step, Node[]>();
  for (const node of syntax.nodes)
    if (node.type === 'Property' || node.type === 'MethodDefinition' || node.type === 'PropertyDefinition')
      if (node.value && isFunction(node.value))
        methods.set(keyOf(node), [...(methods.get(keyOf(node)) ?? []), node.value]);
  return (fn) => {
    let effects: FunctionFacts['effects'] = 'no results';
    const reached = new Set<Node>([fn]);
    for (const each of reached)
      for (const node of syntax.within(each)) {
        reached.add((syntax.isReference(node) && functionAt(node, syntax)) || fn);
        if (node.type !== 'CallExpression' || functionAt(node.callee, syntax)) continue;
        const name = calledName(node);
        const module = originOf(node.callee, syntax)?.module;
        if (module === '' || (module && isBuiltin(module))) continue;
        const isHandedIn = module === undefined && node.callee.type !== 'MemberExpression';
        if (isHandedIn || TELLING.has(name) || module?.startsWith('.')) return undefined;
        for (const method of methods.get(name) ?? []) reached.add(method);
        if (!PLAIN.has(name) && !methods.has(name)) effects = 'through packages';
      }
    return effects;
  };
}

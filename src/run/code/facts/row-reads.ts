import type { Node } from 'estree';
import type { FunctionNode, Syntax } from '../syntax.js';
import { namesArguments } from '../uses.js';
import { functionAt, keyOf, type Step } from '../values.js';

/** None of these gives anything that refers to the row. */
const READS: ReadonlySet<Step> = new Set(['get', 'number', 'tryNumber', 'bigint', 'has', 'toObject', 'toArray']);

/** Whether a function, with its helpers, only calls a row's own methods on one of its arguments, and only before it returns. */
export function onlyReadsRow(fn: FunctionNode, syntax: Syntax, position = 0, callers: readonly Node[] = []): boolean {
  const parameter = fn.params[position];
  if (fn.async || fn.generator || parameter?.type !== 'Identifier' || callers.includes(fn)) return false;
  if (namesArguments(fn, syntax)) return false;
  const isRead = (name: Node): boolean => {
    const parent = syntax.parentOf(name);
    if (parent.type === 'MemberExpression') {
      const call = syntax.parentOf(parent);
      return (
        parent.object === name && READS.has(keyOf(parent)) && call.type === 'CallExpression' && call.callee === parent
      );
    }
    if (parent.type !== 'CallExpression' || parent.arguments.some(({ type }) => type === 'SpreadElement')) return false;
    const helper = functionAt(parent.callee, syntax);
    const given: readonly Node[] = parent.arguments;
    return helper !== undefined && onlyReadsRow(helper, syntax, given.indexOf(name), [...callers, fn]);
  };
  // A class's fields are worked out later, as a nested function is.
  return syntax
    .declaredBy(fn)
    .find(({ identifiers }) => identifiers.includes(parameter))!
    .references.every(({ identifier, from }) => from.variableScope.block === fn && isRead(identifier as Node));
}

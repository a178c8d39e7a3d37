import { isBuiltin } from 'node:module';
import type { Node } from 'estree';
import { type FunctionNode, once, type Syntax } from '../syntax.js';
import type { Use, Uses } from '../uses.js';
import { functionAt, isNaming, keyOf, labelAt, type Step } from '../values.js';
import { AT_ONCE } from './awaited.js';
import { loadsOf } from './loads.js';

const JOB_FIELDS: readonly Step[] = ['map', 'combine', 'reduce', 'partition'];

function functionsAs(fields: readonly Step[], syntax: Syntax): FunctionNode[] {
  const values = syntax.ofType('Property').flatMap((field) => (fields.includes(keyOf(field)) ? field.value : []));
  const inputs = syntax.ofType('CallExpression').filter(({ callee }) => labelAt(callee, syntax) === 'maptally:from');
  return [...values, ...inputs.flatMap((call) => call.arguments[1] ?? [])].flatMap(
    (node) => functionAt(node, syntax) ?? [],
  );
}

export const mapsIn = (syntax: Syntax): FunctionNode[] => functionsAs(['map'], syntax);
const jobFunctionsIn = once((syntax: Syntax) => new Set(functionsAs(JOB_FIELDS, syntax)));

/** A package's own `map` may send its callback to other threads. */
const loadsOnlyBuiltIns = once((syntax: Syntax): boolean =>
  loadsOf(syntax).every(({ start }) => start === 'maptally' || isBuiltin(start)),
);

function isOnlyCalled(fn: FunctionNode, uses: Uses): boolean {
  const { syntax } = uses;
  const isCall = ({ kind, path, node }: Use): boolean => {
    const parent = syntax.parentOf(node);
    const isCallback =
      parent.type === 'CallExpression' &&
      parent.callee.type === 'MemberExpression' &&
      AT_ONCE.has(keyOf(parent.callee));
    return (
      path.length === 0 &&
      (kind !== 'escape' || (isCallback && loadsOnlyBuiltIns(syntax))) &&
      (kind !== 'look' || isNaming(node))
    );
  };
  const isExported = syntax.parentOf(fn).type.startsWith('Export');
  const name = fn.type !== 'ArrowFunctionExpression' && fn.id ? syntax.declaredBy(fn)[0] : undefined;
  const all = [...(name ? uses.ofVariable(name) : []), ...(fn.type === 'FunctionDeclaration' ? [] : uses.ofValue(fn))];
  return !isExported && all.every(isCall);
}

/**
 * Whether a node lies in functions that only the engine and the job call. A function's text can be sent to run elsewhere, where a
 * rewritten one would lack what it calls.
 */
export function staysHere(node: Node, uses: Uses): boolean {
  const { syntax } = uses;
  for (let fn = syntax.functionAround(node); fn; fn = syntax.functionAround(fn))
    if (!jobFunctionsIn(syntax).has(fn) && !isOnlyCalled(fn, uses)) return false;
  return true;
}

import type { Node } from 'estree';
import type { FunctionNode, Syntax, Variable } from '../syntax.js';
import type { Use, Uses } from '../uses.js';
import { reachOf } from '../values.js';

/** The places at which a list is added to, measured against a limit, and emptied. */
type Buffer = Record<'fills' | 'measures' | 'empties', Node[]>;

const isZero = (node: Node | undefined): boolean => node?.type === 'Literal' && node.value === 0;

function empties({ kind, path: [step], node }: Use, syntax: Syntax): boolean {
  if (kind === 'call') return step === 'splice' && 'arguments' in node && isZero(node.arguments[0]);
  const parent = syntax.parentOf(node);
  if (kind !== 'write' || parent.type !== 'AssignmentExpression') return false;
  return step === 'length' ? isZero(parent.right) : parent.right.type === 'ArrayExpression' && step === undefined;
}

function bufferOf(variable: Variable, uses: Uses): Buffer {
  const { syntax } = uses;
  const all = variable.references.flatMap(({ identifier, init }) => (init ? [] : uses.ofValue(identifier as Node)));
  const where = (isOne: (use: Use) => boolean): Node[] => all.filter(isOne).map(({ node }) => node);
  const isCompared = (node: Node): boolean => syntax.parentOf(node).type === 'BinaryExpression';
  const fills = where(({ kind, path }) => kind === 'call' && path[0] === 'push');
  // A list that one function empties and then fills is only its scratch paper.
  const isScratch = (emptying: Node): boolean =>
    fills.some(
      (fill) => syntax.functionAround(fill) === syntax.functionAround(emptying) && fill.range![0] > emptying.range![0],
    );
  return {
    fills,
    measures: where(
      ({ kind, path, node }) => (path[0] === 'length' || (kind === 'call' && path[0] === 'push')) && isCompared(node),
    ),
    empties: where((use) => empties(use, syntax) && !isScratch(use.node)),
  };
}

/** Returns a test of whether a function, with its helpers, gathers things in a list that outlives it until there are enough. */
export function bufferingIn(uses: Uses): (fn: FunctionNode) => boolean {
  const { syntax } = uses;
  const buffers = syntax.variables
    .filter(({ scope }) => scope.type === 'module')
    .map((variable) => Object.values(bufferOf(variable, uses)))
    .filter((places) => places.every((nodes) => nodes.length > 0));
  return (fn) => {
    if (buffers.length === 0) return false;
    const reached = reachOf([fn], syntax);
    return buffers.some((places) => places.every((nodes) => nodes.some((node) => reached.has(node))));
  };
}

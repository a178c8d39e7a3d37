import type { Node } from 'estree';
import type { NodeOf, Variable } from '../syntax.js';
import type { Use, Uses } from '../uses.js';
import { calledName, labelAt, onlyValueOf, type Step } from '../values.js';

/** Of arrays, sets and maps. These give out nothing that they hold. */
const ASKING: ReadonlySet<Step> = new Set(['has', 'includes', 'indexOf', 'lastIndexOf', 'join']);
/** These give out only what they hold, and not themselves. */
const GIVING: ReadonlySet<Step> = new Set(['get', 'at', 'slice', 'keys', 'values', 'entries']);
/** Built-in methods that only call the function, or match the pattern, that they are given. */
const BORROWING: ReadonlySet<Step> = new Set([
  ...['map', 'flatMap', 'filter', 'forEach', 'reduce', 'some', 'every', 'find', 'findIndex', 'findLast', 'from'],
  ...['sort', 'toSorted', 'match', 'matchAll', 'replace', 'replaceAll', 'search', 'split'],
]);
export const FIXED_GLOBALS = ['undefined', 'NaN', 'Infinity'];

/** Whether a name is one that JavaScript gives only to numbers that never change, such as `PI` or `MAX_SAFE_INTEGER`. */
export const isConstantName = (step: Step | undefined): boolean =>
  typeof step === 'string' && step === step.toUpperCase() && step !== step.toLowerCase();

/** Whether a function or a pattern is only lent to a built-in method. */
export function isLent({ kind, path, node }: Use, { syntax }: Uses): boolean {
  const call = syntax.parentOf(node);
  if (kind !== 'escape' || path.length > 0 || call.type !== 'CallExpression') return false;
  return call.callee.type === 'MemberExpression' && BORROWING.has(calledName(call));
}

const deepest = (depths: readonly (number | undefined)[]): number | undefined =>
  depths.includes(undefined) ? undefined : (depths as number[]).reduce((most, depth) => Math.max(most, depth), 0);

/**
 * Finds the variables that have the same value in every load of the code, and that nothing can change. A value's depth is
 * how many properties lead from it to values that cannot change: 0 for a number, and 1 for a list of numbers.
 */
export class Constants {
  readonly #depths = new Map<Variable, number | undefined>();

  constructor(private readonly uses: Uses) {}

  /** Undefined if it is not proven to be a constant. */
  depthOf(variable: Variable): number | undefined {
    if (this.#depths.has(variable)) return this.#depths.get(variable);
    this.#depths.set(variable, undefined);
    const value = onlyValueOf(variable, this.uses.syntax);
    const isPattern = value?.type === 'Literal' && 'regex' in value && !/[gy]/.test(value.regex.flags);
    const depth = isPattern ? 0 : value && this.#depthOfValue(value);
    const leavesAlone = (use: Use): boolean => (isPattern ? this.#onlyMatches(use) : this.#leavesAlone(use, depth!));
    if (depth !== undefined && this.uses.ofVariable(variable).every(leavesAlone)) this.#depths.set(variable, depth);
    return this.#depths.get(variable);
  }

  #onlyMatches(use: Use): boolean {
    const isMatch = use.kind === 'call' && use.path.length === 1 && (use.path[0] === 'test' || use.path[0] === 'exec');
    return isMatch || isLent(use, this.uses);
  }

  #leavesAlone({ kind, path }: Use, depth: number): boolean {
    const left = depth - path.length;
    if (kind === 'call') return left < 0 || ASKING.has(path.at(-1)!) || (left === 0 && GIVING.has(path.at(-1)!));
    return kind === 'look' || (kind === 'escape' && left <= 0);
  }

  #ofAll(nodes: readonly (Node | null)[]): number | undefined {
    return deepest(nodes.map((node) => (node ? this.#depthOfValue(node) : 0)));
  }

  #depthOfValue(node: Node): number | undefined {
    const scalar = (...parts: Node[]): number | undefined => (this.#ofAll(parts) === 0 ? 0 : undefined);
    const holding = (depth: number | undefined): number | undefined => (depth === undefined ? undefined : depth + 1);
    switch (node.type) {
      case 'Literal':
        return 'regex' in node ? undefined : 0;
      case 'Identifier': {
        const variable = this.uses.syntax.variableOf(node);
        return variable ? this.depthOf(variable) : FIXED_GLOBALS.includes(node.name) ? 0 : undefined;
      }
      case 'MemberExpression': {
        const [owner, name] = labelAt(node, this.uses.syntax).split('.');
        if (owner === 'Math' || owner === 'Number') return isConstantName(name) ? 0 : undefined;
        const depth = !node.computed || scalar(node.property) === 0 ? this.#depthOfValue(node.object) : undefined;
        return depth && depth - 1;
      }
      case 'TemplateLiteral':
        return scalar(...node.expressions);
      case 'UnaryExpression':
        return scalar(node.argument);
      case 'BinaryExpression':
        return scalar(node.left, node.right);
      case 'ArrayExpression':
        return holding(this.#ofAll(node.elements));
      case 'ObjectExpression':
        return holding(this.#ofAll(node.properties));
      case 'Property':
        return !node.computed || scalar(node.key) === 0 ? this.#depthOfValue(node.value) : undefined;
      case 'CallExpression':
      case 'NewExpression':
        return this.#depthOfResult(node);
      default:
        return undefined;
    }
  }

  #depthOfResult(call: NodeOf<'CallExpression'> | NodeOf<'NewExpression'>): number | undefined {
    const called = labelAt(call.callee, this.uses.syntax);
    const given = this.#ofAll(call.arguments);
    if (given === undefined) return undefined;
    if (called === 'maptally:defineCounters' || called === 'Date.UTC') return 0;
    if (called.startsWith('Math.')) return called === 'Math.random' || called === 'Math.*' ? undefined : 0;
    if (called === 'Map') return Math.max(1, given - 1);
    return called === 'Set' ? Math.max(1, given) : called === 'Object.freeze' ? given : undefined;
  }
}

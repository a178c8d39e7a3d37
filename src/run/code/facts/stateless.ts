import type { Node } from 'estree';
import { type FunctionNode, holds, isFunction } from '../syntax.js';
import type { Use, Uses } from '../uses.js';
import { ANY, functionAt, keyOf, reachOf, type Step } from '../values.js';
import { Constants, FIXED_GLOBALS, isConstantName, isLent } from './constants.js';

/** A call of these, or of one of their functions, leaves nothing behind. */
const BUILT_INS: ReadonlySet<string> = new Set([
  ...['Array', 'BigInt', 'Boolean', 'Date', 'JSON', 'Map', 'Math', 'Number', 'Object', 'RegExp', 'Set', 'String'],
  ...['Error', 'RangeError', 'TypeError', 'Float64Array', 'Int32Array', 'Uint8Array', 'Uint32Array'],
  ...['isFinite', 'isNaN', 'parseFloat', 'parseInt', 'decodeURIComponent', 'encodeURIComponent', 'structuredClone'],
  ...FIXED_GLOBALS,
]);
/** These lead from a function's own values to what all values share. */
const SHARED: ReadonlySet<Step> = new Set(['prototype', '__proto__', 'constructor', 'getPrototypeOf']);
const REACHING_OUT: ReadonlySet<Node['type']> = new Set([
  'ThisExpression',
  'Super',
  'MetaProperty',
  'ImportExpression',
]);

const TELLING: ReadonlySet<Step> = new Set(['emit', 'write', 'reject']);
/** The methods of a context that give a handle, each with the one method of the handle that only adds. */
const ADDING: ReadonlyMap<Step, Step> = new Map([
  ['counter', 'increment'],
  ['distribution', 'add'],
  ['distinct', 'add'],
]);

/** Proves of functions that one call cannot affect the next. */
export class Statelessness {
  readonly #constants: Constants;
  readonly #harmless = new Map<FunctionNode, boolean>();

  constructor(private readonly uses: Uses) {
    this.#constants = new Constants(uses);
  }

  /** Whether it uses only its arguments, its own variables, built-ins, constants, and helpers that do likewise. */
  keepsNothing(fn: FunctionNode): boolean {
    const { syntax } = this.uses;
    const isHarmless = (each: FunctionNode): boolean => {
      if (!this.#harmless.has(each)) this.#harmless.set(each, this.#keepsNothingItself(each));
      return this.#harmless.get(each)!;
    };
    if (!isHarmless(fn)) return false;
    // A function inside another is judged with that one, whose variables it may use.
    const reached = [...reachOf([fn], syntax)].filter(isFunction);
    return reached.every(
      (each) => isHarmless(each) || reached.some((outer) => holds(outer, each) && isHarmless(outer)),
    );
  }

  /** Whether it only tells things to the context that is its third argument, and reads nothing there but `params`. */
  onlyTellsContext(fn: FunctionNode): boolean {
    return this.uses.ofArgument(fn, 2).every(({ kind, path, node }) => {
      if (path[0] === 'params') return kind !== 'write' && path.length > (kind === 'call' ? 2 : 1);
      if (kind !== 'call' || path.length !== 1) return false;
      const adds = (use: Use): boolean =>
        use.kind === 'call' && use.path.length === 1 && use.path[0] === ADDING.get(path[0]!);
      return TELLING.has(path[0]!) || (ADDING.has(path[0]!) && this.uses.ofValue(node).every(adds));
    });
  }

  #keepsNothingItself(fn: FunctionNode): boolean {
    const { syntax } = this.uses;
    return syntax.within(fn).every((node) => {
      if (REACHING_OUT.has(node.type)) return false;
      if ((node.type === 'MemberExpression' || node.type === 'Property') && SHARED.has(keyOf(node))) return false;
      if (!syntax.isReference(node) || node.name === '__name') return true;
      const variable = syntax.variableOf(node);
      if (!variable)
        return (
          BUILT_INS.has(node.name) && this.uses.ofValue(node).every((use) => this.#leavesBuiltInAlone(node.name, use))
        );
      // A function's own name is the one name inside it that outlives a call.
      if (variable.scope.type !== 'function-expression-name' && holds(fn, variable.scope.block)) return true;
      if (this.#constants.depthOf(variable) !== undefined) return true;
      return !!functionAt(node, syntax) && this.uses.ofValue(node).every((use) => this.#onlyCalls(use, 0));
    });
  }

  #onlyCalls(use: Use, steps: number): boolean {
    const { kind, path } = use;
    if (path.length > steps || path.includes(ANY)) return false;
    return kind === 'call' || (kind === 'look' && path.length === 0) || isLent({ ...use, path: [] }, this.uses);
  }

  #leavesBuiltInAlone(name: string, use: Use): boolean {
    if (use.kind === 'write') return false;
    return (
      FIXED_GLOBALS.includes(name) || (name !== 'RegExp' && isConstantName(use.path[0])) || this.#onlyCalls(use, 1)
    );
  }
}

import type { Node } from 'estree';
import { type FunctionNode, holds } from '../syntax.js';
import type { Use, Uses } from '../uses.js';
import { ANY, functionAt, keyOf, type Step } from '../values.js';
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
  /** The helpers that each function calls. Undefined if the function itself may keep something. */
  readonly #helpers = new Map<FunctionNode, FunctionNode[] | undefined>();

  constructor(private readonly uses: Uses) {
    this.#constants = new Constants(uses);
  }

  /** Whether it uses only its arguments, its own variables, built-ins, constants, and helpers that do likewise. */
  keepsNothing(fn: FunctionNode): boolean {
    const reached = new Set([fn]);
    for (const each of reached) {
      if (!this.#helpers.has(each)) this.#helpers.set(each, this.#helpersOf(each));
      const helpers = this.#helpers.get(each);
      if (!helpers) return false;
      for (const helper of helpers) reached.add(helper);
    }
    return true;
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

  #helpersOf(fn: FunctionNode): FunctionNode[] | undefined {
    const { syntax } = this.uses;
    const helpers: FunctionNode[] = [];
    for (const node of syntax.within(fn)) {
      if (REACHING_OUT.has(node.type)) return undefined;
      if ((node.type === 'MemberExpression' || node.type === 'Property') && SHARED.has(keyOf(node))) return undefined;
      if (!syntax.isReference(node) || node.name === '__name') continue;
      const variable = syntax.variableOf(node);
      // A function's own name is the one name inside it that outlives a call.
      if (variable && variable.scope.type !== 'function-expression-name' && holds(fn, variable.scope.block)) continue;
      if (variable && this.#constants.depthOf(variable) !== undefined) continue;
      const helper = variable && functionAt(node, syntax);
      const isHarmless = (use: Use): boolean =>
        variable ? this.#onlyCalls(use, 0) : this.#leavesBuiltInAlone(node.name, use);
      if (!(helper || (!variable && BUILT_INS.has(node.name))) || !this.uses.ofValue(node).every(isHarmless))
        return undefined;
      if (helper) helpers.push(helper);
    }
    return helpers;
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

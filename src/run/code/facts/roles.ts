import type { Node } from 'estree';
import { type FunctionNode, isFunction, type NodeOf, once, type Syntax } from '../syntax.js';
import {
  ANY,
  functionAt,
  isNaming,
  keyOf,
  labelAt,
  methodsIn,
  onlyValueOf,
  reachOf,
  resolve,
  type Step,
  valuesOf,
} from '../values.js';

/** Code that runs in a load of its own: a pipeline's `run`, or one side of a job. */
export interface Role {
  kind: 'run' | 'map' | 'reduce';
  /** The object that defines the job or the pipeline. */
  definition: Node;
  /** All that it can run. */
  reaches: ReadonlySet<Node>;
  /** The hook that runs after all else, what it can run, and what can run without it. */
  lastHook: Node | undefined;
  last: ReadonlySet<Node>;
  earlier: ReadonlySet<Node>;
  /** What is given a context, and as which argument. */
  takers: { taker: Node; position: number }[];
  /** Whether calls of its `map` can run side by side, and whether one can be repeated. */
  isConcurrent: boolean;
  retries: boolean;
}

const FIELDS: Record<Role['kind'], readonly Step[]> = {
  run: ['run'],
  map: ['map', 'inputs', 'input', 'beforeMap', 'afterMap', 'partition', 'combine'],
  reduce: ['reduce', 'beforeReduce', 'afterReduce'],
};

const CONTEXTS = { run: 0, map: 1, beforeMap: 0, afterMap: 0, reduce: 2, beforeReduce: 0, afterReduce: 0 };
/** Where the compiler's entry and a CommonJS file put the job. */
const EXPORTING = ['__maptally.job', 'module.exports'];

const isStaticMethod = (node: Node): boolean =>
  node.type === 'MethodDefinition' && node.static && node.kind === 'method';

/** Tells apart the code of a job's file that runs in different processes. */
class Roles {
  readonly all: Role[] = [];
  /** All that can run while the file is loaded, which every process does. */
  readonly loading: ReadonlySet<Node>;
  /** The functions that the engine calls itself and waits for, and the names by which it gets them. */
  readonly awaited = new Set<Node>();
  /** Whether all fields of all definitions are known. */
  isWhole = true;
  /** The expressions that only hand a function to the engine. */
  readonly #handedOver = new Set<Node>();

  constructor(private readonly syntax: Syntax) {
    for (const node of syntax.nodes) {
      const called = node.type === 'CallExpression' && node.arguments[0] ? labelAt(node.callee, syntax) : '';
      if (called === 'maptally:definePipeline' || called === 'maptally:defineJob')
        this.#addAll(resolve((node as NodeOf<'CallExpression'>).arguments[0]!, syntax), called.endsWith('Pipeline'));
      if (node.type === 'AssignmentExpression' && EXPORTING.includes(labelAt(node.left, syntax)))
        this.#addIfPlain(node.right);
    }
    this.isWhole &&= this.all.length > 0;
    this.loading = this.#reachOf([syntax.root], this.#handedOver);
  }

  #addAll(definition: Node, isPipeline: boolean): void {
    for (const kind of isPipeline ? (['run'] as const) : (['map', 'reduce'] as const)) this.#add(kind, definition);
    const steps = isPipeline && this.#fieldsOf(definition).findLast(({ name }) => name === 'steps');
    if (steps) for (const { value } of this.#fieldsOf(resolve(steps.value, this.syntax))) this.#addIfPlain(value);
  }

  /** A definition need not go through `defineJob`. */
  #addIfPlain(given: Node): void {
    const value = resolve(given, this.syntax);
    if (value.type !== 'ObjectExpression' || this.all.some(({ definition }) => definition === value)) return;
    const names = this.#fieldsOf(value).map(({ name }) => name);
    if (['steps', 'map', 'inputs'].some((name) => names.includes(name))) this.#addAll(value, names.includes('steps'));
  }

  /** What is spread into a definition from elsewhere could be of any role. */
  #fieldsOf(definition: Node, depth = 0): { name: Step; value: Node }[] {
    if (definition.type !== 'ObjectExpression' || depth > 8) return [{ name: ANY, value: definition }];
    return definition.properties.flatMap((part) =>
      part.type === 'Property'
        ? { name: keyOf(part), value: part.value }
        : this.#fieldsOf(resolve(part.argument, this.syntax), depth + 1),
    );
  }

  #add(kind: Role['kind'], definition: Node): void {
    const { syntax } = this;
    const fields = this.#fieldsOf(definition);
    const named = (...names: Step[]): Node | undefined => fields.findLast(({ name }) => names.includes(name))?.value;
    const parts = [
      ...FIELDS[kind].flatMap((name) => named(name) ?? []),
      ...fields.flatMap(({ name, value }) => (name === ANY ? value : [])),
    ];
    // A function is also handed over if it is wrapped, or given to `from`.
    const passed = parts
      .flatMap((part) => syntax.within(part))
      .flatMap((node) => (node.type === 'CallExpression' ? node.arguments : []));
    for (const part of [...parts, ...passed]) if (functionAt(part, syntax)) this.#handedOver.add(part);
    const isInput = (call: Node): boolean =>
      call.type === 'CallExpression' && labelAt(call.callee, syntax) === 'maptally:from';
    const inputs = passed.filter((each) => isInput(syntax.parentOf(each)));
    for (const part of [...parts, ...inputs]) this.awaited.add(part).add(functionAt(part, syntax) ?? part);
    this.isWhole &&= fields.every(({ name }) => name !== ANY);
    // An aggregate folds on both sides, but only its `result` is sure to run in a reducer.
    const reduce = named('reduce');
    const aggregate = reduce && this.#isAggregate(reduce) ? reduce : undefined;
    const folding = aggregate ? { run: [], map: [aggregate], reduce: this.#resultsIn(aggregate) }[kind] : [];
    const starts = [...parts.filter((part) => part !== aggregate), ...folding];
    const last = kind === 'run' ? undefined : named(kind === 'map' ? 'afterMap' : 'afterReduce');
    const takers = Object.entries(CONTEXTS).flatMap(([name, position]) => {
      const taker = FIELDS[kind].includes(name) && named(name);
      return taker && taker !== aggregate ? { taker, position } : [];
    });
    const maps = inputs.filter((each) => (syntax.parentOf(each) as NodeOf<'CallExpression'>).arguments[1] === each);
    // A join's inputs may be made elsewhere.
    const joined = named('inputs');
    const others = kind === 'map' && joined && maps.length === 0 ? [joined] : maps;
    const concurrency = kind === 'map' ? named('concurrency') : undefined;
    this.all.push({
      isConcurrent: concurrency !== undefined && Reflect.get(resolve(concurrency, syntax), 'value') !== 1,
      retries: kind === 'map' && named('retry') !== undefined,
      takers: [...takers, ...others.map((taker) => ({ taker, position: CONTEXTS.map }))],
      ...{ kind, definition, lastHook: last && functionAt(last, syntax) },
      reaches: this.#reachOf(starts, new Set()),
      last: this.#reachOf(last ? [last] : [], new Set()),
      earlier: this.#reachOf(
        starts.filter((start) => start !== last),
        new Set(),
      ),
    });
  }

  #isAggregate(reduce: Node): boolean {
    const value = resolve(reduce, this.syntax);
    const called = value.type === 'CallExpression' ? labelAt(value.callee, this.syntax) : '';
    return value.type === 'ObjectExpression' || called.startsWith('maptally:');
  }

  #resultsIn(aggregate: Node): Node[] {
    return [...this.#reachOf([aggregate], new Set())].flatMap((node) =>
      node.type === 'Property' && keyOf(node) === 'result' ? node.value : [],
    );
  }

  /** A static method, or a function that a variable holds, runs only if something names it. */
  #isDefinition(node: Node): node is FunctionNode {
    if (!isFunction(node)) return false;
    const parent = this.syntax.parentOf(node);
    if (isStaticMethod(parent)) return true;
    const holder = isNaming(parent) ? this.syntax.parentOf(parent) : parent;
    if (node.type === 'FunctionDeclaration') return true;
    return holder.type === 'VariableDeclarator' && !!onlyValueOf(this.syntax.declaredBy(holder)[0], this.syntax);
  }

  #reachOf(starts: readonly Node[], without: ReadonlySet<Node>): Set<Node> {
    const { syntax } = this;
    return reachOf(starts, syntax, {
      skips: (node, entry) =>
        without.has(node) ||
        (isNaming(syntax.parentOf(node)) && node.type === 'Identifier') ||
        (node !== entry && this.#isDefinition(node)),
      // Whatever was ever put into a variable may be called through it.
      leadsTo(node) {
        if (node.type === 'MemberExpression' || node.type === 'Property')
          return (
            methodsIn(syntax)
              .get(keyOf(node))
              ?.filter((method) => isStaticMethod(syntax.parentOf(method))) ?? []
          );
        return syntax.isWritten(node as NodeOf<'Identifier'>) ? [] : valuesOf(syntax.variableOf(node));
      },
    });
  }
}

export const rolesIn = once((syntax: Syntax) => new Roles(syntax));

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
}

const FIELDS: Record<Role['kind'], readonly Step[]> = {
  run: ['run'],
  map: ['map', 'inputs', 'input', 'beforeMap', 'afterMap', 'partition', 'combine'],
  reduce: ['reduce', 'beforeReduce', 'afterReduce'],
};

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
    for (const call of syntax.ofType('CallExpression')) {
      const called = labelAt(call.callee, syntax);
      const definition = call.arguments[0] && resolve(call.arguments[0], syntax);
      if (!definition) continue;
      if (called === 'maptally:definePipeline') this.#add('run', definition);
      if (called === 'maptally:defineJob') for (const kind of ['map', 'reduce'] as const) this.#add(kind, definition);
    }
    this.isWhole &&= this.all.length > 0;
    this.loading = this.#reachOf([syntax.root], this.#handedOver);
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
    for (const part of [...parts, ...passed.filter((each) => isInput(syntax.parentOf(each)))])
      this.awaited.add(part).add(functionAt(part, syntax) ?? part);
    this.isWhole &&= fields.every(({ name }) => name !== ANY);
    // An aggregate folds on both sides, but only its `result` is sure to run in a reducer.
    const reduce = named('reduce');
    const aggregate = reduce && this.#isAggregate(reduce) ? reduce : undefined;
    const folding = aggregate ? { run: [], map: [aggregate], reduce: this.#resultsIn(aggregate) }[kind] : [];
    const starts = [...parts.filter((part) => part !== aggregate), ...folding];
    const last = kind === 'run' ? undefined : named(kind === 'map' ? 'afterMap' : 'afterReduce');
    this.all.push({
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
        const variable = syntax.variableOf(node);
        if (!variable || syntax.isWritten(node as NodeOf<'Identifier'>)) return [];
        return [
          ...variable.defs.flatMap((each) =>
            each.type === 'FunctionName' || each.type === 'ClassName' ? each.node : [],
          ),
          ...variable.references.flatMap(
            ({ writeExpr: value }) => (value && isNaming(value) ? value.arguments[0] : value) ?? [],
          ),
        ];
      },
    });
  }
}

export const rolesIn = once((syntax: Syntax) => new Roles(syntax));

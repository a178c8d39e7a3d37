import { parse } from 'acorn';
import { analyze, type ScopeManager, type Variable } from 'eslint-scope';
import type { ArrowFunctionExpression, FunctionDeclaration, FunctionExpression, Identifier, Node } from 'estree';

export type { Variable };
export type FunctionNode = FunctionDeclaration | FunctionExpression | ArrowFunctionExpression;
export type NodeOf<Type extends Node['type']> = Extract<Node, { type: Type }>;

const isNode = (value: unknown): value is Node => typeof (value as Node | null | undefined)?.type === 'string';

export const isFunction = (node: Node | undefined): node is FunctionNode =>
  node?.type === 'FunctionDeclaration' ||
  node?.type === 'FunctionExpression' ||
  node?.type === 'ArrowFunctionExpression';

export const holds = (outer: Node, inner: Node): boolean =>
  outer.range![0] <= inner.range![0] && inner.range![1] <= outer.range![1];

/** For what several facts need of the same code. */
export function once<Code extends object, Found>(find: (code: Code) => Found): (code: Code) => Found {
  const found = new WeakMap<Code, Found>();
  return (code) => found.get(code) ?? found.set(code, find(code)).get(code)!;
}

/** The tree of some JavaScript, with each node's parent and each name's variable. */
export class Syntax {
  /** Each comes before its children. */
  readonly nodes: Node[] = [];
  readonly #places = new Map<Node, { parent: Node | undefined; first: number; end: number }>();
  #resolved: { scopes: ScopeManager; names: Map<Node, Variable | undefined>; writes: Set<Node> } | undefined;

  private constructor(
    public code: string,
    readonly root: NodeOf<'Program'>,
    private readonly sourceType: 'module' | 'commonjs',
  ) {
    this.#add(root, undefined);
  }

  /** Undefined if the parser does not take the code. Nothing is then proven of it. */
  static of(code: string, sourceType: 'module' | 'commonjs' = 'module'): Syntax | undefined {
    try {
      const root = parse(code, { ecmaVersion: 'latest', sourceType, ranges: true });
      return new Syntax(code, root as unknown as NodeOf<'Program'>, sourceType);
    } catch {
      return undefined;
    }
  }

  /** From the text that a function gives of itself, which for a method is no expression. */
  static ofFunction(text: string): Syntax | undefined {
    return Syntax.of(`(${text})`) ?? Syntax.of(`({${text}})`);
  }

  #add(node: Node, parent: Node | undefined): void {
    const place = { parent, first: this.nodes.length, end: 0 };
    this.#places.set(node, place);
    this.nodes.push(node);
    for (const value of Object.values(node))
      for (const child of Array.isArray(value) ? value : [value])
        if (isNode(child) && !this.#places.has(child)) this.#add(child, node);
    place.end = this.nodes.length;
  }

  /** Many questions need no scopes, so they are resolved for the first that does. */
  get #scoped(): { scopes: ScopeManager; names: Map<Node, Variable | undefined>; writes: Set<Node> } {
    if (this.#resolved) return this.#resolved;
    const scopes = analyze(this.root, { ecmaVersion: 2026, sourceType: this.sourceType, ignoreEval: true });
    const references = scopes.scopes.flatMap((scope) => scope.references);
    const names = new Map(references.map(({ identifier, resolved }) => [identifier as Node, resolved ?? undefined]));
    const writes = new Set(references.filter((each) => each.isWrite()).map(({ identifier }) => identifier as Node));
    this.#resolved = { scopes, names, writes };
    return this.#resolved;
  }

  /** Whether it can reach a variable without naming it. */
  get hidesNames(): boolean {
    return this.ofType('WithStatement').length > 0 || this.globals.some(({ name }) => name === 'eval');
  }

  /** The names that it uses and does not declare. */
  get globals(): Identifier[] {
    return [...this.#scoped.names].flatMap(([name, variable]) => (variable ? [] : [name as Identifier]));
  }

  get variables(): Variable[] {
    return this.#scoped.scopes.scopes.flatMap((scope) => scope.variables);
  }

  parentOf(node: Node): Node {
    return this.#places.get(node)!.parent ?? node;
  }

  /** The node and all below it. */
  within(node: Node): Node[] {
    const { first, end } = this.#places.get(node)!;
    return this.nodes.slice(first, end);
  }

  ofType<Type extends Node['type']>(type: Type): NodeOf<Type>[] {
    return this.nodes.filter((node): node is NodeOf<Type> => node.type === type);
  }

  /** The innermost function around a node. */
  functionAround(node: Node): FunctionNode | undefined {
    const parent = this.parentOf(node);
    return isFunction(parent) ? parent : parent === node ? undefined : this.functionAround(parent);
  }

  /** Whether it is a name that stands for a variable or a global, and not for a property or a label. */
  isReference(node: Node): node is Identifier {
    return this.#scoped.names.has(node);
  }

  isWritten(name: Identifier): boolean {
    return this.#scoped.writes.has(name);
  }

  /** Undefined for a global. */
  variableOf(reference: Node): Variable | undefined {
    return this.#scoped.names.get(reference);
  }

  /** Whether the top of a module declares this name with `const`, `let` or `class`. */
  isLexical(name: string): boolean {
    const definition = this.#scoped.scopes.acquire(this.root, true)?.set.get(name)?.defs[0];
    return definition?.type === 'ClassName' || (definition?.type === 'Variable' && definition.parent.kind !== 'var');
  }

  declaredBy(node: Node): Variable[] {
    return [...this.#scoped.scopes.getDeclaredVariables(node)];
  }

  /** Changes the code that will run, by a text of the same length that does the same. The tree stays as it was written. */
  rewrite({ range, text }: { range: readonly [number, number]; text: string }): void {
    this.code = this.code.slice(0, range[0]) + text + this.code.slice(range[1]);
  }

  /** What `String(fn)` gives at run time. */
  textOf(fn: FunctionNode): string {
    const parent = this.parentOf(fn);
    const isMethod = parent.type === 'MethodDefinition' || (parent.type === 'Property' && parent.method);
    return this.code.slice(...(isMethod && parent.value === fn ? parent : fn).range!);
  }
}

import type { Node } from 'estree';
import { changesCollection } from '../changing-methods.js';
import { type FunctionNode, holds, isFunction, type NodeOf, once, type Syntax, type Variable } from '../syntax.js';
import { ANY, calledName, isCall, keyOf, labelAt, propertyValuesIn, reachOf, type Step, valuesOf } from '../values.js';
import { isClass, ownerOfThis } from './places.js';

// What the functions of a package keep and read. Its objects are not followed: a function is found by its name.

/** A variable, the name of a property of `this` or of `globalThis`, or `ENVIRONMENT`. */
export type Kept = Variable | Step;

export const ENVIRONMENT = 'process.env';

const lastValueOf = (node: Node): Node => (node.type === 'AssignmentExpression' ? lastValueOf(node.right) : node);

/** Unlike `resolve`, it trusts a `var` inside a function, as old packages need. */
export function soleValueOf(node: Node, syntax: Syntax, depth = 0): Node {
  const [value, other] = depth < 8 ? valuesOf(syntax.variableOf(node)) : [];
  const isWhole = value && !other && syntax.parentOf(syntax.variableOf(node)!.identifiers[0]!).type !== 'Property';
  return isWhole ? soleValueOf(lastValueOf(value), syntax, depth + 1) : node;
}

/** All that it exports, or puts into a property, under each name. */
const namedIn = once((syntax: Syntax): ReadonlyMap<Step, Node[]> => {
  // The bundler exports a name as `() => name`.
  const isGetter = (value: Node): boolean => {
    const call = syntax.parentOf(syntax.parentOf(syntax.parentOf(value)));
    return isCall(call) && calledName(call) === '__export';
  };
  const meant = (value: Node): Node => (isFunction(value) && isGetter(value) ? value.body : lastValueOf(value));
  const named = new Map<Step, Node[]>(Array.from(propertyValuesIn(syntax), ([name, all]) => [name, all.map(meant)]));
  for (const { exported, local } of syntax.ofType('ExportSpecifier'))
    if (exported.type === 'Identifier') named.set(exported.name, [...(named.get(exported.name) ?? []), local]);
  return named;
});

function isOfInstances(value: Node, syntax: Syntax): boolean {
  const parent = syntax.parentOf(value);
  if (parent.type !== 'AssignmentExpression') return 'static' in parent && !parent.static;
  const { left } = parent;
  return (
    left.type === 'MemberExpression' && left.object.type === 'MemberExpression' && keyOf(left.object) === 'prototype'
  );
}

/** What a name may mean: on an object that the package has made, or else on the package itself. */
export function meaningsOf(name: Step | undefined, syntax: Syntax, isOnObject: boolean): Node[] {
  const named = namedIn(syntax);
  // The bundler puts the main file last.
  if (name === undefined) return (named.get('exports') ?? named.get('default') ?? []).slice(-1);
  const all = named.get(name) ?? [];
  const isBorrowed = (value: Node): boolean => soleValueOf(value, syntax).type === 'MemberExpression';
  const likely = all.filter((value) => isOfInstances(value, syntax) === isOnObject && !isBorrowed(value));
  return likely.length > 0 ? likely : all;
}

function rootOf(node: Node, syntax: Syntax, depth = 0): { root: Node; first: Step | undefined } {
  if (node.type === 'MemberExpression') {
    const { root, first = keyOf(node) } = rootOf(node.object, syntax, depth);
    return { root, first };
  }
  const value = depth < 8 && syntax.functionAround(node) ? soleValueOf(node, syntax) : node;
  const isAlias = value !== node && (value.type === 'ThisExpression' || value.type === 'MemberExpression');
  return isAlias ? rootOf(value, syntax, depth + 1) : { root: node, first: undefined };
}

/** Whether it switches a flag only for a while: its block goes on to give the flag its first value again. */
function isPutBack(assignment: NodeOf<'AssignmentExpression'>, syntax: Syntax): boolean {
  const variable = syntax.variableOf(assignment.left);
  const declared = variable?.defs[0]?.node;
  const first = declared?.type === 'VariableDeclarator' ? declared.init : undefined;
  if (first?.type !== 'Literal' || assignment.right.type !== 'Literal') return false;
  const isFirst = (value: Node | null): boolean => value?.type === 'Literal' && value.value === first.value;
  const [fn, [start]] = [syntax.functionAround(assignment), assignment.range!];
  const own = variable!.references.filter(
    (each) => each.isWrite() && syntax.functionAround(each.identifier as Node) === fn,
  );
  const blockOf = (node: Node): Node =>
    node.type === 'BlockStatement' || syntax.parentOf(node) === node || syntax.parentOf(node).type === 'IfStatement'
      ? node
      : blockOf(syntax.parentOf(node));
  if (isFirst(assignment.right)) return own.some(({ writeExpr }) => !isFirst(writeExpr as Node));
  return own.some(({ identifier, writeExpr }) => {
    const name = identifier as Node;
    return isFirst(writeExpr as Node) && name.range![0] > start && holds(blockOf(name), assignment);
  });
}

/** What a call of one of these runs for certain or by choice, and the state that this names. */
export class PackageCall {
  readonly #reached: Set<Node>;
  /** The functions whose `this` was there before the call. */
  readonly #methods = new Set<FunctionNode | undefined>();

  constructor(
    starts: readonly Node[],
    private readonly syntax: Syntax,
    /** False takes only the functions' own bodies. */
    isDeep = true,
  ) {
    const entered = (values: readonly Node[]): Node[] =>
      values.map((each) => {
        const value = soleValueOf(each, syntax);
        if (isFunction(value)) this.#methods.add(value);
        return isFunction(value) || isCall(each) ? value : each;
      });
    const leadsTo = (node: Node): Node[] => {
      const helper = syntax.isReference(node) && !syntax.isWritten(node) && soleValueOf(node, syntax);
      if (node.type !== 'CallExpression') return helper && isFunction(helper) ? [helper] : [];
      const callee = node.callee.type === 'SequenceExpression' ? node.callee.expressions.at(-1)! : node.callee;
      if (callee.type !== 'MemberExpression' || keyOf(callee) === ANY) return [];
      const { root } = rootOf(callee, syntax);
      const variable = syntax.variableOf(root);
      const isLasting =
        root.type === 'ThisExpression'
          ? this.#methods.has(ownerOfThis(root, syntax))
          : variable && variable.scope.variableScope.block !== syntax.functionAround(node);
      const isBuiltIn = changesCollection(keyOf(callee)) && callee.object.type !== 'ThisExpression';
      return isLasting && !isBuiltIn ? entered(meaningsOf(keyOf(callee), syntax, root.type === 'ThisExpression')) : [];
    };
    const first = entered(starts);
    this.#reached = isDeep
      ? reachOf(first, syntax, { leadsTo })
      : new Set(first.flatMap((each) => syntax.within(each)));
  }

  #keptAt(node: Node): Kept | undefined {
    const { syntax } = this;
    const { root, first } = rootOf(node, syntax);
    // An old-style class tells each instance what has made it.
    if (first === 'constructor') return undefined;
    if (root.type === 'ThisExpression') return this.#methods.has(ownerOfThis(root, syntax)) ? first : undefined;
    if (!syntax.isReference(root)) return undefined;
    const variable = syntax.variableOf(root);
    if (!variable)
      return root.name === 'process' && first === 'env'
        ? ENVIRONMENT
        : root.name.startsWith('global')
          ? first
          : undefined;
    if (this.#reached.has(variable.scope.variableScope.block)) return undefined;
    // The exports of a file, or a class, hold functions beside their state.
    const holdsFunctions = variable.defs[0]?.type === 'Parameter' || valuesOf(variable).some(isClass);
    return holdsFunctions ? (first ?? variable) : variable;
  }

  #keptBy(partOf: (node: Node) => Node | false | undefined): Set<Kept> {
    return new Set(
      [...this.#reached].flatMap((node) => {
        const part = partOf(node);
        return (part && this.#keptAt(part)) || [];
      }),
    );
  }

  get sets(): Set<Kept> {
    const { syntax } = this;
    return this.#keptBy((node) => {
      if (node.type === 'AssignmentExpression') return !isPutBack(node, syntax) && node.left;
      if (node.type === 'UpdateExpression') return node.argument;
      // It is named so that it can be filled.
      if (node.type === 'VariableDeclarator')
        return !!node.init && labelAt(node.init, syntax) === ENVIRONMENT && node.init;
      if (node.type !== 'CallExpression' || node.callee.type !== 'MemberExpression') return undefined;
      if (labelAt(node.callee, syntax) === 'Object.assign') return node.arguments[0];
      return changesCollection(keyOf(node.callee)) && node.callee.object;
    });
  }

  /** What it replaces with a value of its own, as a setter does. A cache only gains entries. */
  get replaces(): Set<Kept> {
    const isOwn = (node: Node): boolean =>
      this.#reached.has(this.syntax.variableOf(node)?.scope.variableScope.block ?? this.syntax.root);
    return this.#keptBy((node) => {
      if (node.type !== 'AssignmentExpression' || node.operator !== '=') return undefined;
      const { left, right } = node;
      const isEntry = left.type === 'MemberExpression' && left.computed && left.object.type !== 'ThisExpression';
      return !isEntry && this.syntax.within(right).some(isOwn) && left;
    });
  }

  get returnsState(): boolean {
    const given = (node: Node): Node =>
      node.type === 'AssignmentExpression' || node.type === 'LogicalExpression' ? given(node.left) : node;
    const resultAt = (node: Node): Node | null | undefined =>
      node.type === 'ReturnStatement' ? node.argument : node.type === 'ArrowFunctionExpression' ? node.body : undefined;
    return this.#keptBy((node) => !!resultAt(node) && given(resultAt(node)!)).size > 0;
  }

  get names(): Set<Kept> {
    return this.#keptBy((node) => (node.type === 'MemberExpression' || this.syntax.isReference(node)) && node);
  }
}

/** All that could be read from these on, if every name stands for all that it is ever given. */
export function mayBeRead(starts: readonly Node[], syntax: Syntax): Set<Kept> {
  const read = new Set<Kept>();
  const leadsTo = (node: Node): readonly Node[] => {
    const isPart =
      node.type === 'MemberExpression' || (node.type === 'Property' && syntax.parentOf(node).type === 'ObjectPattern');
    const kept = isPart ? keyOf(node) : syntax.variableOf(node);
    if (kept === undefined || read.has(kept)) return [];
    read.add(kept);
    return typeof kept === 'object' ? valuesOf(kept) : (namedIn(syntax).get(kept) ?? []);
  };
  reachOf(starts, syntax, { leadsTo });
  return read;
}

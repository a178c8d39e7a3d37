import { isBuiltin } from 'node:module';
import type { Node } from 'estree';
import { type FunctionNode, isFunction, type NodeOf, once, type Syntax, type Variable } from './syntax.js';

// What an expression stands for, where the tree alone can tell.

/** A property whose name is computed. */
export const ANY: unique symbol = Symbol('any');
export type Step = string | typeof ANY;

/** Something that the code does not define: a path into a module or, if `module` is empty, from the global object. */
export interface Origin {
  module: string;
  path: Step[];
}

/** The global that stands for `import.meta` in an origin. */
export const META = 'import.meta';
const REQUIRING = ['require', '__require'];
const GLOBAL_OBJECT: ReadonlySet<Step> = new Set(['globalThis', 'global', 'self']);

export function keyOf(node: NodeOf<'MemberExpression' | 'Property' | 'PropertyDefinition' | 'MethodDefinition'>): Step {
  const key = node.type === 'MemberExpression' ? node.property : node.key;
  if (key.type === 'PrivateIdentifier') return `#${key.name}`;
  if (key.type === 'Literal') return String(key.value);
  return key.type === 'Identifier' && !node.computed ? key.name : ANY;
}

/** The name of the function or method that a call names. */
export function calledName({ callee }: NodeOf<'CallExpression'> | NodeOf<'NewExpression'>): Step {
  return callee.type === 'Identifier' ? callee.name : callee.type === 'MemberExpression' ? keyOf(callee) : ANY;
}

/** The compiler wraps a function in this call to keep its name. */
export const isNaming = (node: Node): node is NodeOf<'CallExpression'> & { callee: { name: '__name' } } =>
  node.type === 'CallExpression' && node.callee.type === 'Identifier' && node.callee.name === '__name';

/** The expression or declaration that gives a variable its only value. */
export function onlyValueOf(variable: Variable | undefined, syntax: Syntax): Node | undefined {
  const [definition, other] = variable?.defs ?? [];
  if (!definition || other || variable!.references.some((each) => each.isWrite() && !each.init)) return undefined;
  if (definition.type === 'FunctionName' || definition.type === 'ClassName') return definition.node;
  if (definition.type !== 'Variable' || definition.node.id.type !== 'Identifier') return undefined;
  // A `var` inside a block may never be given its value.
  const isSure = definition.parent.kind !== 'var' || syntax.parentOf(definition.parent).type === 'Program';
  return isSure ? (definition.node.init ?? undefined) : undefined;
}

/** Follows a name to the expression that it stands for. */
export function resolve(node: Node, syntax: Syntax): Node {
  const seen = new Set<Node>();
  let current: Node | undefined = node;
  while (current && !seen.has(current)) {
    seen.add(current);
    current = isNaming(current) ? current.arguments[0] : onlyValueOf(syntax.variableOf(current), syntax);
  }
  return [...seen].at(-1)!;
}

export function functionAt(node: Node, syntax: Syntax): FunctionNode | undefined {
  const value = resolve(node, syntax);
  return isFunction(value) ? value : undefined;
}

export const isCall = (node: Node): node is NodeOf<'CallExpression' | 'NewExpression'> =>
  node.type === 'CallExpression' || node.type === 'NewExpression';

/** All that the code puts into a property, by the property's name. */
export const propertyValuesIn = once((syntax: Syntax): ReadonlyMap<Step, Node[]> => {
  const values = new Map<Step, Node[]>();
  for (const node of syntax.nodes) {
    const isAssigned = node.type === 'AssignmentExpression' && node.left.type === 'MemberExpression';
    const isMember = 'key' in node && 'value' in node && syntax.parentOf(node).type !== 'ObjectPattern';
    const value = isAssigned ? node.right : isMember && node.value;
    if (!value) continue;
    const name = keyOf((isAssigned ? node.left : node) as NodeOf<'MemberExpression' | 'Property'>);
    (values.get(name) ?? values.set(name, []).get(name)!).push(value);
  }
  return values;
});

/** All that a variable is ever given. */
export const valuesOf = (variable: Variable | undefined): Node[] => [
  ...(variable?.defs ?? []).flatMap(({ type, node }) => (type === 'FunctionName' || type === 'ClassName' ? node : [])),
  ...(variable?.references ?? []).flatMap(
    ({ writeExpr: value }) => (value && isNaming(value) ? value.arguments[0] : value) ?? [],
  ),
];

/** The functions that objects and classes hold, by their names. */
export const methodsIn = once((syntax: Syntax): ReadonlyMap<Step, FunctionNode[]> => {
  const methods = new Map<Step, FunctionNode[]>();
  for (const node of syntax.nodes) {
    if (node.type !== 'Property' && node.type !== 'MethodDefinition' && node.type !== 'PropertyDefinition') continue;
    const method = node.value && functionAt(node.value, syntax);
    if (method) methods.set(keyOf(node), [...(methods.get(keyOf(node)) ?? []), method]);
  }
  return methods;
});

/**
 * All the code that can run from `starts`: what stands in them, and in whatever that leads to. A node leads to the
 * function that it names, and to what `leadsTo` adds. Nothing below a node that `skips` is reached through it.
 */
export function reachOf(
  starts: readonly Node[],
  syntax: Syntax,
  { leadsTo, skips }: { leadsTo?(node: Node): readonly Node[]; skips?(node: Node, entry: Node): boolean } = {},
): Set<Node> {
  const reached = new Set<Node>();
  const entries = new Set(starts);
  for (const entry of entries) {
    const nodes = syntax.within(entry);
    for (let at = 0; at < nodes.length; at++) {
      const node = nodes[at]!;
      if (skips?.(node, entry)) {
        at += syntax.within(node).length - 1;
        continue;
      }
      reached.add(node);
      const helper = syntax.isReference(node) && !syntax.isWritten(node) && functionAt(node, syntax);
      for (const next of [...(helper ? [helper] : []), ...(leadsTo?.(node) ?? [])]) entries.add(next);
    }
  }
  return reached;
}

/** Gives an origin in its one spelling: without `node:`, a default export or a leading `globalThis`. */
export function spelledOnce({ module, path }: Origin): Origin {
  const isWhole = module ? path[0] === 'default' : GLOBAL_OBJECT.has(path[0]!) && path.length > 1;
  return { module: module.startsWith('node:') ? module.slice(5) : module, path: isWhole ? path.slice(1) : path };
}

export function importOf(variable: Variable): Origin | undefined {
  const [definition] = variable.defs;
  if (definition?.type !== 'ImportBinding') return undefined;
  const { node, parent } = definition;
  const imported = node.type === 'ImportSpecifier' ? node.imported : undefined;
  const path = imported ? [imported.type === 'Identifier' ? imported.name : String(imported.value)] : [];
  return spelledOnce({ module: String(parent.source.value), path });
}

/** The module that a `require` or an awaited `import()` names. The compiler has a `require` of its own for an ES module. */
function loadedBy(node: Node): string | undefined {
  const isRequire =
    node.type === 'CallExpression' && node.callee.type === 'Identifier' && REQUIRING.includes(node.callee.name);
  const isImport = node.type === 'AwaitExpression' && node.argument.type === 'ImportExpression';
  const named = isRequire ? node.arguments[0] : isImport ? (node.argument as NodeOf<'ImportExpression'>).source : node;
  return named !== node && named?.type === 'Literal' ? String(named.value) : undefined;
}

/** For a variable whose only value is such a module, or is taken from one by destructuring. */
function loadOf({ defs: [definition, other], references }: Variable): Origin | undefined {
  if (definition?.type !== 'Variable' || other || references.some((each) => each.isWrite() && !each.init))
    return undefined;
  const { id, init } = definition.node;
  const module = init && loadedBy(init);
  const parts = id.type === 'ObjectPattern' ? id.properties : [];
  const part = parts.find((each) => each.type === 'Property' && each.value === definition.name);
  if (!module || (id !== definition.name && !part)) return undefined;
  return spelledOnce({ module, path: part?.type === 'Property' ? [keyOf(part)] : [] });
}

export function originOf(node: Node, syntax: Syntax): Origin | undefined {
  if (node.type === 'MemberExpression') {
    const whole = originOf(node.object, syntax);
    return whole && spelledOnce({ ...whole, path: [...whole.path, keyOf(node)] });
  }
  const module = loadedBy(node);
  if (module) return spelledOnce({ module, path: [] });
  if (!syntax.isReference(node)) return undefined;
  const variable = syntax.variableOf(node);
  return variable ? (importOf(variable) ?? loadOf(variable)) : { module: '', path: [node.name] };
}

/** Whether it is code that the tree does not show: a package, or a CommonJS file of the job's. */
export const isPackage = (module: string | undefined): module is string =>
  Boolean(module) && module !== 'maptally' && !isBuiltin(module!);

/** An origin as code would write it, such as `Math.max`, or `maptally:sum` for an import. */
export function labelOf({ module, path }: Origin): string {
  return `${module && `${module}:`}${path.map((step) => (step === ANY ? '*' : step)).join('.')}`;
}

export function labelAt(node: Node, syntax: Syntax): string {
  const origin = originOf(node, syntax);
  return origin ? labelOf(origin) : '';
}

/** The pieces of a text that is joined from several. Undefined stands for one that is computed. */
export function piecesOf(node: Node): (string | undefined)[] {
  if (node.type === 'Literal' && typeof node.value === 'string') return [node.value];
  if (node.type === 'BinaryExpression' && node.operator === '+') return [node.left, node.right].flatMap(piecesOf);
  if (node.type !== 'TemplateLiteral') return [undefined];
  return node.quasis.flatMap(({ value, tail }) => [value.cooked ?? undefined, ...(tail ? [] : [undefined])]);
}

/** The fixed start of a text, and whether that is all of it. */
export function startOf(pieces: readonly (string | undefined)[]): { start: string; isWhole: boolean } {
  const computed = pieces.indexOf(undefined);
  return { start: pieces.slice(0, computed < 0 ? undefined : computed).join(''), isWhole: computed < 0 };
}

import type { Identifier, Node } from 'estree';
import { type FunctionNode, isFunction, type Syntax } from '../syntax.js';
import type { Use, Uses } from '../uses.js';
import { ANY, calledName, functionAt, keyOf, labelAt, resolve, type Step, spelledOnce } from '../values.js';

/** What one mention of a variable or a global does. Its path starts with that name. */
export interface Touch {
  effect: 'sets' | 'may set' | 'reads';
  path: Step[];
  node: Identifier;
}

const COLLECTIONS = ['Map', 'Set', 'Array'];
const ADDING: ReadonlySet<Step> = new Set(['push', 'unshift', 'splice', 'set', 'add']);
/** Calls that change nothing that they are given. */
const ONLY_READING: ReadonlySet<Step> = new Set(['emit', 'write', 'stringify', 'keys', 'values', 'entries', 'from']);

/** The members of an object literal, or of an instance of the code's own class. */
function membersOf(value: Node | undefined, syntax: Syntax): readonly Node[] {
  if (value?.type === 'ObjectExpression') return value.properties;
  const type = value?.type === 'NewExpression' ? resolve(value.callee, syntax) : value;
  return type?.type === 'ClassDeclaration' || type?.type === 'ClassExpression' ? type.body.body : [];
}

/** What a variable was first given at this path. */
function firstValueAt(name: Identifier, path: readonly Step[], syntax: Syntax): Node | undefined {
  const start: Node | undefined = syntax.variableOf(name)?.defs[0]?.node;
  let value: Node | undefined = start?.type === 'VariableDeclarator' ? (start.init ?? undefined) : start;
  for (const step of path) {
    const member: Node | undefined = membersOf(value, syntax).find(
      (each) => 'key' in each && step !== ANY && keyOf(each) === step,
    );
    value = (member as { value?: Node | null } | undefined)?.value ?? undefined;
  }
  return value;
}

/** Another object's `set` may well reach a server. */
const isCollection = (value: Node | undefined, syntax: Syntax): boolean =>
  value?.type === 'ArrayExpression' ||
  (value?.type === 'NewExpression' && COLLECTIONS.includes(labelAt(value.callee, syntax)));

function ownerOfThis(node: Node, syntax: Syntax): FunctionNode | undefined {
  const around = syntax.functionAround(node);
  return around?.type === 'ArrowFunctionExpression' ? ownerOfThis(around, syntax) : around;
}

/** Puts what one of the object's own methods does with `this` in the place of each call of it. */
function throughMethods(use: Use, name: Identifier, uses: Uses, called: Set<Node>): Use[] {
  const { syntax } = uses;
  const value = use.kind === 'call' && use.path.length > 0 ? firstValueAt(name, use.path, syntax) : undefined;
  const method = value && functionAt(value, syntax);
  if (!isFunction(method) || method.type === 'ArrowFunctionExpression') return [use];
  if (called.has(method)) return [];
  called.add(method);
  return syntax
    .within(method)
    .filter((node) => (node.type === 'ThisExpression' || node.type === 'Super') && ownerOfThis(node, syntax) === method)
    .flatMap((node) => uses.ofValue(node))
    .flatMap((inner) =>
      throughMethods({ ...inner, path: [...use.path.slice(0, -1), ...inner.path] }, name, uses, called),
    );
}

function touchesOf({ kind, path: steps, node: end }: Use, node: Identifier, syntax: Syntax): Touch[] {
  const part = kind === 'call' ? steps.slice(0, -1) : steps;
  const { path } = spelledOnce({ module: '', path: [node.name, ...part] });
  const reads: Touch = { effect: 'reads', path, node };
  const inside = (effect: Touch['effect']): Touch => ({ effect, path: [...path, ANY], node });
  if (kind === 'write') return [{ effect: 'sets', path, node }];
  if (kind === 'look') return [reads];
  if (kind === 'call' && isCollection(firstValueAt(node, part, syntax), syntax))
    return [ADDING.has(steps.at(-1)!) ? inside('sets') : reads];
  const call = syntax.parentOf(end);
  if (kind === 'escape' && call.type === 'CallExpression') {
    if (labelAt(call.callee, syntax) === 'Object.assign' && call.arguments[0] === end) return [inside('sets')];
    if (ONLY_READING.has(calledName(call))) return [reads];
  }
  return [reads, inside('may set')];
}

/** For each variable that functions share with the code around them, and for all globals together. */
export function sharedTouches(uses: Uses): Touch[][] {
  const { syntax } = uses;
  const ofName = (name: Identifier): Touch[] =>
    uses
      .ofValue(name)
      .flatMap((use) => throughMethods(use, name, uses, new Set()))
      .flatMap((use) => touchesOf(use, name, syntax));
  const ofVariables = syntax.variables.map(({ references, scope }) =>
    references.flatMap(({ from, identifier }) =>
      from.variableScope === scope.variableScope ? [] : ofName(identifier as Identifier),
    ),
  );
  const ofGlobals = syntax.globals.flatMap(ofName).filter(({ path }) => path[0] !== 'process' || path[1] === 'env');
  return [...ofVariables, ofGlobals];
}

import type { Identifier, Node } from 'estree';
import { type FunctionNode, holds, type NodeOf, type Syntax } from '../syntax.js';
import { ANY, calledName, functionAt, keyOf, labelAt, resolve, type Step } from '../values.js';

// Where state is kept, by whichever name or accessor the code gets at it.

export type Mention = Identifier | NodeOf<'ThisExpression'>;

export interface Place {
  name: Mention;
  path: Step[];
}

const COLLECTIONS = ['Map', 'Set', 'WeakMap', 'WeakSet', 'Array'];
/** Code may define its values by each other, in a circle. */
const MOST_STEPS = 12;

export const isClass = (node: Node | undefined): node is NodeOf<'ClassDeclaration' | 'ClassExpression'> =>
  node?.type === 'ClassDeclaration' || node?.type === 'ClassExpression';

/** Another object's `set` may well reach a server. */
export const isCollection = (value: Node | undefined, syntax: Syntax): boolean =>
  value?.type === 'ArrayExpression' ||
  (value?.type === 'NewExpression' && COLLECTIONS.includes(labelAt(value.callee, syntax)));

export const isUnset = (node: Node): boolean =>
  (node.type === 'Literal' && node.value === null) ||
  (node.type === 'Identifier' && node.name === 'undefined') ||
  (node.type === 'UnaryExpression' && node.operator === 'void');

export function ownerOfThis(node: Node, syntax: Syntax): FunctionNode | undefined {
  const around = syntax.functionAround(node);
  return around?.type === 'ArrowFunctionExpression' ? ownerOfThis(around, syntax) : around;
}

/** Whether a name stands in the very function, or at the top of the very module, that declares it. */
export const isLocal = (name: Identifier, syntax: Syntax): boolean =>
  syntax
    .variableOf(name)
    ?.references.some(
      (each) => each.identifier === name && each.from.variableScope === each.resolved!.scope.variableScope,
    ) ?? false;

/** What all mentions of the same state have in common. For globals, that is the root of the tree. */
export function ownerOf(name: Mention, syntax: Syntax): object | undefined {
  if (name.type === 'Identifier') {
    const value = resolve(name, syntax);
    return isClass(value) ? value : (syntax.variableOf(name) ?? syntax.root);
  }
  const method = ownerOfThis(name, syntax);
  const object = method && syntax.parentOf(syntax.parentOf(method));
  return object?.type === 'ObjectExpression' ? object : undefined;
}

export function resultsOf(fn: FunctionNode, syntax: Syntax): Node[] {
  if (fn.body.type !== 'BlockStatement') return [fn.body];
  return syntax
    .within(fn)
    .flatMap((node) => (node.type === 'ReturnStatement' && syntax.functionAround(node) === fn && node.argument) || []);
}

/** The expression that makes a value, found through names, promises and the code's own functions. */
function makerOf(node: Node | undefined, syntax: Syntax, steps = 0): Node | undefined {
  const value = node && resolve(node, syntax);
  if (steps > MOST_STEPS) return undefined;
  if (value?.type === 'AwaitExpression') return makerOf(value.argument, syntax, steps + 1);
  if (value?.type !== 'CallExpression') return value;
  const factory = functionAt((calledName(value) === 'then' && value.arguments[0]) || value.callee, syntax);
  const [result, other] = factory ? resultsOf(factory, syntax) : [];
  return result && !other ? makerOf(result, syntax, steps + 1) : value;
}

/** The members of an object literal, of a class or of its instance. */
function membersOf(made: Node | undefined, syntax: Syntax): readonly Node[] {
  if (made?.type === 'ObjectExpression') return made.properties;
  const type = made?.type === 'NewExpression' ? resolve(made.callee, syntax) : made;
  return isClass(type) ? type.body.body : [];
}

/** What a variable is first given at this path: where it is declared, or else by its only assignment. */
export function firstValueAt(name: Mention, path: readonly Step[], syntax: Syntax): Node | undefined {
  const firstOf = (declared: Node | null | undefined, assigned: () => readonly Node[]): Node | undefined => {
    const [first, other] = declared && !isUnset(declared) ? [declared] : assigned().filter((each) => !isUnset(each));
    return other ? undefined : makerOf(first, syntax);
  };
  const variable = syntax.variableOf(name);
  const start: Node | undefined = variable?.defs[0]?.node;
  const isWhole = start?.type === 'VariableDeclarator' && start.id.type === 'Identifier';
  const writes = (): Node[] => variable!.references.flatMap(({ writeExpr }) => writeExpr ?? []);
  let value = isWhole ? firstOf(start.init, writes) : start;
  for (const step of path) {
    const members: readonly Node[] = step === ANY ? [] : membersOf(value, syntax);
    const member = members.find((each) => 'key' in each && keyOf(each) === step) as { value?: Node | null } | undefined;
    const assigned = (): Node[] =>
      members
        .flatMap((each) => syntax.within(each))
        .flatMap((node) =>
          node.type === 'AssignmentExpression' && node.left.type === 'MemberExpression' && keyOf(node.left) === step
            ? node.right
            : [],
        );
    value = firstOf(member?.value, assigned);
  }
  return value;
}

/** The function that is being called, and the place of its `this`, or of itself if it is no method. */
interface Frame {
  fn: FunctionNode;
  self: Place | undefined;
}

const inside = (place: Place | undefined, step: Step): Place | undefined =>
  place && { ...place, path: [...place.path, step] };

/** The place of what a collection's `get` gives. */
function entryOf(method: Place | undefined, syntax: Syntax): Place | undefined {
  const path = method?.path.at(-1) === 'get' && method.path.slice(0, -1);
  return path && isCollection(firstValueAt(method.name, path, syntax), syntax)
    ? inside({ ...method, path }, ANY)
    : undefined;
}

function placeOf(node: Node, syntax: Syntax, frame: Frame | undefined, steps: number): Place | undefined {
  const of = (part: Node): Place | undefined =>
    steps < MOST_STEPS ? placeOf(part, syntax, frame, steps + 1) : undefined;
  switch (node.type) {
    case 'AwaitExpression':
      return of(node.argument);
    case 'AssignmentExpression':
    case 'LogicalExpression':
      return of(node.left);
    case 'MemberExpression':
      return inside(of(node.object), keyOf(node));
    case 'CallExpression':
      return accessOf(node, syntax, steps + 1)?.place ?? entryOf(of(node.callee), syntax);
    case 'ThisExpression':
      return frame?.self;
    case 'Identifier': {
      const { scope } = syntax.variableOf(node) ?? {};
      if (!frame || !scope || scope.variableScope.block === syntax.root)
        return isUnset(node) ? undefined : { name: node, path: [] };
      // A variable of a factory is one for each thing that the factory has made.
      if (!holds(frame.fn, scope.block)) return inside(frame.self, node.name);
      return resolve(node, syntax) === node ? undefined : of(resolve(node, syntax));
    }
    default:
      return undefined;
  }
}

/** If a call gives state that outlives it, as that of a lazy singleton does: where that is kept. */
export function accessOf(
  { callee }: NodeOf<'CallExpression'>,
  syntax: Syntax,
  steps = 0,
): { accessor: FunctionNode; place: Place } | undefined {
  const called = placeOf(callee, syntax, undefined, steps);
  const value =
    called &&
    syntax.variableOf(called.name)?.defs[0]?.type !== 'Parameter' &&
    firstValueAt(called.name, called.path, syntax);
  const fn = value && functionAt(value, syntax);
  if (!fn) return undefined;
  const self = { ...called, path: called.path.slice(0, -1) };
  const [place] = resultsOf(fn, syntax).flatMap((result) => placeOf(result, syntax, { fn, self }, steps + 1) ?? []);
  // What a local variable holds is no other function's.
  const isShared =
    place?.name.type === 'Identifier' && (!isLocal(place.name, syntax) || !syntax.functionAround(place.name));
  return isShared ? { accessor: fn, place } : undefined;
}

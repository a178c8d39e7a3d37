import type { Node } from 'estree';
import { type FunctionNode, holds, type NodeOf, type Syntax } from '../syntax.js';
import type { Use, Uses } from '../uses.js';
import { functionAt, isNaming, keyOf, labelAt, type Step } from '../values.js';

/** A call `text.split(separator)` whose text may be the line that `map` was given. */
export interface LineSplit {
  call: NodeOf<'CallExpression'>;
  text: Node;
  /** One character. */
  separator: string;
  /** The only pieces that the code can see, beside their number. Undefined if it may see any. */
  seen: number[] | undefined;
}

/** These mostly give a line back as it is. */
const TIDYING: ReadonlySet<Step | undefined> = new Set(['trim', 'trimStart', 'trimEnd', 'toLowerCase']);

function mapsIn(syntax: Syntax): FunctionNode[] {
  const fields = syntax.ofType('Property').flatMap((field) => (keyOf(field) === 'map' ? field.value : []));
  const inputs = syntax.ofType('CallExpression').filter(({ callee }) => labelAt(callee, syntax) === 'maptally:from');
  return [...fields, ...inputs.flatMap((call) => call.arguments[1] ?? [])].flatMap(
    (node) => functionAt(node, syntax) ?? [],
  );
}

/** Whether it is a name, or a chain of plain calls of methods on one. Such a text can be moved, and holds no other split. */
function isPlain(node: Node, mayBeSplit = true): boolean {
  if (node.type !== 'CallExpression') return node.type === 'Identifier';
  const { callee } = node;
  if (callee.type !== 'MemberExpression' || callee.optional || ('optional' in node && node.optional)) return false;
  return (mayBeSplit || (TIDYING.has(keyOf(callee)) && node.arguments.length === 0)) && isPlain(callee.object, false);
}

function indexOf(step: Step | undefined): number | undefined {
  const index = typeof step === 'string' ? Number(step) : -1;
  return Number.isInteger(index) && index >= 0 && String(index) === step ? index : undefined;
}

function piecesSeen(call: Node, uses: Uses): number[] | undefined {
  const parent = uses.syntax.parentOf(call);
  if (parent.type === 'VariableDeclarator' && parent.id.type === 'ArrayPattern') {
    const { elements } = parent.id;
    return elements.at(-1)?.type === 'RestElement' ? undefined : elements.flatMap((each, at) => (each ? at : []));
  }
  const seen: number[] = [];
  for (const { kind, path } of uses.ofValue(call)) {
    const index = indexOf(path[0]);
    // A call of an element would get the whole list, and a write may change which pieces it has.
    const reachesList = path.length === 1 && (kind === 'call' || kind === 'write');
    if (reachesList || (index === undefined && path[0] !== 'length')) return undefined;
    if (index !== undefined) seen.push(index);
  }
  return seen;
}

/** A function's text can be sent to run elsewhere, where a rewritten one would lack what it calls. */
function staysHere(node: Node, maps: readonly FunctionNode[], uses: Uses): boolean {
  const { syntax } = uses;
  if (maps.some((map) => holds(map, node))) return true;
  const isCall = (use: Use): boolean => use.path.length === 0 && (use.kind === 'call' || isNaming(use.node));
  const helpers = syntax.variables.filter(({ references: [first] }) => {
    const helper = first && functionAt(first.identifier as Node, syntax);
    return helper && holds(helper, node);
  });
  return helpers.every((helper) => uses.ofVariable(helper).every(isCall));
}

export function lineSplitsIn(uses: Uses): LineSplit[] {
  if (uses.syntax.hidesNames) return [];
  const maps = mapsIn(uses.syntax);
  const ofLine = maps.flatMap((map) => uses.ofArgument(map, 0));
  const calls = new Set<NodeOf<'CallExpression'>>();
  for (const { kind, path, node } of ofLine) {
    if (kind !== 'call' || path.length !== 1 || node.type !== 'CallExpression' || calls.has(node)) continue;
    calls.add(node);
    if (TIDYING.has(path[0])) ofLine.push(...uses.ofValue(node));
  }
  return [...calls].flatMap((call): LineSplit[] => {
    const [{ callee }, [separator, limit]] = [call, call.arguments];
    if (callee.type !== 'MemberExpression' || keyOf(callee) !== 'split' || limit || separator?.type !== 'Literal')
      return [];
    const { value } = separator;
    if (!isPlain(call) || typeof value !== 'string' || value.length !== 1 || !staysHere(call, maps, uses)) return [];
    return [{ call, text: callee.object, separator: value, seen: piecesSeen(call, uses) }];
  });
}

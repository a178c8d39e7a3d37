import type { Identifier } from 'estree';
import type { Syntax } from '../syntax.js';
import type { Use, Uses } from '../uses.js';
import { ANY, calledName, keyOf, labelAt, labelOf, onlyValueOf, type Step, spelledOnce } from '../values.js';
import { type Role, Roles } from './roles.js';

/** State that one process sets and another reads, where it therefore never arrives. */
export interface UnsharedState {
  name: string;
  setter: Role;
  reader: Role;
  /** Where it is read. */
  node: Identifier;
}

/** What one mention of a variable or a global does. Its path starts with that name. */
interface Touch {
  effect: 'sets' | 'may set' | 'reads';
  path: Step[];
  node: Identifier;
}

const COLLECTIONS = ['Map', 'Set', 'Array'];
const ADDING: ReadonlySet<Step> = new Set(['push', 'unshift', 'splice', 'set', 'add']);
/** Calls that change nothing that they are given. */
const ONLY_READING: ReadonlySet<Step> = new Set(['emit', 'write', 'stringify', 'keys', 'values', 'entries', 'from']);

/** Whether the variable was given a list, a set or a map at this path. Another object's `set` may well reach a server. */
function isCollection(node: Identifier, path: readonly Step[], syntax: Syntax): boolean {
  const start = syntax.variableOf(node)?.defs[0]?.node;
  let value = start?.type === 'VariableDeclarator' ? start.init : undefined;
  for (const step of path) {
    const parts = value?.type === 'ObjectExpression' ? value.properties : [];
    const part = parts.find((each) => each.type === 'Property' && keyOf(each) === step);
    value = part?.type === 'Property' ? (part.value as typeof value) : undefined;
  }
  if (value?.type === 'NewExpression') return COLLECTIONS.includes(labelAt(value.callee, syntax));
  return value?.type === 'ArrayExpression';
}

function touchesOf({ kind, path: steps, node: end }: Use, node: Identifier, syntax: Syntax): Touch[] {
  const part = kind === 'call' ? steps.slice(0, -1) : steps;
  const { path } = spelledOnce({ module: '', path: [node.name, ...part] });
  const reads: Touch = { effect: 'reads', path, node };
  const inside = (effect: Touch['effect']): Touch => ({ effect, path: [...path, ANY], node });
  if (kind === 'write') return [{ effect: 'sets', path, node }];
  if (kind === 'look') return [reads];
  if (kind === 'call' && isCollection(node, part, syntax)) return [ADDING.has(steps.at(-1)!) ? inside('sets') : reads];
  const call = syntax.parentOf(end);
  if (kind === 'escape' && call.type === 'CallExpression') {
    if (labelAt(call.callee, syntax) === 'Object.assign' && call.arguments[0] === end) return [inside('sets')];
    if (ONLY_READING.has(calledName(call))) return [reads];
  }
  return [reads, inside('may set')];
}

/** For each variable that functions share with the code around them, and for all globals together. */
function sharedTouches(uses: Uses): Touch[][] {
  const { syntax } = uses;
  const ofName = (node: Identifier): Touch[] => uses.ofValue(node).flatMap((use) => touchesOf(use, node, syntax));
  const ofVariables = syntax.variables
    .filter((variable) => onlyValueOf(variable, syntax)?.type !== 'Literal')
    .map(({ references, scope }) =>
      references.flatMap(({ from, identifier }) =>
        from.variableScope === scope.variableScope ? [] : ofName(identifier as Identifier),
      ),
    );
  const ofGlobals = syntax.globals.flatMap(ofName).filter(({ path }) => path[0] !== 'process' || path[1] === 'env');
  return [...ofVariables, ofGlobals];
}

const overlap = (one: Touch, other: Touch): boolean =>
  one.path.every((step, at) => step === ANY || [step, ANY, undefined].includes(other.path[at]));

/** What has got hold of a value can change it inside, but cannot replace it. */
const couldDo = (touch: Touch, set: Touch): boolean =>
  overlap(touch, set) &&
  (touch.effect === 'sets' || (touch.effect === 'may set' && touch.path.length <= set.path.length));

/**
 * Finds state that one role sets and another reads without ever setting it. It is no proof that there is none: it tells
 * only of what is sure to be a mistake.
 */
export function unsharedStateIn(uses: Uses): UnsharedState | undefined {
  const shared = sharedTouches(uses).filter((touches) => touches.some(({ effect }) => effect === 'sets'));
  if (shared.length === 0) return undefined;
  const { all: roles, loading } = new Roles(uses.syntax);
  const hasPipeline = roles.some(({ kind }) => kind === 'run');
  for (const touches of shared)
    for (const set of touches.filter(({ effect, node }) => effect === 'sets' && !loading.has(node)))
      for (const setter of roles.filter(({ reaches }) => reaches.has(set.node)))
        for (const reader of roles) {
          const own = touches.filter(({ node }) => reader.reaches.has(node));
          if (own.some((touch) => couldDo(touch, set))) continue;
          // Two jobs may share a helper that only one of them sets up.
          const areTwoJobs = setter.definition !== reader.definition && setter.kind !== 'run' && reader.kind !== 'run';
          const isMistaken = (touch: Touch): boolean =>
            touch.effect === 'reads' && overlap(touch, set) && !(areTwoJobs && setter.reaches.has(touch.node));
          const read = areTwoJobs && !hasPipeline ? undefined : own.find(isMistaken);
          const named = set.path.slice(0, [...set.path, ANY].indexOf(ANY));
          if (read) return { name: labelOf({ module: '', path: named }), setter, reader, node: read.node };
        }
  return undefined;
}

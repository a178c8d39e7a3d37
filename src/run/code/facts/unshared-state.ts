import type { Node } from 'estree';
import { holds, type Syntax } from '../syntax.js';
import type { Uses } from '../uses.js';
import { ANY, labelAt, labelOf, onlyValueOf } from '../values.js';
import { givesOnlyKeys } from './changes.js';
import { isWithoutConsequence } from './inert.js';
import { type Role, rolesIn } from './roles.js';
import { couldDo, overlap, sharedTouches, type Touch } from './touches.js';

/** State that one process sets and another reads, where it therefore never arrives. */
export interface UnsharedState {
  name: string;
  setter: Role;
  reader: Role;
  /** Where it is read. */
  node: Node;
}

/** Each two roles of which one could mean to pass something to the other. */
export function pairsOfRoles(syntax: Syntax): Pick<UnsharedState, 'setter' | 'reader'>[] {
  const { all: roles } = rolesIn(syntax);
  const hasPipeline = roles.some(({ kind }) => kind === 'run');
  return roles
    .flatMap((setter) => roles.map((reader) => ({ setter, reader })))
    .filter(({ setter, reader }) => setter !== reader && (hasPipeline || setter.definition === reader.definition));
}

/** What the last hook sets comes too late for all that has run before it. */
const comesInTime = (own: Touch, read: Touch, { lastHook, earlier }: Role): boolean =>
  !lastHook ||
  earlier.has(own.node) ||
  !(
    earlier.has(read.node) ||
    (holds(lastHook, read.node) && holds(lastHook, own.node) && read.node.range![0] < own.node.range![0])
  );

/** Whether it is a typed array. Another may show the same bytes, which only a run can see. */
function isView({ node }: Touch, syntax: Syntax): boolean {
  const made = onlyValueOf(syntax.variableOf(node), syntax);
  const type = made?.type === 'NewExpression' && Reflect.get(globalThis, labelAt(made.callee, syntax));
  return Boolean(type?.BYTES_PER_ELEMENT);
}

/** Where `reader` relies on what `setter` has set. */
function readOf(
  set: Touch,
  touches: readonly Touch[],
  { setter, reader }: Pick<UnsharedState, 'setter' | 'reader'>,
  uses: Uses,
): Touch | undefined {
  if (reader.reaches.has(set.node) || isView(set, uses.syntax)) return undefined;
  // An accessor makes its object alike in each process, without what is then set in it.
  const onlyMakes = ({ makes }: Touch): boolean => makes !== undefined && !set.makes && set.path.length > makes;
  const own = touches.filter((touch) => reader.reaches.has(touch.node) && !onlyMakes(touch));
  // Two jobs may share a helper that only one of them sets up.
  const areTwoJobs = setter.definition !== reader.definition && setter.kind !== 'run' && reader.kind !== 'run';
  return own.find(
    (read) =>
      read.effect === 'reads' &&
      overlap(read, set) &&
      // Only a run can see whether a key is new.
      !(set.path.length > read.path.length && givesOnlyKeys(read.end, uses.syntax)) &&
      !(areTwoJobs && setter.reaches.has(read.node)) &&
      // Each side may end by reporting its own share with the same code.
      !(setter.last.has(read.node) && !reader.earlier.has(read.node)) &&
      !own.some((touch) => couldDo(touch, set) && comesInTime(touch, read, reader)) &&
      !isWithoutConsequence(read.end, uses.syntax),
  );
}

/**
 * Finds state that one role plainly sets and another reads without setting it first, before any work is done. What is set in
 * other ways is noticed while the job runs.
 */
export function unsharedStateIn(uses: Uses): UnsharedState | undefined {
  const shared = sharedTouches(uses).filter((touches) => touches.some(({ effect }) => effect === 'sets'));
  if (shared.length === 0) return undefined;
  const { loading } = rolesIn(uses.syntax);
  const pairs = pairsOfRoles(uses.syntax);
  for (const touches of shared)
    for (const set of touches.filter(({ effect, node }) => effect === 'sets' && !loading.has(node)))
      for (const pair of pairs.filter(({ setter }) => setter.reaches.has(set.node))) {
        const read = readOf(set, touches, pair, uses);
        const named = set.path.slice(0, [...set.path, ANY].indexOf(ANY));
        if (read) return { name: labelOf({ module: '', path: named }), ...pair, node: read.node };
      }
  return undefined;
}

import type { Identifier } from 'estree';
import type { Uses } from '../uses.js';
import { ANY, labelOf } from '../values.js';
import { type Role, Roles } from './roles.js';
import { sharedTouches, type Touch } from './touches.js';

/** State that one process sets and another reads, where it therefore never arrives. */
export interface UnsharedState {
  name: string;
  setter: Role;
  reader: Role;
  /** Where it is read. */
  node: Identifier;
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

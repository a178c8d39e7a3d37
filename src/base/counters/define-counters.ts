import { MaptallyError } from '../errors/maptally-error.js';
import { quote } from '../text/printable.js';
import { builtInGroupNamed } from './built-in.js';
import { assertValidName, type CounterGroup, type CounterName, counterGroup } from './counter-name.js';

/** Every group of this process, by its definition, so that defining one again costs no memory. */
const groups = new Map<string, CounterGroup<string>>();
/** Those of the job that is being run. */
let declared = new Set<CounterGroup<string>>();
/** Those that were declared after the last job was defined, and those that each job found so. */
let unclaimed = new Set<CounterGroup<string>>();
const claims = new WeakMap<object, Set<CounterGroup<string>>>();

/**
 * Declares a group of counters. Each is reported, as 0 if nothing raised it, and a misspelt one does not compile.
 *
 *     const Claims = defineCounters('Claims', ['MISSING', 'NOT_A_NUMBER']);
 */
export function defineCounters<const Name extends string>(group: string, names: readonly Name[]): CounterGroup<Name> {
  assertValidName(group, 'group');
  if (!Array.isArray(names)) {
    throw new MaptallyError('MISUSE', `defineCounters needs a list of names after the group ${quote(group)}.`);
  }
  if (builtInGroupNamed(group)) {
    throw new MaptallyError('MISUSE', `${quote(group)} is a built-in group.`, { advice: 'Choose another name.' });
  }
  for (const name of names) assertValidName(name, 'name');
  const definition = JSON.stringify([group, names]);
  const counters = groups.get(definition) ?? counterGroup(group, names);
  groups.set(definition, counters);
  declared.add(counters);
  unclaimed.add(counters);
  return counters as CounterGroup<Name>;
}

export function declaredCounters(): CounterName[] {
  return [...declared].flatMap((group) => Object.values(group).map(({ group, name }) => ({ group, name })));
}

export function forgetDeclaredCounters(): void {
  [declared, unclaimed] = [new Set(), new Set()];
}

export function claimDeclaredCounters(job: object): void {
  claims.set(job, unclaimed);
  unclaimed = new Set();
}

/**
 * For a job, or a pipeline's jobs, that share a process with others and cannot be loaded anew. A job's groups are those that were declared
 * just before it, and those that its code names, as `Group.NAME`.
 */
export function declareOnlyCountersOf(jobs: readonly object[], named: ReadonlySet<string>): void {
  const isNamed = (counters: CounterGroup<string>): boolean =>
    Object.values(counters).some(({ group, name }) => named.has(`${group}.${name}`));
  declared = new Set([...jobs.flatMap((job) => [...(claims.get(job) ?? [])]), ...[...groups.values()].filter(isNamed)]);
}

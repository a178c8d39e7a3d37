import { misuse } from '../../../base/errors/maptally-error.js';
import { plain } from '../../../base/text/phrase.js';
import { type CodeFacts, factsOfFunction, type Shares, type Sharing } from '../../code/code-facts.js';
import { inputsOf, type Job } from '../../job/job.js';
import { isPipeline, type Pipeline } from '../../job/pipeline.js';
import { isSameValue } from './columns.js';
import { CONTENT, isNamespace, isObject, type Part, propertyOf } from './insides.js';
import { ALL, type Describe, type Reading, Side, type Slot } from './side.js';
import { type Party, unsharedWording } from './wording.js';

// Sees whether one process has really changed something that another one reads.

/** The code that runs in one kind of process. `definition` is the name of its step. */
interface Role extends Party {
  earlier: object[];
  last: object[];
}

/** The job's own functions in a format, a schema or an aggregate, each with the name of its property. */
function functionsIn(value: unknown, describe: Describe): [unknown, object][] {
  const [parts, seen]: [Part[], Set<unknown>] = [[['', value]], new Set()];
  for (const [, part] of parts)
    if (typeof part === 'object' && isObject(part) && !seen.has(part) && seen.add(part))
      // Zod hands out an object's fields through a getter.
      for (const key of ArrayBuffer.isView(part) ? [] : Object.getOwnPropertyNames(part))
        parts.push([key, key === 'shape' ? Reflect.get(part, key) : propertyOf(part, key)]);
  return parts.filter((part): part is [unknown, object] => describe(part[1]) !== undefined);
}

function rolesOf(job: Job, definition: string | undefined, describe: Describe): Role[] {
  const given = (...fields: unknown[]): object[] => fields.filter((each) => typeof each === 'function');
  const folding = typeof job.reduce === 'function' ? [] : functionsIn(job.reduce, describe);
  const folds = (isResult: boolean): object[] =>
    folding.flatMap(([key, fn]) => ((key === 'result') === isResult ? fn : []));
  const maps = Object.entries(inputsOf(job)).map(([input, { map, format }]): Role => {
    const reading = functionsIn(format, describe).map(([, fn]) => fn);
    const earlier = given(map, job.beforeMap, job.partition, job.combine, ...reading, ...folds(false));
    return { kind: 'map', definition, input, earlier, last: given(job.afterMap) };
  });
  const earlier = given(job.reduce, job.beforeReduce, ...folds(true));
  return [...maps, { kind: 'reduce', definition, earlier, last: given(job.afterReduce) }];
}

function rolesIn(whole: Job | Pipeline, describe: Describe): Role[] {
  if (!isPipeline(whole)) return rolesOf(whole, undefined, describe);
  const steps = Object.entries(whole.steps).flatMap(([name, job]) => rolesOf(job, name, describe));
  return [{ kind: 'run', definition: undefined, earlier: [whole.run], last: [] }, ...steps];
}

/** Describes the functions that a definition can reach, by asking `find` for those in each text that is new. */
export function functionsReachedBy(
  whole: Job | Pipeline,
  find: (text: string) => Sharing['functions'],
): Sharing['functions'] {
  const known = new Map<string, Shares | undefined>();
  const describe: Describe = (fn) => {
    if (typeof fn !== 'function') return undefined;
    const text = Function.prototype.toString.call(fn);
    if (!known.has(text))
      for (const [each, shares] of [[text, undefined] as const, ...find(text)]) known.set(each, shares);
    return known.get(text);
  };
  for (const { earlier, last } of rolesIn(whole, describe)) new Side([...earlier, ...last], describe);
  return [...known].filter((entry): entry is [string, Shares] => entry[1] !== undefined);
}

function changedKeys({ before, now }: Reading): unknown[] {
  const after = now();
  const isSame = ([key, value]: Part, at: number): boolean =>
    after[at]![0] === key && isSameValue(after[at]![1], value);
  if (before.length === after.length && before.every(isSame)) return [];
  const [old, present] = [new Map(before), new Map(after)];
  return [...old.keys(), ...present.keys()].filter((key) => !isSameValue(old.get(key), present.get(key)));
}

/** Whether the reader would miss this change: it is not seen to make it too, and no load of the file does. */
function isMissed(reading: Reading, key: unknown, reader: Side, { background }: Sharing): boolean {
  const { holder, mention } = reading;
  if (reader.sorted.has(holder)) return false;
  for (let slot: Slot | undefined = { ...reading, key }; slot; slot = slot.via) {
    const isOwn = reader.sets(slot) || (isNamespace(slot.holder) && reader.sets({ ...slot, holder: undefined }));
    if (isOwn || background.includes(slot.key as string)) return false;
  }
  if (holder && reader.held.has(holder)) {
    // Bytes are filled by whatever is given them.
    if (reader.writes.has(key) || reader.writes.has('') || ArrayBuffer.isView(holder)) return false;
  }
  // What an accessor hands out is read where the code names it.
  return reading.key !== ALL || mention.kind !== 'return' || key === CONTENT || reader.names.has(key);
}

function describer(sharing: Sharing): Describe {
  const [byText, known] = [new Map(sharing.functions), new Map<unknown, Shares | undefined>()];
  return (fn) => {
    if (typeof fn !== 'function') return undefined;
    if (!known.has(fn)) known.set(fn, byText.get(Function.prototype.toString.call(fn)));
    return known.get(fn);
  };
}

/** Returns a function that throws if the process of `own` has, since now, changed state on which another one relies. */
export function watchSides(whole: Job | Pipeline, own: Party, facts: CodeFacts): () => void {
  const { sharing } = facts;
  if (!sharing) return () => {};
  const describe = describer(sharing);
  const roles = rolesIn(whole, describe);
  const hasState = ({ earlier, last }: Role): boolean =>
    [...earlier, ...last].some((fn) => !factsOfFunction(facts, Function.prototype.toString.call(fn)).keepsNothing);
  const isOwn = ({ kind, definition, input }: Role): boolean =>
    kind === own.kind && definition === own.definition && (kind !== 'map' || input === own.input);
  const setter = roles.find(isOwn);
  if (!setter || !hasState(setter)) return () => {};
  const reachOf = (...starts: object[][]): Side => new Side(starts.flat(), describe);
  const readers = roles
    .filter((role) => role !== setter && hasState(role))
    .map((role) => ({ role, side: reachOf(role.earlier, role.last) }));

  const reliesOn = (reader: Role, fn: object): boolean => {
    // Two jobs, or two inputs, may share a helper that only one of them sets up.
    const arePeers = reader.definition !== setter.definition || reader.kind === setter.kind;
    if (arePeers && reader.kind !== 'run' && setter.kind !== 'run')
      return !reachOf(setter.earlier, setter.last).functions.has(fn);
    // Each side may end by reporting its own share with the same code.
    return !reachOf(setter.last).functions.has(fn) || reachOf(reader.earlier).functions.has(fn);
  };
  return () => {
    for (const { role, side } of readers) {
      const excused = new Set<object>();
      for (const reading of side.readings) {
        if (excused.has(reading.by) || !changedKeys(reading).some((key) => isMissed(reading, key, side, sharing)))
          continue;
        if (!reliesOn(role, reading.by) && excused.add(reading.by)) continue;
        // The name is taken from the code alone, since a key may be data.
        const { path, kind } = reading.mention;
        const named = (kind === 'call' || kind === 'ask') && path.length > 1 ? path.slice(0, -1) : path;
        const name = named.slice(0, [...named, null].indexOf(null)).join('.');
        const { message, advice } = unsharedWording(name, { setter, reader: role });
        throw misuse(plain(message), plain(advice));
      }
    }
  };
}

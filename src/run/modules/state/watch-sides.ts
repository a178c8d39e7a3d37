import { misuse } from '../../../base/errors/maptally-error.js';
import { plain } from '../../../base/text/phrase.js';
import { type CodeFacts, factsOfFunction, type Mention, type Shares, type Sharing } from '../../code/code-facts.js';
import { inputsOf, type Job } from '../../job/job.js';
import { isPipeline, type Pipeline } from '../../job/pipeline.js';
import { isOnlyReordered, isSameValue } from './columns.js';
import { questionsOf } from './foreign-objects.js';
import { CONTENT, isNamespace, isObject, lookAgain, type Part, propertyOf } from './insides.js';
import { ALL, type Describe, type Reading, Side, type Slot } from './side.js';
import { type Party, unsharedWording } from './wording.js';

// Sees whether one process has really changed something that another one reads.

/** The code that runs in one kind of process. `definition` is the name of its step. */
interface Role extends Party {
  /** Its first hook, which is among the `earlier` functions. */
  first: object[];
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
    return { kind: 'map', definition, input, first: given(job.beforeMap), earlier, last: given(job.afterMap) };
  });
  const earlier = given(job.reduce, job.beforeReduce, ...folds(true));
  return [
    ...maps,
    { kind: 'reduce', definition, first: given(job.beforeReduce), earlier, last: given(job.afterReduce) },
  ];
}

function rolesIn(whole: Job | Pipeline, describe: Describe): Role[] {
  if (!isPipeline(whole)) return rolesOf(whole, undefined, describe);
  const steps = Object.entries(whole.steps).flatMap(([name, job]) => rolesOf(job, name, describe));
  return [{ kind: 'run', definition: undefined, first: [], earlier: [whole.run], last: [] }, ...steps];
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

function changedKeys({ before, now, mention }: Reading): unknown[] {
  const after = now();
  const isList = before.length === 1 && before[0]![0] === CONTENT;
  if (isList && mention.findsBy && isOnlyReordered(before[0]![1], after[0]?.[1], mention.findsBy)) return [];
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

/** Leaves out the code that may never run, except in the functions that are `trusted`. */
const withoutChosen =
  (describe: Describe, trusted: readonly Side[]): Describe =>
  (fn) => {
    const shares = describe(fn);
    if (!shares || trusted.some(({ functions }) => functions.has(fn as object))) return shares;
    return { ...shares, mentions: shares.mentions.filter(({ isChosen }) => !isChosen) };
  };

function lazily<Value>(make: () => Value): () => Value {
  let value: Value | undefined;
  return () => (value ??= make());
}

/** The name is taken from the code alone, since a key may be data. */
function nameIn({ path, kind }: Mention): string {
  const named = (kind === 'call' || kind === 'ask') && path.length > 1 ? path.slice(0, -1) : path;
  return named.slice(0, [...named, null].indexOf(null)).join('.');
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
  const setting = lazily(() => reachOf(setter.earlier, setter.last));
  const hasChoices = sharing.functions.some(([, { mentions }]) => mentions.some(({ isChosen }) => isChosen));
  lookAgain();
  const readers = roles
    .filter((role) => role !== setter && hasState(role))
    .map((role) => {
      const side = reachOf(role.earlier, role.last);
      // Code that both sides have does for each what it needs. A step's first hook may be told what `run` has set.
      const trusted = (): Side[] => (setter.kind === 'run' ? [setting(), reachOf(role.first)] : [setting()]);
      const sure = lazily(() => new Side([...role.earlier, ...role.last], withoutChosen(describe, trusted())));
      return { role, side, sure, questions: questionsOf(side, setting) };
    });
  /** A change that a task never reads itself can only be meant for another side. */
  const isForItself = ({ holder, key }: Slot): boolean =>
    setter.kind !== 'run' &&
    setting().readings.some((own) => own.holder === holder && (own.key === key || own.key === ALL || key === ALL));

  const reliesOn = (reader: Role, fn: object): boolean => {
    // Two jobs, or two inputs, may share a helper that only one of them sets up.
    const arePeers = reader.definition !== setter.definition || reader.kind === setter.kind;
    if (arePeers && reader.kind !== 'run' && setter.kind !== 'run') return !setting().functions.has(fn);
    // Each side may end by reporting its own share with the same code.
    return !reachOf(setter.last).functions.has(fn) || reachOf(reader.earlier).functions.has(fn);
  };
  return () => {
    lookAgain();
    for (const { role, side, sure, questions } of readers) {
      const excused = new Set<object>();
      const refuse = ({ by, mention }: Pick<Reading, 'by' | 'mention'>, keeper?: 'object'): void => {
        if (!reliesOn(role, by) && excused.add(by)) return;
        const { message, advice } = unsharedWording(nameIn(mention), { setter, reader: role }, keeper);
        throw misuse(plain(message), plain(advice));
      };
      for (const reading of side.readings) {
        const keys = excused.has(reading.by) ? [] : changedKeys(reading);
        const misses = (reader: Side): boolean => keys.some((key) => isMissed(reading, key, reader, sharing));
        if (keys.length === 0) continue;
        if (misses(side) || (hasChoices && misses(sure()) && !isForItself(reading))) refuse(reading);
      }
      for (const question of questions) {
        const isRenewed = question.mention.path.some((step) => sharing.background.includes(step!));
        if (!isRenewed && !excused.has(question.by) && question.hasChanged()) refuse(question, 'object');
      }
    }
  };
}

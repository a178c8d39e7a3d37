import type { Socket } from 'node:net';
import {
  isResting,
  type Origin,
  STEPS_OF_LOADS,
  type Started,
  type StartedPromise,
  type StartedResource,
  type Timer,
  type WorkLog,
} from './work-log.js';

// Tells work, whose results the job's own code waits for, from what is merely open: sockets, pools, and whatever a package
// does by itself.

export type Pending = Pick<Started, 'origin' | 'birth'>;

const isByJob = ({ birth }: Started): boolean => birth?.maker.who === 'job';
const cameThrough = ({ birth }: Started, name: string): boolean => birth?.maker.through.includes(name) === true;

/** An `await` or a `then` in the job's own code. A `catch` waits for no result. */
const isAwaitedByJob = (promise: StartedPromise): boolean =>
  promise.parent !== undefined &&
  isByJob(promise) &&
  !['node:', '.catch ', '.race ', '.any ', '.all ', '.allSettled '].some((name) => cameThrough(promise, name));

/** What was started for one `Promise.race` and has lost it, as a timeout does. A pool races each promise many times. */
function losersOf(waiting: readonly StartedPromise[], { promises }: WorkLog): (started: Started) => boolean {
  const races = new Map<number, StartedPromise[]>();
  const open = new Set(Array.from(promises.values(), ({ turn, birth }) => `${turn}${birth?.maker.frame}`));
  // A race by hand: a `then` inside a `new Promise` that something else has settled.
  const isByHand = ({ turn, birth }: StartedPromise): boolean =>
    birth?.maker.promiseFrame !== undefined && !open.has(`${turn}${birth.maker.promiseFrame}`);
  const isRace = (promise: StartedPromise): boolean =>
    cameThrough(promise, '.race ') ||
    cameThrough(promise, '.any ') ||
    (cameThrough(promise, '.then ') && isByHand(promise));
  for (const race of waiting.filter(isRace)) races.set(race.parent!, [...(races.get(race.parent!) ?? []), race]);
  const spans = new Map<number, [from: number, to: number][]>();
  for (const [contestant, [race, again]] of races) {
    let first = promises.get(contestant);
    if (again || first?.turn !== race!.turn) continue;
    while (promises.get(first.parent!)?.turn === first.turn) first = promises.get(first.parent!)!;
    // A `catch` and a `finally` may follow its `then`.
    let last = race!;
    for (
      let next = promises.get(last.id + 1);
      next?.parent === last.id && isByHand(next);
      next = promises.get(last.id + 1)
    )
      last = next;
    spans.set(first.turn, [...(spans.get(first.turn) ?? []), [first.id, last.id]]);
  }
  return ({ id, turn }) => spans.get(turn)?.some(([from, to]) => id >= from && id <= to) === true;
}

function isRequest(started: StartedResource): boolean {
  const { type, origin, resource } = started;
  if (type === 'Timeout' || STEPS_OF_LOADS.has(type) || isResting(started)) return false;
  if (type !== 'HTTPCLIENTREQUEST' && type !== 'PROCESSWRAP')
    return started.birth?.maker.isForJob === true && !cameThrough(started, 'streams');
  return (origin === 'items' || origin === 'after') && (resource as Partial<Timer>).hasRef?.() !== false;
}

/** The awaits, requests and processes that the job has not seen the end of. */
export function pendingWork(log: WorkLog): Pending[] {
  log.prune();
  const waiting = [...log.promises.values()].filter(({ parent }) => parent !== undefined);
  const hasLost = losersOf(waiting, log);
  const awaits = waiting.filter((promise) => isAwaitedByJob(promise) && !hasLost(promise));
  const requests = [...log.resources.values()].filter((started) => isRequest(started) && !hasLost(started));
  // A promise without a stack is taken for the job's, unless the others show that harmless ones are left too.
  const doubts = awaits.length === waiting.length && log.unknown.size > 0 && canWake(log);
  const unknown = [...new Set<Origin>(doubts ? log.unknown.values() : [])];
  return [...awaits, ...requests, ...unknown.map((origin) => ({ origin, birth: undefined }))];
}

/** A stream of a file, or a question on a connection, may yet call the job back. It may as well be a log. */
export function mayCallBack({ resources, sockets, unknown }: WorkLog): boolean {
  // A `fetch` listens for no data. If every promise has its stack, those show whether it has only lost a race.
  const mayBeHeard = (socket: Socket): boolean => unknown.size > 0 || socket.listenerCount('data') > 0;
  return (
    sockets.asking().some(mayBeHeard) ||
    [...resources.values()].some((each) => ['FSREQCALLBACK', 'ZLIB'].includes(each.type) && !isResting(each))
  );
}

const canWake = ({ resources }: WorkLog): boolean =>
  [...resources.values()].some(({ resource }) => (resource as Partial<Timer>).hasRef?.()) ||
  process.getActiveResourcesInfo().some((type) => /^(TCPSocket|FSReq|Connect|GetAddr|MessagePort)/.test(type));

/** Whether something that has lost a `Promise.race` of the job's is still going on. */
export const hasLoser = ({ promises }: WorkLog): boolean =>
  [...promises.values()].some(
    (promise) => isByJob(promise) && promise.parent !== undefined && cameThrough(promise, '.race '),
  );

/** What an async function or a `then` of the job's has returned, while nothing waits for it. */
export const floatingPromises = ({ promises }: WorkLog): StartedPromise[] =>
  [...promises.values()].filter((promise) => {
    if (promise.isHeard || !isByJob(promise)) return false;
    const { through, frame } = promise.birth!.maker;
    // V8 makes a promise at the very start of a module that awaits, and the hooks never hear of its end.
    if (promise.parent === undefined) return through === '' && !frame.endsWith(':1:1');
    return (
      cameThrough(promise, '.then ') && !['node:', '.race ', '.any ', '.all'].some((name) => through.includes(name))
    );
  });

export interface OwnTimer extends StartedResource {
  resource: Timer;
}

/** The intervals and timeouts that call the job's own code. One that it has let go of with `unref` is no promise to run. */
export function ownTimers(log: WorkLog): OwnTimer[] {
  log.prune();
  const timers = [...log.resources.values()].filter((started) => started.type === 'Timeout') as OwnTimer[];
  // Whoever waits for a `sleep` is among the promises, unless some of those have no stack.
  const isPlain = (timer: OwnTimer): boolean =>
    cameThrough(timer, 'node:timers') && (log.unknown.size > 0 || !cameThrough(timer, 'node:timers/promises'));
  return timers.filter(
    (timer) => isByJob(timer) && isPlain(timer) && (timer.resource._repeat !== null || timer.resource.hasRef()),
  );
}

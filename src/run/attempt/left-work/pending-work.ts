import { NODE } from '../../code/code-facts.js';
import {
  isResting,
  requestOf,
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
const isHttp = (started: Started): boolean => 'type' in started && started.type === 'HTTPCLIENTREQUEST';
const cameThrough = ({ birth }: Started, name: string): boolean => birth?.maker.through.includes(name) === true;

/** An `await` or a `then` in the job's own code. A `catch` waits for no result. */
const isAwaitedByJob = (promise: StartedPromise): boolean =>
  promise.parent !== undefined &&
  isByJob(promise) &&
  !['node:', '.catch ', '.race ', '.any ', '.all ', '.allSettled '].some((name) => cameThrough(promise, name));

/**
 * What was started for one `Promise.race` and has lost it, as a timeout does, or for one of the `sleeps` of an endless loop.
 * A pool races each promise many times.
 */
function idleOf(
  waiting: readonly StartedPromise[],
  { promises }: WorkLog,
  sleeps: readonly string[],
): (started: Started) => boolean {
  const races = new Map<number, StartedPromise[]>();
  const open = new Set(Array.from(promises.values(), ({ turn, birth }) => `${turn}${birth?.maker.frame}`));
  // A race by hand: a `then` inside a `new Promise` that something else has settled.
  const isByHand = ({ turn, birth }: StartedPromise): boolean =>
    birth?.maker.promiseFrame !== undefined && !open.has(`${turn}${birth.maker.promiseFrame}`);
  const isRace = (promise: StartedPromise): boolean =>
    cameThrough(promise, '.race ') ||
    cameThrough(promise, '.any ') ||
    (cameThrough(promise, '.then ') && isByHand(promise));
  const isSleep = ({ birth }: StartedPromise): boolean => sleeps.includes(birth?.maker.position ?? '');
  for (const race of waiting.filter((each) => isRace(each) || isSleep(each)))
    races.set(race.parent!, [...(races.get(race.parent!) ?? []), race]);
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
  const holds = (id: number, among: readonly [number, number][] = []): boolean =>
    among.some(([from, to]) => id >= from && id <= to);
  // A request of HTTP is made in a tick of its own, which has its place in the span.
  return (started) =>
    isHttp(started) ? holds(started.turn, [...spans.values()].flat()) : holds(started.id, spans.get(started.turn));
}

function isRequest(started: StartedResource): boolean {
  const { type, origin, resource } = started;
  if (type === 'Timeout' || STEPS_OF_LOADS.has(type) || isResting(started)) return false;
  if (type !== 'HTTPCLIENTREQUEST' && type !== 'PROCESSWRAP')
    return started.birth?.maker.isForJob === true && !cameThrough(started, 'streams');
  return (origin === 'items' || origin === 'after') && (resource as Partial<Timer>).hasRef?.() !== false;
}

/** The awaits, requests and processes that the job has not seen the end of. */
export function pendingWork(log: WorkLog, sleeps: readonly string[]): Pending[] {
  const isIdle = idleOf(waitingIn(log), log, sleeps);
  return workAndLosers(log).filter((each) => !isIdle(each));
}

const waitingIn = ({ promises }: WorkLog): StartedPromise[] =>
  [...promises.values()].filter(({ parent }) => parent !== undefined);

/** Those, and what has lost a race. */
export function workAndLosers(log: WorkLog): Started[] {
  log.prune();
  return [...waitingIn(log).filter(isAwaitedByJob), ...[...log.resources.values()].filter(isRequest)];
}

/** A stream of a file, or a question on a connection, may yet call the job back. It may as well be a log. */
export function mayCallBack({ resources, sockets }: WorkLog): boolean {
  // Whether these have only lost a race is shown by the promises. So it is for a `fetch`, which listens for no data.
  const requests = [...resources.values()].filter((each) => isHttp(each) && isRequest(each));
  const judged = new Set(requests.map(({ resource }) => requestOf(resource)?.socket));
  return (
    sockets.asking().some((socket) => socket.listenerCount('data') > 0 && !judged.has(socket)) ||
    [...resources.values()].some((each) => ['FSREQCALLBACK', 'ZLIB'].includes(each.type) && !isResting(each))
  );
}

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

export interface StartedTimer extends StartedResource {
  resource: Timer;
}

/** Node.js sets timers of its own, as for `AbortSignal.timeout`. */
const isTimer = (started: StartedResource): started is StartedTimer =>
  started.type === 'Timeout' &&
  cameThrough(started, 'node:timers') &&
  started.birth!.maker.through.split('\n').every((frame) => frame.includes('timers') || !frame.includes('node:'));

function resourcesIn(log: WorkLog): StartedResource[] {
  log.prune();
  return [...log.resources.values()];
}

/** The intervals and timeouts that call the job's own code. */
export const ownTimers = (log: WorkLog): StartedTimer[] => resourcesIn(log).filter(isTimer).filter(isByJob);

/** All by which the code in these places could call the job back. A job may call an addon's function without any code between. */
export function handlesOf(places: readonly string[], log: WorkLog): StartedResource[] {
  if (places.length === 0) return [];
  const isThere = ({ birth }: StartedResource): boolean =>
    places.some((place) => place !== NODE && birth!.maker.stack.includes(place));
  const isOwn = (each: StartedResource): boolean =>
    each.birth!.maker.isForJob && (places.includes(NODE) || !cameThrough(each, 'node:'));
  return [
    ...resourcesIn(log).filter((each) => isTimer(each) && isThere(each)),
    ...log.handles.open.filter((each) => isThere(each) || isOwn(each)),
  ];
}

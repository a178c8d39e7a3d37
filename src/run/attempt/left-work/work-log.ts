import { AsyncLocalStorage, createHook, executionAsyncId } from 'node:async_hooks';
import type { ChildProcess } from 'node:child_process';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { ClientRequest, IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { type CodeFacts, PACKAGE_LISTS } from '../../code/code-facts.js';
import { Birth } from './birth.js';
import { Handles } from './handles.js';
import { ownerOf, Sockets } from './sockets.js';

/** What was running when a piece of work, or the work that led to it, was started. */
export type Origin = 'file' | 'before' | 'items' | 'after';

export interface Started {
  id: number;
  origin: Origin;
  /** Absent if it does not matter who made it. */
  birth: Birth | undefined;
  /** The callback in which it was made. */
  turn: number;
}

export interface StartedPromise extends Started {
  /** The promise that it waits for, if it stands for an `await` or a `then`. */
  parent: number | undefined;
  /** Whether anything has waited for it. */
  isHeard: boolean;
}

export interface StartedResource extends Started {
  type: string;
  resource: object;
}

/** Node.js has no other way to ask these of a timer. */
export interface Timer extends NodeJS.Timeout {
  _destroyed: boolean;
  _onTimeout: (...given: unknown[]) => unknown;
  _idleTimeout: number;
  _repeat: number | null;
}

/** A call of `fetch`, as Node.js tells of it. */
export interface Fetch {
  origin: Origin;
  request: { completed: boolean; aborted: boolean };
  socket: Socket;
}

const FETCH_SENT = 'undici:client:sendHeaders';
/** A stream may go on by these too. They are followed only until the first item. */
export const STEPS_OF_LOADS: ReadonlySet<string> = new Set(['FSREQPROMISE', 'Immediate']);
const SOCKETS = new Set(['TCPWRAP', 'TLSWRAP']);
/** Each ends with its one callback. */
const CALLS_BACK = new Set(['FSREQCALLBACK', 'PBKDF2REQUEST', 'SCRYPTREQUEST']);
const RESOURCES = new Set([...CALLS_BACK, 'ZLIB', 'Timeout', 'HTTPCLIENTREQUEST', 'PROCESSWRAP']);
const LEAST_PRUNED = 4096;
/** A task's first request shows itself only after its promises have been made. */
const FIRST_STACKS = 2000;

/** What an attempt's code has started and what has not yet ended, as Node's hooks show it. */
export class WorkLog {
  readonly promises = new Map<number, StartedPromise>();
  readonly resources = new Map<number, StartedResource>();
  readonly sockets = new Sockets();
  readonly handles = new Handles<StartedResource>();
  readonly fetches: Fetch[] = [];
  /** Whether the work on an item, or the last hook, has waited for a promise that was there before the first item. */
  awaitedEarly = false;
  /** If given, it gathers each new promise that has a stack. */
  newBirths: Birth[] | undefined = undefined;
  /** Those promises, once the first item has come. They are kept even when they have settled. */
  private early: Map<number, StartedPromise> | undefined = undefined;
  private readonly origins = new AsyncLocalStorage<Origin | undefined>();
  private readonly pruneAt = { promises: LEAST_PRUNED, resources: LEAST_PRUNED };
  /** The request that was last called back. Reading a file takes several, and only the first is made by the job. */
  private answered: StartedResource | undefined = undefined;
  private readonly hook;
  /** Enabled once there is something to hear of, since it is called for every promise too. */
  private readonly callbacks = createHook({
    before: (id) => {
      this.sockets.called(id);
      this.handles.called(id);
      const started = this.resources.get(id);
      if (!started || !(CALLS_BACK.has(started.type) || STEPS_OF_LOADS.has(started.type))) return;
      this.resources.delete(id);
      this.answered = started;
    },
  });

  /** A stack takes some microseconds, so promises get none if the job is proven to leave none behind that matters. */
  constructor(bundle: string, { awaitsAll, leavesOnlyAnswers, lateResults }: CodeFacts) {
    const hasLent = PACKAGE_LISTS.some((list) => lateResults?.[list].length);
    // Only the stacks of promises can show that a request has lost a race.
    let hasRequests = false;
    let stacksLeft = FIRST_STACKS;
    const init = (id: number, type: string, trigger: number, resource: object): void => {
      const origin = this.origins.getStore();
      if (origin === undefined) return;
      const turn = executionAsyncId();
      if (type === 'PROMISE') {
        const parent = trigger === turn ? undefined : trigger;
        if (parent !== undefined) this.hear(parent, origin);
        if (awaitsAll && this.early) return;
        if (this.promises.size >= this.pruneAt.promises) this.prunePromises();
        const isHarmless = awaitsAll || (leavesOnlyAnswers && this.early && !hasRequests && --stacksLeft < 0);
        const birth = isHarmless ? undefined : new Birth(bundle, init);
        if (birth) this.newBirths?.push(birth);
        this.promises.set(id, { id, origin, turn, birth, parent, isHeard: false });
        return;
      }
      if (hasLent && Handles.takes({ type, resource, origin })) {
        this.handles.add({ id, origin, turn, birth: new Birth(bundle, init), type, resource });
        this.callbacks.enable();
      }
      const isStep = !this.early && origin !== 'items' && STEPS_OF_LOADS.has(type);
      if (isStep) this.resources.set(id, { id, origin, turn, birth: undefined, type, resource });
      if (isStep || SOCKETS.has(type) || CALLS_BACK.has(type)) this.callbacks.enable();
      if (SOCKETS.has(type)) this.sockets.add(id, resource);
      if (!RESOURCES.has(type)) return;
      hasRequests ||= this.early !== undefined && type !== 'Timeout' && type !== 'ZLIB';
      const earlier = CALLS_BACK.has(type) && this.answered?.id === turn ? this.answered.birth : undefined;
      const birth = earlier ?? new Birth(bundle, init);
      if (this.resources.size >= this.pruneAt.resources) this.prune();
      this.resources.set(id, { id, origin, turn, birth, type, resource });
    };
    const promiseResolve = (id: number): void => void this.promises.delete(id);
    this.hook = createHook({ init, promiseResolve }).enable();
    subscribe(FETCH_SENT, this.noteFetch);
  }

  private readonly noteFetch = (message: unknown): void => {
    const origin = this.origins.getStore();
    if (origin && origin !== 'items') this.fetches.push({ ...(message as Omit<Fetch, 'origin'>), origin });
  };

  private hear(id: number, origin: Origin): void {
    const early = this.early?.get(id);
    if (early && (origin === 'items' || origin === 'after')) this.awaitedEarly = true;
    const heard = early ?? this.promises.get(id);
    if (heard) heard.isHeard = true;
  }

  beginItems(): void {
    this.early = new Map(this.promises);
    unsubscribe(FETCH_SENT, this.noteFetch);
    // With no load under way, a job that does no I/O is spared this hook.
    if (this.resources.size === 0 && this.sockets.isEmpty && this.handles.open.length === 0) this.callbacks.disable();
  }

  during<T>(origin: Origin | undefined, work: () => T): T {
    return this.origins.run(origin, work);
  }

  /** Forgets the timers, requests and processes that have ended. */
  prune(): void {
    for (const started of this.resources.values()) if (hasEnded(started)) this.resources.delete(started.id);
    this.pruneAt.resources = Math.max(LEAST_PRUNED, 2 * this.resources.size);
  }

  /** Packages leave promises that never settle. The newest may yet be asked about. */
  private prunePromises(): void {
    const foreign = [...this.promises.values()].filter(({ birth }) => birth?.maker.who !== 'job');
    for (const { id } of foreign.slice(0, -LEAST_PRUNED / 4)) this.promises.delete(id);
    this.pruneAt.promises = Math.max(LEAST_PRUNED, 2 * this.promises.size);
  }

  close(): void {
    unsubscribe(FETCH_SENT, this.noteFetch);
    this.hook.disable();
    this.callbacks.disable();
    this.origins.disable();
  }
}

export const requestOf = (resource: object): (ClientRequest & { res?: IncomingMessage }) | undefined =>
  (resource as { req?: ClientRequest }).req;

/** A process that has been sent something, and can be sent more, serves the job as a pool does. */
export const isServing = ({ stdin, connected }: ChildProcess): boolean =>
  connected || (stdin?.writable === true && (stdin as Socket).bytesWritten > 0);

/** A stream of zlib's rests between its chunks, and has not ended then. */
export const isResting = ({ type, resource }: StartedResource): boolean =>
  type === 'ZLIB' && !(resource as { buffer?: unknown }).buffer;

function hasEnded({ type, resource }: StartedResource): boolean {
  if (type === 'Timeout' || type === 'Immediate') return (resource as Timer)._destroyed;
  if (type === 'FSREQPROMISE') return false;
  if (type === 'HTTPCLIENTREQUEST') {
    const req = requestOf(resource);
    return !req || req.destroyed || req.res?.complete === true;
  }
  if (type === 'ZLIB') return !ownerOf<{ _handle: unknown }>(resource)?._handle;
  // The synchronous form of a call has no callback.
  if (type !== 'PROCESSWRAP') return !('oncomplete' in resource || 'ondone' in resource);
  const child = ownerOf<ChildProcess>(resource);
  return !child || child.exitCode !== null || child.signalCode !== null || child.killed || isServing(child);
}

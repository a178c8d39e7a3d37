import { clearTimeout } from 'node:timers';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import {
  type CodeFacts,
  type FunctionFacts,
  factsOfFunction,
  onlyEndsOrResets,
  type PACKAGE_LISTS,
} from '../../code/code-facts.js';
import type { Conductor, PipelineArguments, Publication } from '../../job/conductor.js';
import { watchSharedState } from '../../modules/loader/load-job.js';
import { factsOf, type JobProgram } from '../../modules/program.js';
import { isEnding } from './handles.js';
import { type Load, loadOfTimeout, loadsIn, loadsOfAnswer } from './loads.js';
import {
  floatingPromises,
  handlesOf,
  hasLoser,
  mayCallBack,
  ownTimers,
  type Pending,
  pendingWork,
  type StartedTimer,
  workAndLosers,
} from './pending-work.js';
import { trapPromises } from './promise-trap.js';
import { type Origin, type StartedPromise, type StartedResource, type Timer, WorkLog } from './work-log.js';

const START_MS = 2000;
const END_MS = 10_000;
const POLL_MS = 5;

interface Waiter {
  readonly fatal: unknown;
  pulse(): void;
  close(): void;
}

const isOfItems = ({ origin }: Pending): boolean => origin === 'items';

const isTimer = (started: StartedResource): started is StartedTimer => started.type === 'Timeout';
const delayOf = (started: StartedResource): number => (isTimer(started) ? started.resource._idleTimeout : 0);
const isTimeout = ({ resource }: StartedTimer): boolean => resource._repeat === null;

const servesPromise = ({ birth }: StartedTimer): boolean =>
  birth!.maker.isInPromise || birth!.maker.through.includes('node:timers/promises');

/** As the callback of a sleep does. Whoever waits for that is among the promises. */
const settlesPromise = (callback: Timer['_onTimeout']): boolean =>
  callback.name === '' && String(callback).endsWith('{ [native code] }');

const DURING_LAST_HOOK = 'was still running when the last hook gave its results';
const AWAIT_IT =
  'Await every promise that the job starts: use for…of or Promise.all in place of forEach. Await a stream with finished or pipeline from node:stream/promises. Work that outlasts a call can be awaited in afterMap or afterReduce.';
const END_IT =
  "In afterMap or afterReduce, flush what is left, and then clear the timer, end the loop, or close the connection, the process or the package's object. Or let the callback only give its answer, and use that after an await.";
const AWAIT_LOSERS =
  'Let raced work only return its answer, and change variables after the race. Or abort it, or await it in the hook.';

function notAwaited(what: string, { birth }: Pending, advice = AWAIT_IT): MaptallyError {
  // The frame gives the failure its line of the job's code.
  const cause = Object.assign(new Error(), { stack: `Error\n${birth?.maker.stack ?? ''}` });
  return new MaptallyError('MISUSE', phrase`Work that the job did not await ${plain(what)}.`, {
    advice: plain(advice),
    cause,
  });
}

/** Sees to it that no task succeeds without the results of work that its job started and did not await. */
export class LeftWork {
  private readonly log: WorkLog;
  private readonly facts: CodeFacts;
  private readonly releaseTrap: () => void;
  /** What the file or the first hook started, and what was still going on when the first item came. */
  private late: StartedPromise[] = [];
  private lateLoads: Load[] = [];
  /** Each lets an interval go on. */
  private readonly paused: (() => void)[] = [];
  private mayHaveBranches = false;
  private hasSummedUp = false;
  /** Whether the other phase has a hook that may end what the job's file has started. */
  private sparesFile = false;

  /** Whether anything could use one of this task's contexts once its calls have ended. */
  private readonly keepsContext: boolean;

  constructor(
    private readonly program: JobProgram,
    kind: 'map' | 'reduce' | 'run' = 'run',
  ) {
    this.facts = factsOf(program);
    this.keepsContext = this.facts.lateResults?.keepers?.includes(kind) ?? true;
    this.log = new WorkLog(program.bundle, this.facts);
    this.releaseTrap = trapPromises(program.bundle);
  }

  /** Without an origin, the work is none of the job's. */
  during<T>(origin: Origin | undefined, work: () => T): T {
    return this.log.during(origin, work);
  }

  /** For a pipeline's `run`. Work that it leaves behind can still make the mistake of asking for a step or publishing. */
  async conduct(conductor: Conductor, given: PipelineArguments): Promise<Publication[]> {
    try {
      const assertUnshared = await watchSharedState(conductor.pipeline, this.program, { kind: 'run' });
      const publications = await this.during('items', () => conductor.run(given, assertUnshared));
      await this.end({
        pulse() {},
        close() {},
        get fatal() {
          return conductor.mistake;
        },
      });
      if (conductor.mistake) throw conductor.mistake;
      return publications;
    } finally {
      this.close();
    }
  }

  /** Before the first item: a table that is still being loaded gets a moment. */
  async start(waiter: Waiter, sparesFile: boolean): Promise<void> {
    this.sparesFile = sparesFile && !(this.keepsContext && this.facts.lateResults?.loopsTell);
    const { log } = this;
    const deadline = performance.now() + START_MS;
    const floating = (): StartedPromise[] =>
      pendingWork(log, this.facts.sleeps ?? []).length > 0 ? floatingPromises(log) : [];
    // A timer inside `new Promise` is work only if that promise is. One that is due later is a schedule, unless it fills something.
    const isDue = (started: StartedResource): boolean => performance.now() + delayOf(started) < deadline;
    const isSoon = (timer: StartedTimer): boolean =>
      isTimeout(timer) && timer.resource.hasRef() && !servesPromise(timer) && isDue(timer);
    // What a package starts as it is imported, or lets go of, is its own affair.
    const timersOf = (list: 'changing' | 'filling'): StartedTimer[] =>
      this.handlesOf(list)
        .filter(isTimer)
        .filter(({ origin, resource }) => resource.hasRef() && (origin !== 'file' || list === 'filling'));
    // So is one that sets itself again, which would hold up every task until the deadline.
    const firstTurns = new Map<string, number>();
    const isFirst = ({ birth, turn }: StartedTimer): boolean => {
      if (!firstTurns.has(birth!.maker.frame)) firstTurns.set(birth!.maker.frame, turn);
      return firstTurns.get(birth!.maker.frame) === turn;
    };
    const loads = (): Load[] => [
      ...loadsIn(log),
      ...this.handlesOf('filling').flatMap(loadsOfAnswer),
      ...ownTimers(log)
        .filter((timer) => this.factsOfCallback(timer).fills)
        .map(loadOfTimeout),
      ...timersOf('filling').filter(isTimeout).map(loadOfTimeout),
    ];
    const isBusy = async (): Promise<boolean> =>
      (await this.effectsOf(ownTimers(log).filter(isSoon).filter(isFirst))).some((effects) => effects !== 'ends') ||
      timersOf('changing').filter(isTimeout).some(isDue) ||
      floating().length > 0 ||
      loads().length > 0;
    // A request is made only in the next tick.
    await setImmediate();
    await this.waitWhile(waiter, isBusy, deadline);
    this.late = floating();
    // A job that has set a limit with a race means to go on without what has lost it.
    this.lateLoads = performance.now() < deadline || hasLoser(log) ? [] : loads();
    log.beginItems();
  }

  /** Before the last hook, if a call has thrown: its other branches go on through no fault of the job's. */
  async outlast(waiter: Waiter): Promise<void> {
    // Their promises have not been followed, so their timers must not be held against the job.
    this.mayHaveBranches = this.facts.awaitsAll === true;
    await this.waitWhile(waiter, () => this.pending().some(isOfItems), performance.now() + END_MS);
  }

  /** For a job that is right only if its callbacks are called at once. None can then be outstanding after the last item. */
  async assertCalledBack(): Promise<void> {
    await setImmediate();
    const asked = this.log.sockets.asking().length > 0 ? ({ origin: 'items', birth: undefined } as const) : undefined;
    const missed = (await this.workOfItems()) ?? asked;
    if (missed) throw notAwaited('had yet to call back when the job read a variable that its callback sets', missed);
  }

  /** The last hook has emitted or counted, perhaps from variables that the work on the items was to fill. */
  summedUp(): void {
    this.hasSummedUp = !this.facts.lastHooksAreSettled;
  }

  /** After the task's work. Whatever emits or counts from now on fails the attempt. */
  async end(waiter: Waiter): Promise<void> {
    const deadline = performance.now() + END_MS;
    await this.assertNothingMissed();
    await setImmediate();
    await this.assertNothingMissed();
    waiter.close();
    const sleeps = this.keepsContext && this.facts.lateResults?.loopsTell ? [] : undefined;
    // A package that has only queued a task shows that by starting it now.
    const queues = (): StartedResource[] => (this.hasSummedUp ? this.handlesOf('awaited') : []);
    if (queues().length > 0) this.log.newBirths = [];
    const isBusy = async (): Promise<boolean> => {
      const tellers = [...(await this.tellers()), ...queues()];
      // Other intervals would keep starting new work.
      for (const timer of ownTimers(this.log)) if (!isTimeout(timer) && !tellers.includes(timer)) this.pause(timer);
      return (
        this.pending(sleeps).length > 0 || mayCallBack(this.log) || tellers.some((each) => delayOf(each) <= END_MS)
      );
    };
    await this.waitWhile(waiter, isBusy, deadline);
    if (waiter.fatal) return;
    const [left] = this.pending();
    if (left) throw notAwaited(`was still running ${END_MS / 1000} s after its task had ended`, left);
    const birth = this.log.newBirths?.find(({ maker }) => maker.who === 'job');
    const [queued] = birth ? [{ origin: 'after', birth } as const] : queues();
    if (queued) throw notAwaited(DURING_LAST_HOOK, queued, END_IT);
    const [teller] = [...this.pending(sleeps), ...(await this.tellers())];
    if (teller)
      throw notAwaited(
        'could still emit or count, through a timer, a loop, a connection or a process that was left open',
        teller,
        END_IT,
      );
    for (const { origin, resource } of ownTimers(this.log).filter(isTimeout))
      if (resource.hasRef() && (origin !== 'file' || !this.sparesFile)) clearTimeout(resource);
    const missed =
      this.late.find(({ id, isHeard }) => !isHeard && !this.log.promises.has(id)) ??
      this.unawaitedLoads().find((load) => load.hasArrived());
    if (missed) throw notAwaited('ended only after the task had begun without it', missed);
  }

  close(): void {
    this.log.close();
    this.releaseTrap();
    for (const resume of this.paused) resume();
  }

  private factsOfCallback({ resource }: StartedTimer): FunctionFacts {
    return factsOfFunction(this.facts, String(resource._onTimeout));
  }

  private async effectsOf(timers: readonly StartedTimer[]): Promise<FunctionFacts['effects'][]> {
    // A timer that fires while the parser loads has still come too late.
    const callbacks = timers.map(({ resource }) => resource._onTimeout);
    // A definition that a test has made has no file to learn from.
    const parser = this.program.file || timers.length === 0 ? undefined : await import('../../code/facts/effects.js');
    return callbacks.map((callback) => {
      if (callback.name === 'bound abort' || settlesPromise(callback)) return 'ends';
      return parser ? parser.effectsOfText(String(callback)) : factsOfFunction(this.facts, String(callback)).effects;
    });
  }

  private handlesOf(list: (typeof PACKAGE_LISTS)[number]): StartedResource[] {
    return handlesOf(this.facts.lateResults?.[list] ?? [], this.log);
  }

  /** The timers and handles that are not proven unable to emit or count. No turn of theirs can show what a later one would do. */
  private async tellers(): Promise<StartedResource[]> {
    if (!this.keepsContext) return [];
    const own = this.facts.lateResults?.timersTell === false ? [] : ownTimers(this.log);
    const effects = await this.effectsOf(own);
    const telling = own.filter((_, at) => effects[at] === undefined || effects[at] === 'through packages');
    return [...telling.filter(({ resource }) => !resource._destroyed), ...this.handlesOf('telling')];
  }

  /** A later task of a test may need the interval, so it is not cleared. */
  private pause({ id, resource }: StartedTimer): void {
    const { _onTimeout: callback } = resource;
    resource._onTimeout = () => {};
    this.log.resources.delete(id);
    this.paused.push(() => {
      if (!resource._destroyed) resource._onTimeout = callback;
    });
  }

  private pending(sleeps = this.facts.sleeps ?? []): Pending[] {
    const all = [...pendingWork(this.log, sleeps), ...this.unawaitedLoads().filter((load) => load.isUnderWay())];
    const isAnswer = (each: Pending): boolean =>
      this.facts.leavesOnlyAnswers === true && isOfItems(each) && 'parent' in each;
    return all.filter((each) => (each.origin !== 'file' || !this.sparesFile) && !isAnswer(each));
  }

  /** A job that waits for a promise of the first hook's has seen to its loads. */
  private unawaitedLoads(): Load[] {
    return this.log.awaitedEarly ? [] : this.lateLoads;
  }

  private async assertNothingMissed(): Promise<void> {
    if (!this.hasSummedUp) return;
    const { alarms } = this.facts;
    const isLoser = (each: Pending): boolean => isOfItems(each) && !alarms!.includes(each.birth?.maker.position ?? '');
    const [[handle], loser] = [
      this.handlesOf('changing').filter((each) => !isEnding(each)),
      alarms && workAndLosers(this.log).find(isLoser),
    ];
    const work = await this.workOfItems();
    const [missed, advice] = handle ? [handle, END_IT] : work ? [work, AWAIT_IT] : [loser, AWAIT_LOSERS];
    if (missed) throw notAwaited(DURING_LAST_HOOK, missed, advice);
  }

  private async workOfItems(): Promise<Pending | undefined> {
    // If some promise is still waited for, a timer may be there to end a race. Only a file shows what its callback calls.
    const isRacing = !this.facts.alarms && [...this.log.promises.values()].some(({ parent }) => parent);
    const mayEndRace = (timer: StartedTimer): boolean => (isRacing || this.mayHaveBranches) && servesPromise(timer);
    const timeouts = ownTimers(this.log).filter((timer) => isOfItems(timer) && isTimeout(timer) && !mayEndRace(timer));
    const found = this.pending([]).find(isOfItems) ?? this.handlesOf('changing').filter(isTimer).find(isOfItems);
    const effects = await this.effectsOf(timeouts);
    return found ?? timeouts.find((_, at) => !onlyEndsOrResets(effects[at]));
  }

  private async waitWhile(waiter: Waiter, isBusy: () => boolean | Promise<boolean>, deadline: number): Promise<void> {
    for (let delay = POLL_MS; !waiter.fatal && (await isBusy()) && performance.now() < deadline; delay *= 1.2) {
      await sleep(delay);
      waiter.pulse();
    }
  }
}

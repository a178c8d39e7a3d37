import { clearTimeout } from 'node:timers';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import { type CodeFacts, type FunctionFacts, factsOfFunction, onlyEndsOrResets } from '../../code/code-facts.js';
import type { Conductor, PipelineArguments, Publication } from '../../job/conductor.js';
import { factsOf, type JobProgram } from '../../modules/program.js';
import { isDueBy, LentTimers, lastCallOf, pause } from './early-calls.js';
import { type Load, loadOfTimeout, loadsIn } from './loads.js';
import {
  floatingPromises,
  hasLoser,
  mayCallBack,
  ownTimers,
  type Pending,
  pendingWork,
  type StartedTimer,
  timersOfPackages,
} from './pending-work.js';
import { type Origin, type StartedPromise, type Timer, WorkLog } from './work-log.js';

const START_MS = 2000;
const END_MS = 10_000;
const POLL_MS = 5;

interface Waiter {
  readonly fatal: unknown;
  pulse(): void;
  close(): void;
}

const isOfItems = ({ origin }: Pending): boolean => origin === 'items';

const servesPromise = ({ birth }: StartedTimer): boolean =>
  birth!.maker.isInPromise || birth!.maker.through.includes('node:timers/promises');

/** As the callback of a sleep does. Whoever waits for that is among the promises. */
const settlesPromise = (callback: Timer['_onTimeout']): boolean =>
  callback.name === '' && String(callback).endsWith('{ [native code] }');

function notAwaited(what: string, { birth }: Pending): MaptallyError {
  // The frame gives the failure its line of the job's code.
  const cause = Object.assign(new Error(), { stack: `Error\n${birth?.maker.frame ?? ''}` });
  return new MaptallyError('MISUSE', phrase`Work that the job did not await ${plain(what)}.`, {
    advice: phrase`Await every promise that the job starts: use for…of or Promise.all in place of forEach. Await a stream with finished or pipeline from node:stream/promises. Work that outlasts a call can be awaited in afterMap or afterReduce. If it does not matter, clear or unref its timeout, or close the package that has set it.`,
    cause,
  });
}

/** Sees to it that no task succeeds without the results of work that its job started and did not await. */
export class LeftWork {
  private readonly log: WorkLog;
  private readonly facts: CodeFacts;
  /** What the file or the first hook started, and what was still going on when the first item came. */
  private late: StartedPromise[] = [];
  private lateLoads: Load[] = [];
  /** Where the timers were set that have had their last call. */
  private readonly called = new Set<string>();
  /** Each lets an interval go on. */
  private readonly paused: (() => void)[] = [];
  private mayHaveBranches = false;
  private hasSummedUp = false;
  /** Whether the other phase has a hook that may end what the job's file has started. */
  private sparesFile = false;

  constructor(private readonly program: JobProgram) {
    this.facts = factsOf(program);
    this.log = new WorkLog(program.bundle, this.facts);
  }

  /** Without an origin, the work is none of the job's. */
  during<T>(origin: Origin | undefined, work: () => T): T {
    return this.log.during(origin, work);
  }

  /** For a pipeline's `run`. Work that it leaves behind can still make the mistake of asking for a step or publishing. */
  async conduct(conductor: Conductor, given: PipelineArguments): Promise<Publication[]> {
    try {
      const publications = await this.during('items', () => conductor.run(given));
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
    this.sparesFile = sparesFile;
    const { log } = this;
    const deadline = performance.now() + START_MS;
    const floating = (): StartedPromise[] =>
      pendingWork(log, this.facts.sleeps ?? []).length > 0 ? floatingPromises(log) : [];
    // A timer inside `new Promise` is work only if that promise is. One that is due later is a schedule, unless it fills something.
    const isSoon = (timer: StartedTimer): boolean =>
      timer.resource._repeat === null && !servesPromise(timer) && isDueBy(deadline)(timer);
    // So is one that sets itself again, which would hold up every task until the deadline.
    const firstTurns = new Map<string, number>();
    const isFirst = ({ birth, turn }: StartedTimer): boolean => {
      if (!firstTurns.has(birth!.maker.frame)) firstTurns.set(birth!.maker.frame, turn);
      return firstTurns.get(birth!.maker.frame) === turn;
    };
    const loads = (): Load[] => [
      ...loadsIn(log),
      ...ownTimers(log)
        .filter((timer) => this.factsOfCallback(timer).fills)
        .map(loadOfTimeout),
      ...this.timersOfPackagesIf('leavesFilling').map(loadOfTimeout),
    ];
    const isBusy = async (): Promise<boolean> =>
      (await this.effectsOf(ownTimers(log).filter(isSoon).filter(isFirst))).some((effects) => effects !== 'ends') ||
      this.timersOfPackagesIf('leavesCallbacks').some(isDueBy(deadline)) ||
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
    const lent = new LentTimers(deadline);
    const isBusy = (): boolean =>
      this.pending().length > 0 ||
      mayCallBack(this.log) ||
      this.timersOfPackagesIf('leavesCallbacks').some((timer) => lent.isWorthWaiting(timer));
    for (;;) {
      // Intervals would keep starting new work.
      const intervals = this.stop(({ resource }) => resource._repeat !== null);
      await this.waitWhile(waiter, isBusy, deadline);
      if (waiter.fatal) return;
      const [left] = this.pending();
      if (left) throw notAwaited(`was still running ${END_MS / 1000} s after its task had ended`, left);
      const hurried = lent.hurry(this.timersOfPackagesIf('lendsCallbacks'));
      const calls = [...intervals, ...this.stop(() => true), ...hurried];
      if (calls.length === 0) break;
      for (const call of calls) this.during('after', call);
      await (hurried.length > 0 ? sleep(POLL_MS) : setImmediate());
    }
    const missed =
      this.late.find(({ id, isHeard }) => !isHeard && !this.log.promises.has(id)) ??
      this.unawaitedLoads().find((load) => load.hasArrived());
    if (missed) throw notAwaited('ended only after the task had begun without it', missed);
  }

  close(): void {
    this.log.close();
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

  /** An early call would do harm if the timer is an alarm or a clean-up, so it needs a reason. */
  private mayHaveResults(timer: StartedTimer): boolean {
    const { effects } = this.factsOfCallback(timer);
    return effects === undefined || (effects === 'through packages' && timer.resource._idleTimeout <= END_MS);
  }

  /** Without such a fact, they call none of the job's code. What a package starts as it is imported is its own affair. */
  private timersOfPackagesIf(fact: 'lendsCallbacks' | 'leavesCallbacks' | 'leavesFilling'): StartedTimer[] {
    return this.facts[fact]
      ? timersOfPackages(this.log).filter(({ origin }) => origin !== 'file' || fact === 'leavesFilling')
      : [];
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
    const missed = this.hasSummedUp && (await this.workOfItems());
    if (missed) throw notAwaited('was still running when the last hook gave its results', missed);
  }

  private async workOfItems(): Promise<Pending | undefined> {
    // If some promise is still waited for, a timer may be there to end a race.
    const isWaiting = this.mayHaveBranches || [...this.log.promises.values()].some(({ parent }) => parent);
    const mayEndRace = (timer: StartedTimer): boolean => isWaiting && servesPromise(timer);
    const timeouts = ownTimers(this.log).filter(
      (timer) => isOfItems(timer) && timer.resource._repeat === null && !mayEndRace(timer),
    );
    const found = this.pending([]).find(isOfItems) ?? this.timersOfPackagesIf('leavesCallbacks').find(isOfItems);
    const effects = await this.effectsOf(timeouts);
    return found ?? timeouts.find((_, at) => !onlyEndsOrResets(effects[at]));
  }

  /**
   * Stops timers, and returns their last calls, which show whether they had anything left to emit. A timer that sets
   * itself again is called only once.
   */
  private stop(isChosen: (timer: StartedTimer) => boolean): (() => void)[] {
    const isSpared = ({ origin, resource }: StartedTimer): boolean =>
      origin === 'file' && this.sparesFile && resource._repeat === null;
    const timers = ownTimers(this.log).filter((timer) => isChosen(timer) && !isSpared(timer));
    const calls = timers
      .filter(({ birth }) => !this.called.has(birth!.maker.frame))
      .filter((timer) => this.mayHaveResults(timer))
      .map(lastCallOf);
    for (const { id, resource, birth } of timers) {
      this.called.add(birth!.maker.frame);
      this.log.resources.delete(id);
      if (resource._repeat === null) clearTimeout(resource);
      else this.paused.push(pause(resource));
    }
    return calls;
  }

  private async waitWhile(waiter: Waiter, isBusy: () => boolean | Promise<boolean>, deadline: number): Promise<void> {
    for (let delay = POLL_MS; !waiter.fatal && (await isBusy()) && performance.now() < deadline; delay *= 1.2) {
      await sleep(delay);
      waiter.pulse();
    }
  }
}

import { getAt } from '../../../base/counters/by-counter.js';
import type { CounterName } from '../../../base/counters/counter-name.js';
import { counterLabel } from '../../../base/counters/counter-name.js';
import type { Integer } from '../../../base/counters/integer.js';
import { addIntegers, asSafeNumber } from '../../../base/counters/integer.js';
import { isSkippable, MaptallyError, misuse } from '../../../base/errors/maptally-error.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import type { StatisticKind } from '../../../tracker/report/evidence.js';
import type { Attempt } from '../../attempt/attempt.js';
import { amountOf } from '../../attempt/counter-cells.js';
import { type Effect, EffectLog } from '../../attempt/effect-log.js';
import { checkedValue } from '../../attempt/statistic-cells.js';
import type { Counter, MapContext, TaskContext } from '../../job/context.js';
import { Bytes } from '../../shuffle/encoding/bytes.js';
import { readValue, writeValue } from '../../shuffle/encoding/value-codec.js';
import type { Actions } from '../actions.js';
import type { Source } from './map-context.js';
import { RecordContext } from './map-context.js';

type CounterAsked = [group: string, name: string];
type StatisticAsked = [kind: StatisticKind, ...Parameters<TaskContext[StatisticKind]>];

/** How a call's effects land on its task's context. The value of each is the arguments that the job gave. */
export interface CallEffects {
  emit: Effect<Parameters<Actions['emit']>>;
  write: Effect<Parameters<Actions['write']>>;
  reject: Effect<Parameters<Actions['reject']>>;
  /** Even asking for a counter or a statistic lists it. */
  count: Effect<[asked: CounterAsked, by?: number | bigint]>;
  measure: Effect<[asked: StatisticAsked, value: unknown]>;
}

export const callEffects = (ctx: MapContext<unknown, unknown>): CallEffects => ({
  emit: { land: (pair) => ctx.emit(...pair) },
  write: { land: (written) => ctx.write(...written) },
  reject: { land: (cause) => ctx.reject(...cause) },
  count: { land: ([asked, by]) => (by === undefined ? ctx.counter(...asked) : ctx.counter(...asked).increment(by)) },
  measure: { land: ([[kind, group, name, options], value]) => ctx[kind](group, name, options).add(value as never) },
});

/** What a call needs of its task. */
export interface CallSite {
  attempt: Attempt;
  ctx: MapContext<unknown, unknown>;
  effects: CallEffects;
  /** Throws what emitting or writing this would throw, and leaves no trace. */
  tryOut(output: unknown, key: unknown, value: unknown): void;
}

const scratch = new Bytes(1024);

/** The job may change an object after it has emitted it. */
export function copyOfValue(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  scratch.length = 0;
  scratch.forgetText();
  writeValue(scratch, value);
  return readValue(scratch, 0);
}

/** The scope of one call of `map` among many that are under way. Its effects wait in its own log until its turn comes. */
export class CallScope {
  readonly ctx: MapContext<unknown, unknown>;
  /** A mistake that must end the attempt even if the job catches it. */
  fatal: MaptallyError | undefined;
  readonly log = new EffectLog();
  private readonly increments = new Map<string, Integer>();
  private ending: 'returned' | 'threw' | undefined;

  constructor(
    private readonly site: CallSite,
    source: Source,
  ) {
    const { ctx, effects, tryOut } = site;
    this.log.open();
    const actions: Actions = {
      emit: (...pair) => this.defer('emit', pair, effects.emit, () => tryOut(undefined, pair[0], pair[1])),
      write: (...written) =>
        this.defer('write', written, effects.write, () => tryOut(String(written[0]), written[1], undefined)),
      reject: (counter, reason) => {
        this.assertOpen('reject');
        const text = reason === undefined ? undefined : String(reason);
        this.log.add(effects.reject, [counter, text]);
      },
      counter: (...asked: unknown[]) => this.counter(asked as CounterAsked),
      distribution: (...asked) => this.statistic('distribution', asked),
      distinct: (...asked) => this.statistic('distinct', asked),
    };
    this.ctx = new RecordContext(ctx, actions, () => source);
  }

  end(how: 'returned' | 'threw'): void {
    this.ending = how;
  }

  private defer<Args extends unknown[]>(action: string, given: Args, effect: Effect<Args>, tryOut: () => void): void {
    this.assertOpen(action);
    try {
      if (!this.ending) tryOut();
      this.log.add(effect, given.map(copyOfValue) as Args);
    } catch (error) {
      if (error instanceof MaptallyError && !isSkippable(error.code)) this.fatal ??= error;
      throw error;
    }
    this.site.attempt.pulse();
  }

  private counter(asked: CounterAsked): Counter & CounterName {
    this.assertOpen('counter');
    const { effects, attempt } = this.site;
    const [first, second] = asked as unknown[];
    const counter = (
      typeof first === 'object' && first !== null ? first : { group: first, name: second }
    ) as CounterName;
    const label = JSON.stringify([counter.group, counter.name]);
    this.log.add(effects.count, [asked]);
    const value = (): Integer =>
      addIntegers(getAt(attempt.counters.ofWork(), counter) ?? 0, this.increments.get(label) ?? 0);
    return {
      group: counter.group,
      name: counter.name,
      increment: (by = 1) => {
        this.assertOpen('increment');
        this.increments.set(label, addIntegers(this.increments.get(label) ?? 0, amountOf(counter, by)));
        this.log.add(effects.count, [asked, by]);
        attempt.pulse();
      },
      get taskValue() {
        return asSafeNumber(value(), counterLabel(counter), 'exactTaskValue');
      },
      get exactTaskValue() {
        return BigInt(value());
      },
    };
  }

  private statistic(kind: StatisticKind, asked: Parameters<TaskContext[StatisticKind]>): { add(value: unknown): void } {
    this.assertOpen(kind);
    const [group, name] = asked;
    const { measure } = this.site.effects;
    this.log.add(measure, [[kind, ...asked], null]);
    const adding: Effect<[unknown]> = { land: ([value]) => measure.land([[kind, ...asked], value]) };
    return { add: (value) => this.defer('add', [value], adding, () => checkedValue({ kind, group, name }, value)) };
  }

  private assertOpen(action: string): void {
    // One branch of a Promise.all goes on after another has failed. Nothing of such a call lands, so that does no harm.
    if (this.ending !== 'returned') return;
    this.site.attempt.assertOpen(action);
    const error = misuse(
      phrase`The job called ${plain(action)} after its function had returned.`,
      phrase`Await all the work that a call starts, and take each counter from that call's own ctx.`,
    );
    throw this.site.attempt.escalate(error);
  }
}

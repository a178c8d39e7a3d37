import { builtInGroupNamed } from '../../base/counters/built-in.js';
import { assertValidName, type CounterName, counterLabel } from '../../base/counters/counter-name.js';
import { invalidValue, misuse } from '../../base/errors/maptally-error.js';
import { LIMITS } from '../../base/settings/limits.js';
import { DistributionSketch } from '../../base/statistics/distribution-sketch.js';
import type { Identity } from '../../base/statistics/identity.js';
import { shortIdentityOf, VarietySketch } from '../../base/statistics/variety-sketch.js';
import { type Phrase, phrase, plain } from '../../base/text/phrase.js';
import { describeValue, detached } from '../../base/text/printable.js';
import type { Extreme, StatisticKind, StatisticShare } from '../../tracker/report/evidence.js';
import type { Place } from '../../tracker/report/report.js';
import { STATISTIC_NOUNS, tooManyStatistics } from '../../tracker/report/statistic-totals.js';
import type { StatisticOptions } from '../job/context.js';
import type { Attempt } from './attempt.js';
import type { CounterCells } from './counter-cells.js';
import type { Effect } from './effect-log.js';

interface Sketch {
  add(value: Identity): void;
  addMany(value: Identity, times: number): void;
  state(): string;
}

type Named = CounterName & { kind: StatisticKind };

const titleOf = (named: Named): Phrase => plain(`The ${STATISTIC_NOUNS[named.kind]} ${counterLabel(named)}`);

/** A value as its sketch takes it, or null for none. Throws for one that would give a wrong figure. */
export function checkedValue(named: Named, value: unknown): Identity | null {
  if (value === null) return null;
  if (named.kind === 'distinct' && value !== undefined) return shortIdentityOf(value);
  if (typeof value === 'number' && Number.isFinite(value)) return value + 0;
  if (typeof value === 'bigint' && Number.isSafeInteger(Number(value))) return Number(value);
  const advice =
    typeof value === 'bigint'
      ? phrase`Past 2^53 it would be rounded. If that will do, pass Number(value).`
      : phrase`Pass ${plain(named.kind === 'distinct' ? 'a key' : 'a finite number')}, or null for none.`;
  throw invalidValue(phrase`${titleOf(named)} cannot take ${describeValue(value)}.`, advice);
}

const lateValue = (named: Named) => (): Error =>
  misuse(
    phrase`${titleOf(named)} was added to while a call that then threw was waiting, and not through that call's ctx. Skipping could take back a value that belongs to another record.`,
    phrase`Await all the work that a call starts, and take it from that call's own ctx.`,
  );

/** A distribution or a distinct count inside one attempt. A sketch cannot forget, so values reach it through the log of effects. */
export class StatisticCell implements Effect<Identity | null> {
  /** False while only skipped records have asked for it. */
  listed = false;
  /** False once the job has asked for it without `reveal`. */
  revealed = true;
  least: Extreme | undefined = undefined;
  greatest: Extreme | undefined = undefined;
  outermost: Extreme[] | undefined = undefined;
  readonly hiding: Effect = {
    land: () => {
      this.revealed = false;
    },
  };
  private readonly sketch: Sketch;

  constructor(
    readonly kind: StatisticKind,
    readonly group: string,
    readonly name: string,
    private readonly cells: StatisticCells,
  ) {
    this.sketch = kind === 'distribution' ? new DistributionSketch() : new VarietySketch();
  }

  add(value: unknown): void {
    this.cells.add(this, value, false);
  }

  /** For a profile, which gathers equal values first, takes none back, and finds `least`, `greatest` and `outermost` itself. */
  addMany(value: unknown, times: number): void {
    this.sketch.addMany(checkedValue(this, value)!, times);
  }

  get currentPlace(): Place | undefined {
    return this.cells.attempt.currentPlace();
  }

  /** Null only lists it. */
  land(value: Identity | null): void {
    this.listed = true;
    if (value === null) return;
    this.sketch.add(value);
    if (this.kind === 'distribution') this.noteExtremes(value as number);
  }

  share(masks: boolean): StatisticShare {
    const { kind, group, name, least, greatest, outermost, revealed } = this;
    return {
      kind,
      group,
      name,
      least,
      greatest,
      outermost,
      state: this.sketch.state(),
      masked: (masks && !revealed) || undefined,
    };
  }

  private noteExtremes(value: number): void {
    const { least, greatest } = this;
    if (least !== undefined && value >= least.value && value <= greatest!.value) return;
    const extreme = { value, place: this.cells.sampling ? this.currentPlace : undefined };
    if (least === undefined || value < least.value) this.least = extreme;
    if (greatest === undefined || value > greatest.value) this.greatest = extreme;
  }
}

/** The distributions and distinct counts of one attempt. It is made when the job first asks for one. */
export class StatisticCells {
  private readonly byGroup = {
    distribution: new Map<string, Map<string, StatisticCell>>(),
    distinct: new Map<string, Map<string, StatisticCell>>(),
  };
  private readonly all: StatisticCell[] = [];

  constructor(
    readonly attempt: Attempt,
    /** They know whether calls are under way. */
    private readonly counters: Pick<CounterCells, 'suspended' | 'refusesIncrements'>,
    readonly sampling: boolean,
  ) {}

  find(kind: StatisticKind, group: string, name: string, options: StatisticOptions | undefined): StatisticCell {
    const cell = this.byGroup[kind].get(group)?.get(name) ?? this.create(kind, group, name);
    const { effects } = this.attempt;
    if (!cell.listed) effects.add(cell, null);
    if (cell.revealed && options?.reveal !== true) effects.add(cell.hiding, undefined);
    return cell;
  }

  /** `isOwn` says that it is certainly the work of the call at hand. */
  add(cell: StatisticCell, given: unknown, isOwn: boolean): void {
    const { attempt, counters } = this;
    attempt.assertOpen('add');
    if (counters.refusesIncrements) {
      const problem = phrase`${titleOf(cell)} was added to while calls of map were under way, and not through the ctx of one of them.`;
      throw attempt.escalate(misuse(problem, phrase`With concurrency or retry, take it from that call's own ctx.`));
    }
    const value = this.checked(cell, given);
    const { effects } = attempt;
    effects.add(cell, value, typeof value === 'string' ? value.length : 0);
    if (counters.suspended && effects.isOpen && !isOwn) effects.doubt = lateValue(cell);
    attempt.pulse();
  }

  shares(): StatisticShare[] {
    const { masks, distrust } = this.attempt.masker;
    const listed = this.all.filter(({ listed }) => listed);
    return listed.map((cell) => cell.share(cell.kind === 'distinct' ? distrust.hidesValues : masks));
  }

  private checked(cell: StatisticCell, given: unknown): Identity | null {
    try {
      return checkedValue(cell, given);
    } catch (error) {
      throw this.attempt.escalate(error);
    }
  }

  private create(kind: StatisticKind, group: string, name: string): StatisticCell {
    try {
      if (typeof group !== 'string' || typeof name !== 'string')
        throw misuse(phrase`ctx.${plain(kind)} takes a group and a name, both as strings.`);
      assertValidName(group, 'group');
      assertValidName(name, 'name');
      if (builtInGroupNamed(group)) throw misuse(plain(`${group} is a built-in group.`), phrase`Choose another name.`);
      if (this.all.filter((cell) => cell.kind === kind).length >= LIMITS.statistics) throw tooManyStatistics(kind);
    } catch (error) {
      throw this.attempt.escalate(error);
    }
    const cell = new StatisticCell(kind, detached(group), detached(name), this);
    const groups = this.byGroup[kind];
    groups.set(cell.group, (groups.get(group) ?? new Map()).set(cell.name, cell));
    this.all.push(cell);
    return cell;
  }
}

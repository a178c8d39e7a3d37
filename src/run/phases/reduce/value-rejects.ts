import { inspect } from 'node:util';
import { counterLabel } from '../../../base/counters/counter-name.js';
import { HIDDEN } from '../../../base/text/phrase.js';
import type { Origin } from '../../../tracker/quarantine/rejects-file.js';
import type { Cause } from '../../../tracker/report/report.js';
import type { Attempt } from '../../attempt/attempt.js';
import type { Effect } from '../../attempt/effect-log.js';
import { shownAs } from '../../attempt/masker.js';
import { jsonText } from '../../formats/text/value-text.js';
import { isJoin, type Job } from '../../job/job.js';
import type { Pair } from '../../shuffle/encoding/pair.js';
import type { Groups } from '../../shuffle/sorting/groups.js';
import { keyText } from '../folding.js';
import { EmittingRecords } from './emitting-records.js';
import { withoutInput } from './null-keys.js';
import { keyOfPair, NO_RECORD, sourceIndexOf, sourceLineOf, sourceOffsetOf, valueOfPair } from './pair-source.js';
import type { ValueLoop } from './value-loops.js';

/** So many rejected values of one group can still get another cause before they are written. */
const MOST_OPEN = 65_536;

/** A value on its way to the quarantine. */
interface KeptValue {
  key: string;
  json: string;
  source?: { index: number; offset: number; line: number } | undefined;
  causes: Cause[];
}

/** The ordinals of one side's values. */
class OrdinalSet {
  private bits = new Uint8Array(16);

  /** Returns whether it is new. */
  add(ordinal: number): boolean {
    const [at, bit] = [Math.floor(ordinal / 8), 1 << (ordinal % 8)];
    if (at >= this.bits.length) this.bits = new Uint8Array(Buffer.concat([this.bits], 2 * at));
    const isNew = (this.bits[at]! & bit) === 0;
    this.bits[at]! |= bit;
    return isNew;
  }
}

/** The values that a reducer rejects or skips. Each is counted and kept once, however often it is read. */
export class ValueRejects {
  /** How many were rejected. */
  records = 0;
  /** In a join: how many of each input's values have been kept. */
  readonly byInput = new Map<string, number>();
  readonly emitters = new EmittingRecords();
  /** Of the group at hand: what each side has had rejected, for any counter and for each. */
  private readonly seen = new Map<string, OrdinalSet>();
  private readonly open = new Map<string, KeptValue>();
  private origin: Origin | undefined;
  private readonly rejection: Effect<KeptValue> = {
    land: (value) => {
      this.records++;
      this.keep(value);
    },
  };

  constructor(
    private readonly attempt: Attempt,
    private readonly job: Job,
  ) {}

  /** Returns false if the value already has this counter among its causes. */
  add({ side, ordinal, pair }: ValueLoop, groups: Groups, cause: Cause): boolean {
    const isNewTo = (set: string): boolean => {
      if (!this.seen.has(set)) this.seen.set(set, new OrdinalSet());
      return this.seen.get(set)!.add(ordinal);
    };
    const counter = { group: cause.counter.group, name: cause.counter.name };
    if (!isNewTo(`${side} ${counterLabel(counter)}`)) return false;
    if (this.open.size >= MOST_OPEN) this.stageOpen();
    const id = `${side} ${ordinal}`;
    if (isNewTo(`${side}`)) this.open.set(id, this.describe(pair!, groups, []));
    this.open.get(id)?.causes.push({ ...cause, counter });
    return true;
  }

  endGroup(): void {
    if (this.seen.size === 0) return;
    this.stageOpen();
    this.seen.clear();
  }

  /** For a group that is skipped, whose values are all kept for that reason alone. */
  dropGroup(): void {
    this.open.clear();
    this.seen.clear();
  }

  keepWhole(groups: Groups, cause: Cause): void {
    for (; groups.hasValue; groups.pass()) this.keep(this.describe(groups.pair, groups, [cause]));
  }

  private stageOpen(): void {
    for (const value of this.open.values()) this.attempt.effects.add(this.rejection, value, value.json.length);
    this.open.clear();
  }

  private describe(pair: Pair, groups: Groups, causes: Cause[]): KeptValue {
    const joins = isJoin(this.job);
    const key = joins ? withoutInput(keyOfPair(pair), this.job.groupPrefix) : keyOfPair(pair);
    const json = `{"key":${anyJson(key)},"value":${anyJson(valueOfPair(pair))}}\n`;
    const source = joins
      ? { index: sourceIndexOf(pair), offset: sourceOffsetOf(pair), line: sourceLineOf(pair) }
      : undefined;
    return { key: shownAs('key', keyText(groups.key())).key!, json, source, causes };
  }

  private keep({ key: shownKey, json, source, causes }: KeptValue): void {
    const { masker, files, spec } = this.attempt;
    // A mask knows the form of a record, not that of a pair.
    const { hidesValues } = masker.distrust;
    const shown = hidesValues ? HIDDEN : masker.log(json);
    const masked = shown === json ? undefined : shown.trimEnd();
    const [key, from] = [hidesValues ? HIDDEN : masker.log(shownKey), source && spec.sources[source.index]];
    const emittedFrom = source?.offset === NO_RECORD ? undefined : from?.file;
    const { index, offset = 0, line = 0 } = source ?? {};
    if (this.origin?.key !== key || this.origin.emittedFrom !== emittedFrom || this.origin.source !== index)
      this.origin = { key, emittedFrom, source: index, byRow: from?.byRow, encoding: 'utf-8', heading: '' };
    files.rejects.add({ origin: this.origin, causes, offset, line, raw: Buffer.from(json), masked });
    if (emittedFrom !== undefined) this.emitters.add({ origin: this.origin, causes, offset, line }, shown);
    if (from) this.byInput.set(from.input, (this.byInput.get(from.input) ?? 0) + 1);
  }
}

/** What JSON cannot hold, such as NaN, may be just what made the group fail. */
function anyJson(value: unknown): string {
  try {
    return jsonText(value);
  } catch {
    return JSON.stringify(
      inspect(value, {
        depth: null,
        maxArrayLength: null,
        maxStringLength: null,
        breakLength: Number.POSITIVE_INFINITY,
      }),
    );
  }
}

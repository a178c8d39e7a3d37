import { isUserGroup } from '../../base/counters/built-in.js';
import type { Integer } from '../../base/counters/integer.js';
import { type MaptallyError, misuse } from '../../base/errors/maptally-error.js';
import { detached, quote } from '../../base/text/printable.js';
import { PROPERTY } from '../../hadoop/streaming-properties.js';
import type { Attempt } from '../attempt/attempt.js';
import { type CounterCell, CounterCells } from '../attempt/counter-cells.js';
import { type ByteText, fromByteText } from './options/byte-text.js';
import { javaTrim, parseCounterLine } from './options/counter-line.js';

const STATUS_CHARACTERS = 512;
/** Commands repeat a few lines millions of times, so the meaning of this many is remembered. */
const MOST_KNOWN_LINES = 10_000;
const LONGEST_KNOWN_LINE = 300;
/** A shell's `set -x` echoes each line after a plus sign, which is no mistake. */
const SHELL_TRACE = /^\++ /;
const IF_NO_COUNTER = `If it is not meant as one, give the job's own lines another prefix with -D ${PROPERTY.reporterPrefix}=PREFIX.`;

interface Increment {
  cell: CounterCell;
  amount: Integer;
}

/** Acts on the `reporter:` lines of an attempt's commands. A count that Hadoop would lose in silence fails the job. */
export class Reporter {
  readonly #cells: CounterCells;
  readonly #counterPrefix: ByteText;
  readonly #statusPrefix: ByteText;
  readonly #known = new Map<ByteText, Increment>();

  constructor(
    private readonly attempt: Attempt,
    private readonly prefix: ByteText,
  ) {
    this.#cells = new CounterCells(attempt, { sampling: false, staging: false });
    this.#counterPrefix = `${prefix}counter:`;
    this.#statusPrefix = `${prefix}status:`;
    attempt.counters.trackValues((values) => this.#cells.addValuesTo(values));
  }

  isCounterLine(line: ByteText): boolean {
    return line.startsWith(this.#counterPrefix);
  }

  /** Takes a line of standard error. Returns false if it is for the log. */
  take(line: ByteText): boolean {
    if (this.isCounterLine(line)) {
      const increment = this.#known.get(line) ?? this.#learn(line);
      increment?.cell.increment(increment.amount);
      return increment !== undefined;
    }
    if (line.startsWith(this.#statusPrefix)) {
      const status = fromByteText(javaTrim(line.slice(this.#statusPrefix.length)));
      this.attempt.heartbeat.setStatus(this.attempt.masker.log(status).slice(0, STATUS_CHARACTERS));
      return true;
    }
    const counterAt = line.indexOf(this.#counterPrefix);
    if (counterAt > 0 && !SHELL_TRACE.test(line) && this.#isWholeCounter(line.slice(counterAt)))
      throw this.#uncounted(line, 'other text comes first', `Start it on a line of its own. ${IF_NO_COUNTER}`);
    if (!line.startsWith(this.prefix)) return false;
    const rest = line.slice(this.prefix.length);
    if (!('fault' in parseCounterLine(rest.slice(rest.indexOf(':') + 1))))
      throw this.#uncounted(
        line,
        'it lacks the word counter',
        `Write ${fromByteText(this.#counterPrefix)}GROUP,NAME,AMOUNT. ${IF_NO_COUNTER}`,
      );
    this.warn('A reporter line is neither a counter nor a status', line);
    return false;
  }

  /** Refuses a counter line among these lines of standard output, where it would become data. */
  inspectOutput(lines: readonly ByteText[]): void {
    const stray = lines.find((line) => this.isCounterLine(line) && this.#isWholeCounter(line));
    if (stray)
      throw this.#uncounted(stray, 'it went to standard output', `Write it to standard error. ${IF_NO_COUNTER}`);
  }

  warn(cause: string, example: ByteText): void {
    const { attempt } = this;
    if (attempt.evidence.warnings?.[cause]) return;
    attempt.warn(cause, `${cause}: ${this.#shown(example)}`);
  }

  #shown(line: ByteText): string {
    return quote(this.attempt.masker.log(fromByteText(line)));
  }

  #isWholeCounter(line: ByteText): boolean {
    return !('fault' in parseCounterLine(line.slice(this.#counterPrefix.length)));
  }

  #uncounted(line: ByteText, reason: string, advice: string): MaptallyError {
    return misuse(`The counter line ${this.#shown(line)} cannot be counted, because ${reason}.`, advice);
  }

  #learn(line: ByteText): Increment | undefined {
    const parsed = parseCounterLine(line.slice(this.#counterPrefix.length));
    if ('fault' in parsed) {
      const form = `${fromByteText(this.#counterPrefix)}GROUP,NAME,AMOUNT`;
      throw this.#uncounted(line, parsed.fault, `Write ${form}, with a whole amount and no other comma.`);
    }
    if (!isUserGroup(parsed.group))
      return void this.warn('A counter line was dropped, because its group is built in', line);
    const cell = this.#cells.create({ group: fromByteText(parsed.group), name: fromByteText(parsed.name) });
    const increment = { cell, amount: parsed.amount };
    if (this.#known.size < MOST_KNOWN_LINES && line.length <= LONGEST_KNOWN_LINE)
      this.#known.set(detached(line), increment);
    return increment;
  }
}

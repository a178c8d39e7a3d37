import type { DoubtfulCell } from './doubtful-cells.js';
import { hasOnlyFraction } from './intent.js';
import { hasNewNumbers, isSameLeaf, leafName, leavesOf, valueAt } from './places.js';
import type { Run, Runs } from './runs.js';
import { blames, type Finding, tryCell } from './trial.js';

/** Keys can be data. Past this many, new ones share their findings. */
const MOST_KNOWN = 20_000;
/** The first elements of a list may each have a schema of their own. */
const LONGEST_TUPLE = 32;
/** A cell that goes into more leaves than this is a number wherever it goes. */
const MOST_LEAVES = 16;
const OTHER_KEYS = Symbol('other keys');
const END_OF_PATH = Symbol('end of path');
const REFUSED = 'refused';

interface Known {
  /** A cell can be a number in some records and not in others, and can go into different leaves. */
  asNumber: Finding[];
  otherwise: Finding | undefined;
  /** It is a tree, so that a look-up makes no string. */
  below: Map<unknown, Known>;
}

const nothingKnown = (): Known => ({ asNumber: [], otherwise: undefined, below: new Map() });

/** A schema may read some marks itself and not others. */
const marksOf = (written: unknown): unknown =>
  typeof written === 'string' ? written.replace(/[\da-f]/gi, '').slice(0, 2) : written === true;

/**
 * How one schema reads the doubtful cells of its records. A field is tried when it is first in doubt. Where a transform
 * hides what becomes of it, that may depend on the rest of the record, so one more run checks all such cells together.
 */
export class CellReadings {
  readonly #root = nothingKnown();
  #size = 0;
  /** The leaves that change in such a check without a number behind it, as an id or the length of a text does. */
  readonly #harmless = new Set<string>();
  /** The top fields that have made no difference in some record. */
  readonly idleFields = new Set<string>();

  /** The cells that the schema has read as numbers in this run. */
  *numbersAmong(cells: readonly DoubtfulCell[], run: Run, record: unknown): Runs<Map<DoubtfulCell, Finding>> {
    const { outcome } = run;
    const numbers = new Map<DoubtfulCell, Finding>();
    const unsure = new Map<DoubtfulCell, Finding>();
    const value = outcome.issues ? undefined : outcome.value;
    let computes: boolean | undefined;
    let names: Set<string> | undefined;
    const fits = ({ leaf }: Finding): boolean => {
      if (leaf === undefined) return true;
      names ??= new Set([...leavesOf(value)].map((entry) => leafName(...entry)));
      return names.has(leaf);
    };
    for (const cell of cells) {
      const made = valueAt(value, cell.path);
      const known = this.#knownOf(cell, run, made);
      const earlier = known.asNumber.find(fits) ?? known.otherwise;
      const finding = earlier ?? (yield* this.#learn(known, cell, run));
      let isSure = !earlier || finding.other === undefined || outcome.issues !== undefined;
      if (!isSure && finding.readsAs === 'text' && typeof made !== 'number') {
        computes ??= hasNewNumbers(value, record);
        isSure = !computes;
      }
      if (!isSure) unsure.set(cell, finding);
      else if (finding.readsAs === 'number') numbers.set(cell, finding);
    }
    if (unsure.size > 0) yield* this.#check(unsure, run, numbers);
    return numbers;
  }

  /** Puts another number in all the cells at once. Only if that changes what it has not changed before are they tried anew. */
  *#check(unsure: Map<DoubtfulCell, Finding>, run: Run, numbers: Map<DoubtfulCell, Finding>): Runs<void> {
    const { value } = run.outcome as { value: unknown };
    const other = yield run.with([...unsure].map(([cell, finding]) => [cell, finding.other]));
    const moved = new Set(other.issues ? [REFUSED] : []);
    if (!other.issues) {
      const leaves = leavesOf(other.value);
      for (const [place, leaf] of leavesOf(value))
        if (!isSameLeaf(leaves.get(place), leaf)) moved.add(leafName(place, leaf));
    }
    const explained = new Set<string>();
    for (const [cell, finding] of unsure) {
      if (finding.leaf === undefined || !(other.issues || moved.has(finding.leaf))) continue;
      numbers.set(cell, finding);
      explained.add(finding.leaf);
      unsure.delete(cell);
    }
    const news = [...moved].filter((name) => !explained.has(name) && !this.#harmless.has(name));
    if (news.length === 0 || this.#harmless.size > MOST_KNOWN) return;
    const tried = new Map<Known, Finding>();
    for (const cell of unsure.keys()) {
      const known = this.#knownOf(cell, run, valueAt(value, cell.path));
      // The elements of a list are tried until one shows a number.
      const before = tried.get(known);
      const finding = before?.readsAs === 'number' ? before : yield* this.#learn(known, cell, run);
      tried.set(known, finding);
      if (finding.readsAs === 'number') numbers.set(cell, finding);
    }
    if ([...tried.values()].every(({ readsAs }) => readsAs !== 'number'))
      for (const name of news) this.#harmless.add(name);
  }

  *#learn(known: Known, cell: DoubtfulCell, run: Run): Runs<Finding> {
    const finding = yield* tryCell(cell, run);
    if (finding.readsAs !== 'number') known.otherwise = finding;
    else known.asNumber.push(known.asNumber.length < MOST_LEAVES ? finding : { readsAs: 'number' });
    const [field] = cell.path;
    if (finding.readsAs === 'nothing' && typeof field === 'string' && this.idleFields.size < MOST_KNOWN)
      this.idleFields.add(field);
    return finding;
  }

  /** Findings are kept apart by all that a trial depends on. The type of what was made tells the branches of a union apart. */
  #knownOf(cell: DoubtfulCell, run: Run, made: unknown): Known {
    const { outcome } = run;
    let known = this.#root;
    for (const step of cell.path) {
      const key = typeof step === 'number' ? Math.min(step, LONGEST_TUPLE) : step;
      known = this.#below(known, this.#size < MOST_KNOWN || known.below.has(key) ? key : OTHER_KEYS);
    }
    known = this.#below(this.#below(known, END_OF_PATH), cell.kind);
    known = this.#below(this.#below(known, typeof cell.written), cell.part?.key);
    known = this.#below(known, outcome.issues ? blames(outcome, cell.path) : made === null ? null : typeof made);
    if (cell.kind === 'empty') return this.#below(known, cell.written === '');
    if (cell.kind === 'foreign')
      return this.#below(this.#below(known, marksOf(cell.written)), hasOnlyFraction(cell.written));
    if (cell.kind !== 'marked') return known;
    known = this.#below(this.#below(known, run.isRespelled(cell)), cell.respelled.includes('.'));
    return this.#below(known, Number(cell.respelled) === 0);
  }

  #below({ below }: Known, key: unknown): Known {
    let known = below.get(key);
    if (!known) {
      known = nothingKnown();
      below.set(key, known);
      this.#size++;
    }
    return known;
  }
}

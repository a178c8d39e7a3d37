import { type Fields, literalName, ObjectMaker } from '../../../base/data/object-shape.js';
import { detached } from '../../../base/text/printable.js';
import { DOUBLES, WORDS } from '../../../base/wasm/memory.js';
import { HAND_AT, JSON_NUMBERS_AT, MOST_AT_HAND, MOST_STEPS } from '../../../base/wasm/memory-layout.js';
import { AT_HAND, TEXTS } from '../../blocks/dictionary.js';
import { TextBlock } from '../../blocks/text-block.js';
import type { FieldSelection } from '../format.js';
import {
  ABSENT,
  ARRAY,
  CODED_TEXT,
  DETAIL,
  END,
  ESCAPED_TEXT,
  ITEM_BYTES,
  NULL,
  NUMBER,
  SELECTED_OBJECT,
  START,
  TEXT,
  TRUE,
  WHOLE_OBJECT,
} from './json-layout.js';
import { indexOf, type Steps, slotOf } from './steps.js';

/** V8 copies a shorter string, and makes a longer one a view of the text that it was sliced from. */
const SHORTEST_SLICE = 13;
const NOT_INTEGER = /[.eE]/;

/** The code that makes the value of the item in the variable `item<depth>`. A field that is missing is undefined there. */
function codeFor(wanted: FieldSelection, depth: number): string {
  const item = `item${depth}`;
  if (wanted === 'all') return `maker.valueAt(${item})`;
  const fields = [...wanted].map(([name, inner], index) => {
    const found = `item${depth + 1} = words[(${item} + ${slotOf(index)}) >> 2]`;
    return `${literalName(name)}: (${found}, ${codeFor(inner, depth + 1)})`;
  });
  return `words[${item} >> 2] === ${SELECTED_OBJECT} ? { ${fields.join()} } : maker.valueAt(${item})`;
}

const depthOf = (wanted: FieldSelection): number =>
  wanted === 'all' ? 0 : 1 + Math.max(0, ...[...wanted.values()].map(depthOf));

/** Makes the values that the items of the loaded block describe. */
export class RecordMaker {
  block = TextBlock.ofText('');
  mayGiveSlices = false;
  private readonly selected: (maker: RecordMaker, item: number) => unknown;
  /** By the last step of a shape. */
  private readonly shapes = new Array<ObjectMaker | undefined>(MOST_STEPS).fill(undefined);
  /** Inside an array or a whole object, the item of the next value. */
  private next = 0;

  constructor(
    wanted: FieldSelection,
    private readonly steps: Steps,
  ) {
    const variables = Array.from({ length: depthOf(wanted) }, (_, depth) => `let item${depth + 1};`).join('');
    const code = `return (maker, item0) => { ${variables} return ${codeFor(wanted, 0)}; };`;
    this.selected = new Function('words', code)(WORDS);
  }

  recordAt(item: number): unknown {
    AT_HAND.count = 0;
    return this.selected(this, item);
  }

  /** It is kept small, so that V8 compiles it into the function that makes an object. */
  valueAt(item: number): unknown {
    const kind = WORDS[item >> 2]!;
    const detail = WORDS[(item + DETAIL) >> 2]!;
    if (kind === CODED_TEXT) {
      if (AT_HAND.count < MOST_AT_HAND) WORDS[HAND_AT / 4 + AT_HAND.count++] = detail;
      return TEXTS[detail];
    }
    if (kind !== NUMBER) return kind === ABSENT ? undefined : this.otherAt(item);
    const number = DOUBLES[JSON_NUMBERS_AT / 8 + detail]!;
    // One integer that came as a double would make V8 box that field in all later objects.
    if (Object.is(number | 0, number)) return number | 0;
    return Number.isNaN(number) ? this.longNumberAt(item) : number;
  }

  private nextValue(): unknown {
    const item = this.next;
    this.next = item + ITEM_BYTES;
    return this.valueAt(item);
  }

  private otherAt(item: number): unknown {
    const kind = WORDS[item >> 2]!;
    const detail = WORDS[(item + DETAIL) >> 2]!;
    this.next = item + ITEM_BYTES;
    if (kind === TEXT) return this.textAt(item);
    if (kind === WHOLE_OBJECT) return this.objectOf(detail);
    if (kind === ARRAY) return this.arrayOf(detail);
    if (kind === ESCAPED_TEXT) return JSON.parse(this.written(item, 1));
    return kind === NULL ? null : kind === TRUE;
  }

  private written(item: number, margin: number): string {
    const { block } = this;
    const start = WORDS[(item + START) >> 2]! - margin;
    const end = WORDS[(item + END) >> 2]! + margin;
    const first = block.indexAt(start);
    const last = block.indexAt(end);
    // ASCII is its own bytes, so the block is decoded only for a text that needs it.
    return last - first === end - start ? block.bytes.slice(start, end) : block.text.slice(first, last);
  }

  private textAt(item: number): string {
    const text = this.written(item, 0);
    // A job that keeps one field of many records must not keep all their blocks.
    return this.mayGiveSlices || text.length < SHORTEST_SLICE ? text : detached(text);
  }

  /** One that has many digits or an exponent. */
  private longNumberAt(item: number): number | bigint {
    const text = this.written(item, 0);
    const number = Number(text);
    return Math.abs(number) <= Number.MAX_SAFE_INTEGER || NOT_INTEGER.test(text) ? number : BigInt(text);
  }

  private arrayOf(length: number): unknown[] {
    const elements: unknown[] = new Array(length);
    for (let at = 0; at < length; at++) elements[at] = this.nextValue();
    return elements;
  }

  private objectOf(step: number): Fields {
    const index = indexOf(step);
    this.shapes[index] ??= new ObjectMaker(this.steps.namesUpTo(step));
    const shape = this.shapes[index];
    const values: unknown[] = new Array(shape.names.length);
    for (let at = 0; at < values.length; at++) values[at] = this.nextValue();
    return shape.make(values);
  }
}

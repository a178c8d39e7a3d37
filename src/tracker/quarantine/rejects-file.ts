import { closeSync, openSync, readSync } from 'node:fs';
import {
  type ByCounter,
  emptyByCounter,
  entriesOf,
  getAt,
  mapByCounter,
  setAt,
} from '../../base/counters/by-counter.js';
import type { CounterName } from '../../base/counters/counter-name.js';
import { type MaptallyError, unreadableInput } from '../../base/errors/maptally-error.js';
import type { ByteSink } from '../../base/files/ports.js';
import type { Cause, Place } from '../report/report.js';

// Stored files must stay readable: see docs/storage.md before changing anything here.
// After the signature come entries of  type (1 byte) | length (uint32) | content,  with little-endian numbers.

export const SIGNATURE = Buffer.from('maptally rejects 2\n');
/** Version 1 differs only in having no PRIVATE_REASON and no RESTART. */
const READABLE = /^maptally rejects [12]\n$/;
const ENTRY_HEAD_BYTES = 5;
const BLOCK_BYTES = 256 * 1024;

/** JSON. It holds for the records after it. */
const ORIGIN = 1;
/** JSON: a group and a name. Counters are numbered from 0 in the order of these entries. */
const COUNTER = 2;
/** A counter's number (uint32) and a reason in UTF-8, for the next record. */
const CAUSE = 3;
/** UTF-8 to show in place of the next record. */
const MASKED = 4;
/** Offset (double), line (double), and the record's bytes. */
const RECORD = 5;
/** UTF-8: the whole reason of the cause before it, of which a mask has hidden some. */
const PRIVATE_REASON = 6;
/** Nothing. The counters are numbered from 0 again. */
const RESTART = 7;
/** What goes between the entries of two files to make them one. */
export const JOINT = Buffer.from([RESTART, 0, 0, 0, 0]);

/** Where records come from: a file or, for the values of a reducer, a key. */
export interface Origin {
  file?: string;
  key?: string;
  /** For the values of a join: the file of the records that emitted them. Their offsets and lines are those records'. */
  emittedFrom?: string | undefined;
  /** The number of that file among the join's. Version 0.2 stored neither it nor the lines. */
  source?: number | undefined;
  /** Whether offsets count the file's rows, and not its bytes. */
  byRow?: true | undefined;
  encoding: string;
  /** In base64, what must stand above the records for them to be read again. */
  heading: string;
  /** Which of the heading's bytes are titles. Those have no bearing on how the records are read. */
  titlesAt?: [start: number, end: number] | undefined;
  /** Whether the records have fields from their folders that their stored bytes lack. */
  lacksPartition?: true | undefined;
}

/** Where a record lies in its file. */
export const positionOf = ({ byRow }: Origin, position: { line?: number | undefined; offset: number }): Place =>
  byRow ? { row: position.offset + 1 } : position;

export interface StoredReject {
  origin: Origin;
  causes: Cause[];
  offset: number;
  /** From 1 at the start of the attempt's span. */
  line: number;
  raw: Buffer;
  masked?: string | undefined;
}

export interface ByteRange {
  bytes: Buffer;
  start: number;
  end: number;
}

/** One that knows where its bytes lie spares making a Buffer of them. */
type RecordAtHand = Pick<StoredReject, 'offset' | 'line' | 'raw'> & { readonly rawRange?: ByteRange | undefined };

interface Tally {
  /** Undefined until an entry has named the counter. */
  number: number | undefined;
  records: number;
  lastRecord: number;
}

/** A cause whose entries lie in the block at hand, from where they can be copied. */
interface WrittenCause {
  cause: Cause;
  tally: Tally;
  start: number;
  end: number;
}

const RECENT_CAUSES = 8;
/** Past this, a call into the runtime beats a loop. */
const SHORT_BYTES = 256;

const wholeOf = (bytes: Buffer): ByteRange => ({ bytes, start: 0, end: bytes.length });

/** A record takes one `begin`, an `addCause` for each of its causes, and one `end`. Origins and causes are told apart by identity. */
export class RejectsWriter {
  records = 0;
  private readonly counters = emptyByCounter<Tally>();
  private numbered = 0;
  private readonly block = Buffer.allocUnsafeSlow(BLOCK_BYTES);
  private readonly view = new DataView(this.block.buffer);
  private length = SIGNATURE.copy(this.block);
  private flushes = 0;
  private origin: Origin | undefined = undefined;
  private recent: WrittenCause[] = [];
  /** The bytes from which a record was last copied. */
  private source = { bytes: this.block as Buffer, view: this.view as DataView };

  constructor(private readonly sink: ByteSink) {}

  add(reject: StoredReject): void {
    this.begin(reject.origin);
    for (const cause of reject.causes) this.addCause(cause);
    this.end(reject, reject.masked);
  }

  begin(origin: Origin): void {
    if (origin !== this.origin) this.addText(ORIGIN, JSON.stringify(origin));
    this.origin = origin;
    this.records++;
  }

  addCause(cause: Cause): void {
    const { recent, view } = this;
    for (let at = 0; at < recent.length; at++) {
      const written = recent[at]!;
      if (written.cause !== cause || this.length + written.end - written.start > BLOCK_BYTES) continue;
      this.count(written.tally);
      return this.copy(view, written.start, written.end);
    }
    this.encodeCause(cause);
  }

  end(record: RecordAtHand, masked: string | undefined): void {
    if (masked !== undefined) this.addText(MASKED, masked);
    const { bytes, start, end } = record.rawRange ?? wholeOf(record.raw);
    const at = this.beginEntry(RECORD, 16, end - start);
    this.view.setFloat64(at, record.offset, true);
    this.view.setFloat64(at + 8, record.line, true);
    const isLoopFaster = end - start <= SHORT_BYTES && end - start < bytes.length;
    if (isLoopFaster && this.length + end - start <= BLOCK_BYTES) this.copy(this.viewOf(bytes), start, end);
    else this.append(end - start === bytes.length ? bytes : bytes.subarray(start, end));
  }

  /** Returns a position from which the file does not depend on what comes before. */
  restart(): number {
    this.flush();
    this.append(JOINT);
    for (const [, tally] of entriesOf(this.counters)) tally.number = undefined;
    [this.numbered, this.origin] = [0, undefined];
    return this.sink.size;
  }

  byCounter(): ByCounter<number> {
    return mapByCounter(this.counters, ({ records }) => records);
  }

  close(): void {
    this.flush();
    this.sink.close();
  }

  private encodeCause(cause: Cause): void {
    const { counter, reason, privateReason } = cause;
    const tally = getAt(this.counters, counter) ?? this.addTally(counter);
    tally.number ??= this.addCounter(counter);
    this.count(tally);
    const { length: start, flushes } = this;
    const bytes = reason ? Buffer.byteLength(reason) : 0;
    this.view.setUint32(this.beginEntry(CAUSE, 4, bytes), tally.number, true);
    if (reason) this.appendText(reason, bytes);
    if (privateReason) this.addText(PRIVATE_REASON, privateReason);
    if (this.flushes === flushes && this.recent.length < RECENT_CAUSES)
      this.recent.push({ cause, tally, start, end: this.length });
  }

  private addTally(counter: CounterName): Tally {
    const tally = { number: undefined, records: 0, lastRecord: 0 };
    setAt(this.counters, counter, tally);
    return tally;
  }

  private addCounter({ group, name }: CounterName): number {
    this.addText(COUNTER, JSON.stringify({ group, name }));
    return this.numbered++;
  }

  private count(tally: Tally): void {
    if (tally.lastRecord !== this.records) tally.records++;
    tally.lastRecord = this.records;
  }

  private viewOf(bytes: Buffer): DataView {
    if (bytes !== this.source.bytes)
      this.source = { bytes, view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length) };
    return this.source.view;
  }

  /** For a few bytes that fit. */
  private copy(from: DataView, start: number, end: number): void {
    const { view } = this;
    const shift = this.length - start;
    let at = start;
    for (; at + 4 <= end; at += 4) view.setInt32(at + shift, from.getInt32(at, true), true);
    for (; at < end; at++) view.setUint8(at + shift, from.getUint8(at));
    this.length = end + shift;
  }

  /** Writes an entry's head, leaves room for its fixed fields, and returns where those go. */
  private beginEntry(type: number, fixedBytes: number, restBytes: number): number {
    if (this.length + ENTRY_HEAD_BYTES + fixedBytes > BLOCK_BYTES) this.flush();
    this.block[this.length] = type;
    this.view.setUint32(this.length + 1, fixedBytes + restBytes, true);
    this.length += ENTRY_HEAD_BYTES + fixedBytes;
    return this.length - fixedBytes;
  }

  private addText(type: number, text: string): void {
    const bytes = Buffer.byteLength(text);
    this.beginEntry(type, 0, bytes);
    this.appendText(text, bytes);
  }

  private appendText(text: string, bytes: number): void {
    if (this.length + bytes > BLOCK_BYTES) this.append(Buffer.from(text));
    else this.length += this.block.write(text, this.length);
  }

  private append(bytes: Uint8Array): void {
    if (this.length + bytes.length > BLOCK_BYTES) {
      this.flush();
      this.sink.write(bytes);
    } else {
      this.block.set(bytes, this.length);
      this.length += bytes.length;
    }
  }

  private flush(): void {
    this.sink.write(this.block.subarray(0, this.length));
    this.length = 0;
    this.flushes++;
    this.recent = [];
  }
}

/** Steps through a file's entries without allocating, so that millions can be passed quickly. */
class EntryCursor {
  type = 0;
  /** The entry's content is `block` from `start` to `end`. A block is never written again, so parts can be kept. */
  block = Buffer.alloc(0);
  start = 0;
  end = 0;
  private blockText: string | undefined = undefined;

  constructor(
    private readonly path: string,
    private readonly descriptor: number,
  ) {
    if (!this.take(SIGNATURE.length) || !READABLE.test(this.text())) throw this.damaged();
  }

  next(): boolean {
    if (!this.take(ENTRY_HEAD_BYTES)) {
      if (this.block.length > 0) throw this.damaged();
      return false;
    }
    this.type = this.block[this.start]!;
    if (this.type < ORIGIN || this.type > RESTART || !this.take(this.block.readUInt32LE(this.start + 1))) {
      throw this.damaged();
    }
    return true;
  }

  text(after = 0): string {
    return this.block.toString('utf8', this.start + after, this.end);
  }

  /** `missing` has a bit for each pattern of bytes. Returns it without those that the entry's content matches. */
  stillMissing(missing: number, patterns: readonly RegExp[], after = 0): number {
    if (missing === 0 || this.end === this.start + after) return missing;
    this.blockText ??= this.block.toString('latin1');
    const text = this.blockText.slice(this.start + after, this.end);
    let left = missing;
    for (let at = 0; at < patterns.length; at++) if (left & (1 << at) && patterns[at]!.test(text)) left ^= 1 << at;
    return left;
  }

  private take(count: number): boolean {
    if (this.end + count > this.block.length) {
      const held = this.block.length - this.end;
      const block = Buffer.allocUnsafe(Math.max(count, BLOCK_BYTES));
      this.block.copy(block, 0, this.end);
      this.block = block.subarray(0, held + readSync(this.descriptor, block, held, block.length - held, null));
      this.end = 0;
      this.blockText = undefined;
    }
    this.start = this.end;
    this.end += count;
    return this.end <= this.block.length;
  }

  private damaged(): MaptallyError {
    return unreadableInput(`${this.path} is damaged, or a newer maptally wrote it.`);
  }
}

export interface RejectSelection {
  /** Only the records that have such a counter among their causes. */
  hasCause?: ((counter: CounterName) => boolean) | undefined;
  isFrom?: ((origin: Origin) => boolean) | undefined;
  isAt?: ((origin: Origin, line: number, offset: number) => boolean) | undefined;
  /** Only the records in which, or in whose reasons, each of these is found. They never see what a mask hides. */
  patternsIn?: ((encoding: string) => RegExp[]) | undefined;
  /** How many of those to pass over first. It is counted down, so that one selection can serve several files. */
  skip: number;
}

export function* readRejectsFile(path: string, selection: RejectSelection = { skip: 0 }): Generator<StoredReject> {
  const { hasCause, isFrom, isAt, patternsIn } = selection;
  const patterns = patternsIn?.('utf-8') ?? [];
  const allPatterns = 2 ** patterns.length - 1;
  const descriptor = openSync(path, 'r');
  const counters: CounterName[] = [];
  const wanted: boolean[] = [];
  let origin!: Origin;
  let rawPatterns = patterns;
  let causes: Cause[] = [];
  let masked: string | undefined;
  let [isOfOrigin, isOfCause, missing, isMasked] = [true, false, allPatterns, false];
  try {
    for (const entry = new EntryCursor(path, descriptor); entry.next(); ) {
      const { type, block, start, end } = entry;
      const isKept = selection.skip <= 0 && isOfOrigin;
      if (type === ORIGIN) {
        origin = JSON.parse(entry.text());
        isOfOrigin = isFrom?.(origin) ?? true;
        rawPatterns = patternsIn?.(origin.encoding) ?? patterns;
      } else if (type === RESTART) [counters.length, wanted.length] = [0, 0];
      else if (type === COUNTER) {
        const { group, name }: CounterName = JSON.parse(entry.text());
        counters.push({ group, name });
        wanted.push(hasCause?.({ group, name }) ?? true);
      } else if (type === MASKED) {
        isMasked = true;
        missing = entry.stillMissing(missing, patterns);
        if (isKept) masked = entry.text();
      } else if (type === CAUSE) {
        const number = block.readUInt32LE(start);
        isOfCause ||= wanted[number]!;
        missing = entry.stillMissing(missing, patterns, 4);
        if (isKept) causes.push({ counter: counters[number]!, reason: end > start + 4 ? entry.text(4) : undefined });
      } else if (type === PRIVATE_REASON) {
        if (isKept) causes.at(-1)!.privateReason = entry.text();
      } else {
        if (
          isOfOrigin &&
          (isOfCause || !hasCause) &&
          (isMasked ? missing : entry.stillMissing(missing, rawPatterns, 16)) === 0
        ) {
          const offset = block.readDoubleLE(start);
          const line = block.readDoubleLE(start + 8);
          if ((!isAt || isAt(origin, line, offset)) && selection.skip-- <= 0)
            yield { origin, causes, offset, line, raw: block.subarray(start + 16, end), masked };
        }
        if (causes.length > 0) causes = [];
        masked = undefined;
        isOfCause = false;
        isMasked = false;
        missing = allPatterns;
      }
    }
  } finally {
    closeSync(descriptor);
  }
}

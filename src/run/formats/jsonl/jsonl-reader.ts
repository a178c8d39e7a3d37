import { MaptallyError, messageOf, unreadableInput } from '../../../base/errors/maptally-error.js';
import { parseExactJson } from '../../../base/text/exact-json.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import type { FieldSelection } from '../format.js';
import { addFields, canAddFields, partitionFields } from '../partitions.js';
import { LineCutter } from '../text/lines-reader.js';
import { isPart } from '../text/text-reader.js';
import type { TextWindow } from '../text/text-window.js';
import { jsonWithout } from './hide-fields.js';
import { type LineParser, lineParserFor } from './line-parser.js';

const ROW_OF_CELLS = /^[^[{].*[,;\t|]/;
const UNFINISHED_ARRAY = /^\[(.*[[{},])?$/s;

// Where the fast parser keeps failing, as it does on objects of ever new shapes, it is tried on few lines: each failure
// adds to a debt, each line pays one back, and above the limit it rests.
const DEBT_PER_FAILURE = 16;
const MOST_DEBT = 256;

export class JsonlReader extends LineCutter<unknown> {
  private readonly parser: LineParser;
  /** Whether no record of the file has come yet. */
  private atTop: boolean;
  private debt = 0;
  private record: unknown = undefined;

  constructor(window: TextWindow, markBytes: number, { atTop, wanted }: { atTop: boolean; wanted: FieldSelection }) {
    super(window, markBytes);
    this.atTop = atTop;
    this.parser = lineParserFor(wanted);
  }

  nextBlock(): number {
    for (let line = this.nextLine(); line !== undefined; line = this.nextLine()) {
      this.record = this.atTop || line === '' ? undefined : this.parseQuickly(line.length);
      if (this.record !== undefined) return 1;
      // `trim` also drops the byte order marks of joined files.
      const json = line.trim();
      if (json === '') this.passedOver.emptyRows++;
      else {
        this.record = this.parse(json);
        return 1;
      }
    }
    return 0;
  }

  recordAt(): unknown {
    return this.record;
  }

  override textWithout(fields: readonly string[]): string | undefined {
    if (this.window.damagedLines?.has(this.recordStart)) return undefined;
    return jsonWithout(this.text, fields, { mayBePair: true });
  }

  private parseQuickly(length: number): unknown {
    if (this.debt > 0 && --this.debt > MOST_DEBT) return undefined;
    const record = this.parser.parse(this.window.block, this.recordStart, this.recordStart + length);
    if (record === undefined) this.debt += DEBT_PER_FAILURE;
    return record;
  }

  private parse(json: string): unknown {
    const first = this.atTop;
    this.atTop = false;
    let record: unknown;
    const { stackTraceLimit } = Error;
    try {
      // Only the message of its error is used, and a file may have millions of bad lines.
      Error.stackTraceLimit = 0;
      record = parseExactJson(json);
    } catch (error) {
      if (first && UNFINISHED_ARRAY.test(json)) throw this.oneArray();
      // The rest of the parser's message quotes the record, which is shown, masked, beside this one.
      const cause = messageOf(error).replace(/, (\.\.\.)?".*/s, '');
      throw new MaptallyError('UNREADABLE_RECORD', phrase`The line is not valid JSON: ${cause}.`, {
        advice: phrase`JSON Lines has one whole value on each line.${plain(ROW_OF_CELLS.test(json) ? ' If the file is CSV, read it with csv().' : '')}`,
      });
    } finally {
      Error.stackTraceLimit = stackTraceLimit;
    }
    if (first && Array.isArray(record) && this.isWholeFile()) throw this.oneArray();
    return record;
  }

  /** A part of a job's output may hold a single array as its one record. */
  private isWholeFile(): boolean {
    const { buffer, encoding } = this.window;
    if (!buffer.atEnd || isPart(buffer.path)) return false;
    const rest = buffer.bytes.subarray(this.window.bytesBefore(this.position), buffer.length);
    return encoding.decodeLossy(rest).trim() === '';
  }

  private oneArray(): MaptallyError {
    return unreadableInput(
      phrase`${plain(this.window.buffer.path)} is one JSON array, not JSON Lines.`,
      phrase`Put each element on a line of its own, as jq -c '.[]' does.`,
    );
  }
}

/** For a file in a partition, whose records get the fields of its folders. */
export class PartitionReader extends JsonlReader {
  private readonly fields = partitionFields(this.window.buffer.path);
  override lacksPartition = !canAddFields(this.fields, this.window.encoding);

  override recordAt(): unknown {
    const record = super.recordAt();
    addFields(record, this.fields);
    return record;
  }

  /** Rejects are read again from elsewhere, so they take those fields along. */
  override get raw(): Buffer {
    const [raw, { text }] = [super.raw, this];
    const start = /^\s*\{(\s*\})?/.exec(text);
    const lacking = [...this.fields].filter(([name]) => !Object.hasOwn(fieldsOfLine(text), name));
    if (!start || lacking.length === 0 || this.lacksPartition) return raw;
    const added = JSON.stringify(Object.fromEntries(lacking)).slice(1, -1) + (start[1] ? '' : ',');
    const inside = raw.indexOf('{') + 1;
    return Buffer.concat([raw.subarray(0, inside), Buffer.from(added), raw.subarray(inside)]);
  }
}

/** A broken line has none. Once it is mended, a field of its own comes after one that was put in front, and wins. */
function fieldsOfLine(text: string): object {
  try {
    return Object(JSON.parse(text));
  } catch {
    return {};
  }
}

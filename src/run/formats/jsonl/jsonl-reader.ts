import type { Fields } from '../../../base/data/object-shape.js';
import { MaptallyError, messageOf, unreadableInput } from '../../../base/errors/maptally-error.js';
import { parseExactJson } from '../../../base/text/exact-json.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import type { ReadRequest, RecordReader } from '../format.js';
import { addFields, canAddFields, partitionFields } from '../partitions.js';
import { LineCutter } from '../text/lines-reader.js';
import { openByLines } from '../text/open-text.js';
import type { TextFormat } from '../text/text-input.js';
import { isPart } from '../text/text-reader.js';
import type { TextWindow } from '../text/text-window.js';
import { jsonWithout } from './hide-fields.js';
import { JsonLines, type Wanted, wantedOf } from './json-lines.js';

const ROW_OF_CELLS = /^[^[{].*[,;\t|]/;
const UNFINISHED_ARRAY = /^\[(.*[[{},])?$/s;

/** The lines of a window are one block. A file's first record, and those of a very long window, are each a block by itself. */
class JsonlReader extends LineCutter<unknown, JsonLines> {
  private readonly wanted: Wanted;
  /** Whether no record of the file has come yet. */
  private atTop: boolean;
  private loneRecord: unknown = undefined;

  constructor(window: TextWindow, markBytes: number, { start, fieldsRead, keepsNoTexts }: ReadRequest) {
    super(window, markBytes);
    this.atTop = !start;
    this.wanted = { ...wantedOf(fieldsRead?.() ?? 'all'), keepsNoTexts };
  }

  nextBlock(): number {
    this.locateEnd();
    this.useScan(undefined);
    const { block } = this.window;
    if (!this.window.hasTextAfter(this.position)) return 0;
    const lines = !this.atTop && block.fitsMemory && new JsonLines(block, block.positionAt(this.position), this.wanted);
    if (!lines || lines.records === 0) return this.nextLoneRecord();
    this.useScan(lines);
    return lines.records;
  }

  recordAt(): unknown {
    const lines = this.cells;
    if (lines === undefined) return this.loneRecord;
    let row = this.row + 1;
    for (; lines.isBlank(row); row++) this.passedOver.emptyRows++;
    this.row = row;
    if (this.window.damagedLines !== undefined && this.isDamaged()) throw this.invalidBytes();
    const record = lines.recordOf(row);
    return record !== undefined ? record : this.parseRow(lines, row);
  }

  override textWithout(fields: readonly string[]): string | undefined {
    if (this.isDamaged()) return undefined;
    return jsonWithout(this.text, fields, { mayBePair: true });
  }

  private isDamaged(): boolean {
    this.locate();
    return this.window.damagedLines?.has(this.recordStart) === true;
  }

  private nextLoneRecord(): number {
    for (let line = this.nextLine(); line !== undefined; line = this.nextLine()) {
      // `trim` also drops the byte order marks of joined files.
      const json = line.trim();
      if (json === '') this.passedOver.emptyRows++;
      else {
        this.loneRecord = this.parse(json);
        return 1;
      }
    }
    return 0;
  }

  private parseRow(lines: JsonLines, row: number): unknown {
    return this.parse(lines.block.between(lines.startOf(row), lines.startOf(row + 1)).trim());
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
class PartitionReader extends JsonlReader {
  private readonly fields = partitionFields(this.window.buffer.path);
  override lacksPartition = !canAddFields(this.fields, this.window.encoding);

  override recordAt(): unknown {
    const record = super.recordAt() as Fields | null;
    addFields(record, this.fields);
    // A selected field that the line lacks is there, as undefined.
    for (const [name, value] of this.fields)
      if (record && record[name] === undefined && Object.hasOwn(record, name)) record[name] = value;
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

export function openJsonl(request: ReadRequest<TextFormat>): Promise<RecordReader> {
  const Reader = partitionFields(request.file).size > 0 ? PartitionReader : JsonlReader;
  return openByLines(request, (...start) => new Reader(...start, request));
}

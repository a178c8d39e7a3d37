import { basename } from 'node:path';
import { MaptallyError, messageOf, unreadableInput } from '../errors/maptally-error.js';
import { parseExactJson } from '../text/exact-json.js';
import { sharedJsonParser } from './json-parser.js';
import { LineCutter } from './lines-reader.js';
import { WINDOW_END } from './record-reader.js';

const UNFINISHED_ARRAY = /^\[(.*[[{},])?$/s;

export class JsonlReader extends LineCutter<unknown> {
  /** Whether no record of the file has come yet. */
  atTop = false;

  private readonly parser = sharedJsonParser();

  next(): unknown {
    for (;;) {
      const line = this.nextLine();
      if (line === WINDOW_END) return line;
      const { window, recordStart } = this;
      const record = this.atTop ? undefined : this.parser.parse(window.block, recordStart, recordStart + line.length);
      if (record !== undefined) return record;
      // `trim` also drops the byte order marks of joined files.
      const json = line.trim();
      if (json !== '') return this.parse(json);
      this.passedOver.emptyRows++;
    }
  }

  private parse(json: string): unknown {
    const first = this.atTop;
    this.atTop = false;
    let record: unknown;
    try {
      record = parseExactJson(json);
    } catch (error) {
      if (first && UNFINISHED_ARRAY.test(json)) throw this.oneArray();
      // The rest of the parser's message quotes the record, which is shown, masked, beside this one.
      const cause = messageOf(error).replace(/, (\.\.\.)?".*/s, '');
      throw new MaptallyError('UNREADABLE_RECORD', `The line is not valid JSON: ${cause}.`, {
        advice: 'JSON Lines has one whole value on each line.',
      });
    }
    if (first && Array.isArray(record) && this.isWholeFile()) throw this.oneArray();
    return record;
  }

  /** A part of a job's output may hold a single array as its one record. */
  private isWholeFile(): boolean {
    const { buffer, encoding } = this.window;
    if (!buffer.atEnd || /^part-[mr]-\d/.test(basename(buffer.path))) return false;
    const rest = buffer.bytes.subarray(this.window.bytesBefore(this.position), buffer.length);
    return encoding.decodeLossy(rest).trim() === '';
  }

  private oneArray(): MaptallyError {
    return unreadableInput(
      `${this.window.buffer.path} is one JSON array, not JSON Lines.`,
      "Put each element on a line of its own, as jq -c '.[]' does.",
    );
  }
}

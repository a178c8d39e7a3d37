import { promisify } from 'node:util';
import { constants, gzip, gzipSync } from 'node:zlib';
import { FLAG } from '../../../base/data/field-rules.js';
import type { ByteSink } from '../../../base/files/ports.js';
import type { Format, OutputFormat, RecordWriter } from '../format.js';
import { type LineEncoder, TextBuffer } from './text-buffer.js';

/** A gzip member ends with the first line that reaches this. Small ones compress badly. */
const MEMBER_BYTES = 1024 * 1024;
const LF = 10;
/** A thread then compresses a member in one call, as `gzipSync` does. */
const AT_ONCE = { flush: constants.Z_FINISH, chunkSize: MEMBER_BYTES / 2 };

export interface LineFormat extends LineEncoder {
  /** What each part starts with. */
  header: string;
}

/** Writes one text file. */
export class LineWriter implements RecordWriter<Uint8Array> {
  /** What waits for the next gzip member. */
  private readonly pending: Buffer[] = [];
  private pendingBytes = 0;
  readonly writeAll?: NonNullable<RecordWriter<Uint8Array>['writeAll']>;

  constructor(
    private readonly sink: ByteSink,
    private header: string,
    private readonly gzip: boolean,
  ) {
    if (gzip) this.writeAll = this.compressAll;
  }

  write(block: Uint8Array): void {
    if (!this.gzip) {
      if (this.header) this.sink.write(this.takeHeader());
      return this.sink.write(block);
    }
    for (const member of this.membersEndingIn(block)) this.sink.write(gzipSync(member));
  }

  close(): void {
    if (!this.gzip) this.sink.write(this.takeHeader());
    // An empty file is no gzip archive.
    else if (this.pendingBytes > 0 || this.sink.size === 0) this.sink.write(gzipSync(this.takeMember()));
    this.sink.close();
  }

  private takeHeader(): Buffer {
    const bytes = Buffer.from(this.header);
    this.header = '';
    return bytes;
  }

  private async compressAll(blocks: Iterable<Uint8Array>, threads: number): Promise<void> {
    const compressing: Promise<Buffer>[] = [];
    for (const block of blocks) {
      for (const member of this.membersEndingIn(block)) {
        compressing.push(promisify(gzip)(member, AT_ONCE));
        if (compressing.length > threads) this.sink.write(await compressing.shift()!);
      }
    }
    for (const member of compressing) this.sink.write(await member);
  }

  private *membersEndingIn(block: Uint8Array): Generator<Buffer> {
    for (let rest = Buffer.from(block); rest.length > 0; ) {
      const memberEnd = rest.indexOf(LF, Math.max(MEMBER_BYTES - this.pendingBytes - 1, 0)) + 1;
      const taken = memberEnd || rest.length;
      this.pending.push(rest.subarray(0, taken));
      this.pendingBytes += taken;
      rest = rest.subarray(taken);
      if (memberEnd > 0) yield this.takeMember();
    }
  }

  private takeMember(): Buffer {
    this.pendingBytes = 0;
    return Buffer.concat([this.takeHeader(), ...this.pending.splice(0)]);
  }
}

export function textOutput<F extends Format>(create: (format: F) => LineFormat): OutputFormat<F> {
  // The thousands of buffers of a partitioned output share one.
  const made = new WeakMap<F, LineFormat>();
  const lineFormatOf = (format: F): LineFormat => made.get(format) ?? made.set(format, create(format)).get(format)!;
  return {
    rules: { gzip: FLAG },
    extension: ({ gzip }) => (gzip ? '.gz' : ''),
    createBuffer: (format) => new TextBuffer(lineFormatOf(format)),
    createWriter: (sink, format) => new LineWriter(sink, lineFormatOf(format).header, format.gzip === true),
    linesOf(files, format) {
      // The header stands once, so that the result does not depend on the number of parts.
      const { header } = lineFormatOf(format);
      return files
        .map((file, index) => String(file).slice(index > 0 ? header.length : 0))
        .join('')
        .split('\n')
        .slice(0, -1);
    },
  };
}

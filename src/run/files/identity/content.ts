import type { Chunks } from './file-bytes.js';
import { RunningHash } from './running-hash.js';

// What a file holds, apart from how it was saved. Stored outputs depend on this: see docs/storage.md.

const [LF, CR] = [0x0a, 0x0d];
const BYTE_ORDER_MARK = Buffer.from('\ufeff');
const HEAD_BYTES = 1024;
/** Far more than any titles and header. */
export const OPENING_BYTES = 256 * 1024;
/** From 4 bytes to half of the opening. */
const MARKED_BYTES = Array.from({ length: 16 }, (_, power) => 4 << power);
const MARK_DIGITS = 12;

export interface Content {
  /** These two are of its plain bytes. */
  bytes: number;
  sha256: string;
  /** The digest of the first of them, if there are more. It tells which longer files are worth comparing with it. */
  head?: string | undefined;
  /** The digest of so long a start that two files which share it share records. */
  opening?: string | undefined;
  /** Short digests of its first 4, 8, 16… bytes, between spaces. They tell which shorter files may be a start of it. */
  marks?: string | undefined;
  /** Of a CSV file: the number and the digest of its first records, without titles or footer. One for each way to read it. */
  records?: string[] | undefined;
}

/** Works in place, and most files have nothing to move. */
function withLineFeeds(chunk: Buffer): Buffer {
  let [from, to] = [0, 0];
  for (let at = chunk.indexOf(CR); at >= 0; at = chunk.indexOf(CR, at + 1)) {
    chunk.copyWithin(to, from, at);
    to += at - from;
    chunk[to++] = LF;
    from = at + (chunk[at + 1] === LF ? 2 : 1);
  }
  if (to < from) chunk.copyWithin(to, from);
  return chunk.subarray(0, chunk.length - (from - to));
}

/** The bytes without a byte order mark, with LF for each line break, and without the breaks at the end. It changes the chunks. */
export async function* plainBytes(chunks: Chunks): AsyncGenerator<Buffer> {
  let [isFirst, afterReturn, owedBreaks] = [true, false, 0];
  for await (const chunk of chunks) {
    const hasMark = isFirst && BYTE_ORDER_MARK.equals(chunk.subarray(0, BYTE_ORDER_MARK.length));
    const rest = chunk.subarray(hasMark ? BYTE_ORDER_MARK.length : Number(afterReturn && chunk[0] === LF));
    [isFirst, afterReturn] = [false, chunk.at(-1) === CR];
    if (rest.length === 0) continue;
    const text = withLineFeeds(rest);
    const end = text.findLastIndex((byte) => byte !== LF) + 1;
    if (end > 0) {
      if (owedBreaks > 0) yield Buffer.alloc(owedBreaks, LF);
      yield text.subarray(0, end);
      owedBreaks = 0;
    }
    owedBreaks += text.length - end;
  }
}

export interface Digested {
  content: Content;
  /** The digests of those of its starts that may be the whole of an earlier file, which has then grown. */
  starts: string[];
}

/** Finds, in one pass over a file, what it holds and whether it starts with any of some earlier contents. */
export class Digester {
  readonly #lengthsByHead = new Map<string | undefined, Set<number>>();

  constructor(earlier: Iterable<Content> = []) {
    for (const { head, bytes } of earlier)
      if (bytes > 0) this.#lengthsByHead.set(head, (this.#lengthsByHead.get(head) ?? new Set<number>()).add(bytes));
  }

  digest(chunks: Chunks): Promise<Digested> {
    return this.digestPlain(plainBytes(chunks));
  }

  async digestPlain(chunks: Chunks): Promise<Digested> {
    const hash = new RunningHash().stopAt([...MARKED_BYTES, OPENING_BYTES]);
    hash.stopAt(this.#lengthsByHead.get(undefined) ?? []);
    let head: string | undefined;
    for await (const chunk of chunks) {
      const room = head === undefined ? HEAD_BYTES - hash.bytes : 0;
      hash.update(chunk.subarray(0, room));
      if (chunk.length <= room) continue;
      if (head === undefined) {
        head = hash.digest;
        hash.stopAt(this.#lengthsByHead.get(head) ?? []);
      }
      hash.update(chunk.subarray(room));
    }
    // `1` has not grown into `12`, but a long text that stops in the middle of a line was cut there.
    const starts = hash.starts.filter(({ bytes, nextByte }) => nextByte === LF || bytes > HEAD_BYTES);
    const opening = hash.starts.find(({ bytes }) => bytes === OPENING_BYTES)?.digest;
    const marked = hash.starts.filter(({ bytes }) => MARKED_BYTES.includes(bytes));
    const marks = marked.map(({ digest }) => digest.slice(0, MARK_DIGITS)).join(' ') || undefined;
    return {
      content: { bytes: hash.bytes, sha256: hash.digest, head, opening, marks },
      starts: starts.map(({ digest }) => digest),
    };
  }
}

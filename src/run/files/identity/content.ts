import type { Chunks } from './file-bytes.js';
import { RunningHash } from './running-hash.js';

// What a file holds, apart from how it was saved. Stored outputs depend on this: see docs/storage.md.

const [LF, CR] = [0x0a, 0x0d];
const BYTE_ORDER_MARK = Buffer.from('\ufeff');
const HEAD_BYTES = 1024;

/** A file's records as one format gives them, without titles, header or footer. */
export interface Opening {
  /** These three are of its first records. */
  count: number;
  digest: string;
  /** Short digests of ever more of them, between spaces. They tell which shorter files are a start of this one. */
  marks: string;
  /** These three are of all its records. The sum does not depend on their order. */
  sum: string;
  different: number;
  sample: string;
  /** Which of a batch's fingerprints are its own, if it has any. */
  prints?: { batch: number; from: number; to: number } | undefined;
  /** Given if it has dates like 1/2/2026, whose day and month it may have taken for each other. */
  slashed?: true | undefined;
}

export interface Content {
  /** These two are of its plain bytes. */
  bytes: number;
  sha256: string;
  /** The digest of the first of them, if there are more. It tells which longer files are worth comparing with it. */
  head?: string | undefined;
  /** One for each way in which the job reads it. */
  openings?: Opening[] | undefined;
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
  /** Whether it has no line break at its end, as is usual for a file that was cut off. */
  endsInLine: boolean;
}

/** Finds, in one pass over a file, what it holds and whether it starts with any of some earlier contents. */
export class Digester {
  readonly #lengthsByHead = new Map<string | undefined, Set<number>>();

  constructor(earlier: Iterable<Content> = []) {
    for (const { head, bytes } of earlier)
      if (bytes > 0) this.#lengthsByHead.set(head, (this.#lengthsByHead.get(head) ?? new Set<number>()).add(bytes));
  }

  async digest(chunks: Chunks): Promise<Digested> {
    let endsInLine = false;
    async function* watched(): AsyncGenerator<Buffer> {
      for await (const chunk of chunks) {
        endsInLine = chunk.at(-1) !== LF && chunk.at(-1) !== CR;
        yield chunk;
      }
    }
    const hash = new RunningHash().stopAt(this.#lengthsByHead.get(undefined) ?? []);
    let head: string | undefined;
    for await (const chunk of plainBytes(watched())) {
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
    return {
      content: { bytes: hash.bytes, sha256: hash.digest, head },
      endsInLine,
      starts: starts.map(({ digest }) => digest),
    };
  }
}

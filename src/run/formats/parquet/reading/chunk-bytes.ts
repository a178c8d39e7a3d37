import { fewAtATime } from '../../../../base/files/few-at-a-time.js';
import { Damage, type StoredFile } from '../../binary/stored-file.js';
import type { Chunk } from './footer.js';

/** How much of one row group is held at a time, unless its pages are larger. */
const MOST_HELD_BYTES = 32 * 2 ** 20;
/** Reading past this much costs less than another request. */
const MOST_GAP_BYTES = 16 * 1024;

/** The stored bytes of one column in one row group, from front to back. */
export class ChunkBytes {
  /** The bytes from `position` on that have been read. */
  held: Buffer = Buffer.alloc(0);
  position: number;
  readonly end: number;
  private readonly statedEnd: number;
  /** How much to read at once. */
  readBytes = 0;

  constructor(
    readonly file: StoredFile,
    readonly metadata: Chunk,
  ) {
    this.position = metadata.start;
    this.statedEnd = metadata.start + metadata.storedBytes;
    this.end = Math.min(this.statedEnd + metadata.slackBytes, file.bytes);
    if (!(this.position > 0 && metadata.storedBytes >= 0 && this.statedEnd <= file.bytes))
      throw new Damage('it points past its end');
  }

  get hasPages(): boolean {
    return this.position < this.statedEnd;
  }

  get left(): number {
    return this.end - this.position;
  }

  /** Makes `held` at least this long, or all that is left. */
  async hold(length: number): Promise<void> {
    const { held, left } = this;
    if (held.length >= Math.min(length, left)) return;
    this.held = await this.file.read(this.position + held.length, Math.min(length + this.readBytes, left), held);
  }

  async take(length: number): Promise<Buffer> {
    if (!(length >= 0 && length <= this.left)) throw new Damage('a page reaches past its column');
    await this.hold(length);
    const taken = this.held.subarray(0, length);
    this.held = this.held.subarray(length);
    this.position += length;
    return taken;
  }
}

function neighbours(chunks: readonly ChunkBytes[]): ChunkBytes[][] {
  const runs: ChunkBytes[][] = [];
  for (const chunk of chunks.toSorted((a, b) => a.position - b.position)) {
    const gap = chunk.position - (runs.at(-1)?.at(-1)?.end ?? Number.NEGATIVE_INFINITY);
    if (gap >= 0 && gap <= MOST_GAP_BYTES) runs.at(-1)!.push(chunk);
    else runs.push([chunk]);
  }
  return runs;
}

/** Reads neighbouring chunks in one request. Those of a large row group are read as needed, each by its share. */
export async function openChunks(file: StoredFile, wanted: readonly Chunk[]): Promise<ChunkBytes[]> {
  const chunks = wanted.map((chunk) => new ChunkBytes(file, chunk));
  const bytes = chunks.reduce((all, { left }) => all + left, 0);
  if (bytes > MOST_HELD_BYTES) {
    for (const chunk of chunks) chunk.readBytes = Math.ceil((chunk.left / bytes) * MOST_HELD_BYTES) + MOST_GAP_BYTES;
    return chunks;
  }
  await fewAtATime(neighbours(chunks), async (run) => {
    const start = run[0]!.position;
    const read = await file.read(start, run.at(-1)!.end - start);
    for (const chunk of run) chunk.held = read.subarray(chunk.position - start, chunk.end - start);
  });
  return chunks;
}

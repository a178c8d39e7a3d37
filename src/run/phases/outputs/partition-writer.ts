import { deserialize, serialize } from 'node:v8';
import type { ScratchFile, ScratchSpace } from '../../../base/files/scratch-file.js';
import { LIMITS } from '../../../base/settings/limits.js';
import type { RecordWriter } from '../../formats/format.js';
import { type PartitionBlocks, tooManyPartitions } from './partition-buffer.js';

const HEAD_BYTES = 8;

/**
 * Writes any number of partitions with one file open at a time, in flat memory. All but the last blocks wait in a temporary
 * file until the task ends. Each spill holds its partitions in the order in which they were first met, as
 *   partition (uint32) | length (uint32) | block,
 * so one cursor for each spill is enough to find them again.
 */
export class PartitionWriter implements RecordWriter<PartitionBlocks> {
  private readonly places = new Set<string>();
  private readonly spills: { at: number; end: number; next?: { partition: number; bytes: number } | undefined }[] = [];
  private last: PartitionBlocks = new Map();
  private file: ScratchFile | undefined;

  constructor(
    private readonly open: (place: string) => RecordWriter,
    private readonly space: ScratchSpace,
  ) {}

  /** It may keep them, since a `PartitionBuffer` gives its memory away. */
  write(blocks: PartitionBlocks): void {
    if (this.last.size > 0) this.spill();
    for (const place of blocks.keys()) this.places.add(place);
    // The blocks may come from the buffers of several ranges of keys.
    if (this.places.size > LIMITS.partitions) throw tooManyPartitions();
    this.last = blocks;
  }

  close(): void {
    for (const [partition, place] of [...this.places].entries()) {
      const writer = this.open(place);
      for (const spill of this.spills) {
        const stored = this.take(spill, partition);
        if (stored) writer.write(deserialize(stored));
      }
      if (this.last.has(place)) writer.write(this.last.get(place));
      writer.close();
    }
    this.file?.remove();
  }

  private spill(): void {
    this.file ??= this.space.createScratch();
    const chunks = [...this.places].flatMap((place, partition) => {
      if (!this.last.has(place)) return [];
      const content = serialize(this.last.get(place));
      const head = Buffer.alloc(HEAD_BYTES);
      head.writeUInt32LE(partition, 0);
      head.writeUInt32LE(content.length, 4);
      return [head, content];
    });
    const [at, end] = this.file.append(Buffer.concat(chunks));
    this.spills.push({ at, end });
  }

  private take(spill: PartitionWriter['spills'][number], wanted: number): Buffer | undefined {
    if (!spill.next && spill.at < spill.end) {
      const head = this.file!.read([spill.at, spill.at + HEAD_BYTES]);
      spill.next = { partition: head.readUInt32LE(0), bytes: head.readUInt32LE(4) };
    }
    if (spill.next?.partition !== wanted) return undefined;
    const start = spill.at + HEAD_BYTES;
    spill.at = start + spill.next.bytes;
    spill.next = undefined;
    return this.file!.read([start, spill.at]);
  }
}

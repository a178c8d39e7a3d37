import { deserialize, serialize } from 'node:v8';
import { MaptallyError } from '../../../base/errors/maptally-error.js';
import type { ScratchFile, ScratchSpace } from '../../../base/files/scratch-file.js';
import { LIMITS } from '../../../base/settings/limits.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import { detached } from '../../../base/text/printable.js';
import { grouped } from '../../../base/text/units.js';
import type { Encoded, RecordWriter } from '../../formats/format.js';
import type { PartitionedRecord } from '../../formats/partitions.js';

/** Past this, the records of all partitions go to a temporary file. */
const MOST_HELD_CHARACTERS = 8 * 1024 * 1024;
/** What holding a short record costs beside its text. */
const RECORD_OVERHEAD = 32;
const HEAD_BYTES = 8;

/**
 * Writes any number of partitions with one file open at a time, in flat memory. Records are gathered by partition, and
 * written when the task ends. Each spill holds its partitions in the order in which they were first met, as
 *   partition (uint32) | length (uint32) | records,
 * so one cursor for each spill is enough to find them again.
 */
export class PartitionWriter implements RecordWriter<PartitionedRecord> {
  private readonly partitions = new Map<string, Encoded[]>();
  private readonly spills: { at: number; end: number; next?: { partition: number; bytes: number } | undefined }[] = [];
  private heldCharacters = 0;
  private file: ScratchFile | undefined;

  constructor(
    private readonly open: (place: string) => RecordWriter,
    private readonly space: ScratchSpace,
  ) {}

  write({ place, record, length }: PartitionedRecord): void {
    if (!this.partitions.get(place)?.push(record)) this.partitions.set(detached(place), [record]);
    if (this.partitions.size > LIMITS.partitions) {
      throw new MaptallyError(
        'LIMIT_EXCEEDED',
        plain(`An output has more than ${grouped(LIMITS.partitions)} partitions.`),
        {
          advice: phrase`Partition by a field with fewer values, such as the day in place of the time.`,
        },
      );
    }
    this.heldCharacters += length + RECORD_OVERHEAD;
    if (this.heldCharacters >= MOST_HELD_CHARACTERS) this.spill();
  }

  close(): void {
    for (const [partition, [place, held]] of [...this.partitions].entries()) {
      const writer = this.open(place);
      for (const spill of this.spills) for (const record of this.take(spill, partition)) writer.write(record);
      for (const record of held) writer.write(record);
      writer.close();
    }
    this.file?.remove();
  }

  private spill(): void {
    this.file ??= this.space.createScratch();
    const chunks = [...this.partitions.values()].flatMap((records, partition) => {
      if (records.length === 0) return [];
      const content = serialize(records.splice(0));
      const head = Buffer.alloc(HEAD_BYTES);
      head.writeUInt32LE(partition, 0);
      head.writeUInt32LE(content.length, 4);
      return [head, content];
    });
    const [at, end] = this.file.append(Buffer.concat(chunks));
    this.spills.push({ at, end });
    this.heldCharacters = 0;
  }

  private take(spill: PartitionWriter['spills'][number], wanted: number): Encoded[] {
    if (!spill.next && spill.at < spill.end) {
      const head = this.file!.read([spill.at, spill.at + HEAD_BYTES]);
      spill.next = { partition: head.readUInt32LE(0), bytes: head.readUInt32LE(4) };
    }
    if (spill.next?.partition !== wanted) return [];
    const start = spill.at + HEAD_BYTES;
    spill.at = start + spill.next.bytes;
    spill.next = undefined;
    return deserialize(this.file!.read([start, spill.at]));
  }
}

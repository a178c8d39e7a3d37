import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { LIMITS } from '../../../base/settings/limits.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import { detached } from '../../../base/text/printable.js';
import { grouped } from '../../../base/text/units.js';
import type { FieldFinder, RecordBuffer } from '../../formats/format.js';
import type { Partitioning } from '../../formats/partitions.js';

/** The blocks of some partitions, by their places. See `placeOf`. */
export type PartitionBlocks = Map<string, unknown>;

export const tooManyPartitions = (): MaptallyError =>
  new MaptallyError('LIMIT_EXCEEDED', plain(`An output has more than ${grouped(LIMITS.partitions)} partitions.`), {
    advice: phrase`Partition by a field with fewer values, such as the day in place of the time.`,
  });

interface Part {
  readonly place: string;
  /** Given while it holds records. */
  buffer: RecordBuffer | undefined;
  /** The number of the last mark that it has had. */
  mark: number;
  wasTaken: boolean;
}

/** Has one buffer for each partition. */
export class PartitionBuffer implements RecordBuffer<PartitionBlocks> {
  size = 0;
  private readonly parts = new Map<string, Part>();
  /** Those that were added to since the mark. */
  private readonly touched: Part[] = [];
  private marks = 0;
  private markedSize = 0;

  constructor(
    private readonly createBuffer: () => RecordBuffer,
    private readonly fieldsOf: FieldFinder,
    private readonly partitioning: Partitioning,
  ) {}

  add(key: unknown, value: unknown): void {
    const { partitioning } = this;
    const fields = this.fieldsOf(key, value);
    const addTo = (buffer: RecordBuffer): void =>
      partitioning.keepsRecords ? buffer.add(key, value) : buffer.add(partitioning.rest(fields), undefined);
    let place: string;
    try {
      place = partitioning.placeOf(fields);
    } catch (error) {
      // A misspelt field is the job's mistake, and must be met before the field that is missing for it.
      addTo(this.createBuffer());
      throw error;
    }
    const known = this.parts.get(place);
    const buffer = known?.buffer ?? this.createBuffer();
    const { size } = buffer;
    if (known?.mark !== this.marks) buffer.mark();
    addTo(buffer);
    this.size += buffer.size - size;
    const part = known ?? this.addPart(detached(place));
    part.buffer = buffer;
    if (part.mark !== this.marks) this.touched.push(part);
    part.mark = this.marks;
  }

  mark(): void {
    this.marks++;
    while (this.touched.length > 0) this.touched.pop();
    this.markedSize = this.size;
  }

  cutBack(): void {
    for (const part of this.touched) {
      part.buffer!.cutBack();
      if (part.buffer!.size > 0) continue;
      part.buffer = undefined;
      if (!part.wasTaken) this.parts.delete(part.place);
    }
    this.size = this.markedSize;
    this.mark();
  }

  take(): PartitionBlocks {
    const blocks: PartitionBlocks = new Map();
    for (const part of this.parts.values()) {
      if (part.buffer) blocks.set(part.place, part.buffer.take());
      part.buffer = undefined;
      part.wasTaken = true;
    }
    this.size = 0;
    this.mark();
    return blocks;
  }

  private addPart(place: string): Part {
    if (this.parts.size === LIMITS.partitions) throw tooManyPartitions();
    const part: Part = { place, buffer: undefined, mark: -1, wasTaken: false };
    this.parts.set(place, part);
    return part;
  }
}

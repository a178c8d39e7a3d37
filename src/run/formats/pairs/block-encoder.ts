import { BLOCK_HEAD_BYTES, OBJECT } from './layout.js';
import { ENDS_PER_RECORD, type PairBlock } from './pair-buffer.js';
import { TAG_BYTES, Tags } from './tags.js';

/** A block stays in the processor's cache, and a string that a job keeps holds no more than this in memory. */
export const BLOCK_BYTES = 64 * 1024;

/** Gathers the records of one block of a file. */
export class BlockEncoder {
  records = 0;
  isFull = false;
  private readonly tags = new Tags();
  private latin1 = '';
  private utf16 = '';
  private shapes = '';
  private readonly shapeNumbers = new Map<string, number>();

  constructor(private readonly mostRecords: number) {}

  /** Takes the records from `first` on, until it is full. Returns the first that it has left. */
  fill(from: PairBlock, first: number): number {
    const { tags } = this;
    const { ends, objects } = from;
    const start = ENDS_PER_RECORD * first;
    const [latin1At, utf16At] = [ends[start + 1]!, ends[start + 2]!];
    const textBytes = this.latin1.length - latin1At + 2 * (this.utf16.length - utf16At);
    const numbers: number[] = [];
    let [end, at, object] = [start, ends[start]!, ends[start + 3]!];
    while (!this.isFull && end + ENDS_PER_RECORD < ends.length) {
      end += ENDS_PER_RECORD;
      for (; object < ends[end + 3]!; object++) {
        const shape = objects[2 * object + 1]!;
        tags.copy(from.tags, at, objects[2 * object]!);
        at = objects[2 * object]!;
        numbers[shape] ??= this.numberOf(from.shapes[shape]!);
        tags.reserve(TAG_BYTES);
        tags.addCount(OBJECT, numbers[shape]);
      }
      tags.copy(from.tags, at, ends[end]!);
      at = ends[end]!;
      const bytes = tags.at + textBytes + ends[end + 1]! + 2 * ends[end + 2]! + this.shapes.length;
      this.isFull = ++this.records === this.mostRecords || bytes >= BLOCK_BYTES;
    }
    this.latin1 += from.latin1.slice(latin1At, ends[end + 1]);
    this.utf16 += from.utf16.slice(utf16At, ends[end + 2]);
    return end / ENDS_PER_RECORD;
  }

  /** Gives the block, and starts the next. */
  take(): Buffer {
    const head = Buffer.alloc(BLOCK_HEAD_BYTES);
    const sections = [
      this.tags.take(),
      Buffer.from(this.latin1, 'latin1'),
      Buffer.from(this.utf16, 'utf16le'),
      Buffer.from(this.shapes),
    ];
    for (const [index, { length }] of sections.entries()) head.writeUInt32LE(length, 4 * index);
    [this.records, this.isFull] = [0, false];
    [this.latin1, this.utf16, this.shapes] = ['', '', ''];
    this.shapeNumbers.clear();
    return Buffer.concat([head, ...sections]);
  }

  private numberOf(shape: string): number {
    if (!this.shapeNumbers.has(shape)) {
      this.shapeNumbers.set(shape, this.shapeNumbers.size);
      this.shapes += `${shape}\n`;
    }
    return this.shapeNumbers.get(shape)!;
  }
}

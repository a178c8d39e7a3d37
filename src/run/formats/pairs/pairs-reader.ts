import { crc32, inflateRawSync } from 'node:zlib';
import type { Span } from '../../../tracker/report/evidence.js';
import { nothingPassedOver } from '../../../tracker/report/passed-over.js';
import { Damage, type StoredFile } from '../binary/stored-file.js';
import type { RecordReader } from '../format.js';
import { addFields, type FolderFields, partitionFields } from '../partitions.js';
import { BlockDecoder } from './block-decoder.js';
import type { Block } from './block-index.js';
import { MOST_BLOCK_BYTES, type Pair } from './layout.js';
import { originOf, pairText, pairTextWithout } from './pair-text.js';

const READ_BYTES = 2 * 1024 * 1024;

/** Gives the records of some neighbouring blocks. The quarantine keeps a record in the text form. */
export class PairsReader implements RecordReader<Pair> {
  readonly passedOver = nothingPassedOver();
  readonly origin: RecordReader['origin'];
  line = 0;
  private readonly fields: FolderFields;
  private blocksRead = 0;
  private leftInBlock = 0;
  private decoder: BlockDecoder | undefined = undefined;
  /** What has been read of the file from the next block on. */
  private ahead: Buffer = Buffer.alloc(0);

  constructor(
    private readonly file: StoredFile,
    private readonly blocks: readonly Block[],
    private readonly range: Pick<Span, 'start' | 'end'>,
  ) {
    this.origin = originOf(file.path);
    this.fields = partitionFields(file.path);
  }

  async refill(): Promise<boolean> {
    const block = this.blocks[this.blocksRead];
    if (!block) return false;
    try {
      if (this.ahead.length === 0) this.ahead = await this.readAhead();
      const stored = this.ahead.subarray(0, block.bytes);
      if (crc32(stored) !== block.checksum)
        throw new Damage(`the checksum of the block at byte ${block.position} is wrong`);
      this.decoder = new BlockDecoder(
        block.isDeflated ? inflateRawSync(stored, { maxOutputLength: MOST_BLOCK_BYTES }) : stored,
      );
    } catch (error) {
      throw this.file.explain(error);
    }
    this.ahead = this.ahead.subarray(block.bytes);
    this.leftInBlock = block.records;
    this.blocksRead++;
    return true;
  }

  nextBlock(): number {
    return this.leftInBlock;
  }

  recordAt(): Pair {
    try {
      const pair = this.decoder!.next();
      if (--this.leftInBlock === 0) this.decoder!.assertUsedUp();
      this.line++;
      return this.fields.size > 0 ? this.completed(pair) : pair;
    } catch (error) {
      this.decoder = undefined;
      throw this.file.explain(error);
    }
  }

  get offset(): number {
    return this.blocks[0]!.firstRecord + this.line - 1;
  }

  progress(): number {
    const { blocks, blocksRead, leftInBlock } = this;
    return leftInBlock === 0
      ? blocksRead / (blocks.length || 1)
      : (blocksRead - leftInBlock / blocks[blocksRead - 1]!.records) / blocks.length;
  }

  get text(): string {
    return this.decoder ? pairText(this.completed(this.decoder.again())) : '';
  }

  textWithout(fields: readonly string[]): string | undefined {
    return this.decoder && pairTextWithout(this.completed(this.decoder.again()), fields);
  }

  get raw(): Buffer {
    return Buffer.from(`${this.text}\n`);
  }

  get span(): Span {
    return { ...this.range, lines: this.line };
  }

  assertProven(): void {}

  close(): void {
    this.file.close();
  }

  /** An object that was emitted alone gets the fields of its folders that it lacks, as those of older parts do. */
  private completed(pair: Pair): Pair {
    if (pair[1] === undefined) addFields(pair[0], this.fields);
    return pair;
  }

  /** Reads whole blocks, at least one. */
  private readAhead(): Promise<Buffer> {
    const { blocks, blocksRead } = this;
    let length = 0;
    for (let index = blocksRead; index < blocks.length && length < READ_BYTES; index++) length += blocks[index]!.bytes;
    return this.file.read(blocks[blocksRead]!.position, length);
  }
}

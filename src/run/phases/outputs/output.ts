import type { Effect, EffectLog } from '../../attempt/effect-log.js';
import type { RecordBuffer, RecordWriter } from '../../formats/format.js';
import type { EmitTarget } from '../emit-target.js';

/** It stays in the processor's cache. */
const BLOCK_BYTES = 128 * 1024;
/** So much more than a block may one record or group emit, before the rest waits in the log. */
const MOST_HELD_BYTES = 1024 * 1024;

interface OutputParts {
  createBuffer(): RecordBuffer;
  writer: RecordWriter;
  log: EffectLog;
  blockBytes?: number;
}

/** Encodes what is emitted into a buffer, and gives a writer only what is final, so that no writer must undo anything. */
export class Output implements EmitTarget, Effect {
  records = 0;
  /** From `mark` to `release`. */
  private isHolding = false;
  private buffer: RecordBuffer;
  private readonly blockBytes: number;
  private markedRecords = 0;
  /** The buffer with the mark, while what follows it goes through another into the log. */
  private aside: RecordBuffer | undefined = undefined;
  private readonly writeBlock: Effect<unknown> = { land: (block) => this.parts.writer.write(block) };
  private readonly writeAside: Effect = {
    land: () => {
      this.parts.writer.write(this.aside!.take());
      this.aside = undefined;
    },
  };

  constructor(private readonly parts: OutputParts) {
    this.buffer = parts.createBuffer();
    this.blockBytes = parts.blockBytes ?? BLOCK_BYTES;
  }

  add(key: unknown, value: unknown): void {
    if (this.buffer.size >= this.blockBytes) this.makeRoom();
    this.buffer.add(key, value);
    this.records++;
  }

  mark(): void {
    if (this.buffer.size >= this.blockBytes) this.flush();
    this.buffer.mark();
    this.markedRecords = this.records;
    this.isHolding = true;
  }

  rollBack(): void {
    this.buffer = this.aside ?? this.buffer;
    this.aside = undefined;
    this.buffer.cutBack();
    this.records = this.markedRecords;
  }

  release(): void {
    this.isHolding = false;
  }

  /** For an output that few records may touch, and that is therefore not marked for each. */
  enterLog(): void {
    const { log } = this.parts;
    if (!log.isOpen || this.isHolding) return;
    this.mark();
    log.add(this, undefined);
  }

  land(): void {
    this.release();
  }

  drop(): void {
    this.rollBack();
    this.release();
  }

  close(): void {
    if (this.buffer.size > 0) this.flush();
    this.parts.writer.close();
  }

  private flush(): void {
    this.parts.writer.write(this.buffer.take());
  }

  private makeRoom(): void {
    const { log, createBuffer } = this.parts;
    const { size } = this.buffer;
    if (!this.isHolding) return this.flush();
    if (size < this.blockBytes + MOST_HELD_BYTES) return;
    if (this.aside) log.add(this.writeBlock, this.buffer.take(), size);
    else {
      this.aside = this.buffer;
      log.add(this.writeAside, undefined);
    }
    // A block is its buffer's own memory.
    this.buffer = createBuffer();
  }
}

/** Opens its file only once there is something to write. */
export function lazily(open: () => RecordWriter): RecordWriter {
  let writer: RecordWriter | undefined;
  return {
    write(block) {
      writer ??= open();
      writer.write(block);
    },
    close: () => writer?.close(),
  };
}

import { statSync } from 'node:fs';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import type { LocalFiles } from '../../base/files/local-files.js';
import { readWhole } from '../../base/files/scratch-file.js';
import type { RecordWriter } from '../formats/format.js';
import type { KeyRange } from './spec.js';

// A spool holds the blocks of one range for one output, each as  kind (uint32) | length (uint32) | content,  and then an END.

const HEAD_BYTES = 8;
const [END, BYTES, SERIALIZED] = [0, 1, 2];

function createSpool(files: LocalFiles, path: string): RecordWriter {
  const sink = files.create(path, 'scratch');
  const put = (kind: number, content: Uint8Array): void => {
    sink.write(new Uint8Array(Uint32Array.of(kind, content.length).buffer));
    sink.write(content);
  };
  return {
    write: (block) => (block instanceof Uint8Array ? put(BYTES, block) : put(SERIALIZED, serialize(block))),
    close() {
      put(END, new Uint8Array());
      sink.close();
    },
  };
}

/** A block of bytes is valid until the next is asked for. */
function* blocksIn(files: LocalFiles, path: string): Generator<unknown> {
  const file = { path, source: files.open(path) };
  const head = new Uint32Array(2);
  let reused = Buffer.alloc(0);
  for (let at = 0; ; at += HEAD_BYTES + head[1]!) {
    readWhole(file, Buffer.from(head.buffer), at);
    const [kind, length = 0] = head;
    if (kind === END) return file.source.close();
    if (kind === SERIALIZED || length > reused.length) reused = Buffer.allocUnsafeSlow(length);
    const content = readWhole(file, reused.subarray(0, length), at + HEAD_BYTES);
    yield kind === BYTES ? content : deserialize(content);
  }
}

/**
 * The outputs of a reducer that several workers share. Only the first range of keys writes parts. The others keep their
 * blocks in spools, which the first then gives to its writers in key order. So a writer gets the very records that it would
 * get from one worker, and the bytes of a part cannot depend on the ranges.
 */
export class OutputRelay {
  readonly #endings: (() => Promise<void>)[] = [];
  #outputs = 0;

  constructor(
    private readonly range: KeyRange,
    private readonly files: LocalFiles,
    private readonly pulse: () => void,
  ) {}

  /** Every range must share its outputs in the same order. With `always`, the writer is opened even if it gets nothing. */
  share(open: () => RecordWriter, always: boolean): RecordWriter {
    const { index, folders } = this.range;
    const name = `output-${this.#outputs++}`;
    const paths = folders.map((folder) => join(folder, name));
    const spool = createSpool(this.files, paths[index]!);
    if (index > 0) return spool;
    let writer = always ? open() : undefined;
    const opened = (): RecordWriter => (writer ??= open());
    this.#endings.push(async () => {
      if (writer || paths.some((path) => statSync(path).size !== HEAD_BYTES)) await this.#end(opened(), paths);
    });
    // A writer that can use all cores at the end would only keep the other ranges waiting now.
    return { write: (block) => (opened().writeAll ? spool : opened()).write(block), close: spool.close };
  }

  /** Call it once all ranges have closed their outputs. */
  async finish(): Promise<void> {
    for (const end of this.#endings) await end();
  }

  async #end(writer: RecordWriter, spools: readonly string[]): Promise<void> {
    const blocks = this.#blocksOf(spools);
    if (writer.writeAll) await writer.writeAll(blocks, spools.length);
    else for (const block of blocks) writer.write(block);
    writer.close();
  }

  *#blocksOf(spools: readonly string[]): Generator<unknown> {
    for (const path of spools) {
      for (const block of blocksIn(this.files, path)) {
        this.pulse();
        yield block;
      }
    }
  }
}

import { readFully, streamFrom } from '../../../base/files/ports.js';
import { assertStartsAs, type Codec, codecOf } from '../archives/codecs.js';
import { decompress } from '../archives/decompress.js';
import type { FileSystems } from '../file-systems.js';
import type { ListedFile } from '../listing/list-inputs.js';

const CHUNK_BYTES = 2 ** 20;
const LEAST_CHUNK_BYTES = 2 ** 16;

export type Chunks = AsyncIterable<Buffer> | Iterable<Buffer>;

export interface Reading {
  systems: FileSystems;
  signal: AbortSignal;
}

/** A name such as `sales.parquet.gzip` tells of the pages inside the file. */
function archiveOf(path: string, head: Buffer): Codec | undefined {
  const codec = head.length === 0 || head.toString('latin1', 0, 4) === 'PAR1' ? undefined : codecOf(path, head);
  if (codec) assertStartsAs(codec, path, head);
  return codec;
}

/** A file from front to back. All chunks but the last are full, and each is valid only until the next. */
export async function* bytesOf(
  { path, bytes, version }: ListedFile,
  form: 'stored' | 'unpacked',
  { systems, signal }: Reading,
): AsyncGenerator<Buffer> {
  const system = await systems.of(path);
  const source = system.open(path, version);
  const buffer = Buffer.allocUnsafeSlow(Math.min(CHUNK_BYTES, Math.max(bytes, LEAST_CHUNK_BYTES)));
  let stream = streamFrom(source, 0);
  const next = async (): Promise<Buffer> => buffer.subarray(0, await readFully(stream, buffer));
  try {
    let chunk = await next();
    const codec = form === 'unpacked' && archiveOf(path, chunk);
    if (codec) {
      stream = decompress(source, codec, path);
      chunk = await next();
    }
    while (chunk.length > 0) {
      signal.throwIfAborted();
      const isLast = chunk.length < buffer.length;
      yield chunk;
      if (isLast) return;
      chunk = await next();
    }
  } finally {
    stream.close();
  }
}

export async function* firstBytes(chunks: Chunks, bytes: number): AsyncGenerator<Buffer> {
  let left = bytes;
  for await (const chunk of chunks) {
    const wanted = chunk.subarray(0, left);
    left -= wanted.length;
    yield wanted;
    if (left === 0) return;
  }
}

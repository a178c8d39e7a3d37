import { once } from 'node:events';
import { createGunzip, createInflate, type Gunzip } from 'node:zlib';
import { MaptallyError, messageOf, unreadableInput } from '../errors/maptally-error.js';
import type { Codec } from './codecs.js';
import { type ByteSource, type ByteStream, streamFrom } from './ports.js';

const CHUNK_BYTES = 256 * 1024;

async function* chunksOf(stream: ByteStream): AsyncGenerator<Buffer> {
  for (;;) {
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    const length = await stream.read(chunk);
    if (length === 0) return;
    yield chunk.subarray(0, length);
  }
}

/** zlib works on its own thread, a chunk ahead of the task. */
async function* inflated(source: ByteSource, inflater: Gunzip): AsyncGenerator<Uint8Array> {
  const feed = async (): Promise<void> => {
    for await (const chunk of chunksOf(streamFrom(source, 0))) {
      if (!inflater.write(chunk)) await once(inflater, 'drain');
    }
    inflater.end();
  };
  feed().catch((error: Error) => inflater.destroy(error));
  yield* inflater;
  // zlib takes a zero byte after a member for padding, and would drop whatever follows it.
  for await (const rest of chunksOf(streamFrom(source, inflater.bytesWritten))) {
    if (rest.some((byte) => byte !== 0)) throw new Error('other data follows the compressed data');
  }
}

async function* decoded(source: ByteSource, codec: Codec): AsyncGenerator<Uint8Array> {
  const options = { chunkSize: CHUNK_BYTES, highWaterMark: 4 * CHUNK_BYTES };
  if (codec === 'gzip') yield* inflated(source, createGunzip(options));
  else if (codec === 'deflate') yield* inflated(source, createInflate(options));
  else if (codec === 'bzip2') yield* (await import('./bzip2.js')).bunzip(chunksOf(streamFrom(source, 0)));
  else yield* (await import('./zstd.js')).unzstd(streamFrom(source, 0));
}

/** The content of an archive, all its members joined. A cut or damaged one is an error. */
export function decompress(source: ByteSource, codec: Codec, path: string): ByteStream {
  const chunks = decoded(source, codec);
  let rest: Uint8Array = new Uint8Array(0);
  const nextChunk = (): Promise<IteratorResult<Uint8Array>> =>
    chunks.next().catch((error: unknown) => {
      if (error instanceof MaptallyError) throw error;
      // The bzip2 library's own messages are jokes.
      const cause = (error as Error).name === 'Bzip2Error' ? 'its data is not valid' : messageOf(error);
      throw unreadableInput(`The ${codec} archive ${path} is cut or damaged: ${cause}.`, 'Get a whole copy of it.');
    });
  return {
    async read(target) {
      while (rest.length === 0) {
        const { done, value } = await nextChunk();
        if (done) return 0;
        rest = value;
      }
      const given = rest.subarray(0, target.length);
      target.set(given);
      rest = rest.subarray(given.length);
      return given.length;
    },
    close() {
      void chunks.return(undefined);
      source.close();
    },
  };
}

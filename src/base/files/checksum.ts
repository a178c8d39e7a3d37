import { createHash } from 'node:crypto';
import { closeSync, openSync, readSync } from 'node:fs';

const CHUNK_BYTES = 256 * 1024;

export interface Checksum {
  bytes: number;
  sha256: string;
}

/** Of a local file. `pulse` is called for each chunk. */
export function checksumOf(path: string, pulse?: () => void): Checksum {
  const [hash, chunk, descriptor] = [createHash('sha256'), Buffer.allocUnsafeSlow(CHUNK_BYTES), openSync(path, 'r')];
  let bytes = 0;
  try {
    for (let length = readSync(descriptor, chunk); length > 0; length = readSync(descriptor, chunk)) {
      hash.update(chunk.subarray(0, length));
      bytes += length;
      pulse?.();
    }
  } finally {
    closeSync(descriptor);
  }
  return { bytes, sha256: hash.digest('hex') };
}

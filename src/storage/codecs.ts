import { extname } from 'node:path';
import { unreadableInput } from '../errors/maptally-error.js';

export type Codec = 'gzip' | 'bzip2' | 'zstd' | 'deflate';

/** Enough of a file's start to tell its codec. */
export const MAGIC_BYTES = 10;

const EXTENSIONS: Record<string, Codec> = {
  '.gz': 'gzip',
  '.gzip': 'gzip',
  '.bz2': 'bzip2',
  '.zst': 'zstd',
  '.zstd': 'zstd',
  '.deflate': 'deflate',
};

const MAGIC: [Codec, RegExp][] = [
  ['gzip', /^1f8b08/],
  ['bzip2', /^425a683[1-9](314159265359|177245385090)/],
  ['zstd', /^(28b52ffd|5.2a4d18)/],
];

/**
 * The codec that a file's first bytes show, so that piped and misnamed archives work too; failing that, the one that
 * its name promises. The start of a zlib stream, which Hadoop's default codec writes, could be text.
 */
export function codecOf(path: string, head: Buffer): Codec | undefined {
  const start = head.toString('hex', 0, MAGIC_BYTES);
  return MAGIC.find(([, pattern]) => pattern.test(start))?.[0] ?? EXTENSIONS[extname(path).toLowerCase()];
}

export function assertStartsAs(codec: Codec, path: string, head: Buffer): void {
  if (head.length > 0 && (codec === 'deflate' || codecOf('', head) === codec)) return;
  throw unreadableInput(
    `${path} is ${head.length === 0 ? 'empty, and so ' : ''}not a ${codec} archive.`,
    'If it is not compressed, rename it; otherwise get a whole copy.',
  );
}

import { join } from 'node:path';
import { checksumOf } from '../../base/files/checksum.js';
import { linkOrCopy } from '../../base/files/local-file-system.js';
import { isUrl } from '../../base/files/paths.js';
import type { KeptPairs } from '../../tracker/report/events.js';
import type { Attempt } from '../attempt/attempt.js';
import { damagedResult } from '../files/damaged-result.js';
import type { SortedFile } from '../shuffle/spilling/sorted-file.js';

const CHUNK_BYTES = 2 ** 20;

async function fetch({ files, pulse }: Pick<Attempt, 'files' | 'pulse'>, from: string, to: string): Promise<void> {
  const [source, sink, chunk] = [
    files.openInput(from),
    files.local.create(to, 'scratch'),
    Buffer.allocUnsafeSlow(CHUNK_BYTES),
  ];
  try {
    for (let length = await source.read(chunk, 0); length > 0; length = await source.read(chunk, sink.size)) {
      sink.write(chunk.subarray(0, length));
      pulse();
    }
    sink.close();
  } finally {
    source.close();
  }
}

/** All that is left to do for a map whose pairs an earlier run has kept. */
export async function carryPairs(attempt: Attempt, { path, sha256, ends }: KeptPairs): Promise<SortedFile> {
  const { spec, files } = attempt;
  const [copy, pulse] = [join(spec.places.scratch, 'sorted-0'), () => attempt.pulse()];
  if (isUrl(spec.copies[path] ?? path)) await fetch({ files, pulse }, path, copy);
  else linkOrCopy(path, copy);
  if (checksumOf(copy, pulse).sha256 !== sha256) throw damagedResult(path);
  return { path: copy, ends };
}

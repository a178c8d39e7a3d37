import { schemeOf } from '../../../base/files/paths.js';
import type { ListedFile } from '../listing/list-inputs.js';
import { Digester } from './content.js';
import { bytesOf, firstBytes, type Reading } from './file-bytes.js';
import { RunningHash } from './running-hash.js';
import { type Sighting, unpackedPath } from './sighting.js';

// Lists of version 1 say nothing of a file's content. It is learnt from any file that proves to have the same bytes.

/** The tag of an object that was uploaded in one piece, and without a key of KMS, is its MD5. */
const md5Of = ({ path, version }: Sighting): string | undefined =>
  schemeOf(path) === 's3' ? version.split(':')[1] : undefined;

/** Gives `content` to those of the sightings whose bytes this file has or starts with, as it is stored or unpacked. */
export async function learnContents(file: ListedFile, sightings: readonly Sighting[], reading: Reading): Promise<void> {
  for (const form of ['unpacked', 'stored'] as const) {
    const open = sightings.filter(({ content, bytes }) => !content && (form === 'unpacked' || bytes === file.bytes));
    if (open.length === 0) return;
    const sha256 = new RunningHash().stopAt(open.map(({ bytes }) => bytes));
    const md5 = open.some(md5Of) ? new RunningHash('md5').stopAt(open.map(({ bytes }) => bytes)) : undefined;
    const most = open.reduce((longest, { bytes }) => Math.max(longest, bytes), 0);
    for await (const chunk of firstBytes(bytesOf(file, form, reading), most + 1)) {
      sha256.update(chunk);
      md5?.update(chunk);
    }
    const digests = new Set<string | undefined>(
      [sha256, md5].flatMap((hash) => (hash ? [hash, ...hash.starts].map(({ digest }) => digest) : [])),
    );
    // Where there is no checksum, an archive of the file's own name and size must do.
    const isItsArchive = ({ path, bytes, sha256: checksum }: Sighting): boolean =>
      !checksum && bytes === sha256.bytes && path !== file.identity && path === unpackedPath(file.identity);
    for (const then of open) {
      if (then.content || !(digests.has(then.sha256 ?? md5Of(then)) || isItsArchive(then))) continue;
      const chunks = bytesOf(file, 'unpacked', reading);
      then.content = (await new Digester().digest(form === 'stored' ? chunks : firstBytes(chunks, then.bytes))).content;
    }
  }
}

import { createHash } from 'node:crypto';
import { createReadStream, statSync } from 'node:fs';
import { fewAtATime, SMALL_REQUESTS } from '../../../base/files/few-at-a-time.js';
import type { ObjectStore, PendingUpload } from '../../../base/files/object-store.js';
import { childOf } from '../../../base/files/paths.js';
import type { RequestOptions, S3Connection } from './s3-connection.js';
import { unless, unlessAbsent } from './s3-connection.js';
import { brokenAnswer } from './s3-errors.js';
import { decodeKey } from './s3-listing.js';
import { addressOf, isDirectoryBucket, prefixOf } from './s3-url.js';

const PIECE_BYTES = 8 * 1024 * 1024;
const MOST_PIECES = 10_000;
const MARK = 'maptally-part';

/** A directory bucket refuses MD5. The SHA-256 in the request's signature still guards the body. */
export const bodyFor = (url: string, Body: Buffer): { Body: Buffer; ContentMD5?: string } =>
  isDirectoryBucket(url) ? { Body } : { Body, ContentMD5: createHash('md5').update(Body).digest('base64') };

/** The names of a part's folders are values from the data, which an error must not repeat. */
export const withoutPartitions = (url: string): string => url.replace(/=[^/]*(?=\/)/g, '=…');

const writing = (url: string, verb = 'write'): RequestOptions => ({
  purpose: `${verb} ${withoutPartitions(url)}`,
  counter: 'WRITE_OPS',
});

/** S3's multipart uploads, which stay invisible until they are completed. */
export class S3Uploads {
  /** MinIO finds an upload only by its whole key. */
  #findsByPrefix = false;

  constructor(private readonly connection: S3Connection) {}

  async upload(files: Parameters<ObjectStore['uploadPending']>[0]): Promise<PendingUpload[]> {
    const uploads = await fewAtATime(files, ({ url, mark }) => this.#begin(url, mark), SMALL_REQUESTS);
    const pieces = files.flatMap(({ localPath, url }, index) => {
      const size = statSync(localPath).size;
      const bytes = Math.max(PIECE_BYTES, Math.ceil(size / MOST_PIECES));
      return Array.from({ length: Math.ceil(size / bytes) || 1 }, (_, number) => {
        const start = number * bytes;
        return { localPath, url, upload: uploads[index]!, number, start, length: Math.min(bytes, size - start) };
      });
    });
    await fewAtATime(pieces, async ({ localPath, url, upload, number, start, length }) => {
      const body = bodyFor(url, await readPiece(localPath, start, length));
      const piece = { ...addressOf(url), UploadId: upload.id, PartNumber: number + 1, ...body };
      upload.tags[number] = (await this.connection.send(writing(url), (sdk) => sdk.uploadPart(piece))).ETag!;
      this.connection.counts.BYTES_WRITTEN += length;
    });
    return uploads;
  }

  isPending(url: string, { id }: PendingUpload): Promise<boolean> {
    return this.connection.send({ ...writing(url, 'list the upload to'), counter: 'READ_OPS' }, async (sdk) =>
      Boolean(await sdk.listParts({ ...addressOf(url), UploadId: id, MaxParts: 1 }).catch(unless('NoSuchUpload'))),
    );
  }

  complete(url: string, { id, tags, mark }: PendingUpload): Promise<boolean> {
    const Parts = tags.map((ETag, index) => ({ ETag, PartNumber: index + 1 }));
    return this.connection.send(writing(url), async (sdk) => {
      const answer = await sdk
        .completeMultipartUpload({ ...addressOf(url), UploadId: id, MultipartUpload: { Parts } })
        .catch(unless('NoSuchUpload'));
      // S3 sends its status before it has done the work, so only a whole answer tells.
      if (answer && !answer.ETag) throw brokenAnswer('the answer broke off');
      if (answer) return true;
      return (await sdk.headObject(addressOf(url)).catch(unlessAbsent(sdk, url)))?.Metadata?.[MARK] === mark;
    });
  }

  async abort(folder: string, names: ReadonlySet<string>, guard: () => Promise<void>): Promise<void> {
    // A directory bucket takes only a prefix that ends in a slash.
    const prefixes = this.#findsByPrefix || isDirectoryBucket(folder) ? [''] : names;
    const found = await fewAtATime(prefixes, (prefix) => this.#find(folder, prefix), SMALL_REQUESTS);
    const doomed = found.flat().filter(({ name }) => names.has(name));
    await fewAtATime(
      doomed,
      ({ name, id }) => guard().then(() => this.#abort(childOf(folder, name), id)),
      SMALL_REQUESTS,
    );
  }

  async try(folder: string, name: string): Promise<void> {
    const url = childOf(folder, name);
    const { id } = await this.#begin(url, 'trial');
    try {
      // An empty prefix proves nothing: MinIO then answers from the memory of one of its servers.
      this.#findsByPrefix =
        (await this.#find(folder, '')).some((upload) => upload.name === name) && prefixOf(folder).Prefix !== '';
    } finally {
      await this.#abort(url, id);
    }
  }

  #begin(url: string, mark: string): Promise<PendingUpload> {
    return this.connection.send(writing(url), async (sdk) => {
      const { UploadId: id } = await sdk.createMultipartUpload({ ...addressOf(url), Metadata: { [MARK]: mark } });
      if (!id) throw brokenAnswer('the answer broke off');
      return { id, tags: [], mark };
    });
  }

  async #abort(url: string, UploadId: string): Promise<void> {
    await this.connection.send(writing(url, 'abort the upload to'), (sdk) =>
      sdk.abortMultipartUpload({ ...addressOf(url), UploadId }).catch(unless('NoSuchUpload')),
    );
  }

  /** The pending uploads whose names below the folder start with `start`. */
  async #find(folder: string, start: string): Promise<{ name: string; id: string }[]> {
    const { Bucket, Prefix } = prefixOf(folder);
    const found: { name: string; id: string }[] = [];
    for (let after = {}; ; ) {
      const page = await this.connection.send(
        { purpose: `list the uploads to ${folder}`, counter: 'READ_OPS' },
        (sdk) => sdk.listMultipartUploads({ Bucket, Prefix: Prefix + start, EncodingType: 'url', ...after }),
      );
      for (const { Key, UploadId } of page.Uploads ?? [])
        found.push({ name: decodeKey(Key!, page.EncodingType).slice(Prefix.length), id: UploadId! });
      if (!page.IsTruncated) return found;
      after = { KeyMarker: decodeKey(page.NextKeyMarker!, page.EncodingType), UploadIdMarker: page.NextUploadIdMarker };
    }
  }
}

/** As a buffer, which can be sent again. */
async function readPiece(path: string, start: number, length: number): Promise<Buffer> {
  if (length === 0) return Buffer.alloc(0);
  return Buffer.concat(
    await createReadStream(path, { start, end: start + length - 1, highWaterMark: length }).toArray(),
  );
}

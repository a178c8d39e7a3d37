import { createWriteStream } from 'node:fs';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { MaptallyError, systemCode } from '../../../base/errors/maptally-error.js';
import type { FileEntry, FolderChild } from '../../../base/files/file-system.js';
import { writeFailure } from '../../../base/files/local-files.js';
import { noConditionalWrites, type ObjectStore, type PendingUpload } from '../../../base/files/object-store.js';
import type { ByteSource, IoCounts } from '../../../base/files/ports.js';
import { openByRanges } from '../../../base/files/remote-files.js';
import { inputChanged } from '../listing/input-changed.js';
import { S3Connection, unless, unlessAbsent } from './s3-connection.js';
import { brokenAnswer, statusOf } from './s3-errors.js';
import type { ListedObject } from './s3-listing.js';
import { entryOf, listObjects, PAGE_OBJECTS, parseVersion, treeOf } from './s3-listing.js';
import { bodyFor, S3Uploads, withoutPartitions } from './s3-uploads.js';
import { addressOf, qualifyUrl } from './s3-url.js';

const MOST_KEY_BYTES = 1024;
const DOWNLOAD_BYTES = 4 * 1024 * 1024;

async function bodyOf(answer: { Body?: unknown; ContentLength?: number | undefined }): Promise<Buffer> {
  const bytes = Buffer.concat(await (answer.Body as Readable).toArray());
  if (bytes.length < (answer.ContentLength ?? 0)) throw brokenAnswer('the answer broke off');
  return bytes;
}

/** Amazon S3, or a server that speaks its protocol. It counts what it does. */
export class S3Store implements ObjectStore {
  readonly #connection = new S3Connection();
  readonly #uploads = new S3Uploads(this.#connection);
  readonly counts: IoCounts = this.#connection.counts;

  /** `signal` ends the reading and listing of inputs. The rest still works then, for cleaning up. */
  constructor(private readonly signal?: AbortSignal) {}

  async qualify(url: string): Promise<string> {
    return qualifyUrl(url);
  }

  location(): Promise<Record<string, string>> {
    return this.#connection.location();
  }

  /** A policy may allow the key and not the keys below it, or the reverse, so either answer can be enough. */
  async stat(url: string): Promise<FileEntry | undefined> {
    const { Key } = addressOf(url);
    // A pattern can be longer than any key.
    if (Buffer.byteLength(Key) > MOST_KEY_BYTES) return undefined;
    const isBucket = Key === '';
    const [heading, listing] = [
      isBucket ? undefined : this.#head(url),
      listObjects(this.#connection, url, { depth: 'any' }),
    ];
    const [head, list] = await Promise.allSettled([heading, listing]);
    const file = head.status === 'fulfilled' ? head.value : undefined;
    const isFolder = list.status === 'fulfilled' && (isBucket || list.value.length > 0);
    const faults = [list, head].flatMap((answer) => (answer.status === 'rejected' ? [answer.reason] : []));
    // The listing's error comes first, since the answer to HEAD has no body to say what is wrong.
    const fault = faults.find((error) => systemCode(error) !== 'NO_ACCESS' || !(file || isFolder));
    if (fault) throw fault;
    return file || isFolder ? entryOf(url, file, isFolder) : undefined;
  }

  async list(folder: string): Promise<FolderChild[]> {
    return treeOf(folder, await listObjects(this.#connection, folder, { depth: 'children', signal: this.signal })).get(
      folder,
    )!;
  }

  async listTree(folder: string): Promise<Map<string, FolderChild[]>> {
    return treeOf(folder, await listObjects(this.#connection, folder, { depth: 'all', signal: this.signal }));
  }

  async fewNamesIn(folder: string): Promise<string[] | undefined> {
    const objects = await listObjects(this.#connection, folder, { depth: 'few children', signal: this.signal });
    return objects.length < PAGE_OBJECTS ? objects.map(({ name }) => name.replace(/\/$/, '')) : undefined;
  }

  async namesBelow(folder: string): Promise<string[]> {
    return (await listObjects(this.#connection, folder, { depth: 'all' })).map(({ name }) => name);
  }

  /** Without a `version`, it keeps to the one that it finds first. */
  open(url: string, version?: string): ByteSource {
    let pinned = version === undefined ? undefined : parseVersion(version);
    return openByRanges({
      size: async () => {
        pinned ??= await this.#head(url);
        if (!pinned) throw inputChanged(url, 'was removed');
        return pinned.bytes;
      },
      read: (position, length) => this.#read(url, pinned!.tag, position, length),
    });
  }

  async download(url: string, localPath: string): Promise<void> {
    const source = this.open(url);
    async function* ranges(): AsyncGenerator<Buffer> {
      for (let position = 0; ; ) {
        const range = Buffer.allocUnsafe(DOWNLOAD_BYTES);
        const length = await source.read(range, position);
        if (length === 0) return;
        position += length;
        yield range.subarray(0, length);
      }
    }
    await pipeline(ranges, createWriteStream(localPath)).catch((error: unknown) => {
      throw error instanceof MaptallyError ? error : writeFailure(error, localPath, 'scratch');
    });
  }

  load(url: string): Promise<{ text: string; tag: string } | undefined> {
    return this.#connection.send({ purpose: `read ${url}`, counter: 'READ_OPS' }, async (sdk) => {
      const answer = await sdk.getObject(addressOf(url)).catch(unlessAbsent(sdk, url));
      return answer && { text: String(await bodyOf(answer)), tag: answer.ETag! };
    });
  }

  encryptionKeyOf(url: string): Promise<string | undefined> {
    return this.#connection.send({ purpose: `read ${withoutPartitions(url)}`, counter: 'READ_OPS' }, async (sdk) => {
      return (await sdk.headObject(addressOf(url)).catch(unlessAbsent(sdk, url)))?.SSEKMSKeyId;
    });
  }

  async save(url: string, text: string): Promise<void> {
    await this.#put(url, text, {});
  }

  saveIf(url: string, text: string, tag: string | undefined): Promise<boolean> {
    return this.#put(url, text, tag === undefined ? { IfNoneMatch: '*' } : { IfMatch: tag });
  }

  async delete(url: string): Promise<void> {
    await this.#connection.send({ purpose: `remove ${withoutPartitions(url)}`, counter: 'WRITE_OPS' }, (sdk) =>
      sdk.deleteObject(addressOf(url)).catch(unless('NoSuchKey')),
    );
  }

  uploadPending(files: Parameters<ObjectStore['uploadPending']>[0]): Promise<PendingUpload[]> {
    return this.#uploads.upload(files);
  }

  isPending(url: string, upload: PendingUpload): Promise<boolean> {
    return this.#uploads.isPending(url, upload);
  }

  complete(url: string, upload: PendingUpload): Promise<boolean> {
    return this.#uploads.complete(url, upload);
  }

  abortUploads(folder: string, names: ReadonlySet<string>, guard: () => Promise<void>): Promise<void> {
    return this.#uploads.abort(folder, names, guard);
  }

  tryUploading(folder: string, name: string): Promise<void> {
    return this.#uploads.try(folder, name);
  }

  #head(url: string): Promise<Omit<ListedObject, 'name'> | undefined> {
    return this.#connection.send({ purpose: `read ${url}`, counter: 'READ_OPS' }, async (sdk) => {
      const head = await sdk.headObject(addressOf(url)).catch(unlessAbsent(sdk, url));
      return head && { bytes: head.ContentLength!, modifiedAt: Number(head.LastModified), tag: head.ETag! };
    });
  }

  async #read(url: string, tag: string, position: number, length: number): Promise<Buffer> {
    const { signal } = this;
    const range = `${position}-${position + length - 1}`;
    const bytes = await this.#connection.send({ purpose: `read ${url}`, counter: 'READ_OPS', signal }, async (sdk) => {
      const answer = await sdk
        .getObject({ ...addressOf(url), IfMatch: tag, Range: `bytes=${range}` }, signal && { abortSignal: signal })
        .catch((error: Error) => {
          if (error.name === 'NoSuchKey') throw inputChanged(url, 'was removed');
          throw [412, 416].includes(statusOf(error)!) ? inputChanged(url, 'changed') : error;
        });
      const body = await bodyOf(answer);
      // A server may ignore a condition or a range without saying so.
      if (answer.ETag !== tag) throw inputChanged(url, 'changed');
      if (body.length !== length) throw brokenAnswer(`the server sent ${body.length} bytes in place of ${length}`);
      return body;
    });
    this.counts.BYTES_READ += length;
    return bytes;
  }

  #put(url: string, text: string, condition: { IfMatch?: string; IfNoneMatch?: string }): Promise<boolean> {
    const object = { ...addressOf(url), ...condition, ...bodyFor(url, Buffer.from(text)) };
    const unlessUnmet = (error: Error): undefined => {
      if (Object.keys(condition).length === 0) throw error;
      if (statusOf(error) === 501) throw noConditionalWrites(url);
      return unless('PreconditionFailed', 'NoSuchKey')(error);
    };
    return this.#connection.send({ purpose: `write ${url}`, counter: 'WRITE_OPS' }, async (sdk) =>
      Boolean(await sdk.putObject(object).catch(unlessUnmet)),
    );
  }
}

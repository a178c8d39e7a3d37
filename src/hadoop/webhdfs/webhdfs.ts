import { createWriteStream, statSync } from 'node:fs';
import { posix } from 'node:path';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { MaptallyError, messageOf, usageError } from '../../base/errors/maptally-error.js';
import { fewAtATime } from '../../base/files/few-at-a-time.js';
import type { AccessList, FileEntry, FileSystem, FolderChild } from '../../base/files/file-system.js';
import { childOf, nameOf, originOf, parentOf, pathOf, schemeOf } from '../../base/files/paths.js';
import type { ByteSource } from '../../base/files/ports.js';
import { IoCounts } from '../../base/files/ports.js';
import { openByRanges, remoteEntry, remoteFile } from '../../base/files/remote-files.js';
import { phrase, plain } from '../../base/text/phrase.js';
import { quote } from '../../base/text/printable.js';
import { mayPass, Patience, type Waits } from './patience.js';
import { endpointOf, type Operation, requestWebHdfs, WebHdfsError } from './webhdfs-request.js';

interface FileStatus {
  pathSuffix: string;
  type: 'FILE' | 'DIRECTORY' | 'SYMLINK';
  length: number;
  modificationTime: number;
  /** In octal. */
  permission: string;
  owner: string;
  group: string;
  aclBit?: boolean;
  /** It lies in an encryption zone. */
  encBit?: boolean;
  /** It stays the same through a rename. */
  fileId?: number;
}

interface Listing {
  FileStatuses: { FileStatus: FileStatus[] };
}

interface ListingPage {
  DirectoryListing: { partialListing: Listing; remainingEntries: number };
}

const entryOf = (url: string, status: FileStatus): FileEntry =>
  remoteEntry(url, {
    kind: status.type === 'DIRECTORY' ? 'folder' : 'file',
    serial: status.fileId || undefined,
    bytes: status.length,
    modifiedAt: status.modificationTime,
    access: { mode: Number.parseInt(status.permission, 8), owner: status.owner, group: status.group },
    hasAccessList: status.aclBit === true,
    encrypted: status.encBit === true,
  });

const exceptionOf = (error: unknown): string | undefined =>
  error instanceof WebHdfsError ? error.refusal.exception : undefined;

/** The servers that have answered this process. */
const reached = new Set<string>();

/** HDFS through the REST interface of a NameNode, a Router or HttpFS, with no Hadoop client. It counts what it does. */
export class WebHdfs implements FileSystem {
  readonly counts = new IoCounts();
  readonly #patience: Patience;

  /** `signal` ends transfers of content. The rest still works then, for cleaning up. */
  constructor(
    private readonly signal?: AbortSignal,
    waits?: Waits,
  ) {
    this.#patience = new Patience(signal, waits);
  }

  async qualify(url: string): Promise<string> {
    if (originOf(url).includes('@'))
      throw usageError(phrase`A WebHDFS address cannot hold a user or a password.`, phrase`Set HADOOP_USER_NAME.`);
    if (!/\/\/[^:]/.test(originOf(url)) || !URL.canParse(originOf(url)))
      throw usageError(phrase`${plain(quote(url))} names no NameNode.`, phrase`Write webhdfs://HOST:PORT/PATH.`);
    const { hostname, port, protocol } = endpointOf(url);
    const origin = `${schemeOf(url)}://${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`;
    // An address that has never answered is more likely wrong than away, so nothing waits for it.
    if (!reached.has(origin)) await this.#explain('read', url, () => this.#greet(origin));
    return origin + posix.resolve(pathOf(url));
  }

  async stat(url: string): Promise<FileEntry | undefined> {
    const status = await this.#try('read', url, () => this.#status(url));
    return status && entryOf(url, status);
  }

  async list(folder: string): Promise<FolderChild[]> {
    const statuses = await this.#try('list', folder, () =>
      this.#listInPages(folder).catch(async (error: unknown) => {
        // `RouterWebHdfsMethods` lacks pages, and old servers do not know the word.
        if (!(error instanceof WebHdfsError && error.refusal.status === 400)) throw error;
        return (await this.#call<Listing>(folder, 'GET', { op: 'LISTSTATUS' })).FileStatuses.FileStatus;
      }),
    );
    return statuses.map((status) => ({
      name: status.pathSuffix,
      entry: () => entryOf(childOf(folder, status.pathSuffix), status),
    }));
  }

  open(url: string): ByteSource {
    return openByRanges(remoteFile(this, url));
  }

  read(url: string, position: number, length: number): Promise<Buffer> {
    const query = { op: 'OPEN', offset: String(position), length: String(length) };
    return this.#try('read', url, () =>
      this.#transfer(async (send) => {
        const bytes = Buffer.concat(await (await send(url, { method: 'GET', query })).toArray());
        this.counts.BYTES_READ += bytes.length;
        if (bytes.length !== length) throw new WebHdfsError(`the server sent ${bytes.length} of ${length} bytes`);
        return bytes;
      }),
    );
  }

  /** It deletes and never overwrites, so that a try which was given up cannot arrive late and replace a whole file. */
  upload(localPath: string, url: string, access?: 'private'): Promise<void> {
    const query = { op: 'CREATE', overwrite: 'false', createparent: 'false', ...(access && { permission: '600' }) };
    let tries = 0;
    const create = (): Promise<void> =>
      this.#transfer(async (send) => {
        if (tries++ > 0) await text(await send(url, { method: 'DELETE', query: { op: 'DELETE' } }));
        await text(await send(url, { method: 'PUT', query, body: localPath }));
      });
    return this.#try('write', url, async () => {
      await create().catch((error: unknown) => {
        if (!/^(FileAlreadyExists|AlreadyBeingCreated)Exception$/.test(exceptionOf(error) ?? '')) throw error;
        return create();
      });
      this.counts.BYTES_WRITTEN += statSync(localPath).size;
    });
  }

  download(url: string, localPath: string): Promise<void> {
    return this.#try('read', url, () =>
      this.#transfer(async (send) =>
        pipeline(await send(url, { method: 'GET', query: { op: 'OPEN' } }), createWriteStream(localPath)),
      ),
    );
  }

  makeFolder(url: string, access?: 'private'): Promise<void> {
    return this.#try('write', url, async () => {
      if (!(await this.#agrees(url, 'PUT', { op: 'MKDIRS', ...(access && { permission: '700' }) })))
        throw new WebHdfsError('the server has not made the folder');
    });
  }

  renamesAtOnce(): boolean {
    return true;
  }

  /**
   * HttpFS ignores `renameoptions`, so this uses the rename that every server has. That moves `from` inside a folder
   * that exists, and answers false if the name is taken there. A move that keeps its name therefore aims at the parent,
   * and only one of two such moves can succeed. Any other move is for a place that nobody else writes to.
   */
  rename(from: string, to: string): Promise<void> {
    return this.#try('write', to, async () => {
      const keepsName = nameOf(from) === nameOf(to);
      const destination = keepsName ? parentOf(to) : to;
      const [moved, there] = await Promise.all([this.#status(from), this.#status(destination)]);
      if (!moved) throw new WebHdfsError(`${from} does not exist`);
      if (keepsName && there?.type !== 'DIRECTORY') throw new WebHdfsError('its folder does not exist');
      if (!keepsName && there) throw new WebHdfsError('it already exists');
      if (await this.#agrees(from, 'PUT', { op: 'RENAME', destination: pathOf(destination) })) return;
      // The answer is also false if an earlier try has succeeded, whose answer was lost.
      const found = await this.#status(to);
      if (moved.fileId && found?.fileId === moved.fileId) return;
      throw new WebHdfsError(found ? 'it already exists' : `the server has refused to move ${from} there`);
    });
  }

  setOwner(url: string, owner: string | undefined, group: string): Promise<void> {
    return this.#change(url, { op: 'SETOWNER', group, ...(owner && { owner }) });
  }

  setMode(url: string, mode: number): Promise<void> {
    return this.#change(url, { op: 'SETPERMISSION', permission: mode.toString(8) });
  }

  accessListsOf(entries: readonly FileEntry[]): Promise<AccessList[]> {
    const ask = (url: string) => this.#call<{ AclStatus: { entries: AccessList } }>(url, 'GET', { op: 'GETACLSTATUS' });
    return fewAtATime(entries, async ({ path, hasAccessList }) =>
      hasAccessList?.() ? (await this.#try('read', path, () => ask(path))).AclStatus.entries : [],
    );
  }

  async setAccessList(entries: readonly FileEntry[], list: AccessList): Promise<void> {
    await fewAtATime(entries, async ({ path }) => {
      await this.#change(path, { op: 'REMOVEACL' });
      if (list.length > 0) await this.#change(path, { op: 'MODIFYACLENTRIES', aclspec: list.join() });
    });
  }

  remove(url: string): Promise<void> {
    return this.#try('remove', url, async () => {
      if (!(await this.#agrees(url, 'DELETE', { op: 'DELETE', recursive: 'true' })) && (await this.#status(url)))
        throw new WebHdfsError('the server has not removed it');
    });
  }

  async #greet(origin: string): Promise<void> {
    try {
      await text(await requestWebHdfs(origin, { method: 'GET', query: { op: 'GETFILESTATUS' }, signal: this.signal }));
    } catch (error) {
      // Any other refusal may be about the root only.
      if (mayPass(error)) throw error;
    }
    reached.add(origin);
  }

  async #status(url: string): Promise<FileStatus | undefined> {
    try {
      return (await this.#call<{ FileStatus: FileStatus }>(url, 'GET', { op: 'GETFILESTATUS' })).FileStatus;
    } catch (error) {
      if (exceptionOf(error) === 'FileNotFoundException') return undefined;
      throw error;
    }
  }

  async #listInPages(folder: string): Promise<FileStatus[]> {
    const statuses: FileStatus[] = [];
    for (;;) {
      const last = statuses.at(-1);
      const query = { op: 'LISTSTATUS_BATCH', ...(last && { startAfter: last.pathSuffix }) };
      const { DirectoryListing: page } = await this.#call<ListingPage>(folder, 'GET', query);
      for (const status of page.partialListing.FileStatuses.FileStatus) statuses.push(status);
      if (page.remainingEntries === 0) return statuses;
      this.counts.LARGE_READ_OPS++;
    }
  }

  /** For the requests whose answer is empty. */
  async #change(url: string, query: Operation['query']): Promise<void> {
    await this.#try('write', url, () => this.#ask(url, { method: 'PUT', query }));
  }

  /** For the requests that can fail with status 200. */
  async #agrees(url: string, method: Operation['method'], query: Operation['query']): Promise<boolean> {
    return (await this.#call<{ boolean?: boolean }>(url, method, query)).boolean === true;
  }

  async #call<T>(url: string, method: Operation['method'], query: Operation['query']): Promise<T> {
    return JSON.parse(await this.#ask(url, { method, query })) as T;
  }

  #ask(url: string, operation: Operation): Promise<string> {
    return this.#patience.repeat(async () => text(await requestWebHdfs(url, operation)));
  }

  /** A NameNode goes on naming a dead DataNode for ten minutes, so the try after a failure asks for another. */
  #transfer<T>(action: (send: typeof requestWebHdfs) => Promise<T>): Promise<T> {
    let lastDataNode: string | undefined;
    const onDataNode = (host: string): void => {
      lastDataNode = host;
    };
    return this.#patience.repeat(() => {
      const avoid = lastDataNode && { excludedatanodes: lastDataNode };
      lastDataNode = undefined;
      return action((url, { query, ...rest }) =>
        requestWebHdfs(url, { ...rest, query: { ...query, ...avoid }, signal: this.signal, onDataNode }),
      );
    });
  }

  #try<T>(verb: 'read' | 'list' | 'write' | 'remove', url: string, action: () => Promise<T>): Promise<T> {
    this.counts[verb === 'read' || verb === 'list' ? 'READ_OPS' : 'WRITE_OPS']++;
    return this.#explain(verb, url, action);
  }

  async #explain<T>(verb: string, url: string, action: () => Promise<T>): Promise<T> {
    try {
      return await action();
    } catch (error) {
      const problem = phrase`Cannot ${plain(verb)} ${plain(url)}: ${plain(messageOf(error))}.`;
      throw new MaptallyError('IO_FAILED', problem, { cause: error });
    }
  }
}

import { fewAtATime } from '../../base/files/few-at-a-time.js';
import type { AccessList, FileEntry, FileSystem, FolderChild } from '../../base/files/file-system.js';
import { childOf, schemeOf } from '../../base/files/paths.js';
import type { ByteSource } from '../../base/files/ports.js';
import { openByRanges, remoteEntry, remoteFile } from '../../base/files/remote-files.js';
import { textsOf } from './frame.js';
import type { HadoopClient } from './hadoop-client.js';

function entryOf(url: string, row: Buffer): FileEntry {
  const [, isFolder, bytes, modifiedAt, mode, owner, group, hasAccessList, encrypted, serial] = textsOf(row);
  return remoteEntry(url, {
    kind: isFolder === 'true' ? 'folder' : 'file',
    serial: Number(serial) || undefined,
    bytes: Number(bytes),
    modifiedAt: Number(modifiedAt),
    access: { mode: Number(mode), owner: owner!, group: group! },
    hasAccessList: hasAccessList === 'true',
    encrypted: encrypted === 'true',
  });
}

/** Every file system that the user's Hadoop client can reach. */
export class ClusterFiles implements FileSystem {
  constructor(private readonly client: HadoopClient) {}

  /** The user's folder on the default file system. */
  async home(): Promise<string> {
    return String((await this.client.call('reach the default file system', 'home'))[0]);
  }

  async qualify(url: string): Promise<string> {
    return String((await this.client.call(`reach ${url}`, 'qualify', [url]))[0]);
  }

  async stat(url: string): Promise<FileEntry | undefined> {
    return (await this.client.call(`read ${url}`, 'stat', [url])).map((row) => entryOf(url, row))[0];
  }

  async list(folder: string): Promise<FolderChild[]> {
    return (await this.client.call(`list ${folder}`, 'list', [folder])).map((row) => {
      const name = textsOf(row)[0]!;
      return { name, entry: () => entryOf(childOf(folder, name), row) };
    });
  }

  open(url: string): ByteSource {
    return openByRanges(remoteFile(this, url));
  }

  async read(url: string, position: number, length: number): Promise<Buffer> {
    return (await this.client.call(`read ${url}`, 'read', [url, position, length]))[0]!;
  }

  /** A whole small file; no bytes if there is none. */
  async load(url: string): Promise<Buffer> {
    return (await this.client.call(`read ${url}`, 'load', [url]))[0]!;
  }

  /** Lets later reads in this folder see all that others have written so far. */
  async catchUp(folder: string): Promise<void> {
    await this.client.call(`read ${folder}`, 'sync', [folder]);
  }

  async upload(localPath: string, url: string): Promise<void> {
    await this.client.call(`copy ${localPath} to ${url}`, 'upload', [localPath, url]);
  }

  async download(url: string, localPath: string): Promise<void> {
    await this.client.call(`copy ${url} to ${localPath}`, 'download', [url, localPath]);
  }

  /** Writes a private zip archive of local files and folders, by their names in it. */
  async pack(url: string, entries: Readonly<Record<string, string>>): Promise<void> {
    await this.client.call(`write ${url}`, 'pack', [url, ...Object.entries(entries).flat()]);
  }

  async makeFolder(url: string, access?: 'private'): Promise<void> {
    await this.client.call(`write ${url}`, 'mkdirs', [url, access]);
  }

  /** A private folder that the client removes when it ends, even if this process is killed, unless it is kept. */
  async makeTemporaryFolder(url: string): Promise<void> {
    await this.client.call(`write ${url}`, 'remove-at-exit', [url]);
    await this.makeFolder(url, 'private');
  }

  async keep(temporaryFolder: string): Promise<void> {
    await this.client.call(`keep ${temporaryFolder}`, 'keep', [temporaryFolder]);
  }

  async setOwner(url: string, owner: string | undefined, group: string): Promise<void> {
    await this.client.call(`write ${url}`, 'chown', [url, owner, group]);
  }

  async setMode(url: string, mode: number): Promise<void> {
    await this.client.call(`write ${url}`, 'chmod', [url, mode]);
  }

  accessListsOf(entries: readonly FileEntry[]): Promise<AccessList[]> {
    return fewAtATime(entries, async ({ path, hasAccessList }) =>
      hasAccessList?.() ? (await this.client.call(`read ${path}`, 'getfacl', [path])).map(String) : [],
    );
  }

  async setAccessList(entries: readonly FileEntry[], list: AccessList): Promise<void> {
    await fewAtATime(entries, ({ path }) => this.client.call(`write ${path}`, 'setfacl', [path, list.join()]));
  }

  renamesAtOnce(url: string): boolean {
    return ['hdfs', 'viewfs', 'webhdfs', 'swebhdfs'].includes(schemeOf(url)!);
  }

  async rename(from: string, to: string): Promise<void> {
    await this.client.call(`write ${to}`, 'rename', [from, to]);
  }

  async remove(url: string): Promise<void> {
    await this.client.call(`remove ${url}`, 'remove', [url]);
  }
}

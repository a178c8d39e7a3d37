import type { ByteSource, IoCounts } from './ports.js';

/** Who may use a file or a folder. On the local disk, owners and groups go by their numbers. */
export interface Access {
  mode: number;
  owner: string;
  group: string;
}

/** The entries of an access control list that the mode does not show, such as `user:ada:r-x` and `default:other::---`. */
export type AccessList = readonly string[];

export interface FileEntry {
  path: string;
  /** The same however the entry is reached. */
  identity: string;
  /** On HDFS, the number that a file keeps through a rename. Another cluster gives the same numbers to other files. */
  serial?: number | undefined;
  /** Pipes, sockets and devices are special. */
  kind: 'file' | 'folder' | 'special';
  bytes: number;
  modifiedAt: number;
  /** Whether it lies in an encryption zone of HDFS. */
  encrypted?: boolean | undefined;
  /** Differs once a file has been written to or replaced. */
  version: string;
  access: Access;
  /** Given where a listing tells that, which spares asking for each list. */
  hasAccessList?(): boolean;
}

export interface FolderChild {
  name: string;
  /** Throws if it cannot be read, so call it only for a name that matters. */
  entry(): FileEntry;
}

interface FileOpener {
  /** What it has done, if that is not counted elsewhere. */
  readonly counts?: IoCounts;
  /** An object store fails a read of any other `version` than that. Other systems ignore it. */
  open(path: string, version?: string): ByteSource;
}

/** All that an attempt needs of a file system. */
export interface FileTransfer extends FileOpener {
  /** Replaces any file of that name. Its folder must exist. */
  upload(localPath: string, path: string, access?: 'private'): Promise<void>;
}

/** The files of one scheme. What goes wrong is a MaptallyError, and nothing that cannot be read passes for absent. */
export interface FileSource extends FileOpener {
  /** The one spelling of a path: absolute, with its authority, and without dot segments or a last slash. */
  qualify(path: string): Promise<string>;
  stat(path: string): Promise<FileEntry | undefined>;
  list(folder: string): Promise<FolderChild[]>;
  download(path: string, localPath: string): Promise<void>;
  /** Each folder from this one down, with its children, if that takes far fewer requests than `list` would. */
  listTree?(folder: string): Promise<Map<string, FolderChild[]>>;
  /** The names in a folder, if one request gives them all. */
  fewNamesIn?(folder: string): Promise<string[] | undefined>;
  /** The environment that leads another machine to the same server. It holds no credentials. */
  location?(): Promise<Record<string, string>>;
}

/** Files in real folders. */
export interface FileSystem extends FileSource, FileTransfer {
  makeFolder(path: string, access?: 'private'): Promise<void>;
  /** Without an owner, only the group changes. */
  setOwner(path: string, owner: string | undefined, group: string): Promise<void>;
  setMode(path: string, mode: number): Promise<void>;
  /** In the order of the entries. */
  accessListsOf(entries: readonly FileEntry[]): Promise<AccessList[]>;
  /** Replaces their lists, which can change the group's part of their modes. */
  setAccessList(entries: readonly FileEntry[], list: AccessList): Promise<void>;
  /** Whether `rename` moves a folder there in one step. An object store moves it file by file. */
  renamesAtOnce(path: string): boolean;
  /** Fails if `to` holds anything. */
  rename(from: string, to: string): Promise<void>;
  /** With all that it holds. It need not exist. */
  remove(path: string): Promise<void>;
  /** For a system that may hold back what was written. */
  sync?(path: string): Promise<void>;
  /** For a system on which a folder that may not be written to can be neither moved nor emptied. */
  assertWritable?(folder: string): void;
}

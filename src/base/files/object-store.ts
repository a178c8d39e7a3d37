import { type MaptallyError, systemCode, usageError } from '../errors/maptally-error.js';
import { phrase, plain } from '../text/phrase.js';
import type { FileSource } from './file-system.js';
import { originOf } from './paths.js';

/** Content that lies whole in the store, and that no reader sees until it is completed. */
export interface PendingUpload {
  id: string;
  /** One for each piece, in order. */
  tags: string[];
  /** The finished object keeps it, which tells an upload that was completed from one that is gone. */
  mark: string;
}

/**
 * A file system without folders or renames. A folder exists while an object lies below it. Each call can be repeated, so
 * an answer that is lost does no harm.
 */
export interface ObjectStore extends Required<FileSource> {
  /** The path of each object below the folder. One that ends in a slash only stands for a folder. */
  namesBelow(folder: string): Promise<string[]>;
  load(url: string): Promise<{ text: string; tag: string } | undefined>;
  /** The name of the key that a reader must be allowed to use, if there is one. */
  encryptionKeyOf(url: string): Promise<string | undefined>;
  save(url: string, text: string): Promise<void>;
  /** Saves only if the object still has that tag, or without one if it does not exist. Returns whether it did. */
  saveIf(url: string, text: string, tag: string | undefined): Promise<boolean>;
  /** One object. It need not exist. */
  delete(url: string): Promise<void>;

  /** The results are in the order of the files. */
  uploadPending(files: readonly { localPath: string; url: string; mark: string }[]): Promise<PendingUpload[]>;
  isPending(url: string, upload: PendingUpload): Promise<boolean>;
  /** Makes it visible, in place of any object of that name. Returns false if the upload is gone. */
  complete(url: string, upload: PendingUpload): Promise<boolean>;
  /** Aborts every pending upload to these names below the folder, whoever began it. `guard` can stop each. */
  abortUploads(folder: string, names: ReadonlySet<string>, guard: () => Promise<void>): Promise<void>;
  /** Fails unless uploads below the folder can be begun, found and aborted. It uses the name for a trial. */
  tryUploading(folder: string, name: string): Promise<void>;
}

export const isObjectStore = (files: object): files is ObjectStore => 'uploadPending' in files;

export const noConditionalWrites = (url: string): MaptallyError =>
  usageError(
    phrase`The server of ${plain(originOf(url))} does not honour conditional writes, so it cannot keep two runs apart.`,
    phrase`It can still hold inputs. Write the output elsewhere and copy it there, or use a server that honours If-Match and If-None-Match on PUT.`,
  );

/** For `catch`, where a look outside the folder that a policy allows must not stop a run. */
export function unlessDenied(error: unknown): undefined {
  if (systemCode(error) !== 'NO_ACCESS') throw error;
  return undefined;
}

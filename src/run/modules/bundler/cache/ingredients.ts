import { createHash } from 'node:crypto';
import { readFileSync, realpathSync, statSync } from 'node:fs';

/** All that the bundler has asked of the disk, with the answers. What it did not find counts too. */
export interface Ingredients {
  /** Where each of these paths leads. */
  places: Record<string, string>;
  /** What each of these files holds. */
  contents: Record<string, string>;
}

export const digestOf = (content: string | Buffer): string => createHash('sha256').update(content).digest('hex');

const entryAt = (path: string): ReturnType<typeof statSync> => statSync(path, { throwIfNoEntry: false });

/** Empty unless it leads to a file. */
export function realFileAt(path: string): string {
  try {
    return entryAt(path)?.isFile() ? realpathSync.native(path) : '';
  } catch {
    return '';
  }
}

export const contentAt = (path: string): string => (entryAt(path)?.isFile() ? digestOf(readFileSync(path)) : '');

export const areUnchanged = ({ places, contents }: Ingredients): boolean =>
  Object.entries(places).every(([path, file]) => realFileAt(path) === file) &&
  Object.entries(contents).every(([path, digest]) => contentAt(path) === digest);

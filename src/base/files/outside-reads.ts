import { createHash } from 'node:crypto';
import { readdirSync, realpathSync, statSync } from 'node:fs';

/** What was learnt of a file: its content or its figures, only that it is there, or the names in or below a folder. */
export type FileReadKind = 'content' | 'presence' | 'entries' | 'tree';

/** Something that a job's code has read by itself, beside its input and its side files. */
export interface OutsideRead {
  /** `unseen` stands for whatever a program, a thread or an addon may have read. */
  kind: FileReadKind | 'variable' | 'unseen';
  /** An absolute path, or the name of an environment variable. */
  name: string;
  /** As it was when it was read. Of a variable, only whether it was set. */
  state: string;
  /** Whether a package has asked, and not the job's own files. */
  byPackage?: boolean | undefined;
}

export const MISSING = 'missing';
/** No later state equals this one. */
const UNSTEADY = 'unsteady';

/** What packages ask of the terminal, the user, the network and the tools around them. Each machine has its own. */
export const OF_SURROUNDINGS =
  /^((NODE(?!_ENV$)|npm|LC|XDG|SSH|SSL|AWS|CI|GITHUB|GITLAB|DEBUG|TERM|WT|VSCODE)(_|$)|(LANG|TZ|HOME|USER|LOGNAME|HOSTNAME|SHELL|PATH|PWD|DISPLAY|COLUMNS|LINES)$)|COLOR|_PROXY$/i;

export const isFileRead = (read: OutsideRead): read is OutsideRead & { kind: FileReadKind } =>
  read.kind !== 'variable' && read.kind !== 'unseen';

/** For a file that was read at some time after `since`, which must not have changed from then on. */
export function stateOfFile(kind: FileReadKind, path: string, since = Number.POSITIVE_INFINITY): string {
  try {
    const stats = statSync(path);
    if (kind === 'entries' || kind === 'tree') {
      const names = readdirSync(path, { recursive: kind === 'tree' }).sort();
      return createHash('sha256').update(names.join('\0')).digest('hex');
    }
    // A folder's times move with every file that comes or goes, the run's own too.
    if (kind === 'presence' || stats.isDirectory()) return `${stats.mode} ${realpathSync(path)}`;
    // A program can set a file's time of writing, but not the time of its last change.
    return stats.ctimeMs >= since ? UNSTEADY : `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
  } catch {
    return MISSING;
  }
}

import { sep } from 'node:path';
import type { MaptallyError } from '../../../base/errors/maptally-error.js';
import { usageError } from '../../../base/errors/maptally-error.js';
import type { FileEntry, FileSource, FolderChild } from '../../../base/files/file-system.js';
import { childOf } from '../../../base/files/paths.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import { OWN_FOLDERS, PART_PREFIX, STAGING_FOLDER, SUCCESS_FILE } from '../publishing/output.js';

/** One name of a pattern. It is `**`, a name with wildcards, or without `matches` just a name. */
export interface Step {
  text: string;
  matches?(name: string): boolean;
}

/** A job's output that a walk came upon. */
export interface MetOutput {
  folder: string;
  /** Otherwise its job is still running, or has failed. */
  isFinished: boolean;
  isNamed: boolean;
  /** Whether it is one of the named outputs inside a job's output. */
  isInner?: true;
}

export interface Reached {
  entry: FileEntry;
  /** Whether the user spelled out its name. */
  isNamed: boolean;
  /** For a folder, the output that it lies in; for a file, the one that it is a part of. Absent if it was asked for. */
  unasked?: MetOutput | undefined;
}

/** Two paths that lead to one file or folder. */
export interface Alias {
  kind: FileEntry['kind'];
  first: string;
  second: string;
}

/** Where Hadoop's attempts write until their job ends. */
const UNFINISHED_FOLDER = '_temporary';

/** What EMR and Hadoop's old S3 client add to a folder's name, for an empty object that stands for the folder. */
const FOLDER_MARK = '_$folder$';

/** Hadoop's rule, which lets one job's output be the next one's input. As in Spark, a partition `_day=1` is no hidden folder. */
function isHidden({ name, entry }: FolderChild): boolean {
  if (name.startsWith('_')) return !name.includes('=') || entry().kind !== 'folder';
  return name.startsWith('.') || (name.endsWith(FOLDER_MARK) && entry().kind === 'file' && entry().bytes === 0);
}

export const halfPublished = (folder: string): MaptallyError =>
  usageError(
    phrase`${plain(folder)} is an output that is not wholly published.`,
    phrase`Wait for its job to end. If that has died, the next run with this output will finish or undo its work.`,
  );

function outputAt({ entry, isNamed, unasked }: Reached, children: readonly FolderChild[]): MetOutput | undefined {
  const holds = (wanted: string): boolean => children.some(({ name }) => name === wanted);
  if (holds(SUCCESS_FILE)) return isNamed ? undefined : { folder: entry.path, isFinished: true, isNamed };
  if ([STAGING_FOLDER, ...OWN_FOLDERS].some(holds) && (isNamed || !children.every(isHidden)))
    throw halfPublished(entry.path);
  return holds(UNFINISHED_FOLDER) ? { folder: entry.path, isFinished: false, isNamed } : unasked;
}

export const byUtf8 = (a: string, b: string): number => Buffer.compare(Buffer.from(a), Buffer.from(b));

/** Name by name, as a folder is read: `a/1` comes before `a.txt`. */
export const byNames = (a: string, b: string): number => byUtf8(asNames(a), asNames(b));

const asNames = (path: string): string => path.replaceAll(sep, '/').replaceAll('/', '\0');

/** The one way through folders and patterns, on any file system. It fails on whatever could hide a file from it. */
export class TreeWalk {
  /** The folders that were reached again through a link, and not entered again. */
  readonly aliases: Alias[] = [];
  /** The folders whose children it has looked at, with their names. */
  readonly listed = new Map<string, string[]>();
  readonly #entered = new Map<string, string>();
  /** On an object store, the folders of the tree that it is in. */
  #tree = new Map<string, FolderChild[]>();

  constructor(private readonly system: FileSource) {}

  /** The file itself, or all below the folder in the order of their names. */
  async *files(start: Reached): AsyncGenerator<Reached> {
    const { kind, path } = start.entry;
    if (kind === 'special') {
      throw usageError(
        phrase`${plain(path)} is not a file or a folder.`,
        phrase`Tasks cannot share a pipe or a device. Save its content to a file, or send it to the input -.`,
      );
    }
    if (kind === 'file') yield start;
    else if (this.#enters(start, [])) for (const child of await this.#inside(start)) yield* this.files(child);
  }

  /** Lists only the folders that the steps can lead through. */
  async *matches(start: Reached, steps: readonly Step[]): AsyncGenerator<Reached> {
    const [step, ...rest] = steps;
    if (!step) yield start;
    else if (start.entry.kind !== 'folder') return;
    else if (step.text === '**' && rest.length === 0) yield* this.files(start);
    else if (step.text === '**') {
      if (!this.#enters(start, steps)) return;
      const children = await this.#inside(start);
      yield* this.matches(start, rest);
      for (const child of children) yield* this.matches(child, steps);
    } else if (step.matches) {
      for (const child of await this.#inside(start, step)) yield* this.matches(child, rest);
    } else {
      const entry = await this.system.stat(childOf(start.entry.path, step.text));
      if (entry) yield* this.matches({ entry, isNamed: true }, rest);
    }
  }

  /** A folder can give nothing new for the same steps, which also ends a loop of links. */
  #enters({ entry: { identity, path } }: Reached, steps: readonly Step[]): boolean {
    const key = [identity, ...steps.map(({ text }) => text)].join('\0');
    const first = this.#entered.get(key);
    if (first === undefined) this.#entered.set(key, path);
    else if (first !== path) this.aliases.push({ kind: 'folder', first, second: path });
    return first === undefined;
  }

  /** Without a step, all below the folder will be wanted too. */
  async #inside(folder: Reached, step?: Step): Promise<Reached[]> {
    const { system } = this;
    const { path } = folder.entry;
    if (!step && system.listTree && !this.#tree.has(path)) this.#tree = await system.listTree(path);
    const children = this.#tree.get(path) ?? (await system.list(path));
    this.listed.set(
      path,
      children.map(({ name }) => name),
    );
    const output = outputAt(folder, children);
    const isFinished = children.some(({ name }) => name === SUCCESS_FILE);
    // Whoever asks for the parts of many outputs does not mean one that is half written.
    const asksForParts = step?.text.startsWith(PART_PREFIX) && (output?.isFinished || output?.isNamed);
    return children
      .filter((child) => (step?.matches?.(child.name) ?? true) && !isHidden(child))
      .sort((a, b) => byUtf8(a.name, b.name))
      .map((child) => {
        const entry = child.entry();
        const belongs = entry.kind === 'folder' || child.name.startsWith(PART_PREFIX);
        const isInner = isFinished && entry.kind === 'folder' && !child.name.includes('=');
        const inner = isInner ? { folder: entry.path, isFinished, isNamed: false, isInner } : undefined;
        return { entry, isNamed: false, unasked: belongs && !asksForParts ? (output ?? inner) : undefined };
      });
  }
}

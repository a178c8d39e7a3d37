import { closeSync, linkSync, mkdirSync, openSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { systemCode } from '../../../base/errors/maptally-error.js';
import { LIMITS } from '../../../base/settings/limits.js';
import { quote } from '../../../base/text/printable.js';
import { grouped } from '../../../base/text/units.js';

/**
 * Takes the entries of an archive, and writes nowhere but inside one new folder. No name may lead out of it, and
 * symbolic links are made last, when every file and folder exists, so nothing is ever written through one.
 */
export class ConfinedFolder {
  readonly #links = new Map<string, string>();
  #file: number | undefined;
  #entries = 0;
  #bytes = 0;

  constructor(private readonly root: string) {
    mkdirSync(root);
  }

  addFolder(name: string): void {
    mkdirSync(this.#enter(name), { recursive: true });
  }

  /** As in Hadoop's cache, it can be run and cannot be written. `write` then gives it exactly `bytes`. */
  addFile(name: string, bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes > LIMITS.archiveBytes) throw new Error(`it holds more than ${LIMITS.archiveBytes / 2 ** 30} GiB`);
    this.#file = openSync(this.#makeRoom(name), 'wx', 0o500);
  }

  write(content: Uint8Array): void {
    writeFileSync(this.#file!, content);
  }

  addHardLink(name: string, earlier: string): void {
    const source = this.#pathOf(earlier);
    const target = this.#links.get(source);
    if (target !== undefined) this.addSymbolicLink(name, target);
    else if (source !== this.#pathOf(name)) linkSync(source, this.#makeRoom(name));
  }

  /** It may point anywhere, as a Python environment's does to its interpreter. */
  addSymbolicLink(name: string, target: string): void {
    this.#links.set(this.#makeRoom(name), target);
  }

  closeFile(): void {
    if (this.#file !== undefined) closeSync(this.#file);
    this.#file = undefined;
  }

  finish(): void {
    for (const [path, target] of this.#links) {
      try {
        symlinkSync(target, path);
      } catch (cause) {
        const [code, link] = [systemCode(cause), quote(path.slice(this.root.length + 1))];
        if (code === 'EPERM')
          throw new Error(`its symbolic link ${link} may not be made here (on Windows, that needs Developer Mode)`);
        throw code === 'EEXIST' ? new Error(`it has entries that lead through its link ${link}`) : cause;
      }
    }
  }

  /** As on Hadoop, a name that starts with a slash is taken to start in the folder. */
  #pathOf(name: string): string {
    const parts = name.split(sep === '/' ? '/' : /[\\/]/);
    if (parts.includes('..')) throw new Error(`its entry ${quote(name)} leads out of its folder`);
    return join(this.root, ...parts);
  }

  #enter(name: string): string {
    this.closeFile();
    if (++this.#entries > LIMITS.archiveEntries)
      throw new Error(`it has more than ${grouped(LIMITS.archiveEntries)} entries`);
    return this.#pathOf(name);
  }

  /** A later entry replaces an earlier one of its name. */
  #makeRoom(name: string): string {
    const path = this.#enter(name);
    if (path === this.root) throw new Error('it has a file without a name');
    mkdirSync(dirname(path), { recursive: true });
    rmSync(path, { force: true });
    this.#links.delete(path);
    return path;
  }
}

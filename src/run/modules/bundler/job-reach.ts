import { readdirSync, realpathSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { loadsByName, loadsOf } from '../../code/facts/loads.js';
import { pathsNamedIn } from '../../code/facts/named-paths.js';
import { computedTextsIn, textsIn } from '../../code/facts/texts.js';
import type { Syntax } from '../../code/syntax.js';
import { findAbove, findPackage, installedPackageOf, readManifest } from '../packages.js';
import type { OutsideFiles } from '../program.js';
import { IS_CODE, type OwnSource, syntaxAt } from './own-source.js';

const RELATIVE = /^\.\.?\//;

const specifiersIn = (syntax: Syntax): string[] =>
  loadsOf(syntax).flatMap(({ start, isWhole }) => (isWhole ? start : []));

const kindOf = (path: string): 'file' | 'folder' | undefined => {
  try {
    return statSync(path).isDirectory() ? 'folder' : 'file';
  } catch {
    return undefined;
  }
};

function moduleAt(specifier: string, from: string): string | undefined {
  try {
    const path = createRequire(from).resolve(specifier);
    return isAbsolute(path) ? path : undefined;
  } catch {
    return undefined;
  }
}

const holds = (folder: string, path: string): boolean => relative(folder, path).split(sep)[0] !== '..';

/**
 * The files that a job can reach beyond its bundle, found by reading its code for the paths and packages that it names.
 * Unless it opens folders, it knows a package only by its manifest.
 */
export class JobReach {
  readonly files = new Set<string>();
  readonly packages = new Set<string>();
  /** The real path of each symbolic link on the way to those. */
  readonly links = new Map<string, string>();
  /** Own files that use their place in a way which names no path, so that what they read is not known. */
  readonly tiedFiles: string[] = [];
  readonly #folders = new Set<string>();

  constructor(
    private readonly start: OutsideFiles,
    private readonly options: { opensFolders?: boolean; sources?: ReadonlyMap<string, OwnSource> },
  ) {
    for (const folder of start.packages) this.#addPackage(folder);
    for (const file of start.files) this.#addOwn(file);
  }

  get isEmpty(): boolean {
    return this.files.size + this.packages.size === 0;
  }

  #real(path: string): string {
    const real = realpathSync(path);
    if (real !== path) this.links.set(path, real);
    return real;
  }

  #entriesOf(folder: string): string[] {
    if (!this.options.opensFolders || kindOf(folder) !== 'folder') return [];
    // Outside an installed package, hidden files are a checkout's history and secrets.
    const names = readdirSync(folder).filter((name) => installedPackageOf(folder) || !/^(\.|node_modules$)/.test(name));
    return names.map((name) => join(folder, name)).filter(kindOf);
  }

  /** Returns the real path, unless it is known already. */
  #visit(given: string): string | undefined {
    const path = this.#real(given);
    if (this.files.has(path) || this.#folders.has(path)) return undefined;
    (kindOf(path) === 'folder' ? this.#folders : this.files).add(path);
    return path;
  }

  /** `isGuess` says that the job may never load it. */
  #addOwn(given: string, isGuess = false): void {
    const installed = installedPackageOf(realpathSync(given));
    if (installed) this.#addPackage(installed);
    const path = this.#visit(given);
    if (!path) return;
    for (const entry of this.#entriesOf(path)) this.#addOwn(entry);
    if (!IS_CODE.test(path) || !this.files.has(path)) return;
    const manifest = findAbove(dirname(path), 'package.json');
    if (manifest) this.files.add(manifest);
    const syntax = this.options.sources?.get(path)?.syntax ?? syntaxAt(path);
    if (!syntax) return;
    for (const named of pathsNamedIn(syntax, path)) {
      if (named === path || holds(named, dirname(path))) {
        if (!isGuess) this.tiedFiles.push(path);
      } else if (kindOf(named)) this.#addOwn(resolve(named));
    }
    this.#addWhatItLoads(syntax, path);
  }

  #addWhatItLoads(syntax: Syntax, file: string): void {
    const folder = dirname(file);
    const byName = loadsByName(syntax);
    const computed = byName ? computedTextsIn(syntax) : [];
    for (const text of new Set([
      ...(byName ? textsIn(syntax) : specifiersIn(syntax)),
      ...computed.map(({ start }) => start),
    ])) {
      if (!RELATIVE.test(text) && !text.startsWith('#')) this.#addNamedPackage(text, folder);
      else {
        const module = moduleAt(text, file);
        if (module) this.#addOwn(module);
      }
    }
    for (const { start, end } of computed.filter(({ start }) => RELATIVE.test(start))) {
      const prefix = join(folder, start);
      const isModule = (path: string): boolean =>
        /\.[cm]?js$/.test(path) || (path.endsWith('.json') && end.endsWith('.json'));
      const parent = resolve(folder, start.replace(/[^/]*$/, ''));
      // The file's own folder may hold anything, such as the job's input.
      const isMixed = holds(parent, folder);
      for (const entry of this.#entriesOf(parent))
        if (entry.startsWith(prefix) && (!isMixed || isModule(entry)))
          this.#addOwn(entry, isMixed && !this.start.files.includes(entry));
    }
  }

  #addNamedPackage(specifier: string, from: string): void {
    const named = /^maptally(\/|$)/.test(specifier) ? undefined : findPackage(specifier, from);
    if (named) this.#addPackage(this.#real(named.found));
  }

  #addPackage(folder: string): void {
    if (this.packages.has(folder)) return;
    this.packages.add(folder);
    if (kindOf(folder) === 'file') return void this.files.add(folder);
    const { dependencies, optionalDependencies, peerDependencies } = readManifest(join(folder, 'package.json'));
    for (const name of Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies }))
      this.#addNamedPackage(name, folder);
    if (!this.options.opensFolders) return;
    for (const entry of this.#entriesOf(folder)) if (entry !== join(folder, 'node_modules')) this.#addPackaged(entry);
  }

  #addPackaged(given: string): void {
    const path = this.#visit(given);
    if (!path) return;
    for (const entry of this.#entriesOf(path)) this.#addPackaged(entry);
    if (!/\.[cm]?js$/.test(path) || !this.files.has(path)) return;
    // Some packages use others that they do not declare.
    const syntax = syntaxAt(path);
    for (const specifier of new Set(syntax && specifiersIn(syntax))) this.#addNamedPackage(specifier, dirname(path));
  }
}

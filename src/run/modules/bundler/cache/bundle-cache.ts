import { randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { homeFolder } from '../../../../tracker/history/home.js';
import type { Bundle } from '../../program.js';
import { areUnchanged, digestOf, type Ingredients } from './ingredients.js';

// An entry is one file:  the digest of its name and of the rest | JSON.  Whatever goes wrong here is only a miss.

const MOST_ENTRIES = 100;
const MOST_CHARACTERS = 1024 * 1024;
const DIGEST_CHARACTERS = 64;

/** The bundles of earlier runs. */
export class BundleCache {
  /** `build` is a file that changes with each build of maptally. */
  constructor(
    private readonly folder = join(homeFolder(), 'cache'),
    private readonly build: string | URL = new URL('./build-id', import.meta.url),
  ) {}

  /** `request` is all that the bundler is asked, as plain data. */
  recall(request: unknown): Bundle | undefined {
    try {
      const name = this.#nameOf(request);
      const entry = readFileSync(join(this.folder, name), 'utf8');
      const json = entry.slice(DIGEST_CHARACTERS);
      if (!this.#isPrivate() || !entry.startsWith(digestOf(name + json))) return undefined;
      const { bundle, ingredients }: { bundle: Bundle; ingredients: Ingredients } = JSON.parse(json);
      return areUnchanged(ingredients) ? bundle : undefined;
    } catch {
      return undefined;
    }
  }

  keep(request: unknown, bundle: Bundle, ingredients: Ingredients): void {
    const json = JSON.stringify({ bundle, ingredients });
    if (json.length > MOST_CHARACTERS) return;
    try {
      const name = this.#nameOf(request);
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      if (!this.#isPrivate()) return;
      this.#makeRoom();
      const draft = join(this.folder, randomBytes(8).toString('hex'));
      writeFileSync(draft, digestOf(name + json) + json, { mode: 0o600 });
      renameSync(draft, join(this.folder, name));
    } catch {
      // The next run compiles the job again.
    }
  }

  #nameOf(request: unknown): string {
    const { version, platform, env } = process;
    return digestOf(
      JSON.stringify([request, readFileSync(this.build, 'utf8'), version, platform, env.ESBUILD_BINARY_PATH]),
    );
  }

  /** What it holds is run, so nobody else may be able to write there. */
  #isPrivate(): boolean {
    const { uid, mode } = statSync(this.folder);
    return !process.getuid || (uid === process.getuid() && (mode & 0o077) === 0);
  }

  #makeRoom(): void {
    const paths = readdirSync(this.folder).map((name) => join(this.folder, name));
    if (paths.length < MOST_ENTRIES) return;
    const newestFirst = paths.map((path) => ({ path, at: statSync(path).mtimeMs })).sort((a, b) => b.at - a.at);
    for (const { path } of newestFirst.slice(MOST_ENTRIES - 1)) rmSync(path, { force: true });
  }
}

import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type JobProgram, type ProgramSource, staysOffline, writeBundle } from '../program.js';
import { BundleCache } from './cache/bundle-cache.js';

export const jobFileAt = (path: string | URL): string =>
  path instanceof URL || path.startsWith('file:') ? fileURLToPath(path) : resolve(path);

/** Whether an earlier run has shown that the job's code needs no connection. */
export function isKnownOffline(path: string): boolean {
  const known = new BundleCache().recall([jobFileAt(path), { optimize: true }]);
  return known !== undefined && staysOffline(known.program);
}

/** The job that a TypeScript or JavaScript file exports. If the cache has it, neither the bundler nor the parser is loaded. */
export function jobSource(path: string | URL, cache = new BundleCache()): ProgramSource<JobProgram> {
  const file = jobFileAt(path);
  return {
    file,
    async build(scratch, options = {}) {
      const known = cache.recall([file, options]);
      if (known) return writeBundle(known, scratch);
      const { bundle, ingredients } = await (await import('./bundle-job.js')).makeBundle(file, options);
      if (ingredients) cache.keep([file, options], bundle, ingredients);
      return writeBundle(bundle, scratch);
    },
  };
}

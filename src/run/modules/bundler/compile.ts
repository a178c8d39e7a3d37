import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import type { BuildFailure, BuildOptions } from 'esbuild';
import { FailureError } from '../../../tracker/report/failure.js';
import { renamesFunctions } from '../../code/facts/renamed-functions.js';
import { Compiled } from './compiled.js';

function compileError({ errors: [first] }: BuildFailure, folder: string): FailureError {
  const { text, location } = first!;
  return new FailureError({
    code: 'INVALID_JOB',
    message: `The job does not compile: ${text.replace('"host:maptally"', 'maptally')}.`,
    advice: text.startsWith('Could not resolve')
      ? "Check the path, or install the package beside the job's file."
      : undefined,
    source: location
      ? {
          file: resolve(folder, location.file),
          line: location.line,
          column: location.column + 1,
          text: location.lineText.trim().slice(0, 200),
        }
      : undefined,
  });
}

/** In place of the bundler's own "module". */
export const NODE_CONDITIONS = ['module-sync', 'node-addons'];

/** It loads in a fifth of the time this way. */
export const loadEsbuild = (): typeof import('esbuild') => createRequire(import.meta.url)('esbuild');

/** Runs esbuild for the job in `file`. */
export async function compile(file: string, options: BuildOptions): Promise<Compiled> {
  const folder = dirname(file);
  const { outputFiles, metafile } = await loadEsbuild()
    .build({
      absWorkingDir: folder,
      outfile: join(folder, 'bundle.js'),
      format: 'esm',
      platform: 'node',
      target: `node${process.versions.node}`,
      // The parser knows only their standard form, `with`.
      supported: { 'import-assertions': false },
      sourcemap: 'external',
      logLevel: 'silent',
      absPaths: ['metafile'],
      // Counters that are declared and never used are reported too.
      ignoreAnnotations: true,
      ...options,
      write: false,
      metafile: true,
    })
    .catch((error: BuildFailure) => Promise.reject(error.errors?.length ? compileError(error, folder) : error));
  const output = (extension: string): string => outputFiles!.find(({ path }) => path.endsWith(extension))!.text;
  const sourceType = options.format === 'cjs' ? 'commonjs' : 'module';
  return new Compiled(output('.js'), output('.js.map'), metafile!, { folder, sourceType });
}

/** Compiles again only if it must, since keeping names costs a call for each function that is made. */
export async function withNames(first: Compiled, file: string, options: BuildOptions): Promise<Compiled> {
  const keepsNames = first.syntax && !renamesFunctions(first.syntax, first.nameAsWritten);
  return keepsNames ? first : compile(file, { ...options, keepNames: true });
}

import { readFileSync } from 'node:fs';
import { extname } from 'node:path';
import type { Loader } from 'esbuild';
import { Syntax } from '../../code/syntax.js';
import { isCommonJs } from '../packages.js';
import { compile, loadEsbuild } from './compile.js';
import type { Compiled } from './compiled.js';

export const IS_CODE = /\.[cm]?[jt]sx?$/;
export const NEEDS_COMPILING = /\.([cm]?ts|[jt]sx)$/;

const loaderOf = (path: string): Loader => extname(path).replace(/^\.[cm]?/, '') as Loader;

/** One of the job's own files, as JavaScript. */
export interface OwnSource {
  /** Undefined if the parser does not take it. */
  syntax: Syntax | undefined;
  /** Absent if Node.js can run the file as it was written. */
  compiled?: Compiled;
}

const parseAsWritten = (path: string): Syntax | undefined =>
  Syntax.of(readFileSync(path, 'utf8'), isCommonJs(path) ? 'commonjs' : 'module');

export async function readOwnSource(path: string): Promise<OwnSource> {
  const syntax = NEEDS_COMPILING.test(path) ? undefined : parseAsWritten(path);
  if (syntax || isCommonJs(path)) return { syntax };
  const compiled = await compile(path, { entryPoints: [path] });
  return { syntax: compiled.syntax, compiled };
}

/** For a file that the job may never load, and so may be anything. */
export function syntaxAt(path: string): Syntax | undefined {
  if (!NEEDS_COMPILING.test(path)) return parseAsWritten(path);
  try {
    const tsconfigRaw = { compilerOptions: { experimentalDecorators: true } };
    const options = { loader: loaderOf(path), tsconfigRaw, logLevel: 'silent' } as const;
    return Syntax.of(loadEsbuild().transformSync(readFileSync(path, 'utf8'), options).code);
  } catch {
    return undefined;
  }
}

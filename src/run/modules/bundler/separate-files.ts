import { readFileSync } from 'node:fs';
import { dirname, isAbsolute } from 'node:path';
import type { BuildOptions, Metafile } from 'esbuild';
import { exportsOf, loadsOf } from '../../code/facts/loads.js';
import type { LineOf } from '../../code/rewrites/matches.js';
import { takeShortcuts } from '../../code/rewrites/take-shortcuts.js';
import type { Syntax } from '../../code/syntax.js';
import { Uses } from '../../code/uses.js';
import { findAbove, isCommonJs, readManifest } from '../packages.js';
import type { Link, OwnFile } from '../program.js';
import { QUICK } from '../program.js';
import { compile, withNames } from './compile.js';
import { type JobModules, pathOfInput } from './job-modules.js';
import { NEEDS_COMPILING } from './own-source.js';

const SCOPE_NAMES = ['require', '__dirname', '__filename'];
const QUICK_IMPORT = `\n;import { ${QUICK} } from 'maptally:scope';`;

/** Whether TypeScript would compile the file to CommonJS, where `__esModule` decides what a default import is. */
const heedsEsModuleMark = (path: string): boolean =>
  /\.(c?ts|tsx)$/.test(path) && readManifest(findAbove(dirname(path), 'package.json')).type !== 'module';

/** Gives an ES module those variables of CommonJS that it uses. An import is hoisted, so no line has to move. */
function scopeImport({ globals }: Syntax): string {
  const names = SCOPE_NAMES.filter((name) => globals.some((global) => global.name === name));
  return names.length > 0 ? `\n;import { ${names.join()} } from 'maptally:scope';` : '';
}

/**
 * A file that is compiled alone cannot know that a name which it passes on is only a type. The bundler has refused every
 * other name that is missing, so each that is still asked of a TypeScript file gets an empty export.
 */
function exportTypes(files: readonly OwnFile[], trees: ReadonlyMap<string, Syntax>): void {
  const byPath = new Map(files.map((file) => [file.path, file]));
  const mayExport = (path: string | undefined, name: string, seen: Set<string>): boolean => {
    const file = path === undefined ? undefined : byPath.get(path);
    if (file?.format !== 'esm' || !trees.has(file.path)) return true;
    if (seen.has(file.path)) return false;
    const { names, passesOn } = exportsOf(trees.get(file.path)!);
    const passesOnFrom = (specifier: string): boolean =>
      mayExport(file.links.find((link) => link.specifier === specifier)?.path, name, seen.add(file.path));
    return names.includes(name) || passesOn.some(passesOnFrom);
  };
  const taken = files.flatMap(({ links }) => links).filter(({ path }) => NEEDS_COMPILING.test(path));
  for (const file of files) {
    const names = new Set(taken.flatMap(({ path, names }) => (path === file.path ? names : [])));
    for (const name of [...names].filter((each) => !mayExport(file.path, each, new Set())))
      file.code += `\nvar __type_${name}; export { __type_${name} as ${name} };`;
  }
}

/** Prepares each of the job's own files by itself, for Node.js to load. JavaScript stays as it was written. */
export async function separateFiles(
  { inputs }: Metafile,
  { packaged, sources }: JobModules,
  optimize: boolean,
): Promise<{ files: OwnFile[]; maps: Record<string, string>; scripts: Syntax[] }> {
  const maps: Record<string, string> = {};
  const trees = new Map<string, Syntax>();
  const isRequired = (path: string): boolean =>
    NEEDS_COMPILING.test(path) ? inputs[path]?.format === 'cjs' : isCommonJs(path);

  async function codeOf(
    path: string,
    format: OwnFile['format'],
  ): Promise<{ code?: string; syntax: Syntax | undefined; lineOf?: LineOf }> {
    const source = sources.get(path);
    if (isCommonJs(path)) return { syntax: source?.syntax };
    if (source && !source.compiled) return { code: readFileSync(path, 'utf8'), syntax: source.syntax };
    const options: BuildOptions = { entryPoints: [path], format };
    const first = (format === 'esm' && source?.compiled) || (await compile(path, options));
    const { code, map, syntax, lineOf } = await withNames(first, path, options);
    maps[path] = map;
    return { code, syntax, lineOf };
  }

  async function prepare([name, { imports }]: [string, Metafile['inputs'][string]]): Promise<OwnFile> {
    const path = pathOfInput(name);
    const format = isRequired(path) ? 'cjs' : 'esm';
    const { code, syntax, lineOf } = await codeOf(path, format);
    if (syntax) trees.set(path, syntax);
    const loads = syntax ? loadsOf(syntax) : [];
    const links = imports.flatMap(({ path: target, original: specifier, kind, external }): Link[] => {
      if (external || !specifier || !isAbsolute(target) || /.[?#]/.test(specifier)) return [];
      const link = { specifier, path: pathOfInput(target), byRequire: kind === 'require-call' };
      const names = loads.flatMap(({ start, names }) => (start === specifier ? names : []));
      return [{ ...link, names, isCommonJs: isRequired(link.path) }];
    });
    if (code === undefined) return { path, format, links };
    const scope = format === 'esm' && syntax ? scopeImport(syntax) : '';
    // In a circle of imports, a function can be called before its file's own imports have run.
    const shortcuts =
      optimize && format === 'esm' && syntax?.code === code ? takeShortcuts(new Uses(syntax), `${QUICK}?`, lineOf) : '';
    const rewritten = shortcuts ? syntax!.code + shortcuts + QUICK_IMPORT : code;
    return { path, format, links, code: rewritten + scope, heedsEsModuleMark: heedsEsModuleMark(path) };
  }

  const isOwn = (path: string): boolean => isAbsolute(path) && !packaged.has(path) && !/<stdin>$|\?[^/]*$/.test(path);
  const own = Object.entries(inputs).filter(([name]) => isOwn(pathOfInput(name)));
  const files = await Promise.all(own.map(prepare));
  exportTypes(files, trees);
  return { files, maps, scripts: [...trees.values()] };
}

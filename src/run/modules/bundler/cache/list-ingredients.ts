import { lstatSync, readFileSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, extname, isAbsolute, join, resolve } from 'node:path';
import type { Metafile } from 'esbuild';
import type { Node } from 'estree';
import { Syntax } from '../../../code/syntax.js';
import { keyOf } from '../../../code/values.js';
import { pathOfInput } from '../job-modules.js';
import { contentAt, type Ingredients, realFileAt } from './ingredients.js';

// esbuild does not say where it has looked, so this lists every place where it may have. An import that it has
// resolved in any other way makes the list unknown.

const EXTENSIONS = ['', '.tsx', '.ts', '.mts', '.cts', '.jsx', '.js', '.css', '.json'];
const SETTINGS = ['tsconfig.json', 'jsconfig.json', 'package.json'];
const TOOLS = ['esbuild', 'acorn', 'eslint-scope'];
/** Some file systems know the time of a change no better than this. */
const CLOCK_STEP_MS = 2000;

const isPath = (specifier: string): boolean => /^\.\.?([\\/]|$)/.test(specifier) || isAbsolute(specifier);

function settingsAbove(path: string): string[] {
  const folder = dirname(path);
  return folder === path ? [] : [...SETTINGS.map((name) => join(folder, name)), ...settingsAbove(folder)];
}

function candidatesFor(path: string): string[] {
  if (realFileAt(path)) return [path];
  const stems = [path, path.slice(0, path.length - extname(path).length), join(path, 'index')];
  return stems.flatMap((stem) => EXTENSIONS.map((extension) => stem + extension));
}

/** The files that a tsconfig.json may extend. It throws if one is a package's. */
function basesOf(file: string): string[] {
  // It is JSON with comments.
  const bases = Syntax.of(`(${readFileSync(file, 'utf8').trim() || '{}'}\n)`)!
    .ofType('Property')
    .filter((property) => keyOf(property) === 'extends')
    .flatMap(({ value }): (Node | null)[] => (value.type === 'ArrayExpression' ? value.elements : [value]));
  return bases.flatMap((base) => {
    if (base?.type !== 'Literal' || !isPath(String(base.value))) throw new Error('It extends no path.');
    // Node's and the bundler's ideas of a path with `..` may differ behind a link.
    const paths = [file, realFileAt(file)].map((from) => resolve(dirname(from), String(base.value)));
    return paths.flatMap((path) => [path, `${path}.json`, join(path, 'tsconfig.json')]);
  });
}

function list({ inputs }: Metafile, file: string): Ingredients {
  const places: Ingredients['places'] = {};
  const sources = Object.keys(inputs).filter((name) => isAbsolute(name) && !name.endsWith('<stdin>'));
  const asked = [file];
  for (const name of sources)
    for (const { path, original, external } of inputs[name]!.imports) {
      if (external || path === 'host:maptally') continue;
      const named = resolve(dirname(pathOfInput(name)), original!);
      const isPlain = isPath(original!) && !realFileAt(join(named, 'package.json'));
      if (!isPlain || !candidatesFor(named).map(realFileAt).includes(pathOfInput(path))) throw new Error('Not a path.');
      asked.push(named);
      places[join(named, 'package.json')] = '';
    }
  for (const path of asked.flatMap(candidatesFor)) places[path] = realFileAt(path);
  const files = sources.map(pathOfInput);
  if (!files.includes(places[file]!) || !files.every(realFileAt)) throw new Error('A file has gone.');

  const settings = new Set([...files, ...asked].flatMap(settingsAbove));
  for (const path of settings)
    if (!path.endsWith('package.json') && realFileAt(path)) for (const base of basesOf(path)) settings.add(base);
  const tools = TOOLS.map((name) => createRequire(import.meta.url).resolve(`${name}/package.json`));
  return {
    places,
    contents: Object.fromEntries([...files, ...settings, ...tools].map((path) => [path, contentAt(path)])),
  };
}

/** Call it before the job in `file` is compiled. What it returns gives undefined unless the whole list is known. */
export function watchIngredients(file: string): (made: Metafile) => Ingredients | undefined {
  const began = Date.now();
  const settings = settingsAbove(file).filter(realFileAt);
  const isSettled = (path: string): boolean =>
    [statSync, lstatSync].every((stat) => stat(path).ctimeMs < began - CLOCK_STEP_MS);
  return (made) => {
    try {
      const ingredients = list(made, file);
      const found = Object.entries({ ...ingredients.places, ...ingredients.contents }).filter(([, state]) => state);
      // The bundler may have seen an earlier form of a file that has only just changed.
      return [...settings, ...found.map(([path]) => path)].every(isSettled) ? ingredients : undefined;
    } catch {
      return undefined;
    }
  };
}

import { createHash } from 'node:crypto';
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { BuildOptions, Metafile } from 'esbuild';
import type { Identifier } from 'estree';
import { usageError } from '../../../base/errors/maptally-error.js';
import { quote } from '../../../base/text/printable.js';
import { type LateResults, NODE, PACKAGE_LISTS } from '../../code/code-facts.js';
import { lateResultsIn } from '../../code/facts/lending.js';
import { pathsNamedIn } from '../../code/facts/named-paths.js';
import { ANY_TRAIT, joinTraits, traitsOf } from '../../code/facts/traits.js';
import { learn } from '../../code/learn.js';
import { asScript, type BundleOrigins } from '../../code/rewrites/as-script.js';
import { showState } from '../../code/rewrites/show-state.js';
import { takeShortcuts } from '../../code/rewrites/take-shortcuts.js';
import { Uses } from '../../code/uses.js';
import { HOST } from '../loader/load-job.js';
import { type BuiltJob, type Bundle, type BundleOptions, type OutsideFiles, QUICK, writeBundle } from '../program.js';
import type { Ingredients } from './cache/ingredients.js';
import { watchIngredients } from './cache/list-ingredients.js';
import { compile, NODE_CONDITIONS, withNames } from './compile.js';
import type { Compiled } from './compiled.js';
import { JobModules, pathOfInput } from './job-modules.js';
import { JobReach } from './job-reach.js';
import { refuseMistakes } from './refuse-mistakes.js';
import { isSelfContained } from './self-contained.js';
import { separateFiles } from './separate-files.js';

interface Built {
  code: string;
  map: string;
  /** What the hash of the code is made from. */
  identity: string;
  /** The code in the form that will run. */
  scripts: Uses[];
  outside: OutsideFiles;
  reach: JobReach;
}

function hasCircle(inputs: Metafile['inputs']): boolean {
  const done = new Set<string>();
  const leadsBack = (name: string, way: readonly string[]): boolean => {
    if (way.includes(name) || done.has(name)) return way.includes(name);
    done.add(name);
    return inputs[name]?.imports.some(({ path }) => leadsBack(path, [...way, name])) ?? false;
  };
  return Object.keys(inputs).some((name) => leadsBack(name, []));
}

/** Whether each file is an ES module that the bundle holds once, and runs in its turn. */
function isPlainGraph({ inputs }: Metafile): boolean {
  const names = Object.keys(inputs).filter((name) => isAbsolute(name));
  const areOnce = new Set(names.map(pathOfInput)).size === names.length;
  return areOnce && names.every((name) => inputs[name]!.format !== 'cjs') && !hasCircle(inputs);
}

function asBundle(
  bundle: Compiled,
  { sources }: JobModules,
  { folder, optimize }: { folder: string; optimize: boolean },
): Built {
  const wasLexical = (name: Identifier): boolean => {
    const own = sources.get(bundle.fileOf(name) ?? '')?.syntax;
    return own?.isLexical(bundle.nameAsWritten(name)) ?? false;
  };
  const origins: BundleOrigins = { host: HOST, wasLexical, fileOf: (node) => relative(folder, bundle.fileOf(node)!) };
  const uses = new Uses(bundle.syntax!);
  const identity = asScript(bundle.syntax!, origins);
  const shortcuts = optimize ? takeShortcuts(uses, `${HOST}.${QUICK}`, bundle.lineOf) : '';
  const code = shortcuts ? asScript(bundle.syntax!, origins) + shortcuts : identity;
  const placed = [...sources].filter(([path, { syntax }]) => pathsNamedIn(syntax!, path).length > 0);
  const outside = { files: placed.map(([path]) => path).sort(), packages: [] };
  const reach = new JobReach(outside, { sources });
  return { code: code + showState(uses, code, HOST), map: bundle.map, identity, scripts: [uses], outside, reach };
}

async function asFiles({ metafile }: Compiled, modules: JobModules, optimize: boolean): Promise<Built> {
  const { files, maps, scripts } = await separateFiles(metafile, modules, optimize);
  const outside = { files: files.map(({ path }) => path).sort(), packages: [...modules.packages].sort() };
  const reach = new JobReach(outside, modules);
  const isSource = (path: string): boolean => /\.[cm]?js$/.test(path) || outside.files.includes(path);
  const sources = [...reach.files].filter((path) => isSource(path) && !path.endsWith('.node'));
  const sourcesContent = sources.map((path) => readFileSync(path, 'utf8'));
  return {
    code: JSON.stringify({ files, places: [...reach.files, ...reach.packages] }),
    map: JSON.stringify({ sources, sourcesContent, maps }),
    identity: sourcesContent.join('\0'),
    ...{ scripts: scripts.map((syntax) => new Uses(syntax)), outside, reach },
  };
}

/** The job's own code in one tree, in which packages and CommonJS files are imports. Of a CommonJS job, that is its main file. */
function ownCodeOf(
  { metafile }: Compiled,
  modules: JobModules,
  { file, entry, stdin, ...options }: BuildOptions & { file: string; entry: string },
): Promise<Compiled> {
  const start: BuildOptions =
    metafile.inputs[entry]?.format === 'cjs' ? { entryPoints: [entry], format: 'cjs' } : { stdin: stdin! };
  return compile(file, { ...options, ...start, plugins: [{ name: 'apart', setup: modules.setupApart }] });
}

/** Where the code of a module lies, with all that it loads, as a stack names those places. */
function placesOf(module: string, modules: JobModules): string[] {
  if (!existsSync(module)) return module === NODE ? [NODE] : [];
  const folders = [...modules.packages].filter((folder) => (module + sep).startsWith(folder + sep));
  const { files, packages } = new JobReach({ files: folders.length > 0 ? [] : [module], packages: folders }, modules);
  const paths = [...files, ...[...packages].map((folder) => folder + sep)];
  return [...new Set(paths.flatMap((path) => [path, pathToFileURL(path).pathname]))];
}

function withPlaces(late: LateResults, modules: JobModules): LateResults {
  const lists = PACKAGE_LISTS.map((list) => [list, late[list].flatMap((module) => placesOf(module, modules))]);
  return { ...late, ...Object.fromEntries(lists) };
}

function hashOf({ identity, reach }: Built): string {
  const hash = createHash('sha256').update(identity);
  for (const manifest of [...reach.packages].map((path) => join(path, 'package.json')).filter(existsSync))
    hash.update(readFileSync(manifest));
  return hash.digest('hex');
}

/**
 * Compiles a job's own files: as one script if that is sure to behave as they would under Node.js, and otherwise one by
 * one. It has `ingredients` if all that it was made from is known.
 */
export async function makeBundle(
  file: string,
  { separately = false, optimize = true }: BundleOptions,
): Promise<{ bundle: Bundle; ingredients: Ingredients | undefined }> {
  const ingredientsOf = watchIngredients(file);
  if (!statSync(file, { throwIfNoEntry: false })?.isFile())
    throw usageError(`The job's file ${quote(file)} does not exist.`);
  const entry = realpathSync(file);
  const modules = new JobModules(entry);
  const contents = `import * as job from ${JSON.stringify(file)}; ${HOST}.job = job.default;`;
  const options: BuildOptions = {
    stdin: { contents, resolveDir: dirname(file) },
    bundle: true,
    // The script's first line is kept for its imports.
    banner: { js: '//' },
    conditions: NODE_CONDITIONS,
    plugins: [{ name: 'job-modules', setup: modules.setup }],
  };
  const whole = await compile(file, options).catch((error: unknown) => Promise.reject(modules.error ?? error));
  const own = modules.needsNode ? await ownCodeOf(whole, modules, { ...options, file, entry }) : whole;
  const uses = own.syntax && new Uses(own.syntax);
  if (uses) await refuseMistakes(own, uses);

  const written = [...modules.sources.keys()].sort().flatMap((path) => modules.sources.get(path)!.syntax ?? []);
  const canJoin = !separately && !modules.needsNode && whole.syntax && isPlainGraph(whole.metafile);
  const { needsNode, ...traits } = canJoin ? joinTraits(written.map((own) => traitsOf(new Uses(own)))) : ANY_TRAIT;
  if (needsNode && !separately && (await isSelfContained(whole.metafile, modules)))
    traits.keepsState = traits.opensHandles = false;
  const built = needsNode
    ? await asFiles(whole, modules, optimize)
    : asBundle(await withNames(whole, file, options), modules, { folder: dirname(file), optimize });
  const program: Bundle['program'] = {
    ...{ kind: 'job', file, ...traits },
    packages: createHash('sha256')
      .update([...built.reach.packages].join('\0'))
      .digest('hex'),
    entry: needsNode ? entry : undefined,
    outside: built.reach.isEmpty ? undefined : built.outside,
  };
  const facts = learn(written, built.scripts, uses);
  if (uses && traits.opensHandles) facts.lateResults = withPlaces(lateResultsIn(uses), modules);
  return {
    bundle: { program, facts, code: built.code, map: built.map, codeHash: hashOf(built) },
    ingredients: needsNode || program.outside ? undefined : ingredientsOf(whole.metafile),
  };
}

/** Compiles a job into `scratch`, without the cache. */
export async function bundleJob(file: string, scratch: string, options: BundleOptions = {}): Promise<BuiltJob> {
  return writeBundle((await makeBundle(file, options)).bundle, scratch);
}

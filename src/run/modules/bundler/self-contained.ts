import { readFileSync, statSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { isAbsolute } from 'node:path';
import type { Metafile, PluginBuild } from 'esbuild';
import type { Traits } from '../../code/code-facts.js';
import { traitsOf, traitsOfCommonJs } from '../../code/facts/traits.js';
import { Syntax } from '../../code/syntax.js';
import { Uses } from '../../code/uses.js';
import { isCommonJs } from '../packages.js';
import { type JobModules, pathOfInput } from './job-modules.js';
import { bundlePackages } from './package-source.js';

/** Reading more would cost a short job more than its new workers do. */
const MOST_BYTES = 150_000;

/** A module that is loaded again has another URL, which `import.meta` would show. */
function isHarmless(syntax: Syntax | undefined, traitsIn: (uses: Uses) => Traits): boolean {
  if (!syntax || syntax.ofType('MetaProperty').some(({ meta }) => meta.name === 'import')) return false;
  const { keepsState, opensHandles } = traitsIn(new Uses(syntax));
  return !keepsState && !opensHandles;
}

/** Node.js loads some modules only once: addons, those with a query, and ES modules for `require`. */
function loadsAgain({ inputs }: Metafile): boolean {
  const isFile = (name: string): boolean => isAbsolute(name) && /\.([cm]?[jt]sx?|json)$/.test(pathOfInput(name));
  return Object.values(inputs)
    .flatMap(({ imports }) => imports.filter(({ external, path }) => !external && path !== 'host:maptally'))
    .every(({ path, kind }) => isFile(path) && (kind === 'import-statement' || isCommonJs(path)));
}

function isHarmlessFile(path: string): boolean {
  if (path.endsWith('.json')) return true;
  const isScript = isCommonJs(path);
  const syntax = Syntax.of(readFileSync(path, 'utf8'), isScript ? 'commonjs' : 'module');
  return isHarmless(syntax, isScript ? traitsOfCommonJs : traitsOf);
}

/** All their files are found first, so that none is parsed in vain if they are too large. */
async function areHarmlessPackages(files: readonly string[]): Promise<boolean> {
  const paths: string[] = [];
  let bytes = 0;
  const setup = (build: PluginBuild): void => {
    build.onResolve({ filter: /^[^./]/ }, ({ path, kind }) => {
      if (path !== 'maptally' && !isBuiltin(path)) return undefined;
      // The uses of what `require` gives are not followed.
      return path === 'maptally' || kind === 'import-statement' ? { external: true } : { errors: [{ text: path }] };
    });
    build.onLoad({ filter: /^/ }, ({ path }) => {
      bytes += statSync(path).size;
      paths.push(path);
      return bytes > MOST_BYTES ? { errors: [{ text: path }] } : undefined;
    });
  };
  return loadsAgain((await bundlePackages(files, setup)).metafile!) && paths.every(isHarmlessFile);
}

/**
 * Whether a job that Node.js loads is proven to keep all its state in its modules, and to open no timer or connection.
 * Loading those modules again is then as good as a new process.
 */
export async function isSelfContained(own: Metafile, { sources, packaged }: JobModules): Promise<boolean> {
  if (!loadsAgain(own) || ![...sources.values()].every(({ syntax }) => isHarmless(syntax, traitsOf))) return false;
  return packaged.size === 0 || areHarmlessPackages([...packaged]).catch(() => false);
}

import { existsSync, readdirSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, extname, isAbsolute, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { OnLoadResult, OnResolveArgs, OnResolveResult, PluginBuild } from 'esbuild';
import { awaitsAtTop, type Load, loadsOf } from '../../code/facts/loads.js';
import { edited, inPlaceOf } from '../../code/rewrites/edits.js';
import { HOSTED_API } from '../loader/load-job.js';
import { findPackage, installedPackageOf, isCommonJs } from '../packages.js';
import { IS_CODE, NEEDS_COMPILING, type OwnSource, readOwnSource } from './own-source.js';

/** Beside `export *` from a built-in module, the bundler lets any name be imported. */
const ANY_EXPORTS = "export * from 'node:os'; export default 0;";

/** The path in the bundler's name for a module, which ends with the attributes of its import. */
export const pathOfInput = (name: string): string => name.replace(/ with \{.*\}$/, '');

/** Whether a call such as import(`./rules/${name}`) means TypeScript. */
function importsTypeScript({ node, start, end }: Load, from: string): boolean {
  if (node.type !== 'ImportExpression') return false;
  const ending = extname(`a${end}`);
  if (ending) return NEEDS_COMPILING.test(ending);
  const folder = resolve(from, dirname(`${start}*`));
  return folder !== from && existsSync(folder) && readdirSync(folder).some((name) => NEEDS_COMPILING.test(name));
}

/** Leads the bundler through the job's own files. It sees only stubs of packages and CommonJS files. */
export class JobModules {
  readonly sources = new Map<string, OwnSource>();
  readonly packages = new Set<string>();
  /** The files of packages that the job names. */
  readonly packaged = new Set<string>();
  /** Whether it has met something that no bundle can run as Node.js does. */
  needsNode = false;
  /** Why one of the files does not compile. */
  error: unknown;
  #build!: PluginBuild;

  constructor(private readonly entry: string) {}

  readonly setup = (build: PluginBuild): void => {
    this.#build = build;
    build.onResolve({ filter: /^[^/]|node_modules/ }, (asked) => this.#resolve(asked));
    build.onLoad({ filter: /^/, namespace: 'file' }, ({ path }) =>
      this.#load(path).catch((error: unknown) => {
        this.error ??= error;
        throw error;
      }),
    );
    // Through this, the bundler refuses a name that maptally does not export.
    build.onLoad({ filter: /^/, namespace: 'host' }, () => ({
      contents: `export { ${Object.keys(HOSTED_API).join()} } from 'maptally';`,
    }));
  };

  /** For a second build, in which what the first has seen only as a stub is an import by its path, so that the tree names it. */
  readonly setupApart = (build: PluginBuild): void => {
    build.onResolve({ filter: /^/ }, async ({ path: specifier, importer, kind, resolveDir, pluginData }) => {
      if (pluginData === this || kind === 'entry-point') return undefined;
      if (specifier === 'maptally' || isBuiltin(specifier)) return { external: true };
      const { path } = specifier.startsWith('file:')
        ? { path: fileURLToPath(specifier) }
        : await build.resolve(specifier, { importer, kind, resolveDir, pluginData: this });
      const isApart = !path || kind === 'require-call' || this.packaged.has(path) || isCommonJs(path);
      return isApart ? { path: path || specifier, external: true } : { path };
    });
    build.onLoad({ filter: /^/ }, ({ path }) => (isCommonJs(path) ? undefined : this.#load(path)));
  };

  async #resolve(asked: OnResolveArgs): Promise<OnResolveResult | undefined> {
    const { path: specifier, importer, namespace, kind, resolveDir, pluginData } = asked;
    if (namespace === 'host') return { external: true };
    if (pluginData === this || !importer.includes(sep) || importer.endsWith('<stdin>')) return undefined;
    const isOwn = specifier.startsWith('.') && !specifier.includes('node_modules');
    if (isOwn && kind === 'import-statement') return undefined;
    this.needsNode ||= kind !== 'import-statement';
    if (specifier === 'maptally') return { path: specifier, namespace: 'host' };
    if (isBuiltin(specifier)) return { external: true };
    if (specifier.startsWith('file:')) return { path: fileURLToPath(specifier) };
    const { path, errors, external } = await this.#build.resolve(specifier, {
      importer,
      kind,
      resolveDir,
      pluginData: this,
    });
    // A call may never be made, or its error may be caught.
    if (errors.length > 0) return kind === 'import-statement' ? undefined : { external: true };
    this.needsNode ||= external;
    const linked = findPackage(specifier, resolveDir)?.real;
    const folder = linked && path.startsWith(linked + sep) ? linked : installedPackageOf(path);
    if (isOwn || !folder || !isAbsolute(path) || NEEDS_COMPILING.test(path)) return undefined;
    this.packages.add(folder);
    this.packaged.add(path);
    return undefined;
  }

  async #load(path: string): Promise<OnLoadResult | undefined> {
    if (this.packaged.has(path) || path.endsWith('.node')) return this.#standIn({ contents: ANY_EXPORTS });
    if (!IS_CODE.test(path)) return undefined;
    const source = this.sources.get(path) ?? (await readOwnSource(path));
    this.sources.set(path, source);
    const { syntax, compiled } = source;
    const loads = syntax ? loadsOf(syntax) : [];
    if (isCommonJs(path)) {
      const calls = loads.flatMap(({ node, isWhole }) => (isWhole ? syntax!.code.slice(...node.range!) : []));
      return this.#standIn({ contents: ['module.exports = {}', ...calls].join(';') });
    }
    // While an imported file awaits, Node.js goes on with the imports after it.
    this.needsNode ||= !syntax || (path !== this.entry && awaitsAtTop(syntax));
    // The bundler would follow such a path to every file that fits it.
    const unwanted = loads.filter(
      (load) => !load.isWhole && load.start.startsWith('.') && !importsTypeScript(load, dirname(path)),
    );
    if (unwanted.length === 0) return undefined;
    const code = edited(
      syntax!.code,
      unwanted.map(({ node }) => inPlaceOf(node, '(0)', syntax!.code)),
    );
    const map = compiled
      ? `\n//# source${'MappingURL'}=data:application/json;base64,${Buffer.from(compiled.map).toString('base64')}`
      : '';
    return this.#standIn({ contents: code + map, loader: NEEDS_COMPILING.test(path) ? 'ts' : 'js' });
  }

  #standIn(result: OnLoadResult): OnLoadResult {
    this.needsNode = true;
    return result;
  }
}

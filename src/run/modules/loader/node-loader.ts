import Module, { createRequire } from 'node:module';
import { dirname, isAbsolute, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { Link, OwnFile, SeparateFiles } from '../program.js';
import { QUICK } from '../program.js';
import { moduleHooks, type Routes, type SeenUrls } from './module-hooks.js';

type Namespace = Record<string, unknown>;

interface Native {
  load(specifier: string): Promise<Namespace>;
  resolve(specifier: string): string;
}

/** What the declarations for Node.js 20 lack. `_load` is the only way there to answer a `require`. */
const modules = Module as typeof Module & {
  registerHooks?(hooks: ReturnType<typeof moduleHooks>): void;
  _load(specifier: string, parent: Module | undefined, ...rest: unknown[]): unknown;
  _nodeModulePaths(folder: string): string[];
};

const text = JSON.stringify;
const urlOf = (path: string): string => pathToFileURL(path).href;
const moduleUrl = (source: string): string => `data:text/javascript,${encodeURIComponent(source)}`;

const NATIVE = 'export const load = (s) => import(s), resolve = (s) => import.meta.resolve(s);';
const requireAt = (place: string): string =>
  `import { createRequire } from 'node:module'; const require = createRequire(${place});`;
/** An ES module that stands for what `require` gives for its own file. */
const REQUIRED = `${requireAt('import.meta.filename')} export default require(import.meta.filename);`;

/** Exports properties of `all`. */
const exporting = (names: readonly string[]): string =>
  names.map((name, at) => `const _${at} = all[${text(name)}]; export { _${at} as ${text(name)} };`).join('');

/** Stands for a CommonJS module, of whose properties Node.js exports only those that it can see in the text. */
function facadeOf(url: string, { specifier, names }: Link, { heedsEsModuleMark }: OwnFile): string {
  const named = [...new Set(names)].filter((name) => name !== 'default');
  return `import all, * as seen from ${text(url)}; export * from ${text(url)};
    for (const name of ${text(named)}) if (!(name in seen || name in Object(all)))
      throw new SyntaxError(${text(`The requested module '${specifier}' does not provide an export named '`)} + name + "'");
    ${exporting(named)} export default ${heedsEsModuleMark} && all?.__esModule ? all.default : all;`;
}

const { cache } = createRequire(process.execPath);

/** Runs code as `require` runs a file. */
function runAs(path: string, code: string, format: 'commonjs' | 'module'): Namespace {
  const module = Object.assign(new Module(path), { filename: path, paths: modules._nodeModulePaths(dirname(path)) });
  cache[path] = module;
  try {
    (module as Module & { _compile(...args: string[]): void })._compile(code, path, format);
  } catch (error) {
    delete cache[path];
    throw error;
  }
  module.loaded = true;
  return module.exports;
}

let current: NodeLoader | undefined;
let native: Native | undefined;
const missedByRequire: string[] = [];

/** Node's own loaders, for one load of a job. They are given the compiled files, and `maptally`. */
export class NodeLoader {
  readonly #cached = new Set(Object.keys(cache));
  readonly #globals = new Set(Reflect.ownKeys(globalThis));
  #files = new Map<string, OwnFile>();

  private constructor(
    private readonly api: Namespace,
    private readonly query: string,
  ) {}

  static open(api: Namespace, query: string): NodeLoader {
    current = new NodeLoader(api, query);
    return current;
  }

  /** Forgets what the last load has left in this process, as far as Node.js can. An addon cannot be loaded twice. */
  static close(): void {
    if (!current) return;
    for (const path of Object.keys(cache))
      if (!current.#cached.has(path) && !path.endsWith('.node')) delete cache[path];
    for (const name of Reflect.ownKeys(globalThis))
      if (!current.#globals.has(name)) Reflect.deleteProperty(globalThis, name);
    current = undefined;
    native?.resolve('maptally:routesnull');
    NodeLoader.takeSeen();
  }

  /** Since the last call: the files that were imported, and the paths that an import or a `require` did not find. */
  static takeSeen(): SeenUrls {
    const answer = native?.resolve('maptally:loaded').slice('maptally:'.length);
    const { loaded, missed }: SeenUrls = answer ? JSON.parse(decodeURIComponent(answer)) : { loaded: [], missed: [] };
    const asPaths = (urls: string[]): string[] => urls.map((url) => fileURLToPath(url));
    return { loaded: asPaths(loaded), missed: [...asPaths(missed), ...missedByRequire.splice(0)] };
  }

  static async #hook(): Promise<Native> {
    const load = modules._load;
    modules._load = (specifier, parent, ...rest) => {
      const given = current ? current.#require(specifier, parent?.filename) : undefined;
      if (given !== undefined) return given;
      // Node.js remembers each `require` by its caller's folder. After an earlier load, it would take a module that an
      // `import` has found and not yet run for one in a circle.
      const query = current ? current.query : '';
      const caller = query && parent ? Object.create(parent, { path: { value: parent.path + query } }) : parent;
      try {
        return load.call(modules, specifier, caller, ...rest);
      } catch (error) {
        const isPath = specifier.startsWith('.') || isAbsolute(specifier);
        if (current && isPath && parent?.filename) missedByRequire.push(resolve(dirname(parent.filename), specifier));
        throw error;
      }
    };
    if (modules.registerHooks) modules.registerHooks(moduleHooks());
    else modules.register(moduleUrl(`export const { resolve, load } = (${moduleHooks})();`));
    return import(/* @vite-ignore */ moduleUrl(NATIVE));
  }

  async import(entry: string, { files, places }: SeparateFiles): Promise<Namespace> {
    native ??= await NodeLoader.#hook();
    this.#files = new Map(files.map((file) => [file.path, file]));
    native.resolve(`maptally:routes${text(this.#routes(places))}`);
    // On Node.js 20, `require` passes the hooks by. So the ES modules that it needs are linked now, but not yet run.
    const required = modules.registerHooks ? [] : files.flatMap(({ links }) => links.filter((link) => link.byRequire));
    for (const { path } of required.filter((link) => this.#files.get(link.path)?.format === 'esm')) {
      const imports = [moduleUrl('throw 0'), urlOf(path) + this.query].map((url) => `import ${text(url)};`);
      await native.load(moduleUrl(imports.join(''))).catch(() => {});
    }
    return native.load(urlOf(entry) + this.query);
  }

  #routes(places: readonly string[]): Routes {
    const imports: Routes['imports'] = {};
    const sources: Routes['sources'] = {
      'maptally:api': `${requireAt(text(process.execPath))} const all = require('maptally'); ${exporting(Object.keys(this.api))}`,
      'maptally:required': REQUIRED,
    };
    let made = 0;
    const serve = (source: string): string => {
      sources[`maptally:${++made}`] = source;
      return `maptally:${made}`;
    };
    for (const file of this.#files.values()) {
      const { path, code, format } = file;
      const scope = `${requireAt(text(path))} const __filename = ${text(path)}, __dirname = ${text(dirname(path))};`;
      const routes: Record<string, string> = {
        'maptally:scope': serve(
          `${scope} var { ${QUICK} } = require('maptally'); export { require, __filename, __dirname, ${QUICK} };`,
        ),
      };
      imports[urlOf(path)] = routes;
      if (code !== undefined) sources[urlOf(path)] = format === 'esm' ? code : REQUIRED;
      for (const link of file.links.filter(({ byRequire }) => !byRequire)) {
        const url = urlOf(link.path);
        if (link.path.endsWith('.json')) sources[url] = REQUIRED;
        const needsFacade = link.isCommonJs && link.names.length > 0;
        routes[link.specifier] = needsFacade ? serve(facadeOf(url + this.query, link, file)) : url;
      }
    }
    return { query: this.query, places: places.map(urlOf), imports, sources };
  }

  /** Undefined if Node.js needs no help. */
  #require(specifier: string, from: string | undefined): unknown {
    if (specifier === 'maptally') return this.api;
    if (!from) return undefined;
    const link = this.#files.get(from)?.links.find((each) => each.byRequire && each.specifier === specifier);
    const { path, code, format } = this.#files.get(link?.path ?? resolved(specifier, from)) ?? {};
    if (!path || code === undefined) return undefined;
    if (format === 'cjs') return cache[path]?.exports ?? runAs(path, code, 'commonjs');
    // `require` knows a module only by its path, so one that has a query is reached through another.
    const url = text(urlOf(path) + this.query);
    const through = (more: string, name: string): Namespace => {
      const other = `${path}${this.query}.${name}.mjs`;
      return cache[other]?.exports ?? runAs(other, `export * ${more} from ${url};`, 'module');
    };
    const all = through('as all', 'all').all as Namespace;
    if ('module.exports' in all) return all['module.exports'];
    return 'default' in all ? through(`from ${url}; export { default }`, 'default') : all;
  }
}

/** The file that a path means. Node.js itself reports one that is missing. */
function resolved(specifier: string, from: string): string {
  try {
    return /^(\.|\/|#|\w:)/.test(specifier) ? createRequire(from).resolve(specifier) : '';
  } catch {
    return '';
  }
}

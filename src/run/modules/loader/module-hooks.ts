/** What the hooks need to know of one load of a job. */
export interface Routes {
  /** Added to the URLs of ES modules, which Node.js never forgets, so that they are loaded again. */
  query: string;
  /** The URLs of the job's files, and of its packages' folders. */
  places: string[];
  /** The URL that each import means, by the importer's URL and the specifier. */
  imports: Record<string, Record<string, string>>;
  /** The text of ES modules, by their URLs. */
  sources: Record<string, string>;
}

/** The files that were loaded, and the paths that were asked for in vain. */
export type SeenUrls = Record<'loaded' | 'missed', string[]>;

type Context = { parentURL?: string; conditions: string[] };
type Next<Result> = (name: string, context: Context) => Result | Promise<Result>;
type Hook<Result> = (name: string, context: Context, next: Next<Result>) => Result | Promise<Result>;
type Resolved = { url: string; shortCircuit?: boolean };

/**
 * Node's hooks for `import`. They get their routes, and tell what they have loaded, by being asked to resolve a special name.
 * This function must use nothing
 * outside itself, since Node.js 20 runs its text on another thread.
 */
export function moduleHooks(): { resolve: Hook<Resolved>; load: Hook<object> } {
  let routes: Routes | null = null;
  const seen: SeenUrls = { loaded: [], missed: [] };
  const bare = (url: string): string => url.replace(/\?.*/, '');
  const isImport = ({ conditions }: Context): boolean => ![...(conditions ?? [])].includes('require');
  return {
    resolve(specifier, context, next) {
      if (specifier.startsWith('maptally:routes')) {
        routes = JSON.parse(specifier.slice('maptally:routes'.length));
        return { url: 'maptally:routes', shortCircuit: true };
      }
      if (specifier === 'maptally:loaded')
        return {
          url: `maptally:${encodeURIComponent(JSON.stringify({ loaded: seen.loaded.splice(0), missed: seen.missed.splice(0) }))}`,
          shortCircuit: true,
        };
      if (!routes || !isImport(context)) return next(specifier, context);
      const { query, places, imports } = routes;
      const { parentURL = '' } = context;
      const parent = bare(parentURL);
      // A test's process also loads modules of its own.
      const isJobs = parentURL.endsWith(query) || places.some((place) => `${parent}/`.startsWith(`${place}/`));
      if (!isJobs) return next(specifier, context);
      const known = specifier === 'maptally' ? 'maptally:api' : imports[parent]?.[specifier];
      if (typeof known === 'string') return { url: known + query, shortCircuit: true };
      const marked = (found: Resolved): Resolved =>
        /^file:[^?#]*\.([cm]?[jt]sx?|json)$/.test(found.url) ? { ...found, url: found.url + query } : found;
      const missed = (error: unknown): never => {
        if (/^(\.|\/|file:)/.test(specifier) && parent.startsWith('file:'))
          seen.missed.push(new URL(specifier, parent).href);
        throw error;
      };
      try {
        const found = next(specifier, context);
        return found instanceof Promise ? found.then(marked, missed) : marked(found);
      } catch (error) {
        return missed(error);
      }
    },
    load(url, context, next) {
      if (routes && url.startsWith('file:')) seen.loaded.push(url);
      if (!routes || !isImport(context) || !url.endsWith(routes.query)) return next(url, context);
      // Node.js shares JSON between `import` and `require` only if its URL has no query.
      const source =
        routes.sources[bare(url)] ??
        (routes.query && /^file:.*\.json$/.test(bare(url)) ? routes.sources['maptally:required'] : undefined);
      return source === undefined ? next(url, context) : { format: 'module', source, shortCircuit: true };
    },
  };
}

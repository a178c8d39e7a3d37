import { readFileSync } from 'node:fs';
import { type Context, Hono } from 'hono';

/** The build puts every bundle in dist, and the pages in dist/web. */
const PAGES_FOLDER = new URL('./web/', import.meta.url);

const FILES = { 'app.js': 'text/javascript', 'app.css': 'text/css', 'icon.svg': 'image/svg+xml' };

const DATA_PATH = /^\/(?:api\/|ws\/|metrics\/?$)/;

const contentOf = (name: string): string => readFileSync(new URL(name, PAGES_FOLDER), 'utf8');

/** The page names its files from where it was asked for, since a proxy may have put a path of its own in front. */
function placed(page: string, { req }: Context): string {
  const depth = new URL(req.url).pathname.split('/').length - 2;
  return page.replaceAll('="./', `="./${'../'.repeat(depth)}`);
}

/** Serves the built pages from memory, so no part of a request ever names a file. */
export function pageRoutes(): Hono {
  const routes = new Hono();
  for (const [name, type] of Object.entries(FILES)) {
    const content = contentOf(name);
    routes.get(`/${name}`, (c) => c.body(content, 200, { 'Content-Type': `${type}; charset=utf-8` }));
  }
  const page = contentOf('index.html');
  const headers = { 'Content-Type': 'text/html; charset=utf-8' };
  routes.on('GET', ['/', '/jobs/*', '/compare'], (c) => c.body(placed(page, c), 200, headers));
  // A person who mistypes an address gets the page that says so, and a script gets JSON.
  routes.get('*', (c, next) =>
    c.req.header('Accept')?.includes('text/html') && !DATA_PATH.test(c.req.path)
      ? c.body(placed(page, c), 404, headers)
      : next(),
  );
  return routes;
}

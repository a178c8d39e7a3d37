import { type Context, Hono, type MiddlewareHandler } from 'hono';
import { secureHeaders } from 'hono/secure-headers';
import { printableLines } from '../../base/text/printable.js';
import type { History } from '../history/history.js';
import type { SharedHome } from '../history/home.js';
import { toFailure } from '../report/failure.js';
import { apiRoutes } from './api/routes.js';
import type { ErrorView } from './api/views.js';
import { type Access, refuseCrossSiteWrites, refuseForeignHosts, requireToken } from './guards.js';
import { exactJson, HttpError } from './http.js';
import { jobHistoryRoutes, remoteException } from './job-history/routes.js';
import { METRICS_TYPE, metricsText } from './metrics.js';
import { pageRoutes } from './pages.js';
import { ReportCache } from './report-cache.js';

const PULL_MS = 2000;
const SELF = ["'self'"];
const NONE = ["'none'"];

const pageHeaders = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: NONE,
    scriptSrc: SELF,
    styleSrc: SELF,
    imgSrc: SELF,
    connectSrc: SELF,
    baseUri: NONE,
    formAction: NONE,
    frameAncestors: NONE,
  },
  strictTransportSecurity: false,
  xFrameOptions: 'DENY',
});

function asHttpError(error: Error): HttpError {
  if (error instanceof HttpError) return error;
  const { code, message, advice, stack } = toFailure(error);
  if (code !== 'INTERNAL') return new HttpError(code === 'HISTORY_UNAVAILABLE' ? 503 : 500, message, advice);
  process.stderr.write(`${printableLines(stack ?? message)}\n`);
  return new HttpError(500, message, 'This is a fault in maptally. Please report it, with what maptally ui printed.');
}

function errorResponse(error: HttpError, c: Context): Response {
  const { status, message, advice } = error;
  if (status === 401) c.header('WWW-Authenticate', 'Bearer realm="maptally"');
  const body = c.req.path.startsWith('/ws/') ? remoteException(error) : ({ message, advice } satisfies ErrorView);
  return exactJson(c, body, status);
}

/** Requests that come close together share one look at the home. If that fails they do too, and give no old answer. */
function keepUpWith(shared: SharedHome): MiddlewareHandler {
  let pulling: Promise<void> | undefined;
  let freshUntil = 0;
  return async (_, next) => {
    if (performance.now() > freshUntil) {
      freshUntil = Number.POSITIVE_INFINITY;
      pulling = shared.pull().finally(() => {
        freshUntil = performance.now() + PULL_MS;
      });
    }
    await pulling;
    await next();
  };
}

export function createApp(history: History, access: Access, version: string): Hono {
  const reports = new ReportCache(history);
  const app = new Hono({ strict: false });
  app.use(pageHeaders, refuseForeignHosts(access), refuseCrossSiteWrites);
  app.use(async (c, next) => {
    c.header('Cache-Control', 'no-store');
    // A page measures what is running by this clock, since the browser's may be wrong.
    c.header('Maptally-Time', String(Date.now()));
    await next();
  });
  // The pages hold no data. Everything after them needs the token, also a path that does not exist.
  app.route('/', pageRoutes());
  app.use(requireToken(access));
  if (history.shared) app.use(keepUpWith(history.shared));
  app.route('/api', apiRoutes(history, reports));
  app.route('/ws/v1/history', jobHistoryRoutes(history, reports, version));
  app.get('/metrics', (c) => c.body(metricsText(history), 200, { 'Content-Type': METRICS_TYPE }));
  app.notFound((c) => errorResponse(new HttpError(404, 'There is nothing at this address.'), c));
  app.onError((error, c) => errorResponse(asHttpError(error), c));
  return app;
}

import { createHash, timingSafeEqual } from 'node:crypto';
import { isIP } from 'node:net';
import type { Context, MiddlewareHandler } from 'hono';
import { HttpError } from './http.js';

export interface Access {
  token: string;
  /** The names that the server goes by, beside those of loopback. */
  hostnames: readonly string[];
  /** Whether it may be called by any IP address, which no other site can pass off as its own. */
  anyAddress: boolean;
}

const LOOPBACK_NAMES = ['localhost', '127.0.0.1', '[::1]'];

const isRead = ({ req }: Context): boolean => req.method === 'GET' || req.method === 'HEAD';

/** Stops a site that points its own name at this machine. The port is free, since a tunnel may change it. */
export function refuseForeignHosts({ hostnames, anyAddress }: Access): MiddlewareHandler {
  const known = new Set([...LOOPBACK_NAMES, ...hostnames]);
  return (c, next) => {
    const name = (c.req.header('Host') ?? '').replace(/:\d+$/, '').toLowerCase();
    if (known.has(name) || (anyAddress && isIP(name.replace(/^\[(.*)\]$/, '$1')))) return next();
    throw new HttpError(403, 'This server does not go by that host name.', 'Add the name with --allow-host.');
  };
}

/** Another port of this machine is the same site to a browser, so a write must come from this very origin. */
export const refuseCrossSiteWrites: MiddlewareHandler = (c, next) => {
  const [site, origin, host] = ['Sec-Fetch-Site', 'Origin', 'Host'].map((name) => c.req.header(name));
  const isOwnOrigin = origin === undefined || (URL.canParse(origin) && new URL(origin).host === host?.toLowerCase());
  if (isRead(c) || (isOwnOrigin && (site === undefined || site === 'same-origin'))) return next();
  throw new HttpError(
    403,
    'Another site may not change anything here.',
    'If a proxy stands in between, have it pass the Host header on, and add its name with --allow-host.',
  );
};

const digestOf = (text: string): Buffer => createHash('sha256').update(text).digest();

/**
 * There is no cookie: a browser would send it to every port of this machine, and so to other accounts' servers.
 * A write needs the header, which no link or form can set.
 */
export function requireToken({ token }: Access): MiddlewareHandler {
  const expected = digestOf(token);
  return (c, next) => {
    const bearer = /^Bearer +(\S+)$/i.exec(c.req.header('Authorization') ?? '')?.[1];
    const given = bearer ?? (isRead(c) ? c.req.query('token') : undefined);
    if (given !== undefined && timingSafeEqual(digestOf(given), expected)) return next();
    throw new HttpError(
      401,
      given === undefined ? 'This server wants a token.' : 'The token is wrong.',
      'It is in the address that maptally ui printed. Send it as "Authorization: Bearer TOKEN".',
    );
  };
}

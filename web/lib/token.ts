import { PREFIX } from './addresses.js';
import { setQuery } from './router.js';
import { readStored, store } from './stored.js';
import { Watched } from './watched.js';

/** One proxy can serve several trackers. */
const KEY = `maptally-token${PREFIX}`;

/** Undefined once the server has refused it. Unlike a cookie, local storage is closed to other ports. */
export const token = new Watched(readStored(KEY));

/** No header can carry other characters, and no token has them. */
export const isWellFormed = (text: string): boolean => /^[!-~]+$/.test(text);

export function keepToken(value: string): void {
  store(KEY, value);
  token.value = value;
}

/**
 * The token leaves the address bar, so that it is not in a screenshot or a link that is passed on. It replaces another
 * only if the server `accepts` it, since an old link must not sign every tab out.
 */
export async function takeTokenFromAddress(accepts: (token: string) => Promise<boolean>): Promise<void> {
  const given = new URLSearchParams(location.search).get('token');
  if (given !== null) setQuery({ token: undefined }, 'replace');
  // After a restart, opening the new address in one tab revives all the others.
  addEventListener('storage', ({ key, newValue }) => {
    if (key === KEY && newValue) token.value = newValue;
  });
  if (!given || given === token.value || !isWellFormed(given)) return;
  if (token.value === undefined || (await accepts(given))) keepToken(given);
}

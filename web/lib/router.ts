import { useEffect } from 'preact/hooks';
import { PREFIX, type Query, withQuery } from './addresses.js';
import { useWatched, Watched } from './watched.js';

// All that a view shows is in its address, so any view can be reloaded and shared.

interface Location {
  segments: string[];
  query: Record<string, string | undefined>;
}

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

const ownPath = (): string => location.pathname.slice(PREFIX.length);

const read = (): Location => ({
  segments: ownPath().split('/').filter(Boolean).map(decoded),
  query: Object.fromEntries(new URLSearchParams(location.search)),
});

const current = new Watched(read());

export const useLocation = (): Location => useWatched(current);

export function navigate(address: string, how: 'push' | 'replace' = 'push'): void {
  const { pathname } = location;
  history[`${how}State`](null, '', address);
  current.value = read();
  if (location.pathname !== pathname) scrollTo(0, 0);
}

/** This view with other parameters. Whatever else changes, it starts again from its first page. */
export const addressWith = (changes: Query): string =>
  withQuery(ownPath(), {
    ...current.value.query,
    ...(!('token' in changes) && { page: undefined }),
    ...changes,
  });

export const setQuery = (changes: Query, how?: 'push' | 'replace'): void => navigate(addressWith(changes), how);

/** Links stay plain anchors, so they can be copied and opened in new tabs; a plain click is handled without a reload. */
export function followLinks(): void {
  // The icon's address is relative, and would move with the page's.
  document.querySelector('link[rel=icon]')!.setAttribute('href', withQuery('/icon.svg'));
  addEventListener('popstate', () => {
    current.value = read();
  });
  addEventListener('click', (event) => {
    const link = (event.target as Element).closest('a');
    const isPlain = !(event.button || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey);
    if (!isPlain || !link?.getAttribute('href')?.startsWith('/')) return;
    event.preventDefault();
    navigate(link.href);
  });
}

export function useTitle(...parts: (string | undefined)[]): void {
  const title = [...parts, 'maptally'].filter(Boolean).join(' · ');
  useEffect(() => {
    document.title = title;
  }, [title]);
}

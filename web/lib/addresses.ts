import type { CounterName } from '../../src/base/counters/counter-name.js';
import type { FigureName } from '../../src/tracker/report/figures.js';
import type { RejectFilter } from '../../src/tracker/report/reject-filter.js';

export type Query = Record<string, string | number | undefined>;

/** The path under which a proxy serves the pages, if any. The script lies right below it. */
export const PREFIX = new URL('.', import.meta.url).pathname.slice(0, -1);

/** Every address of the server is made here, from a path without the prefix. */
export function withQuery(path: string, query: Query = {}): string {
  const pairs = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
  return `${PREFIX}${path}${pairs.length > 0 ? `?${new URLSearchParams(pairs)}` : ''}`;
}

export const JOBS_ADDRESS = withQuery('/');
export const RUNS_API = withQuery('/api/runs');

const segment = (text: string): string => encodeURIComponent(text.toWellFormed());

export const runAddress = (id: string, part = '', query: Query = {}): string =>
  withQuery(`/jobs/${segment(id)}${part}`, query);

export const counterAddress = (id: string, { group, name }: CounterName): string =>
  runAddress(id, '/counter', { group, name });

/** The page of a distribution or, for the figure `distinct`, of a distinct count. */
export const figureAddress = (id: string, { group, name }: CounterName, figure?: FigureName): string =>
  runAddress(id, '/statistic', { group, name, figure: figure === 'p50' ? undefined : figure });

export const rejectsQuery = ({ counter, ...rest }: RejectFilter): Query => ({
  group: counter?.group,
  name: counter?.name,
  ...rest,
});

export const rejectsAddress = (id: string, filter: RejectFilter = {}): string =>
  runAddress(id, '/rejects', rejectsQuery(filter));

export const attemptPath = (attempt: string): string => `/attempts/${segment(attempt)}`;

export const attemptAddress = (id: string, attempt: string): string => runAddress(id, attemptPath(attempt));

export const compareAddress = (before?: string, after?: string): string => withQuery('/compare', { before, after });

export const runApi = (id: string, part = '', query: Query = {}): string =>
  withQuery(`/api/runs/${segment(id)}${part}`, query);

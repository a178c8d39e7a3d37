// Each workload is a job in jobs/, the data that it reads, and the same work in SQL, in which $input is the file.

const RAW = `header=false, quote='', escape='', auto_detect=false, delim='\t'`;
const LINES = `read_csv($input, ${RAW}, columns={line:'VARCHAR'})`;
const PAIRS = `read_csv($input, ${RAW}, columns={k:'VARCHAR', v:'VARCHAR'})`;
/** DuckDB's regular expressions have no back-references. */
const quotable = (pattern) => `(?:${pattern}|"${pattern}"|''${pattern}'')`;

const WORDS = `SELECT word, count(*) FROM (SELECT unnest(string_split(line, ' ')) AS word FROM ${LINES}) GROUP BY 1 ORDER BY 1`;
const CLAIMS = 'SELECT COUNTRY, avg(CLAIMS) FROM read_csv($input) WHERE CLAIMS IS NOT NULL GROUP BY 1 ORDER BY 1';
const SORT = `SELECT * FROM ${PAIRS} ORDER BY k`;

export const WORKLOADS = {
  filter: {
    job: 'filter',
    data: 'log',
    sql: `SELECT line FROM ${LINES} WHERE regexp_matches(line, '^${quotable(String.raw`\d\d:\d\d`)},${quotable(String.raw`[A-Z]\w+`)},')`,
  },
  claims: { job: 'claims', data: 'patents', sql: CLAIMS },
  words: { job: 'words', data: 'prose', sql: WORDS },
  sort: { job: 'sort', data: 'records', sql: SORT },
  wide: {
    job: 'wide',
    data: 'complaints',
    // DuckDB's parallel reader refuses this file, for the line breaks in its quotes.
    sql: 'SELECT product, sum(length(narrative)) FROM read_csv($input, parallel=false) GROUP BY 1 ORDER BY 1',
  },
  json: {
    job: 'json',
    data: 'events',
    sql: `SELECT e.user.country, sum(cents) FROM read_json($input, format='newline_delimited') e GROUP BY 1 ORDER BY 1`,
  },
  cyrillic: { job: 'words', data: 'cyrillic', sql: WORDS },
  'long-keys': { job: 'sort', data: 'urls', sql: SORT },
  distinct: {
    job: 'by-first-field',
    data: 'records',
    sql: `SELECT k, sum(length(v)) FROM ${PAIRS} GROUP BY 1 ORDER BY 1`,
  },
  objects: {
    job: 'objects',
    data: 'patents',
    sql: `SELECT NCLASS, coalesce(sum(CLAIMS) FILTER (GYEAR >= 1980 AND POSTATE != ''), 0) FROM read_csv($input) GROUP BY 1 ORDER BY 1`,
  },
  gzip: { job: 'claims', data: 'patents', gzip: true, sql: CLAIMS },
  rejects: { job: 'rejects', data: 'patents', sql: CLAIMS },
  combine: { job: 'combine', data: 'prose', sql: WORDS },
  skips: { job: 'skips', data: 'patents', sql: CLAIMS },
  'one-key': { job: 'one-key', data: 'records', sql: `SELECT 'all', sum(length(k) + 1 + length(v)) FROM ${PAIRS}` },
};

// Each workload is a job in jobs/, the data that it reads, and the same work in SQL, in which $input is the file.
// - `joined` names a second input and its share of the first one's size. In SQL it is $joined.
// - `polars` names the same work in polars-queries.py, where it has a natural form there.
// - `gzip` and `fromParquet` store the data in that form.
// - `fractions` marks a small output whose numbers need agree only to nine digits, since DuckDB's sums depend on their order.
// - `summary` means that the output is Parquet, and is the query by which two such outputs are compared.

const RAW = `header=false, quote='', escape='', auto_detect=false, delim='\t'`;
const LINES = `read_csv($input, ${RAW}, columns={line:'VARCHAR'})`;
const PAIRS = `read_csv($input, ${RAW}, columns={k:'VARCHAR', v:'VARCHAR'})`;
/** DuckDB's regular expressions have no back-references. */
const quotable = (pattern) => `(?:${pattern}|"${pattern}"|''${pattern}'')`;
const REQUEST = String.raw`^\S+ \S+ \S+ \[([^:]+:\d\d)[^\]]*\] "\w+ \S+ [^"]*" (\d{3}) (\d+|-)`;

const WORDS = `SELECT word, count(*) FROM (SELECT unnest(string_split(line, ' ')) AS word FROM ${LINES}) GROUP BY 1 ORDER BY 1`;
const claimsIn = (table) => `SELECT COUNTRY, avg(CLAIMS) FROM ${table} WHERE CLAIMS IS NOT NULL GROUP BY 1 ORDER BY 1`;
const CLAIMS = { data: 'patents', polars: 'claims', fractions: true, sql: claimsIn('read_csv($input)') };
const PRICING = {
  data: 'items',
  polars: 'pricing',
  fractions: true,
  sql: `SELECT returned, status, sum(quantity), sum(price), sum(price * (1 - discount)), sum(price * (1 - discount) * (1 + tax)),
    avg(price), avg(discount), count(*) FROM read_csv($input) WHERE shipped <= '1998-09-02' GROUP BY 1, 2 ORDER BY 1, 2`,
};
export const CSV_TABLE = 'FROM read_csv($input, allow_quoted_nulls=false)';
const SORT = `SELECT * FROM ${PAIRS} ORDER BY k`;

export const WORKLOADS = {
  filter: {
    job: 'filter',
    data: 'log',
    polars: 'filter_lines',
    sql: `SELECT line FROM ${LINES} WHERE regexp_matches(line, '^${quotable(String.raw`\d\d:\d\d`)},${quotable(String.raw`[A-Z]\w+`)},')`,
  },
  claims: { job: 'claims', ...CLAIMS },
  words: { job: 'words', data: 'prose', polars: 'words', sql: WORDS },
  sort: { job: 'sort', data: 'records', polars: 'sort', sql: SORT },
  stations: {
    job: 'stations',
    data: 'stations',
    polars: 'stations',
    fractions: true,
    sql: `SELECT station, min(reading), avg(reading), max(reading)
      FROM read_csv($input, header=false, delim=';', columns={station:'VARCHAR', reading:'DOUBLE'}) GROUP BY 1 ORDER BY 1`,
  },
  pricing: { job: 'pricing', ...PRICING },
  fold: { job: 'fold', ...PRICING },
  join: {
    job: 'join',
    data: 'items',
    polars: 'join',
    joined: { data: 'orders', share: 1 / 4 },
    sql: `SELECT id, priority, sum(quantity) FROM read_csv($input)
      JOIN read_json($joined, format='newline_delimited') ON id = "order" GROUP BY 1, 2 ORDER BY 1`,
  },
  split: {
    job: 'split',
    data: 'patents',
    polars: 'split',
    sql: 'SELECT lower(COUNTRY), sum(CLAIMS) FROM read_csv($input) WHERE CLAIMS IS NOT NULL GROUP BY 1 ORDER BY 1',
  },
  weblog: {
    job: 'weblog',
    data: 'weblog',
    polars: 'weblog',
    sql: `SELECT r.hour, r.status, count(*), sum(coalesce(try_cast(r.bytes AS INTEGER), 0))
      FROM (SELECT regexp_extract(line, '${REQUEST}', ['hour', 'status', 'bytes']) AS r FROM ${LINES})
      WHERE r.hour <> '' GROUP BY 1, 2 ORDER BY 1, 2`,
  },
  sessions: {
    job: 'sessions',
    data: 'clicks',
    polars: 'sessions',
    sql: `SELECT who, count(*) FILTER (gap IS NULL OR gap > 1800000), count(*)
      FROM (SELECT who, ms - lag(ms) OVER (PARTITION BY who ORDER BY ms) AS gap
        FROM (SELECT "user".id AS who, epoch_ms("at"::TIMESTAMP) AS ms FROM read_json($input, format='newline_delimited')))
      GROUP BY 1 ORDER BY 1`,
  },
  clean: {
    job: 'clean',
    data: 'items',
    polars: 'clean',
    sql: `SELECT "order", item, strftime(shipped, '%Y-%m'), lower(mode), round(price * 100)::BIGINT, received - shipped
      FROM read_csv($input) WHERE quantity < 50`,
  },
  'from-parquet': {
    job: 'from-parquet',
    ...CLAIMS,
    fromParquet: true,
    polars: 'claims_in_parquet',
    sql: claimsIn('read_parquet($input)'),
  },
  'to-parquet': {
    job: 'to-parquet',
    data: 'patents',
    polars: 'to_parquet',
    sql: CSV_TABLE,
    summary: `SELECT count(*), count(CLAIMS), sum(CLAIMS), sum(PATENT), sum(GENERAL), sum(SECDLWBD), sum(length(POSTATE))
      FROM read_parquet($input)`,
    fractions: true,
  },
  wide: {
    job: 'wide',
    data: 'complaints',
    polars: 'wide',
    // DuckDB's parallel reader refuses this file, for the line breaks in its quotes.
    sql: 'SELECT product, sum(length(narrative)) FROM read_csv($input, parallel=false) GROUP BY 1 ORDER BY 1',
  },
  json: {
    job: 'json',
    data: 'events',
    polars: 'json',
    sql: `SELECT e.user.country, sum(cents) FROM read_json($input, format='newline_delimited') e GROUP BY 1 ORDER BY 1`,
  },
  cyrillic: { job: 'words', data: 'cyrillic', polars: 'words', sql: WORDS },
  'long-keys': { job: 'sort', data: 'urls', polars: 'sort', sql: SORT },
  distinct: {
    job: 'by-first-field',
    data: 'records',
    polars: 'distinct',
    sql: `SELECT k, sum(length(v)) FROM ${PAIRS} GROUP BY 1 ORDER BY 1`,
  },
  objects: {
    job: 'objects',
    data: 'patents',
    polars: 'objects',
    sql: `SELECT NCLASS, coalesce(sum(CLAIMS) FILTER (GYEAR >= 1980 AND POSTATE != ''), 0) FROM read_csv($input) GROUP BY 1 ORDER BY 1`,
  },
  gzip: { job: 'claims', ...CLAIMS, gzip: true },
  rejects: { job: 'rejects', ...CLAIMS },
  combine: { job: 'combine', data: 'prose', polars: 'words', sql: WORDS },
  skips: { job: 'skips', ...CLAIMS },
  'one-key': {
    job: 'one-key',
    data: 'records',
    polars: 'one_key',
    sql: `SELECT 'all', sum(length(k) + 1 + length(v)) FROM ${PAIRS}`,
  },
};

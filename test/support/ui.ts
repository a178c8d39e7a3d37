import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
import { parseExactJson } from '../../src/base/text/exact-json.js';
import { History } from '../../src/tracker/history/history.js';
import { jobFile } from './project.js';

/** Starts `maptally ui` on a project's history. It ends with the test. */
export async function startUi(site, { flags = ['--port', '0'], env = {} } = {}) {
  const { child, ended } = site.start(['ui', ...flags], { env: { MAPTALLY_TOKEN: '', ...env } });
  const failed = ended.then(({ stderr }) => Promise.reject(new Error(stderr)));
  const address = String(await Promise.race([once(child.stdout, 'data'), failed])).trim();
  const { origin, searchParams } = new URL(address);
  const token = searchParams.get('token');

  /** Sends the token unless `headers` are given. Unlike `fetch`, it can set any header. */
  async function request(path, { method = 'GET', headers = { Authorization: `Bearer ${token}` } } = {}) {
    const [response] = await once(httpRequest(origin + path, { method, headers }).end(), 'response');
    const text = Buffer.concat(await response.toArray()).toString();
    return { status: response.statusCode, headers: response.headers, text };
  }

  const json = async (path) => parseExactJson((await request(path)).text);
  return { address, origin, token, child, ended, request, json };
}

/** Stores reports as an import would, with only the fields that are given. */
export function storeRuns(site, reports) {
  const history = new History(site.path('.home'));
  const blank = { name: 'stored', state: 'SUCCEEDED', final: true, source: 'log', counters: {}, samples: {} };
  history.database.transaction(() => {
    for (const report of reports) history.save({ ...blank, checks: [], findings: [], warnings: [], ...report });
  });
  history.close();
}

export const totalOnly = (total) => ({ map: null, reduce: null, total });

export const numberedLines = (count) => Array.from({ length: count }, (_, index) => `${index + 1}\n`).join('');

/** Counts each line and waits for a file that has its name, so that a test decides how far the job gets. */
export const GATED_JOB = jobFile(
  `name: 'gated', params: { gates: '' }, async map(line, ctx) {
    ctx.counter('Lines', 'SEEN').increment();
    while (!existsSync(join(ctx.params.gates, line))) {
      ctx.status('waiting for ' + line);
      await setTimeout(20);
    }
    ctx.emit(line);
  }`,
  `import { existsSync } from 'node:fs'; import { join } from 'node:path'; import { setTimeout } from 'node:timers/promises';`,
);

export const startGated = (site) =>
  site.start(['run', 'job.ts', 'in', '-o', 'out', '--quiet', '-D', `gates=${site.path('gates')}`]);

export const HUGE = 2n ** 63n - 1n;

/** Names that mean something to HTML, a URL, a spreadsheet, Prometheus, SQL, JSON or JavaScript. */
export const ODD_NAMES = [
  '<img src=x onerror="alert(1)">',
  '</td><script>alert(2)</script>',
  '=SUM(A1:A9)',
  ' +1',
  '@cmd',
  '-2+3',
  'a"} 1\nforged{b="\\',
  'a/b?c=d&e#f%20',
  "'; --",
  '__proto__',
  'nul\0byte',
  'nul\0other',
  '\u202eright to left',
  'half \ud800',
  '',
];

/** Its counters have those names in a group that is markup, and count 1, 2, 3 and so on. */
export const ODD_JOB = jobFile(
  `name: '<b>odd</b> "job"\\nname', map(line, ctx) {
    ${JSON.stringify(ODD_NAMES)}.forEach((name, index) => ctx.counter('<i>group</i>', name).increment(index + 1));
    for (const name of ${JSON.stringify(ODD_NAMES.slice(0, 4))}) ctx.distinct('<i>group</i>', name).add(line);
    ctx.counter('Big', 'SUM').increment(${HUGE}n);
    console.log(line);
    ctx.status(line);
    ctx.reject(ctx.counter('Bad', '<u>cause</u>'), line);
  }`,
);

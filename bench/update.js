// What it costs to add one more day with --update, as a share of one run over all days.
// Usage: node bench/update.js [--days 30] [--megabytes 50] [--runs 3] [--data FOLDER] [JOB...]
import { execFileSync } from 'node:child_process';
import { existsSync, linkSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { generate } from './generate.js';
import { digest } from './measure.js';

const DATA_OF_JOB = { stations: 'stations', claims: 'patents', sessions: 'clicks' };
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    days: { type: 'string', default: '30' },
    megabytes: { type: 'string', default: '50' },
    runs: { type: 'string', default: '3' },
    data: { type: 'string', default: join(tmpdir(), 'maptally-bench-days') },
  },
});

function daysOf(data) {
  return Array.from({ length: Number(options.days) }, (_, serial) => {
    const path = join(options.data, `${data}-${options.megabytes}-${String(serial).padStart(3, '0')}`);
    if (!existsSync(path)) generate(data, path, { bytes: options.megabytes * 1e6, serial });
    return path;
  });
}

function compare(job) {
  const days = daysOf(DATA_OF_JOB[job]);
  const folder = mkdtempSync(join(options.data, 'run-'));
  const last = join(folder, 'in', `day-${1000 + days.length}`);
  const run = (output, ...flags) => {
    execFileSync('sync');
    const started = performance.now();
    const args = [here('../dist/cli.cjs'), 'run', here(`jobs/${job}.ts`), 'in', '-o', output, '--json', '--quiet'];
    const env = { ...process.env, MAPTALLY_HOME: join(folder, 'home') };
    const report = execFileSync(process.execPath, [...args, ...flags], { cwd: folder, env, maxBuffer: 2 ** 28 });
    return { seconds: (performance.now() - started) / 1000, keptBytes: JSON.parse(report).update?.keptBytes };
  };
  try {
    mkdirSync(join(folder, 'in'));
    for (const [at, day] of days.slice(0, -1).entries()) linkSync(day, join(folder, 'in', `day-${1001 + at}`));
    const first = run('updated', '--update');
    const rounds = Array.from({ length: Number(options.runs) }, () => {
      linkSync(days.at(-1), last);
      const [whole, added] = [run('whole', '--overwrite'), run('updated', '--update')];
      if (digest(join(folder, 'whole'), {}) !== digest(join(folder, 'updated'), {}))
        throw new Error(`The outputs of ${job} differ.`);
      rmSync(last);
      run('updated', '--update', '--forget', last);
      return { whole: whole.seconds, ...added };
    });
    return {
      'first update, s': first.seconds.toFixed(2),
      'full run, s': median(rounds.map(({ whole }) => whole)).toFixed(2),
      'one more day, s': median(rounds.map(({ seconds }) => seconds)).toFixed(2),
      ratio: median(rounds.map(({ seconds, whole }) => seconds / whole)).toFixed(3),
      'kept, MB': (rounds[0].keptBytes / 1e6).toFixed(1),
    };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

mkdirSync(options.data, { recursive: true });
const jobs = positionals.length > 0 ? positionals : Object.keys(DATA_OF_JOB);
console.table(Object.fromEntries(jobs.map((job) => [job, compare(job)])));

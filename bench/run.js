// npm run bench -- [WORKLOAD...] [--mb 500] [--runs 3] [--with duckdb,one-worker]
// Times maptally and its rivals in turn on the same files, and stops if their outputs differ. It needs Linux.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { generate } from './generate.js';
import { digest, measure } from './measure.js';
import { WORKLOADS } from './workloads.js';

const DUCKDB = '@duckdb/node-api@2.0.0-r.1';

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    mb: { type: 'string', default: '500' },
    runs: { type: 'string', default: '3' },
    with: { type: 'string', default: 'duckdb' },
  },
});
const home = join(tmpdir(), 'maptally-bench');
const output = join(home, 'out');
const env = { ...process.env, MAPTALLY_HOME: join(home, 'history') };
const here = (...names) => join(import.meta.dirname, ...names);

function maptally(workload, input) {
  return [
    'node',
    here('../dist/cli.cjs'),
    'run',
    here('jobs', `${WORKLOADS[workload].job}.ts`),
    input,
    '-o',
    output,
    '--quiet',
  ];
}

const RIVALS = {
  duckdb: (workload, input) => ['node', here('duckdb.js'), home, workload, input, output],
  'one-worker': (workload, input) => [...maptally(workload, input), '--workers', '1'],
};

function inputFor({ data, gzip }) {
  const file = join(home, `${data}-${options.mb}.txt${gzip ? '.gz' : ''}`);
  if (existsSync(file)) return file;
  generate(data, `${file}.partial`, { bytes: Number(options.mb) * 1e6, gzip });
  renameSync(`${file}.partial`, file);
  return file;
}

const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

async function race(workload, field) {
  const input = inputFor(WORKLOADS[workload]);
  const results = field.map(() => []);
  const digests = new Set();
  for (let run = 0; run < Number(options.runs); run++) {
    for (const [lane, [, command]] of field.entries()) {
      results[lane].push(await measure(command(workload, input), { output, env }));
      if (run === 0 && field.length > 1) digests.add(digest(output));
      rmSync(env.MAPTALLY_HOME, { recursive: true, force: true });
    }
    if (digests.size > 1) throw new Error(`The outputs of ${workload} differ.`);
  }
  return field.map(([name], lane) => ({
    workload,
    name,
    seconds: Number(median(results[lane].map(({ seconds }) => seconds)).toFixed(2)),
    peakMB: Math.round(Math.max(...results[lane].map(({ megabytes }) => megabytes))),
    oursOverThis: Number(median(results[lane].map(({ seconds }, run) => results[0][run].seconds / seconds)).toFixed(2)),
  }));
}

const rivals = options.with.split(',').filter(Boolean);
const unknown = [...rivals.filter((name) => !RIVALS[name]), ...positionals.filter((name) => !WORKLOADS[name])];
if (unknown.length > 0)
  throw new Error(`Unknown: ${unknown}. There are ${Object.keys({ ...WORKLOADS, ...RIVALS }).join(', ')}.`);
mkdirSync(home, { recursive: true });
if (rivals.includes('duckdb') && !existsSync(join(home, 'node_modules/@duckdb'))) {
  execFileSync('npm', ['install', '--prefix', home, DUCKDB], { stdio: ['ignore', 'ignore', 'inherit'] });
}

const rows = [];
for (const workload of positionals.length > 0 ? positionals : Object.keys(WORKLOADS)) {
  rows.push(...(await race(workload, [['maptally', maptally], ...rivals.map((name) => [name, RIVALS[name]])])));
}
rmSync(output, { recursive: true, force: true });
console.log(`${options.mb} MB, ${cpus().length} × ${cpus()[0].model}, Node.js ${process.versions.node}`);
console.table(rows);

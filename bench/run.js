// npm run bench -- [WORKLOAD...] [--mb 500] [--runs 3] [--with duckdb,polars,one-worker]
// Times maptally and its rivals in turn on the same files, and stops if their outputs differ. It needs Linux.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { generate } from './generate.js';
import { agree, digest, measure } from './measure.js';
import { CSV_TABLE, WORKLOADS } from './workloads.js';

const DUCKDB = '@duckdb/node-api@2.0.0-r.1';
const POLARS = 'polars==2.2.0';
const PEERS = ['duckdb', 'polars'];

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    mb: { type: 'string', default: '500' },
    runs: { type: 'string', default: '3' },
    with: { type: 'string', default: 'duckdb,polars' },
  },
});
const home = join(tmpdir(), 'maptally-bench');
const output = join(home, 'out');
const env = { ...process.env, MAPTALLY_HOME: join(home, 'history') };
const here = (...names) => join(import.meta.dirname, ...names);

function maptally({ job, data, joined }, [input, joinedInput]) {
  const inputs = joined ? ['-i', `${data}=${input}`, '-i', `${joined.data}=${joinedInput}`] : [input];
  return ['node', here('../dist/cli.cjs'), 'run', here('jobs', `${job}.ts`), ...inputs, '-o', output, '--quiet'];
}

const duckdb = (...args) => ['node', here('duckdb.js'), home, ...args];

const python = join(home, 'polars/bin/python');

/** Each gives its command for a workload, unless it has none. */
const RIVALS = {
  duckdb: ({ sql, summary }, inputs) => duckdb(sql, summary ? 'parquet' : 'text', output, ...inputs),
  polars: ({ polars, summary }, inputs) =>
    polars && [python, here('polars-queries.py'), polars, summary ? 'parquet' : 'text', output, ...inputs],
  'one-worker': (workload, inputs) => [...maptally(workload, inputs), '--workers', '1'],
};

function installDuckDb() {
  if (existsSync(join(home, 'node_modules/@duckdb'))) return;
  execFileSync('npm', ['install', '--prefix', home, DUCKDB], { stdio: ['ignore', 'ignore', 'inherit'] });
}

function installPolars() {
  const marker = join(home, 'polars', POLARS);
  if (existsSync(marker)) return;
  const quietly = { stdio: ['ignore', 'ignore', 'inherit'] };
  try {
    execFileSync('python3', ['-m', 'venv', '--clear', join(home, 'polars')], quietly);
  } catch {
    console.error('Polars needs python3 with its venv module. Install that, or leave Polars out with --with duckdb.');
    process.exit(1);
  }
  execFileSync(python, ['-m', 'pip', 'install', '--quiet', POLARS], quietly);
  writeFileSync(marker, '');
}

/** Runs a query outside the race, and returns the folder of its one part. */
function queried(sql, format, input) {
  const folder = join(home, 'queried');
  installDuckDb();
  rmSync(folder, { recursive: true, force: true });
  const [command, ...args] = duckdb(sql, format, folder, input);
  execFileSync(command, args);
  return folder;
}

function generated({ data, gzip, share = 1 }) {
  const megabytes = share * Number(options.mb);
  const file = join(home, `${data}-${megabytes}.txt${gzip ? '.gz' : ''}`);
  if (existsSync(file)) return file;
  generate(data, `${file}.partial`, { bytes: megabytes * 1e6, gzip });
  renameSync(`${file}.partial`, file);
  return file;
}

function inputsOf(workload) {
  const text = generated(workload);
  if (!workload.fromParquet) return workload.joined ? [text, generated(workload.joined)] : [text];
  const file = `${text}.parquet`;
  if (!existsSync(file)) renameSync(join(queried(CSV_TABLE, 'parquet', text), 'part-0'), file);
  return [file];
}

function digestOfOutput(workload) {
  return digest(workload.summary ? queried(workload.summary, 'text', join(output, 'part*')) : output, workload);
}

const geometricMean = (numbers) =>
  Math.exp(numbers.reduce((sum, number) => sum + Math.log(number), 0) / numbers.length);
const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

/** By contestant: its median time, the median of our time over its time, and its peak memory. */
async function race(name, rivals) {
  const workload = WORKLOADS[name];
  const inputs = inputsOf(workload);
  const lanes = [['maptally', maptally], ...rivals.map((rival) => [rival, RIVALS[rival]])]
    .map(([contestant, commandFor]) => ({ contestant, command: commandFor(workload, inputs), results: [] }))
    .filter(({ command }) => command);
  let ours;
  for (let run = 0; run < Number(options.runs); run++) {
    for (const { contestant, command, results } of lanes) {
      results.push(await measure(command, { output, env }));
      rmSync(env.MAPTALLY_HOME, { recursive: true, force: true });
      if (run > 0 || lanes.length === 1) continue;
      const own = digestOfOutput(workload);
      ours ??= own;
      if (!agree(own, ours)) throw new Error(`The output of ${contestant} for ${name} differs from ours.`);
    }
  }
  return Object.fromEntries(
    lanes.map(({ contestant, results }) => [
      contestant,
      {
        seconds: median(results.map(({ seconds }) => seconds)),
        ratio: median(results.map(({ seconds }, run) => lanes[0].results[run].seconds / seconds)),
        megabytes: Math.max(...results.map(({ megabytes }) => megabytes)),
      },
    ]),
  );
}

/** A workload's row of the table. */
function rowOf(figures) {
  const all = Object.entries(figures);
  const peers = PEERS.flatMap((peer) => figures[peer] ?? []).sort((one, other) => one.seconds - other.seconds);
  const cells = [
    ...all.map(([name, { seconds }]) => [`${name} s`, seconds]),
    ...all.slice(1).map(([name, { ratio }]) => [`over ${name}`, ratio]),
    ...(peers.length > 0 ? [['over faster peer', peers[0].ratio]] : []),
    ...all.map(([name, { megabytes }]) => [`${name} MB`, Math.round(megabytes)]),
  ];
  return Object.fromEntries(cells);
}

const rounded = (row) =>
  Object.fromEntries(Object.entries(row).map(([column, value]) => [column, Number(value.toFixed(2))]));

const rivals = options.with.split(',').filter(Boolean);
const unknown = [...rivals.filter((name) => !RIVALS[name]), ...positionals.filter((name) => !WORKLOADS[name])];
if (unknown.length > 0)
  throw new Error(`Unknown: ${unknown}. There are ${Object.keys({ ...WORKLOADS, ...RIVALS }).join(', ')}.`);
mkdirSync(home, { recursive: true });
if (rivals.includes('duckdb')) installDuckDb();
if (rivals.includes('polars')) installPolars();

const rows = [];
const names = positionals.length > 0 ? positionals : Object.keys(WORKLOADS);
for (const name of names) rows.push(rowOf(await race(name, rivals)));
rmSync(output, { recursive: true, force: true });
console.log(`${options.mb} MB, ${cpus().length} × ${cpus()[0].model}, Node.js ${process.versions.node}`);
console.table(Object.fromEntries(names.map((name, at) => [name, rounded(rows[at])])));
for (const column of new Set(rows.flatMap(Object.keys).filter((column) => column.startsWith('over ')))) {
  const ratios = rows.flatMap((row) => row[column] ?? []);
  console.log(`Geometric mean of our time ${column}: ${geometricMean(ratios).toFixed(2)}`);
}

// The job of the chaos test. It brings on itself the faults that its `faults` parameter lists, and notes in a journal
// which attempts they struck. It must use no package and no global state, or its workers would not be reused.
import fs from 'node:fs';
import { join } from 'node:path';
import { csv, defineCounters, defineJob, from, jsonl, lines, sum } from 'maptally';

const Rows = defineCounters('Rows', ['EMPTY', 'AMOUNT', 'KEYS', 'ORPHAN']);
const { CHAOS_SHAPE: shape, CHAOS_JOURNAL: journal, TMPDIR: scratch } = process.env;
let faults = [];
/** The end of this attempt's id, such as `m_000002_0`. */
let attempt = '';
/** Calls that run side by side could bring a second fault on an attempt that the first has not yet ended. */
let doomed = false;

const note = (entry) => fs.appendFileSync(journal, `${JSON.stringify(entry)}\n`);
const noted = (wanted) => fs.readFileSync(journal, 'utf8').split('\n').slice(0, -1).map(JSON.parse).find(wanted);

function waitForNote(wanted) {
  const never = new Int32Array(new SharedArrayBuffer(4));
  while (!noted(wanted)) Atomics.wait(never, 0, 0, 10);
}

/** The output of each map, which is the last sorted file that it wrote. */
function mapOutputs() {
  const names = fs.readdirSync(scratch, { recursive: true });
  names.sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
  const matches = names.map((name) => /_(m_\d+_\d+).*sorted-\d+$/.exec(name)).filter(Boolean);
  return [...new Map(matches.map((match) => [match[1], join(scratch, match.input)]))];
}

function damageMapOutput({ kind, pick }) {
  const outputs = mapOutputs();
  const [map, file] = outputs[pick % outputs.length];
  if (kind === 'lose') fs.rmSync(file);
  else {
    const bytes = fs.readFileSync(file);
    bytes[pick % bytes.length] ^= 1;
    fs.writeFileSync(file, bytes);
  }
  note({ damaged: map });
}

const FAULTS = {
  throw() {
    throw new Error('injected');
  },
  exit: () => process.exit(0),
  kill: () => process.kill(process.pid, 'SIGKILL'),
  memory() {
    for (const hoard = []; ; ) hoard.push(Array(100_000).fill(0.5));
  },
  spin() {
    for (;;);
  },
  sleep: () => new Promise(() => {}),
  lose: damageMapOutput,
  flip: damageMapOutput,
  // chaos-disk.cjs listens.
  full: () => process.emit('fill the disk'),
  gate: () => waitForNote(({ gateOpen }) => gateOpen),
};

/** A fault strikes the first attempt that comes to its point or, if it has `always`, every one. */
function strikes({ always }, fault) {
  note({ fault, attempt });
  return always || noted((entry) => entry.fault === fault).attempt === attempt;
}

/** A point is a record, a key, or a hook of one task. The first hook of any reducer is also just `beforeReduce`. */
function reach(ctx, ...points) {
  if (doomed) return undefined;
  const fault = faults.find((fault, index) => points.includes(fault.point) && strikes(fault, index));
  if (!fault) return undefined;
  doomed = ['throw', 'sleep'].includes(fault.kind) && !fault.skipped;
  // This is progress, so a short timeout cannot come before the fault.
  ctx.status(fault.kind);
  return FAULTS[fault.kind](fault);
}

function begin(ctx, phase) {
  faults = JSON.parse(ctx.params.faults);
  attempt = `${phase}_${String(ctx.task.index).padStart(6, '0')}_${ctx.task.attempt}`;
}

async function end(ctx, hook) {
  await reach(ctx, `${hook} ${ctx.task.index}`);
  note({ finished: attempt, worker: process.pid });
}

const reducerHooks = {
  async beforeReduce(ctx) {
    begin(ctx, 'r');
    await reach(ctx, `beforeReduce ${ctx.task.index}`, 'beforeReduce');
    // Damage to bytes that another reducer has already read would go unnoticed.
    if (faults.some(({ kind }) => FAULTS[kind] === damageMapOutput)) waitForNote(({ damaged }) => damaged);
  },
  afterReduce: (ctx) => end(ctx, 'afterReduce'),
};

function list(key, values, ctx) {
  const all = [...values];
  ctx.counter(Rows.KEYS).increment();
  ctx.distribution('Keys', 'size').add(all.length);
  ctx.emit(key, all);
  return reach(ctx, `key ${key}`);
}

function matchNames(key, { rows, names }, ctx) {
  const [name] = names;
  for (const amount of rows) {
    if (name) ctx.write('named', { name, last: key.at(-1), amount });
    else ctx.reject(Rows.ORPHAN);
  }
  return reach(ctx, `key ${key}`);
}

function map(row, ctx) {
  const amount = row.number('amount');
  ctx.counter('Keys', row.get('key')).increment();
  ctx.distribution('Rows', 'amount').add(amount);
  ctx.distinct('Rows', 'keys').add(row.get('key'));
  if (amount === null) ctx.reject(Rows.EMPTY, row.get('id'));
  else {
    ctx.counter(Rows.AMOUNT).increment(Math.round(amount));
    ctx.emit(row.get('key'), amount);
    if (shape === 'join') ctx.write('clean', { id: row.get('id'), digit: Math.floor(amount) % 3 });
  }
  return reach(ctx, `record ${row.get('id')}`);
}

async function mapInAnyOrder(row, ctx) {
  for (let turns = row.number('id') % 7; turns > 0; turns--) await new Promise(setImmediate);
  return map(row, ctx);
}

const reducing = (reduce) => ({ ...reducerHooks, reduce, reducers: 2 });

const SHAPES = {
  none: { input: csv(), map, reducers: 0 },
  list: { input: csv(), map, ...reducing(list) },
  sum: { input: csv(), map, ...reducing(sum()) },
  concurrent: { input: csv(), map: mapInAnyOrder, concurrency: 8, ...reducing(list) },
  join: {
    inputs: { rows: from(csv(), map), names: from(lines(), (key, ctx) => ctx.emit(key, key.toUpperCase())) },
    outputs: { clean: jsonl({ partitionBy: ['digit'] }), named: jsonl({ partitionBy: ['last'] }) },
    ...reducing(matchNames),
  },
};

export default defineJob({
  // Undeclared, the kinds of fault would be hidden wherever an error names them.
  params: { faults: '[]' },
  beforeMap(ctx) {
    begin(ctx, 'm');
    return reach(ctx, `beforeMap ${ctx.task.index}`);
  },
  afterMap: (ctx) => end(ctx, 'afterMap'),
  ...SHAPES[shape ?? 'none'],
});

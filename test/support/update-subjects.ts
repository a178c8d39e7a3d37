import { jobFile, pipelineFile } from './project.js';

// Jobs of each kind over rows of `id,day,n`. The order of the files shows in `latest`, and a parameter in all.

const BAD = "const Bad = defineCounters('Bad', ['ZERO', 'ORPHAN']);";
const READ = `const [id, day, n] = [row.get('id'), row.get('day'), row.number('n') * Number(ctx.params.times)];
  if (n === 0) return ctx.reject(Bad.ZERO);
  ctx.counter('Days', day).increment(); ctx.distribution('Rows', 'n').add(n);`;
const PARAMS = "params: { times: '1' }";
const CLEAN = `${PARAMS}, input: csv(), output: jsonl({ partitionBy: ['day'] }), map(row, ctx) { ${READ} ctx.emit({ id, day, n }); }`;
const LATEST = `reduce(id, values, ctx) { let last; for (const n of values) if (n % 7 === 0) ctx.reject(Bad.ORPHAN); else last = n; ctx.emit(id, last ?? null); }`;

export const UPDATE_SUBJECTS = {
  'map-only job': jobFile(CLEAN, BAD),
  aggregate: jobFile(
    `${PARAMS}, input: csv(), reducers: 2, outputs: { large: jsonl() }, output: lines(),
    map(row, ctx) { ${READ} if (n > 15) ctx.write('large', { id, n }); ctx.emit(day, { id, n: n / 10 }); },
    reduce: { ids: distinct('id'), mean: mean('n'), median: quantile(0.5, 'n') }`,
    `import { distinct, quantile } from 'maptally'; ${BAD}`,
  ),
  'reduce function': jobFile(`${PARAMS}, input: csv(), map(row, ctx) { ${READ} ctx.emit(id, n); }, ${LATEST}`, BAD),
  join: jobFile(
    `${PARAMS}, reducers: 2, inputs: { a: from(csv(), map), b: from(csv(), map) },
    reduce(id, { a, b }, ctx) { const all = [...a]; for (const n of b) all.length ? ctx.emit(id, [all.at(-1), n]) : ctx.reject(Bad.ORPHAN); }`,
    `${BAD} function map(row, ctx) { ${READ} ctx.emit(id, n); }`,
  ),
  pipeline: pipelineFile(
    `steps: { clean, latest, copy },
    async run({ step, input, publish }) {
      const rows = await step('clean', { input });
      publish(rows, 'rows');
      publish(await step('copy', { input: await step('latest', { input: rows }) }), 'latest');
    }`,
    `${BAD} const clean = defineJob({ ${CLEAN} });
    const latest = defineJob({ input: jsonl(), map: ({ id, n }, ctx) => ctx.emit(id, n), ${LATEST} });
    const copy = defineJob({ map: (line, ctx) => ctx.emit(line) });`,
  ),
};

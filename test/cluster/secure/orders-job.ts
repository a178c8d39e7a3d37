import { jobFile, project, splitSize } from '../../support/project.js';
import { GATED, installPackage, startGated } from './gated-run.js';

const rows = (count, row) => Array.from({ length: count }, (_, index) => `${row(index)}\n`).join('');

const JOB = jobFile(
  `reducers: 2, ${GATED.fields},
  inputs: {
    customers: from(csv(), (row, ctx) => ctx.emit(row.number('id'), row.get('name'))),
    orders: from(jsonl(), (order, ctx) => order.name ? ctx.emit(order.customer, order.name) : ctx.reject(Orders.NAMELESS)),
  },
  reduce(id, { customers, orders }, ctx) {
    const [known] = customers;
    for (const name of orders) {
      if (known === undefined) ctx.reject(Orders.ORPHAN);
      else ctx.emit(id, distance(known, name));
      ctx.counter('Digits', String(id % 10)).increment();
    }
  }`,
  `${GATED.imports} import { distance } from 'fastest-levenshtein';
  const Orders = defineCounters('Orders', ['NAMELESS', 'ORPHAN']);`,
);

const order = (n) => JSON.stringify({ customer: n % 203, name: n % 97 ? `name ${n}` : '' });

/** A gated join that imports a package, and counts and rejects in both phases. It has two reducers. */
export function startOrders({ maps = 3, ...options } = {}) {
  const folder = project({ 'job.ts': JOB, customers: `id,name\n${rows(200, (id) => `${id},name ${id}`)}` });
  for (let file = 1; file < maps; file++)
    folder.write(
      `orders/${file}`,
      rows(500, (n) => order(500 * file + n)),
    );
  installPackage(folder, 'fastest-levenshtein');
  const input = ['-i', 'customers=customers', '-i', 'orders=orders'];
  return startGated(folder, {
    input,
    flags: splitSize(20_000),
    ...options,
  });
}

/** A gated job with no reducer, and a map for each file of `in`. */
export function linesProject(maps) {
  const folder = project({
    'job.ts': jobFile(
      `${GATED.fields.replace(', beforeReduce: gate', '')}, map(line, ctx) { ctx.emit(line); }`,
      GATED.imports,
    ),
  });
  for (let file = 0; file < maps; file++) folder.write(`in/${file}`, `line ${file}\n`);
  return folder;
}
export const ONE_MAP_EACH = splitSize(8);

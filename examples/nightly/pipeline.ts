import { count, csv, defineCounters, defineJob, definePipeline, parquet, sum } from 'maptally';

const Bad = defineCounters('Bad', ['DAY', 'AMOUNT']);

const clean = defineJob({
  input: csv(),
  output: parquet({ columns: { day: 'date', shop: 'string', cents: 'int64' }, partitionBy: ['day'] }),
  map(row, ctx) {
    const [day, cents] = [row.get('day'), row.tryNumber('cents')];
    if (!/^\d{4}-\d\d-\d\d$/.test(day)) return ctx.reject(Bad.DAY);
    if (typeof cents !== 'number') return ctx.reject(Bad.AMOUNT);
    ctx.emit({ day, shop: row.get('shop'), cents });
  },
  checks: ['new(RECORDS_QUARANTINED) / new(RECORDS_READ) <= 25%'],
});

const summary = defineJob({
  input: parquet(),
  output: csv({ columns: ['day', 'shop', 'sales', 'cents'] }),
  map: (sale, ctx) => ctx.emit([sale.day, sale.shop], sale.cents),
  reduce: { sales: count(), cents: sum() },
});

export default definePipeline({
  name: 'nightly',
  steps: { clean, summary },
  async run({ step, input, publish }) {
    const sales = await step('clean', { input });
    publish(sales, 'sales');
    publish(await step('summary', { input: sales }), 'summary');
  },
  checks: ['clean.RECORDS_USED == summary.RECORDS_READ', 'drift(new(clean.RECORDS_READ)) <= 100%'],
});

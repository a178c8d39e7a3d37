import * as m from 'maptally';

const Bad = m.defineCounters('Bad', ['FREE']);

const rows = m.defineJob({
  input: m.csv(),
  output: m.jsonl(),
  map(row, ctx) {
    const [shop, item, cents] = [row.get('shop'), row.get('item'), row.number('cents')];
    if (!cents) return ctx.reject(Bad.FREE);
    ctx.distribution('Sales', 'cents').add(cents);
    ctx.distinct('Sales', 'items').add(item);
    ctx.emit({ shop, item, cents });
  },
});

const figures = m.defineJob({
  input: m.jsonl(),
  reducers: 2,
  map: (sale, ctx) => ctx.emit([sale.shop, sale.cents > 100], sale),
  reduce: {
    count: m.count(),
    sum: m.sum('cents'),
    mean: m.mean('cents'),
    min: m.min('cents'),
    max: m.max('cents'),
    median: m.quantile(0.5, 'cents'),
    nearMedian: m.approxQuantile(0.5, 'cents'),
    items: m.distinct('item'),
    nearItems: m.approxDistinct('item'),
    top: m.top(2, 'cents'),
  },
});

const joined = m.defineJob({
  inputs: {
    left: m.from(m.jsonl(), ({ item, cents }, ctx) => ctx.emit(item, [cents, BigInt(Math.round(cents)), null, true])),
    right: m.from(m.jsonl(), ({ item, shop }, ctx) => ctx.emit(item, { shop })),
  },
  reduce: (item, { left, right }, ctx) => ctx.emit(item, [[...left], [...right]]),
});

export default m.definePipeline({
  steps: { rows, figures, joined },
  async run({ step, input, publish }) {
    const sales = await step('rows', { input });
    publish(await step('figures', { input: sales }), 'figures');
    publish(await step('joined', { input: { left: sales, right: sales } }), 'joined');
  },
});

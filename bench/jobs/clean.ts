import { csv, defineCounters, defineJob } from 'maptally';

const Items = defineCounters('Items', ['TOO_MANY']);
const DAY_MS = 86_400_000;
const toCents = (amount: number): number => Math.round(amount * 100);

export default defineJob({
  name: 'Tidy the items',
  input: csv(),
  map(row, ctx) {
    if ((row.number('quantity') ?? 0) >= 50) return ctx.reject(Items.TOO_MANY);
    const shipped = row.get('shipped');
    const days = (Date.parse(row.get('received')) - Date.parse(shipped)) / DAY_MS;
    ctx.emit([
      row.get('order'),
      row.get('item'),
      shipped.slice(0, 7),
      row.get('mode').toLowerCase(),
      toCents(row.number('price') ?? 0),
      days,
    ]);
  },
});

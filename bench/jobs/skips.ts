import { csv, defineJob, mean } from 'maptally';

export default defineJob({
  input: csv(),
  skip: '50%',
  map(row, ctx) {
    const claims = row.number('CLAIMS');
    if (claims === null) throw new Error('The cell is empty.');
    ctx.emit(row.get('COUNTRY'), claims);
  },
  reduce: mean(),
});

import { defineJob } from 'maptally';

function total(counts: Iterable<number>): number {
  let all = 0;
  for (const count of counts) all += count;
  return all;
}

export default defineJob<string, number>({
  map(line, ctx) {
    for (const word of line.split(' ')) ctx.emit(word, 1);
  },
  combine: (_word, counts) => total(counts),
  reduce: (word, counts, ctx) => ctx.emit(word, total(counts)),
  reducers: 2,
});

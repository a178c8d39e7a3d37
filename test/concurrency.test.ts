import { setImmediate, setTimeout } from 'node:timers/promises';
import { inspect } from 'node:util';
import fc from 'fast-check';
import { csv, defineJob, distinct, jsonl, lines, pairs, parquet, sum, top } from 'maptally';
import { testJob } from 'maptally/testing';
import { expect, test } from 'vitest';
import { jobFile, project, total } from './support/project.js';

const once = (job, input) =>
  testJob(defineJob(job), { input, dependsOnSplits: true, params: { 'mapreduce.map.maxattempts': 1 } });

test('calls side by side give what calls in turn give, whatever order they end in', async () => {
  const record = fc.record({
    turns: fc.nat(6),
    fate: fc.constantFrom('emit', 'emit', 'reject', 'throw', 'none', 'invalid'),
  });
  const property = fc.asyncProperty(
    fc.array(record, { maxLength: 40, size: 'max' }),
    fc.integer({ min: 2, max: 9 }),
    fc.boolean(),
    async (records, concurrency, sums) => {
      const job = {
        input: jsonl(),
        outputs: { places: lines() },
        skip: '100%',
        ...(sums && { reduce: sum() }),
        async map({ turns, fate }, ctx) {
          const key = [fate, 0];
          ctx.counter('Fates', fate).increment(turns);
          for (; key[1] < turns; key[1]++) await setImmediate();
          if (fate === 'reject') return ctx.reject({ group: 'Fates', name: 'refused' }, `after ${turns}`);
          if (fate === 'none') return;
          ctx.write('places', ctx.source.offset);
          ctx.emit(key, fate === 'invalid' ? Symbol.iterator : turns);
          key[0] = 'changed';
          if (fate === 'throw') throw new Error('no');
        },
      };
      const input = `${records.map((each) => JSON.stringify(each)).join('\n{\n')}\n`;
      const outcome = (more) =>
        once({ ...job, ...more }, input).then(
          ({ counters, ...rest }) => ({
            ...rest,
            counters: [...counters].flatMap(({ group, name, total }) =>
              group.startsWith('org.') ? [] : `${name} ${total}`,
            ),
          }),
          ({ code, message }) => ({ code, message }),
        );
      expect(await outcome({ concurrency })).toEqual(await outcome({}));
    },
  );
  await fc.assert(property, { seed: 32, numRuns: 100 });
});

test('no more calls than asked for are under way, and reading stops behind a slow one', async () => {
  let [running, most, started, startedBehindFirst] = [0, 0, 0, 0];
  async function map(line, ctx) {
    started++;
    most = Math.max(most, ++running);
    await (line === '0' ? setTimeout(200) : setImmediate());
    if (line === '0') startedBehindFirst = started;
    running--;
    ctx.emit(line);
  }
  const input = Array.from({ length: 5000 }, (_, n) => String(n));
  expect((await once({ concurrency: 4, map }, input)).output).toEqual(input);
  expect(most).toBe(4);
  expect(startedBehindFirst).toBeLessThanOrEqual(16 * 4);
});

test('a CSV row is still its own after the reader has moved on', async () => {
  const input = Array.from({ length: 3000 }, (_, id) => ({ id, note: `é${id}`.padEnd(100, '.') }));
  async function map(row, ctx) {
    await setImmediate();
    ctx.emit(row.number('id'), row.get('note'));
  }
  const { output } = await once({ input: csv(), concurrency: 1000, map }, input);
  expect(output).toEqual(input.map(({ id, note }) => `${id}\t${note}`));
});

test('a repeated call gets its record as it was read, and only the last call counts', async () => {
  let calls = 0;
  function map(record, ctx) {
    ctx.counter('Calls', 'landed').increment();
    ctx.emit(++record.n);
    if (++calls < 3) throw new Error('busy');
  }
  const { output, counters } = await once({ input: jsonl(), retry: { times: 2, delayMs: 1 }, map }, [{ n: 1 }]);
  expect([output, counters.find('Calls.landed').total, counters.find('RECORDS_RETRIED').total]).toEqual([['2'], 1, 2]);
});

test('every call of a record gets the same types, from a schema too', async () => {
  class Money {
    #unit = 'EUR';
    cents = [1];
    get text() {
      return `${this.cents} ${this.#unit}`;
    }
  }
  const made = () => ({
    ...{ bytes: Buffer.from('a'), day: new Date(0), tags: new Set([1]), byName: new Map([['a', { n: 1 }]]) },
    ...{ price: new Money(), url: new URL('file:///a'), bare: Object.create(null), fixed: Object.freeze([1]) },
  });
  const schema = { '~standard': { version: 1, validate: () => ({ value: made() }) } };
  const seen = [];
  function map(record) {
    seen.push([inspect(record, { depth: null }), record.price.text, Object.isFrozen(record.fixed)].join());
    record.bytes[0]++;
    record.day.setTime(5);
    record.tags.add(2);
    record.byName.get('a').n++;
    record.price.cents.push(2);
    record.url.search = 'b';
    if (seen.length > 1 && seen.length < 4) throw new Error('busy');
  }
  await once({ input: jsonl({ schema }), map }, [{}]);
  await once({ input: jsonl({ schema }), map, retry: { times: 2, delayMs: 0 } }, [{}]);
  expect(seen).toEqual(Array(4).fill(seen[0]));
});

test.each([{}, { retry: { times: 1 } }, { skip: 1 }])('a change after emit changes nothing, with %o', async (more) => {
  const columns = { id: 'bytes', list: 'json', at: 'timestamp' };
  const outputs = {
    text: jsonl(),
    table: parquet({ columns }),
    parted: parquet({ columns: { ...columns, p: 'int32' }, partitionBy: ['p'] }),
    binary: pairs(),
  };
  const job = (changes) => ({
    ...{ outputs, reduce: { best: top(1, 'at'), kinds: distinct('list') }, ...more },
    map(_, ctx) {
      const [key, value] = [['k'], { id: Buffer.from('a'), list: [[1]], at: new Date(0) }];
      ctx.emit(key, value);
      for (const name in outputs) ctx.write(name, name === 'parted' ? { ...value, p: 1 } : value);
      if (!changes) return;
      key[0] = value.id[0] = 66;
      value.list[0].push(Math.random());
      value.at.setTime(5);
    },
  });
  const written = (changes) => once(job(changes), ['a', 'b']).then(({ output, outputs }) => ({ output, outputs }));
  expect(await written(true)).toEqual(await written(false));
});

test('what a call does after it has thrown is dropped', async () => {
  let calls = 0;
  const map = (line, ctx) =>
    Promise.all([setTimeout(5).then(() => ctx.emit(line)), calls++ === 0 && Promise.reject(new Error('busy'))]);
  expect((await once({ retry: { times: 1, delayMs: 20 }, map }, ['a'])).output).toEqual(['a']);
});

test('the first record in the input that throws is blamed, not the first to throw', async () => {
  async function map(line) {
    await setTimeout(line === 'slow' ? 30 : 0);
    throw new Error(`${line} failed`);
  }
  await expect(once({ concurrency: 2, map }, ['slow', 'quick'])).rejects.toThrow(/slow failed.*line 1/s);
});

test.each([
  [
    'an emit that was not awaited',
    () => ({
      map: async (line, ctx) =>
        line === 'a'
          ? void setTimeout(1)
              .then(() => ctx.emit(line))
              .catch(() => {})
          : setTimeout(30),
    }),
    'after its function had returned',
  ],
  [
    'a counter from a hook',
    (kept) => ({
      beforeMap: (ctx) => {
        kept.counter = ctx.counter('A', 'b');
      },
      map: async () => kept.counter.increment(),
    }),
    "that call's own ctx",
  ],
])('%s has no record, and ends the job', async (_, fields, message) => {
  await expect(once({ concurrency: 2, skip: 9, ...fields({}) }, ['a', 'b'])).rejects.toThrow(message);
});

test('a record that kills its worker among many calls is found and skipped', async () => {
  const { run, cli } = project({
    'job.ts': jobFile(`concurrency: 8, skip: 1,
      async map(line, ctx) { await new Promise(setImmediate); if (line === 'c') process.exit(1); ctx.emit(line); }`),
    in: 'a\nb\nc\nd\ne\n',
  });
  const { output, report } = await run();
  expect([output, total(report, 'RECORDS_SKIPPED')]).toEqual(['a\nb\nd\ne\n', 1]);
  expect((await cli('rejects', 'last', '--raw')).stdout).toBe('c\n');
});

const NUMBERS = Array.from({ length: 100 }, (_, n) => String(n));

test.each([8, 25, 40])('batches of %i that skip could lose are refused', async (size) => {
  const batch = [];
  async function flush(ctx) {
    const taken = batch.splice(0);
    if (taken.includes('1')) throw new Error('busy');
    for (const line of taken) ctx.emit(line);
  }
  const map = (line, ctx) => (batch.push(line) === size ? flush(ctx) : undefined);
  await expect(once({ skip: 9, map, afterMap: flush }, NUMBERS)).rejects.toThrow('use concurrency');
});

test('a job that totals in its map, or filters and emits twice, is not taken for one that batches', async () => {
  const all = [];
  const add = (line) => void all.push(BigInt(line));
  expect((await once({ skip: 1, map: add, afterMap: (ctx) => ctx.emit(all.length) }, ['1', 'x', '2'])).output).toEqual([
    '2',
  ]);
  const twice = (line, ctx) => void (BigInt(line) > 1 && [ctx.emit(line), ctx.emit(line)]);
  expect((await once({ skip: 1, map: twice, afterMap() {} }, ['1', 'x', '2'])).output).toEqual(['2', '2']);
});

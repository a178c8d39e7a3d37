import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { FileSystems } from '../../files/file-systems.js';
import { listInputs } from '../../files/listing/list-inputs.js';
import { openCommitter } from '../../files/publishing/open-committer.js';
import { MemorySink } from '../../formats/binary/in-memory.js';
import { outputOf } from '../../formats/find-format.js';
import { csv, jsonl, lines, parquet } from '../../formats/registered.js';
import { listByName } from '../inputs.js';
import { Appending } from './appending.js';

const CSV = { inputs: { '': csv() } };

/** A folder `in` that is appended to `sales`. It has the driver's side of each night, and no tasks. */
function load(files = {}, sample?: string) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'append-')));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  const path = (name: string): string => join(root, name);
  const placeOf = (name: string): string => {
    fs.mkdirSync(dirname(path(`in/${name}`)), { recursive: true });
    return path(`in/${name}`);
  };
  const write = (name: string, content): void => fs.writeFileSync(placeOf(name), content);
  const move = (from: string, to: string): void => fs.renameSync(placeOf(from), placeOf(to));
  const remove = (name: string): void => fs.rmSync(placeOf(name));
  /** As a tool does that writes a new file and removes the old one. */
  function resave(from: string, to: string, change = (bytes) => bytes): void {
    write('.new', change(fs.readFileSync(placeOf(from))));
    remove(from);
    move('.new', to);
  }
  if (sample) fs.cpSync(new URL(`../../../../test/stored/${sample}`, import.meta.url), root, { recursive: true });
  for (const [name, content] of Object.entries(files)) write(name, content);

  async function night({
    allowCopies = false,
    job = {},
    parts = ['part-m-00000'],
    input = { '': 'in' },
    text = '',
    params = {},
    diesAfterPublishing = false,
  } = {}) {
    const [systems, read] = [new FileSystems(), new Set<string>()];
    const disk = await systems.of(root);
    const open = (file: string) => {
      if (file.startsWith(path('in'))) read.add(file);
      return disk.open(file);
    };
    systems.of = async () => Object.assign(Object.create(disk), { open });
    const scratch = fs.mkdtempSync(path('scratch-'));
    const workspace = { id: 'job_1_0001', systems, scratch, signal: new AbortController().signal };
    const description = { inputs: { '': lines() }, ...job };
    const output = await openCommitter(systems, path('sales'), { overwrite: false, change: 'append', scratch });
    const appending = await Appending.open(output, workspace, {
      allowCopies,
      params,
      described: async () => description,
    });
    const named = Object.entries(input).map(([name, folder]) => [name, [path(folder)]]);
    const listings = await listByName(Object.fromEntries(named), systems, 'leave');
    await appending.narrow(listings);
    await appending.admit(description);
    await appending.confirm(listings, description.steps?.first ?? description);
    const taken = [...listings.values()].flatMap((own) => own.files.map((file) => relative(path('in'), file.path)));
    if (taken.length > 0) {
      const staged = parts.map((name, at) => appending.renumbered({ name, path: join(output.staging, `${at}`) }));
      for (const part of staged) fs.writeFileSync(part.path, text);
      await output.publish([...staged, ...(await appending.stageList(staged))], []);
      if (!diesAfterPublishing) await appending.afterPublishing();
    } else await appending.keepWhatWasLearnt();
    await output.discard();
    return { taken, filesRead: read.size, warnings: appending.warnings };
  }
  const taken = async (options?) => (await night(options)).taken;
  return { path, write, move, remove, resave, night, taken };
}

test('whatever becomes of old files, each delivery is taken in once, and no file is read on two nights', async () => {
  const CHANGES = ['rename', 'copy and remove', 'compress', 'use CRLF', 'touch', 'remove'];
  const nights = fc.array(fc.array(fc.tuple(fc.constantFrom(...CHANGES), fc.nat()), { maxLength: 4 }), {
    minLength: 3,
    maxLength: 4,
  });
  await fc.assert(
    fc.asyncProperty(nights, async (all) => {
      const { write, move, remove, resave, night, path } = load({ first: 'first\n' });
      await night();
      for (const [day, changes] of all.entries()) {
        for (const [at, [change, pick]] of changes.entries()) {
          const names = fs.readdirSync(path('in')).sort();
          const [name, other] = [names[pick % names.length], `moved-${day}-${at}`];
          if (!name) break;
          const plain = (bytes) => (bytes[0] === 0x1f ? gunzipSync(bytes) : bytes);
          if (change === 'rename') move(name, other);
          if (change === 'copy and remove') resave(name, other);
          if (change === 'compress') resave(name, `${other}.gz`, (bytes) => gzipSync(plain(bytes)));
          if (change === 'use CRLF') resave(name, other, (bytes) => String(plain(bytes)).replace(/\r?\n/g, '\r\n'));
          if (change === 'touch') fs.utimesSync(path(`in/${name}`), day, day);
          if (change === 'remove') remove(name);
        }
        write(`day-${day}`, `${day}\nsold\n`);
        expect((await night()).taken).toEqual([`day-${day}`]);
        expect(await night()).toEqual({ taken: [], filesRead: 0, warnings: [] });
      }
    }),
    { seed: 7, numRuns: 8 },
  );
});

function parquetFile(numbers: number[], gzip = false): Buffer {
  const [output, format, sink] = [outputOf(parquet()), parquet({ columns: { n: 'int32' }, gzip }), new MemorySink()];
  const writer = output.createWriter(sink, format);
  const buffer = output.createBuffer(format);
  for (const n of numbers) buffer.add({ n }, undefined);
  writer.write(buffer.take());
  writer.close();
  return sink.content();
}

const rows = (count: number): string => Array.from({ length: count }, (_, at) => `${at},sold\n`).join('');

describe('a copy', () => {
  test.each([
    ['beside it', 3, (all) => all.taken()],
    ['in its batch', 300, () => {}],
    ['that is gone, though it is short', 3, (all) => all.taken().then(() => all.remove('whole'))],
    ['that is gone', 900, (all) => all.taken().then(() => all.remove('whole'))],
  ])('that is cut off is refused, for a file %s', async (_, kept, before) => {
    const all = load({ whole: rows(2000) });
    await before(all);
    all.write('cut', rows(kept));
    await expect(all.taken()).rejects.toThrow(/cut is a start of .*whole/);
    all.write('cut', `${rows(kept)}${kept},so`);
    await expect(all.taken()).rejects.toThrow(/cut is a start of .*whole/);
    all.write('cut', `${rows(2)}other\n`);
    expect(await all.taken()).toContain('cut');
  });

  test('of a file that is gone counts, if copies are allowed and only a date differs', async () => {
    const { resave, night, taken } = load({ '2026-01-01/s': 'one\n' });
    await taken();
    resave('2026-01-01/s', '2026-01-02/s');
    await expect(night()).rejects.toThrow(/another date.*--allow-copies/s);
    expect(await taken({ allowCopies: true })).toEqual(['2026-01-02/s']);
  });

  test('under the next number is no moved file, unless it is a rotated log', async () => {
    const { resave, taken } = load({ 'batch-1.csv': 'one\n', 'app.1.log': 'two\n' });
    await taken();
    resave('app.1.log', 'app.2.log');
    resave('batch-1.csv', 'batch-2.csv');
    await expect(taken()).rejects.toThrow(/batch-2.csv has the same records.*another date or number/);
    expect(await taken({ allowCopies: true })).toEqual(['batch-2.csv']);
  });

  test.each([3, 40_000])(
    'of %i records in another order is refused, and so is one with two swapped values',
    async (count) => {
      const { write, remove, taken } = load({ a: `${rows(count)}x,1\ny,2\n` });
      await taken();
      remove('a');
      write('b', `y,2\nx,1\n${rows(count)}`);
      await expect(taken()).rejects.toThrow(/b has the records of .*a in another order/);
      write('b', `y,1\nx,2\n${rows(count)}`);
      await expect(taken()).rejects.toThrow(/b has many records of .*a again/);
    },
  );

  test.each([
    ['fewer rows', 'A,1\nB,5\n', 'is a start of'],
    ['another order', 'C,9\nA,1\nB,5\n', 'in another order'],
  ])('with another footer and %s is refused', async (_, table, problem) => {
    const job = { inputs: { '': csv({ footerRows: 1 }) } };
    const { write, remove, taken } = load({ a: 'shop,cents\nA,1\nB,5\nC,9\nMade at 02:00\n' });
    await taken({ job });
    remove('a');
    write('b', `shop,cents\n${table}Made at 02:07\n`);
    await expect(taken({ job })).rejects.toThrow(problem);
  });

  test('is told by the format of the step that reads it', async () => {
    const steps = (first, second) => ({ first: { inputs: { '': first } }, second: { inputs: { '': second } } });
    const files = { a: 'shop,n\nA,1\nB,2\nC,3\n', b: 'name,n\nA,1\nB,2\n' };
    const taken = (first, second) => load(files).taken({ job: { inputs: {}, steps: steps(first, second) } });
    expect(await taken(lines(), csv())).toEqual(['a', 'b']);
    await expect(taken(csv(), lines())).rejects.toThrow('would have them twice');
  });

  test('is not a day that shares its only row with the start of another', async () => {
    const { write, taken } = load({ d1: 'shop,n\nA,1\n' });
    await taken({ job: CSV });
    write('d2', 'shop,n\nA,1\nB,2\n');
    write('d3', 'shop,n\nC,1\nB,2\n');
    write('d4', 'shop,n\nC,1\n');
    expect(await taken({ job: CSV })).toEqual(['d2', 'd3', 'd4']);
    write('d5', 'shop,n\nA,1\nB,2\nC,3\n');
    await expect(taken({ job: CSV })).rejects.toThrow('starts with all the records');
  });

  test('does not take the place of a file that has moved under its own name', async () => {
    const { resave, write, taken } = load({ a: 'one\n' });
    await taken();
    resave('a', 'done/a.gz', gzipSync);
    write('b', 'one\n');
    expect(await taken({ allowCopies: true })).toEqual(['b']);
  });

  test.each(['in one batch', 'on a later night'])('%s is refused, unless copies are allowed', async (when) => {
    const { write, taken, resave } = load({ a: 'one\n' });
    if (when === 'on a later night') await taken();
    write('b.gz', gzipSync('one\r\n'));
    await expect(taken()).rejects.toThrow(/b.gz has the same records as .*in\/a,.*--allow-copies/s);
    expect(await taken({ allowCopies: true })).toContain('b.gz');
    resave('a', 'done/1');
    resave('b.gz', 'done/2.gz');
    expect(await taken({ allowCopies: true })).toEqual([]);
    write('done/3', 'one\n');
    expect(await taken({ allowCopies: true })).toEqual(['done/3']);
  });

  test('is passed over if it is the archive of the file beside it, or its original is gone', async () => {
    const { write, taken, resave, night } = load({ a: 'one\n', 'a.gz': gzipSync('one\n'), b: 'two\n' });
    expect(await taken({ allowCopies: true })).toEqual(['a', 'b']);
    write('b.gz', gzipSync('two\n'));
    expect(await taken()).toEqual([]);
    resave('a', 'c');
    expect(await night()).toMatchObject({ taken: [], warnings: [expect.stringMatching(/in\/c is passed over/)] });
  });

  test('of a long file is refused though its end differs', async () => {
    const top = rows(50_000);
    await expect(load({ a: `${top}wrong\n`, b: `${top}right\n` }).taken()).rejects.toThrow('opens with the same');
  });

  test('of a Parquet file is refused though it was written in another way, or has more rows', async () => {
    await outputOf(parquet()).load();
    const { write, taken } = load({ a: parquetFile([1]), 'b.parquet.gzip': parquetFile([2, 3], true) });
    const job = { inputs: { '': parquet() } };
    expect(await taken({ job })).toHaveLength(2);
    write('c', parquetFile([2, 3, 4]));
    await expect(taken({ job })).rejects.toThrow(/c opens with the same records as .*in\/b/);
    write('c', parquetFile([3, 2]));
    await expect(taken({ job })).rejects.toThrow('in another order');
    write('c', parquetFile([1], true));
    await expect(taken({ job })).rejects.toThrow(/c opens with the same records as .*in\/a/);
  });

  test.each([
    ['footer', 'Sales', '', 'Made at 02:07'],
    ['title', 'Sales again', '', 'Made at 02:00'],
    ['footer and more rows', 'Sales', 'D,4\n', 'Made at 02:07'],
  ])('with another %s is refused', async (_, title, more, footer) => {
    const job = { inputs: { '': csv({ titleRows: 1, footerRows: 1 }) } };
    const table = 'shop,cents\nA,1\nbad,row,here\nB,5\nC,9\n';
    const { write, taken } = load({ a: `Sales\n${table}Made at 02:00\n` });
    await taken({ job });
    write('b.gz', gzipSync(`${title}\n${table}${more}${footer}\n`.replaceAll('\n', '\r\n')));
    await expect(taken({ job })).rejects.toThrow(/b.gz opens with the same records as .*in\/a/);
    write('b.gz', gzipSync(`${title}\n${table.replace('C,9', 'C,8').replace('B,5', 'B,4')}${footer}\n`));
    expect(await taken({ job })).toEqual(['b.gz']);
  });

  test('is none among the parts of one output, unless they have only got new numbers', async () => {
    const { write, move, taken } = load({ 'part-m-00001': 'one\n', 'part-m-00002': 'one\n', _SUCCESS: '' });
    expect(await taken()).toHaveLength(2);
    write('part-m-00003', 'one\n');
    expect(await taken()).toEqual(['part-m-00003']);
    move('part-m-00001', 'part-m-00000');
    expect(await taken()).toEqual([]);
  });

  test('is none in an appended output, though the equal part is gone', async () => {
    const { write, remove, taken } = load({ 'part-m-00000': 'one\n', '_batches/00000/inputs.json': '', _SUCCESS: '' });
    await taken();
    write('part-m-00001', 'one\n');
    remove('part-m-00000');
    expect(await taken()).toEqual(['part-m-00001']);
  });

  test('is none in another partition or another input', async () => {
    expect(await load({ 'day=1/a': 'one\n', 'day=2/a': 'one\n' }).taken()).toHaveLength(2);
    expect(await load({ l: 'one\n', r: 'one\n' }).taken({ input: { left: 'in/l', right: 'in/r' } })).toHaveLength(2);
  });
});

describe('records that come again', () => {
  const range = (from: number, to: number): number[] => Array.from({ length: to - from }, (_, at) => from + at);
  const table = (ids: number[]): string => `id,shop\n${ids.map((id) => `${id},s${id % 7}\n`).join('')}`;
  const drawn = (seed: number, count: number, kinds: number): number[] =>
    fc.sample(fc.noBias(fc.nat(kinds - 1)), { seed, numRuns: count });
  const days = (from: number): number[] =>
    range(from, from + 7).flatMap((day) => drawn(day, 200, 20).map((id) => day * 100 + id));

  /** What is taken in of a second file, once the first has gone. */
  async function second(first: string, later: string, job: object = CSV) {
    const { write, remove, taken } = load({ a: first });
    await taken({ job });
    remove('a');
    write('b', later);
    return taken({ job });
  }

  test.each([
    ['in a rolling export', range(0, 7000), range(1000, 8000)],
    ['in a small one', range(0, 7), range(1, 8)],
    ['in a shuffled one', range(0, 700), range(100, 800).map((id) => 100 + ((id * 37) % 700))],
    ['in one whose rows repeat within a day', days(1), days(2)],
    ['where two exports just meet', range(0, 9000), range(8992, 18_000)],
    ['where they meet with the newest row first', range(8992, 18_000).reverse(), range(0, 9000).reverse()],
    ['amid other records', range(0, 6400), [...range(9000, 15_000), ...range(3000, 3210), ...range(15_000, 16_000)]],
    ['in the middle of long files', range(0, 20_000), [...range(3e4, 4e4), ...range(9000, 9100), ...range(4e4, 5e4)]],
    ['around a new one', [1, 2], [1, 9, 2]],
    ['as the rows of one shop', range(0, 7000), range(1, 1000).map((id) => id * 7)],
  ])('%s stop the run', async (_, first, later) => {
    await expect(second(table(first), table(later))).rejects.toThrow(
      /b has many records of .*a again.*--allow-copies/s,
    );
  });

  test.each([
    [
      'quotes, a delimiter and line ends',
      CSV,
      table(range(0, 9)),
      table(range(0, 9)).replace(/(.+),(.+)/g, '"$1";"$2"\r'),
    ],
    ['an order of columns', CSV, table(range(0, 9)), table(range(0, 9)).replace(/(.+),(.+)/g, '$2,$1')],
    ['a spelling of JSON', { inputs: { '': jsonl() } }, '{"a":1,"b":"é"}\n', '{ "b": "\\u00e9", "a": 1.0 }\n'],
  ])('with %s of their own stop the run', async (_, job, first, later) => {
    await expect(second(first, later, job)).rejects.toThrow(/b opens with the same records/);
  });

  const sales = (day: string, cents = '.50'): string[] => range(0, 30).map((id) => `${id},${day},${id}${cents}`);
  const sheet = (lines: string[], header = 'id,Day,cents'): string => `${header}\n${lines.join('\n')}\n`;

  test.each([
    ['other decimals', sheet(sales('2026-01-02', '.5'))],
    ['the month first', sheet(sales('1/2/2026'))],
    ['the day first', sheet(sales('02/01/26'))],
    ['an empty column', sheet(sales('2026-01-02', '.50,'), 'id,Day,cents,extra')],
  ])('with %s stop the run, whichever came first', async (_, saved) => {
    await expect(second(sheet(sales('2026-01-02')), saved)).rejects.toThrow('twice');
    await expect(second(saved, sheet(sales('2026-01-02')))).rejects.toThrow('twice');
  });

  test('as JSON Lines stop the run', async () => {
    const { write, remove, taken } = load({ a: sheet(sales('2026-01-02')) });
    await taken({ job: CSV });
    remove('a');
    write(
      'b',
      range(0, 30)
        .map((id) => `{"id":${id},"Day":"2026-01-02","cents":${id}.5,"note":null}\n`)
        .join(''),
    );
    await expect(taken({ job: { inputs: { '': jsonl() } } })).rejects.toThrow('twice');
  });

  test.each([
    ['2026-01-02', '2026-02-01'],
    ['1/2/2026', '2/1/2026'],
  ])('are not those of %s and %s', async (one, other) => {
    expect(await second(sheet(sales(one)), sheet(sales(other)))).toEqual(['b']);
  });

  test.each([30, 900, 20_000])('are not the banner of two logs of %i lines, unlike the end of one', async (count) => {
    const log = (ids: number[]): string => ids.map((id) => `line ${id}\n`).join('');
    const first = log(range(0, 10 + count));
    expect(await second(first, log([...range(0, 10), ...range(1e6, 1e6 + count)]), {})).toEqual(['b']);
    await expect(second(first, log(range(count, 2 * count)), {})).rejects.toThrow('twice');
  });

  test('in a file that has left its partition stop the run', async () => {
    const { resave, taken } = load({ 'status=new/a': 'one\n' });
    await taken();
    resave('status=new/a', 'status=done/a.gz', gzipSync);
    await expect(taken()).rejects.toThrow('lies in another partition');
  });

  test('within one batch stop the run, unless copies are allowed', async () => {
    const { taken } = load({ a: table(range(0, 70)), b: table(range(10, 80)) });
    await expect(taken({ job: CSV })).rejects.toThrow('has many records');
    expect(await taken({ job: CSV, allowCopies: true })).toEqual(['a', 'b']);
  });

  test('are not records that are equal by chance, however few kinds there are', async () => {
    for (const kinds of [2, 20, 300, 5000]) {
      const files = [40, 300, 3000, 300].map((count, at) => [`f${at}`, table(drawn(kinds + at, count, kinds))]);
      expect(await load(Object.fromEntries(files)).taken({ job: CSV })).toHaveLength(4);
    }
  });

  test('are not the few rows of small files that have all been seen before', async () => {
    const files = range(0, 200).map((day) => [`day-${day}`, table(drawn(day + 1, 6, 40))]);
    expect(await load(Object.fromEntries(files)).taken({ job: CSV })).toHaveLength(200);
  });

  test('are not a fifth of the rows that stand in every file', async () => {
    const day = (start: number): string => table(range(0, 1000).map((id) => (id % 5 ? start + id : id)));
    expect(await second(day(1000), day(2000))).toEqual(['b']);
  });

  test.each([
    '\tat shop.Cart.add(Cart.java:7)',
    '    at add (/shop/cart.js:7:2)',
    'Traceback (most recent call last):',
  ])('are not a stack that starts with %j', async (top) => {
    const stack = [`${top}\n`, ...range(0, 150).map((line) => `  frame ${line}\n`)];
    const log = (day: number): string =>
      range(0, 300)
        .map((at) => `${day} ${at}\n${at === 200 ? stack.join('') : ''}`)
        .join('');
    expect(await second(log(1), log(2), {})).toEqual(['b']);
  });

  test('in a short stretch are found within a batch, and stop the run if their fingerprints are lost', async () => {
    const { taken, write, path } = load({
      a: table(range(0, 9000)),
      b: table([...range(1e4, 2e4), ...range(4000, 4100), ...range(2e4, 3e4)]),
    });
    await expect(taken({ job: CSV })).rejects.toThrow('has many records');
    await taken({ job: CSV, allowCopies: true });
    fs.truncateSync(path('sales/_batches/00000/stretches-0.bin'), 80);
    write('c', table(range(3e4, 30_200)));
    await expect(taken({ job: CSV })).rejects.toThrow('stretches-0.bin is missing or damaged');
  });

  test('cost the list a bounded sample, which is not repeated when the file moves', async () => {
    const { taken, resave, write, path } = load({ a: rows(50_000) });
    await taken();
    resave('a', 'moved');
    write('b', 'new\n');
    await taken();
    const [first, later] = [0, 1].map((batch) => fs.statSync(path(`sales/_batches/0000${batch}/inputs.json`)).size);
    expect({ first: first < 4000, later: later < 1500 }).toEqual({ first: true, later: true });
    write('c', `${rows(30_000).replace('0,sold', 'other')}`);
    await expect(taken()).rejects.toThrow(/c has many records of .*moved/);
  });
});

test('all that a batch adds gets the permissions of what was there, but a key stays private', async () => {
  const { night, write, path } = load({ a: 'one\n' });
  await night({ parts: ['day=1/part-m-00000'] });
  const all = () => fs.readdirSync(path('sales'), { recursive: true }).map((name) => path(`sales/${name}`));
  for (const each of all()) fs.chmodSync(each, fs.statSync(each).isFile() ? 0o640 : 0o710);
  write('b', 'two\n');
  await night({ parts: ['day=2/part-m-00000'], job: { masks: true } });
  const others = all().filter((each) => ![0o100640, 0o40710].includes(fs.statSync(each).mode));
  expect(others.map((each) => ({ each, mode: fs.statSync(each).mode }))).toEqual([
    { each: path('sales/_batches/00001/key'), mode: 0o100600 },
  ]);
});

test('a night says so if its only file was written again with the same records', async () => {
  const { night, path } = load({ 'export.csv': 'one\n' });
  await night();
  fs.utimesSync(path('in/export.csv'), new Date(), new Date(Date.now() + 86_400_000));
  expect(await night()).toMatchObject({
    taken: [],
    warnings: [expect.stringMatching(/written again.*--allow-copies/)],
  });
});

describe('a file without records', () => {
  test.each(['', 'shop,cents\n'])('such as %j is no copy, and can be filled later', async (top) => {
    const { write, taken, remove } = load({ a: top, b: top, e: 'shop,cents\nE,5\n' });
    expect(await taken({ job: CSV })).toEqual(['a', 'b', 'e']);
    remove('b');
    write('c', top);
    write('d', 'shop,cents\nA,1\n');
    write('a', 'shop,cents\nB,2\n');
    expect(await taken({ job: CSV })).toEqual(['a', 'c', 'd']);
  });

  test('makes no batch by itself, and must still show a header', async () => {
    const { write, night } = load({ a: 'shop,cents\n' });
    expect(await night({ job: CSV })).toMatchObject({ taken: [], warnings: [expect.stringContaining('no records')] });
    write('b', 'Service unavailable\n');
    await expect(night({ job: CSV })).rejects.toThrow(/b has no records/);
  });

  test("may be a log's directives, with which all the others start", async () => {
    const { write, taken } = load({ 1: '#Fields: a b\n' });
    await taken();
    write('2', '#Fields: a b\n1 2\n');
    write('3', '#Fields: a b\n');
    expect(await taken()).toEqual(['2', '3']);
  });

  test('is told by the format of the step that reads it', async () => {
    const pipeline = (first, second) => ({ inputs: {}, steps: { first: { inputs: { '': first } }, second } });
    const files = { a: 'shop,cents\n', b: 'shop,cents\n' };
    expect(await load(files).taken({ job: pipeline(csv(), { inputs: { '': lines() } }) })).toEqual(['a', 'b']);
    await expect(load(files).taken({ job: pipeline(lines(), CSV) })).rejects.toThrow('has the same records');
  });
});

describe('a log', () => {
  test('that is rotated, by renaming or by copying, gives each record once', async () => {
    const { write, move, resave, taken } = load({ 'app.log': 'mon\n' });
    await taken();
    move('app.log', 'app.log.1');
    write('app.log', 'tue\n');
    expect(await taken()).toEqual(['app.log']);
    resave('app.log.1', 'app.log.2.gz', gzipSync);
    write('app.log.1', 'tue\n');
    write('app.log', 'wed\n');
    expect(await taken()).toEqual(['app.log']);
  });

  test.each([
    ['app.log', 'has changed since'],
    ['app.log.1.gz', 'starts with all the records of'],
  ])('that has grown and is now %s is refused', async (name, problem) => {
    const { resave, taken } = load({ 'app.log': 'mon\n' });
    await taken();
    resave('app.log', name, (bytes) => gzipSync(`${bytes}tue\n`));
    await expect(taken()).rejects.toThrow(problem);
  });
});

test.each(['mon.csv.bak', 'done/mon.csv'])('a correction is refused though the original is now %s', async (name) => {
  const { write, move, taken } = load({ 'mon.csv': 'a\nb\n' });
  await taken();
  move('mon.csv', name);
  write('tue.csv', 'c\n');
  await taken();
  write('mon.csv', 'A\nb\n');
  await expect(taken({ allowCopies: true })).rejects.toThrow('mon.csv has changed since');
});

test.each([
  ['mon.csv', 'mon.csv.gz'],
  ['mon.csv.gz', 'mon.csv'],
])('a correction of %s is refused as %s', async (first, later) => {
  const saved = (name: string, text: string) => (name.endsWith('.gz') ? gzipSync(text) : text);
  const { write, taken } = load({ [first]: saved(first, 'a\n') });
  await taken();
  write(later, saved(later, 'A\n'));
  await expect(taken({ allowCopies: true })).rejects.toThrow(`${later} has changed since`);
});

test('an output with a part that was cut or lost can be neither extended nor read, except beside that part', async () => {
  const { path, taken } = load({ a: 'one\n' });
  await taken({ parts: ['day=1/part-m-00000', 'day=2/part-m-00000'], text: 'one\n' });
  fs.truncateSync(path('sales/day=1/part-m-00000'));
  await expect(taken()).rejects.toThrow('has 0 bytes and not 4');
  fs.rmSync(path('sales/day=1/part-m-00000'));
  for (const input of ['sales', 'sales/day=1', 'sales/*/part-*'])
    await expect(listInputs([path(input)]), input).rejects.toThrow('day=1/part-m-00000 is missing');
  expect((await listInputs([path('sales/day=2')])).files).toHaveLength(1);
});

test('an archive of the first lists is known once a run has seen it, and doubted otherwise', async () => {
  const [seen, unseen] = [load({}, 'batches-1'), load({}, 'batches-1')];
  await seen.taken({ job: CSV });
  for (const { resave } of [seen, unseen]) resave('tue.csv.gz', 'done/tue.csv', gunzipSync);
  expect(await seen.taken({ job: CSV })).toEqual([]);
  await expect(unseen.taken({ job: CSV })).rejects.toThrow(/may be .*tue.csv.gz again/);
});

test('lines() carries on the JSON of the first lists only if it writes JSON', async () => {
  const { taken } = load({ 'wed.csv': 'day,cents\n2026-01-07,300\n' }, 'batches-1');
  const night = { job: { ...CSV, outputFormats: { events: lines() } }, parts: ['events/part-m-00000'] };
  await expect(taken({ ...night, text: 'sold\n' })).rejects.toThrow('the format lines()');
  expect(await taken({ ...night, text: '{"sold":1}\n' })).toEqual(['wed.csv']);
});

test('parts that have vanished stop the run until they are struck off, and so does a lost list', async () => {
  const { path, write, taken } = load({ a: 'one\n' });
  await taken({ parts: ['part-m-00000', 'day=1/part-m-00000'] });
  fs.rmSync(path('sales/day=1'), { recursive: true });
  await expect(taken()).rejects.toThrow(/day=1\/part-m-00000 is missing.*00000\/parts.txt/s);
  fs.writeFileSync(path('sales/_batches/00000/parts.txt'), 'part-m-00000\r\n');
  write('b', 'two\n');
  expect(await taken()).toEqual(['b']);
  fs.rmSync(path('sales/_batches/00001'), { recursive: true });
  await expect(taken()).rejects.toThrow('which files the part part-m-00001 came from');
  fs.renameSync(path('sales/_batches/00000'), path('sales/_batches/00001'));
  await expect(taken()).rejects.toThrow('00000/inputs.json is missing');
});

test('a remote file of which the first lists have no checksum is not taken in again unasked', async () => {
  const { path, write, taken } = load({}, 'batches-1');
  const list = JSON.parse(fs.readFileSync(path('sales/_batches/00001/inputs.json'), 'utf8'));
  list.files.push({ path: 's3://bucket/in/a', bytes: 4, modifiedAt: 1, version: '4:0123-1' });
  fs.writeFileSync(path('sales/_batches/00001/inputs.json'), JSON.stringify(list));
  write('a.gz', gzipSync('one\n'));
  await expect(taken({ job: CSV })).rejects.toThrow('may be s3://bucket/in/a again');
});

// test/stored holds what each version wrote. Never change those files; add a folder for a new version.
describe.each([
  ['batches-1', 'mon.csv'],
  ['batches-2', 'monday.csv'],
])('the stored output %s', (sample, monday) => {
  const columns = { day: 'date', cents: 'int64' };
  const formats = {
    '': csv({ columns: ['day', 'cents'] }),
    table: parquet({ columns, partitionBy: ['day'] }),
    events: jsonl(),
  };
  const job = { ...CSV, outputFormats: formats };

  test('carries on, though its files were compressed or unpacked since', async () => {
    const { write, resave, taken, night, path } = load({}, sample);
    expect(await taken({ job })).toEqual([]);
    resave(monday, 'old/1.gz', gzipSync);
    write('wed.csv', 'day,cents\n2026-01-07,300\n');
    expect(await taken({ job })).toEqual(['wed.csv']);
    expect(await night({ job })).toMatchObject({ taken: [], filesRead: 0 });
    resave('tue.csv.gz', 'old/2', gunzipSync);
    expect(await taken({ job })).toEqual([]);
    fs.rmSync(path('sales/part-m-00000'));
    await expect(taken({ job })).rejects.toThrow('part-m-00000 is missing');
  });

  test('refuses one of its files that has grown under another name', async () => {
    const { resave, taken } = load({}, sample);
    resave(monday, 'all.gz', (bytes) => gzipSync(`${bytes}2026-01-07,300\n`));
    await expect(taken({ job })).rejects.toThrow('starts with all the records');
  });

  test.each([
    ['', csv({ columns: ['cents', 'day'] }), /columns "cents", "day"/],
    ['', csv({ columns: ['day', 'cents'], delimiter: ';' }), /delimiter|columns/],
    ['', csv({ columns: ['day', 'cents'], header: false }), /header|columns/],
    ['', jsonl(), /format jsonl/],
    ['table', parquet({ columns }), /sales\/table has partitions by "day".* no partitions/],
    ['table', parquet({ columns: { ...columns, cents: 'double' }, partitionBy: ['day'] }), /"cents" \(double\)/],
    ['events', parquet({ columns }), /sales\/events has .*format parquet/],
  ])('refuses another layout in %j: %#', async (name, format, problem) => {
    const changed = { ...job, outputFormats: { ...formats, [name]: format } };
    await expect(load({}, sample).taken({ job: changed })).rejects.toThrow(problem);
  });
});

test.each([
  ['a folder', 'NAME/a.txt', 'NAME'],
  ['the name of a file', 'to-NAME-NAME.txt', 'NAME'],
  ['a partition', 'shop=NAME/a.txt', 'NAME'],
  ['several folders', 'NAME/shop=NAME/a.txt', '/NAME/shop=NAME/a.txt'],
])('a list has no hidden parameter in %s, and a run with another one still knows the path', async (_, file, value) => {
  const [north, south] = ['north', 'south'].map((name) => ({
    file: file.replaceAll('NAME', name),
    params: { client: value.replace(/^\//, 'in/').replaceAll('NAME', name) },
  }));
  const { night, write, resave, remove, path } = load({ [north.file]: 'a\n' });
  await night({ params: north.params });
  expect(fs.readFileSync(path('sales/_batches/00000/inputs.json'), 'utf8')).not.toContain('north');
  write(south.file, 'b\n');
  expect(await night({ params: south.params })).toMatchObject({ taken: [south.file], filesRead: 1 });
  resave(north.file, north.file, () => 'corrected\n');
  await expect(night()).rejects.toThrow('has changed since');
  remove(north.file);
  write('longer.txt', 'a\nc\n');
  const refusal = await night().then(() => '', String);
  expect(refusal).not.toContain('north');
});

test('a list has no value of a masked folder, and its files are still known', async () => {
  const job = { masks: true, maskedFields: ['email'] };
  const { night, write, resave, remove, path } = load({ 'email=ann/a.txt': 'a\n', 'day=1/email=bo/a.txt': 'b\n' });
  await night({ job });
  const list = fs.readFileSync(path('sales/_batches/00000/inputs.json'), 'utf8');
  expect(list).not.toMatch(/=(ann|bo)\/|sha256/);

  resave('email=ann/a.txt', 'email=ann/a.txt');
  write('email=cy/a.txt', 'a\n');
  expect(await night({ job })).toMatchObject({ taken: ['email=cy/a.txt'] });

  write('copies/b.txt', 'b\n');
  const copies = { job, input: { '': 'in/copies' } };
  await expect(night(copies)).rejects.toThrow('has the same records');
  remove('day=1/email=bo/a.txt');
  expect(await night(copies)).toMatchObject({ taken: [] });

  write('email=ann/a.txt', 'other\n');
  await expect(night({ job })).rejects.toThrow('has changed');
});

describe('the list of a job with a mask', () => {
  const job = { ...CSV, masks: true };
  const KEY = 'sales/_batches/00000/key';
  const give = (key: string): void => {
    vi.stubEnv('MAPTALLY_APPEND_KEY', key);
    onTestFinished(() => void vi.unstubAllEnvs());
  };

  test('tells nothing without a key that only its owner can read', async () => {
    const { taken, write, path } = load({ a: 'card\n4111\n' });
    await taken({ job });
    write('b', 'card\n4222\n');
    expect(await taken({ job: CSV })).toEqual(['b']);
    const fields = Object.keys(JSON.parse(fs.readFileSync(path('sales/_batches/00001/inputs.json'), 'utf8')));
    expect({ fields, mode: fs.statSync(path(KEY)).mode & 0o777 }).toEqual({
      fields: ['version', 'run', 'nextPart', 'layouts', 'agreements', 'sealed'],
      mode: 0o600,
    });
    const key = fs.readFileSync(path(KEY), 'utf8');
    fs.rmSync(path(KEY));
    await expect(taken({ job })).rejects.toThrow(/lacks its key.*MAPTALLY_APPEND_KEY/s);
    give(key);
    expect(await taken({ job })).toEqual([]);
  });

  test('keeps no key that was given, and refuses a short one or another', async () => {
    const { taken, path } = load({ a: 'card\n4111\n' });
    give('short');
    await expect(taken({ job })).rejects.toThrow('could be guessed');
    give('1'.repeat(32));
    expect({ taken: await taken({ job }), isKept: fs.existsSync(path(KEY)) }).toEqual({ taken: ['a'], isKept: false });
    give('2'.repeat(32));
    await expect(taken({ job })).rejects.toThrow('lacks its key');
  });

  test.each([false, true])('takes the place of the open lists before it, if the driver dies (%s) too', async (dies) => {
    const { taken, write, remove, path } = load({ 'wed.csv': `n,what\n${rows(9000)}` }, 'batches-1');
    await taken({ job: CSV });
    remove('wed.csv');
    write('thu.csv', 'day,cents\n2026-01-08,1\n');
    await taken({ job, diesAfterPublishing: dies });
    if (dies) await taken({ job });
    const names = fs.readdirSync(path('sales/_batches'), { recursive: true }).filter((name) => /[/\\]/.test(name));
    expect(names.sort()).toEqual([
      '00002/parts.txt',
      ...['inputs.json', 'key', 'parts.txt', 'stretches-2.bin'].map((name) => `00003/${name}`),
    ]);
    expect(await taken({ job })).toEqual([]);
    write('fri.csv', `n,what\n${rows(6100).slice(rows(6000).length)}${rows(500).replaceAll('sold', 'new')}`);
    await expect(taken({ job })).rejects.toThrow(/fri.csv has many records of .*wed.csv/);
  });

  test('is sealed for a hidden value that only an earlier path has', async () => {
    const { taken, write, remove, path } = load({ 'northwind/a': 'one\n' });
    await taken();
    remove('northwind/a');
    write('b', 'two\n');
    await taken({ params: { client: 'northwind' } });
    expect(fs.readdirSync(path('sales/_batches/00000'))).toEqual(['parts.txt']);
    write('c', 'one\nmore\n');
    await expect(taken()).rejects.toThrow(/starts with all the records of [^ ]*\*\*\*/);
  });

  test('carries on from the stored sample that has the lists and the fingerprints of earlier batches', async () => {
    const { taken, write } = load({}, 'batches-2-carried');
    expect(await taken({ job })).toEqual([]);
    const cards = (from: number, count: number) => Array.from({ length: count }, (_, at) => `${from + at}\n`).join('');
    write('again.csv', `card\n${cards(1000, 5000)}${cards(109_000, 100)}${cards(6000, 5000)}`);
    await expect(taken({ job })).rejects.toThrow(/has many records of .*cards.csv/);
  });

  test('carries on from the stored sample', async () => {
    const { taken, write } = load({}, 'batches-2-sealed');
    expect(await taken({ job })).toEqual([]);
    write('again.csv', `card\n${rows(200).replaceAll(',sold', '').slice(200)}`);
    await expect(taken({ job })).rejects.toThrow(/has many records of .*cards.csv/);
  });
});

test('new parts get the permissions of the old ones', async () => {
  const { taken, write, path } = load({ a: 'one\n' });
  await taken({ parts: ['day=1/part-m-00000'] });
  fs.chmodSync(path('sales/day=1/part-m-00000'), 0o600);
  write('b', 'two\n');
  await taken({ parts: ['day=2/part-m-00000'] });
  expect(fs.statSync(path('sales/day=2/part-m-00001')).mode & 0o777).toBe(0o600);
});

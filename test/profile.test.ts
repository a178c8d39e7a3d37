import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { parseExactJson } from '../src/base/text/exact-json.js';
import { jobFile, project, splitSize } from './support/project.js';

async function profiled(site, ...args) {
  const { stdout, stderr, status } = await site.cli('profile', ...args, '--json');
  const report = parseExactJson(stdout || 'null');
  expect(report?.profile, stderr).toBeDefined();
  const columns = Object.fromEntries(report.profile.columns.map((column) => [column.name, column]));
  return { ...report.profile, status, columns };
}

const linesOf = ({ odd }) => odd.map(({ line }) => line);

test('a profile tells each column and what is odd, with lines, and goes past dirt', async () => {
  const rows = Array.from({ length: 40 }, (_, at) => `${at + 1},2026-01-${10 + (at % 9)},Bern,${at % 4}.5`);
  const dirt = ['41,31.01.2026,bern,n/a', '42,too short', 'id,day,city,price', '43,,Zürich,', '44,,Zu\u0308rich,1.50'];
  const site = project({ 'in.csv': `id,day,city,price\n${[...rows, ...dirt].join('\n')}\n` });
  const { columns, ...whole } = await profiled(site, 'in.csv');
  expect(whole).toMatchObject({ records: 43, input: 'csv()', delimiter: ',', header: true, status: 0 });
  expect(columns).toMatchObject({
    id: { type: 'integer', empty: 0, distinct: 43, min: 1, max: 44, odd: [] },
    day: { type: 'date', form: 'YYYY-MM-DD', empty: 2, min: '2026-01-10', max: '2026-01-31' },
    city: { type: 'text', distinct: 4, oddities: [{ what: expect.stringMatching(/^2 spellings.*"Bern" and "bern"/) }] },
    price: { type: 'decimal', empty: 1, distinct: 5, min: 0.5, max: 3.5, mean: 81.5 / 41 },
  });
  expect([whole, columns.day, columns.city, columns.price].map(linesOf)).toEqual([[43], [42], [42, 46], [42, 46]]);
  expect(site.leftovers()).toEqual([]);
});

test('its figures are those of a plain count, however the cells are written and the file is split', async () => {
  let state = 1;
  const random = (below) => {
    state = (state * 48271) % 2147483647;
    return state % below;
  };
  const words = ['a', 'ā', 'ȁ', 'aā', 'ÿ', '"a"', ' a ', '', 'a long word indeed', '007', '7', '"7"', '7.0', '7.'];
  const rows = Array.from({ length: 40_000 }, (_, at) => [at, words[random(words.length)], random(3000) / 8 - 100]);
  const site = project({ 'in.csv': `n,word,x\n${rows.join('\n')}\n` });
  const counts = new Map();
  for (const word of rows.map(([, word]) => word.replaceAll('"', '').trim()).filter(Boolean)) {
    const value = word[0] === '7' ? 7 : word;
    counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  const xs = rows.map(([, , x]) => x).sort((a, b) => a - b);
  for (const flags of [[], splitSize(150_000)]) {
    const { n, word, x } = (await profiled(site, 'in.csv', ...flags)).columns;
    expect(new Map(word.top.map(({ value, count }) => [value, count]))).toEqual(counts);
    expect(x).toMatchObject({
      min: xs[0],
      max: xs.at(-1),
      distinct: new Set(xs).size,
      mean: xs.reduce((a, b) => a + b) / xs.length,
    });
    expect([n.min, n.max, n.mean, Math.abs(n.distinct / 40_000 - 1) < 0.02]).toEqual([0, 39_999, 19_999.5, true]);
  }
});

test('codes, dates, marks, NaN and placeholders are taken for what they are', async () => {
  const rows = [
    'order_id,zip,us,eu,votes,price,x,score,big',
    '1001,02134,7/20/17,20/07/2017,"1,881",$5,1.5,NA,9007199254740993',
    '1002,90210,1/2/17,01/02/2017,912,"$1,200.50",nan,NA,7',
    '1003,10001,1/3/17,01/03/2017,"24,554",$7,inf,4,8',
  ];
  const { columns, input } = await profiled(project({ 'in.csv': `${rows.join('\n')}\n` }), 'in.csv');
  const oddFor = (words) => [{ what: expect.stringContaining(words) }];
  expect({ input, ...columns }).toMatchObject({
    input: "csv({ thousands: ',' })",
    zip: { type: 'text', lengths: { min: 5, max: 5 }, oddities: [] },
    us: { type: 'date', form: 'MM/DD/YY', min: '2017-01-02', max: '2017-07-20' },
    eu: { form: 'DD/MM/YYYY', min: '2017-02-01', oddities: [] },
    votes: { type: 'integer', min: 912, max: 24_554 },
    price: { type: 'text', oddities: oddFor('3 cells with a number') },
    x: { type: 'decimal', mean: 1.5, oddities: oddFor('2 cells with NaN') },
    score: { type: 'integer', oddities: oddFor('2 cells of the type text') },
    big: { type: 'integer', rounded: true },
  });
});

test('folders are columns, codes and even bars show as such, and the starter job passes over totals', async () => {
  const rows = Array.from({ length: 25 }, (_, at) => `S${at % 2},${at},1.1${at % 2 ? '0' : ''},8E1${at % 3}\n`);
  const text = `shop name,amount,version,well\n${rows.slice(0, 4).join('')}Subtotal,6,,\n${rows.slice(4).join('')}`;
  const site = project({ 'in/day=2026-01-05/a.csv': text });
  const { stdout } = await site.cli('profile', 'in', '--job', 'starter.ts');
  expect(stdout).toMatch(
    /0 to 24 +█{13}.*\nwell +text .*\nday +YYYY-MM-DD .*version: numbers that are written in two/s,
  );
  expect(site.read('starter.ts')).toContain("csv({ totalRows: { ['shop name']: ['Subtotal'] } })");
});

test('one JSON value on many lines is refused, whatever the name of its file', async () => {
  const site = project({ 'a.jsonl.gz': gzipSync('[\n{"a":1},\n{"a":2}\n]\n'), b: '{\n "a": [1]\n}\n' });
  expect((await site.cli('profile', 'a.jsonl.gz')).stderr).toContain('is one JSON array');
  expect((await site.cli('profile', 'b')).stderr).toContain('is one JSON object');
});

test('a column that only some tasks had room for is not listed as mostly empty', async () => {
  const wide = JSON.stringify(Object.fromEntries(Array.from({ length: 328 }, (_, at) => [`c${at}`, 1])));
  const top = `${wide}\n${'{"c0":1}\n'.repeat(1000)}`;
  const site = project({ 'in/a': `${top}{"late":1}\n`, 'in/b': `${top}{"other":1,"late":1}\n` });
  const { columns, oddities } = await profiled(site, 'in', ...splitSize(top.length + 30));
  expect({ late: columns.late, oddities }).toMatchObject({
    late: undefined,
    oddities: [{ what: expect.stringMatching(/^3 cells left out/) }],
  });
});

test('a new column and more empties show in diff and fail checks', async () => {
  const site = project({ one: 'a,b\n1,x\n2,y\n3,\n', two: 'a,b,c\n1,,p\n2,,q\n3,,r\n' });
  const checks = [
    '--name',
    'feed',
    '--check',
    'drift(Empty.b) < 50%',
    '--check',
    'drift(distinct(Profile.COLUMNS)) == 0',
  ];
  const { id, state } = JSON.parse((await site.cli('profile', 'one', ...checks, '--json')).stdout);
  expect(state).toBe('SUCCEEDED');
  const { status, stderr, stdout } = await site.cli('profile', 'two', ...checks);
  expect([status, stderr.match(/Check FAILED/g)?.length, stdout.includes('3 records in 3 columns')], stderr).toEqual([
    3,
    2,
    true,
  ]);
  expect(stderr).toMatch(/maptally ui.*\nCause: [^\n]*\n$/s);
  expect((await site.cli('diff', id, 'last')).stdout).toMatch(
    /^.*\nData: changed\n {2}New column +c +text\n {2}More empties +b +33.3% \(1\) -> 100% \(3\)\nState/,
  );
  expect((await site.cli('show', 'last')).stdout).not.toContain('published');
});

test.each([
  ['csv', 1, ['id,n'], ({ id, n }) => `${id},${n}`],
  ['jsonl', 0, [], JSON.stringify],
])(
  'in %s, equal odd cells are samples, and outliers and the end of a sorted column have lines',
  async (_, top, head, lineOf) => {
    const far = { 700: 9e6, 1500: 8e6, 1600: 9e6, 2900: -7e6 };
    const rows = Array.from({ length: 3000 }, (_, at) => ({
      id: at + 1,
      n: at % 70 === 1 ? 'n/a' : (far[at + 1] ?? at % 50),
    }));
    const site = project({ in: [...head, ...rows.map((row) => lineOf(row))].join('\n') });
    const { profile, distributions } = JSON.parse(
      (await site.cli('profile', 'in', '--json', ...splitSize(40_000))).stdout,
    );
    const [, { odd, outliers }] = profile.columns;
    const rowsOf = (places) => places.map(({ line }) => line - top);
    expect({
      odd: rowsOf(odd),
      outliers: rowsOf(outliers),
      greatest: rowsOf([distributions.Numbers.id.maxAt]),
    }).toEqual({
      odd: [2, 72, 142, 212, 282],
      outliers: [700, 1500, 2900],
      greatest: [3000],
    });
  },
);

test('files of two formats are refused, and a doubt that several share is told once', async () => {
  const site = project({
    'mixed/a': '{"a":1}\n',
    'mixed/b': 'a,b\n1,x\n',
    'bare/a': '1,2\n3,4\n',
    'bare/b': '5,6\n7,8\n',
  });
  expect(await site.cli('profile', 'mixed')).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/a reads as jsonl\(\), but .*b as csv/),
  });
  expect(await profiled(site, 'bare')).toMatchObject({ records: 4, doubts: [{ assumed: '{ header: false }' }] });
});

const AWKWARD = {
  'names.csv': ['"it\'s \\ */ `x`\u2028",,n,N,__proto__\na,b,1,2,c\na,b,1,4,d\nb,b,,x,e\n', 'csv()'],
  'bare.csv': [
    '1,2026-01-02,x\n2,2026-01-03,y\n',
    "csv({ header: false, columns: ['column1', 'column2', 'column3'] })",
  ],
  'marks.csv': [
    Buffer.from('Straße;Betrag\nA;1.200,50\nB;3,25\n', 'latin1'),
    "csv({ decimal: ',', thousands: '.', encoding: 'windows-1252' })",
  ],
  'totals.csv': ['shop,n\na,10\nb,20\nc,35\nTotal,65\n', 'csv()'],
  'words.csv': ['A001,Oslo\nA002,Rome\nA003,Oslo\n', "csv({ header: false, columns: ['column1', 'column2'] })"],
  'either.csv': ['a,b;c\nd,e;f\n', "csv({ header: true, delimiter: ',' })"],
  'events.gz': [
    gzipSync('{"a b":{"c.d":1},"k":"x","l":[1]}\n{"a b":null,"k":"x"}\n{oops\n{"a b":{"c.d":2.5}}\n'),
    'jsonl()',
  ],
  'prose.txt': [
    Buffer.from('\ufeffWell, then.\nNo\n\nYes, yes, yes\nNo more\n', 'utf16le'),
    "lines({ encoding: 'utf-16' })",
  ],
};

test('it says how to read an awkward file, and its starter job runs and type-checks', async () => {
  const site = project({
    ...Object.fromEntries(Object.entries(AWKWARD).map(([name, [content]]) => [name, content])),
    'job.ts': jobFile(
      "input: csv(), map(row, ctx) { ctx.emit(row.get('shop'), { n: row.number('n') }); ctx.write('table', [row.get('shop'), 1]); }, output: pairs(), outputs: { table: parquet({ columns: { shop: 'string', n: 'int32' } }) }",
    ),
    in: 'shop,n\na,1\na,2\nb,2\n',
  });
  await site.run();
  const inputs = [
    ...Object.entries(AWKWARD).map(([name, [, input]]) => [name, input]),
    ['out/part-m-00000.pairs', 'pairs()'],
    ['out/table', 'parquet()'],
  ];
  for (const [at, [name, input]] of inputs.entries()) {
    expect((await profiled(site, name, '--job', `starter${at}.ts`)).input).toBe(input);
    const { status, stdout, stderr } = await site.cli('try', `starter${at}.ts`, name);
    expect([status, stdout], stderr).toEqual([0, expect.stringContaining('"records":')]);
  }
  const root = join(import.meta.dirname, '..');
  const compilerOptions = {
    ...{ strict: true, noEmit: true, module: 'preserve', skipLibCheck: true, types: ['node'] },
    ...{
      typeRoots: [join(root, 'node_modules/@types')],
      paths: { maptally: [join(root, 'dist/types/library/index.d.ts')] },
    },
  };
  site.write('tsconfig.json', JSON.stringify({ compilerOptions, include: ['starter*.ts'] }));
  expect(execFileSync(join(root, 'node_modules/.bin/tsc'), ['-p', site.path()], { encoding: 'utf8' })).toBe('');
  expect(await site.cli('profile', 'in', '--job', 'job.ts')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('exists'),
  });
}, 120_000);

test('with a mask, no row below a header in another order is profiled', async () => {
  const site = project({
    'in.csv': 'id,email,city\n1,a@x.org,Bern\n2,b@x.org,Bonn\nid,city,email\n3,Wien,secret@x.org\n',
  });
  const { stdout, stderr, status } = await site.cli('profile', 'in.csv', '--mask', 'email', '--json');
  expect([status, stdout + stderr]).toEqual([1, expect.not.stringContaining('secret')]);
});

test('a block of rows gives the figures, samples and places that its rows give one by one', async () => {
  const odd = ['007', '-0.50', '12.00', '12.', '-012', '', 'n/a', '1e5', '0.5', 'é'];
  const rows = Array.from({ length: 30_000 }, (_, at) => [
    at % 2999 === 2998 ? odd[Math.floor(at / 2999)] : (at * 7919) % 100_003,
    at === 29_000 ? '-1.00' : (((at * 31) % 9000) / 4).toFixed(at % 1000 ? 2 : 3),
    ['Bern', 'Zürich', 'bern', 'x'.repeat(70)][at < 20_000 ? at % 2 : at % 4],
  ]);
  const site = project({ 'in.csv': `id,price,city,path\n${rows.map((row) => `${row},a\\b\n`).join('')}` });
  const findings = async (...flags) => {
    const { stdout } = await site.cli('profile', 'in.csv', '--json', ...flags);
    const { profile, distributions, samples } = parseExactJson(stdout);
    return { columns: profile.columns.slice(0, 3), numbers: distributions.Numbers, samples };
  };
  // The scanner takes no block that has an escape in it.
  const [inBlocks, oneByOne] = await Promise.all([findings(), findings('--option', 'escape=\\')]);
  expect(inBlocks).toEqual(oneByOne);
  expect(inBlocks.numbers.price.minAt).toMatchObject({ line: 29_002 });
});

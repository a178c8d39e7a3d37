import iconv from 'iconv-lite';
import { expect, it } from 'vitest';
import { Ledger, TaskCounter } from '../src/base/counters/built-in.js';
import { pathTest, rejectsBehind } from '../src/tracker/report/reject-filter.js';
import { rejectsView } from '../src/tracker/server/api/reject-views.js';
import { jobFile, project, splitSize } from './support/project.js';
import { numberedLines } from './support/ui.js';

const recordsOf = async (report, filter, page = 1) =>
  (await rejectsView(report, filter, page)).items.map(({ record }) => record);

it('leads from each count of bad records to just those, and searches them', async () => {
  const site = project({
    'job.ts': jobFile(`skip: 100, map(line, ctx) {
      if (line % 2 === 0) return ctx.reject(ctx.counter('Bad', 'EVEN'), line === '500' ? 'Größe' : undefined);
      if (line === '7') throw new Error('seven');
      ctx.emit(line, 1);
    }, reduce(key, values, ctx) {
      if (key === '9') throw new Error('nine');
      for (const _ of values) if (key === '11') ctx.reject(ctx.counter('Bad', 'EVEN'));
    }`),
    in: numberedLines(600),
  });
  const { report } = await site.run(splitSize(1000));
  const counters = [
    Ledger.RECORDS_QUARANTINED,
    Ledger.RECORDS_REJECTED,
    Ledger.RECORDS_SKIPPED,
    TaskCounter.REDUCE_SKIPPED_GROUPS,
    { group: 'Bad', name: 'EVEN' },
  ];
  for (const counter of counters) {
    const { total } = report.counters[counter.group][counter.name];
    expect([rejectsBehind(report, counter), (await rejectsView(report, { counter }, 1)).total], counter.name).toEqual([
      total,
      total,
    ]);
  }
  expect(await recordsOf(report, { counter: Ledger.RECORDS_SKIPPED })).toEqual(['7']);
  expect(await recordsOf(report, { counter: Ledger.RECORDS_REJECTED, phase: 'reduce' })).toEqual([
    '{"key":"11","value":1}',
  ]);
  expect(await recordsOf(report, { search: 'GRÖß' })).toEqual(['500']);
  expect(await recordsOf(report, { search: ' größe  500 ' })).toEqual(['500']);
  expect(await recordsOf(report, { search: 'größe 502' })).toEqual([]);
  expect(await recordsOf(report, { line: 598 })).toEqual(['598']);
  expect(await recordsOf(report, { file: 'other' })).toEqual([]);

  const withTwo = numberedLines(600)
    .split('\n')
    .filter((line) => line % 2 === 0 && line.includes('2'));
  for (const [asked, page] of [
    [1, 1],
    [2, 2],
    [99, Math.ceil(withTwo.length / 50)],
  ]) {
    const found = await rejectsView(report, { search: '2', phase: 'map' }, asked);
    expect([found.total, found.page, found.items.map(({ record }) => record)]).toEqual([
      withTwo.length,
      page,
      withTwo.slice(50 * page - 50, 50 * page),
    ]);
  }
  const flags = ['--counter', 'RECORDS_REJECTED', '--search', '59', '--input', 'in', '--line', '592', '--raw'];
  expect((await site.cli('rejects', 'last', ...flags)).stdout).toBe('592\n');
});

it.each([
  ['monday', ['/in/week 1/Monday.csv', '/in/week 2/Monday.csv', '/in/week 2/monday.csv']],
  ['/in/week 2/monday.csv', ['/in/week 2/monday.csv']],
  ['…/week 1/Monday.csv, line 3, byte 10', ['/in/week 1/Monday.csv']],
  ['../../in/week 1/Monday.csv ', ['/in/week 1/Monday.csv']],
  ['monday 1', ['/in/week 1/Monday.csv']],
  ['Shops ', ['/in/Zu\u0308rich 2']],
  ['zürich', ['/in/Zu\u0308rich 2']],
  ['week 2', ['/in/week 2/Monday.csv', '/in/week 2/monday.csv']],
  ['friday', []],
])('knows which files are meant by "%s"', (text, meant) => {
  const inputs = [
    ...['/in/week 1/Monday.csv', '/in/week 2/Monday.csv', '/in/week 2/monday.csv'].map((path) => ({ path })),
    { path: '/in/Zu\u0308rich 2', input: 'shops' },
  ];
  expect(inputs.map(({ path }) => path).filter(pathTest(text, inputs))).toEqual(meant);
});

it('searches a file in its own encoding, and never through a mask', async () => {
  const jobWith = (more) =>
    jobFile(
      `input: csv({ header: true, encoding: 'windows-1252' }), ${more} map: (row, ctx) => ctx.reject(ctx.counter('Bad', 'ALL'), 'from ' + row.get('email'))`,
    );
  const site = project({ in: iconv.encode('email,city\nsecret@a.org,Köln\nb@b.org,Bonn\n', 'windows-1252') });
  site.write('job.ts', jobWith(''));
  expect(await recordsOf((await site.run()).report, { search: 'KÖLN' })).toEqual(['secret@a.org,Köln']);
  site.write('job.ts', jobWith("mask: ['email'],"));
  const { report } = await site.run();
  expect(await recordsOf(report, { search: 'KÖLN' })).toEqual(['***,Köln']);
  expect(await recordsOf(report, { search: 'secret' })).toEqual([]);
});

it('finds a text with quotes in it as CSV and JSON write them', async () => {
  const records = ['"a ""big"" one"', '{"a":"a \\"big\\" one"}', 'a "big" one'];
  const site = project({
    'job.ts': jobFile("map: (line, ctx) => ctx.reject(ctx.counter('Bad', 'ALL'))"),
    in: [...records, 'a big one'].join('\n'),
  });
  expect(await recordsOf((await site.run()).report, { search: 'a "big" one' })).toEqual(records);
});

it('says why a failed run has more rejects than it counts', async () => {
  const { run } = project({
    'job.ts': jobFile("map(line, ctx) { if (line) throw new Error('no'); ctx.reject(ctx.counter('Bad', 'EMPTY')); }"),
    in: '\n\nlast\n',
  });
  const { stderr } = await run(['-D', 'mapreduce.map.maxattempts=1']);
  expect(stderr).toContain('The counters leave out 2 of them, whose task did not succeed.');
});

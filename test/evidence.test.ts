import { readdirSync, readFileSync, statSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { jobFile, NO_UBER, project, splitSize } from './support/project.js';

const BAD = "const Bad = defineCounters('Bad', ['EMPTY', 'NEGATIVE', 'ODD']);";
const AMOUNTS = `input: csv(), map(row, ctx) {
  const n = row.number('n');
  if (n === null) return ctx.reject(Bad.EMPTY);
  if (n < 0) { ctx.reject(Bad.NEGATIVE, 'below zero: ' + n); if (n % 2) ctx.reject(Bad.ODD); return; }
  ctx.emit('sum', n);
}, reduce: sum()`;
const CSV = 'Report\r\n\r\nnote;n\r\n"two\nlines";\r\nfine;4\r\n\x1b[2J;-3\r\né;-2\r\nlast;';

describe('samples', () => {
  test('are the first five records in input order, however the tasks finish', async () => {
    const map =
      "map(line, ctx) { if (line % 7 === 0) { ctx.counter('C', 'SEVENS').increment(); ctx.counter('C', 'SEVENS').increment(); } ctx.emit(line % 3); }";
    const { run, cli, path } = project({
      'job.ts': jobFile(`${map}, reduce: (_, __, ctx) => ctx.counter('C', 'KEYS').increment()`),
      in: Array.from({ length: 99 }, (_, at) => at + 1).join('\n'),
    });
    const { report } = await run([...splitSize(25), ...NO_UBER]);
    expect(report.samples.C.SEVENS).toEqual(
      [
        [7, 12],
        [14, 30],
        [21, 51],
        [28, 72],
        [35, 93],
      ].map(([line, offset]) => ({ file: path('in'), line, offset, record: String(line) })),
    );
    expect(report.samples.C.KEYS).toEqual([{ key: '0' }, { key: '1' }, { key: '2' }]);
    expect((await cli('show', 'last', '--counter', 'C.SEVENS')).stdout).toMatch(
      /^C.SEVENS = 28\n {2}in, line 7, byte 12: 7\n/,
    );
  });

  test('are shortened and marked so, or turned off', async () => {
    const { run, write } = project({
      'job.ts': jobFile("map: (_, ctx) => ctx.counter('C', 'N').increment()"),
      in: 'x'.repeat(5000),
    });
    expect((await run()).report.samples.C.N).toMatchObject([{ record: `${'x'.repeat(500)}…`, shortened: true }]);
    write('job.ts', jobFile("samples: false, map: (_, ctx) => ctx.counter('C', 'N').increment()"));
    expect((await run()).report.samples).toEqual({});
  });
});

describe('rejects', () => {
  test('are listed with their counters, reasons and places', async () => {
    const { run, cli } = project({ 'job.ts': jobFile(AMOUNTS, BAD), in: CSV });
    const { stderr, report } = await run(splitSize(9));
    expect(stderr).toContain(`Records: 5 read = 1 used (20%) + 0 filtered + 4 rejected (80%) + 0 skipped
Passed over: 1 title row, 1 header row, 1 empty row
  title row at in, line 1, byte 0: Report
Rejects: Bad.EMPTY 2, Bad.NEGATIVE 2, Bad.ODD 1
  See them with: maptally rejects ${report.id}\n`);
    expect((await cli('rejects', 'last', '--counter', 'NEGATIVE')).stdout).toBe(
      'Bad.NEGATIVE (below zero: -3), Bad.ODD at in, line 7, byte 40: \\u{1b}[2J;-3\nBad.NEGATIVE (below zero: -2) at in, line 8, byte 49: é;-2\n',
    );
  });

  test.each([
    ['utf-8', (text) => Buffer.from(text)],
    ['utf-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ])('come back byte for byte under their header, in %s', async (encoding, encode) => {
    const { run, cli, write } = project({
      'job.ts': jobFile(AMOUNTS.replace('csv()', `csv({ encoding: '${encoding}' })`), BAD),
      in: encode(CSV),
    });
    await run();
    const { bytes } = await cli('rejects', 'last', '--raw');
    expect(bytes).toEqual(encode('note;n\r\n"two\nlines";\r\n\x1b[2J;-3\r\né;-2\r\nlast;\n'));
    write('in', bytes);
    expect((await run()).report.rejects.records).toBe(4);
  });

  test("that were skipped are found by the ledger's counter, and count in the list of runs", async () => {
    const { run, cli } = project({ 'job.ts': jobFile(AMOUNTS, BAD), in: 'x,n\na,\nb,1,2\nc,1\nd,1\n' });
    await run(['--skip', '1']);
    expect((await cli('rejects', 'last', '--counter', 'RECORDS_SKIPPED')).stdout).toMatch(/line 3, .*b,1,2\n$/);
    expect((await cli('rejects', 'last', '--counter', 'RECORDS_REJECTED')).stdout).toMatch(/^Bad.EMPTY.*\n$/);
    expect((await cli('jobs')).stdout).toMatch(/ 4 +50% /);
  });

  test('with different headers are not printed as one file', async () => {
    const { run, cli } = project({ 'job.ts': jobFile(AMOUNTS, BAD), 'in/a': 'x,n\na,\n', 'in/b': 'n,x\n,b\n' });
    await run();
    expect(await cli('rejects', 'last', '--raw')).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining('--input'),
    });
    expect((await cli('rejects', 'last', '--raw', '--input', 'in/b')).stdout).toBe('n,x\n,b\n');
  });

  test('are joined under one title, and never lose their partition', async () => {
    const { run, cli, write } = project({
      'job.ts': jobFile(AMOUNTS.replace('csv()', "csv({ titleRows: 1, encoding: 'windows-1252' })"), BAD),
      'in/day=1/a': 'Monday\nx,n\na,\n',
      'in/day=2/a': 'Tuesday\nx,n\nb,\n',
    });
    await run();
    expect((await cli('rejects', 'last', '--raw')).stdout).toBe('Monday\nx,n,"day"\na,,"1"\nb,,"2"\n');
    write('in/day=2/a', 'Tuesday\nx,n,\nb,,\n');
    await run();
    expect(await cli('rejects', 'last', '--raw')).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining('one partition at a time'),
    });
    expect((await cli('rejects', 'last', '--raw', '--input', 'day=2/')).stdout).toBe('Tuesday\nx,n,\nb,,\n');
  });

  test('are never read as input', async () => {
    const { run } = project({ 'job.ts': jobFile("map: (_, ctx) => ctx.reject(ctx.counter('C', 'N'))"), 'in/a': 'x' });
    await run(['--rejects', 'in/bad']);
    expect((await run()).report.error.message).toContain("maptally's quarantine");
  });

  test('are private, can be kept elsewhere, and go with prune', async () => {
    const { run, cli, path } = project({ 'job.ts': jobFile(AMOUNTS, BAD), in: CSV });
    const { folder, files } = (await run(['--rejects', 'kept'])).report.rejects;
    const modes = [folder, `${folder}/${files[0].name}`, path('.home'), path('.home/history.db')].map(
      (file) => statSync(file).mode & 0o777,
    );
    expect(modes).toEqual([0o700, 0o600, 0o700, 0o600]);
    expect((await cli('prune')).stdout).toBe('Removed 0 runs; 1 run left.\n');
    await cli('prune', '--keep', '0');
    expect(readdirSync(path('kept'))).toEqual([]);
    expect(readFileSync(path('.home/history.db'), 'latin1')).not.toContain('lines');
  });
});

describe('checks', () => {
  test('stop the output, and show the value, the limit and the records', async () => {
    const { run } = project({
      'job.ts': jobFile(`${AMOUNTS}, checks: ['Bad.EMPTY / RECORDS_READ < 10%']`, BAD),
      in: CSV,
      'out/part-r-00000': 'old',
      'out/_SUCCESS': '',
    });
    const { status, stderr, output, report } = await run(['--quiet', '--check', 'RECORDS_USED > 0']);
    expect([status, output, report.checks.map(({ passed }) => passed)]).toEqual([3, 'old', [false, true]]);
    expect(stderr).toContain(
      'Check FAILED: Bad.EMPTY / RECORDS_READ < 10%\n  actual: 40%; it must be < 10%\n  Bad.EMPTY at in, line 4, byte 18: "two\\u{a}lines";\n',
    );
  });

  test('drift compares with clean runs only, until a new level is accepted', async () => {
    const { run, cli, write } = project({
      'job.ts': jobFile("name: 'nightly', map() {}, checks: ['drift(MAP_INPUT_RECORDS) < 20%']"),
    });
    const statusWith = async (lines) => {
      write('in', 'x\n'.repeat(lines));
      return (await run()).status;
    };
    expect([await statusWith(10), await statusWith(30), await statusWith(30)]).toEqual([0, 3, 3]);
    await cli('accept', 'last:nightly');
    expect([await statusWith(31), await statusWith(10)]).toEqual([0, 3]);
    expect((await cli('check', 'last', 'RECORDS_READ > 0')).status).toBe(3);
  });
});

describe('history', () => {
  test('lists, shows, compares and checks runs', async () => {
    const { run, cli, write } = project({ 'job.ts': jobFile(AMOUNTS, BAD), in: CSV });
    const first = (await run(['--name', "it's; --"])).report;
    write('in', `${CSV}\r\nmore;`);
    const second = (await run(['-D', 'day=2'])).report;
    expect(JSON.parse((await cli('jobs', '--json')).stdout)).toMatchObject([
      { id: second.id, recordsRead: 6 },
      { id: first.id, recordsRejected: 4 },
    ]);
    expect(JSON.parse((await cli('show', "last:it's; --", '--json')).stdout)).toEqual(first);
    expect((await cli('show', 'last')).stdout).toMatch(/Counter +Map +Reduce +Total\n.*\nBad\n {2}EMPTY +3 +0 +3\n/s);
    expect((await cli('counter', 'last', 'org.apache.hadoop.mapred.Task$Counter', 'MAP_INPUT_RECORDS')).stdout).toBe(
      '6\n',
    );
    expect(await cli('counter', 'last', 'Bad', 'EMTPY')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('Did you mean "EMPTY"'),
    });
    expect((await cli('diff', first.id, 'last')).stdout).toMatch(
      /Code: the same\nSettings: changed\n {2}day: not set -> "2"\nInputs: changed\n {2}in: 61 -> 68 bytes\n.*Bad.EMPTY +2 +3 +\+1 +\+50%/s,
    );
    expect((await cli('check', 'last', 'Bad.EMPTY == 3', 'drift(Bad.ODD) < 1%')).status).toBe(0);
    expect((await cli('check', 'last', 'Bad.EMTPY ?? 0 < 1')).status).toBe(2);
    expect((await cli('show', 'job_1_0001')).status).toBe(2);
  });

  test('takes many runs at once, from its very first', async () => {
    const { cli } = project({ 'job.ts': jobFile('map() {}'), in: 'x' });
    const results = await Promise.all(
      Array.from({ length: 6 }, (_, at) => cli('run', 'job.ts', 'in', '-o', `out${at}`, '--quiet')),
    );
    expect(results.map(({ stderr }) => stderr).join('')).toBe('');
    expect(JSON.parse((await cli('jobs', '--json', '--state', 'SUCCEEDED')).stdout)).toHaveLength(6);
  });

  test('that cannot be written stops only a job that needs it', async () => {
    const { run, write, cli } = project({ 'job.ts': jobFile(AMOUNTS, BAD), in: 'n,x\n1,a\n', '.home': 'a file' });
    expect(await run()).toMatchObject({
      status: 0,
      output: 'sum\t1\n',
      stderr: expect.stringContaining('This run is not in the history'),
    });
    expect((await run(['--check', 'drift(RECORDS_READ) < 1%'])).status).toBe(2);
    write('in', CSV);
    expect((await run()).report.error.code).toBe('HISTORY_UNAVAILABLE');
    const { status, report } = await run(['--rejects', 'elsewhere']);
    expect([status, (await cli('rejects', report.rejects.folder, '--raw', '--counter', 'ODD')).stdout]).toEqual([
      0,
      'note;n\r\n\x1b[2J;-3\r\n',
    ]);
  });
});

test('diff tells of a verdict that changed, and a sample of an unpublished run is marked', async () => {
  const { run, cli } = project({ 'job.ts': jobFile(AMOUNTS, BAD), in: 'x,n\na,\nb,1\n' });
  const { report } = await run();
  await run(['--check', 'Bad.EMPTY == 0']);
  expect((await cli('diff', report.id, 'last')).stdout).toContain(
    'State: SUCCEEDED -> FAILED\nChecks: changed\n  Bad.EMPTY == 0: not judged -> failed\n',
  );
  expect((await cli('show', 'last', '--counter', 'EMPTY')).stderr).toBe('');
});

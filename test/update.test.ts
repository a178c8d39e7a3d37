import {
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { jobFile, project, total, userCounters } from './support/project.js';

// Random histories are in update-histories.test.ts. These are the cases that must stop, and what is stored.

const SUMS = jobFile(
  "params: { times: '1' }, input: csv(), map: (row, ctx) => ctx.emit(row.get('shop'), row.number('cents') * ctx.params.times), reduce: sum()",
);
const sales = (...rows) => `shop,cents\n${rows.join('\n')}\n`;

function nights(files) {
  const folder = project({ 'job.ts': SUMS, ...files });
  const night = async (...flags) => {
    const { status, stderr, stdout } = await folder.cli('run', 'job.ts', 'in', '-o', 'out', '--json', ...flags);
    return { status, stderr, report: stdout && JSON.parse(stdout), output: folder.parts().join('') };
  };
  return { ...folder, night, update: (...flags) => night('--update', ...flags) };
}

const refused = (text, output) => ({ status: 2, stderr: expect.stringContaining(text), output });

test('a night that cannot be right changes nothing', async () => {
  const site = nights({ 'in/monday.csv': sales('a,1', 'b,2'), 'in/tuesday.csv': sales('a,4') });
  const { output } = await site.update();
  expect(output).toBe('a\t5\nb\t2\n');
  expect(await site.update('--forget', 'in/monday.csv')).toMatchObject(refused('still in the input', output));
  expect(await site.night('--append')).toMatchObject(refused('--update', output));

  cpSync(site.path('in/monday.csv'), site.path('in/copy.csv'));
  expect(await site.update()).toMatchObject(refused('--allow-copies', output));
  rmSync(site.path('in/copy.csv'));

  rmSync(site.path('in/monday.csv'));
  expect(await site.update('-D', 'times=2')).toMatchObject(refused('monday.csv', output));
  expect(await site.update('--check', 'new(RECORDS_READ) > 0')).toMatchObject({ status: 3, output });
  expect(await site.update('-D', 'times=2', '--forget', 'in/monday.csv')).toMatchObject({ output: 'a\t8\n' });
});

test('what is kept is private, and is made again if it is missing, but never used if it is damaged', async () => {
  const site = nights({ 'in/monday.csv': sales('a,1', 'b,2') });
  await site.update();
  const kept = readdirSync(site.path('out/_kept')).map((name) => site.path('out/_kept', name));
  expect(kept.map((path) => statSync(path).mode & 0o077)).toEqual([0, 0]);

  writeFileSync(kept[0], readFileSync(kept[0]).reverse());
  site.write('in/tuesday.csv', sales('a,4'));
  expect(await site.update()).toMatchObject({ status: 1, stderr: expect.stringContaining(kept[0]) });
  rmSync(kept[0]);
  const { output, stderr } = await site.update();
  expect(output).toBe('a\t5\nb\t2\n');
  expect(stderr).toContain('took in 1 new file (15 B) and 1 unchanged file again');
});

test('a log that is rotated keeps its records, and one that grows counts once', async () => {
  const site = nights({ 'in/app.log': sales('a,1') });
  await site.update();
  site.write('in/app.log', sales('a,1', 'a,2'));
  expect((await site.update()).output).toBe('a\t3\n');
  renameSync(site.path('in/app.log'), site.path('in/app.log.1'));
  site.write('in/app.log', sales('a,4'));
  const { output, report } = await site.update();
  expect({ output, read: total({ counters: report.added }, 'RECORDS_READ') }).toEqual({ output: 'a\t7\n', read: 1 });
});

test('a correction replaces a file however it arrives, or stops the run', async () => {
  const site = nights({ 'v1.csv': sales('a,1'), 'v2.csv': sales('a,2'), 'in/b.csv': sales('b,10') });
  const link = (name) => {
    rmSync(site.path('in/a.csv'), { force: true });
    symlinkSync(site.path(name), site.path('in/a.csv'));
  };
  link('v1.csv');
  await site.update();
  link('v2.csv');
  renameSync(site.path('in/b.csv'), site.path('in/b.csv.bak'));
  site.write('in/b.csv', sales('b,20'));
  expect(await site.update()).toMatchObject(refused('b.csv.bak', 'a\t1\nb\t10\n'));
  rmSync(site.path('in/b.csv.bak'));
  expect((await site.update()).output).toBe('a\t2\nb\t20\n');
  site.write('out/part-r-00000', 'a\t7\nb\t20\n');
  expect((await site.update()).output).toBe('a\t2\nb\t20\n');
});

test('the parts of an output that is read are replaced with it, and those of an appended one keep their share', async () => {
  const site = nights({
    ...{ 'in/_SUCCESS': '', 'in/part-00000': sales('a,1'), 'in/part-00001': sales('a,2') },
    'in/part-00002': sales('a,4'),
  });
  await site.update();
  rmSync(site.path('in/part-00001'));
  expect((await site.update()).output).toBe('a\t5\n');
  mkdirSync(site.path('in/_batches'));
  rmSync(site.path('in/part-00002'));
  expect((await site.update()).output).toBe('a\t5\n');
});

test('maps that a resumed run takes up are kept, and each sees a number of its own and its blank lines', async () => {
  const site = nights({
    'job.ts': jobFile(
      "map: (line, ctx) => ctx.emit(ctx.task.index), reduce: count(), checks: ['drift(RECORDS_READ) < 150%']",
    ),
    'in/b.txt': 'b\n',
  });
  await site.update();
  site.write('in/a.txt', 'a\na\n');
  site.write('in/b.txt', 'b\n\n\n');
  expect((await site.update()).status).toBe(3);
  await site.cli('accept', 'last');
  expect((await site.cli('resume', 'last')).status).toBe(0);
  site.write('in/c.txt', 'c\n');
  expect((await site.update()).output).toBe('0\t2\n1\t3\n2\t1\n');
});

test('an archive that gains only blank lines is read again', async () => {
  const site = nights({ 'job.ts': jobFile('map: (line, ctx) => ctx.emit(line.length), reduce: count()') });
  site.write('in/a.txt.gz', gzipSync('a\n'));
  await site.update();
  site.write('in/a.txt.gz', gzipSync('a\n\n\n'));
  expect((await site.update()).output).toBe('0\t2\n1\t1\n');
});

test('only the partitions that a run writes to are replaced', async () => {
  const byShop = (format) => jobFile(`input: csv(), output: ${format}, map: (row, ctx) => ctx.emit(row.toObject())`);
  const site = nights({
    'job.ts': byShop("jsonl({ partitionBy: ['shop'] })"),
    'in/1.csv': sales('a,1', 'b,2'),
    'in/2.csv': sales('b,3'),
  });
  await site.night();
  rmSync(site.path('in'), { recursive: true });
  site.write('in/again.csv', sales('b,7', 'c,8'));
  const { output } = await site.night('--overwrite-partitions');
  expect(output).toBe('{"cents":"1"}\n{"cents":"7"}\n{"cents":"8"}\n');
  site.write('job.ts', byShop("jsonl({ partitionBy: ['cents'] })"));
  expect(await site.night('--overwrite-partitions')).toMatchObject(refused('cents', output));
});

test('what version 1 has kept carries on, though its files are gone', async () => {
  const site = project();
  cpSync(fileURLToPath(new URL('stored/kept-1', import.meta.url)), site.path(), { recursive: true });
  mkdirSync(site.path('in'));
  for (const folder of ['in', 'all']) site.write(`${folder}/wednesday.csv`, 'shop,item,cents\nnorth,tea,5\n');
  const run = async (input, output, ...flags) => {
    const { stdout, stderr, status } = await site.cli('run', 'pipeline.ts', input, '-o', output, '--json', ...flags);
    expect(status, stderr).toBe(0);
    const report = JSON.parse(stdout);
    const { minAt, maxAt, ...figures } = report.distributions['rows.Sales'].cents;
    return { parts: site.parts(output), counters: userCounters(report), figures, items: report.distincts };
  };
  expect(await run('in', 'table', '--update')).toEqual(await run('all', 'whole'));
});

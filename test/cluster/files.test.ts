import { readFileSync, symlinkSync } from 'node:fs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { jobFile, project } from '../support/project.js';
import { HADOOP, hdfsFolder, statusOf, UBER } from './support.js';

const saved = (name: string): Buffer => readFileSync(new URL(`../archives/${name}`, import.meta.url));

const JOB = jobFile(
  `async beforeMap(ctx) { for (const name of ['near', 'far']) for await (const line of ctx.read(name)) seen += line[0]; },
  map: (line, ctx) => ctx.emit(ctx.task.index + line.slice(0, 3) + seen)`,
  "let seen = ' ';",
);

describe.each([
  ['the embedded engine', 'web', []],
  ['the Hadoop engine', 'url', [...HADOOP, ...UBER]],
])('%s', (_, scheme, engine) => {
  test("keeps the input's order and the old output's permissions, and reads side folders and Hadoop's codecs", async () => {
    const folder = project({ 'job.ts': JOB, 'near/part-1': 'b\n', 'near/part-0': 'a\n', 'near/_SUCCESS': '' });
    const hdfs = hdfsFolder(folder);
    const url = hdfs[scheme];
    const files = {
      'in/1': 'jan\n',
      'in/2.snappy': saved('two.snappy'),
      'in/3': `${'march'.repeat(20)}\n`,
      'far/_SUCCESS': '',
      'far/part-0.lz4': saved('two.lz4'),
      'far/sub/more': 'z\n',
      'out/_SUCCESS': '',
      'out/part-m-00000': 'old\n',
    };
    for (const [name, content] of Object.entries(files)) await hdfs.write(name, content);
    for (const [name, mode] of [
      ['out', 0o750],
      ['out/part-m-00000', 0o640],
    ]) {
      await hdfs.files.setMode(hdfs.web(name), mode);
      await hdfs.files.setOwner(hdfs.web(name), undefined, 'analysts');
    }
    const [list, folderEntry] = [['user:eve:---', 'group::r-x'], () => hdfs.files.stat(hdfs.web('out'))];
    await hdfs.files.setAccessList([await folderEntry()], list);
    const flags = ['-o', url('out'), '--overwrite', '--file', 'near=near', '--file', `far=${url('far')}`, ...engine];
    const { status, stderr } = await folder.cli('run', 'job.ts', url('in/{1,[23]*}'), ...flags);
    expect(status, stderr).toBe(0);
    const parts = [];
    for (const index of [0, 1, 2]) parts.push(await hdfs.read(`out/part-m-0000${index}`));
    expect(parts).toEqual(['0jan abotz\n', '1one abotz\n1two abotz\n', '2mar abotz\n']);
    expect(await statusOf(`${hdfs.root}/out`)).toMatchObject({ permission: '750', group: 'analysts' });
    expect(await hdfs.files.accessListsOf([await folderEntry()])).toEqual([list]);
    expect(await statusOf(`${hdfs.root}/out/part-m-00002`)).toMatchObject({ permission: '640', group: 'analysts' });
  });

  test('appends a file once, whatever it is called and however it is reached', async () => {
    const folder = project({ 'job.ts': jobFile('map: (line, ctx) => ctx.emit(line)') });
    const hdfs = hdfsFolder(folder);
    const append = async (flags, ...input) =>
      (await folder.cli('run', 'job.ts', ...input, '-o', 'out', '--append', ...flags)).status;
    await hdfs.write('in/a', 'a\n');
    await hdfs.write('in/b._COPYING_', 'b\n');
    expect(await append(engine, hdfs[scheme]('in'), hdfs.web('in').replace('localhost', '127.0.0.1'))).toBe(0);
    expect(folder.parts()).toEqual(['a\n']);
    await hdfs.files.rename(hdfs.web('in/a'), hdfs.web('in/old'));
    await hdfs.files.rename(hdfs.web('in/b._COPYING_'), hdfs.web('in/b'));
    expect(await append([], hdfs.web('in'))).toBe(0);
    expect(folder.parts()).toEqual(['a\n', 'b\n']);
  });

  test('keeps the key of a private list for its owner, and opens the list with it', async () => {
    const folder = project({ 'job.ts': jobFile("mask: () => '***', map: (line, ctx) => ctx.emit(line)") });
    const hdfs = hdfsFolder(folder);
    for (const [name, ...output] of [
      ['ann', hdfs[scheme]('out'), ...engine],
      ['bob', hdfs.web('out')],
    ]) {
      folder.write(`in/${name}.txt`, `${name}\n`);
      const { status, stderr } = await folder.cli('run', 'job.ts', 'in', '--append', '-o', ...output);
      expect(status, stderr).toBe(0);
    }
    expect({
      key: (await statusOf(`${hdfs.root}/out/_batches/00000/key`)).permission,
      list: await hdfs.read('out/_batches/00001/inputs.json'),
      parts: [await hdfs.read('out/part-m-00000'), await hdfs.read('out/part-m-00001')],
    }).toEqual({ key: '600', list: expect.not.stringContaining('bob.txt'), parts: ['ann\n', 'bob\n'] });
  });

  test('reads no earlier output unasked', async () => {
    const folder = project({ 'job.ts': JOB });
    const hdfs = hdfsFolder(folder);
    for (const name of ['in/raw', 'in/old/_SUCCESS', 'in/old/part-r-00000']) await hdfs.write(name, '');
    const { stderr } = await folder.run(engine, { input: [hdfs[scheme]('in/*')] });
    expect(stderr).toContain('in/old, the output of an earlier job');
  });
});

test('a file that is added to a side folder on HDFS fails the run', async () => {
  const folder = project({
    'job.ts': jobFile(
      `async map() { writeFileSync('began', ''); while (!existsSync('go')) await new Promise((go) => setTimeout(go, 20)); }`,
      `import { existsSync, writeFileSync } from 'node:fs';`,
    ),
    in: 'a\n',
  });
  const hdfs = hdfsFolder(folder);
  await hdfs.write('side/1', '');
  const running = folder.run(['--file', `side=${hdfs.web('side')}`]);
  await expect.poll(() => folder.exists('began'), { timeout: 60_000 }).toBe(true);
  await hdfs.write('side/2', '');
  folder.write('go', '');
  expect((await running).stderr).toContain('side/2 was added');
});

test('a side folder whose links would be read twice on the cluster is refused', async () => {
  const { run, path } = project({ 'job.ts': JOB, in: 'a\n', 'near/1': 'a\n' });
  symlinkSync('1', path('near/latest'));
  expect((await run([...HADOOP, '--file', 'near=near'])).stderr).toContain('cannot go to the cluster');
});

test("tasks have the command's time zone and locale, even one that its machine lacks", async () => {
  const folder = project({
    'job.ts': jobFile(
      "outputs: { by: jsonl({ partitionBy: ['city'] }) }, map: (line, ctx) => ctx.write('by', { city: 'Zürich', at: new Date(line).toISOString(), n: (0.5).toLocaleString() })",
    ),
    in: '2026-01-31 00:30\n',
  });
  vi.stubEnv('TZ', 'Asia/Tokyo').stubEnv('LC_ALL', 'de_DE.ISO-8859-1');
  onTestFinished(() => void vi.unstubAllEnvs());
  const { status, stderr } = await folder.run([...HADOOP, ...UBER]);
  expect(status, stderr).toBe(0);
  expect(folder.read('out/by/city=Zürich/part-m-00000')).toBe('{"at":"2026-01-30T15:30:00.000Z","n":"0,5"}\n');
});

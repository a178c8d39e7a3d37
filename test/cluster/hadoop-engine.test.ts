import { execFileSync } from 'node:child_process';
import { chmodSync, readdirSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { jobFile, project, splitSize, total } from '../support/project.js';
import { startUi } from '../support/ui.js';
import { applicationOf, eventually, fromHistoryServer, HADOOP, hdfsFolder, statusOf, UBER } from './support.js';

const COPY = jobFile('map(line, ctx) { ctx.emit(line); }');

test("a job runs from HDFS to HDFS, shows in Hadoop's pages, and keeps its rejects private until they are pruned", async () => {
  const folder = project({
    'job.ts': jobFile(
      `name: 'Count, words', reduce: sum(), map(line, ctx) {
        if (line === 'bad') return ctx.reject(Words.BAD);
        for (let n = 0; n < 100; n++) ctx.counter('Many', line + n).increment();
        ctx.emit(line, 1);
      }`,
      `const Words = defineCounters('Words, declared', ['BAD']);`,
    ),
  });
  const hdfs = hdfsFolder(folder);
  await hdfs.write('in/a 100%.txt', 'aaa\naaa\nbad\nbbb\nbad\n');
  await hdfs.write('in/_SUCCESS', 'hidden\n');
  const flags = [...HADOOP, ...splitSize(10), '-D', 'mapreduce.job.tags=nightly', '-D', 'login=hunter22', '--json'];
  const { stdout, stderr, status } = await folder.cli('run', 'job.ts', hdfs.url('i?'), '-o', hdfs.url('out'), ...flags);
  expect(status, stderr).toBe(0);
  expect(await hdfs.names()).toEqual(['in', 'out']);
  expect(await hdfs.names('out')).toEqual(['_SUCCESS', 'part-r-00000']);
  expect(await hdfs.read('out/part-r-00000')).toBe('aaa\t2\nbbb\t1\n');

  const report = JSON.parse(stdout);
  expect(total(report, 'DATA_LOCAL_MAPS')).toBe(2);
  expect(report.counters['org.apache.hadoop.mapreduce.FileSystemCounter'].HDFS_BYTES_WRITTEN.reduce).toBeGreaterThan(
    12,
  );
  for (const { attempts } of report.tasks)
    expect(attempts[0].counters['org.apache.hadoop.mapreduce.TaskCounter'].CPU_MILLISECONDS).toBeGreaterThan(0);
  expect(await applicationOf(report)).toMatchObject({ name: 'Count, words', applicationTags: 'nightly' });
  expect(JSON.stringify(await fromHistoryServer(report, 'conf'))).not.toContain('hunter22');

  const { counterGroup } = (await fromHistoryServer(report, 'counters')).jobCounters;
  const inHadoop = (group) =>
    Object.fromEntries(
      counterGroup
        .find((each) => each.counterGroupName === group)
        .counter.map((each) => [each.name, each.totalCounterValue]),
    );
  expect(inHadoop('Words, declared')).toEqual({ BAD: 2 });
  expect(inHadoop('org.apache.hadoop.mapreduce.TaskCounter')).toMatchObject({
    MAP_INPUT_RECORDS: 5,
    MAP_OUTPUT_RECORDS: 3,
  });
  expect(Object.keys(report.counters.Many)).toHaveLength(200);
  // The declared counter has the 106th place.
  expect(Object.keys(inHadoop('Many'))).toHaveLength(105);
  for (const [name, value] of Object.entries(inHadoop('Many'))) expect(value).toBe(total(report, name));

  const rejects = new URL(report.rejects.folder).pathname;
  expect((await statusOf(rejects)).permission).toBe('700');
  expect((await statusOf(`${rejects}/${report.rejects.files[0].name}`)).permission).toBe('600');
  expect((await folder.cli('rejects', 'last', '--raw')).stdout).toBe('bad\nbad\n');
  expect((await folder.cli('rejects', 'last', '--raw', '--limit', '1')).stdout).toBe('bad\n');
  const page = await (await startUi(folder)).json('/api/runs/last/rejects');
  expect(page.items.map(({ line }) => line)).toEqual([3, 5]);
  await folder.cli('prune', '--keep', '0');
  await expect(statusOf(rejects)).rejects.toThrow('404');
  await expect(statusOf(rejects.replace('rejects', 'work'))).rejects.toThrow('404');
  expect(folder.leftovers()).toEqual([]);
});

/** Its first attempt names its JVM and Node.js in its status, and then counts until it is stopped. */
const ENDLESS = jobFile(
  `async map(line, ctx) {
    ctx.emit(line);
    ctx.counter('Lines', 'seen').increment();
    while (ctx.task.attempt === 0) {
      ctx.status(process.ppid + ' ' + process.pid);
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
  }`,
);

async function startEndless() {
  const folder = project({ 'job.ts': ENDLESS, in: 'a\nb\n' });
  const run = folder.start(['run', 'job.ts', 'in', '-o', 'out', '--json', ...HADOOP]);
  const live = await eventually(async () => {
    const report = JSON.parse((await folder.cli('show', 'last', '--json')).stdout);
    expect(total(report, 'seen')).toBe(1);
    expect(report.tasks[0].attempts[0].status).toBeDefined();
    return report;
  });
  const [java, node] = live.tasks[0].attempts[0].status.split(' ').map(Number);
  return { folder, run, live, java, node };
}

test('a container that is killed in mid-run costs one attempt and changes no total', async () => {
  const { folder, run, java } = await startEndless();
  process.kill(java, 'SIGKILL');
  const report = JSON.parse((await run.ended).stdout);
  expect(folder.parts()).toEqual(['a\nb\n']);
  expect([total(report, 'seen'), total(report, 'TOTAL_LAUNCHED_MAPS')]).toEqual([2, 2]);
  expect(report.tasks[0].attempts).toMatchObject([{ error: { code: 'WORKER_DIED' } }, { state: 'SUCCEEDED' }]);
});

test.each([
  ['maptally kill', ({ folder }) => folder.cli('kill', 'last'), 1],
  ['Ctrl-C', ({ run }) => run.child.kill('SIGINT'), 130],
  ['the death of the driver', ({ run }) => run.child.kill('SIGKILL'), null],
])('%s kills the YARN application', async (_, stop, status) => {
  const started = await startEndless();
  await stop(started);
  expect((await started.run.ended).status).toBe(status);
  await eventually(async () => expect((await applicationOf(started.live)).finalStatus).toBe('KILLED'));
  await eventually(() => expect(() => process.kill(started.node, 0)).toThrow('ESRCH'));
  const work = `/user/${started.live.user}/.maptally/work/${started.live.id}`;
  await eventually(() => expect(statusOf(work)).rejects.toThrow('404'));
  expect(started.folder.exists('out')).toBe(false);
});

test('a node without Node.js is said to be one', async () => {
  const folder = project({ 'job.ts': COPY, in: 'a\n' });
  const { report } = await folder.run([...HADOOP, ...UBER, '-D', 'maptally.node.path=/no/such/node']);
  expect(report.error).toMatchObject({ code: 'NO_NODE', message: expect.stringContaining('/no/such/node') });
});

test('a Node.js that is too old for its flags is said to be one', async () => {
  const folder = project({
    'job.ts': COPY,
    in: 'a\n',
    node: `#!/bin/sh\nexec '${process.execPath}' --from-the-future\n`,
  });
  chmodSync(folder.path('node'), 0o755);
  const { report } = await folder.run([...HADOOP, ...UBER, '-D', `maptally.node.path=${folder.path('node')}`]);
  expect(report.error).toMatchObject({ code: 'NO_NODE', advice: expect.stringContaining('20.19') });
});

test("a container keeps within YARN's default limit on virtual memory", async () => {
  const job = jobFile(`input: csv(), map(row, ctx) { ctx.emit(row.get('name'), 1); }, reduce: sum()`);
  const { report, output } = await project({ 'job.ts': job, in: 'name,age\né,1\n' }).run(HADOOP);
  expect(output).toBe('é\t1\n');
  for (const phase of ['MAP', 'REDUCE']) {
    // With room for a heap that is full.
    expect(total(report, `${phase}_VIRTUAL_MEMORY_BYTES_MAX`) / 2 ** 20 + 752).toBeLessThan(2.1 * 1536);
  }
});

test('Node.js comes from an archive, the client from HADOOP_HOME, input from a pipe, and rejects go where asked', async () => {
  const folder = project({
    'job.ts': jobFile(
      `map(line, ctx) { line === 'bad' ? ctx.reject(ctx.counter('A', 'b')) : ctx.emit(process.env.SHIPPED); }`,
    ),
    'node-v20/bin/node': `#!/bin/sh\nSHIPPED=yes exec '${process.execPath}' "$@"\n`,
  });
  chmodSync(folder.path('node-v20/bin/node'), 0o755);
  execFileSync('tar', ['czf', 'node.tar.gz', 'node-v20'], { cwd: folder.path() });
  const flags = [...HADOOP, ...UBER, '-D', 'maptally.node.archive=node.tar.gz', '--rejects', 'kept'];
  const { output, report, stderr } = await folder.run(flags, {
    input: ['-'],
    stdin: 'a\nbad\n',
    env: { PATH: '/usr/bin:/bin' },
  });
  expect(output, stderr).toBe('yes\n');
  const [file] = readdirSync(report.rejects.folder);
  expect(statSync(folder.path('kept', report.id, file)).mode & 0o777).toBe(0o600);
});

test.each([
  ['mapreduce.map.memory.mb is the size of a container', COPY, ['-D', 'mapreduce.map.memory.mb=512']],
  ['job.ts uses import.meta', jobFile('map(line, ctx) { ctx.emit(import.meta.url); }'), []],
  ['mapreduce.framework.name is "local"', COPY, ['-D', 'mapreduce.framework.name=local']],
  ['cannot be published in one step', COPY, ['-o', 's3a://bucket/out']],
])('refuses before submission: %s', async (message, job, flags) => {
  const { status, stderr } = await project({ 'job.ts': job, in: 'a\n' }).run([...HADOOP, ...flags]);
  expect(stderr).toContain(message);
  expect(status).toBe(2);
});

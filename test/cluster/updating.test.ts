import { rmSync } from 'node:fs';
import { devNull } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { parseExactJson } from '../../src/base/text/exact-json.js';
import { descendants } from '../../src/run/files/publishing/output.js';
import { bucketProject } from '../s3/bucket.js';
import { startServer } from '../s3/server.js';
import { jobFile, project, total } from '../support/project.js';
import { deliver, fullRun, inputsOf, linesIn, NIGHTS, recordsOf, resultOf } from '../support/update-nights.js';
import { UPDATE_SUBJECTS } from '../support/update-subjects.js';
import { HADOOP, hdfsFolder, statusOf, UBER } from './support.js';

const ON_CLUSTER = [...HADOOP, ...UBER];

function onHdfs(job) {
  const folder = project({ 'job.ts': job });
  const hdfs = hdfsFolder(folder);
  /** What `look` gives for each part of the output. */
  async function parts(look = (name) => hdfs.read(`out/${name}`)) {
    const all = {};
    if (await hdfs.files.stat(hdfs.web('out')))
      for await (const { name } of descendants(hdfs.files, hdfs.web('out')))
        if (/(^|\/)part-/.test(name)) all[name] = await look(name);
    return all;
  }
  const run = async (...args) => parseExactJson((await folder.cli('run', 'job.ts', ...args, '--json')).stdout);
  return { folder, hdfs, parts, run };
}

// A history may change engines. `web` is the embedded one, over WebHDFS.
test.each([
  ['map-only job', ['web', 'hadoop'], 'out/_kept'],
  ['aggregate', ['hadoop', 'web'], 'private'],
  ['pipeline', ['web', 'hadoop'], 'out/_kept'],
])('a %s on HDFS, run by %j with its results in %s, stays that of a full run', async (kind, engines, kept) => {
  const { folder, hdfs, parts, run } = onHdfs(UPDATE_SUBJECTS[kind]);
  const identities = async () =>
    Object.values(await parts(async (name) => [name + (await hdfs.read(`out/${name}`)), await idOf(name)]));
  const idOf = async (name) => (await statusOf(`${hdfs.root}/out/${name}`)).fileId;
  for (const [at, night] of NIGHTS.entries()) {
    const [url, engine] = engines[at] === 'web' ? [hdfs.web, []] : [hdfs.url, ON_CLUSTER];
    const forget = await deliver(night, { ...hdfs, url, remove: (name) => hdfs.files.remove(hdfs.web(name)) });
    const before = new Map(await identities());
    const keep = kept === 'private' ? ['--keep', url(kept)] : [];
    const report = await run(...inputsOf(kind, url('in')), '-o', url('out'), '--update', ...keep, ...forget, ...engine);
    expect(resultOf(report, await parts())).toEqual(await fullRun(folder, kind, night));
    expect(total({ counters: report.added }, 'RECORDS_READ')).toBe(recordsOf(night));
    for (const [part, id] of await identities()) expect([part, id]).toEqual([part, before.get(part) ?? id]);
    const { folder: inKeep } = JSON.parse(await hdfs.read(`out/_updates/0000${at}/update.json`));
    const own = inKeep ? `${kept}/${inKeep}` : kept;
    const sizes = (await hdfs.files.list(hdfs.web(own))).map(({ entry }) => entry().bytes);
    expect({
      mode: (await statusOf(`${hdfs.root}/${own}`)).permission,
      keptBytes: sizes.reduce((all, bytes) => all + bytes),
      hidden: (await hdfs.names()).filter((name) => name.startsWith('.')),
    }).toEqual({ mode: '700', keptBytes: report.update.keptBytes, hidden: [] });
  }
});

test('the cluster takes over a local output, and a night without work for it submits no job', async () => {
  const kind = 'reduce function';
  const folder = project({ 'job.ts': UPDATE_SUBJECTS[kind] });
  const store = { write: folder.write, url: (name) => name, remove: (name) => rmSync(folder.path(name)) };
  const update = async (...flags) =>
    parseExactJson((await folder.cli('run', 'job.ts', 'in', '--update', '--json', ...flags)).stdout);
  for (const night of NIGHTS) {
    const report = await update('-o', 'out', ...(await deliver(night, store)), ...(night.gone ? ON_CLUSTER : []));
    expect(resultOf(report, { 'part-r-00000': folder.parts()[0] })).toEqual(await fullRun(folder, kind, night));
    // The reducer has rejected its one value on the first night.
    if (night.gone) expect([report.rejects.records, report.rejectedBefore]).toEqual([1, 1]);
  }

  folder.write('job.ts', UPDATE_SUBJECTS['map-only job']);
  const first = await update('-o', 'rows');
  expect(await update('-o', 'rows', ...HADOOP)).toEqual(
    expect.objectContaining({ state: 'SUCCEEDED', nothingNew: true, distributions: first.distributions }),
  );
  expect(parseExactJson((await folder.cli('show', 'last', '--json')).stdout).clusterJob).toBeUndefined();
});

test('the cluster updates an output on S3', async () => {
  const kind = 'join';
  const { stop, ...server } = await startServer();
  onTestFinished(stop);
  const { folder, sdk, name, put, url, run, below, pending } = await bucketProject(
    {},
    { 'job.ts': UPDATE_SUBJECTS[kind] },
    server,
  );
  const { accessKeyId, secretAccessKey } = server.credentials;
  folder.write('nodes', `[default]\naws_access_key_id = ${accessKeyId}\naws_secret_access_key = ${secretAccessKey}`);
  const variables = `AWS_SHARED_CREDENTIALS_FILE=${folder.path('nodes')},AWS_CONFIG_FILE=${devNull},AWS_EC2_METADATA_DISABLED=true`;
  const settings = ['mapreduce.map', 'mapreduce.reduce', 'yarn.app.mapreduce.am'];
  const onCluster = [...ON_CLUSTER, ...settings.flatMap((each) => ['-D', `${each}.env=${variables}`])];
  for (const night of NIGHTS) {
    const forget = await deliver(night, { write: put, url, remove: (Key) => sdk.deleteObject({ Bucket: name, Key }) });
    const { report } = await run(['--update', ...forget, ...(night.gone ? onCluster : [])], {
      input: inputsOf(kind, url('in')),
    });
    expect(resultOf(report, await below())).toEqual(await fullRun(folder, kind, night));
  }
  expect(await pending()).toEqual([]);
});

test('--overwrite-partitions on HDFS replaces only the partitions that it writes', async () => {
  const { folder, hdfs, parts, run } = onHdfs(
    jobFile(
      "input: csv(), output: jsonl({ partitionBy: ['day'] }), map: (row, ctx) => ctx.emit({ day: row.get('day'), n: row.get('n') })",
    ),
  );
  const inputs = { 'in/a': '1,a\n2,b\n', 'in/b': '2,c\n10,d\n', one: '1,e\n', two: '2,f\n3,g\n' };
  for (const [name, text] of Object.entries(inputs)) folder.write(name, `day,n\n${text}`);
  await run('in', '-o', hdfs.web('out'));
  // Reruns of two days may overlap.
  await Promise.all([
    run('one', '-o', hdfs.web('out'), '--overwrite-partitions'),
    run('two', '-o', hdfs.url('out'), '--overwrite-partitions', ...ON_CLUSTER),
  ]);
  expect(linesIn(await parts())).toEqual(['day=1 {"n":"e"}', 'day=10 {"n":"d"}', 'day=2 {"n":"f"}', 'day=3 {"n":"g"}']);
});

test('of two updates on HDFS at once, one wins and the output stays true', async () => {
  const { folder, hdfs, parts, run } = onHdfs(
    jobFile(
      `map: (line, ctx) => ctx.emit(line, 1),
      async reduce(line, ones, ctx) {
        const all = [...ones].length;
        if (line === 'race') fs.appendFileSync('arrived', '.');
        while (line === 'race' && fs.statSync('arrived').size < 2) await new Promise((go) => setTimeout(go, 10));
        ctx.emit(line, all);
      }`,
      "import fs from 'node:fs';",
    ),
  );
  const update = () => run('in', '-o', hdfs.web('out'), '--update');
  folder.write('in/a', 'calm\n');
  await update();
  folder.write('in/b', 'calm\nrace\n');
  const errors = (await Promise.all([update(), update()])).map(({ error }) => error?.code);
  expect(errors.sort()).toEqual(['OUTPUT_TAKEN', undefined]);
  expect((await update()).nothingNew).toBe(true);
  expect(await parts()).toEqual({ 'part-r-00000': 'calm\t2\nrace\t1\n' });
});

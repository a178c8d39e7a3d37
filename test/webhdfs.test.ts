import { rmSync } from 'node:fs';
import { userInfo } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { WebHdfs } from '../src/hadoop/webhdfs/webhdfs.js';
import { FileSystems } from '../src/run/files/file-systems.js';
import { RenameCommitter } from '../src/run/files/publishing/rename-committer.js';
import { type Call, hangUp, mockHdfs, refuse } from './support/mock-hdfs.js';
import { jobFile, project } from './support/project.js';

vi.mock('node:os', { spy: true });

const QUICK = { firstMs: 1, longestMs: 5, inAllMs: 50_000 };

async function setUp(waits = QUICK, signal?: AbortSignal) {
  const hdfs = await mockHdfs();
  hdfs.write('in', 'content');
  /** Deals with the next `times` calls that `matches` picks. */
  function fail(times: number, matches: (call: Call) => boolean, how: (call: Call) => unknown): void {
    let left = times;
    hdfs.intercept = (call) => matches(call) && left-- > 0 && how(call);
  }
  return { hdfs, fail, files: new WebHdfs(signal, waits) };
}

describe('publishing', () => {
  async function staged(overwrite = false) {
    const { hdfs, fail, files } = await setUp();
    const committer = new RenameCommitter(new FileSystems(), files, hdfs.url('out'), {
      overwrite,
      scratch: project().path(),
    });
    await committer.prepare();
    const part = `${committer.staging.slice(hdfs.url('').length)}/0`;
    hdfs.write(part, 'ours');
    const publish = () =>
      committer.publish([{ path: hdfs.url(part), name: 'part-r-00000' }], []).finally(() => committer.discard());
    return { hdfs, fail, part, publish };
  }
  const isRename = ({ op }: Call): boolean => op === 'RENAME';
  const isLastRename = (call: Call): boolean => isRename(call) && call.path.endsWith('/new/out');

  test.each(['before', 'during'])('stops at a part that is lost %s its rename', async (when) => {
    const { hdfs, fail, part, publish } = await staged();
    if (when === 'before') rmSync(hdfs.path(part));
    else fail(1, isRename, () => rmSync(hdfs.path(part)));
    await expect(publish()).rejects.toThrow(/does not exist|refused to move/);
    expect(hdfs.names()).toEqual(['in']);
  });

  test('leaves nothing inside an output that appears at the last moment', async () => {
    const { hdfs, fail, publish } = await staged();
    fail(1, isLastRename, () => hdfs.write('out/theirs', ''));
    await expect(publish()).rejects.toThrow('Something else wrote to');
    expect([hdfs.names(), hdfs.names('out')]).toEqual([['in', 'out'], ['theirs']]);
  });

  test('puts the old output back if the new one cannot take its place', async () => {
    const { hdfs, fail, publish } = await staged(true);
    for (const name of ['_SUCCESS', 'part-r-00000']) hdfs.write(`out/${name}`, 'old');
    fail(1, isLastRename, ({ response }) => response.end('{"boolean":false}'));
    await expect(publish()).rejects.toThrow('refused to move');
    expect([hdfs.names(), hdfs.read('out/part-r-00000')]).toEqual([['in', 'out'], 'old']);
  });

  test('replaces an output though the first answer to every request is lost', async () => {
    const { hdfs, publish } = await staged(true);
    for (const name of ['_SUCCESS', 'part-r-00007']) hdfs.write(`out/${name}`, 'old');
    const seen = new Set<string>();
    hdfs.intercept = (call) => {
      const id = call.op + call.path;
      if (seen.has(id) || (call.op === 'CREATE' && !call.hasData)) return false;
      seen.add(id);
      if (!/STATUS/.test(call.op)) call.perform();
      return hangUp(call);
    };
    await publish();
    expect([hdfs.names(), hdfs.names('out'), hdfs.read('out/part-r-00000')]).toEqual([
      ['in', 'out'],
      ['_SUCCESS', 'part-r-00000'],
      'ours',
    ]);
  });
});

test('a rename never lands inside its target, or in the place of a missing folder', async () => {
  const { hdfs, files } = await setUp();
  hdfs.write('taken/a', '');
  await expect(files.rename(hdfs.url('in'), hdfs.url('taken'))).rejects.toThrow('already exists');
  await expect(files.rename(hdfs.url('in'), hdfs.url('none/in'))).rejects.toThrow('folder does not exist');
  expect([hdfs.names(), hdfs.names('taken')]).toEqual([['in', 'taken'], ['a']]);
});

test('an answer of false is a failure', async () => {
  const { hdfs, files } = await setUp();
  hdfs.intercept = ({ op, response }) => op !== 'GETFILESTATUS' && response.end('{"boolean":false}');
  await expect(files.makeFolder(hdfs.url('a'))).rejects.toThrow('has not made');
  await expect(files.remove(hdfs.url('in'))).rejects.toThrow('has not removed');
  await files.remove(hdfs.url('none'));
});

test.each<[string, (call: Call) => unknown]>([
  ['a closed connection', hangUp],
  ['a NameNode that is starting', ({ response }) => refuse(response, 403, 'RetriableException')],
  ['safe mode', ({ response }) => refuse(response, 403, 'SafeModeException')],
  ['HttpFS without its NameNode', ({ response }) => refuse(response, 500, 'ConnectException')],
  ['a NameNode without DataNodes', ({ response }) => refuse(response, 403, 'IOException', 'Failed to find datanode')],
  ["a gateway's page", ({ response }) => response.writeHead(503).end('<html>')],
  ['half an answer', (call) => [call.response.writeHead(200, { 'content-length': 7 }).write('c', () => hangUp(call))]],
])('every kind of request outlasts %s', async (_name, how) => {
  const { hdfs, fail, files } = await setUp();
  const afterFailures = <T>(action: () => Promise<T>): Promise<T> => {
    fail(3, ({ op, hasData }) => hasData || !['OPEN', 'CREATE'].includes(op), how);
    return action();
  };
  expect(await afterFailures(() => files.stat(hdfs.url('in')))).toMatchObject({ bytes: 7 });
  expect(String(await afterFailures(() => files.read(hdfs.url('in'), 1, 3)))).toBe('ont');
  await afterFailures(() => files.download(hdfs.url('in'), hdfs.path('fetched')));
  await afterFailures(() => files.upload(hdfs.path('fetched'), hdfs.url('sent')));
  expect(await afterFailures(() => files.list(hdfs.url('')))).toHaveLength(3);
  expect(hdfs.read('sent')).toBe('content');
});

test('a refusal that will not pass is not repeated', async () => {
  const { hdfs, files } = await setUp();
  hdfs.intercept = ({ response }) => refuse(response, 500, 'AccessControlException', 'Permission denied\n\tat Java');
  await expect(files.stat(hdfs.url('in'))).rejects.toThrow(/: Permission denied\.$/);
  expect(hdfs.calls).toHaveLength(1);
});

test('an upload replaces a file, and a try that arrives late cannot replace the upload', async () => {
  const { hdfs, fail, files } = await setUp();
  hdfs.write('sent', 'old');
  await files.upload(hdfs.path('in'), hdfs.url('sent'));
  fail(1, ({ hasData }) => hasData, hangUp);
  await files.upload(hdfs.path('in'), hdfs.url('again'));
  expect([hdfs.read('sent'), hdfs.read('again')]).toEqual(['content', 'content']);
  expect(hdfs.calls.find(({ path, hasData }) => hasData && path === '/again')!.perform).toThrow('EEXIST');
});

test('a dead DataNode is avoided', async () => {
  const [{ hdfs, files }, dead] = [await setUp(), await mockHdfs()];
  dead.intercept = hangUp;
  hdfs.dataNode = ({ query }) =>
    query.get('excludedatanodes') === '127.0.0.1' ? '' : new URL(dead.url('').replace('webhdfs', 'http')).origin;
  expect(String(await files.read(hdfs.url('in'), 0, 7))).toBe('content');
  expect(dead.calls).toHaveLength(1);
});

test('connections that the server has closed cost no try', async () => {
  const { hdfs, files } = await setUp(QUICK, AbortSignal.abort());
  await Promise.all(Array.from({ length: 8 }, () => files.stat(hdfs.url('in'))));
  hdfs.dropConnections();
  expect(await files.stat(hdfs.url('in'))).toMatchObject({ bytes: 7 });
});

test('waiting ends at its limit or when the run is stopped, and cleaning up does not wait again', async () => {
  const { hdfs, files } = await setUp({ ...QUICK, inAllMs: 30 });
  hdfs.intercept = ({ response }) => refuse(response, 403, 'StandbyException');
  await expect(files.stat(hdfs.url('in'))).rejects.toThrow(/StandbyException \(tried for/);
  hdfs.calls.length = 0;
  await expect(files.remove(hdfs.url('in'))).rejects.toThrow('StandbyException');
  expect(hdfs.calls).toHaveLength(1);

  const stop = new AbortController();
  const waiting = new WebHdfs(stop.signal, { firstMs: 1e6, longestMs: 1e6, inAllMs: 1e7 }).stat(hdfs.url('in'));
  await vi.waitFor(() => expect(hdfs.calls).toHaveLength(2));
  stop.abort();
  await expect(waiting).rejects.toThrow('StandbyException');
});

test('an address that has never answered is refused without waiting', async () => {
  const { hdfs, files } = await setUp({ ...QUICK, inAllMs: 1e7 });
  hdfs.stop();
  await expect(files.qualify(hdfs.url('in'))).rejects.toThrow('ECONNREFUSED');
});

test('a folder is listed through a Router', async () => {
  const { hdfs, files } = await setUp();
  hdfs.intercept = ({ op, response }) =>
    op === 'LISTSTATUS_BATCH' && refuse(response, 400, 'UnsupportedOperationException');
  expect((await files.list(hdfs.url(''))).map(({ entry }) => entry())).toMatchObject([{ path: hdfs.url('in') }]);
});

test('a user without a login name goes unnamed, and is told what to set if the server asks', async () => {
  const { hdfs, files } = await setUp();
  vi.stubEnv('HADOOP_USER_NAME', '');
  vi.mocked(userInfo).mockImplementation(() => {
    throw new Error('uv_os_get_passwd returned ENOENT');
  });
  onTestFinished(() => void [vi.mocked(userInfo).mockRestore(), vi.unstubAllEnvs()]);
  expect(await files.stat(hdfs.url('in'))).toMatchObject({ bytes: 7 });
  expect(hdfs.calls[0]!.query.has('user.name')).toBe(false);
  hdfs.intercept = ({ response }) => response.writeHead(401, { 'www-authenticate': 'PseudoAuth' }).end();
  await expect(files.stat(hdfs.url('in'))).rejects.toThrow('set HADOOP_USER_NAME');
  hdfs.intercept = ({ response }) => response.writeHead(401, { 'www-authenticate': 'Negotiate' }).end();
  await expect(files.stat(hdfs.url('in'))).rejects.toThrow('wants Kerberos');
});

test('a file in an encryption zone is read only if this machine may keep its records', async () => {
  const { hdfs } = await setUp();
  hdfs.write('zone/in', 'content');
  const { run } = project({ 'job.ts': jobFile('map(line, ctx) { ctx.emit(line); }') });
  const input = [hdfs.url('zone')];
  expect(await run([], { input })).toMatchObject({ status: 2, stderr: expect.stringContaining('encryption zone') });
  expect(hdfs.calls.filter(({ op }) => op === 'OPEN')).toEqual([]);
  expect(await run(['-D', 'maptally.encrypted.allow=true'], { input })).toMatchObject({ output: 'content\n' });
});

test('a job loses no attempt to a server that goes away while it reads, writes and publishes', async () => {
  const { hdfs } = await setUp();
  const outages = new Set(['OPEN', 'CREATE', 'RENAME']);
  hdfs.intercept = ({ op }) => {
    if (!outages.delete(op)) return false;
    hdfs.stop();
    return sleep(300).then(hdfs.start);
  };
  const folder = project({ 'job.ts': jobFile('map(line, ctx) { ctx.emit(line); }') });
  const once = ['-D', 'mapreduce.map.maxattempts=1'];
  const { status, stderr } = await folder.cli('run', 'job.ts', hdfs.url('in'), '-o', hdfs.url('out'), ...once);
  expect([status, outages.size], stderr).toEqual([0, 0]);
  expect([hdfs.names(), hdfs.read('out/part-m-00000')]).toEqual([['in', 'out'], 'content\n']);
});

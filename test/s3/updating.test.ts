import { expect, test } from 'vitest';
import { jobFile, total } from '../support/project.js';
import { deliver, fullRun, inputsOf, linesIn, NIGHTS, recordsOf, resultOf } from '../support/update-nights.js';
import { UPDATE_SUBJECTS } from '../support/update-subjects.js';
import { bucketProject, holdBack, killAt } from './bucket.js';

const isPart = (name) => /(^|\/)part-[^/]*$/.test(name);

async function nightly(kind) {
  const bucket = await bucketProject({}, { 'job.ts': UPDATE_SUBJECTS[kind] });
  const { sdk, name, put, url } = bucket;
  const store = { write: put, url, remove: (Key) => sdk.deleteObject({ Bucket: name, Key }) };
  const update = (flags = [], env?) => bucket.start(['--update', ...flags], { input: inputsOf(kind, url('in')), env });
  /** Returns the flags of the night's run, and the result that it must have. */
  const evening = (night) => Promise.all([deliver(night, store), fullRun(bucket.folder, kind, night)]);
  return { ...bucket, update, evening };
}

test.each([
  ['map-only job', 'out/_kept'],
  ['join', 'private'],
  ['pipeline', 'out/_kept'],
])('a %s that keeps its results in %s stays that of a full run', async (kind, kept) => {
  const { update, evening, below, url, proxy, pending } = await nightly(kind);
  const keep = kept === 'private' ? ['--keep', url(kept)] : [];
  for (const night of NIGHTS) {
    const [[flags, whole], before] = [await evening(night), await below()];
    proxy.requests.length = 0;
    const { report } = await update([...keep, ...flags]).ended;
    const after = await below();
    expect(resultOf(report, after)).toEqual(whole);
    expect(total({ counters: report.added }, 'RECORDS_READ')).toBe(recordsOf(night));
    const touched = proxy.requests.filter(({ operation }) => ['begin', 'put', 'delete'].includes(operation));
    const unchanged = Object.keys(before).filter((name) => isPart(name) && before[name] === after[name]);
    expect(unchanged.filter((name) => touched.some(({ key }) => key === `out/${name}`))).toEqual([]);
    const keptBytes = Object.values(await below(kept, 'latin1')).join('').length;
    expect({ keptBytes, pending: await pending() }).toEqual({ keptBytes: report.update.keptBytes, pending: [] });
    expect(Object.keys(after).filter((name) => /^_(?!kept)/.test(name))).toEqual([
      '_SUCCESS',
      `_updates/0000${NIGHTS.indexOf(night)}/update.json`,
    ]);
  }
});

test.each([
  ['among its first parts', 0, ({ operation, key }) => operation === 'complete' && isPart(key)],
  ['among its parts', 1, ({ operation, key }) => operation === 'complete' && key.includes('_kept/')],
  ['while it removes what was kept', 1, ({ operation, key }) => operation === 'delete' && key.includes('_updates/')],
])('an update that is killed %s is made good by the next', async (_, killedNight, fits) => {
  const { update, evening, below, proxy, pending } = await nightly('reduce function');
  for (const night of NIGHTS.slice(0, killedNight)) await update((await evening(night))[0]).ended;
  const [[flags, whole], before] = [await evening(NIGHTS[killedNight]), await below()];
  expect(await killAt(proxy, update(flags), fits)).toBe(true);
  const left = await below();
  if ('_SUCCESS' in left) expect(linesIn(left)).toEqual(linesIn(before));
  const { report } = await update(flags).ended;
  expect(resultOf(report, await below())).toEqual(whole);
  const keptBytes = Object.values(await below('out/_kept', 'latin1')).join('').length;
  expect({ keptBytes, pending: await pending() }).toEqual({ keptBytes: report.update.keptBytes, pending: [] });
});

test('an update that is resumed keeps the results of the maps that it has reused', async () => {
  const { update, evening, below, proxy, folder } = await nightly('aggregate');
  const [, whole] = await evening(NIGHTS[0]);
  await killAt(proxy, update(), ({ key }) => key.endsWith('/manifest'));
  expect((await folder.cli('resume', 'last')).stderr).toContain('It reused 7 of its 7 tasks');
  expect(resultOf((await update().ended).report, await below())).toEqual(whole);
});

test('an update that is killed while it fills the folder of --keep leaves no upload there for good', async () => {
  const { update, evening, below, proxy, pending, url } = await nightly('reduce function');
  const [, whole] = await evening(NIGHTS[0]);
  const keep = ['--keep', url('private')];
  await killAt(proxy, update(keep), ({ operation, key }) => operation === 'complete' && key.startsWith('private/'));
  const { report } = await update(keep).ended;
  expect({ ...resultOf(report, await below()), pending: await pending() }).toEqual({ ...whole, pending: [] });
});

test('of two updates at once, the second is refused', async () => {
  const { update, evening, below, proxy } = await nightly('reduce function');
  const [, whole] = await evening(NIGHTS[0]);
  const held = holdBack(proxy, ({ key }) => key.endsWith('/manifest'));
  const first = update();
  const { release } = await held;
  expect((await update().ended).stderr).toContain('Another run is writing');
  release();
  expect(resultOf((await first.ended).report, await below())).toEqual(whole);
});

test('a job with a mask needs --keep, and then leaves nothing of the hidden field in the bucket', async () => {
  const job = jobFile(
    "input: csv(), mask: ['card'], map: (row, ctx) => ctx.emit(row.get('shop'), row.get('card')), reduce: (shop, cards, ctx) => ctx.emit(shop, new Set(cards).size)",
  );
  const { run, put, below } = await bucketProject({ 'in/a': 'shop,card\nA,4111-1111\n' }, { 'job.ts': job });
  expect((await run(['--update'])).stderr).toContain('Give --keep');
  expect(await below()).toEqual({});
  await run(['--update', '--keep', 'kept']);
  await put('in/b', 'shop,card\nA,4222-2222\nA,4111-1111\n');
  await run(['--update', '--keep', 'kept']);
  const objects = await below();
  expect(Object.keys(objects)).toEqual(['_SUCCESS', '_updates/00001/update.json', 'part-r-00000']);
  expect(objects['part-r-00000']).toBe('A\t2\n');
});

test('--overwrite-partitions replaces only the partitions that it writes, though its driver is killed', async () => {
  const job = jobFile(
    "input: csv(), output: jsonl({ partitionBy: ['day'] }), map: (row, ctx) => ctx.emit({ day: row.get('day'), n: row.get('n') })",
  );
  const { start, below, url, proxy, pending } = await bucketProject(
    { 'in/a': 'day,n\n1,a\n2,b\n', 'in/b': 'day,n\n2,c\n10,d\n', one: 'day,n\n1,e\n', two: 'day,n\n2,f\n3,g\n' },
    { 'job.ts': job },
  );
  const rerun = (name) => start(['--overwrite-partitions'], { input: [url(name)] });
  await rerun('in').ended;
  await killAt(proxy, rerun('two'), ({ operation, key }) => operation === 'delete' && isPart(key));
  expect((await rerun('one').ended).report.error).toBeUndefined();
  expect({ lines: linesIn(await below()), pending: await pending() }).toEqual({
    lines: ['day=1 {"n":"e"}', 'day=10 {"n":"d"}', 'day=2 {"n":"f"}', 'day=3 {"n":"g"}'],
    pending: [],
  });
});

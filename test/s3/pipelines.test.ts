import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseExactJson } from '../../src/base/text/exact-json.js';
import { EXAMPLE_PIPELINES } from '../support/example-pipelines.js';
import { jobFile, project } from '../support/project.js';
import { bucketProject, killAt } from './bucket.js';

const countersOf = ({ counters }) => Object.entries(counters).filter(([group]) => !group.startsWith('org.'));
const partsIn = (objects) => Object.fromEntries(Object.entries(objects).filter(([name]) => name.includes('part-')));

test.each(EXAMPLE_PIPELINES)(
  'the example $name gives on S3 what it gives on the local disk',
  async ({ job, input }) => {
    const local = project({ 'job.ts': job, in: input });
    const { report } = await local.run();
    const parts = local.partNames().map((name) => [name, readFileSync(local.path('out', name), 'base64')]);
    const { run, below, pending } = await bucketProject({ in: input }, { 'job.ts': job });
    expect(countersOf((await run()).report)).toEqual(countersOf(report));
    expect([await below('out', 'base64'), await pending()]).toEqual([
      { ...Object.fromEntries(parts), _SUCCESS: '' },
      [],
    ]);
  },
);

test.each([
  ['before its manifest is saved', ({ operation, key }) => operation === 'put' && key.endsWith('/manifest')],
  ['among its new parts', ({ operation, key }) => operation === 'complete' && key.includes('day=we')],
  ['before its list of inputs', ({ operation, key }) => operation === 'complete' && key.endsWith('inputs.json')],
  ['before _SUCCESS', ({ operation, key }) => operation === 'put' && key.endsWith('_SUCCESS')],
])('an append whose driver is killed %s is resumed, and neither repeats nor loses a file', async (_, moment) => {
  const job = jobFile(`output: jsonl({ partitionBy: ['day'] }), map: (day, ctx) => ctx.emit({ day, n: 1 })`);
  const { run, start, put, below, proxy, folder, pending } = await bucketProject(
    { 'in/1': 'mo\ntu\n' },
    { 'job.ts': job },
  );
  await run(['--append']);
  await put('in/2', 'tu\nwe\n');
  expect(await killAt(proxy, start(['--append']), moment)).toBe(true);
  const resumed = parseExactJson((await folder.cli('resume', 'last', '--json')).stdout);
  expect([resumed.state, resumed.inputs.length, (await run(['--append'])).report.nothingNew]).toEqual([
    'SUCCEEDED',
    1,
    true,
  ]);
  const names = ['mo/part-m-00000', 'tu/part-m-00000', 'tu/part-m-00001', 'we/part-m-00001'];
  expect([partsIn(await below()), await pending()]).toEqual([
    Object.fromEntries(names.map((name) => [`day=${name}`, '{"n":1}\n'])),
    [],
  ]);
});

import { expect, test } from 'vitest';
import { button, card, expectText, link, useBrowser } from '../browser/browser.js';
import { WATCHED_FILES, WATCHED_OUTPUT, watchKillAndResume } from '../browser/watched-pipeline.js';
import { jobFile, project } from '../support/project.js';
import { startUi } from '../support/ui.js';
import { applicationOf, eventually, fromHistoryServer, HADOOP, hdfsFolder, UBER } from './support.js';

const open = useBrowser();

test('a run on the cluster is watched and killed from its page, and its rejects are read masked until it is pruned', async () => {
  const site = project({
    'job.ts': jobFile(`name: 'watched', input: csv({ header: true }), mask: ['email'], reduce: sum(),
      map(row, ctx) {
        if (row.get('n') === '') return ctx.reject(ctx.counter('Bad', 'EMPTY'));
        ctx.emit('all', 1);
      },
      async afterReduce(ctx) {
        ctx.status('began');
        ctx.status('waiting for ever');
        console.log('last words');
        await new Promise(() => {});
      }`),
    in: 'email,n\nsecret@a.org,\nb@b.org,1\n',
  });
  const running = site.run([...HADOOP, ...UBER]);
  const ui = await startUi(site);
  const page = await open(ui.address);
  page.setDefaultTimeout(120_000);
  for (const name of ['watched', 'Tasks 2', 'Reduce 0']) await link(page, name).click();
  await expectText(page.getByRole('main')).toMatch(/Provisional.*Status waiting for ever.*Log last words/);
  await button(page, 'Kill job').click();
  await button(page, 'Kill it').click();
  const { report } = await running;
  await eventually(async () => expect((await applicationOf(report)).finalStatus).toBe('KILLED'));
  await link(page, 'Overview').click();
  await expectText(card(page, 'Verdict')).toMatch(/was killed.*Nothing was published/);

  await link(page, 'Rejects 1').click();
  await expectText(page.getByRole('main')).toContain('line 2, byte 8 Bad.EMPTY ***,');
  await site.cli('prune', '--keep', '0');
  await expectText(page.getByRole('main')).toContain('It may have been pruned');
  const folder = report.rejects.folder.replace(/^hdfs:\/\/[^/]*/, process.env.MAPTALLY_CLUSTER_WEBHDFS);
  expect(await hdfsFolder(site).files.stat(folder)).toBeUndefined();
});

test('a pipeline on the cluster is watched, killed and resumed in a browser', async () => {
  const site = project(WATCHED_FILES);
  const hdfs = hdfsFolder(site);
  await watchKillAndResume(open, site, {
    flags: ['-o', hdfs.url('out'), ...HADOOP, ...UBER],
    isPublished: async () => Boolean(await hdfs.files.stat(hdfs.web('out/_SUCCESS'))),
  });
  expect({ part: await hdfs.read('out/part-r-00000'), left: site.leftovers() }).toEqual({
    part: WATCHED_OUTPUT,
    left: [],
  });
});

/** Each value under its path, with the items of a list under their names, so that their order does not count. */
function fieldsOf(value, path = '') {
  if (typeof value !== 'object' || value === null) return [[path, value]];
  return Object.entries(value).flatMap(([key, item]) =>
    fieldsOf(item, `${path}/${Array.isArray(value) ? (item.id ?? item.name ?? item.counterGroupName ?? key) : key}`),
  );
}

/** What the manual lists as left out, and as different. */
const NOT_RECORDED = /\/(rack|assignedContainerId|acls\/.*)$/;
const DIFFERENT =
  /\/(submitTime|nodeHttpAddress|(task|task_\w+)\/status|avg(Shuffle|Merge|Reduce)Time|(shuffle|merge)FinishTime|elapsed(Shuffle|Merge|Reduce)Time)$/;

test("an imported job is shown, and our REST answers are the JobHistory Server's, field by field", async () => {
  const source = project({
    'job.ts': jobFile(`map(line, ctx) { ctx.counter('Fruit', line).increment(); ctx.emit(line, 1); }, reduce: sum()`),
    in: 'fig\nfig\n',
  });
  const { report } = await source.run([...HADOOP, ...UBER]);
  const { id } = report.clusterJob;
  const { tasks } = await fromHistoryServer(report, 'tasks');
  const site = project();
  const [ui] = await Promise.all([
    startUi(site),
    site.cli('import', process.env.MAPTALLY_CLUSTER_HISTORY_SERVER, '--job', id),
  ]);

  const ofTasks = tasks.task.flatMap((task) =>
    ['', '/counters', '/attempts', `/attempts/${task.successfulAttempt}/counters`].map(
      (part) => `tasks/${task.id}${part}`,
    ),
  );
  const differences = [];
  for (const path of ['', 'counters', 'tasks', ...ofTasks]) {
    const ours = new Map(fieldsOf(await ui.json(`/ws/v1/history/mapreduce/jobs/${id}/${path}`)));
    const theirs = new Map(fieldsOf(await fromHistoryServer(report, path)));
    for (const field of new Set([...theirs.keys(), ...ours.keys()])) {
      const isExcused = ours.has(field) ? DIFFERENT.test(field) : NOT_RECORDED.test(field);
      if (ours.get(field) !== theirs.get(field) && !isExcused)
        differences.push(`${field}: ${ours.get(field)}, not ${theirs.get(field)}`);
    }
  }
  expect(differences).toEqual([]);

  const page = await open(`${ui.origin}/jobs/${id}?token=${ui.token}`);
  await expectText(page.getByRole('main')).toMatch(
    /Imported from a JobHistory Server.*The job succeeded.*Fruit fig 2 0 2/,
  );
});

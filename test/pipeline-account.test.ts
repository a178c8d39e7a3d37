import { expect, onTestFinished, test } from 'vitest';
import { compareRuns } from '../src/tracker/analysis/compare-runs.js';
import { stepLines } from '../src/tracker/console/steps-text.js';
import { History } from '../src/tracker/history/history.js';
import { quarantinedRecords } from '../src/tracker/quarantine/quarantine.js';
import { jobFile, NO_UBER, pipelineFile, project, splitSize, total, until } from './support/project.js';

function historyOf(site) {
  const history = new History(site.path('.home'));
  onTestFinished(() => history.close());
  return history;
}

test('a pipeline knows the files that its steps name, and shows no temporary path', async () => {
  const site = project({
    'job.ts': pipelineFile(
      `name: 'load', steps: { copy, odd }, async run({ step, input, publish }) {
        const all = await step('copy', { input: [...input, 'more'] });
        publish(await step('odd', { input: all, files: { rates: 'rates', all } }));
      }`,
      `const copy = defineJob({ map: (line, ctx) => ctx.emit(line) });
      const odd = defineJob({ map: (line, ctx) => (line % 2 ? ctx.reject(ctx.counter('Bad', 'ODD'), ctx.source.file) : ctx.emit(line)) });`,
    ),
    ...{ in: '1\n2\n', more: '4\n', rates: 'a\nb\n' },
  });
  const first = (await site.run()).report;
  site.write('rates', 'a\n');
  const second = (await site.run()).report;
  const history = historyOf(site);
  const changed = (...runs) => compareRuns(...runs.map((run) => history.resolve(run))).inputs.map(({ name }) => name);
  expect({
    inputs: first.inputs.map(({ path, namedBy }) => [path, namedBy]),
    ofPipeline: changed(first.id, second.id),
    ofLaterStep: changed(`${first.id}/odd`, `${second.id}/odd`),
    listed: history.list().map(({ recordsRead, steps }) => [recordsRead, steps.total]),
    found: [first.steps[1].id, 'odd', 'load'].map((search) => history.list({ search }).map(({ name }) => name)),
  }).toEqual({
    inputs: [
      [site.path('in'), undefined],
      [site.path('more'), 'copy'],
    ],
    ofPipeline: [site.path('rates')],
    ofLaterStep: [site.path('rates')],
    listed: Array(2).fill([3, 2]),
    found: [['load › odd'], ['load › odd', 'load › odd'], ['load', 'load']],
  });
  expect(JSON.stringify([second, history.resolve('last/odd')]).match(/\.tmp\/[^"]*/g)).toBeNull();
  expect((await site.cli('rejects', 'last')).stdout).toBe(
    'Bad.ODD ((step copy)/part-m-00000) at (step copy)/part-m-00000, line 1, byte 0: 1\n',
  );
});

test("a pipeline whose driver dies counts its step's finished maps, and nothing as written", async () => {
  const site = project({
    'job.ts': pipelineFile(
      `steps: { hang }, async run({ step, input, publish }) { publish(await step('hang', { input })); }`,
      `const hang = defineJob({ reduce: sum(), map(line, ctx) {
        ctx.counter('Lines', 'SEEN').increment();
        return line === 'hang' ? new Promise(() => setInterval(() => {}, 99)) : ctx.emit(line, 1);
      } });`,
    ),
    ...{ 'in/1': 'a\nb\n', 'in/2': 'c\nhang\n' },
  });
  const running = site.start(['run', 'job.ts', 'in', '-o', 'out']);
  const history = historyOf(site);
  await until(() => history.list()[0]?.recordsRead === 3);
  expect(stepLines(history.resolve('last'))[1]).toMatch(/^hang +RUNNING +3 +0 +0 /);
  running.child.kill('SIGKILL');
  await running.ended;
  const report = history.resolve('last');
  expect({ seen: total(report, 'SEEN'), samples: report.samples.Lines.SEEN.length }).toEqual({ seen: 2, samples: 2 });
  expect(stepLines(report)[1]).toMatch(/^hang +FAILED +2 +0 +0 /);
});

test('resume takes up the maps that were waiting for an earlier split, and repeats one that began inside a cell', async () => {
  // The third split starts inside the quoted cell, whose lines look like rows.
  const rows = (from, count) => Array.from({ length: count }, (_, n) => `${from + n},x\n`).join('');
  const site = project({
    'job.ts': jobFile(
      `input: csv({ header: true, quotes: true }), reduce: sum(), async map(row, ctx) {
        if (row.get('id') === '100' && !process.env.READY) await new Promise(() => setInterval(() => {}, 99));
        if (row.get('id') === '319') ctx.reject(ctx.counter('Bad', 'LAST'));
        else ctx.emit('rows', 1);
      }`,
    ),
    in: `id,text\n${rows(100, 30)}999,"${rows(200, 30)}"\n${rows(300, 20)}`,
  });
  const flags = [...NO_UBER, ...splitSize(100), '--workers', '2'];
  const running = site.start(['run', 'job.ts', 'in', '-o', 'out', ...flags]);
  const history = historyOf(site);
  const states = () =>
    history
      .resolve('last')
      .tasks?.filter(({ split }) => split)
      .map(({ state }) => state) ?? [];
  await until(() => history.count() > 0 && states().filter((state) => state === 'WAITING').length === 4);
  running.child.kill('SIGTERM');
  await running.ended;
  await site.start(['resume', 'last'], { env: { READY: '1' } }).ended;
  const attempts = history
    .resolve('last')
    .tasks.map(({ attempts }) =>
      attempts.map(({ reused, killedFor }) => killedFor ?? (reused ? 'reused' : 'ran')).join(),
    );
  expect({ output: site.parts(), third: attempts[2], last: attempts[4] }).toEqual({
    output: ['rows\t50\n'],
    third: 'wrong-start,ran',
    last: 'reused',
  });
  expect([...quarantinedRecords(history.resolve('last'))].map(({ line }) => line)).toEqual([82]);
});

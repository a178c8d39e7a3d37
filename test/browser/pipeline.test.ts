import { expect, it } from 'vitest';
import { pipelineFile, project } from '../support/project.js';
import { startUi } from '../support/ui.js';
import { card, expectText, link, row, useBrowser } from './browser.js';
import { WATCHED_FILES, WATCHED_OUTPUT, watchKillAndResume } from './watched-pipeline.js';

const open = useBrowser();

it("leads from a pipeline's steps to a step's page, its rejects and its failed attempt", async () => {
  const site = project({
    'job.ts': pipelineFile(
      `name: 'load', steps: { clean, fail }, async run({ step, input }) { await step('fail', { input: await step('clean', { input }) }); }`,
      `const clean = defineJob({ map: (line, ctx) => (line ? ctx.emit(line) : ctx.reject({ group: 'Bad', name: 'EMPTY' })) });
      const fail = defineJob({ map() { throw new Error('no'); } });`,
    ),
    in: 'a\n\nb\n',
  });
  const { report } = await site.run(['-D', 'mapreduce.map.maxattempts=1']);
  const page = await open((await startUi(site)).address);
  await link(page, 'load').click();
  await expectText(card(page, 'Steps')).toMatch(
    /Incomplete.*clean files 3 read 1 to the rejects 2 written.*fail Failed 2 records from clean/,
  );
  await expectText(card(page, 'Verdict')).toContain(`maptally resume ${report.id}`);
  await link(page, 'See the attempt and its log').click();
  await expectText(page.getByRole('heading', { level: 1 })).toBe('load › fail');
  await link(page, 'A step of this pipeline').click();
  await link(page, '1 to the rejects').click();
  await expectText(page.getByRole('main')).toMatch(/line 2.*Bad.*EMPTY/);
  expect(page.url()).toContain(report.steps[0].id);
});

it('compares a pipeline by all files that its steps read, and finds a step by its id or its name', async () => {
  const site = project({
    'job.ts': pipelineFile(
      `name: 'load', steps: { clean, copy }, async run({ step, input, publish }) {
        publish(await step('copy', { input: await step('clean', { input, files: { rates: 'rates' } }) }));
      }`,
      `const clean = defineJob({ map: (line, ctx) => (line ? ctx.emit(line) : ctx.reject({ group: 'Bad', name: 'EMPTY' })) });
      const copy = defineJob({ map: (line, ctx) => ctx.emit(line) });`,
    ),
    ...{ in: 'a\n\nb\nc\nd\n', rates: '1\n2\n' },
  });
  await site.run();
  const { report: second } = await site.run();
  site.write('rates', '1\n');
  const { report: third } = await site.run();
  const ui = await startUi(site);
  const page = await open(ui.address);
  await expectText(row(page, third.id)).toMatch(/Pipeline.* 5 20%/);
  await page.getByRole('searchbox').fill(second.steps[1].id);
  await link(page, 'load › copy').click();
  await link(page, 'Compare with previous').click();
  await expectText(card(page, 'What changed')).toContain('Inputs The same');

  await page.goto(`${ui.origin}/jobs/${third.id}/copy/setup`);
  await expectText(card(page, 'Inputs')).toContain('(step clean)/part-m-00000');
  await link(page, 'A step of this pipeline').click();
  await link(page, 'Setup').click();
  await expectText(card(page, 'Inputs')).toContain('rates Side file rates Named by clean');
  await link(page, 'Compare with previous').click();
  await expectText(card(page, 'What changed')).toMatch(/Inputs Changed.*rates.*4 B.*2 B/);
  await page.goto(`${ui.origin}/jobs/${third.id}/claen`);
  await expectText(page.getByRole('main')).toContain('has run no step "claen"');
});

it('says why a step was stopped when another failed', async () => {
  const site = project({
    'job.ts': pipelineFile(
      `name: 'load', steps: { hang, fail }, run: ({ step, input }) => Promise.all([step('hang', { input }), step('fail', { input })])`,
      `import fs from 'node:fs';
      const hang = defineJob({ map() { fs.writeFileSync('began', ''); for (;;); } });
      const fail = defineJob({ map() { while (!fs.existsSync('began')); throw new Error('no'); } });`,
    ),
    in: 'a\n',
  });
  await site.run(['--workers', '2', '-D', 'mapreduce.map.maxattempts=1']);
  const page = await open((await startUi(site)).address);
  await link(page, 'load').click();
  await expectText(card(page, 'Steps')).toMatch(/hang Killed files It was stopped because the step fail failed/);
  await link(page, 'hang').click();
  await expectText(card(page, 'Verdict')).toContain('It was stopped because the step fail failed.');
  await link(page, 'See the step fail').click();
  await expectText(page.getByRole('heading', { level: 1 })).toBe('load › fail');
});

it('follows a pipeline through both phases of a step, a kill and its resumption', async () => {
  const site = project(WATCHED_FILES);
  await watchKillAndResume(open, site, { flags: ['-o', 'out'], isPublished: () => site.exists('out') });
  expect(site.parts()).toEqual([WATCHED_OUTPUT]);
});

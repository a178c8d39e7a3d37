import { rmSync } from 'node:fs';
import { expect, it } from 'vitest';
import { jobFile, NO_UBER, pipelineFile, project, until } from '../support/project.js';
import { startUi } from '../support/ui.js';
import { card, expectText, link, row, useBrowser } from './browser.js';

const open = useBrowser();

it('tells a failed run and its resumption as one story', async () => {
  const site = project({
    'job.ts': jobFile(
      `name: 'load', reduce: count(), map(line, ctx) { console.log('saw', line); ctx.emit(line); },
      beforeReduce() { if (existsSync('down')) throw new Error('down'); while (existsSync('slow')); }`,
      "import { existsSync } from 'node:fs';",
    ),
    ...{ in: 'a\n', down: '', slow: '' },
  });
  const { report: first } = await site.run([...NO_UBER, '-D', 'mapreduce.reduce.maxattempts=1']);
  const page = await open((await startUi(site)).address);
  await link(page, 'load').click();
  const verdict = card(page, 'Verdict');
  await expectText(verdict).toContain(`maptally resume ${first.id}`);
  rmSync(site.path('down'));
  const { ended } = site.start(['resume', 'last']);
  await expectText(verdict).toMatch(/Resumed as job_\w+, which is running/);
  await expectText(verdict).not.toContain('maptally resume');
  rmSync(site.path('slow'));
  await ended;
  await expectText(verdict).toMatch(/Resumed as job_\w+, which succeeded/);
  await verdict.getByRole('link', { name: /^job_/ }).click();
  await expectText(verdict).toContain(`Resumes ${first.id}. It reused 1 of its 2 tasks`);
  await page.getByRole('link', { name: /^Tasks/ }).click();
  await expectText(row(page, 'Map 0')).toContain('Reused');
  await link(page, 'Map 0').click();
  await expectText(card(page, 'Log')).toContain('saw a');
  await link(page, 'the attempt that did the work').click();
  await until(() => page.url().includes(`/jobs/${first.id}/attempts/`));
  await link(page, 'All its runs').click();
  await expectText(row(page, first.id)).toContain('Failed Resumed with success');
});

it("offers one id for a pipeline's drift, and nothing once it is accepted and resumed", async () => {
  const site = project({
    'job.ts': pipelineFile(
      `name: 'load', steps: { copy }, checks: ['drift(RECORDS_READ) < 50%'],
      async run({ step, input, publish }) { publish(await step('copy', { input: await step('copy', { input }) })); }`,
      'const copy = defineJob({ map: (line, ctx) => ctx.emit(line) });',
    ),
    in: 'a\n',
  });
  await site.run();
  await site.run();
  site.write('in', 'a\n'.repeat(200));
  const { id } = (await site.run()).report;
  const page = await open((await startUi(site)).address);
  await row(page, id).getByRole('link').first().click();
  const verdict = card(page, 'Verdict');
  await expectText(verdict).toContain('Sharp change');
  expect(new Set((await verdict.innerText()).match(/(?<=maptally (accept|resume) )\w+/g))).toEqual(new Set([id]));
  await site.cli('accept', id);
  await expectText(verdict).toContain('It has been accepted as the new level, so go on with');
  await expectText(verdict).not.toContain('maptally accept');
  expect(JSON.parse((await site.cli('resume', id, '--json')).stdout).findings).toEqual([]);
  await verdict.getByRole('link', { name: /^job_/ }).click();
  await expectText(verdict).toContain('It reused 2 of its 2 steps');
  await link(page, 'copy').click();
  await expectText(verdict).toMatch(/Reused from job_\w+\. This step did not run again/);
});

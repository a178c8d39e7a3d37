import { expect } from 'vitest';
import { pipelineFile } from '../support/project.js';
import { startUi } from '../support/ui.js';
import { button, card, expectText, link, row } from './browser.js';

// One story, which is told on each engine and for each kind of output.

/** Each step rejects a row, and the second one's reducer waits for the file `gate`. */
export const WATCHED_FILES = {
  'job.ts': pipelineFile(
    `name: 'load', steps: { clean, total }, params: { gate: '' }, async run({ step, input, publish }) {
      publish(await step('total', { input: await step('clean', { input }) }));
    }`,
    `import { existsSync } from 'node:fs'; import { setTimeout } from 'node:timers/promises';
    const Bad = defineCounters('Bad', ['EMPTY', 'NEGATIVE']);
    const clean = defineJob({ map: (line, ctx) => (line ? ctx.emit(line) : ctx.reject(Bad.EMPTY)) });
    const total = defineJob({
      params: { gate: '' },
      map: (line, ctx) => (line < 0 ? ctx.reject(Bad.NEGATIVE) : ctx.emit('all', Number(line))),
      async reduce(key, values, ctx) {
        const all = [...values].reduce((a, b) => a + b);
        for (ctx.status('at the gate'); !existsSync(ctx.params.gate); ) await setTimeout(50);
        ctx.emit(key, all);
      },
    });`,
  ),
  in: '1\n\n2\n-5\n4\n',
};

export const WATCHED_OUTPUT = 'all\t7\n';

const PATIENCE_MS = 120_000;

/** Runs that pipeline with these flags, kills it from its page, and resumes it. `isPublished` looks at the output. */
export async function watchKillAndResume(open, site, { flags, isPublished }) {
  const first = site.start(['run', 'job.ts', 'in', ...flags, '-D', `gate=${site.path('gate')}`]);
  const ui = await startUi(site);
  const page = await open(ui.address);
  page.setDefaultTimeout(PATIENCE_MS);
  const [steps, verdict, main] = [card(page, 'Steps'), card(page, 'Verdict'), page.getByRole('main')];

  await row(page, '% of step total').waitFor();
  await expectText(row(page, 'load')).toMatch(/Pipeline.*Running.* 5 provisional/);
  await link(page, 'load').click();
  await steps.getByText('1 of 1 task done').waitFor();
  await expectText(steps).toMatch(
    /clean files 5 read 1 to the rejects 4 written.*Map 100%.*Reduce \d\d?%.*4 read 1 to the rejects 0 written/,
  );

  await button(page, 'Kill job').click();
  await button(page, 'Kill it').click();
  await first.ended;
  await expectText(verdict).toMatch(/was killed.*Nothing was published/);
  await expectText(steps).toMatch(/total Killed.*4 read 1 to the rejects 0 written/);
  await expectText(card(page, 'Records')).toMatch(/5 read 4 used/);
  expect(await isPublished()).toBe(false);
  const [, id] = /maptally resume (job_\w+)/.exec(await verdict.innerText());
  await link(page, 'Rejects 2').click();
  await expectText(main).toMatch(/in, line 2.*Bad.EMPTY.*\(step clean\)\/part-m-00000, line 3.*Bad.NEGATIVE -5/);

  await link(page, 'Overview').click();
  const second = site.start(['resume', id]);
  await expectText(verdict).not.toContain('maptally resume');
  await verdict.getByRole('link', { name: /job_/ }).first().click();
  await steps.getByText('Running').waitFor();
  await expectText(steps).toMatch(/clean.*Reused.*total Running/);
  site.write('gate', '');
  expect(await second.ended).toMatchObject({ status: 0 });
  await expectText(verdict).toContain('succeeded');
  await expectText(steps).toMatch(/4 read 1 to the rejects 1 written.*Published.*1 record from total/);
  await link(page, 'Rejects 2').click();
  await expectText(main).toMatch(/in, line 2.*\(step clean\)\/part-m-00000, line 3/);
  expect(await isPublished()).toBe(true);
}

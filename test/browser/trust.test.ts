import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, it, onTestFinished } from 'vitest';
import { CLI, jobFile, NO_UBER, project, splitSize } from '../support/project.js';
import { numberedLines, startUi } from '../support/ui.js';
import { button, card, expectText, link, row, useBrowser } from './browser.js';

const open = useBrowser();

/** It says where it is, logs 44 kB by record 20, and waits for ever at the record that `-D hang` names. */
const HANGING_JOB = jobFile(`name: 'daily', checks: ['RECORDS_READ > 0'], async map(line, ctx) {
  ctx.counter('Lines', 'SEEN').increment();
  ctx.status('at record ' + line);
  if (line <= 20) console.log(('log of ' + line).padStart(2200, '.'));
  if (line === ctx.params.hang) await new Promise(() => {});
  ctx.emit(line);
}`);
const hangAt = (site, line, flags = []) =>
  site.start(['run', 'job.ts', 'in', '-o', 'hung', '--quiet', '-D', `hang=${line}`, ...flags]);

it('hears a waiting attempt, and marks what it said as last reported once it is killed', async () => {
  const site = project({ 'job.ts': HANGING_JOB, in: numberedLines(99) });
  hangAt(site, 20);
  const page = await open((await startUi(site)).address);
  // The browser's clock is a day behind.
  await page.clock.setFixedTime(Date.now() - 86_400_000);
  await link(page, 'daily').click();
  await expectText(card(page, 'Verdict')).toContain('Map 16%');
  await link(page, 'Tasks 1').click();
  await expectText(card(page, 'Attempts')).toMatch(/Provisional.*at record 20 [1-9][\d.]* s 19$/);
  await link(page, 'Map 0').click();
  await expectText(card(page, 'Map 0, attempt 0')).toMatch(/Provisional.*Status at record 20/);
  await expectText(card(page, 'Log')).toMatch(/log of 20$/);
  expect(
    await page.locator('.log').evaluate((log) => log.scrollHeight - log.scrollTop - log.clientHeight),
  ).toBeLessThan(2);
  await expectText(row(page, /^SEEN/)).toBe('SEEN 20');

  await button(page, 'Kill job').click();
  await expectText(page.getByRole('dialog')).toContain('tasks that have succeeded, so far 0');
  await button(page, 'Kill it').click();
  await expectText(card(page, 'Map 0, attempt 0')).toMatch(/Last reported.*Status at record 20/);
  await link(page, 'SEEN').click();
  await expectText(card(page, 'Counter')).toMatch(/Incomplete.*Total 0.*had counted 20, which the total leaves out/);
  await expectText(card(page, 'In each task')).toContain('Map 0 20 not counted');
});

it('counts only the finished tasks of a dead driver, and says so in the list, the trend and the APIs', async () => {
  const site = project({ 'job.ts': HANGING_JOB, in: numberedLines(30) });
  const [ui] = await Promise.all([startUi(site), site.run()]);
  // The first split has the records 1 to 17.
  const job = hangAt(site, 25, [...NO_UBER, ...splitSize(41), '--workers', '1']);
  const page = await open(ui.address);
  await expectText(row(page, 'Running')).toContain('24 provisional');
  job.child.kill('SIGKILL');
  await expectText(row(page, 'Failed')).toMatch(/17 incomplete 0% not judged$/);
  await link(row(page, 'Failed'), 'daily').click();
  await expectText(card(page, 'Verdict')).toContain('Nothing was published. To get its output, go on with');
  await expectText(card(page, 'Records')).toMatch(/Incomplete.*81 B in 1 file.*OUTPUT 17 records not published/);
  await link(page, 'SEEN').click();
  await expectText(card(page, 'Over the runs')).toMatch(/17 on .*failed, incomplete.*Hatched/);
  await card(page, 'Over the runs').getByRole('link').first().click();
  await expectText(card(page, 'Over the runs')).toMatch(/30 on .*succeeded.*Hatched/);

  const { id, trust } = await ui.json('/api/runs/last/counters.json');
  const { headers } = await ui.request(`/ws/v1/history/mapreduce/jobs/${id}/counters`);
  expect([trust, headers['maptally-trust']]).toEqual(['incomplete', 'incomplete']);
  expect((await ui.request('/metrics')).text).toContain('maptally_run_trust{job_name="daily",trust="incomplete"} 1');
  expect((await site.cli('jobs')).stdout).toMatch(/17 +0% +incomplete +not judged/);
});

it("follows a slow reducer, and shows a failed one's own key and line", async () => {
  const job = jobFile(
    `name: 'slow', params: { gate: '' }, map: (line, ctx) => ctx.emit(line <= 10 ? 'a' : line <= 50 ? 'b' : 'c', 1),
    async reduce(key, values, ctx) {
      if (key === 'b' && ctx.task.attempt === 0) throw new Error('once');
      while (key === 'c' && !existsSync(ctx.params.gate)) await new Promise((resolve) => setTimeout(resolve, 20));
    }`,
    `import { existsSync } from 'node:fs';`,
  );
  const site = project({ 'job.ts': job, in: numberedLines(100) });
  void site.run(['-D', `gate=${site.path('gate')}`]);
  const page = await open((await startUi(site)).address);
  await link(page, 'slow').click();
  await expectText(card(page, 'Verdict')).toMatch(/Reduce (49|50)% 0 of 1 task done/);
  site.write('gate', '');
  await expectText(card(page, 'Verdict')).toContain('The job succeeded');
  await link(page, 'Tasks 2').click();
  await link(page, 'Reduce 0, attempt 0').click();
  await expectText(card(page, 'Reduce 0, attempt 0')).toContain('Largest key a, with 10 values');
  await page.getByText('Stack trace').click();
  await expectText(card(page, 'Error')).toContain(`reduce (${site.path('job.ts')}:5:`);
});

it('lists a run that waits for standard input and kills it, and counts nothing for a refused run', async () => {
  const site = project({ 'job.ts': HANGING_JOB });
  const env = { ...process.env, MAPTALLY_HOME: site.path('.home'), TMPDIR: site.path('.tmp') };
  const child = spawn(process.execPath, [CLI, 'run', 'job.ts', '-', '-o', 'out'], { cwd: site.path(), env });
  onTestFinished(() => child.kill('SIGKILL'));
  const exited = once(child, 'exit');
  const ui = await startUi(site);
  const page = await open(ui.address);
  await link(page, 'daily').click();
  await expectText(card(page, 'Verdict')).toContain('waiting for its input');
  await button(page, 'Kill job').click();
  await button(page, 'Kill it').click();
  await expectText(card(page, 'Verdict')).toMatch(/was killed.*Nothing was published/);
  expect(await exited).toEqual([1, null]);

  await site.run([], { input: ['missing'] });
  await page.goto(`${ui.origin}/jobs/last`);
  await expectText(card(page, 'Verdict')).toMatch(/could not start.*missing.*Nothing was published.*No task started/);
  expect(await card(page, 'Records').count()).toBe(0);
});

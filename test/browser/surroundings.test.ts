import { rmSync } from 'node:fs';
import { expect, it } from 'vitest';
import { GROUP } from '../../src/base/counters/built-in.js';
import { jobFile, project } from '../support/project.js';
import { GATED_JOB, HUGE, startGated, startUi, storeRuns, totalOnly } from '../support/ui.js';
import { button, card, expectText, link, useBrowser } from './browser.js';

const open = useBrowser();

it('outlives an old token, a wrong address, lost rejects and a pruned run', async () => {
  const site = project({ 'job.ts': jobFile(`map: (_, ctx) => ctx.reject(ctx.counter('Bad', 'ALL'))`), in: 'a\n' });
  const [ui, { report }] = await Promise.all([startUi(site), site.run()]);
  const page = await open(`${ui.origin}/no/such?token=é€`);
  await page.getByLabel('Address or token').fill('é€');
  await button(page, 'Open').click();
  await expectText(page.getByRole('alert')).toBe('The token is wrong.');
  await page.getByLabel('Address or token').fill(ui.token);
  await button(page, 'Open').click();
  await expectText(page.getByRole('main')).toContain('There is no such page');

  await page.goto(`${ui.origin}/jobs/${report.id}?token=outdated`);
  await expectText(card(page, 'Verdict')).toContain('The job succeeded');
  rmSync(report.rejects.folder, { recursive: true });
  await link(page, 'Rejects 1').click();
  await expectText(page.getByRole('alert')).toContain('have been moved or removed');
  expect((await ui.request('/api/runs/last/rejects')).status).toBe(410);
  await link(page, 'Overview').click();
  await site.cli('prune', '--keep', '0');
  await expectText(page.getByRole('main')).toMatch(/^There is no run .* It may have been pruned/);
});

it('keeps a selection in a growing log, and says when the server hangs', async () => {
  const site = project({ 'job.ts': GATED_JOB.replace('while', 'console.log(line); while'), in: 'first\nsecond\n' });
  startGated(site);
  const ui = await startUi(site);
  const page = await open(ui.address);
  for (const name of ['gated', 'Tasks 1', 'Map 0']) await link(page, name).click();
  await page.locator('.log').selectText();
  site.write('gates/first', '');
  await expectText(card(page, 'Log')).toBe('Log first second');
  expect(await page.evaluate(() => String(getSelection()).trim())).toBe('first');

  ui.child.kill('SIGSTOP');
  await expectText(page.getByRole('alert').first()).toContain('may be out of date');
  ui.child.kill('SIGCONT');
  await expect.poll(() => page.getByRole('alert').count()).toBe(0);
});

it('cuts nothing off at any width', async () => {
  const site = project();
  const runWith = (total, index) => ({
    ...{
      id: `job_1798697292710_000${index}`,
      name: 'nightly-orders',
      startedAt: 1 + index,
      finishedAt: 9e6,
      findings: [{ rule: 'skew', severity: 'info', evidence: '', advice: '' }],
    },
    counters: { G: { N: totalOnly(total) }, [GROUP.task]: { MAP_INPUT_RECORDS: totalOnly(1e12) } },
  });
  storeRuns(site, [-HUGE, ...Array(29).fill(1), HUGE].map(runWith));
  const ui = await startUi(site);
  const page = await open(ui.address);
  const widthsOf = (selector) =>
    page.locator(selector).evaluateAll((all) => all.map((each) => each.getBoundingClientRect().width));
  for (const width of [280, 360, 900, 1010]) {
    await page.setViewportSize({ width, height: 700 });
    await page.goto(`${ui.origin}/compare?before=job_1798697292710_0000&after=last`);
    const change = await page.locator('.change').boundingBox();
    expect(change.x + change.width).toBeLessThan(width);
    await page.goto(`${ui.origin}/jobs/last/counter?group=G&name=N`);
    await page.locator('.columns').waitFor();
    expect(Math.min(...(await widthsOf('.columns a')))).toBeGreaterThan(width < 300 ? 15 : 20);
    await link(page, 'All its runs').click();
    await page.locator('.runs').waitFor();
    expect(Math.min(...(await widthsOf('.runs tbody th')))).toBeGreaterThan(180);
    expect(await card(page, 'Runs').evaluate((each) => each.scrollWidth - each.clientWidth)).toBe(0);
  }
});

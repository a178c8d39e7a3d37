import { utimesSync } from 'node:fs';
import { expect, it } from 'vitest';
import { jobFile, NO_UBER, project, splitSize } from '../support/project.js';
import { startUi } from '../support/ui.js';
import { button, card, expectText, link, row, useBrowser } from './browser.js';

const open = useBrowser();

const HANGS_AT_FIRST_ROW = jobFile(
  `name: 'slow', input: csv({ header: true }), reduce: sum(), async map(row, ctx) {
    if (row.get('id') === '1000') await new Promise(() => setInterval(() => {}, 99));
    ctx.emit('rows', 1);
  }`,
);
const rows = (from, count) => `id,text\n${Array.from({ length: count }, (_, n) => `${from + n},ab\n`).join('')}`;

async function watch(files, flags) {
  const site = project({ 'job.ts': HANGS_AT_FIRST_ROW, ...files });
  const running = site.start(['run', 'job.ts', 'in', '-o', 'out', ...NO_UBER, '--workers', '2', ...flags]);
  const page = await open((await startUi(site)).address);
  await link(page, 'slow').click();
  return { site, running, page, main: page.getByRole('main') };
}

it('shows which maps wait for a slow one, why that has no record yet, and what a kill leaves of them', async () => {
  const { page, main } = await watch({ in: rows(1000, 79) }, splitSize(80));
  await expectText(card(page, 'Verdict')).toMatch(/Map 8\d% 0 of 8 tasks done, 7 waiting/);
  await expectText(card(page, 'Records')).toContain('69 records read');
  await link(page, 'Tasks 9').click();
  await expectText(main).toMatch(/1 running 7 waiting/);
  await expectText(row(page, 'Map 7')).toMatch(/Waiting It has ended, and waits for map 0/);
  await expectText(row(page, 'Running')).toMatch(/made no progress for .* Its record is not known yet/);
  await button(page, 'Kill job').click();
  await button(page, 'Kill it').click();
  await expectText(main).toMatch(/7 unconfirmed 1 killed/);
  await link(page, 'Map 7').click();
  await expectText(main).toContain('It had done its work, and was waiting for map 0 when the job ended.');
});

it('measures progress by size, and says when the driver is silent', async () => {
  const tiny = Array.from({ length: 7 }, (_, n) => [`in/tiny-${n}`, rows(2000, 1)]);
  const { site, running, page } = await watch({ 'in/large': rows(1000, 125), ...Object.fromEntries(tiny) }, []);
  await expectText(card(page, 'Verdict')).toMatch(/Map 1\d% 7 of 8 tasks done/);
  running.child.kill('SIGSTOP');
  const before = new Date(Date.now() - 60_000);
  utimesSync(site.path('.home/runs', page.url().split('/').at(-1), 'live.json'), before, before);
  await expectText(card(page, 'Verdict')).toMatch(/has stopped reporting.*silent for 1 min.*may be suspended/);
  await link(page, 'All its runs').click();
  await expectText(row(page, 'slow')).toContain('Silent for 1 min');
  running.child.kill('SIGCONT');
  await expectText(row(page, 'slow')).not.toContain('Silent');
  expect(running.child.exitCode).toBeNull();
});

import { utimesSync } from 'node:fs';
import { expect, it } from 'vitest';
import { jobFile, project } from '../support/project.js';
import { startUi } from '../support/ui.js';
import { card, expectText, link, row, useBrowser } from './browser.js';

const open = useBrowser();

it('says what each night has taken in and passed over, and compares only nights that read something', async () => {
  const site = project({
    'job.ts': jobFile(
      "name: 'load', params: { rate: '1' }, input: csv(), map: (row, ctx) => ctx.emit(row.get('shop')), reduce: count()",
    ),
    'in/monday.csv': 'shop,cents\na,1\n',
  });
  const night = async (...flags) =>
    JSON.parse((await site.cli('run', 'job.ts', 'in', '-o', 'out', '--append', '--json', ...flags)).stdout).id;
  const first = await night();
  site.write('in/header.csv', 'shop,cents\n');
  const idle = await night();
  site.write('in/tuesday.csv', 'shop,cents\nb,2\n');
  const failed = await night('--check', 'RECORDS_READ > 5');
  utimesSync(site.path('in/tuesday.csv'), 1e9, 1e9);
  const last = await night();

  const page = await open((await startUi(site)).address);
  const visit = async (id) => {
    await link(page, 'Jobs').first().click();
    await row(page, id).getByRole('link').first().click();
  };
  await expectText(row(page, idle)).toContain('No new files, 2 passed over');
  await expectText(row(page, last)).toContain('2 new files, 1 passed over');
  await visit(idle);
  await expectText(card(page, 'Verdict')).toMatch(
    /no new files.*1 file that the output already has.*1 file without records/,
  );
  expect(await card(page, 'Records').count()).toBe(0);
  await link(page, 'Setup').click();
  await expectText(card(page, 'Settings')).toContain('rate 1');
  await visit(failed);
  await expectText(card(page, 'Verdict')).toMatch(/started again as job_.*it found 2 new files/);
  expect(await link(page, 'Compare with previous').getAttribute('href')).toContain(`before=${first}`);
  await visit(last);
  await expectText(card(page, 'Verdict')).toContain('it took in 2 new files');
  await link(page, 'Compare with previous').click();
  await expectText(card(page, 'What changed')).toMatch(/Inputs The same/i);
});

it("tells an update's records from the whole, and leads from a kept task to the run that did it", async () => {
  const site = project({
    'job.ts': jobFile(
      "input: csv(), map: (row, ctx) => (row.get('shop') === 'b' ? ctx.reject(Bad.SHOP) : ctx.emit(row.get('shop'))), reduce: count()",
      "const Bad = defineCounters('Bad', ['SHOP']);",
    ),
    'in/monday.csv': 'shop,cents\na,1\nb,2\n',
    'in/tuesday.csv': 'shop,cents\na,3\n',
  });
  const night = async () =>
    JSON.parse((await site.cli('run', 'job.ts', 'in', '-o', 'out', '--update', '--json')).stdout).id;
  const first = await night();
  site.write('in/tuesday.csv', 'shop,cents\na,4\n');
  const second = await night();

  const page = await open((await startUi(site)).address);
  await expectText(row(page, second)).toContain('1 changed file, 1 passed over');
  await row(page, second).getByRole('link').first().click();
  await expectText(card(page, 'Verdict')).toMatch(/Changed: \S+tuesday\.csv\..* read 1 of the 3 records/);
  await page.getByRole('link', { name: /^Tasks/ }).click();
  expect(await link(page, 'See the attempt that did the work').getAttribute('href')).toContain(first);
  await page.getByRole('link', { name: /^Rejects/ }).click();
  await link(page, first).click();
  await expectText(page.getByRole('main')).toContain('b,2');
});

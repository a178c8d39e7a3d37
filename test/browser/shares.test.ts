import { expect, it } from 'vitest';
import { jobFile, project } from '../support/project.js';
import { numberedLines, startUi } from '../support/ui.js';
import { card, expectText, link, row, useBrowser } from './browser.js';

const open = useBrowser();

it('gives the same share of the values in the list, the finding, the ledger and the flow', async () => {
  const site = project({
    'job.ts': jobFile(`name: 'thirds', map(line, ctx) { for (const n of [0, 1, 2]) ctx.emit(line, n); },
      reduce(key, values, ctx) { for (const n of values) n ? ctx.reject({ group: 'Bad', name: 'N' }) : ctx.emit(key); }`),
    in: numberedLines(200),
  });
  await site.run();
  const page = await open((await startUi(site)).address);
  await expectText(row(page, 'thirds')).toContain('66.7% of the values');
  await link(page, 'thirds').click();
  await expectText(card(page, 'Verdict')).toContain('66.7% of the values went to quarantine');
  await expectText(card(page, 'Records')).toMatch(/400 rejected 66.7%.*400 to the rejects 66.7% of the values/);
});

it('has an unbroken flow to named outputs, and leads to those', async () => {
  const site = project({
    'job.ts': jobFile(`name: 'sorter', outputs: { odd: lines(), even: lines() },
      map: (line, ctx) => ctx.write(line % 2 ? 'odd' : 'even', line)`),
    in: numberedLines(200),
  });
  await site.run();
  const page = await open((await startUi(site)).address);
  await link(page, 'sorter').click();
  await expectText(card(page, 'Records')).toMatch(/INPUT 200 .* MAP 200 records to the outputs .* OUTPUT 200/);
  await link(page, '200 records written').click();
  await expectText(card(page, 'Counters').getByRole('table')).toMatch(/Show all groups even .*100 odd .*100$/);
  expect(await page.evaluate('scrollY')).toBeGreaterThan(0);
});

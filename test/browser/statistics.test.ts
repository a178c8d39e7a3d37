import { expect, test } from 'vitest';
import { jobFile, pipelineFile, project } from '../support/project.js';
import { startUi } from '../support/ui.js';
import { card, expectText, link, row, useBrowser } from './browser.js';

const open = useBrowser();

const JOB = jobFile(`name: 'sales', input: csv(), checks: ['max(Sales.price) < 5'], map(row, ctx) {
  ctx.distribution('Sales', 'price').add(row.number('price'));
  ctx.distinct('Sales', 'users').add(row.get('user'));
}`);

test('a distribution leads from its histogram to its extremes and its trend', async () => {
  const site = project({ 'job.ts': JOB, in: 'user,price\nann,0.25\nbo,0.5\n' });
  await site.run();
  site.write('in', 'user,price\n<b>ann</b>,0.5\n<b>ann</b>,0.75\nbo,9\n');
  await site.run();
  const ui = await startUi(site);
  const page = await open(`${ui.origin}/jobs/last?token=${ui.token}`);
  const overview = card(page, 'Distributions and distinct counts');
  await expectText(overview).toMatch(
    /count 3 min 0.5 .* 2 numbers \(66.7%\) from 0.5 to under 1 .*"<b>ann<\/b>" 2 66.7%/,
  );

  await link(page, 'max(Sales.price)').click();
  await expectText(card(page, 'Where the extremes came from')).toMatch(/line 2.* min .*line 4.* max bo,9/);
  await page.getByRole('slider').press('End');
  await expectText(card(page, 'Sales.price')).toContain('1 number (33.3%) equal to 9');
  await page.getByLabel('Figure').selectOption('min');
  await card(page, 'Over the runs')
    .getByRole('link', { name: /^0.25 on/ })
    .waitFor();

  await link(page, 'Compare with previous').click();
  await expectText(row(card(page, 'Figures that moved'), 'min(Sales.price)')).toBe('min(Sales.price) 0.25 0.5 +100%');
  expect(await row(card(page, 'Figures that moved'), 'distinct').count()).toBe(0);
});

test("each failed figure of a pipeline's step leads to its page, where a masked one is not called absent", async () => {
  const site = project({
    in: 'user,price\nann,7\nbo,7\n',
    'job.ts': pipelineFile(
      `steps: { clean }, async run({ step, input }) { await step('clean', { input }); }`,
      `const clean = defineJob({ input: csv(), mask: ['user'], map(row, ctx) {
        ctx.distribution('Sales', 'price', { reveal: true }).add(row.number('price'));
        ctx.distribution('Sales', 'secret').add(row.number('price'));
        ctx.distinct('Sales', 'users').add(row.get('user'));
      }, checks: ['p99(price) < 5', 'mean(secret) < 5', 'distinct(users) > 5'] });`,
    ),
  });
  const [ui] = await Promise.all([startUi(site), site.run()]);
  const page = await open(`${ui.origin}/jobs/last?token=${ui.token}`);
  await expectText(card(page, 'Verdict')).toMatch(/line 2.* max\(clean.Sales.price\) \*{3},7/);
  for (const [name, expected] of [
    ['See the distribution of clean.Sales.price', /2 numbers \(100%\) equal to 7 .*p99\(price\) < 5/],
    ['See the distribution of clean.Sales.secret', /Over the runs .*Masked The job's mask keeps/],
    ['See the values of clean.Sales.users', /distinct 2 added 2/],
  ]) {
    await link(page, name).click();
    await expectText(page.getByRole('main')).toMatch(expected);
    await page.goBack();
  }
});

import { expect, test } from 'vitest';
import { project } from '../support/project.js';
import { startUi } from '../support/ui.js';
import { card, expectText, link, useBrowser } from './browser.js';

const open = useBrowser();

test("a profile's page shows each column, and opens what is odd to its records", async () => {
  const site = project({
    'in.csv': '<b>n</b>,day,email\n1,2026-01-01,a@a.org\n2,2026-02-01,\n<i>,2026-03-01,b@b.org\n',
  });
  await site.cli('profile', 'in.csv', '--mask', 'email');
  const ui = await startUi(site);
  const page = await open(`${ui.origin}/jobs/last?token=${ui.token}`, { viewport: { width: 390, height: 800 } });
  const columns = card(page, 'Columns');
  await expectText(columns).toMatch(/<b>n<\/b> integer .*1 to 2 .*2026-01-01 to 2026-03-01.*Its values are masked/);
  await columns.getByText('1 cell of the type text').click();
  await expectText(columns).toMatch(/line 4.*<i>,2026-03-01,\*{3}/);
});

const table = (head, rowOf) => [head, ...Array.from({ length: 400 }, (_, at) => rowOf(at))].join('\n');
const dayOf = (at) => (at === 9 ? '9999-12-31' : `2026-01-${10 + (at % 20)}`);

test('two days of a feed compare in words, and every odd thing leads to its lines', async () => {
  const site = project({
    '2026-01-30.csv': table('day,amount,city', (at) => [dayOf(at), 1000 + at, at % 2 ? 'Bern' : 'Rome']),
    '2026-01-31.csv': table('day,amount,city,coupon', (at) => [
      ...[dayOf(at), at % 10 === 3 ? 'n/a' : 1000 + at],
      ...[['', 'Bern', 'Rome', 'Rome'][at % 4], 'x'],
    ]),
  });
  await site.cli('profile', '2026-01-30.csv');
  const [ui, { stderr }] = await Promise.all([
    startUi(site),
    site.cli('profile', '2026-01-31.csv', '--check', 'Empty.city == 0'),
  ]);
  expect(stderr).toContain('With one --name they form a history');
  const page = await open(`${ui.origin}/jobs/last?token=${ui.token}`, { viewport: { width: 1280, height: 800 } });
  const [main, columns] = [page.getByRole('main'), card(page, 'Columns')];
  await expectText(columns).toMatch(/range 1,000 to 1,399 .*"Rome" 200 50%/);
  expect(await main.innerText()).not.toContain('published');

  await columns.getByText('40 cells of the type text').click();
  const widths = await columns.locator('pre:visible').evaluateAll((all) => all.map((each) => each.clientWidth > 300));
  expect(widths).toEqual(Array(5).fill(true));
  await columns.getByText('far outliers, up to 9999-12-31').click();
  await expectText(columns).toMatch(/far outliers, up to 9999-12-31 .*line 11, byte \d+ 9999-12-31,1009/);
  await link(page, 'See the distribution').click();
  await expectText(card(page, 'Dates.day')).toMatch(/count 400 mean \d{4}-\d\d-\d\d min 2026-01-10 .* max 9999-12-31/);
  await page.getByRole('slider').press('End');
  await expectText(card(page, 'Dates.day')).toMatch(/1 date \(0.25%\) from 2026-01-30 to 9999-12-31/);

  await link(page, 'Compare with previous').click();
  await expectText(card(page, 'What changed in the data')).toMatch(
    /After New column coupon text More empties city 0 25% \(100\) More odd cells amount 40 cells of the type text$/,
  );
  await link(page, '25% (100)').click();
  await expectText(card(page, 'Sample records')).toMatch(/line 2, .*line 6, .*line 18, /);
});

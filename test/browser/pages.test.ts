import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { GROUP } from '../../src/base/counters/built-in.js';
import { jobFile, NO_UBER, project, splitSize } from '../support/project.js';
import { HUGE, numberedLines, ODD_JOB, ODD_NAMES, startUi, storeRuns, totalOnly } from '../support/ui.js';
import { button, card, expectText, link, row, useBrowser } from './browser.js';

const open = useBrowser();

const PRICES_JOB = jobFile(
  `name: 'prices', input: csv({ header: true }), reduce: sum(), checks: ['Orders.NO_PRICE / RECORDS_READ < 10%'],
  map(row, ctx) {
    const price = row.number('price');
    if (price === null) return ctx.reject(Orders.NO_PRICE, 'it is empty');
    ctx.emit('all', price);
  }`,
  `const Orders = defineCounters('Orders', ['NO_PRICE']);`,
);

/** 2,000 orders, of which every so manyth has no price. */
const orders = (every) =>
  `order,price\n${numberedLines(2000).replace(/\d+/g, (order) => `${order},${order % every ? 5 : ''}`)}`;

/** A good run, and then one that fails its check. */
async function twoRuns() {
  const site = project({ 'job.ts': PRICES_JOB, in: orders(100) });
  const before = (await site.run()).report;
  site.write('in', orders(4));
  const [ui, { report: after }] = await Promise.all([startUi(site), site.run(splitSize(7000))]);
  return { ui, before, after };
}

it('goes from a failed check to its counter, and from the counter to its records', async () => {
  const { ui } = await twoRuns();
  const page = await open(ui.address);
  await page.getByLabel('Checks', { exact: true }).selectOption('failed');
  await expectText(page.getByRole('heading', { level: 1 })).toBe('Jobs 1 run');
  await expectText(row(page, 'prices')).toMatch(/Failed.*2,000 25% of the records 1 failed/);
  await link(page, 'prices').click();
  await expectText(card(page, 'Verdict')).toMatch(/^The check failed, so no output.*25%; it must be < 10%.*line 5/);
  await expectText(card(page, 'Records')).toMatch(/1,500 used.*500 rejected.*2 pairs left.*1 record not published/);

  await link(page, 'Spilled Records').click();
  await expectText(card(page, 'Counter')).toContain('SPILLED_RECORDS');
  await page.goBack();
  await expect.poll(() => page.evaluate(() => scrollY)).toBeGreaterThan(0);

  await link(card(page, 'Verdict'), 'Orders.NO_PRICE').first().click();
  await expectText(card(page, 'Sample records')).toMatch(/\/in, line 5, byte 24 4, .*line 9, byte 39 8,/);
  await expectText(card(page, 'During the run')).toMatch(/^During the run 500 after/);
  await expectText(card(page, 'In each task')).toMatch(/Map \d \d+ Map \d \d+$/);
  await card(page, 'Over the runs').getByRole('link').first().focus();
  await expectText(card(page, 'Over the runs')).toMatch(/^Over the runs 20 on .*, succeeded/);

  await link(page, 'See all 500 rejects').click();
  await page.getByLabel('Page', { exact: true }).first().fill('9');
  await page.keyboard.press('Enter');
  await expectText(page.getByRole('main')).toContain('401–450 of 500 rejects');
  await button(page, 'Next').last().click();
  await page.reload();
  await expectText(page.getByRole('main')).toMatch(/line 2,001.* Orders.NO_PRICE: it is empty 2000, 451–500 of 500/);
});

it('compares two runs, at an address that can be passed on', async () => {
  const { ui, before, after } = await twoRuns();
  const page = await open(ui.address);
  for (const { id } of [after, before]) await page.getByLabel(`Compare ${id}`).check();
  await button(page, 'Compare the two runs').click();
  await expectText(card(page, 'Before')).toMatch(/Succeeded.*20 rejected/);
  await expectText(card(page, 'After')).toMatch(/Failed.*500 rejected/);
  await expectText(card(page, 'What changed')).toContain('Code The same Settings Changed Inputs Changed');
  await expectText(row(page, 'Orders.NO_PRICE')).toBe('Orders.NO_PRICE 20 500 +480 +2400%');

  expect(page.url()).not.toContain(ui.token);
  const colleague = await open(page.url());
  await colleague.getByLabel('Address or token').fill('wrong');
  await button(colleague, 'Open').click();
  await expectText(colleague.getByRole('alert')).toBe('The token is wrong.');
  await colleague.getByLabel('Address or token').fill(ui.address);
  await button(colleague, 'Open').click();
  await link(colleague, 'Swap sides').click();
  await expectText(row(colleague, 'Orders.NO_PRICE')).toBe('Orders.NO_PRICE 500 20 −480 −96%');
});

it('shows markup in names, records, reasons and logs as text, and 64 bits unrounded', async () => {
  const record = '<img src=x onerror=alert(3)>';
  const site = project({ 'job.ts': ODD_JOB, in: `${record}\n` });
  const [ui, { report }] = await Promise.all([startUi(site), site.run()]);
  const page = await open(ui.address);
  const main = page.getByRole('main');
  const expectAsText = async (text) => {
    await expectText(main).toContain(text);
    expect(await main.locator('img, script, u').count()).toBe(0);
  };
  await link(page, '<b>odd</b> "job"\\u{a}name').click();
  for (const text of ['<i>group</i>', ODD_NAMES[0], ODD_NAMES[1], '\\u{202e}right to left', '(empty name)'])
    await expectAsText(text);
  await expectText(row(page, /^SUM/)).toContain('9,223,372,036,854,775,807');

  const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Export CSV').click()]);
  expect(download.suggestedFilename()).toBe(`${report.id}-counters.csv`);
  expect(readFileSync(await download.path(), 'utf8')).toContain(`"Big","SUM",${HUGE},0,${HUGE}`);

  await page.getByLabel('Search counters').fill('<i>');
  await page.getByLabel('Order of the counters').selectOption('total');
  const names = card(page, 'Counters').getByRole('link');
  await expectText(names.nth(1)).toBe('half \\u{d800}');
  for (let rank = 0; rank < ODD_NAMES.length; rank++) {
    await names.nth(rank).click();
    await expectText(card(page, 'Counter')).toMatch(new RegExp(`Total ${ODD_NAMES.length - rank}$`));
    await expectAsText(record);
    await page.goBack();
  }
  await link(page, 'Rejects 1').click();
  await expectAsText(`Bad.<u>cause</u>: ${record} ${record}`);
  await link(page, 'Tasks 1').click();
  await link(page, 'Map 0').click();
  await expectAsText(`Log ${record}`);
});

it('marks failed, killed and speculative attempts, and shows what each did', async () => {
  const job = jobFile(`async map(line, ctx) {
    console.log('saw ' + line);
    if (line === '1' && ctx.task.attempt === 0) throw new Error('refused');
    if (line === '3' && ctx.task.attempt === 0) await new Promise((resolve) => setTimeout(resolve, 600_000));
  }`);
  const site = project({ 'job.ts': job, in: numberedLines(4) });
  const flags = [...NO_UBER, ...splitSize(3), '--workers', '2', '-D', 'mapreduce.map.speculative=true'];
  const [ui] = await Promise.all([startUi(site), site.run(flags)]);
  const page = await open(`${ui.origin}/jobs/last/tasks?token=${ui.token}`);
  await expectText(row(page, 'Map 1, attempt 0')).toMatch(/Killed.*Another attempt of the task finished first/);
  await expectText(row(page, 'Map 1, attempt 1')).toContain('Succeeded Speculative');
  await link(page, '1 failed').click();
  await row(page, 'Map 1, attempt 0').waitFor({ state: 'detached' });
  await link(page, 'Map 0, attempt 0').click();
  await expectText(card(page, 'Error')).toMatch(/refused.*job.ts, line 5.*in, line 1/);
  await expectText(card(page, 'Log')).toBe('Log saw 1');
  await expectText(card(page, 'Counters')).toContain('Map input records');
});

it('shows what an import does not hold as unknown, and works by keyboard', async () => {
  const site = project();
  const counters = { [GROUP.task]: { MAP_OUTPUT_RECORDS: totalOnly(7), MAP_OUTPUT_BYTES: totalOnly(1_234_567) } };
  storeRuns(site, [{ id: 'job_1', state: 'UNKNOWN', final: false, counters }]);
  const ui = await startUi(site);
  const page = await open(ui.address);
  await expectText(row(page, 'job_1')).toBe('stored job_1 Unknown unknown unknown unknown unknown none');
  await link(page, 'stored').press('Enter');
  await expectText(card(page, 'Records')).toMatch(/INPUT unknown MAP 7 .*OUTPUT unknown/);
  await expectText(row(page, 'Map output bytes')).toMatch(/Encoded size.* unknown unknown 1.23 MB$/);
  await page.keyboard.press('/');
  await page.keyboard.type('bytes');
  for (const key of ['Tab', 'Tab', 'Space']) await page.keyboard.press(key);
  await page.reload();
  await expectText(row(page, 'Map output')).toMatch(/1,234,567$/);
  await link(page, 'Tasks').press('Enter');
  await expectText(card(page, 'Attempts')).toContain('does not list its tasks');
  await page.goto(`${ui.origin}/jobs/job_2`);
  await expectText(page.getByRole('alert')).toContain('There is no run "job_2"');
});

it('draws no ledger for a Streaming job, whose mapper does not say which records it used', async () => {
  const site = project({ in: 'a\nb\n' });
  const [ui] = await Promise.all([
    startUi(site),
    site.cli('streaming', '-input', 'in', '-output', 'out', '-mapper', 'cat'),
  ]);
  const page = await open(`${ui.origin}/jobs/last?token=${ui.token}`);
  await expectText(card(page, 'Records')).toMatch(/^Records INPUT 2 records read.*OUTPUT 2 records written/);
  await page.goto(`${ui.origin}/jobs/last/counter?group=${GROUP.ledger}&name=RECORDS_USED`);
  await expectText(page.getByRole('alert')).toContain('This run has no counter');
});

it('fits every page into a narrow window, and follows the theme', async () => {
  const { ui, before, after } = await twoRuns();
  const page = await open(ui.address, { viewport: { width: 360, height: 700 }, colorScheme: 'dark' });
  const job = `/jobs/${after.id}`;
  const pages = {
    '/': 'prices',
    [job]: 'Map input records',
    [`${job}/counter?group=Orders&name=NO_PRICE`]: 'this run',
    [`${job}/tasks`]: 'Reduce 0',
    [`${job}/attempts/${after.tasks[0].attempts[0].id}`]: 'Map input records',
    [`${job}/rejects`]: 'it is empty',
    [`${job}/setup`]: 'split.maxsize',
    [`/compare?before=${before.id}&after=${after.id}`]: 'Counters that moved',
  };
  for (const [path, lastToLoad] of Object.entries(pages)) {
    await page.goto(ui.origin + path);
    await page.getByText(lastToLoad).first().waitFor();
    const outside = await page.evaluate(() =>
      [...document.querySelectorAll('body *')]
        .filter((each) => each.getBoundingClientRect().right > innerWidth)
        .map((each) => each.outerHTML.slice(0, 80)),
    );
    expect(outside, path).toEqual([]);
  }
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const dark = await background();
  await page.getByLabel('Theme').selectOption('light');
  await page.reload();
  expect(await background()).not.toBe(dark);
});

import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { CLI, jobFile, project } from '../support/project.js';
import { numberedLines, startUi, storeRuns, totalOnly } from '../support/ui.js';
import { button, card, expectText, link, row, useBrowser } from './browser.js';

const open = useBrowser();

it('shows where every record of a join went, and leads from a rejected value to its line and row', async () => {
  const example = (name) => fileURLToPath(new URL(`../../examples/orders/${name}`, import.meta.url));
  const site = project();
  const inputs = ['-i', `orders=${example('orders.csv')}`, '-i', `customers=${example('customers.jsonl')}`];
  const [ui] = await Promise.all([startUi(site), site.cli('run', example('job.ts'), ...inputs, '-o', 'out')]);
  const page = await open(`${ui.origin}/jobs/last?token=${ui.token}`);
  await expectText(card(page, 'Records')).toMatch(/Input orders 7 read 6 used.*Values in reduce 9 shuffled 7 reduced/);
  await expectText(card(page, 'Records')).toMatch(
    /INPUT 10 .* 3 customers 7 orders MAP 9 .* 1 to the rejects 10% of the records .* 2 to the rejects 22.2% of the values OUTPUT 7 .* 4 clean 3 summary/,
  );
  await expectText(card(page, 'Rows that were passed over')).toMatch(/orders.csv, line 1, byte 0 header row/);
  await link(page, 'then 2 values set aside in reduce').click();
  await expectText(page.getByRole('main')).toMatch(
    /2 rejects.*orders.csv, line 6, byte 107 Key c9 Bad.ORPHAN.*o4,c9,2026-01-31,300/,
  );
  await link(page, 'Bad.ORPHAN').click();
  await expectText(page.getByRole('main')).toMatch(/orders.csv, line 6, byte 107 Key c9 o4,c9,2026-01-31,300/);
});

it('leads from built-in counts to their records, finds one of them, and gives the command that prints it', async () => {
  const job = jobFile(`skip: 9, checks: ['RECORDS_SKIPPED == 0'], map(line, ctx) {
    if (line === '7') throw new Error('two\\r\\nlines');
    ctx.reject(ctx.counter('Bad', "it's " + (line % 38)));
  }`);
  const days = [1, 2, 3].map((day) => [`in/date=${day}/region=eu/part-0.csv`, numberedLines(200)]);
  const site = project({ 'job.ts': job, ...Object.fromEntries(days) });
  const [ui] = await Promise.all([startUi(site), site.run()]);
  const page = await open(`${ui.origin}/jobs/last?token=${ui.token}`);
  const main = page.getByRole('main');
  await expectText(card(page, 'Verdict')).toMatch(/date=1\/region=eu.*two lines.*date=2\/region=eu.*date=3\/region=eu/);
  await link(page, 'See the 3 records of RECORDS_SKIPPED').click();
  await expectText(main).toContain('3 rejects');
  await page.goBack();
  await link(page, '597 rejects').click();
  await expectText(main).toContain('1–50 of 597 rejects');

  await page.getByLabel('Cause').selectOption({ label: "Bad.it's 37 (15)" });
  for (const [label, text] of [
    ['Words in a record or a reason', '11'],
    ['File or input', 'date=2'],
  ]) {
    await page.getByLabel(label).fill(text);
    await page.keyboard.press('Enter');
  }
  await expectText(main).toMatch(/1 reject …\/date=2\/region=eu\/part-0.csv, line 113/);
  const command = (await page.locator('.command').first().innerText()).replace('maptally', '"$0" "$1"');
  const env = { ...process.env, MAPTALLY_HOME: site.path('.home') };
  const printed = execFileSync('sh', ['-c', command, process.execPath, CLI], { env, encoding: 'utf8' });
  expect(printed).toMatch(/^[^\n]*date=2.*line 113, byte \d+: 113\n$/);
});

it('finds rejects by what a person types or pastes, and starts a new search at its first page', async () => {
  const job = jobFile(`map: (line, ctx) => ctx.reject(ctx.counter('Bad', 'ALL'), line % 2 ? 'is odd' : 'is even')`);
  const site = project({ 'job.ts': job, 'in/Monday.csv': numberedLines(200), 'in/Tuesday.csv': numberedLines(300) });
  const [ui] = await Promise.all([startUi(site), site.run()]);
  const page = await open(`${ui.origin}/jobs/last/rejects?token=${ui.token}`);
  const main = page.getByRole('main');
  await expectText(main).toContain('1–50 of 500 rejects');
  await page.getByLabel('File or input').fill('monday');
  // The new answer arrives while the button is held down.
  await button(page, 'Next').first().click({ delay: 500 });
  await expectText(main).toContain('1–50 of 200 rejects');
  await button(page, 'Next').first().click();
  await expectText(main).toContain('51–100 of 200 rejects');
  await page.keyboard.type('/odd 19 \n');
  await expectText(main).toContain('7 rejects');
  await page.getByLabel('File or input').fill('…/in/Tuesday.csv');
  await page.keyboard.press('Enter');
  await expectText(main).toContain('8 rejects …/in/Tuesday.csv, line 19');
});

it('shows the rows of a Parquet file through the mask, on every page that has one', async () => {
  const rows = Array.from({ length: 6 }, (_, at) => `${at + 1},secret${at}@example.org\n`).join('');
  const site = project({
    'people.csv': rows,
    'write.ts': jobFile(`output: parquet({ columns: { id: 'int32', email: 'string', home: 'json' } }), map(line, ctx) {
      const [id, email] = line.split(',');
      ctx.emit({ id: Number(id), email, home: { city: 'Bern', email } });
    }`),
    'job.ts': jobFile(`input: parquet(), mask: ['email'], skip: 1, map({ id, email }, ctx) {
      ctx.distribution('People', 'id', { reveal: true }).add(id);
      ctx.distinct('People', 'email').add(email);
      console.log(email);
      if (id === 5) throw new Error('no mail to ' + email);
      if (id % 2 === 0) ctx.reject(ctx.counter('Bad', 'EVEN'), 'from ' + email);
    }, checks: ['Bad.EVEN == 0', 'max(People.id) < 3']`),
  });
  await site.cli('run', 'write.ts', 'people.csv', '-o', 'in');
  const [ui, { report }] = await Promise.all([startUi(site), site.run()]);
  const page = await open(ui.address);
  const answers = [];
  // The body of an answer that a page has left behind may never come, so none is awaited.
  page.on('response', async (response) => answers.push(await response.text().catch(() => '')));
  const shownRow = (id) =>
    new RegExp(`, row ${id} .*\\{"id":${id},"email":"\\*{3}","home":\\{"city":"Bern","email":"\\*{3}"`);
  for (const [part, expected] of [
    ['', shownRow(2)],
    ['/counter?group=Bad&name=EVEN', shownRow(4)],
    ['/statistic?group=People&name=id', shownRow(6)],
    ['/statistic?group=People&name=email&figure=distinct', /distinct 5 added 5 \*{3}/],
    ['/rejects?line=5', shownRow(5)],
    ['/rejects?search=bern', /4 rejects/],
    ['/rejects?search=example.org', /No reject matches A search does not see what the mask hides/],
    [`/attempts/${report.tasks[0].attempts[0].id}`, /Log/],
  ]) {
    await page.goto(`${ui.origin}/jobs/last${part}`);
    await expectText(page.getByRole('main')).toMatch(expected);
    expect(await page.content()).not.toMatch(/secret\d/);
  }
  expect(answers.join()).toContain('Bern');
  expect(answers.join()).not.toMatch(/secret\d/);
});

it('sees that side files have swapped names, and lists all the files of a map', async () => {
  const small = Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`in/${1000 + index}`, 'a\n']));
  const site = project({ 'job.ts': jobFile('map() {}'), ...small, x: '1\n', y: '2\n' });
  const before = (await site.run(['--file', 'old=x', '--file', 'new=y'])).report;
  const [ui] = await Promise.all([startUi(site), site.run(['--file', 'old=y', '--file', 'new=x', '--skip', '1%'])]);
  const page = await open(`${ui.origin}/compare?before=${before.id}&after=last&exact=1&token=${ui.token}`);
  await expectText(card(page, 'What changed')).toMatch(/Inputs Changed.*x as old, 2 bytes.* as new, 2 bytes/);
  await page.goto(`${ui.origin}/jobs/last/setup`);
  await expectText(page.getByRole('main')).toMatch(/Skip budget 1%.*y Side file old/);
  const [{ split, attempts }] = before.tasks;
  await page.goto(`${ui.origin}/jobs/${before.id}/attempts/${attempts[0].id}`);
  await expectText(card(page, 'Input files')).toContain(`${split.length} files …/in/1000, bytes 0 to 2 …/in/1001`);
  expect(await card(page, 'Input files').getByRole('listitem').count()).toBe(split.length);
});

it('puts exact matches first, and follows a counter through all runs of its name', async () => {
  const site = project();
  const Sales = Object.fromEntries(Array.from({ length: 3000 }, (_, index) => [`customer ${index}`, totalOnly(index)]));
  const daily = Array.from({ length: 40 }, (_, day) => ({
    ...{ id: `job_${day}`, name: 'nightly-orders', startedAt: day + 1 },
    counters: day < 39 ? { G: { N: totalOnly(day) } } : { Sales },
  }));
  storeRuns(site, [...daily, { id: 'job_x', name: 'Überweisungen' }]);
  const ui = await startUi(site);
  const page = await open(ui.address);
  await page.getByLabel('Compare job_0').check();
  expect((await button(page, 'Tick one more to compare').boundingBox()).y).toBeGreaterThan(0);
  for (const [text, found] of [
    ['überweisungen', '1 run'],
    ['nightly orders', '40 runs'],
  ]) {
    await page.getByLabel('Search by name or id').fill(text);
    await expectText(page.getByRole('heading', { level: 1 })).toBe(`Jobs ${found}`);
  }
  await page.goto(`${ui.origin}/jobs/job_39?search=customer+42`);
  await expectText(row(page, /^customer/).first()).toMatch(/^customer 42 /);

  await page.goto(`${ui.origin}/jobs/job_39/counter?group=G&name=N`);
  await expectText(card(page, 'Over the runs')).toMatch(/Absent.*10 earlier 0 later/);
  await button(page, '10 earlier').click();
  await expectText(card(page, 'Over the runs')).toMatch(/^Over the runs 29 on.*0 earlier 10 later/);
});

import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { expect, it, onTestFinished } from 'vitest';
import { project } from '../support/project.js';
import { GATED_JOB, startGated, startUi } from '../support/ui.js';
import { button, card, expectText, link, useBrowser } from './browser.js';

const open = useBrowser();

/** A browser takes every name below localhost for loopback. */
const HOST = 'tracker.localhost';
const PREFIX = '/tools/maptally';

/** Takes its path off, as nginx does with `location /tools/maptally/ { proxy_pass http://127.0.0.1:19888/; }`. */
async function startProxy(ui) {
  const proxy = { strays: [], passesHost: true, isDown: false };
  const server = createServer(({ url, method, headers }, response) => {
    if (!url.startsWith(PREFIX)) return proxy.strays.push(url) && response.writeHead(404).end();
    const fail = () => response.writeHead(502).end('{"message":"Bad gateway"}');
    if (proxy.isDown) return fail();
    const host = proxy.passesHost ? headers.host : new URL(ui.origin).host;
    request(ui.origin + url.slice(PREFIX.length), { method, headers: { ...headers, host } }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    )
      .on('error', fail)
      .end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(proxy, { address: `http://${HOST}:${server.address().port}${PREFIX}` });
}

it('is watched, reloaded, exported from and killed from behind a proxy with a path and a name of its own', async () => {
  const site = project({ 'job.ts': GATED_JOB, in: 'first\n' });
  const job = startGated(site);
  const ui = await startUi(site, { flags: ['--port', '0', '--allow-host', HOST] });
  const proxy = await startProxy(ui);
  const page = await open(`${proxy.address}/?token=${ui.token}`);
  const expectOwnLinks = async () => {
    const paths = await page.locator('a').evaluateAll((all) => all.map((each) => each.pathname));
    expect(paths.filter((path) => !path.startsWith(`${PREFIX}/`))).toEqual([]);
  };
  for (const name of ['gated', 'Setup', 'Rejects', 'Tasks 1', 'Map 0']) {
    await link(page, name).waitFor();
    await expectOwnLinks();
    await link(page, name).click();
  }
  await page.reload();
  await expectText(page.getByRole('main')).toContain('waiting for first');
  await expect.poll(() => page.url()).toMatch(new RegExp(`^${proxy.address}/jobs/job_\\w+/attempts/\\w+$`));

  proxy.isDown = true;
  await expectText(page.getByRole('alert').first()).toContain('The server does not answer.');
  proxy.isDown = false;
  await expect.poll(() => page.getByRole('alert').count()).toBe(0);

  await link(page, 'Tasks 1').click();
  proxy.passesHost = false;
  for (const name of ['Kill job', 'Kill it']) await button(page, name).click();
  await expectText(page.getByRole('alert')).toContain('have it pass the Host header on');
  proxy.passesHost = true;
  for (const name of ['Keep running', 'Kill job']) await button(page, name).click();
  await expect.poll(() => page.getByRole('alert').count()).toBe(0);
  await button(page, 'Kill it').click();
  await job.ended;
  await expectText(page.locator('.outcome')).toContain('Nothing was published.');
  expect(await page.evaluate(() => document.activeElement.tagName)).toBe('MAIN');

  await link(page, 'See why, and what to do').click();
  await expectText(card(page, 'Verdict')).toContain('killed');
  await expectOwnLinks();
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Export CSV').click()]);
  expect(download.suggestedFilename()).toMatch(/\.csv$/);
  await page.getByLabel('Search counters').fill('seen');
  await expect.poll(() => page.url()).toMatch(new RegExp(`^${proxy.address}/jobs/job_\\w+\\?search=seen$`));

  await page.goto(`${proxy.address}/no/such/page/`);
  await link(page, 'list of jobs').click();
  await link(page, 'gated').waitFor();
  expect(proxy.strays).toEqual([]);
  await page.goto(proxy.address);
  await expectText(page.locator('body')).toContain('end its path with a slash');
});

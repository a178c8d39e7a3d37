import { parse } from 'csv-parse/sync';
import { describe, expect, it } from 'vitest';
import { jobFile, project, until } from './support/project.js';
import { GATED_JOB, HUGE, ODD_JOB, ODD_NAMES, startGated, startUi, storeRuns, totalOnly } from './support/ui.js';

const DATA_PATHS = ['/api/runs', '/api/runs/job_1/counters.csv', '/ws/v1/history/mapreduce/jobs', '/metrics'];

describe('starting', () => {
  it('listens on loopback, prints only its address with a new token, and stops on a signal', async () => {
    const site = project();
    const [first, second] = await Promise.all([startUi(site), startUi(site)]);
    expect(first.address).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/\?token=[\w-]{32}$/);
    expect(second.token).not.toBe(first.token);
    first.child.kill('SIGTERM');
    expect(await first.ended).toMatchObject({ status: 0, stdout: `${first.address}\n` });
  });

  it('takes its token from MAPTALLY_TOKEN', async () => {
    const ui = await startUi(project(), { env: { MAPTALLY_TOKEN: 'a+b/c&d=' } });
    expect(ui.token).toBe('a+b/c&d=');
    expect((await ui.request('/metrics')).status).toBe(200);
  });

  it('refuses a port in use, an empty host and a token that no header can carry', async () => {
    const site = project();
    const { port } = new URL((await startUi(site)).origin);
    expect(await site.cli('ui', '--port', port)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('in use'),
    });
    expect(await site.cli('ui', '--port', '0', '--host', '')).toMatchObject({ status: 2, stdout: '' });
    const spaced = site.start(['ui', '--port', '0'], { env: { MAPTALLY_TOKEN: 'two words' } });
    expect(await spaced.ended).toMatchObject({ status: 2, stderr: expect.stringContaining('MAPTALLY_TOKEN') });
  });
});

describe('access', () => {
  it('gives no data without the token, and takes it from the header or the address', async () => {
    const site = project();
    storeRuns(site, [{ id: 'job_1' }]);
    const ui = await startUi(site);
    const statusOf = async (path, headers) => (await ui.request(path, { headers })).status;
    for (const path of DATA_PATHS) {
      expect(await statusOf(path, {})).toBe(401);
      expect(await statusOf(`${path}?token=`, {})).toBe(401);
      expect(await statusOf(path, { Authorization: `Bearer ${ui.token}x` })).toBe(401);
      expect(await statusOf(path, { Authorization: `bearer ${ui.token}` })).toBe(200);
      expect(await statusOf(`${path}?token=${ui.token}`, {})).toBe(200);
    }
  });

  it('serves the same empty page at every address, sets no cookie, and lets no other host in', async () => {
    const site = project();
    storeRuns(site, [{ id: 'job_1' }]);
    const ui = await startUi(site);
    const [front, job] = [await ui.request(`/?token=${ui.token}`), await ui.request('/jobs/job_1', { headers: {} })];
    expect(job.text.replaceAll('../', '')).toBe(front.text);
    expect(front.headers['set-cookie']).toBeUndefined();
    expect(front.headers['content-security-policy']).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
    expect((await ui.request('/api/runs')).headers).toMatchObject({
      'cache-control': 'no-store',
      'referrer-policy': 'no-referrer',
      'x-content-type-options': 'nosniff',
    });
  });

  it('answers only to its own host names', async () => {
    const ui = await startUi(project(), { flags: ['--port', '0', '--allow-host', 'Jobs.test'] });
    const statusOf = async (Host, path) =>
      (await ui.request(`${path}?token=${ui.token}`, { headers: { Host } })).status;
    for (const path of ['/', '/metrics']) {
      for (const host of ['other.test', 'localhost.other.test:80', '192.0.2.1'])
        expect(await statusOf(host, path)).toBe(403);
      for (const host of ['localhost:9', '[::1]:9', 'jobs.test']) expect(await statusOf(host, path)).toBe(200);
    }
  });

  it('kills a job only for a request from its own origin with the token in the header', async () => {
    const site = project({ 'job.ts': GATED_JOB, in: 'a\n' });
    const job = startGated(site);
    const ui = await startUi(site);
    await until(async () => (await ui.json('/api/runs')).total === 1);
    const kill = async (headers, query = '') =>
      (await ui.request(`/api/runs/last/kill${query}`, { method: 'POST', headers })).status;
    const Authorization = `Bearer ${ui.token}`;
    expect(await kill({})).toBe(401);
    expect(await kill({}, `?token=${ui.token}`)).toBe(401);
    for (const Origin of ['http://other.test', 'http://127.0.0.1:1', 'null'])
      expect(await kill({ Authorization, Origin })).toBe(403);
    expect(await kill({ Authorization, 'Sec-Fetch-Site': 'same-site' })).toBe(403);
    expect((await ui.request('/api/runs/last/kill')).status).toBe(404);
    expect(await ui.json('/api/runs/last')).toMatchObject({ state: 'RUNNING', killRequested: false });

    expect(await kill({ Authorization, Origin: ui.origin })).toBe(202);
    expect((await job.ended).status).toBe(1);
    await until(async () => (await ui.json('/api/runs/last')).state === 'KILLED');
    expect(await kill({ Authorization })).toBe(409);
  });
});

describe("users' text and numbers", () => {
  it('exports every name as a text cell, never a formula, and 64 bits unrounded', async () => {
    const site = project({ 'job.ts': ODD_JOB, in: 'a\n' });
    const [ui] = await Promise.all([startUi(site), site.run()]);
    const rows = parse((await ui.request('/api/runs/last/counters.csv')).text, { bom: true, columns: true });
    const names = rows.filter(({ group }) => group === '<i>group</i>').map(({ name }) => name);
    expect(names.filter((name) => /^\s*[=+\-@]/.test(name))).toEqual([]);
    expect(names.map((name) => name.replace(/^'/, '')).sort()).toEqual(
      ODD_NAMES.map((name) => name.toWellFormed()).sort(),
    );
    expect(rows.find(({ group }) => group === 'Big').total).toBe(String(HUGE));
    expect((await ui.json('/api/runs/last/counters.json')).counters.Big.SUM.total).toBe(HUGE);
  });

  it('finds a counter of any name or length, in this run and in earlier ones', async () => {
    const names = [...ODD_NAMES, '€'.repeat(16_384)];
    const counters = {
      'a."b': Object.fromEntries(names.map((name, index) => [name, totalOnly(HUGE - BigInt(index))])),
    };
    const site = project();
    storeRuns(
      site,
      [1, 2].map((startedAt) => ({ id: `job_${startedAt}`, startedAt, counters })),
    );
    const ui = await startUi(site);
    for (const [index, name] of names.entries()) {
      const [query, total] = [new URLSearchParams({ group: 'a."b', name }), HUGE - BigInt(index)];
      expect(await ui.json(`/api/runs/job_2/counter?${query}`)).toMatchObject({ name, total });
      expect((await ui.json(`/api/runs/job_2/trend?${query}`)).points[0], name).toMatchObject({
        run: { id: 'job_1' },
        total,
      });
    }
  });

  it('keeps an odd id out of the headers, and writes an unknown value as an empty cell', async () => {
    const site = project();
    const id = 'job"\r\nSet-Cookie: a/b';
    storeRuns(site, [{ id, counters: { G: { N: totalOnly(-5) } } }]);
    const { headers, text } = await (await startUi(site)).request(`/api/runs/${encodeURIComponent(id)}/counters.csv`);
    expect(headers['content-disposition']).toBe('attachment; filename="job___Set-Cookie__a_b-counters.csv"');
    expect(text).toBe('\ufeffgroup,name,map,reduce,total\r\n"G","N",,,-5\r\n');
  });

  it("shows rejects and samples through the job's mask", async () => {
    const job = jobFile(
      `mask: (text) => text.replace(/\\d/g, '#'), map: (_, ctx) => ctx.reject(ctx.counter('Bad', 'CARD'))`,
    );
    const site = project({ 'job.ts': job, in: 'card 4111\n' });
    const [ui] = await Promise.all([startUi(site), site.run()]);
    const shown = { file: site.path('in'), line: 1, offset: 0, record: 'card ####' };
    const causes = [{ counter: { group: 'Bad', name: 'CARD' } }];
    expect((await ui.json('/api/runs/last/rejects')).items).toEqual([{ ...shown, causes }]);
    expect((await ui.json('/api/runs/last/counter?group=Bad&name=CARD')).samples).toEqual([shown]);
  });
});

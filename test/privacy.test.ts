import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { leakyCases, MARKER, WORD } from './support/leaky-job.js';
import { jobFile, pipelineFile, project } from './support/project.js';
import { startUi } from './support/ui.js';

const ONE_ATTEMPT = ['map', 'reduce'].flatMap((phase) => ['-D', `mapreduce.${phase}.maxattempts=1`]);

/** Every file of the history but those in the private quarantines. */
function stored({ path }) {
  const names = readdirSync(path('.home'), { recursive: true }).filter((name) => !name.includes('/rejects/'));
  return names.flatMap((name) =>
    statSync(path('.home', name)).isFile() ? readFileSync(path('.home', name), 'latin1') : [],
  );
}

async function served(ui, { id, tasks = [], samples, counters: totals }) {
  // A failed attempt's samples may be of a counter that no total has.
  const counters = Object.entries(samples).flatMap(([group, names]) =>
    Object.keys(names)
      .filter((name) => totals[group]?.[name])
      .map((name) => `/counter?${new URLSearchParams({ group, name })}`),
  );
  const attempts = tasks.flatMap((task) => task.attempts.map((attempt) => `/attempts/${attempt.id}`));
  const ours = [
    '',
    '/setup',
    '/counters',
    '/tasks',
    '/rejects',
    '/counters.csv',
    '/statistics',
    '/trend?group=Seen&name=cards&figure=max',
    ...counters,
    ...attempts,
  ];
  const hadoops = ['', '/conf', '/tasks', ...tasks.map((task) => `/tasks/${task.id}/attempts`)];
  const answers = await Promise.all(
    [
      ...ours.map((path) => `/api/runs/${id}${path}`),
      ...hadoops.map((path) => `/ws/v1/history/mapreduce/jobs/${id}${path}`),
      ...['/api/runs', '/metrics'],
    ].map((path) => ui.request(path)),
  );
  expect(answers.filter(({ status }) => status !== 200)).toEqual([]);
  return answers.map(({ text }) => text);
}

test('with a mask, a marker in the data reaches nothing that is shown, stored or served', async () => {
  const site = project();
  const ui = await startUi(site);
  for (const [index, { ending, files }] of leakyCases(Number(process.env.PRIVACY_SEED ?? 1)).entries()) {
    for (const [name, content] of Object.entries(files)) site.write(name, content);
    const { stdout, stderr, report } = await site.run([
      '--stack',
      ...ONE_ATTEMPT,
      ...(index % 3 ? ['--skip', '20'] : []),
    ]);
    expect(report.tasks, stderr).toBeDefined();
    const shown = [stdout, stderr, ...(await served(ui, report))];
    expect(
      shown.filter((text) => MARKER.test(text)),
      ending,
    ).toEqual([]);
    // So the marker did travel.
    expect(readFileSync(`${report.privateFolder}/private.json`, 'utf8'), ending).toContain(WORD);
  }
  expect(stored(site).filter((text) => MARKER.test(text))).toEqual([]);
}, 180_000);

describe('a pipeline that makes paths, keys, names and parameters from what is private', () => {
  const FORMS = /zqmarker|rekramqz|enFtYXJrZX|7a716d61726b6572/i;
  const STEPS = `import fs from 'node:fs';
    const forms = (s) => [s, s.toUpperCase(), btoa(s), Buffer.from(s).toString('hex')];
    const first = defineJob({ input: csv(), params: { note: '' }, MASK,
      map(row, ctx) {
        const s = row.get('email');
        console.log(...forms(s)); ctx.status(s); ctx.distinct('Seen', 'who').add(s);
        ctx.counter('Seen', s).increment();
        if (row.get('n') === '0') return ctx.reject(ctx.counter('Bad', s), 'of ' + s);
        for (const form of forms(s)) ctx.emit(form, s);
      },
      reduce(key, values, ctx) { ctx.counter('Seen', 'KEYS').increment(); for (const _ of values) ctx.reject(ctx.counter('Bad', 'KEY')); } });
    const second = defineJob({ params: { note: '' }, map(line, ctx) {
      if (fs.existsSync('broken')) throw new Error(ctx.params.note + line);
      ctx.emit(line);
    } });`;
  const RUN = `name: 'load', steps: { first, second }, checks: ['drift(first.Seen.KEYS) < 1%'], async run({ step, input, publish }) {
    const s = fs.readFileSync('who', 'utf8');
    const reversed = [...s].reverse().join('');
    const { counters } = await step('first', { input, params: { note: reversed } });
    if (counters.find('Seen.' + s).total !== 2) throw new Error('The name is lost.');
    publish(await step('second', { input: 'more/' + reversed + '*', params: { note: reversed } }), reversed);
  }`;

  test.each([
    ['a mask', "mask: ['email']", []],
    ['a secret', 'name: undefined', ['-D', `token=${WORD}`]],
  ])('shows none of it under %s, and can be resumed, compared and searched', async (_, mask, secret) => {
    const site = project({
      'job.ts': pipelineFile(RUN, STEPS.replace('MASK', mask)),
      [`in/email=${WORD}/a.csv`]: `email,n\n${WORD},1\n${WORD},0\n`,
      'more/rekramqz.txt': 'x\n',
      ...{ who: WORD, broken: '' },
    });
    const failed = await site.cli(
      'run',
      'job.ts',
      'in',
      '-o',
      `out/email=${WORD}`,
      '--json',
      ...ONE_ATTEMPT,
      ...secret,
    );
    rmSync(site.path('broken'));
    const resumed = await site.cli('resume', 'last', '--json', ...secret);
    const [before, report] = [failed, resumed].map(({ stdout }) => JSON.parse(stdout));
    expect({ failed: before.error.code, steps: report.steps, out: site.parts(`out/email=${WORD}`) }).toMatchObject({
      ...{ failed: 'JOB_THREW', out: ['x\n'] },
      steps: [{ reused: true }, { state: 'SUCCEEDED' }],
    });
    const [rejects, diff, check, ui] = await Promise.all([
      site.cli('rejects', 'last/first', '--counter', `Bad.${WORD}`, '--input', `in/email=${WORD}/a.csv`),
      site.cli('diff', before.id, report.id),
      site.cli('counter', 'last', 'Seen', WORD),
      startUi(site),
    ]);
    expect({ rejects: rejects.stdout, diff: diff.stdout, count: check.stdout }).toEqual({
      rejects: expect.stringMatching(
        /^Bad\."?\*{3}\w{12}.* at in\/email=\*{3}\w{12}\/a.csv, line 3, byte 19: \*{3},0\n$/,
      ),
      diff: expect.stringContaining('Inputs: the same'),
      count: '2\n',
    });
    const shown = [failed, resumed, diff].flatMap(({ stdout, stderr }) => [stdout, stderr]);
    for (const { id } of [before, report, ...before.steps, ...report.steps])
      for (const view of ['', '/setup', '/counters.json', '/tasks', '/rejects', '/statistics'])
        shown.push((await ui.request(`/api/runs/${id}${view}`)).text);
    shown.push((await ui.request('/metrics')).text, ...stored(site));
    expect(shown.flatMap((text) => text.match(new RegExp(`.{0,80}(${FORMS.source})`, 'i'))?.[0] ?? [])).toEqual([]);
  });
});

test("a pipeline's masks add up, and cover its partitions and the names of its parameters", async () => {
  const steps = `const first = defineJob({ input: csv(), mask: ['email', 'phone'],
      output: csv({ columns: ['login', 'email', 'card', 'shop'], partitionBy: ['login'] }),
      map(row, ctx) {
        ctx.counter('Seen', row.get('email')).increment();
        ctx.emit({ login: row.get('email'), email: row.get('email'), card: row.get('card'), shop: 'north' });
      } });
    const second = defineJob({ input: csv(), mask: ['card'], map: (_, ctx) => ctx.reject(ctx.counter('Bad', 'ALL')) });`;
  const run = `steps: { first, second }, async run({ step, input, publish }) {
    const made = await step('first', { input });
    const params = { rounds: 1 };
    for (const { group, name } of made.counters) if (group === 'Seen') params['total.' + name] = 1;
    publish(await step('second', { input: made, params, files: { [Object.keys(params)[1]]: 'in' } }));
  }`;
  const site = project({ 'job.ts': pipelineFile(run, steps), in: `email,phone,card\n${WORD},1,${WORD}2\n` });
  expect(await site.cli('run', 'job.ts', 'in', '-o', 'out')).toMatchObject({ status: 0 });
  const [rejects, second] = await Promise.all([site.cli('rejects', 'last'), site.cli('show', 'last/second', '--json')]);
  expect({
    rejects: rejects.stdout,
    params: Object.keys(JSON.parse(second.stdout).params),
    leaks: stored(site).filter((text) => MARKER.test(text)),
  }).toEqual({
    rejects: expect.stringMatching(/login=\*{3}\w{12}\/.*: \*{3},\*{3},north\n$/),
    params: expect.arrayContaining(['rounds', expect.stringMatching(/^\*{3}/)]),
    leaks: [],
  });
});

test('a marker in the masked columns of a profile reaches nothing that is shown, stored or served', async () => {
  const rows = [
    `1,${WORD},Rome`,
    `2,${WORD.toUpperCase()},rome`,
    `3,${WORD} ,Oslo`,
    `4,${WORD}`,
    `5,x,${WORD},Bern`,
    '6,7,Oslo',
  ];
  const events = [
    { id: 1, user: { email: WORD } },
    { email: { [WORD]: 1 } },
    { id: 'x', id2: [{ email: WORD }] },
    WORD,
  ];
  const site = project({
    'table/a.csv': `id,Email,city\n${rows.join('\n')}\n`,
    'table/b.csv': `${WORD},name,city\nx,${WORD},Rome\n`,
    [`parts/Email=${WORD}/a.csv`]: 'v,w\n1,a\nx,b\n3,c\n4\n',
    'in.jsonl': `${events.map((event) => JSON.stringify(event)).join('\n')}\n{"email":"${WORD}\n`,
  });
  const ui = await startUi(site);
  for (const input of ['table', 'in.jsonl', 'parts']) {
    const { stdout, stderr } = await site.cli('profile', input, '--mask', 'email', '--json', '--job', `${input}.ts`);
    const report = JSON.parse(stdout);
    expect(report.profile.columns.filter(({ masked }) => masked).length).toBeGreaterThan(0);
    if (input === 'parts') expect(report.profile.records).toBe(3);
    const shown = [stdout, stderr, site.read(`${input}.ts`), ...(await served(ui, report))];
    expect(shown.filter((text) => MARKER.test(text))).toEqual([]);
    expect(readFileSync(`${report.privateFolder}/private.json`, 'utf8')).toContain(WORD);
  }
  expect((await site.cli('profile', 'table', '--mask', 'mail-address')).status).toBe(2);
  expect(stored(site).filter((text) => MARKER.test(text))).toEqual([]);
}, 60_000);

describe('a job with a mask', () => {
  const PEOPLE = 'email,n\nann@a.org,1\nann@a.org,x\nbo@b.org,-1\nbo@b.org,-2\n';
  const JOB = jobFile(`input: csv(), mask: ['email'], map(row, ctx) {
    console.log('a row'); console.log(row.get('email'));
    const n = row.number('n');
    if (n === -1) return ctx.reject(ctx.counter('Bad', 'N'), 'below zero');
    if (n === -2) return ctx.reject(ctx.counter('Bad', 'N'), 'owed by ' + row.get('email'));
    ctx.emit(row.get('email'), n);
  }, reduce: (_, __, ctx) => ctx.counter('Seen', 'KEYS').increment()`);

  test('shows masked records, our own words and the texts of its code', async () => {
    const { run, cli } = project({ 'job.ts': JOB, in: PEOPLE });
    const { stderr } = await run(ONE_ATTEMPT);
    expect(stderr).toMatch(
      /Error: The column "n" holds \*{3}, which is not a number\..*line 3.*\*{3},x.*--skip.*--raw/s,
    );
    await run(['--skip', '1']);
    expect((await cli('rejects', 'last', '--counter', 'Bad.N')).stdout).toBe(
      'Bad.N (below zero) at in, line 4, byte 32: ***,-1\nBad.N (***) at in, line 5, byte 44: ***,-2\n',
    );
    expect((await cli('show', 'last', '--logs', '--counter', 'KEYS')).stdout).toMatch(
      /key \*{3}\n.*\na row\n\*{3}\na row/,
    );
  });

  test('gives the rest to --raw, until it is pruned', async () => {
    const { run, cli, exists } = project({ 'job.ts': JOB, in: PEOPLE });
    const { report } = await run(['--skip', '1', '--rejects', 'kept']);
    expect((await cli('show', 'last', '--raw', '--logs', '--counter', 'KEYS')).stdout).toMatch(
      /key ann@a.org\n.*\na row\nann@a.org\n/,
    );
    expect((await cli('show', 'last', '--raw')).stdout).toContain('header row at in, line 1, byte 0: email,n');
    expect((await cli('rejects', 'last', '--raw', '--json')).stdout).toMatch(
      /"record":"bo@b.org,-2".*"owed by bo@b.org"/,
    );
    expect(statSync(`${report.privateFolder}/private.json`).mode & 0o777).toBe(0o600);
    await cli('prune', '--keep', '0');
    expect(exists(`kept/${report.id}`)).toBe(false);
  });

  test('keeps the header of a file that it refuses private', async () => {
    const site = project({
      'job.ts': jobFile("input: csv({ require: ['n'] }), mask: ['email'], map() {}"),
      in: `${WORD},b\nc,d\n`,
    });
    const { status, stdout, stderr } = await site.run();
    expect([status, [stdout, stderr, ...stored(site)].filter((text) => MARKER.test(text))]).toEqual([2, []]);
  });
});

describe('-D values', () => {
  const JOB = jobFile(
    "params: { country: 'DE', limit: 5, token: undefined }, map(_, ctx) { console.log(ctx.params.token); ctx.emit({ ...ctx.params }); }",
  );

  test('have the defaults that the job declares, and a misspelt one is refused', async () => {
    const { run } = project({ 'job.ts': JOB, in: 'a' });
    const { output, report } = await run(['-D', 'limit=7']);
    expect([JSON.parse(output), report.params]).toEqual([0, 1].map(() => ({ country: 'DE', limit: '7' })));
    expect(await run(['-D', 'contry=FR'])).toMatchObject({ status: 2, stderr: expect.stringContaining('"country"') });
  });

  test.each([
    [
      'a secret',
      'token',
      "ctx.counter('Failed', made).increment(); ctx.distinct('Seen', 'urls').add(made); ctx.emit(made);",
    ],
    ['an undeclared one', 'login', 'ctx.emit(line);'],
  ])('keep what the job computes from %s out of the history', async (_, name, uses) => {
    const site = project({
      'job.ts': jobFile(`skip: 1, map(line, ctx) {
        const made = [...ctx.params.${name}].reverse().join('');
        console.log('calling'); console.log('sent ' + made); ctx.status(made); ctx.counter('Http', String(line.length + 400)).increment();
        if (line === 'rejected') return ctx.reject(ctx.counter('Bad', 'CALL'), made);
        if (line === 'skipped') throw new Error(made);
        ${uses}
      }, reduce(key, _, ctx) { ctx.counter('Seen', 'KEYS').increment(); },
      afterReduce(ctx) { throw new Error([...ctx.params.${name}].reverse().join('')); }`),
      in: 'used\nrejected\nskipped\n',
    });
    const { stdout, stderr, report } = await site.run([...ONE_ATTEMPT, '-D', `${name}=${WORD}`]);
    const [rejects, raw] = await Promise.all([
      site.cli('rejects', 'last'),
      site.cli('show', 'last', '--raw', '--logs'),
    ]);
    expect({
      leaks: [stdout, stderr, rejects.stdout, site.read('.home/history.db')].filter((text) =>
        text.includes('rekramqz'),
      ),
      codes: Object.keys(report.counters.Http),
      log: report.tasks[0].attempts[0].log,
      rejects: rejects.stdout,
      raw: raw.stdout,
    }).toEqual({
      leaks: [],
      codes: ['404', '408'],
      log: expect.stringMatching(/^calling\n\*{3}\n/),
      rejects: expect.stringMatching(/: rejected\n.*: skipped\n/),
      raw: expect.stringContaining('sent rekramqz'),
    });
  });

  test('that are hidden reach the job, and can still be compared', async () => {
    const site = project({ 'job.ts': JOB, in: 'a' });
    const runs = [];
    for (const token of [WORD, WORD, `${WORD}2`]) runs.push(await site.run(['-D', `token=${token}`]));
    const [first, same, other] = runs.map(({ report }) => report.id);
    expect(runs[0].output).toContain(WORD);
    expect([...runs.map(({ stdout }) => stdout), ...stored(site)].filter((text) => MARKER.test(text))).toEqual([]);
    expect((await site.cli('diff', first, same)).stdout).toContain('Settings: the same');
    expect((await site.cli('diff', first, other)).stdout).toContain('Settings: changed\n  token: "***');
  });
});

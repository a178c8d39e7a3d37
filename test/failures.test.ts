import { describe, expect, test } from 'vitest';
import { jobFile, NO_UBER, project, splitSize, total } from './support/project.js';

const NUMBERS = Array.from({ length: 40 }, (_, at) => `${at + 1}\n`).join('');
const COUNT = "ctx.counter('C', 'SEEN').increment(); ctx.emit('sum', Number(line));";
const ONE_TRY = ['-D', 'mapreduce.map.maxattempts=1', '-D', 'mapreduce.reduce.maxattempts=1'];
const timeout = (milliseconds) => ['-D', `mapreduce.task.timeout=${milliseconds}`];
const states = (report) => report.tasks.flatMap(({ attempts }) => attempts.map(({ state }) => state));

describe('retries', () => {
  test.each([
    ['throws', "throw new Error('flaky')", [], 'JOB_THREW', /flaky/],
    ['exits', 'process.exit(0)', [], 'WORKER_DIED', /exited with code 0/],
    [
      'exits while a thread of its own is stuck',
      `new (process.getBuiltinModule('worker_threads').Worker)("require('child_process').execSync('sleep 100')", { eval: true });
      return new Promise(() => setTimeout(process.exit, 500, 5))`,
      timeout(10_000),
      'WORKER_DIED',
      /exited with code 5/,
    ],
    ['is killed', "process.kill(process.pid, 'SIGKILL')", [], 'WORKER_DIED', /SIGKILL/],
    [
      'runs out of memory',
      'for (const all = []; ; ) all.push(Array(1e5).fill(1.5))',
      ['-D', 'mapreduce.map.memory.mb=64'],
      'WORKER_DIED',
      /out of memory/,
    ],
    ['spins', 'for (;;);', timeout(700), 'TIMED_OUT', /no progress/],
    ['waits for ever', 'return new Promise(() => {})', timeout(700), 'TIMED_OUT', /no progress/],
    ['leaves a promise to fail', "Promise.reject(new Error('stray'))", [], 'JOB_THREW', /did not await.*stray/],
  ])('an attempt that %s is tried again, and only the winner counts', async (_, fault, flags, code, message) => {
    const { run } = project({
      'job.ts': jobFile(
        `map(line, ctx) { ${COUNT} if (line === '30' && ctx.task.attempt === 0) { ${fault} } }, reduce: sum()`,
      ),
      in: NUMBERS,
    });
    const { output, report } = await run(flags);
    expect([output, total(report, 'SEEN'), states(report)]).toEqual([
      'sum\t820\n',
      40,
      ['FAILED', 'SUCCEEDED', 'SUCCEEDED'],
    ]);
    expect(
      ['NUM_FAILED_MAPS', 'NUM_FAILED_UBERTASKS', 'TOTAL_LAUNCHED_MAPS'].map((name) => total(report, name)),
    ).toEqual([1, 1, 2]);
    expect(report.tasks[0].attempts[0].error).toMatchObject({ code, message: expect.stringMatching(message) });
  });

  test('a slow task that goes on counting is not timed out', async () => {
    const spin = "for (const end = Date.now() + 2500; Date.now() < end; ) ctx.counter('C', 'TURNS').increment();";
    const { run } = project({ 'job.ts': jobFile(`map(_, ctx) { ${spin} }`), in: 'x' });
    expect(states((await run(timeout(1000))).report)).toEqual(['SUCCEEDED']);
  });

  test('nor is one that goes on reading its values or a side file', async () => {
    const slowly = (records) =>
      `for await (const _ of ${records}) await new Promise((resolve) => setTimeout(resolve, 40));`;
    const fields = `map: (line, ctx) => ctx.emit(1, line), async beforeReduce(ctx) { ${slowly("ctx.read('side')")} }, async reduce(_, values) { ${slowly('values')} }`;
    const { report } = await project({ 'job.ts': jobFile(fields), in: NUMBERS }).run([
      ...timeout(1000),
      '--file',
      'side=in',
    ]);
    expect(states(report)).toEqual(['SUCCEEDED', 'SUCCEEDED']);
  });

  test('a straggler is outrun by its copy, which turns uber mode off', async () => {
    const { run } = project({
      'job.ts': jobFile(
        `map(line, ctx) { ${COUNT} if (line === '30' && ctx.task.attempt === 0) for (;;); }, reduce: sum()`,
      ),
      in: NUMBERS,
    });
    const { output, report } = await run([...splitSize(60), '--workers', '2', '-D', 'mapreduce.map.speculative=true']);
    expect([output, total(report, 'SEEN'), report.uber]).toEqual(['sum\t820\n', 40, false]);
    expect(report.tasks[1].attempts).toMatchObject([
      { state: 'KILLED', killedFor: 'outrun' },
      { state: 'SUCCEEDED', speculative: true },
    ]);
  });

  test.each(['fs.rmSync(file)', 'fs.writeFileSync(file, fs.readFileSync(file).reverse())'])(
    'a map whose output is lost runs again: %s',
    async (damage) => {
      const lose = `if (ctx.task.attempt > 0) return; const tmp = process.env.TMPDIR;
      const file = tmp + '/' + fs.readdirSync(tmp, { recursive: true }).find((name) => name.endsWith('m_000000_0/sorted-0')); ${damage};`;
      const { run } = project({
        'job.ts': jobFile(
          `map(line, ctx) { ${COUNT} }, beforeReduce(ctx) { ${lose} }, reduce: sum()`,
          "import fs from 'node:fs';",
        ),
        in: NUMBERS,
      });
      const { output, report } = await run(splitSize(60));
      expect([
        output,
        ...['SEEN', 'FAILED_SHUFFLE', 'NUM_FAILED_MAPS', 'TOTAL_LAUNCHED_MAPS'].map((name) => total(report, name)),
      ]).toEqual(['sum\t820\n', 40, 1, 1, 3]);
      expect(report.samples.C.SEEN.map(({ line }) => line)).toEqual([1, 2, 3, 4, 5]);
    },
  );
});

describe('the error of a failed job', () => {
  test("names the cause, the job's line, the record and what to do", async () => {
    const { run, exists, leftovers } = project({
      'job.ts': jobFile(
        `map(line, ctx) { console.log('at', line);\n  ctx.emit(parse(line)); }`,
        "import { parse } from './parse.js';",
      ),
      'parse.ts':
        "export function parse(line: string): string {\n  if (line === '37') throw new RangeError('too warm');\n  return line;\n}",
      in: NUMBERS,
    });
    const { status, stderr, report, stdout } = await run([...splitSize(20), ...NO_UBER]);
    expect(stderr).toContain(`Error: map threw RangeError: too warm.
  Code:   parse.ts:2:28
          if (line === '37') throw new RangeError('too warm');
  Record: in, line 37, byte 99
          37
Mend the job or its input. To put such records in quarantine and go on, add --skip N, or skip: N to the job.
`);
    expect(stderr.split('\n').at(-2)).toBe('Cause (in, line 37, byte 99): map threw RangeError: too warm.');
    expect([status, report.state, report.final, total(report, 'NUM_FAILED_MAPS'), exists('out'), leftovers()]).toEqual([
      1,
      'FAILED',
      false,
      4,
      false,
      [],
    ]);
    expect(stderr).not.toMatch(/at 1\n|dist\//);
    expect(stdout.startsWith('{')).toBe(true);
    expect(report.tasks[0].attempts[0].log).toMatch(/^at 1\nat 2\n/);
  });

  test('has the right line even if the splits before it never finished', async () => {
    const { run } = project({
      'job.ts': jobFile("map(line) { if (line === '2') for (;;); if (line === '39') throw 'bad'; }"),
      in: NUMBERS,
    });
    const { report } = await run([...splitSize(40), ...NO_UBER, ...ONE_TRY, '--workers', '2']);
    expect(report.error.place).toMatchObject({ line: 39, record: '39' });
  });

  test('names the record that kills every worker', async () => {
    const { report } = await project({
      'job.ts': jobFile("map(line) { if (line === '7') process.exit(3); }"),
      in: NUMBERS,
    }).run();
    expect(report.error).toMatchObject({
      code: 'WORKER_DIED',
      place: { line: 7, record: '7' },
      advice: expect.stringContaining('--skip'),
    });
  });

  test('names the folder that is full and the setting that moves it', async () => {
    const full = `const fs = require('node:fs'), { openSync } = fs;
      fs.openSync = (path, ...rest) => (/sorted-0$/.test(path) ? openSync('/dev/full', 'w') : openSync(path, ...rest));`;
    const { run, path } = project({
      'job.ts': jobFile(`map(line, ctx) { ${COUNT} }, reduce: sum()`),
      'full.cjs': full,
      in: NUMBERS,
    });
    const { report } = await run([], { env: { NODE_OPTIONS: '--require ./full.cjs' } });
    expect(report.error).toMatchObject({
      code: 'DISK_FULL',
      message: expect.stringContaining(path('.tmp')),
      advice: expect.stringContaining('mapreduce.cluster.local.dir'),
    });
  });
});

test.each([
  [
    'a fractional increment',
    "map: (_, ctx) => ctx.counter('C', 'N').increment(0.5)",
    /C.N cannot be incremented by 0.5/,
  ],
  ['a NaN increment', "map: (line, ctx) => ctx.counter('C', 'N').increment(Number('x'))", /by NaN/],
  [
    'an overflow in a task',
    "map(_, ctx) { try { ctx.counter('C', 'N').increment(2n ** 62n); } catch {} }",
    /overflows 64 bits/,
  ],
  [
    'an overflow of the total',
    "map() {}, afterMap: (ctx) => ctx.counter('C', 'N').increment(2n ** 62n)",
    /overflows 64 bits/,
  ],
  ['text given to sum()', 'map: (line, ctx) => ctx.emit(1, line), reduce: sum()', /sum\(\) takes .* not the text "1"/],
  ['NaN given to max()', 'map: (_, ctx) => ctx.emit(1, NaN), reduce: max()', /not NaN/],
  ['an undefined key', 'map: (line, ctx) => ctx.emit(line[9], 1), reduce: sum()', /key cannot be undefined/],
  ['half a surrogate pair', "map: (_, ctx) => ctx.emit('😀'[0], 1), reduce: sum()", /half of a surrogate pair/],
  ['a partition out of range', 'map: (line, ctx) => ctx.emit(line), reducers: 2, partition: () => 2', /from 0 to 1/],
  [
    'reading values twice',
    'map: (line, ctx) => ctx.emit(1, line), reduce(_, values) { [...values]; try { [...values]; } catch {} }',
    /a second time/,
  ],
  [
    'a combiner without a result',
    'map: (line, ctx) => ctx.emit(1, line), combine() {}, reduce() {}',
    /combine returned nothing/,
  ],
  [
    'a combiner that throws',
    "map: (line, ctx) => ctx.emit('k', line), combine() { throw new Error('no'); }, reduce() {}",
    /combine threw Error: no.*Key: +k/s,
  ],
  [
    'a forgotten return',
    "map(line, ctx) { ctx.reject(ctx.counter('C', 'N')); ctx.emit(line); }",
    /emitted from a record that it had rejected/,
  ],
  [
    'a forgotten await',
    'map(line, ctx) { Promise.resolve().then(() => ctx.emit(line)); }',
    /emit after its function had returned/,
  ],
  [
    'a late emit',
    'map(line, ctx) { setTimeout(() => { try { ctx.emit(line); } catch {} }, 300); }',
    /emit after its attempt had ended/,
  ],
  [
    'a late increment',
    "map(_, ctx) { const n = ctx.counter('C', 'N'); n.increment(); setTimeout(() => n.increment(), 300); }",
    /increment after its attempt had ended/,
  ],
  [
    'an emit that outlives its record',
    'async map(line, ctx) { globalThis.earlier?.emit(line); globalThis.earlier = ctx; }',
    /emit after its function had returned/,
  ],
  ['a third argument of emit', 'map: (line, ctx) => ctx.emit(line, 1, 2)', /at most one value/],
  ['a missing value in the output', 'map: (line, ctx) => ctx.emit(line, line[9])', /cannot hold undefined/],
  [
    'an error with a cause',
    "map() { throw Object.assign(new Error('', { cause: new Error('refused') }), { message: undefined }); }",
    /threw Error \(cause: Error: refused\)/,
  ],
  [
    'raising a built-in counter',
    'map: (_, ctx) => ctx.counter(TaskCounter.MAP_INPUT_RECORDS).increment()',
    /built-in counter/,
  ],
  ['a counter name past the limit', "map: (_, ctx) => ctx.counter('C', 'n'.repeat(20_000))", /longer than 16,384/],
])('%s fails the job', async (_, fields, message) => {
  const { run, exists } = project({ 'job.ts': jobFile(fields), in: NUMBERS });
  const { status, stderr } = await run([...ONE_TRY, ...splitSize(60), '--quiet']);
  expect(stderr).toMatch(message);
  expect([status, exists('out')]).toEqual([1, false]);
});

describe('skipping', () => {
  const THROWS = jobFile(
    `map(line, ctx) { ${COUNT} ctx.counter('Ids', line).increment(); if (line % 10 === 0) throw new Error('round'); }, reduce: sum()`,
  );

  test('leaves nothing of a skipped record but its place in quarantine', async () => {
    const { run, cli } = project({ 'job.ts': THROWS, in: Buffer.from(`${NUMBERS}\xff\n`, 'latin1') });
    const { output, report } = await run(['--skip', '5', ...splitSize(30)]);
    const names = [
      'SEEN',
      'MAP_INPUT_RECORDS',
      'MAP_OUTPUT_RECORDS',
      'MAP_SKIPPED_RECORDS',
      'RECORDS_SKIPPED',
      'RECORDS_READ',
      '10',
    ];
    expect([output, ...names.map((name) => total(report, name))]).toEqual([
      'sum\t720\n',
      36,
      36,
      36,
      5,
      5,
      41,
      undefined,
    ]);
    expect((await cli('rejects', 'last', '--raw')).bytes).toEqual(Buffer.from('10\n20\n30\n40\n\xff\n', 'latin1'));
    expect((await cli('rejects', 'last')).stdout).toContain(
      'MAP_SKIPPED_RECORDS (map threw Error: round.) at in, line 40, byte 108: 40\n',
    );
  });

  test.each([
    ['3', [], 'SKIP_BUDGET_EXCEEDED'],
    ['3', splitSize(30), 'SKIP_BUDGET_EXCEEDED'],
    ['10%', splitSize(30), undefined],
    ['9.9%', [], 'SKIP_BUDGET_EXCEEDED'],
  ])('holds the whole job to a budget of %s', async (budget, flags, code) => {
    expect(
      (await project({ 'job.ts': THROWS, in: NUMBERS }).run(['--skip', budget, ...flags])).report.error?.code,
    ).toBe(code);
  });

  test('finds the records that kill or hang a worker, using up no attempts', async () => {
    const { run, cli } = project({
      'job.ts': jobFile(
        `skip: 2, map(line, ctx) { ${COUNT} if (line === '5') process.abort(); if (line === '6') for (;;); }, reduce: sum()`,
      ),
      in: NUMBERS,
    });
    const { output, report } = await run([...ONE_TRY, ...timeout(700)]);
    expect([output, total(report, 'SEEN'), total(report, 'MAP_SKIPPED_RECORDS')]).toEqual(['sum\t809\n', 38, 2]);
    expect((await cli('rejects', 'last', '--raw')).stdout).toBe('5\n6\n');
  });

  test('passes over a group whose reduce throws or exits, and keeps all its values', async () => {
    const reduce =
      "reduce(key, values, ctx) { ctx.emit(key); ctx.counter('C', 'GROUPS').increment(); const [first] = values; if (key === 1) throw new Error(first); if (key === 18) process.exit(1); }";
    const { run, cli } = project({
      'job.ts': jobFile(`skip: 4, map: (line, ctx) => ctx.emit(line % 20, line), ${reduce}`),
      in: NUMBERS,
    });
    const { output, report } = await run();
    const names = [
      'GROUPS',
      'REDUCE_INPUT_GROUPS',
      'REDUCE_OUTPUT_RECORDS',
      'REDUCE_SKIPPED_GROUPS',
      'REDUCE_SKIPPED_RECORDS',
      'REDUCE_INPUT_RECORDS',
    ];
    expect([output.slice(0, 4), ...names.map((name) => total(report, name))]).toEqual(['0\n2\n', 18, 18, 18, 2, 4, 36]);
    expect((await cli('rejects', 'last', '--raw', '--limit', '2')).stdout).toBe(
      '{"key":1,"value":"1"}\n{"key":1,"value":"21"}\n',
    );
  });

  test('does not hide a mistake in the job', async () => {
    const { report } = await project({
      'job.ts': jobFile("input: csv(), skip: '100%', map: (row) => row.get('nmae')"),
      in: 'name,n\na,1\n',
    }).run();
    expect(report.error).toMatchObject({ code: 'UNKNOWN_COLUMN', source: { line: 3 } });
  });
});

import { readdirSync } from 'node:fs';
import { defineJob, definePipeline } from 'maptally';
import { testJob } from 'maptally/testing';
import { describe, expect, test } from 'vitest';
import { rawCommands } from '../src/tracker/report/reject-filter.js';
import { pipelineFile, project, total } from './support/project.js';

const JOBS = `const Bad = defineCounters('Bad', ['EMPTY']);
  const copy = defineJob({ map: (line, ctx) => (line ? ctx.emit(line) : ctx.reject(Bad.EMPTY)) });
  const halve = defineJob({ map: (line, ctx) => void (ctx.source.offset % 4 === 0 && ctx.emit(line)) });`;

test('a pipeline is one run, whose steps can be looked into and go with it', async () => {
  const { run, cli, parts, leftovers, path } = project({
    'job.ts': pipelineFile(
      `name: 'load', steps: { copy, halve }, checks: ['copy.RECORDS_USED == halve.RECORDS_READ', 'drift(halve.RECORDS_USED) < 1%'],
      async run({ step, input, publish }) {
        const all = await step('copy', { input });
        console.log('copied');
        publish(all);
        publish(await step('halve', { input: all }), 'half');
      }`,
      JOBS,
    ),
    in: 'a\n\nb\nc\n',
  });
  const { report, stderr } = await run();
  expect([parts(), leftovers(), readdirSync(path('.home/kept'))]).toEqual([['a\nc\n', 'a\nb\nc\n'], [], []]);
  expect(stderr).toMatch(/copy +SUCCEEDED +4 +1 +3 .* files\nhalve +SUCCEEDED +3 +0 +2 .* copy/);
  expect([total(report, 'RECORDS_READ'), report.log]).toEqual([4, 'copied\n']);
  expect(stderr).toContain('Records: 4 read = 3 used (75%) + 0 filtered + 1 rejected (25%) + 0 skipped\n');
  expect((await cli('jobs')).stdout.trim().split('\n')).toHaveLength(2);
  expect((await cli('counter', 'last/halve', 'maptally.Ledger', 'RECORDS_USED')).stdout).toBe('2\n');
  expect((await cli('rejects', 'last')).stdout).toContain('Bad.EMPTY at in, line 2');
  expect((await run()).report.checks[1].note).toContain('its median over 1 earlier run is 2');
  await cli('prune', '--keep', '0', '--with-baseline');
  expect(readdirSync(path('.home/runs'))).toEqual([]);
});

test('rejects --raw prints only what the whole pipeline can read again, and each record once', async () => {
  const { run, cli } = project({
    'job.ts': pipelineFile(
      `steps: { a: rejecting('A'), b: rejecting('B'), later: rejecting('L') },
      async run({ step, input, publish }) {
        const kept = await step('a', { input });
        await step('b', { input });
        publish(await step('later', { input: kept }));
      }`,
      `const rejecting = (letter) =>
        defineJob({ map: (line, ctx) => (line.includes(letter) ? ctx.reject(ctx.counter('Bad', line)) : ctx.emit(line)) });`,
    ),
    in: 'AB\nB\nL\n',
  });
  const { report } = await run();
  const [both, one, made, named] = await Promise.all(
    [
      ['last', '--counter', 'Bad.AB'],
      ['last', '--counter', 'Bad.B'],
      ['last', '--counter', 'Bad.L'],
      ['last/later'],
    ].map((args) => cli('rejects', ...args, '--raw')),
  );
  expect({ both, one, made, named }).toMatchObject({
    both: { stdout: 'AB\n' },
    one: { stdout: '', stderr: expect.stringContaining('b has rejects that a has not set aside') },
    made: { stdout: '', stderr: expect.stringContaining('later has rejects that the pipeline has made itself') },
    named: { stdout: 'L\n' },
  });
  expect(rawCommands(report, {})).toEqual(
    report.steps.slice(0, 2).map(({ id }) => `maptally rejects ${id} --phase map --raw`),
  );
  expect(rawCommands(report, { counter: { group: 'Bad', name: 'L' } })).toEqual([]);
});

test.each([
  ['a check across steps', `checks: ['copy.RECORDS_READ == halve.RECORDS_USED']`, '', 3, 'Check FAILED: copy.'],
  ["a step's own check", '', `halve.checks = ['RECORDS_FILTERED == 0'];`, 3, 'Check FAILED in halve'],
  ['a step that run tries to catch', '', `halve.beforeMap = () => { throw new Error('no'); };`, 1, 'Step:   halve'],
  ['a misspelt step in a check', `checks: ['hlave.RECORDS_READ > 0']`, '', 2, 'Did you mean "halve"'],
])('nothing is published after %s', async (_, fields, more, status, message) => {
  const { run, exists } = project({
    'job.ts': pipelineFile(
      `steps: { copy, halve }, async run({ step, input, publish }) {
        publish(await step('copy', { input }));
        await step('halve', { input }).catch(() => {});
      }, ${fields}`,
      JOBS + more,
    ),
    in: 'a\nb\n',
  });
  expect([await run(['-D', 'mapreduce.map.maxattempts=1']), exists('out')]).toMatchObject([
    { status, stderr: expect.stringContaining(message) },
    false,
  ]);
});

const REJECTING = `const Bad = defineCounters('Bad', ['ROW']);
  const rejecting = (start, fields) =>
    defineJob({ map: (line, ctx) => (line.startsWith(start) ? ctx.reject(Bad.ROW) : ctx.emit(line)), ...fields });`;

test.each([
  ["checks: ['two.Bad.ROW == 0']", '{}'],
  ["checks: ['two.RECORDS_QUARANTINED == 0']", '{}'],
  ['', "{ checks: ['Bad.ROW == 0'] }"],
])("a failed check on one step leads to that step's records alone: %s %s", async (fields, ofStep) => {
  const { run, cli } = project({
    'job.ts': pipelineFile(
      `steps: { one: rejecting('apple'), two: rejecting('plum', ${ofStep}) },
      async run({ step, input, publish }) { publish(await step('two', { input: await step('one', { input }) })); },
      ${fields}`,
      REJECTING,
    ),
    in: 'apple 1\napple 2\nfig\nplum\n',
  });
  const { report, stderr } = await run(['--quiet']);
  expect(stderr).toMatch(/Bad\.ROW at .*: plum\n/);
  expect(stderr).not.toContain('apple');
  const [, command] = /See its 1 reject with: maptally (.*)/.exec(stderr);
  expect((await cli(...command.split(' '))).stdout).toMatch(/^Bad\.ROW at .*: plum\n$/);
  expect(report.published).toEqual([]);
});

test('steps that do not wait for each other run at once, but never on more workers than were given', async () => {
  const { run, cli } = project({
    'job.ts': pipelineFile(
      `steps: { wait }, async run({ step, input, publish }) {
        const all = await Promise.all([0, 1, 2].map(() => step('wait', { input })));
        all.forEach((result, n) => publish(result, 'n=' + n));
      }`,
      `import fs from 'node:fs';
      const wait = defineJob({ map() { fs.appendFileSync('met', '.'); while (fs.readFileSync('met').length < 2); } });`,
    ),
    in: 'a\n',
  });
  const { report } = await run(['--workers', '2']);
  const attempts = [];
  for (const { id } of report.steps)
    attempts.push(JSON.parse((await cli('show', id, '--json')).stdout).tasks[0].attempts[0]);
  const [lastStart, firstEnd] = [
    Math.max(...attempts.map((each) => each.startedAt)),
    Math.min(...attempts.map((each) => each.finishedAt)),
  ];
  expect(lastStart).toBeGreaterThanOrEqual(firstEnd);
});

test('a loop frees what it no longer needs, and is not compared with itself', async () => {
  const { run } = project({
    'job.ts': pipelineFile(
      `steps: { shrink }, async run({ step, input, publish }) {
        let last = await step('shrink', { input });
        for (let round = 0; round < 5; round++) last = await step('shrink', { input: last });
        publish(last);
      }`,
      `import fs from 'node:fs';
      const shrink = defineJob({ map(line, ctx) {
        if (ctx.source.offset === 0) ctx.counter('Folders', 'seen').increment(fs.readdirSync(ctx.source.file.replace(/(\\/[^/]*){2}$/, '')).filter((name) => name.startsWith('shrink')).length);
        if (ctx.source.offset % 6 === 0) ctx.emit(line);
      } });`,
    ),
    in: 'a\n'.repeat(100_000),
  });
  const { report } = await run();
  expect([report.state, report.findings.filter(({ rule }) => rule === 'sharp-change')]).toEqual(['SUCCEEDED', []]);
  expect(total(report.steps.at(-1), 'seen')).toBeLessThanOrEqual(3);
});

test("one step's mask hides what the others and the pipeline's own code could show", async () => {
  const { run, cli } = project({
    'job.ts': pipelineFile(
      `steps: { first, second }, params: { stop: '' }, async run({ step, input, publish, params }) {
        const card = ['card', 4 * 1111].join('-');
        console.log(card);
        const first = await step('first', { input, params: { card } });
        publish(first, 'card=' + card);
        if (!params.stop) await step('second', { input: first });
      }`,
      `const first = defineJob({ mask: () => 'x', map: (line, ctx) => ctx.emit(line) });
      const second = defineJob({ map(line, ctx) { ctx.counter('A', 'b').increment(); throw new Error(line); } });`,
    ),
    in: 'card-4444\n',
  });
  const { stdout, stderr, report } = await run(['-D', 'mapreduce.map.maxattempts=1']);
  expect(stdout + stderr + (await cli('show', 'last/second', '--json')).stdout).not.toContain('card-4444');
  expect((await cli('show', report.error.step.id, '--raw')).stdout).toContain('card-4444');
  const published = await run(['-D', 'stop=1']);
  expect(published.report.published[0].as).toMatch(/^\*{3}/);
  expect(published.stdout + published.stderr).not.toContain('card-4444');
});

describe("a pipeline's ledger has the first reading of each file from outside", () => {
  const ODD = "(line, ctx) => (Number(line) % 2 ? ctx.reject(ctx.counter('Bad', 'ODD')) : ctx.emit(line))";
  const ledgerOf = (totalOf) =>
    Object.fromEntries(['READ', 'USED', 'REJECTED', 'QUARANTINED'].map((name) => [name, totalOf(`RECORDS_${name}`)]));

  test('when small files share tasks with files and results that were read before', async () => {
    const files = Array.from({ length: 102 }, (_, n) => [`in/${String(n).padStart(3, '0')}`, `${n}\n`]);
    const { run, cli } = project({
      'job.ts': pipelineFile(
        `steps: { copy, even }, async run({ step, input, publish }) {
          const some = await step('copy', { input: 'in/05*' });
          publish(await step('even', { input: [...input, some] }));
        }`,
        `const copy = defineJob({ map: (line, ctx) => ctx.emit(line) }), even = defineJob({ map: ${ODD} });`,
      ),
      ...Object.fromEntries(files),
    });
    const { report, stderr } = await run(['--check', 'RECORDS_QUARANTINED / RECORDS_READ < 50%']);
    expect(ledgerOf((name) => total(report, name))).toEqual({ READ: 102, USED: 56, REJECTED: 46, QUARANTINED: 56 });
    expect(stderr).toMatch(/actual: 54.9%.*Records: 102 read.*then 10 set aside by/s);
    expect((await cli('rejects', 'last', '--counter', 'RECORDS_REJECTED')).stdout.match(/\n/g)).toHaveLength(46);
  });

  test('under testJob, with steps that read the same input at once', async () => {
    const even = defineJob({
      map: (line, ctx) => (Number(line) % 2 ? ctx.reject(ctx.counter('Bad', 'ODD')) : ctx.emit(line)),
    });
    const run = async ({ step, input, publish }) => {
      const [all] = await Promise.all([step('copy', { input }), step('even', { input })]);
      publish(await step('even', { input: all }));
    };
    const { counters } = await testJob(definePipeline({ steps: { copy, even }, run }), { input: ['1', '2', '4'] });
    expect(ledgerOf((name) => counters.find(name).total)).toEqual({ READ: 3, USED: 3, REJECTED: 0, QUARANTINED: 2 });
  });
});

const copy = defineJob({ map: (line, ctx) => ctx.emit(line) });
const named = defineJob({ outputs: { kept: { format: 'lines' } }, map: (line, ctx) => ctx.write('kept', line) });
const trying = (run) => testJob(definePipeline({ steps: { copy, named }, run }), { input: ['a'] });

test('a result can be a side file, and one of its outputs can be read and published', async () => {
  const read = defineJob({
    async map(_, ctx) {
      for await (const line of ctx.read('side')) ctx.emit(line, 'seen');
    },
  });
  const run = async ({ step, input, publish }) => {
    const kept = (await step('named', { input })).output('kept');
    publish(kept, 'a/b');
    publish(await step('read', { input: kept, files: { side: kept } }));
  };
  expect(await testJob(definePipeline({ steps: { named, read }, run }), { input: ['a'] })).toMatchObject({
    output: ['a\tseen'],
    outputs: { 'a/b': ['a'] },
  });
});

test.each([
  ['has published nothing', async ({ step, input }) => step('copy', { input })],
  ['Did you mean "copy"', async ({ step, input }) => step('cpy', { input }).catch(() => {})],
  ['Await the step first', async ({ step, input, publish }) => publish(step('copy', { input }))],
  ['while a step was under way', async ({ step, input }) => void step('copy', { input })],
  ['cannot make a folder', async ({ step, input, publish }) => publish(await step('copy', { input }), '../x')],
  [
    'two results in the output itself',
    async ({ step, input, publish }) =>
      [await step('copy', { input }), await step('copy', { input })].map((each) => publish(each)),
  ],
  ['only to its named outputs', async ({ step, input }) => step('copy', { input: await step('named', { input }) })],
])('a mistake in run is an error: %s', async (message, run) => {
  await expect(trying(run)).rejects.toThrow(message);
});

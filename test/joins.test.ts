import fc from 'fast-check';
import { count, csv, defineJob, from, jsonl, lines } from 'maptally';
import { testJob } from 'maptally/testing';
import { describe, expect, test } from 'vitest';
import { jobFile, project, total } from './support/project.js';

const [ORPHAN, ODD] = ['ORPHAN', 'ODD'].map((name) => ({ group: 'Join', name }));
const ONCE = { dependsOnSplits: true, params: { 'mapreduce.reduce.maxattempts': 1, 'mapreduce.map.maxattempts': 1 } };
const inputs = {
  left: from(csv({ header: false, delimiter: ',' }), (row, ctx) => ctx.emit(row.get(0), row.number(1))),
  right: from(jsonl(), ({ key, n }, ctx) => ctx.emit(key, n)),
};

test('a join agrees with a model: its rows, its rejects, and where each came from', async () => {
  const job = defineJob({
    inputs,
    outputs: { pairs: jsonl({ partitionBy: ['key'] }) },
    skip: '100%',
    reduce(key, { left, right }, ctx) {
      for (const r of right) {
        let matched = false;
        for (const l of left) {
          matched = true;
          if (l % 2) ctx.reject(ODD);
          else ctx.write('pairs', { key, l, r });
        }
        if (!matched) ctx.reject(ORPHAN);
      }
      if (key === 'd') throw new Error('no');
    },
  });
  const side = fc.array(fc.tuple(fc.constantFrom('a', 'b', 'c', 'd', 'é'), fc.nat(9)), { maxLength: 12, size: 'max' });
  const sortMb = fc.constantFrom(0.0001, 1);
  const property = fc.asyncProperty(
    side,
    side,
    sortMb,
    fc.integer({ min: 1, max: 3 }),
    async (left, right, mb, reducers) => {
      const texts = {
        left: left.map((pair) => `${pair}\n`),
        right: right.map(([key, n]) => `${JSON.stringify({ key, n })}\n`),
      };
      const { outputs, rejects, counters } = await testJob(job, {
        input: { left: texts.left.join(''), right: texts.right.join('') },
        params: { 'mapreduce.task.io.sort.mb': mb, 'mapreduce.task.io.sort.factor': 2 },
        dependsOnSplits: left.length + right.length > 8,
        reducers,
      });
      const expected = {};
      const has = (pairs, key) => pairs.some(([other]) => other === key);
      for (const [key, r] of right.filter(([key]) => key !== 'd')) {
        for (const [, l] of left.filter(([other, l]) => other === key && l % 2 === 0))
          expected[`pairs/key=${key}`] = [...(expected[`pairs/key=${key}`] ?? []), JSON.stringify({ l, r })];
      }
      expect(outputs).toEqual(expected);
      const kept = (name, pairs, causeOf) =>
        pairs.flatMap(([key, n], at) => {
          const cause = key === 'd' ? 'REDUCE_SKIPPED_RECORDS' : causeOf(key, n);
          const offset = Buffer.byteLength(texts[name].slice(0, at).join(''));
          return cause ? `${name} ${at + 1} ${offset} ${texts[name][at].trim()} ${cause}` : [];
        });
      const all = [
        ...kept('left', left, (key, l) => l % 2 && has(right, key) && 'ODD'),
        ...kept('right', right, (key) => !has(left, key) && 'ORPHAN'),
      ];
      const shown = rejects.map(
        ({ file, line, offset, emittedBy, causes }) =>
          `${file} ${line} ${offset} ${emittedBy} ${causes.map(({ counter }) => counter.name)}`,
      );
      expect(shown.sort()).toEqual(all.sort());
      expect(counters.find('RECORDS_QUARANTINED').total).toBe(all.length);
      expect([counters.find('Inputs.left').total, counters.find('Inputs.right').total]).toEqual([
        left.length,
        right.length,
      ]);
    },
  );
  await fc.assert(property, { seed: 15, numRuns: 80 });
});

test('nested loops work when one key has more values than fit in memory', async () => {
  const { run } = project({
    'job.ts': jobFile(`inputs: { few: from(lines(), (n, ctx) => ctx.emit('k', Number(n))),
        many: from(lines(), (_, ctx) => { for (let n = 0; n < 100_000; n++) ctx.emit('k', String(n).padEnd(1000)); }) },
      reduce(_, { few, many }, ctx) {
        for (const factor of few) {
          let all = 0;
          for (const text of many) if (text.startsWith('99999')) ctx.reject({ group: 'G', name: 'LAST' }); else all += factor * Number.parseInt(text);
          ctx.emit(all);
        }
      }`),
    few: '1\n2\n',
    many: 'x\n',
  });
  const flags = ['-D', 'mapreduce.reduce.memory.mb=64'];
  const { output, report } = await run(flags, { input: ['-i', 'few=few', '-i', 'many=many'] });
  expect([output, total(report, 'LAST')]).toEqual([`${99_999 * 49_999}\n${99_999 * 99_998}\n`, 1]);
});

test.each([
  [
    'stepped through by hand',
    (_, { left, right }, ctx) => {
      const other = right[Symbol.iterator]();
      for (const _ of left) if (other.next()) ctx.reject(ODD);
    },
  ],
  ['only peeked at', (_, { right }, ctx) => void (right[Symbol.iterator]().next() && ctx.reject(ODD))],
  [
    'read at once',
    async (_, sides, ctx) =>
      void (await Promise.all(
        Object.values(sides).map(async (side) => {
          for (const _ of side) ctx.reject(await ODD);
        }),
      )),
  ],
])('a reject among values that are %s ends the job', async (_, reduce) => {
  const input = { left: 'a,1\na,2\n', right: [1, 2].map((n) => ({ key: 'a', n })) };
  await expect(testJob(defineJob({ inputs, reduce, skip: 9 }), { input, ...ONCE })).rejects.toThrow(
    'cannot tell which one',
  );
});

test('an aggregate takes the values of all inputs', async () => {
  const input = { left: 'a,1\nb,1\n', right: [{ key: 'a', n: 2 }] };
  expect((await testJob(defineJob({ inputs, reduce: count() }), { input })).output).toEqual(['a\t2', 'b\t1']);
});

describe('ctx.reject in reduce', () => {
  const reducing = (reduce, more = {}) =>
    testJob(defineJob({ map: (line, ctx) => ctx.emit('k', line), reduce, ...more }), { input: ['a', 'b'], ...ONCE });

  test('keeps a value once with all its causes, in a job with one input too', async () => {
    const { rejects, counters } = await reducing((_, values, ctx) => {
      for (const value of values)
        if (value === 'b') for (const counter of [ODD, ORPHAN, ODD]) ctx.reject(counter, 'why');
    });
    expect(rejects).toMatchObject([
      { record: '{"key":"k","value":"b"}', causes: [{ counter: ODD }, { counter: ORPHAN }] },
    ]);
    expect(['Join.ODD', 'RECORDS_QUARANTINED'].map((name) => counters.find(name).total)).toEqual([1, 1]);
  });

  test.each([
    ['before a loop', (_, __, ctx) => ctx.reject(ODD)],
    ['in a loop over a copy', (_, values, ctx) => [...values].map(() => ctx.reject(ODD))],
    ['after a break', (_, [_first], ctx) => ctx.reject(ODD)],
  ])('is an error %s, which cannot be skipped', async (_, reduce) => {
    await expect(reducing(reduce, { skip: 10 })).rejects.toThrow('no value is at hand');
  });

  test('blames its own value after a wait, and fails if the loop has gone on', async () => {
    const judge = async (value, ctx) => (await value) === 'a' && ctx.reject(ODD);
    const inTurn = async (_, values, ctx) => {
      for (const value of values) await judge(value, ctx);
    };
    const inPairs = async (_, values, ctx) => {
      const open = [];
      for (const value of values) if (open.push(judge(value, ctx)) === 2) await Promise.all(open);
    };
    const undeclared = (reduce) => (key, values, ctx) => reduce(key, values, ctx);
    for (const form of [(reduce) => reduce, undeclared]) {
      const { rejects } = await reducing(form(async (...given) => void (await inTurn(...given))));
      expect(rejects).toMatchObject([{ record: '{"key":"k","value":"a"}' }]);
      await expect(reducing(form(inPairs), { skip: 9 })).rejects.toThrow('had moved on');
    }
  });

  test('shows nothing of a value under a mask', async () => {
    const { rejects } = await reducing(
      (_, values, ctx) => {
        for (const value of values) ctx.reject(ODD, `saw ${value}${value}`);
      },
      { mask: () => 'x' },
    );
    expect(JSON.stringify(rejects)).not.toMatch(/aa|bb|value/);
    expect(rejects).toHaveLength(2);
  });
});

test('wrong inputs are refused before any task starts, and an empty one replaces no output', async () => {
  const { run, parts } = project({
    'job.ts': jobFile('inputs: { left: from(lines(), (line, ctx) => ctx.emit(line)), right: from(lines(), () => {}) }'),
    in: 'a\n',
    empty: '',
  });
  for (const [input, message] of [
    [['-i', 'left=in'], 'input "right" was not given'],
    [['-i', 'left=in', '-i', 'rigt=in'], 'Did you mean "right"'],
    [['-i', 'left=in', '-i', 'right=none'], 'none'],
    [['in'], 'has named inputs: left, right'],
  ]) {
    const { status, report, stderr } = await run([], { input });
    expect([status, report.tasks ?? [], stderr]).toEqual([2, [], expect.stringContaining(message)]);
  }
  await run([], { input: ['-i', 'left=in', '-i', 'right=in'] });
  const { stderr } = await run([], { input: ['-i', 'left=empty', '-i', 'right=in'] });
  expect([stderr, parts().join('')]).toEqual([expect.stringContaining('The input left has no records'), 'a\n']);
});

test('keys that cannot match stop a job with several reducers, and a mask hides them', async () => {
  const { run, exists } = project({
    'job.ts': jobFile(
      'mask: () => "", reducers: 3, inputs: { a: from(lines(), (n, ctx) => ctx.emit(n)), b: from(jsonl(), (n, ctx) => ctx.emit(n)) }, reduce() {}',
    ),
    in: '918273645\n',
  });
  const { status, stderr, report } = await run([], { input: ['-i', 'a=in', '-i', 'b=in'] });
  expect({ status, published: exists('out') }).toEqual({ status: 1, published: false });
  expect(stderr).toMatch(/inputs a and b cannot match.*the text "7" and the number 7/);
  expect(stderr + JSON.stringify(report)).not.toContain('918273645');
});

test('keys in two forms are all compared, in a resumed run too', async () => {
  const keys = Array.from({ length: 5000 }, (_, at) => (at % 2 ? `${10_000 + at}\n` : `"${10_000 + at}"\n`)).join('');
  const side = 'from(jsonl(), (key, ctx) => ctx.emit(key))';
  const { run, cli } = project({ 'job.ts': jobFile(`inputs: { a: ${side}, b: ${side} }, reduce() {}`), in: keys });
  const failed = await run(['--check', 'RECORDS_READ == 0'], { input: ['-i', 'a=in', '-i', 'b=in'] });
  expect({ failed: failed.status, resumed: (await cli('resume', 'last')).status }).toEqual({ failed: 3, resumed: 3 });
});

describe('a key that is or holds null', () => {
  const keyed = from(jsonl(), ([key, value], ctx) => ctx.emit(key, value));
  const list = (key, { a, b }, ctx) => ctx.emit(JSON.stringify([key, [...a], [...b]]));
  const joined = (more, input) =>
    testJob(defineJob({ inputs: { a: keyed, b: keyed }, reduce: list, ...more }), { input });
  const rows = (text) => text.split(' ').map((row) => JSON.parse(row));

  test("meets no other input's", async () => {
    const input = { a: rows('[null,1] [[1,null],2] [null,3] [[1,2],4]'), b: rows('[[1,2],5] [null,6] [[1,null],7]') };
    const { output } = await joined({}, input);
    expect(output.join(' ')).toBe('[null,[1,3],[]] [null,[],[6]] [[1,null],[2],[]] [[1,null],[],[7]] [[1,2],[4],[5]]');
  });

  test('counts only within the prefix, and is skipped and kept by itself', async () => {
    const input = { a: rows('[[null,3],1] [[null,1],2] [[1,null],3]'), b: rows('[[null,2],4] [[1,null],5]') };
    const reduce = (key, sides, ctx) => {
      if ([...sides.b].includes(4)) throw new Error('no');
      list(key, sides, ctx);
    };
    const { output, rejects } = await joined({ groupPrefix: 1, skip: 1, reduce }, input);
    expect({ output, kept: rejects.map(({ record }) => record) }).toEqual({
      output: ['[[null],[2,1],[]]', '[[1],[3],[5]]'],
      kept: ['{"key":[null,2],"value":4}'],
    });
  });
});

test("an aggregate's keys are compared too, but not those of a skipped record", async () => {
  const keyed = from(jsonl(), ({ key, fails }, ctx) => {
    ctx.emit(key);
    if (fails) throw new Error('no');
  });
  const job = defineJob({ inputs: { a: keyed, b: keyed }, reduce: count(), skip: 1 });
  const counted = (fails) => testJob(job, { input: { a: [{ key: 1 }], b: [{ key: '1', fails }] }, ...ONCE });
  await expect(counted(false)).rejects.toThrow('a has the number 1, and b has the text "1"');
  expect((await counted(true)).output).toEqual(['1\t1']);
});

test('a partition may have a name that is only like a masked one', async () => {
  const output = jsonl({ partitionBy: ['who', 'date'] });
  const job = defineJob({ input: jsonl(), mask: ['phone', 'name'], output, map: (record, ctx) => ctx.emit(record) });
  const { outputs } = await testJob(job, { input: [{ who: 'a', date: 'b', n: 1 }], ...ONCE });
  expect(outputs).toEqual({ 'who=a/date=b': ['{"n":1}'] });
});

test.each([
  [{ inputs, mask: ['user.mail'], output: jsonl({ partitionBy: ['Mail'] }) }, 'into the names of folders'],
  [{ inputs, mask: ['M*'], output: jsonl({ partitionBy: ['mail'] }) }, 'into the names of folders'],
  [{ inputs, map() {} }, 'cannot have map'],
  [{ inputs, combine: () => 1, reduce() {} }, 'cannot have combine'],
  [{ inputs: { 'a/b': inputs.left } }, 'a name is a letter'],
  [{ inputs: { left: lines() } }, 'from(format, map)'],
])('a definition that cannot work is refused: %#', async (job, message) => {
  await expect(testJob(job, { input: [] })).rejects.toThrow(message);
});

import fc from 'fast-check';
import { csv, defineJob, from, jsonl, lines, pairs, parquet, sum } from 'maptally';
import { testJob } from 'maptally/testing';
import * as v from 'valibot';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';

const INVALID = 'maptally.Invalid';
const failureOf = (...given) => testJob(...given).catch((error) => error);
const echo = (input, fields = {}) =>
  defineJob({ input, output: jsonl(), skip: 10, map: (record, ctx) => ctx.emit(record), ...fields });
const invalidIn = ({ counters }) =>
  Object.fromEntries([...counters].filter(({ group }) => group === INVALID).map(({ name, total }) => [name, total]));

const cell = v.pipe(v.string(), v.transform(Number), v.number());
const LIBRARIES = {
  Zod: {
    row: z.object({
      id: z.string().min(2),
      cents: z.coerce.number(),
      tip: z.coerce.number().optional(),
      note: z.string(),
    }),
    order: z.object({
      id: z.number(),
      items: z.array(z.object({ n: z.number() })),
      by: z.record(z.string(), z.number()),
    }),
    slow: z.object({ id: z.number().refine(async (id) => id > 0) }),
  },
  Valibot: {
    row: v.object({ id: v.pipe(v.string(), v.minLength(2)), cents: cell, tip: v.optional(cell), note: v.string() }),
    order: v.object({
      id: v.number(),
      items: v.array(v.object({ n: v.number() })),
      by: v.record(v.string(), v.number()),
    }),
    slow: v.objectAsync({
      id: v.pipeAsync(
        v.number(),
        v.checkAsync(async (id) => id > 0),
      ),
    }),
  },
};

describe.each(Object.entries(LIBRARIES))('%s', (_, { row, order, slow }) => {
  const ROWS = 'id,cents,tip,note\naa,5,1,x\nb,lots,2,x\ncc,7,,\ndd,,3,x\n';

  test('map gets parsed rows, an empty cell is never a zero, and each failing field is counted', async () => {
    const checks = ['Invalid.cents == 2', '(Invalid.note ?? 0) == 0', 'RECORDS_SKIPPED == 2'];
    const result = await testJob(echo(csv({ schema: row }), { checks }), { input: ROWS });
    expect(result.output).toEqual(['{"id":"aa","cents":5,"tip":1,"note":"x"}', '{"id":"cc","cents":7,"note":""}']);
    expect(invalidIn(result)).toEqual({ id: 1, cents: 2 });
    expect(result.checks.map(({ passed }) => passed)).toEqual([true, true, true]);
    const [{ line, causes }] = result.rejects;
    expect([line, causes.map(({ counter }) => counter.name)]).toEqual([3, ['MAP_SKIPPED_RECORDS', 'id', 'cents']]);
    expect(causes[0].reason).toMatch(/^The record fails its schema in id \(.+\), cents \(.+\)\.$/);
  });

  test('without skip, the first record that fails ends the job', async () => {
    const error = await failureOf(echo(csv({ schema: row }), { skip: undefined }), { input: ROWS });
    expect([error.code, error.message]).toEqual([
      'UNREADABLE_RECORD',
      expect.stringMatching(/in id .*line 3.*--skip/s),
    ]);
  });

  test('a nested field is counted once for a record, and a key from the data names no counter', async () => {
    const input = [{ id: 1, items: [{ n: 'a' }, { n: 'b' }], by: { ann: 'secret' } }, 5, { id: 2, items: [], by: {} }];
    // This map reads one field, and the schema must still see all.
    const job = echo(jsonl({ schema: order }), { mask: ['by'], map: (record, ctx) => ctx.emit(record.id) });
    const result = await testJob(job, { input });
    expect([result.output, invalidIn(result)]).toEqual([['2'], { 'items[].n': 1, 'by.*': 1, '(record)': 1 }]);
    expect(result.rejects[0].causes[0].reason).toBe('The record fails its schema in items[].n (***), by.* (***).');
  });

  test.each([{}, { concurrency: 3 }])('an async schema is awaited, with %j', async (fields) => {
    const result = await testJob(echo(jsonl({ schema: slow }), fields), {
      input: [1, -2, 3, -4].map((id) => ({ id })),
    });
    expect([result.output, invalidIn(result)]).toEqual([['{"id":1}', '{"id":3}'], { id: 2 }]);
    expect(result.rejects.map(({ line }) => line)).toEqual([2, 4]);
  });
});

test.each([
  [lines({ schema: z.string().regex(/^a/).toUpperCase() }), ['ab', 'b'], '"AB"', '(record)'],
  [parquet({ schema: z.object({ n: z.number().max(1) }) }), [{ n: 1 }, { n: 2 }], '{"n":1}', 'n'],
  [
    pairs({ schema: z.tuple([z.string(), z.object({ n: z.int() })]) }),
    [
      ['a', { n: 1 }],
      ['b', {}],
    ],
    '["a",{"n":1}]',
    'value.n',
  ],
])('every format takes a schema (%#)', async (format, input, output, field) => {
  const result = await testJob(echo(format), { input });
  expect([result.output, invalidIn(result)]).toEqual([[output], { [field]: 1 }]);
});

test('named inputs and side files have schemas of their own, and a side file must pass whole', async () => {
  const number = z.coerce.number();
  const job = defineJob({
    inputs: { a: from(lines({ schema: number }), (n, ctx) => ctx.emit('all', n)) },
    async beforeMap(ctx) {
      for await (const n of ctx.read('more', lines({ schema: number }))) ctx.emit('all', n);
    },
    reduce: sum(),
  });
  const options = { input: { a: ['1', '2'] }, dependsOnSplits: true };
  expect((await testJob(job, { ...options, files: { more: '10\n' } })).output).toEqual(['all\t13']);
  expect((await failureOf(job, { ...options, files: { more: '10\nx\n' } })).message).toContain(
    'line 2: The record fails',
  );
});

test('a schema that throws costs only its record', async () => {
  const result = await testJob(echo(lines({ schema: z.string().transform((text) => JSON.parse(text)) })), {
    input: ['{', '1'],
  });
  expect([result.output, result.rejects[0].causes[0].reason]).toEqual([
    ['1'],
    expect.stringContaining('The schema threw'),
  ]);
});

test.each([
  [{ input: csv({ schema: { cents: 'number' } }) }, 'needs schema to be a Standard Schema'],
  [{ output: jsonl({ schema: z.number() }) }, 'jsonl() as output has no field "schema"'],
])('a schema that could do nothing is refused (%#)', async (fields, message) => {
  expect((await failureOf(defineJob({ ...fields, map() {} }), { input: [] })).message).toContain(message);
});

test('with retry, what a schema has made keeps its class', async () => {
  const input = jsonl({ schema: z.object({ at: z.string().transform((text) => new URL(text)) }) });
  const job = echo(input, { retry: { times: 1 }, map: async ({ at }, ctx) => ctx.emit(at.pathname) });
  expect((await testJob(job, { input: [{ at: 'file:///a' }] })).output).toEqual(['"/a"']);
});

test('an empty cell that is left out does not come back as the text "undefined"', async () => {
  const name = z.string().min(1).optional().transform(String);
  const result = await testJob(echo(csv({ schema: z.object({ name }) })), { input: 'id,name\n1,ann\n2,\n' });
  expect([result.output, invalidIn(result)]).toEqual([['{"name":"ann"}'], { name: 1 }]);
});

test('an empty cell is no zero behind a transform either, and is still text where the schema wants text', async () => {
  const schema = z
    .object({ celsius: z.coerce.number(), flag: z.string(), note: z.string() })
    .transform(({ celsius, flag }) => ({ kelvin: celsius + 273, on: flag === '1' }));
  const result = await testJob(echo(csv({ schema })), { input: 'celsius,flag,note\n0,,\n,1,x\n' });
  expect([result.output, invalidIn(result)]).toEqual([['{"kelvin":273,"on":false}'], { celsius: 1 }]);
});

describe('the names of columns', () => {
  const amount = z.coerce.number().default(0);

  test.each([
    ['a strict object', z.strictObject({ shop: z.string(), amount })],
    ['a transform', z.object({ shop: z.string(), amount }).transform(async (row) => row)],
    ['a union', z.discriminatedUnion('shop', [z.object({ shop: z.literal('a'), amount })])],
    ['Valibot', v.object({ shop: v.string(), amount: v.optional(cell, '0') })],
  ])('%s finds them in any case', async (_, schema) => {
    const { output } = await testJob(echo(csv({ schema })), { input: 'SHOP,Amount\na,5\na,\n' });
    expect(output).toEqual(['{"shop":"a","amount":5}', '{"shop":"a","amount":0}']);
  });

  test.each(['amuont', 'Amount (EUR)', 'Betrag'])('%s stops a job that wants amount', async (name) => {
    const failure = await failureOf(echo(csv({ schema: z.object({ amount }) })), { input: `${name},shop\n5,a\n` });
    expect(failure.message).toMatch(/has no field "amount", which the job reads, but it has .*mayLack: \["amount"\]/s);
  });
});

describe('a field that a file lacks', () => {
  const tip = z.coerce.number().optional();
  const bill = z.object({ id: z.string(), tip });
  const renamed = { id: 'a', gratuity: 5 };
  const outcomeOf = (format, input, params = {}) =>
    testJob(echo(format), { input, params }).then(
      () => 'read',
      ({ message }) => /has no field "(.*?)"/.exec(message)?.[1] ?? message,
    );

  test.each([csv, jsonl, parquet])('is absent only if nothing could be it, or if the job says so', async (format) => {
    expect({
      renamed: await outcomeOf(format({ schema: bill }), [renamed]),
      alone: await outcomeOf(format({ schema: bill }), [{ id: 'a' }]),
      stated: await outcomeOf(format({ schema: bill, mayLack: ['tip'] }), [renamed]),
      allStated: await outcomeOf(format({ schema: bill, mayLack: true }), [renamed]),
      known: await outcomeOf(format({ schema: bill.extend({ gratuity: tip }) }), [renamed]),
    }).toEqual({ renamed: 'tip', alone: 'read', stated: 'read', allStated: 'read', known: 'read' });
  });

  const kinds = z.discriminatedUnion('id', [
    z.object({ id: z.literal('a') }),
    z.object({ id: z.literal('b'), n: z.number() }),
  ]);
  // biome-ignore format: a table
  test.each([
    ['in an object', z.object({ bill: bill.nullable() }), [{ bill: null }, { bill: renamed }], 'bill.tip'],
    ['in a list', z.object({ bills: z.array(bill) }).transform((all) => all), [{ bills: [renamed] }], 'bills[].tip'],
    ['in a lazy object', z.object({ bill: z.lazy(() => bill) }), [{ bill: renamed }], 'bill.tip'],
    ['in a map', z.record(z.string(), bill), [{ ann: renamed }], '*.tip'],
    ['of Valibot', v.object({ bills: v.array(v.object({ tip: v.optional(v.number(), 0) })) }), [{ bills: [renamed] }], 'bills[].tip'],
    ['of a union', z.union([z.object({ tip: z.number() }), z.object({ id: z.string() })]), [renamed], 'tip'],
    ['of an async schema', bill.refine(async () => true), [renamed], 'tip'],
    ['beside a late name', bill, [...Array(300).fill({ id: 'a' }), renamed], 'tip'],
    ['but for one record', bill, [renamed, { id: 'b', tip: null }], 'read'],
    ['beside the names of an invalid record', bill, [{ id: 'a' }, { error: 1 }], 'read'],
    ['of another kind of record', kinds, [renamed], 'read'],
  ])('%s', async (_, schema, records, expected) => {
    expect(await outcomeOf(jsonl({ schema }), records)).toBe(expected);
  });

  test('is looked for in all of its splits', async () => {
    const many = Array(40).fill(renamed);
    const params = { 'mapreduce.input.fileinputformat.split.maxsize': 400 };
    expect({
      never: await outcomeOf(jsonl({ schema: bill }), many, params),
      last: await outcomeOf(jsonl({ schema: bill }), [...many, { id: 'b', tip: 1 }], params),
    }).toEqual({ never: 'tip', last: 'read' });
  });
});

test.each([
  ['a loose Zod object', z.looseObject({ a: z.string() })],
  ['a Zod catchall', z.object({ a: z.string() }).catchall(z.string())],
  ['a Zod preprocess', z.preprocess((row) => ({ a: row.a, c: row.b }), z.object({ a: z.string(), c: z.string() }))],
  ['a loose Valibot object', v.looseObject({ a: v.string() })],
  ['a Valibot rest', v.objectWithRest({ a: v.string() }, v.string())],
])('%s gets the fields that it does not name too', async (_, schema) => {
  const values = async (format, input) =>
    Object.values(JSON.parse((await testJob(echo(format({ schema })), { input })).output.at(-1)));
  expect({
    csv: await values((options) => csv({ header: true, ...options }), `a,b\n${'x,y\n'.repeat(20)}`),
    jsonl: await values(jsonl, '{"a":"x","b":"y"}\n'.repeat(200)),
  }).toEqual({ csv: ['x', 'y'], jsonl: ['x', 'y'] });
});

test('a plain object schema gives what it gives behind a wrapper that hides how it is made', async () => {
  const fields = [
    ...[z.string(), z.string().min(1), z.string().min(1).optional(), z.coerce.number(), z.coerce.number().optional()],
    ...[z.coerce.number().default(3), z.coerce.number().catch(9), z.string().transform((text) => [Number(text)])],
  ];
  const row = fc.array(fc.constantFrom('', '', '', '1', '2', '2', ' ', 'x', '0x10'), { minLength: 4, maxLength: 4 });
  const property = fc.asyncProperty(
    fc.tuple(fc.constantFrom(...fields), fc.constantFrom(...fields), fc.constantFrom(...fields)),
    fc.array(row, { minLength: 40, maxLength: 40 }),
    async ([a, b, c], rows) => {
      const input = `id,a,B,c,unread\n${rows.map((cells, at) => `r${at},${cells}\n`).join('')}`;
      const resultOf = async (schema) => {
        const result = await testJob(echo(csv({ header: true, schema }), { skip: 40 }), { input });
        const rejects = result.rejects.map(({ line, causes }) => ({ line, causes }));
        return { output: result.output, invalid: invalidIn(result), rejects };
      };
      const schema = z.object({ a, b, c });
      const hidden = { '~standard': { version: 1, validate: schema['~standard'].validate }, fields: { a, b, c } };
      expect(await resultOf(schema)).toEqual(await resultOf(hidden));
    },
  );
  await fc.assert(property, { seed: 26, numRuns: 10 });
});

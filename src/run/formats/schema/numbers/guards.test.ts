import fc from 'fast-check';
import { csv, defineJob, from, jsonl, lines, pairs, parquet } from 'maptally';
import { testJob } from 'maptally/testing';
import * as v from 'valibot';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';

const handWritten = (validate) => ({ '~standard': { version: 1, vendor: 'test', validate } });

/** What `map` gets of each record, and the fields in which the others fail. */
async function read(input, records, fields = {}) {
  const got = new Map();
  const map = (record, ctx) => void got.set(ctx.source.offset, record);
  const { rejects } = await testJob(defineJob({ input, skip: 1000, map, ...fields }), { input: records });
  const failed = rejects.map(({ causes }) =>
    causes
      .slice(1)
      .map(({ counter }) => counter.name)
      .join(),
  );
  return { got: [...got].sort(([a], [b]) => a - b).map(([, record]) => record), failed };
}

const table = (...cells) => `shop;amount\n${cells.map((cell) => `A;${cell}\n`).join('')}`;
const stamped = ({ shop, amount }) => ({
  shop,
  n: amount,
  id: crypto.randomUUID(),
  at: new Date(),
  lot: Math.random() < 0.5,
});
const coerced = z.object({ shop: z.string(), amount: z.coerce.number() });
const piped = v.object({ shop: v.string(), amount: v.pipe(v.string(), v.transform(Number), v.number()) });

/** Each gives the amount as `n`, or else as `amount`. */
const OF_NUMBERS = {
  Zod: coerced,
  'Zod, impure': coerced.transform(stamped),
  'Zod, async': coerced.transform(async (row) => stamped(row)),
  'Zod, late': z.object({ amount: z.string() }).transform(({ amount }) => ({ raw: amount, n: +amount })),
  Valibot: piped,
  'Valibot, impure': v.pipe(piped, v.transform(stamped)),
  'hand-written': handWritten((row) => ({ value: stamped({ amount: Number(row.amount) }) })),
  'hand-written, in place': handWritten((row) => {
    row.amount = Number(row.amount.trim());
    return Number.isNaN(row.amount) ? { issues: [{ message: 'No number' }] } : { value: row };
  }),
};

describe.each(Object.entries(OF_NUMBERS))('%s', (_, schema) => {
  const amounts = async (options, ...cells) => {
    const { got, failed } = await read(csv({ ...options, schema }), table(...cells));
    return { amounts: got.map(({ n, amount }) => n ?? amount), failed };
  };

  test('reads the marks, and neither rounds an integer nor makes 0 of an empty cell', async () => {
    const marked = ['0,00', '1.200', '950', '1.234.567,89', '\u22122,5', '1,5e3'];
    const misread = ['', '" "', '9007199254740993', '9.007.199.254.740.993', '1.5', ''];
    expect(await amounts({ decimal: ',', thousands: '.' }, ...marked, ...misread, '7,25')).toEqual({
      amounts: [0, 1200, 950, 1234567.89, -2.5, 1500, 7.25],
      failed: misread.map(() => 'amount'),
    });
  });

  test('stops at a point that may mean either, unless the file shows which', async () => {
    await expect(amounts({}, '950', '1.200')).rejects.toThrow(/"1.200".*decimal mark/);
    expect(await amounts({}, '0.5', '1.200')).toEqual({ amounts: [0.5, 1.2], failed: [] });
  });
});

const german = (text) => Number(text.replaceAll('.', '').replace(',', '.'));

test.each([
  ['text', z.string(), String],
  ['a pattern', z.string().regex(/^(\d+(\.\d{3})*(,\d+)?)?$/), String],
  ['a padded code', z.string().transform((text) => text.padStart(20, '0')), (text) => text.padStart(20, '0')],
  ['a length', z.string().transform((text) => text.length), (text) => text.length],
  ['a count of parts', z.string().transform((text) => text.split('.').length), (text) => text.split('.').length],
  ['a flag', z.string().transform((text) => text === '1.200'), (text) => text === '1.200'],
  ['a last digit', z.string().transform((text) => text.endsWith('1')), (text) => text.endsWith('1')],
])('a schema that wants %s gets each cell as it was written', async (_, amount, expected) => {
  const cells = ['1.200', '', '1.200,50', '9007199254740993', '7', '1.200', ''];
  const schema = z.object({ amount }).transform(stamped);
  const { got, failed } = await read(csv({ decimal: ',', thousands: '.', schema }), table(...cells));
  expect({ got: got.map(({ n }) => n), failed }).toEqual({ got: cells.map((cell) => expected(cell)), failed: [] });
});

test.each([{}, { decimal: ',', thousands: '.' }])('a schema may read the marks itself, with %j', async (options) => {
  const schema = z.object({ amount: z.string().transform(german).pipe(z.number().max(5000)) });
  const { got, failed } = await read(csv({ ...options, schema }), table('0,00', '1.200', '12,50', '1.200,50', ''));
  expect({ got: got.map(({ amount }) => amount), failed }).toEqual({
    got: [0, 1200, 12.5, 1200.5],
    failed: ['amount'],
  });
});

test('limits, bigints and optional fields see the true number', async () => {
  const schema = z.object({ small: z.coerce.number().max(100).optional(), large: z.coerce.bigint().default(-1n) });
  const rows = 'id;small;large\na;1.200;1\nb;2,5;9.007.199.254.740.993\nc;;\n';
  expect(await read(csv({ decimal: ',', thousands: '.', schema }), rows)).toEqual({
    got: [{ small: 2.5, large: 9007199254740993n }, { large: -1n }],
    failed: ['small'],
  });
});

test.each([Number.parseFloat, Number.parseInt])('%o does not stop at a mark unnoticed', async (parse) => {
  const schema = handWritten(({ amount }) => ({ value: parse(amount) }));
  expect(await read(csv({ schema }), table('1,200', '12 kg'))).toEqual({ got: [12], failed: ['amount'] });
  expect(await read(csv({ thousands: ',', schema }), table('1,200', '3'))).toEqual({ got: [1200, 3], failed: [] });
});

test.each([
  [
    'a union',
    z
      .discriminatedUnion('kind', [
        z.object({ kind: z.literal('n'), cell: z.coerce.number() }),
        z.object({ kind: z.literal('t'), cell: z.string() }),
      ])
      .transform(({ cell }) => ({ made: cell })),
  ],
  ['a condition', handWritten(({ kind, cell }) => ({ value: { made: kind === 'n' ? Number(cell) : cell } }))],
])('in %s, each row decides whether its cell is a number', async (_, schema) => {
  const rows = ['t;', 't;1.200', 'n;', 'n;1.200'];
  const made = { 't;': '', 't;1.200': '1.200', 'n;1.200': 1200 };
  for (const order of [[...rows, ...rows], [...rows, ...rows].reverse()]) {
    expect(await read(csv({ decimal: ',', thousands: '.', schema }), `kind;cell\n${order.join('\n')}\n`)).toEqual({
      got: order.filter((row) => row in made).map((row) => ({ made: made[row] })),
      failed: ['cell', 'cell'],
    });
  }
});

test('an empty cell fails only in the rows that use it', async () => {
  const schema = handWritten(({ paid, amount }) => ({ value: { cents: paid === 'y' ? amount * 100 : 0 } }));
  expect(await read(csv({ schema }), 'paid,amount\nn,\ny,\nn,\ny,2\ny,\n')).toEqual({
    got: [{ cents: 0 }, { cents: 0 }, { cents: 200 }],
    failed: ['amount', 'amount'],
  });
});

test('a number is read with its marks wherever it ends up', async () => {
  const schema = handWritten(({ shop, amount }) => ({ value: { [shop]: Number(amount) > 1000 } }));
  const rows = 'shop;amount\nA;2,5\nA;1.200\nB;1.200\nA;1.000\nB;2,5\n';
  expect((await read(csv({ decimal: ',', thousands: '.', schema }), rows)).got).toEqual([
    ...[{ A: false }, { A: true }, { B: true }, { A: false }, { B: false }],
  ]);
});

test('a rule across fields does not see a zero for an empty cell', async () => {
  const schema = z
    .object({ low: z.coerce.number(), high: z.coerce.number().optional() })
    .refine(({ low, high = low }) => low <= high);
  expect(await read(csv({ schema }), 'low,high\n5,\n5,4\n')).toEqual({ got: [{ low: 5 }], failed: ['(record)'] });
});

test('seeded rows come through seeded schemas as row.number and row.get read them', async () => {
  const cell = fc.constantFrom('', '0', '7', '1.200', '0,00', '-12,50', '1.5', '9007199254740993', 'x', '007');
  const kind = fc.constantFrom('number', 'optional', 'text', 'unused');
  const rows = fc.array(fc.tuple(cell, cell, cell), { minLength: 1, maxLength: 12 });
  const styles = {
    zod: (kinds) =>
      z.object(shapeOf(kinds, { number: z.coerce.number(), optional: z.coerce.number().optional(), text: z.string() })),
    valibot(kinds) {
      const number = piped.entries.amount;
      return v.object(shapeOf(kinds, { number, optional: v.optional(number), text: v.string() }));
    },
  };
  const shapeOf = (kinds, of) => Object.fromEntries(kinds.flatMap((one, at) => (of[one] ? [[`c${at}`, of[one]]] : [])));
  const marks = { header: true, titleRows: 0, footerRows: 0, decimal: ',', thousands: '.' };
  const style = fc.constantFrom(...Object.values(styles));
  const property = fc.asyncProperty(
    fc.tuple(kind, kind, kind),
    rows,
    style,
    fc.boolean(),
    async (kinds, cells, make, hides) => {
      const input = `id;c0;c1;c2\n${cells.map((row) => `a;${row.join(';')}\n`).join('')}`;
      const inner = make(kinds);
      const hiding = handWritten((row) => {
        const { issues, value } = inner['~standard'].validate(row);
        return issues ? { issues } : { value: { inner: value, id: Math.random() } };
      });
      const { got } = await read(csv({ ...marks, schema: hides ? hiding : inner }), input);
      const expected = (await read(csv(marks), input)).got.flatMap((row) => {
        const fields = kinds.flatMap((one, at) => {
          const value = one === 'text' ? row.get(`c${at}`) : row.tryNumber(`c${at}`);
          return one === 'unused' || (one === 'optional' && value === null) ? [] : [[`c${at}`, value]];
        });
        return fields.some(([, value]) => value === null || value === undefined) ? [] : [Object.fromEntries(fields)];
      });
      expect(got.map((one) => (hides ? one.inner : one))).toEqual(expected);
    },
  );
  await fc.assert(property, { seed: 4, numRuns: 15 });
});

test('an empty cell that stands in for another is no zero either', async () => {
  const schema = handWritten((row) => ({ value: { n: Number(row.net ?? row.gross) } }));
  expect((await read(csv({ schema }), 'id,net,gross\na,,2\nb,,\nc,1,\nd,,\n')).got).toEqual([{ n: 2 }, { n: 1 }]);
});

test.each([{}, { thousands: ',' }, { decimal: ',' }])('a list of numbers is no number, with %j', async (options) => {
  const schema = z.object({ amount: z.string().transform((text) => text.split(/[,.]/).map(Number)) });
  const { got } = await read(csv({ ...options, schema }), table('100,200', '1,5', '7', '12.30'));
  expect(got.map(({ amount }) => amount)).toEqual([[100, 200], [1, 5], [7], [12, 30]]);
});

test('a record that fails in one field is counted for its empty number too', async () => {
  const schema = coerced.extend({ shop: z.string().min(2) });
  expect((await read(csv({ schema }), table(''))).failed).toEqual(['shop,amount']);
});

test.each([
  ['jsonl', jsonl],
  ['parquet', parquet],
  ['pairs', pairs],
])('in %s, null is no zero and a bigint is not rounded', async (name, format) => {
  const row = z.object({ n: z.coerce.number(), tip: z.coerce.number().optional(), note: z.number().nullable() });
  const rows = [5n, null, 9007199254740993n].map((n) => ({ n: n === 5n ? 5 : n, tip: null, note: null }));
  const isPair = name === 'pairs';
  const schema = isPair ? z.tuple([z.null(), row]).transform(([, value]) => value) : row;
  const field = isPair ? 'value.n' : 'n';
  expect(await read(format({ schema }), isPair ? rows.map((value) => [null, value]) : rows)).toEqual({
    got: [{ n: 5, note: null }],
    failed: [field, field],
  });
});

test('lines, nested values and dates have the guards too', async () => {
  expect(await read(lines({ schema: z.coerce.number() }), '1\n\n9007199254740993\n')).toEqual({
    got: [1],
    failed: ['(record)', '(record)'],
  });
  const item = z.object({ price: z.coerce.number() }).transform(({ price }) => ({ cents: 100 * price }));
  const schema = z.object({ items: z.array(item), at: z.coerce.date().optional() });
  const orders = [[{ price: '' }], [{ price: 1 }, { price: null }], [{ price: '2' }]].map((items) => ({
    items,
    at: null,
  }));
  expect(await read(jsonl({ schema }), orders)).toEqual({
    got: [{ items: [{ cents: 200 }] }],
    failed: ['items[].price', 'items[].price'],
  });
});

test('a schema that keeps null, or takes an exact part of a bigint, is left alone', async () => {
  const schema = z.object({
    n: z
      .number()
      .nullable()
      .transform((n) => n ?? 0),
    micros: z.coerce.bigint().transform((nanos) => Number(nanos / 1000n)),
    huge: z.coerce.number(),
  });
  expect(
    await read(jsonl({ schema }), '{"n":null,"micros":1800000000123456789,"huge":100000000000000000000}\n'),
  ).toEqual({
    got: [{ n: 0, micros: 1800000000123456, huge: 1e20 }],
    failed: [],
  });
});

test('a schema that remembers records keeps its text cells, and is refused where it would need a second run', async () => {
  const unique = (n) => {
    const seen = new Set();
    const schema = z.object({ id: z.string(), n }).refine(({ id }) => !seen.has(id) && seen.add(id));
    const job = defineJob({
      input: csv({ schema }),
      beforeMap: () => seen.clear(),
      map: ({ id }, ctx) => ctx.emit(id),
    });
    return testJob(job, { input: 'id,n\na,\nb,\n' });
  };
  expect((await unique(z.string())).output).toEqual(['a', 'b']);
  await expect(unique(z.coerce.number().optional())).rejects.toThrow(/test for duplicates/);
});

test('named inputs, side files and calls side by side have the guards', async () => {
  const format = csv({ decimal: ',', thousands: '.', schema: OF_NUMBERS['Zod, async'] });
  const job = defineJob({
    inputs: { a: from(format, async ({ n }, ctx) => ctx.emit(n, 1)) },
    concurrency: 3,
    async beforeMap(ctx) {
      for await (const { n } of ctx.read('more', format)) ctx.emit(n, 1);
    },
    reduce: (n, _, ctx) => ctx.emit(n),
  });
  const { output } = await testJob(job, { input: { a: table('1.200', '2,5') }, files: { more: table('3.000') } });
  expect(output).toEqual(['2.5', '1200', '3000']);
});

test.each([
  ['cells that it does not read', 1, () => '', (row) => row.c0],
  ['empty texts', 1, () => '', (row) => ({ ...row, id: crypto.randomUUID() })],
  [
    'numbers with marks',
    1,
    () => '1.200,5',
    (row) => Object.fromEntries(Object.entries(row).map(([name, cell]) => [name, +cell])),
  ],
  ['cells that it reads and drops', 2, () => '', (row) => ({ id: { ...row }.c0, at: Math.random() })],
  [
    'optional numbers that it adds up',
    2,
    () => '',
    (row) => Object.values(row).reduce((sum, cell) => sum + Number(cell), 0),
  ],
])('with %s, the schema runs %i times for a row', async (_, times, cell, make) => {
  const line = (cellAt) => `${Array.from({ length: 6 }, (_, at) => cellAt(at)).join(';')}\n`;
  const runsFor = async (rows) => {
    let runs = 0;
    const schema = handWritten((row) => {
      runs++;
      return { value: make(row) };
    });
    const input = line((at) => `c${at}`) + line((at) => (at ? cell() : 1)).repeat(rows);
    let mapped = 0;
    const format = csv({ header: true, decimal: ',', thousands: '.', schema });
    await testJob(defineJob({ input: format, map: () => void mapped++ }), { input });
    return { runs, mapped };
  };
  const [few, many] = [await runsFor(4), await runsFor(8)];
  expect((many.runs - few.runs) / (many.mapped - few.mapped)).toBe(times);
});

test.each([
  ['parseFloat', '# €', z.string().transform(Number.parseFloat)],
  ['a slice', 'EUR #', z.string().transform((text) => Number(text.slice(4)))],
  [
    'a pipe',
    '# m2',
    z
      .string()
      .endsWith(' m2')
      .transform((text) => text.slice(0, -3))
      .pipe(z.coerce.number()),
  ],
])('a number beside a unit has the guards, with %s', async (_, form, amount) => {
  const schema = z.object({ amount }).transform(stamped);
  const amounts = async (options, ...cells) => {
    const { got, failed } = await read(
      csv({ ...options, schema }),
      table(...cells.map((cell) => form.replace('#', cell))),
    );
    return { got: got.map(({ n }) => n), failed };
  };
  const cells = ['1.200,50', '1.200', '950', '1.5', '9.007.199.254.740.993', '-12,5'];
  expect(await amounts({ decimal: ',', thousands: '.' }, ...cells)).toEqual({
    got: [1200.5, 1200, 950, -12.5],
    failed: ['amount', 'amount'],
  });
  expect(await amounts({}, '1,200.50', '2.5')).toEqual({ got: [2.5], failed: ['amount'] });
  await expect(amounts({}, '950', '1.200')).rejects.toThrow(/decimal mark/);
});

test('a text with a number in it stays as it is, also for a schema that reads the marks itself', async () => {
  const own = z.string().transform((text) => german(text.replace(' €', '')));
  const schema = z.object({ shop: z.string(), amount: own.pipe(z.number()).catch(0) });
  for (const options of [{}, { decimal: ',', thousands: '.' }])
    expect((await read(csv({ ...options, schema }), 'shop;amount\nNo 1.200;1.200 €\n0,5 l;2,5 €\n')).got).toEqual([
      { shop: 'No 1.200', amount: 1200 },
      { shop: '0,5 l', amount: 2.5 },
    ]);
});

test.each(['\t', ',', ' '])('the fields of a line that is split at %j have the guards', async (delimiter) => {
  const split = (amount) =>
    z
      .string()
      .transform((line) => line.split(delimiter))
      .pipe(z.tuple([z.string(), amount, z.string()]));
  const large = '9007199254740993';
  const rows = [
    ['', 1, large],
    ['a', '', ''],
    ['a', large, large],
    ['a', '0x10', 'b'],
    [large, 2, ''],
  ];
  const text = rows.map((row) => `${row.join(delimiter)}\n`).join('');
  expect(await read(lines({ schema: split(z.coerce.number()) }), text)).toEqual({
    got: [rows[0], rows[4]],
    failed: ['(record)', '(record)', '(record)'],
  });
  const lenient = split(z.string().transform((field) => Number(field) || 0));
  expect((await read(lines({ schema: lenient }), `a${delimiter}${delimiter}\n`)).got).toEqual([['a', 0, '']]);
});

test('a field may be a number in one kind of line and text in another', async () => {
  const schema = z.string().transform((line) => {
    const [kind, field] = line.split('|');
    return [kind.length, kind === 'n' ? Number(field) : field];
  });
  for (const text of ['n|\nt|\nn|\n', 't|\nn|\nn|\n'])
    expect(await read(lines({ schema }), text)).toEqual({ got: [[1, '']], failed: ['(record)', '(record)'] });
});

test.each([
  ['coerce', z.coerce.number(), ['0x10', '0b1', true, false, [], [5], '7'], [7]],
  ['parseFloat', z.string().transform(Number.parseFloat), ['1,200.50 USD', '1.200 kg'], [1.2]],
  ['catch', z.coerce.number().catch(0), ['1.200,50', '5,5', 'n/a', '7'], [0, 7]],
  ['catch with null', z.coerce.number().max(9).nullable().catch(null), ['5,5', 'n/a'], [null]],
  ['a radix', z.string().transform((text) => Number.parseInt(text, 16)), ['0x5', '0x10'], [5, 16]],
  ['a bigint', z.coerce.bigint(), ['0x10'], [16n]],
  ['a flag', z.boolean().transform(Number), [true, false], [1, 0]],
  ['truth', z.unknown().transform((value) => (value ? 1 : 0)), [true, false], [1, 0]],
  ['a length', z.any().transform((list) => list.length), [[], [5]], [0, 1]],
  ['a union', z.union([z.boolean(), z.coerce.number(), z.string()]), [false, '1,5'], [false, '1,5']],
])('what is no number becomes one only on purpose: %s', async (_, amount, values, expected) => {
  const { got } = await read(
    jsonl({ schema: z.object({ amount }) }),
    values.map((value) => ({ amount: value })),
  );
  expect(got.map((record) => record.amount)).toEqual(expected);
});

test('a record that fails in one field is counted for its wrong mark too', async () => {
  const schema = coerced.extend({ shop: z.string().min(2) });
  expect((await read(csv({ decimal: ',', schema }), table('1.5', '0x10'))).failed).toEqual([
    'shop,amount',
    'shop,amount',
  ]);
});

test('the line 12,5 is a misread number only if the schema makes one number of it', async () => {
  const fields = z.string().transform((line) => ({ id: Number(line.split(',')[0]), code: line.split(',')[1] }));
  expect((await read(lines({ schema: fields }), '12,5\n')).got).toEqual([{ id: 12, code: '5' }]);
  expect((await read(lines({ schema: z.string().transform(Number.parseFloat) }), '12,5\n')).got).toEqual([]);
});

const text = z.string().nullable();

test.each([
  [
    'a fallback for null',
    z.coerce
      .number()
      .nullable()
      .transform((n) => n ?? 0),
    null,
    true,
  ],
  ['a test for null', text.transform((s) => (s === null ? 0 : Number(s))), null, true],
  ['a fallback before Number', text.transform((s) => Number(s ?? 0)), null, true],
  ['a test for no text', text.transform((s) => (s === '' ? 0 : Number(s))), '', true],
  ['the same, with parseFloat', text.transform((s) => (s === '' ? 0 : Number.parseFloat(s))), '', true],
  ['a fallback behind Number', text.transform((s) => Number(s) || 0), '', true],
  ['a test for another value', text.transform((s) => (s === null ? 0 : Number(s))), '', false],
  ['a call of Number', text.transform((s) => Number(s)), null, false],
  ['Number itself', text.transform(Number), null, false],
  ['a plus', text.transform((s) => +s), '', false],
])('an empty value is 0 only on purpose: %s', async (_, n, empty, isMeant) => {
  const job = defineJob({ input: jsonl({ schema: z.object({ n }) }), map: (row, ctx) => ctx.emit(row.n) });
  const result = testJob(job, { input: [{ n: empty }, { n: '5' }, { n: empty }] });
  if (isMeant) expect((await result).output).toEqual(['0', '5', '0']);
  else await expect(result).rejects.toThrow('default(0)');
});

test('the first digits of a text are taken where they are meant, and the job stops where that is open', async () => {
  const amounts = async (parse, ...cells) => {
    const { got, failed } = await read(
      csv({ schema: z.object({ amount: z.string().transform(parse) }) }),
      table(...cells),
    );
    return [...got.map(({ amount }) => amount), ...failed];
  };
  const whole = (s) => Number.parseInt(s, 10);
  expect(await amounts(whole, '7 100th Street', '4,5 Mill Lane')).toEqual([7, 4]);
  await expect(amounts(whole, '4,5 Mill Lane', '4,500 Mill Lane')).rejects.toThrow('one number or two');
  expect(await amounts((s) => Number(s.split(/\D/)[0]), '4,500 Mill Lane', '7 100 Street')).toEqual([4, 7]);
  expect(await amounts((s) => Number(s.split('.')[0]), '192.168.100.200', '2.100')).toEqual([192, 2]);
  expect(await amounts(Number.parseFloat, '1.125 kg', '0.5 kg', '1.25 kg', '4,5 kg')).toEqual([
    1.125,
    0.5,
    1.25,
    'amount',
  ]);
});

const GERMAN = { decimal: ',', thousands: '.' };
const readWith = (make, options, ...cells) =>
  read(csv({ ...options, schema: handWritten((row) => ({ value: make(row) })) }), table(...cells));

test.each([
  ['beside it', (row, n) => ({ ...row, n })],
  ['under another name', (row, n) => ({ amount: n, raw: [row.amount], shown: String(n) })],
  ['inside a text', (row, n) => ({ n, id: `${row.shop}:${row.amount}` })],
  ['in some rows', (row, n) => ({ n, note: n > 2000 ? row.amount : 'none' })],
])('a schema that makes a number keeps the written text %s', async (_, make) => {
  const cells = ['1.200', '7', '-0,50', '3.200,50'];
  const { got } = await readWith((row) => make(row, Number(row.amount)), GERMAN, ...cells);
  expect(got).toEqual(cells.map((amount) => make({ shop: 'A', amount }, german(amount))));
});

test.each([
  ['a length', (text) => text.length],
  ['a key', (text) => ({ [text]: 1 })],
  ['a set', (text) => new Set([text])],
])('a schema that makes a number and %s of one cell is refused', async (_, make) => {
  const both = ({ amount }) => ({ n: Number(amount), other: make(amount) });
  await expect(readWith(both, GERMAN, '1.200')).rejects.toThrow('depends on the spelling');
});

test('each number of a text has the guards, but the seconds of a time are no such number', async () => {
  const product = ({ amount }) => amount.split(' x ').reduce((all, one) => all * Number.parseFloat(one), 1);
  const split = (mark) => (row) => row.amount.split(mark).map(Number);
  expect((await readWith(product, GERMAN, '6 x 1,5 l', '2 x 1.000 g', '0,5 x 2,5')).got).toEqual([9, 2000, 1.25]);
  expect(await readWith(product, {}, '6 x 1,5 l', '2 x 0.5 l')).toMatchObject({ got: [1], failed: { length: 1 } });
  expect((await readWith(split('|'), GERMAN, '5|1.200|2,5')).got).toEqual([[5, 1200, 2.5]]);
  expect((await readWith(split(':'), GERMAN, '12:00:10.125')).got).toEqual([[12, 0, 10.125]]);
  expect((await readWith(split(/[ ,]/), {}, '1,2 3,4')).got).toEqual([[1, 2, 3, 4]]);
});

test.each(['Due: ', 'Total amount due: ', 'A1-due: '])('a number behind "%s" in JSON has the guards', async (words) => {
  const amount = z.string().transform((text) => Number.parseFloat(text.slice(text.indexOf(':') + 1)));
  const job = defineJob({ input: jsonl({ schema: z.object({ amount }) }), map() {} });
  await expect(testJob(job, { input: [{ amount: `${words}1.200,50` }] })).rejects.toThrow('not a number');
});

test('a null date is not advised to count as 0', async () => {
  const job = defineJob({ input: jsonl({ schema: z.object({ at: z.coerce.date() }) }), map() {} });
  await expect(testJob(job, { input: [{ at: null }] })).rejects.toThrow('no date; to allow that, use nullable()');
});

import fc from 'fast-check';
import { testJob } from 'maptally/testing';
import { expect, test } from 'vitest';
import { jobFile, project, splitSize } from './support/project.js';

// Generated maps over dirty input, run by the engine and called directly.

const COUNTERS = "const Odd = defineCounters('Odd', ['SEEN']);";
const index = fc.constantFrom(0, 0, 1, 2, 3, 40);
const text = fc.constantFrom('line', 'line', 'line.trim()', 'line.toLowerCase()', 'same(line)');
const separator = fc.constantFrom("','", "','", "','", "' '", "'é'", "', '");

/** Each gives statements from a call of split, and two indexes. */
const USES = [
  (split, a, b) => `const f = ${split}; ctx.emit(f[${a}], f[${b}].length);`,
  (split, a, b) =>
    `const f = ${split}; if (f.length < 3) return ctx.reject(Odd.SEEN); ctx.emit([f[${a}] ?? null, f[${b}] ?? null], 1);`,
  (split) => `const [first, , third = 'none'] = ${split}; ctx.emit(third, first.length);`,
  (split) => `const [first, ...rest] = ${split}; ctx.emit(first, rest.join('').length);`,
  (split, a) => `const { ${a}: piece = '', length } = ${split}; ctx.emit(piece, length);`,
  (split) => `for (const word of ${split}) if (word !== 'b') ctx.emit(word, 1);`,
  (split) => `for (const word of ${split}) if (word) ctx.emit(word, 1); else ctx.emit(word, 5);`,
  (split) =>
    `const own = { emit: (key, n) => ctx.emit(key + '!', n) }; for (const word of ${split}) { own.emit(word, 2); if (word === '') break; for (const other of line.split(',')) ctx.emit(other, 1); ctx.emit(word, 3); }`,
  (split) => `for (const word of ${split}) { ctx.emit(word, 1); if (!word) throw new Error('empty'); }`,
  (split, a) => `const f = ${split}; for (let at = ${a}; at < f.length; at += 2) ctx.emit(f[at], at);`,
  (split) => `${split}.map((each) => each.toUpperCase()).filter(Boolean).forEach((each) => ctx.emit(each, 2));`,
  (split, a) => `const f = ${split}; ctx.emit(\`\${f}\`, f[${a}] ? 1 : 0);`,
  (split, a, b) => `const f = ${split}; f[${a}] = 'set'; ctx.emit(String(f[${b}]), f.length);`,
  (split, a) => `ctx.emit(second(${split}) ?? null, ${a});`,
  (split, a) =>
    `const f = ${split}; ctx.counter('Lengths', 'n' + f[${a}].length).increment(); ctx.emit(Object.keys(f).join(), 1);`,
  (split, a) => `ctx.emit(pieceOf(line) ?? null, 1); ctx.emit(${split}.at(-1), ${a});`,
  (split, a) => `ctx.emit(${split}[${a}].replaceAll(' ', '_').split('_').join(), Number(${split}[1]) || 0);`,
];
const HELPERS =
  "const same = (x) => x, second = (list) => list[1]; function pieceOf(text) { return text.split(',')[2]; }";
const CELLS = ['', 'a', 'b', 'B', ' a ', '"q"', 'é', 'Ж😀', '12', '\0', '\u0001', 'x'.repeat(70), 'a b', '\ufeff'];
const row = fc.array(fc.constantFrom(...CELLS), { minLength: 1, maxLength: 5 }).map((cells) => `a${cells.join()}`);
const lineBreak = fc.constantFrom('\n', '\n', '\r\n', '\r');

/** What a job with `skip` and `sum()` gives, by calling its function for each record. */
function directly(source, records) {
  const map = new Function('Odd', source)({ SEEN: 'rejected' });
  const [sums, counts] = [new Map(), { used: 0, rejected: 0, skipped: 0 }];
  for (const record of records) {
    const emits = [];
    let isRejected = false;
    const reject = () => {
      isRejected = true;
    };
    const emit = (key, value) => emits.push([JSON.stringify(key ?? (key === null ? null : key.fail)), value]);
    try {
      map(record, { emit, reject, counter: () => ({ increment() {} }) });
    } catch {
      counts.skipped++;
      continue;
    }
    counts.rejected += Number(isRejected);
    counts.used += Number(emits.length > 0);
    for (const [key, value] of emits) sums.set(key, (sums.get(key) ?? 0) + value);
  }
  return { ...counts, output: [...sums].map(([key, value]) => `{"key":${key},"value":${value}}`).sort() };
}

async function byEngine(file, input, params = {}) {
  const { output, counters } = await testJob(file, { input, params, dependsOnSplits: true });
  const [used, rejected, skipped] = ['USED', 'REJECTED', 'SKIPPED'].map(
    (name) => counters.find('maptally.Ledger', `RECORDS_${name}`).total,
  );
  return { used, rejected, skipped, output: output.toSorted() };
}

const FIELDS = "skip: '100%', reduce: sum(), output: jsonl()";

test('a map that splits its lines gives what it gives when called directly, with the rewrite and without', async () => {
  const site = project();
  const lines = fc.sample(row, { seed: 3, numRuns: 4000 });
  const breaks = fc.sample(lineBreak, { seed: 4, numRuns: lines.length });
  const input = lines.map((line, at) => line + breaks[at]).join('');
  const ways = fc.sample(fc.tuple(text, separator, index, index), { seed: 5, numRuns: 2 * USES.length });
  for (const [number, [whole, by, a, b]] of ways.entries()) {
    const isPlain = number < USES.length;
    const map = `(line, ctx) => { ${USES[number % USES.length](isPlain ? "line.split(',')" : `${whole}.split(${by})`, a, b)} }`;
    site.write(`${number}.js`, jobFile(`map: ${map}, ${FIELDS}`, `${COUNTERS} ${HELPERS}`));
    const expected = { map, ...directly(`${HELPERS} return ${map}`, lines) };
    expect({ map, ...(await byEngine(site.path(`${number}.js`), input)) }).toEqual(expected);
    if (number % 4 === 0)
      expect({ map, ...(await byEngine(site.path(`${number}.js`), input, { 'maptally.optimize': 'false' })) }).toEqual(
        expected,
      );
  }
});

test('a map over rows gives what it gives when called directly', async () => {
  const site = project();
  const cell = fc.oneof(fc.constantFrom(...CELLS.slice(0, 9), 'x'.repeat(70), 'a,"b"\nc'), fc.uuid());
  const amount = fc.constantFrom('', '1', '-7', '25', '0.5', ' 3', '1e2', 'n/a');
  const rows = fc.sample(fc.tuple(cell, cell, amount, fc.boolean()), { seed: 6, numRuns: 3000 });
  const written = (content, isQuoted) =>
    isQuoted || /^ | $|[",\n]/.test(content) ? `"${content.replaceAll('"', '""')}"` : content;
  const input = `id,a,b,n\n${rows.map(([a, b, n, isQuoted], id) => `${id},${[a, b, n].map((each) => written(each, isQuoted))}\n`).join('')}`;
  const records = rows.map(([a, b, n], id) => ({
    get: (name) => ({ id: String(id), a, b, n })[name],
    toObject: () => ({ id: String(id), a, b, n }),
    number: () => (n === '' ? null : n === 'n/a' ? n.fail() : Number(n)),
  }));
  const maps = [
    "ctx.emit(row.get('a'), row.number('n') ?? 0)",
    "ctx.emit([row.get('b'), row.get('a')], 1)",
    "ctx.emit(row.get('b'), 1); ctx.emit(row.get('a').toLowerCase(), row.number('n') ?? 1)",
    "if (row.get('id').endsWith('77')) ctx.emit(row.toObject().b, row.number('n') ?? 0)",
    "const { a, n, none = 'b' } = row.toObject(); ctx.emit(a + none, parseInt(n, 10) || 0)",
    "const { a, n, A = '' } = row.toObject(), cells = row.toObject(); ctx.emit(a + A + cells.b, Number(n) || 0)",
    "const date = new Date('2024-02-' + row.get('n')); ctx.emit(date.getUTCDay() || 0, Date.parse(row.get('n')) % 7 || 0)",
    "const at = +row.get('id'); ctx.emit([row.get('b'), at % 3, row.get('a')], 1); ctx.emit(50 * at - 9, row.number('n') ?? 1)",
    "ctx.emit([row.get('b')], 1); ctx.emit([-0, row.get('b')], 1); ctx.emit([0, row.get('b')], row.number('n') ?? 0)",
    'if (kept.push(row.toObject()) % 900 === 0) for (const old of kept) ctx.emit([old.a, old.n], 1)',
    "if (kept.push(() => row.get('a')) % 900 === 0) for (const old of kept) ctx.emit(old(), 1)",
    "if (kept.push(row) % 900 === 0) for (const old of kept) ctx.emit(old.get('a'), old.get('n').length)",
  ].map((body) => `(row, ctx) => { ${body}; }`);
  for (const [number, map] of maps.entries()) {
    site.write(`${number}.js`, jobFile(`input: csv({ quotes: true }), map: ${map}, ${FIELDS}`, 'const kept = [];'));
    const expected = directly(`const kept = []; return ${map}`, records);
    expect({ map, ...(await byEngine(site.path(`${number}.js`), input)) }).toEqual({ map, ...expected });
    if (map.includes('Date') || map.includes('cells'))
      expect(await byEngine(site.path(`${number}.js`), input, { 'maptally.optimize': 'false' })).toEqual(expected);
  }
});

test('coded keys and dates keep their counts through full tables, and past the number of codes', async () => {
  const dayOf = (at) => new Date(Date.UTC(1890 + (at % 200), at % 12, 1 + (at % 7))).toISOString().slice(0, 10);
  const rows = Array.from({ length: 45_000 }, (_, at) => ({ a: `a${at % 211}`, b: `b${at % 199}`, day: dayOf(at) }));
  const input = `a,b,day\n${rows.map((each) => `${Object.values(each)}\n`).join('')}`;
  const map = `(row, ctx) => { ctx.emit([row.get('a'), row.get('b')], 1); ctx.emit(Date.parse(row.get('day')), 1); ctx.emit(row.get('a'), 1); }`;
  const site = project({ 'job.js': jobFile(`input: csv(), map: ${map}, ${FIELDS}`) });
  const expected = directly(
    `return ${map}`,
    rows.map((each) => ({ get: (name) => each[name] })),
  );
  for (const megabytes of ['100', '0.05'])
    expect(await byEngine(site.path('job.js'), input, { 'mapreduce.task.io.sort.mb': megabytes })).toEqual(expected);
});

test.each([
  ['a bundle', 'job.ts', ''],
  ['a file that Node.js loads', 'job.ts', "import 'node:http';"],
  ['JavaScript that Node.js loads', 'job.mjs', "import 'node:http';"],
])('an error in a rewritten split names its line, in %s', async (_, name, before) => {
  const map = "input: jsonl(), map(line, ctx) {\n const pieces = line.split(',');\n ctx.emit(pieces[1]);\n }";
  const site = project({ [name]: jobFile(map, before), 'in.jsonl': '"a,b"\n7\n' });
  const { status, stderr } = await site.cli('run', name, 'in.jsonl', '-o', 'out', ...splitSize(1000));
  expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringContaining('line.split is not a function') });
  expect(stderr).toContain(`${name}:4`);
});

test('an error in a chain over several lines names the line of its method', async () => {
  const map = "input: jsonl(), map(line, ctx) {\n ctx.emit(line\n .split(',')\n .length);\n }";
  const site = project({ 'job.ts': jobFile(map), 'in.jsonl': '"a,b"\n7\n' });
  expect((await site.cli('run', 'job.ts', 'in.jsonl', '-o', 'out')).stderr).toContain('job.ts:5');
});

test('a few fields of toObject are refused for a name that the header has twice', async () => {
  const site = project({ 'job.js': jobFile('input: csv(), map(row, ctx) { ctx.emit(row.toObject().a); }') });
  await expect(testJob(site.path('job.js'), { input: 'a,b,b\nx,1,2\n' })).rejects.toThrow('more than one column');
});

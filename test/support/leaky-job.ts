import fc from 'fast-check';
import { jobFile } from './project.js';

// A job with a mask that sends a marker from its data down every path to the console, the history and the pages.

/** Each is a statement of `map`, with the secret text as `s`. */
const FROM_MAP = [
  'console.log(s, { s })',
  "process.stderr.write(Buffer.from(s + '\\n'))",
  "writeSync(1, s + '\\n')",
  "execFileSync('echo', [s], { stdio: 'inherit' })",
  'ctx.status(s)',
  "ctx.counter('Seen', 'ROWS').increment()",
];
/** Every job has these. A text can be the commonest value, and a number the least, or the sum of one. */
const MEASURING = `ctx.distinct('Seen', 'who').add(s); ctx.distinct('Seen', 'pairs').add([s, card]);
  ctx.distribution('Seen', 'cards').add(n === 1 ? Number(card) : null);
  ctx.counter('Seen', s).increment(); ctx.counter(card + '', 'ROWS').increment(); ctx.distinct('Seen', 'of ' + s).add(n)`;
const CHECKS = "['max(Seen.cards) < 1', '1 < mean(Seen.cards)']";
/** These end the work on one record. */
const ENDINGS = [
  "return ctx.reject(ctx.counter('Bad', 'ROWS'), 'of ' + s)",
  "return ctx.reject(ctx.counter('Bad', s))",
  'throw new Error(s)',
  "throw new Error('failed', { cause: s })",
  "throw Object.assign(new Error('failed'), { name: s })",
  'throw s',
  'throw { card: BigInt(card) }',
  'throw new MaptallyError("USAGE", s, { advice: s })',
  '({ [s]() { throw new Error(); } })[s]()',
  'JSON.parse(s)',
  'BigInt(s)',
  'readFileSync(s)',
  "ctx.counter('Seen', 'ROWS').increment(s)",
  "ctx.counter('Seen', 'ROWS').increment(BigInt(card) ** 2n)",
  "ctx.counter('Seen', [s])",
  "ctx.counter('maptally.Ledger', s)",
  "ctx.distribution('Seen', 'cards').add(s)",
  'ctx.file(s)',
  'ctx.emit({ s }, 1)',
  "ctx.emit(s + '\\ud800', 1)",
  'ctx.emit(s, new Map([[s, s]]))',
  'void Promise.reject(new Error(s))',
  'console.error(s), process.exit(1)',
];
const CSV_ENDINGS = ["row.number('email')", 'row.get(s)', "row.get('nothing')"];
const REDUCE_SIDES = [
  "reduce(key, values, ctx) { ctx.counter('Seen', 'KEYS').increment(); ctx.distribution('Seen', 'keys').add(1); ctx.status(key); ctx.emit([...values].length); }",
  'reduce(key, [value]) { throw new Error(key + value); }',
  "reduce: (key, [value], ctx) => ctx.emit(key + '\\t', value + '\\n')",
  'reduce: (key, _, ctx) => ctx.emit(key), combine(key) { throw key; }',
  'reduce: (key, _, ctx) => ctx.emit(key), partition: (key) => key',
  'reduce: sum()',
];
const ABOVE = `import { execFileSync } from 'node:child_process'; import { readFileSync, writeSync } from 'node:fs'; import { MaptallyError } from 'maptally';`;

export const [WORD, CARD] = ['zqmarker', '4000123412341234'];
export const MARKER = new RegExp(`${WORD}|${CARD}|4,000,123,4|${BigInt(CARD) ** 2n}`, 'i');
const EMAIL = `${WORD}@example.org`;

const FORMATS = {
  // The title, the header and the row that is too wide hold it too.
  csv: {
    in: `List of ${EMAIL}\nemail,card,n,${WORD}\n${[1, 2, 3, 4].map((n) => `${EMAIL},${CARD},${n},x\n`).join('')}`,
    unreadable: `5,x,${EMAIL},${CARD},x\n`,
    read: "const [s, card, n] = [row.get('email'), row.get('card'), row.number('n')];",
    masks: [
      "['email', 'card']",
      "['emial', 'card']",
      "(text) => text.split(',').length === 4 && text.replace(/^[^,]*,[^,]*/, '#')",
    ],
    endings: [...ENDINGS, ...CSV_ENDINGS],
  },
  jsonl: {
    in: [1, 2, 3, 4].map((n) => `{"user":{"Email":"${EMAIL}"},"card":${CARD},"n":${n}}\n`).join(''),
    unreadable: `{"user":${EMAIL}}\n`,
    read: 'const [s, card, n] = [row.user.Email, row.card, row.n];',
    masks: ["['email', 'card']", "['user.email', 'crad']", '() => { throw 1; }'],
    endings: ENDINGS,
  },
};

/** One case for each ending, with the rest of the job drawn from the seed. */
export function leakyCases(seed) {
  return FORMATS.csv.endings.map((ending, index) => {
    const formats = Object.keys(FORMATS).filter((name) => FORMATS[name].endings.includes(ending));
    const draw = fc.constantFrom(...formats).chain((format) =>
      fc.record({
        format: fc.constant(format),
        mask: fc.constantFrom(...FORMATS[format].masks),
        paths: fc.shuffledSubarray(FROM_MAP, { minLength: 3 }),
        unreadable: fc.boolean(),
      }),
    );
    const [{ format, mask, paths, unreadable }] = fc.sample(fc.noBias(draw), { seed: seed + index, numRuns: 1 });
    const { read, ...texts } = FORMATS[format];
    const map = `map(row, ctx) { ${read} ${paths.join('; ')}; ${MEASURING}; if (n === 3) { ${ending}; } ctx.emit(s, card + ''); }`;
    const reduce = REDUCE_SIDES[(seed + index) % REDUCE_SIDES.length];
    return {
      ending,
      files: {
        'job.ts': jobFile(`input: ${format}(), mask: ${mask}, checks: ${CHECKS}, ${map}, ${reduce}`, ABOVE),
        [`in/card=${CARD}/data`]: texts.in + (unreadable ? texts.unreadable : ''),
      },
    };
  });
}

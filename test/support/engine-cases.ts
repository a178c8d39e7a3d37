import { gzipSync } from 'node:zlib';
import { expect } from 'vitest';
import { AGGREGATE_CASES } from './aggregate-cases.js';
import { JOIN_CASES } from './join-cases.js';
import { PAIRS_CASES } from './pairs-cases.js';
import { PARQUET_CASES } from './parquet-cases.js';
import { jobFile, splitSize, total } from './project.js';
import { STATISTIC_CASES } from './statistic-cases.js';

// What every engine must do. engines.test.ts puts the embedded engine through these cases, and the cluster's tests
// put both through them and compare. A job on a cluster takes seconds, so each case proves several things at once.

const rows = (count, row) => Array.from({ length: count }, (_, index) => `${row(index)}\n`).join('');
const jsonLines = (text) =>
  text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

/** Its lines look like rows, and there are too many for a split that starts among them to see the closing quote. */
const LONG_CELL = rows(12_000, (index) => `${index},inner`);
const MISLEADING_CSV = `id,text\n1,first\n2,"${LONG_CELL}"\n3,middle\n${rows(4000, (index) => `${index + 4},plain`)}`;

export const ENGINE_CASES = [
  {
    name: 'keys of every type sort and partition, with tabs and line breaks, and an empty reducer runs',
    files: {
      'job.ts': jobFile(
        `input: jsonl(), output: jsonl(), reducers: 3,
        partition: (key) => (typeof key === 'string' ? 0 : 1),
        map([key, value], ctx) { ctx.emit(key, value); },
        reduce(key, values, ctx) { ctx.emit(key, [...values]); },
        afterReduce(ctx) { ctx.counter('Reducers', 'ran').increment(); if (ctx.task.index === 2) ctx.emit('none'); }`,
      ),
      'in/a': '["😀",1]\n["a\\tb","x\\ny"]\n[10,1]\n[["t",2],1]\n[null,1]\n',
      'in/b.gz': gzipSync('["\\uffff",2]\n["a\\tb","\\r\\t"]\n[9,2]\n[["t",-1],2]\n["a\\nb",2]\n[true,2]\n'),
    },
    verify({ parts, report }) {
      const [strings, others, empty] = parts.map(jsonLines);
      expect(strings.map(({ key }) => key)).toEqual(['a\tb', 'a\nb', '\uffff', '😀']);
      expect(strings[0].value).toEqual(['x\ny', '\r\t']);
      expect(others.map(({ key }) => key)).toEqual([null, true, 9, 10, ['t', -1], ['t', 2]]);
      expect(empty).toEqual(['none']);
      expect(total(report, 'ran')).toBe(3);
    },
  },
  {
    name: 'tuples group by prefix and keep input order through spills and a shuffle of many chunks',
    flags: [...splitSize(300_000), '-D', 'mapreduce.task.io.sort.mb=0.2'],
    files: {
      'job.ts': jobFile(
        `reducers: 2, groupPrefix: 1,
        map(line, ctx) { const n = Number(line); ctx.emit([n % 5, n % 2], line.padEnd(40)); },
        reduce([key], values, ctx) { const all = [...values].map(Number); ctx.emit(key, all.join()); }`,
      ),
      in: rows(100_000, String),
    },
    verify({ parts }) {
      const ofKey = (key) => Array.from({ length: 20_000 }, (_, index) => 5 * index + key);
      const line = (key) => `${key}\t${ofKey(key).sort((a, b) => (a % 2) - (b % 2))}\n`;
      expect(parts).toEqual([[0, 2, 4].map(line).join(''), [1, 3].map(line).join('')]);
    },
  },
  {
    name: 'CSV splits know the header and quoted line breaks, and samples and rejects name their lines',
    flags: [...splitSize(1200), '--check', 'RECORDS_REJECTED / RECORDS_READ < 5%'],
    files: {
      'job.ts': jobFile(
        `input: csv(), reduce: sum(),
        map(row, ctx) {
          if (row.number('id') % 50 === 49) return ctx.reject(Rows.ODD, row.get('note'));
          ctx.emit(row.get('kind'), 1);
        }`,
        `const Rows = defineCounters('Rows', ['ODD', 'NEVER']);`,
      ),
      in: `id,kind,note\n${rows(150, (index) => `${index},k${index % 2},"two\nlines, ""é"""`).slice(0, -1)}`,
    },
    verify({ parts, report, rejects }) {
      expect(parts).toEqual(['k0\t75\nk1\t72\n']);
      expect(report.samples.Rows.ODD.map(({ line }) => line)).toEqual([100, 200, 300]);
      expect(rejects.map(({ line }) => line)).toEqual([100, 200, 300]);
      expect(total(report, 'NEVER')).toBe(0);
      expect(total(report, 'COMBINE_OUTPUT_RECORDS')).toBe(2 * total(report, 'SHUFFLED_MAPS'));
      expect(report.checks).toMatchObject([{ passed: true }]);
    },
  },
  {
    name: 'a split that starts inside a quoted cell runs again, even if it failed on what it misread',
    flags: splitSize(45_000),
    files: {
      'job.ts': jobFile(
        `input: csv({ quotes: true }), map(row, ctx) {
          if (row.get('text') === 'inner' && ctx.task.index === 1) row.get('no such column');
          ctx.emit(row.get('id'), row.get('text').length);
        }`,
      ),
      in: MISLEADING_CSV,
    },
    verify({ parts, report }) {
      expect(parts.join('')).toBe(`1\t5\n2\t${LONG_CELL.length}\n3\t6\n${rows(4000, (index) => `${index + 4}\t5`)}`);
      // The embedded engine need not guess if the split before has already finished.
      const killedFor = report.tasks.flatMap(({ attempts }) => attempts).map((attempt) => attempt.killedFor);
      if (report.source === 'hadoop') expect(killedFor).toContain('wrong-start');
    },
  },
  {
    name: "counters pass Hadoop's limits, with commas and long names, and all 64 bits",
    files: {
      'job.ts': jobFile(
        `map(line, ctx) {
          ctx.counter('Big, "odd"', 'a,b').increment(2n ** 61n + 1n);
          ctx.counter('Long', 'x'.repeat(70) + line).increment();
          for (let n = 0; n < 100; n++) ctx.counter('Group ' + line + (n % 40), line + n).increment(n);
        }`,
      ),
      'in/a': 'a\n',
      'in/b': 'b\n',
    },
    verify({ report }) {
      expect(total(report, 'a,b')).toBe(2n ** 62n + 2n);
      expect(Object.keys(report.counters.Long)).toHaveLength(2);
      expect([total(report, 'a99'), total(report, 'b99')]).toEqual([99, 99]);
      expect(Object.keys(report.counters).filter((group) => group.startsWith('Group'))).toHaveLength(80);
    },
  },
  {
    name: 'side files, parameters, packages, encodings and gzip output reach the tasks',
    flags: [
      '--file',
      'names=a b,#$c.txt',
      '-D',
      `greeting=$\{user.name} "hi"`,
      '-D',
      'mapreduce.job.ubertask.enable=true',
    ],
    files: {
      'job.ts': jobFile(
        `input: lines({ encoding: 'windows-1252' }), output: lines({ gzip: true }), params: { greeting: '' },
        async beforeMap(ctx) { for await (const line of ctx.read('names')) name = line; console.log('ready'); },
        map(line, ctx) { ctx.status('at ' + line); ctx.emit(shout(ctx.params.greeting), name + line); },
        reduce(key, values, ctx) { for (const value of values) ctx.emit(key, value); }`,
        `import shout from 'shout'; let name;`,
      ),
      'node_modules/shout/index.js': 'module.exports = (text) => text.toUpperCase();',
      'a b,#$c.txt': 'Ada\n',
      in: Buffer.from([0x80, 0x0a]),
    },
    verify({ parts, report }) {
      expect(parts).toEqual([`$\{USER.NAME} "HI"\tAda€\n`]);
      expect(report.tasks[0].attempts).toMatchObject([{ log: 'ready\n', status: 'at €' }]);
      expect([report.uber, total(report, 'NUM_UBER_SUBMAPS'), total(report, 'TOTAL_LAUNCHED_UBERTASKS')]).toEqual([
        true,
        1,
        2,
      ]);
    },
  },
  {
    name: 'skip puts throwing and crashing records and groups in quarantine',
    flags: ['--skip', '3'],
    files: {
      'job.ts': jobFile(
        `map(line, ctx) {
          ctx.counter('Lines', 'seen').increment();
          ctx.emit(line, 1);
          if (line === 'throws') throw new Error('bad line');
          if (line === 'exits') process.exit(7);
        },
        reduce(key, values, ctx) { ctx.emit(key); if (key === 'group') throw new Error('bad group'); }`,
      ),
      in: 'good\nthrows\nexits\ngroup\nlast\n',
    },
    verify({ parts, report, rejects }) {
      expect(parts).toEqual(['good\nlast\n']);
      expect(rejects.map(({ record }) => record)).toEqual(['throws', 'exits', '{"key":"group","value":1}']);
      expect([total(report, 'seen'), total(report, 'NUM_FAILED_MAPS')]).toEqual([3, 3]);
    },
  },
  {
    name: 'a failed check publishes nothing',
    status: 3,
    files: {
      'job.ts': jobFile(
        `map(line, ctx) { ctx.reject(ctx.counter('Lines', 'bad')); }, checks: ['RECORDS_REJECTED == 0']`,
      ),
      in: 'a\n',
    },
    verify({ parts, report, rejects }) {
      expect(parts).toEqual([]);
      expect(report.checks).toMatchObject([{ passed: false, actual: '1' }]);
      expect(rejects).toHaveLength(1);
    },
  },
  {
    name: 'a task that keeps failing shows its error, its line of code and its masked record',
    status: 1,
    flags: ['-D', 'mapreduce.map.maxattempts=2'],
    files: {
      'job.ts': jobFile(
        `mask: (text) => text.replace(/\\d/g, '#'),
        map(line, ctx) { if (line !== 'fine') throw new TypeError('not fine'); ctx.reject(ctx.counter('Lines', 'fine')); }`,
      ),
      in: 'fine\ncard 1234\n',
    },
    verify({ parts, report, stderr, rejects }) {
      expect(parts).toEqual([]);
      expect(report.error).toMatchObject({
        code: 'JOB_THREW',
        source: { line: 4 },
        place: { line: 2, record: 'card ####' },
      });
      expect(stderr).toMatch(/map threw TypeError: not fine\..*job\.ts:4:.*line 2.*card ####/s);
      expect(stderr).not.toMatch(/java|card 1234/);
      expect(report.tasks[0].attempts.map(({ state }) => state)).toEqual(['FAILED', 'FAILED']);
      expect(rejects).toHaveLength(1);
    },
  },
  {
    name: 'an attempt that hangs times out, and adds nothing to the totals',
    flags: ['-D', 'mapreduce.task.timeout=4000'],
    files: {
      'job.ts': jobFile(
        `map(line, ctx) { ctx.counter('Lines', 'seen').increment(); ctx.emit(line); while (ctx.task.attempt === 0); }`,
      ),
      in: 'a\n',
    },
    verify({ parts, report }) {
      expect(parts).toEqual(['a\n']);
      expect(total(report, 'seen')).toBe(1);
      expect(report.tasks[0].attempts).toMatchObject([{ error: { code: 'TIMED_OUT' } }, { state: 'SUCCEEDED' }]);
    },
  },
  {
    name: 'an input without files still runs the reducer',
    files: { 'job.ts': jobFile(`map() {}, reduce() {}, afterReduce(ctx) { ctx.emit('none'); }`), 'in/_SUCCESS': '' },
    verify({ parts }) {
      expect(parts).toEqual(['none\n']);
    },
  },
  ...AGGREGATE_CASES,
  ...STATISTIC_CASES,
  ...JOIN_CASES,
  ...PAIRS_CASES,
  ...PARQUET_CASES,
];

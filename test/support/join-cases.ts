import { expect } from 'vitest';
import { jobFile, splitSize, total } from './project.js';

const rows = (count, row) => Array.from({ length: count }, (_, index) => `${row(index)}\n`).join('');
const DAYS = ['2026-01-01', '../x', ''];

export const JOIN_CASES = [
  {
    name: 'a join rejects orphans and duplicates, skips a group, and writes partitions from both phases',
    input: ['-i', 'orders=orders.csv', '-i', 'events=events/a', '-i', 'events=events/b'],
    flags: [...splitSize(1500), '--skip', '3'],
    files: {
      'job.ts': jobFile(
        `reducers: 2,
        inputs: {
          orders: from(csv(), (row, ctx) => ctx.emit(row.number('id'), row.get('day'))),
          events: from(jsonl(), (event, ctx) => event.order ? ctx.emit(event.order, event.n) : ctx.write('loose', event)),
        },
        outputs: { paid: csv({ columns: ['id', 'day', 'n'], partitionBy: ['day'] }), loose: jsonl(), unused: lines() },
        reduce(id, { orders, events }, ctx) {
          let day;
          for (const next of orders) if (day === undefined) day = next; else ctx.reject(Join.DUPLICATE);
          for (const n of events) if (day === undefined) ctx.reject(Join.ORPHAN); else ctx.write('paid', { id, day, n });
          if (id === 7) throw new Error('unlucky');
        },
        checks: ['Join.ORPHAN / Inputs.events < 50%', 'Outputs.unused == 0']`,
        `const Join = defineCounters('Join', ['ORPHAN', 'DUPLICATE']);`,
      ),
      'orders.csv': `id,day\n${rows(99, (index) => `${index + 1},${DAYS[index % 3]}`)}5,again\n`,
      'events/a': rows(101, (order) => JSON.stringify({ order, n: 1 })),
      'events/b': rows(101, (order) => JSON.stringify({ order, n: 2 })),
    },
    verify({ bytes, report, rejects, stderr }) {
      const folders = new Set(Object.keys(bytes).map((name) => name.replace(/\/part.*/, '')));
      expect([...folders]).toEqual([
        'loose',
        'paid/day=..%2Fx',
        'paid/day=2026-01-01',
        'paid/day=__HIVE_DEFAULT_PARTITION__',
      ]);
      const counted = ['orders', 'events', 'paid', 'loose', 'ORPHAN', 'DUPLICATE', 'RECORDS_QUARANTINED'];
      expect(counted.map((name) => total(report, name))).toEqual([100, 202, 196, 2, 2, 1, 6]);
      const orphans = rejects.filter(({ causes }) => causes[0].counter.name === 'ORPHAN');
      const offset = this.files['events/a'].indexOf('{"order":100');
      const rowOf = (name) => this.files[`events/${name}`].slice(offset).trim();
      expect(orphans).toMatchObject(
        ['a', 'b'].map((name) => ({
          file: expect.stringMatching(`events/${name}$`),
          offset,
          line: 101,
          emittedBy: rowOf(name),
        })),
      );
      expect(report.samples.Join.ORPHAN[0]).toMatchObject({ key: '100', line: 101, offset, record: rowOf('a') });
      expect(stderr).toMatch(/orders: 100 read.*2 values.*\n.*events: 202 read.*4 values/);
    },
  },
  {
    name: 'calls side by side land in input order, and are repeated, rejected and skipped as their own records',
    flags: [...splitSize(400), '--skip', '2'],
    files: {
      'job.ts': jobFile(
        `concurrency: 16, retry: { times: 2, delayMs: 1 },
        async map(line, ctx) {
          const n = Number(line);
          ctx.counter('Calls', 'landed').increment();
          await new Promise((resolve) => setTimeout(resolve, (n * 7) % 11));
          if (n === 150) return ctx.reject({ group: 'Calls', name: 'unknown' });
          ctx.emit(n);
          if (n === 77 || (n % 10 === 0 && seen.size < seen.add(n).size)) throw new Error('busy');
        }`,
        'const seen = new Set();',
      ),
      in: rows(200, String),
    },
    verify({ parts, report, rejects }) {
      expect(parts.join('')).toBe(rows(200, String).replace('\n77\n', '\n').replace('\n150\n', '\n'));
      expect(['landed', 'RECORDS_RETRIED'].map((name) => total(report, name))).toEqual([199, 19 + 2]);
      expect(rejects.map(({ record, line }) => [record, line])).toEqual([
        ['77', 78],
        ['150', 151],
      ]);
    },
  },
];

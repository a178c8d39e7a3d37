import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { GROUP } from '../../base/counters/built-in.js';
import { MaptallyError } from '../../base/errors/maptally-error.js';
import { importTable } from './import-table.js';

const COUNTERS = {
  [GROUP.job]: { TOTAL_LAUNCHED_MAPS: { map: 0, reduce: 0, total: 4 } },
  [GROUP.task]: {
    SPILLED_RECORDS: { map: 1000, reduce: 500, total: 1500 },
    CPU_MILLISECONDS: { map: 2n ** 53n + 1n, reduce: 0, total: 2n ** 53n + 1n },
  },
};
const LARGE = '9,007,199,254,740,993';
const PLAIN = `Counter\tMap\tReduce\tTotal
Launched map tasks\t0\t0\t4
Spilled Records\t1,000\t500\t1,500
CPU_MILLISECONDS\t${LARGE}\t0\t${LARGE}
`;
const PIPED = `Hadoop job: job_1700000000000_0001
JobName: nightly
Status: SUCCEEDED
|Group Name           |Counter name        |Map Value |Reduce Value|Total Value|
--------------------------------------------------------------------------------
|Job Counters         |Launched map tasks  |0         |0         |4
|Map-Reduce Framework |Spilled Records     |1.000     |500       |1.500
|Map-Reduce Framework |CPU time spent (ms) |${LARGE}|0|${LARGE}
=====================================
Task Summary
Map\t4\t4\t0\t0
`;

describe('importTable', () => {
  it.each([
    ['tabs', PLAIN],
    ['single spaces', PLAIN.replaceAll('\t', ' ')],
    ['CRLF', PLAIN.replaceAll('\n', '\r\n')],
    ['a group cell', PLAIN.replace('Launched', 'Job Counters \t$&').replace('Spilled', 'Map-Reduce Framework\t$&')],
    [
      'a header under each group',
      `Counter Group\tCounters\nJob Counters\n${PLAIN}`
        .replace('Counter\t', 'Name\t')
        .replace('Spilled', 'Map-Reduce Framework\nName\tMap\tReduce\tTotal\n$&'),
    ],
    ['pipes', PIPED],
  ])('reads a table with %s', (_layout, text) => {
    const [report] = importTable(text);
    expect(report?.counters).toEqual(COUNTERS);
    expect(report?.warnings).toEqual([]);
    expect(report).not.toHaveProperty('incomplete');
  });

  it('takes the id and state from above the table, if they are there', () => {
    expect(importTable(PIPED)).toMatchObject([{ id: 'job_1700000000000_0001', name: 'nightly', state: 'SUCCEEDED' }]);
    expect(importTable(PLAIN)).toMatchObject([{ state: 'UNKNOWN', final: false, source: 'table' }]);
  });

  it('names a row that does not add up, and keeps it as it is', () => {
    const [report] = importTable(`${PLAIN}BAD\t1\t2\t30\n`);
    expect(report?.counters.Ungrouped).toEqual({ BAD: { map: 1, reduce: 2, total: 30 } });
    expect(report?.warnings).toEqual([
      'The row Ungrouped.BAD does not add up: Map 1 and Reduce 2 make 3, but Total is 30.',
    ]);
  });

  it('takes neither value of a name that has two', () => {
    const [report] = importTable(`${PLAIN}BAD\t0\t0\t0\nSAME\t1\t0\t1\nBAD\t9\t0\t9\nSAME\t1\t0\t1\n`);
    expect(report?.counters.Ungrouped).toEqual({ SAME: { map: 1, reduce: 0, total: 1 } });
    expect(report?.warnings).toEqual(['Ungrouped.BAD is listed with different values, so it is left out.']);
  });

  it('marks a cut row, and refuses a table without rows', () => {
    expect(importTable(PLAIN.slice(0, -3))[0]?.incomplete).toMatch(/CPU_MILLISECONDS/);
    expect(importTable(PLAIN.slice(0, -5))[0]?.incomplete).toMatch(/may be cut/);
    expect(importTable(PLAIN.trimEnd())[0]).not.toHaveProperty('incomplete');
    expect(() => importTable('Counter\tMap\tReduce\tTotal\n')).toThrow(/no row/);
  });

  it('throws only its own errors on damaged text', () => {
    fc.assert(
      fc.property(fc.constantFrom(PLAIN, PIPED), fc.nat(500), fc.nat(30), fc.string(), (text, at, lost, noise) => {
        try {
          return importTable(text.slice(0, at) + noise + text.slice(at + lost)).length <= 1;
        } catch (error) {
          return error instanceof MaptallyError;
        }
      }),
      { seed: 6, numRuns: 500 },
    );
  });
});

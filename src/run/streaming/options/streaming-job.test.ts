import { expect, test } from 'vitest';
import { PROPERTY } from '../../../hadoop/streaming-properties.js';
import { parseCounterLine } from './counter-line.js';
import { FORMAT, idleOptionWarnings, readStreamingJob } from './streaming-job.js';

const REDUCERS = 'mapreduce.job.reduces';
const KEY_VALUE = { [PROPERTY.inputFormat]: FORMAT.keyValue };

test.each([
  [{ [PROPERTY.partitionerOptions]: '-k1,1', [REDUCERS]: '2' }, 'no effect without -partitioner'],
  [{ [PROPERTY.comparatorOptions]: '-n' }, 'no effect without -D'],
  [{ [PROPERTY.keyValueSeparator]: ',' }, 'no effect without -inputformat'],
  [{ ...KEY_VALUE, [PROPERTY.keyValueSeparator]: '\\t' }, 'one ASCII character'],
  [{ ...KEY_VALUE, [PROPERTY.keyValueSeparator]: '¦' }, 'one ASCII character'],
])('%o would not do what it says', (params, message) => {
  expect(() => readStreamingJob(params)).toThrow(message);
});

test.each([{ [PROPERTY.partitionerOptions]: '-k1,1' }, { [PROPERTY.comparatorOptions]: '-n', [REDUCERS]: '0' }])(
  '%o could not have changed the result',
  (params) => {
    expect(idleOptionWarnings(params, readStreamingJob(params))).toEqual([expect.stringContaining('no effect')]);
  },
);

test.each([
  ['G,N,   12', 12],
  ['G,N,-3.0', -3],
  ['G,N,+007,,', 7],
  ['G,N,0', 0],
  ...['G,N,1.5', 'G,N,1.000', 'G,N,1,000', 'G,N,1e3', 'G,N', 'G,N,9223372036854775808'].map((line) => [
    line,
    undefined,
  ]),
])('the counter line %s adds %s', (line, amount) => {
  expect(parseCounterLine(line)).toEqual(
    amount === undefined ? { fault: expect.any(String) } : { group: 'G', name: 'N', amount },
  );
});

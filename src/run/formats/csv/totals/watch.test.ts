import { expect, test } from 'vitest';
import { openReader } from '../../find-format.js';
import { RecordCursor, WINDOW_END } from '../../record-cursor.js';
import { csv } from '../../registered.js';

test('a column of rising ids has its file read again only a few times', async () => {
  const bytes = Buffer.from(`id,brand\n${Array.from({ length: 100_000 }, (_, id) => `${id},b${id % 9}\n`).join('')}`);
  let [opened, rows] = [0, 0];
  const source = { read: (target, position) => bytes.subarray(position).copy(target), close() {} };
  const reader = await openReader({ file: 'parts.csv', format: csv(), open: () => ++opened && source });
  const records = new RecordCursor(reader);
  while (await reader.refill()) while (records.next() !== WINDOW_END) rows++;
  expect(rows).toBe(100_000);
  expect(opened).toBeLessThan(20);
});

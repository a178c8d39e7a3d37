import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Digester } from './content.js';

const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');

/** The first chunk is never shorter than a byte order mark. */
function* chunksOf(text: string, size: number): Generator<Buffer> {
  const bytes = Buffer.from(text);
  for (let at = 0, length = 3; at < bytes.length; at += length, length = size) yield bytes.subarray(at, at + length);
}

const LINES = fc.array(fc.constantFrom('a', 'é,1', 'x'.repeat(300)), { minLength: 1, maxLength: 12 });
const SIZE = fc.constantFrom(1, 2, 7, 1024, 10_000);
const RUNS = { seed: 1, numRuns: 60 };

test('a content does not depend on the mark, the line breaks or the chunks', async () => {
  const saved = fc.record({ mark: fc.constantFrom('', '\ufeff'), end: fc.constantFrom('\n', '\r\n', '\r') });
  await fc.assert(
    fc.asyncProperty(LINES, saved, fc.nat(3), SIZE, async (lines, { mark, end }, breaks, size) => {
      const { content } = await new Digester().digest(chunksOf(mark + lines.join(end) + end.repeat(breaks), size));
      expect(content).toMatchObject({ bytes: Buffer.byteLength(lines.join('\n')), sha256: sha256(lines.join('\n')) });
    }),
    RUNS,
  );
});

test('a file that has grown is found to start with what it was', async () => {
  await fc.assert(
    fc.asyncProperty(LINES, LINES, SIZE, async (first, later, size) => {
      const { content } = await new Digester().digest(chunksOf(`${first.join('\n')}\n`, 100));
      const { starts } = await new Digester([content]).digest(chunksOf([...first, ...later].join('\r\n'), size));
      expect(starts).toContain(content.sha256);
    }),
    RUNS,
  );
});

import { createHash } from 'node:crypto';
import fc from 'fast-check';
import snappy from 'snappyjs';
import { expect, test } from 'vitest';
import { decodeSnappy, encodeSnappy } from './snappy.js';

const repeats = fc
  .array(fc.tuple(fc.uint8Array({ minLength: 1, maxLength: 300, size: 'max' }), fc.integer({ min: 1, max: 12 })))
  .map((pieces) => Buffer.concat(pieces.flatMap(([bytes, times]) => Array(times).fill(bytes.subarray(times ** 2)))));

function outcomeOf(decode: () => Uint8Array): string | undefined {
  try {
    return Buffer.from(decode()).toString('hex');
  } catch {
    return undefined;
  }
}

test('gives what another decoder gives, or refuses a damaged chunk', () => {
  fc.assert(
    fc.property(repeats, fc.nat(), fc.nat(255), (content, at, byte) => {
      const chunk = Buffer.from(snappy.compress(content));
      expect(outcomeOf(() => decodeSnappy(chunk, content.length))).toBe(content.toString('hex'));
      chunk[at % chunk.length] = byte;
      const theirs = outcomeOf(() => snappy.uncompress(chunk, content.length));
      expect([theirs, undefined]).toContain(outcomeOf(() => decodeSnappy(chunk, content.length)));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('another decoder reads what is encoded, whose bytes do not depend on what was encoded before', () => {
  const noise = createHash('shake128', { outputLength: 140_000 }).update('seed').digest();
  const long = [noise, Buffer.alloc(200_001), Buffer.concat(Array(9).fill(noise.subarray(0, 9000)))];
  fc.assert(
    fc.property(repeats, repeats, (content, other) => {
      const [chunk, , again] = [content, other, content].map((bytes) => Buffer.from(encodeSnappy(bytes)));
      expect({
        readsBack: content.equals(snappy.uncompress(chunk)),
        isSameAgain: chunk.equals(again),
      }).toEqual({ readsBack: true, isSameAgain: true });
    }),
    { seed: 1, numRuns: 300, examples: long.map((content) => [content, noise]) },
  );
  expect(encodeSnappy(Buffer.alloc(60_000, noise.subarray(0, 50))).length).toBeLessThan(3000);
});

test.each([
  ['a distance of four bytes', '06 04 6162 0f 02000000', '616261626162'],
  ['a count of four bytes', '01 fc 00000000 61', '61'],
  ['a count that overflows', '01 fc ffffffff 61', undefined],
  ['a copy from before the start', '05 00 61 01 02', undefined],
  ['too little content', '02 00 61', undefined],
  ['a cut distance', '05 00 61 01', undefined],
])('%s', (_, chunk, content) => {
  expect(outcomeOf(() => decodeSnappy(Buffer.from(chunk.replaceAll(' ', ''), 'hex'), 100))).toBe(content);
});

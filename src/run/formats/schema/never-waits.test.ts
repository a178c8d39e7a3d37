import * as v from 'valibot';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { neverWaits } from './never-waits.js';

const later = async () => true;
const endless = () =>
  z.object({
    get next() {
      return endless().optional();
    },
  });

test.each([
  ['a Zod object', true, z.object({ id: z.email().trim(), n: z.coerce.number().int().min(1).default(0) })],
  ['a Valibot object', true, v.object({ n: v.pipe(v.string(), v.transform(Number)) })],
  ['an async Valibot object', false, v.objectAsync({})],
  ['a refinement deep inside', false, z.object({ all: z.array(z.union([z.null(), z.string().refine(later)])) })],
  ['a refinement of the whole', false, z.object({}).superRefine(later)],
  ['a transform', false, z.record(z.string(), z.string().transform(later))],
  ['a codec', false, z.codec(z.string(), z.boolean(), { decode: later, encode: String })],
  ['an endless schema', false, endless()],
  ['another library', false, { '~standard': { version: 1, validate: (value) => ({ value }) } }],
])('whether %s is proven never to wait: %s', (_, expected, schema) => {
  expect(neverWaits(schema)).toBe(expected);
});

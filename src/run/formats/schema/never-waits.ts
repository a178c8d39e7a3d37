import type { Schema } from './schema.js';

/** What Zod 4 and Valibot show of how a schema or a check is made. */
interface Parts {
  _zod?: { def: Record<string, unknown> };
  async?: unknown;
}

const words = (text: string): ReadonlySet<unknown> => new Set(text.split(' '));

/** Those of Zod's schemas and checks that wait for no function of the job's. Any other may return a promise. */
const PLAIN_TYPES = words(
  'any unknown never string number bigint boolean date null undefined nan literal enum object array tuple record union intersection optional nullable nonoptional default readonly pipe',
);
const PLAIN_CHECKS = words(
  'less_than greater_than multiple_of number_format bigint_format min_length max_length length_equals string_format overwrite',
);
/** Where those keep their parts. */
const INNER = 'shape catchall element items rest keyType valueType options left right innerType in out checks'.split(
  ' ',
);

/** Getters can make new parts for ever. */
const MOST_PARTS = 2000;

function isPlain(part: unknown, seen: Set<unknown>): boolean {
  if (typeof part !== 'object' || part === null || seen.has(part)) return true;
  if (seen.add(part).size > MOST_PARTS) return false;
  const def = (part as Parts)._zod?.def;
  if (!def) return Object.values(part).every((inner) => isPlain(inner, seen));
  // A codec is a pipe with a `transform`.
  const isKnown = (PLAIN_TYPES.has(def.type) || PLAIN_CHECKS.has(def.check)) && !def.transform;
  return isKnown && INNER.every((name) => isPlain(def[name], seen));
}

/** Whether a schema is proven to answer every record at once. */
export function neverWaits(schema: Schema): boolean {
  const { vendor } = schema['~standard'] as { vendor?: string };
  const { _zod, async } = schema as Parts;
  if (vendor === 'valibot') return async === false;
  return vendor === 'zod' && _zod !== undefined && isPlain(schema, new Set());
}

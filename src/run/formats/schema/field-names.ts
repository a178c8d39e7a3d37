import type { Schema, SchemaIssue } from './schema.js';

/** A lazy schema can make new parts for ever. */
const MOST_PARTS = 200_000;
const WORD = /[\p{L}\p{N}_$]+/gu;
const WHOLE_RECORD = '(record)';

/** The keys of all objects that the schema is made of. Validators differ, but each keeps its fields' names as keys. */
function keysIn(schema: Schema): Set<string> {
  const keys = new Set<string>();
  const parts = new Set<object>([schema]);
  for (const part of parts) {
    for (const key of Object.keys(part)) {
      keys.add(key);
      try {
        const value: unknown = (part as Record<string, unknown>)[key];
        if (typeof value === 'object' && value !== null && parts.size < MOST_PARTS) parts.add(value);
      } catch {
        // A getter may refuse, and then shows no names.
      }
    }
  }
  return keys;
}

const declaredBySchema = new WeakMap<Schema, readonly string[]>();

/** The top fields that a schema, or a branch of its union, looks for in a record that has none. */
export function declaredFields(schema: Schema): readonly string[] {
  const known = declaredBySchema.get(schema);
  if (known) return known;
  const names = new Set<string>();
  function note<T>(name: string | symbol, answer: T): T {
    if (typeof name === 'string' && !(name in Object.prototype)) names.add(name);
    return answer;
  }
  const traps: ProxyHandler<object> = {
    get: (record, name) => note(name, Reflect.get(record, name)),
    has: (record, name) => note(name, name in record),
  };
  const { options } = ((schema as { in?: object }).in ?? schema) as { options?: unknown };
  for (const part of [schema, ...(Array.isArray(options) ? options : [])] as Schema[]) {
    try {
      Promise.resolve(part['~standard'].validate(new Proxy({}, traps))).catch(() => {});
    } catch {
      // It has shown the names that it got to.
    }
  }
  declaredBySchema.set(schema, [...names]);
  return [...names];
}

/** What Zod 4 and Valibot show of how a schema is made. */
interface Parts {
  _zod?: { def: { type: string; in?: Schema; shape?: object; catchall?: unknown; checks?: unknown[] } };
  type?: unknown;
  entries?: object;
  fallback?: unknown;
  pipe?: unknown;
}

/** The fields of a plain object schema, which drops all others unseen. Undefined for any other schema. */
function keptFields(schema: Schema): object | undefined {
  const { _zod, type, entries, fallback } = schema as Parts;
  if (_zod?.def.type === 'pipe') return keptFields(_zod.def.in!);
  if (_zod) return _zod.def.type === 'object' && !_zod.def.catchall ? _zod.def.shape : undefined;
  const { vendor } = schema['~standard'] as { vendor?: string };
  return vendor === 'valibot' && type === 'object' && fallback === undefined ? entries : undefined;
}

/** The only top fields of a record that the schema can see, if that is certain. */
export function onlyFieldsRead(schema: Schema): string[] | undefined {
  const kept = keptFields(schema);
  return kept && declaredFields(schema).every((name) => name in kept) ? Object.keys(kept) : undefined;
}

/** Whether it is a plain object schema with no check or transform of the whole, so that each field sees only its own value. */
export function hasSeparateFields(schema: Schema): boolean {
  const { _zod, pipe } = schema as Parts;
  const isBare = _zod ? _zod.def.type === 'object' && !_zod.def.checks?.length : pipe === undefined;
  return isBare && onlyFieldsRead(schema) !== undefined;
}

export const stepsOf = ({ path = [] }: SchemaIssue): PropertyKey[] =>
  Array.from(path, (step) => (typeof step === 'object' ? step.key : step));

/**
 * Names the field of an issue, as in `items[].price`. A key that neither the schema nor the job's code has is data, and
 * becomes `*`, so that a counter's name is never private and the counters stay few.
 */
export class FieldNames {
  readonly #known: Set<string>;

  /** `code` has the names and the strings in the job's code. `positions` names the elements of a record that is a tuple. */
  constructor(
    schema: Schema,
    code: readonly string[],
    private readonly positions: readonly string[] = [],
  ) {
    this.#known = keysIn(schema);
    for (const text of code) for (const [word] of text.matchAll(WORD)) this.#known.add(word);
  }

  of(issue: SchemaIssue): string {
    const parts = stepsOf(issue).map((step, depth) => {
      if (typeof step === 'number') return (depth === 0 && this.positions[step]) || '[]';
      return `${depth > 0 ? '.' : ''}${typeof step === 'string' && this.#known.has(step) ? step : '*'}`;
    });
    return parts.join('') || WHOLE_RECORD;
  }
}

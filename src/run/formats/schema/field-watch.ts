import { nearest } from '../../../base/errors/nearest.js';
import type { FieldsFound } from '../../../tracker/report/evidence.js';
import { mayLack } from '../absent-fields.js';
import type { Format } from '../format.js';
import { declaredFields } from './field-names.js';
import type { Schema } from './schema.js';

/** What Zod and Valibot call the parts of a schema. */
interface Parts {
  _zod?: { def: Parts };
  _def?: Parts;
  type?: unknown;
  shape?: Record<string, Schema>;
  entries?: Record<string, Schema>;
  items?: Schema[];
  options?: Schema[];
  discriminator?: string;
  [part: string]: unknown;
}

const WRAPPED = ['innerType', 'in', 'schema', 'left', 'right', 'wrapped'];
const ELEMENTS = ['element', 'item'];
const VALUES = ['valueType', 'value'];

const isSchema = (part: unknown): part is Schema => typeof part === 'object' && part !== null && '~standard' in part;

function isRequired(field: Schema): boolean {
  try {
    const result = field['~standard'].validate(undefined);
    if (!(result instanceof Promise)) return result.issues !== undefined;
    result.catch(() => {});
    return false;
  } catch {
    return true;
  }
}

/** The schema that a lazy one stands for. */
function madeBy(getter: unknown): unknown {
  try {
    return typeof getter === 'function' && getter();
  } catch {
    return undefined;
  }
}

/** The values at one place in the records, such as `user` or `items[]`. */
class Level {
  readonly known = new Set<string>();
  /** The fields that no record has had yet. */
  readonly unseen = new Set<string>();
  /** Those with unseen fields, by a field's name, a position, `[]` for all elements or `*` for all values. */
  readonly inner = new Map<string, Level>();
  /** Its schemas, each with those around it. They wait for a record to get here, since a lazy one may have no end. */
  readonly waiting: [schema: unknown, around: unknown[]][] = [];
  /** Names that the schema does not know. */
  unknown: string[] = [];

  constructor(readonly path: string) {}

  pathOf(step: string): string {
    return step === '[]' || this.path === '' ? this.path + step : `${this.path}.${step}`;
  }

  open(format: Format, declared: readonly string[] = []): void {
    for (const [schema, around] of this.waiting.splice(0)) this.learn(schema, around, false);
    for (const name of declared) if (!this.known.has(name)) this.unseen.add(name);
    for (const name of declared) this.known.add(name);
    for (const name of this.unseen) if (mayLack(format, this.pathOf(name))) this.unseen.delete(name);
  }

  /** A file may have no record of one kind of a discriminated union, so there only an optional field is watched. */
  private learn(schema: unknown, around: unknown[], isKind: boolean): void {
    if (!isSchema(schema) || around.includes(schema)) return;
    const own = schema as unknown as Parts;
    const parts = own._zod?.def ?? own._def ?? own;
    const inside = [...around, schema];
    const learnAt = (step: string, part: unknown): void => {
      if (!isSchema(part)) return;
      if (!this.inner.has(step)) this.inner.set(step, new Level(this.pathOf(step)));
      this.inner.get(step)!.waiting.push([part, inside]);
    };
    for (const [name, field] of Object.entries((parts === own ? own.entries : (own.shape ?? parts.shape)) ?? {})) {
      this.known.add(name);
      if (!(isKind && isRequired(field))) this.unseen.add(name);
      learnAt(name, field);
    }
    for (const part of [...WRAPPED.map((name) => parts[name]), madeBy(parts.getter)]) this.learn(part, inside, isKind);
    for (const option of Array.isArray(parts.options) ? parts.options : [])
      this.learn(option, inside, parts.discriminator !== undefined || parts.type === 'variant');
    for (const [at, item] of Array.isArray(parts.items) ? parts.items.entries() : []) learnAt(String(at), item);
    for (const name of ELEMENTS) learnAt('[]', own[name] ?? parts[name]);
    for (const name of VALUES) learnAt('*', parts[name]);
  }

  get isSettled(): boolean {
    return this.unseen.size === 0 && this.inner.size === 0 && this.waiting.length === 0;
  }

  *levels(): Generator<Level> {
    for (const level of this.inner.values()) yield* level.levels();
    yield this;
  }
}

/** Notes which of a schema's fields the records of one file have, until they have had all. */
export class FieldWatch {
  private readonly top = new Level('');
  private readonly seen: FieldsFound = {};

  constructor(private readonly format: Format) {
    this.top.waiting.push([format.schema, []]);
    this.top.open(format, declaredFields(format.schema!));
  }

  get isSettled(): boolean {
    return this.top.isSettled;
  }

  /** Only a valid record's other names count. `leftOut` gives those that its reader has not made. */
  see(record: unknown, isValid: boolean, leftOut?: () => string[]): void {
    this.visit(this.top, record, isValid, leftOut);
  }

  get found(): FieldsFound {
    const found = { ...this.seen };
    for (const level of this.top.levels())
      for (const name of level.unknown.length > 0 ? level.unseen : [])
        found[level.pathOf(name)] = nearest(name, level.unknown)!;
    return found;
  }

  private visit(level: Level, value: unknown, isValid: boolean, leftOut?: () => string[]): void {
    if (level.waiting.length > 0) level.open(this.format);
    if (typeof value !== 'object' || value === null) return;
    const fields = value as Record<string, unknown>;
    for (const name of level.unseen) {
      if (fields[name] === undefined) continue;
      level.unseen.delete(name);
      this.seen[level.pathOf(name)] = true;
    }
    if (isValid && level.unseen.size > 0 && level.unknown.length === 0 && !Array.isArray(value))
      level.unknown = [...Object.keys(value), ...(leftOut?.() ?? [])].filter((name) => !level.known.has(name));
    for (const [step, inner] of level.inner) {
      if (step === '[]' || step === '*') for (const each of Object.values(value)) this.visit(inner, each, isValid);
      else this.visit(inner, fields[step], isValid);
      if (inner.isSettled) level.inner.delete(step);
    }
  }
}

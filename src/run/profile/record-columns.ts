import { isPlainObject } from '../../base/data/values.js';
import { shorten } from '../../base/text/printable.js';
import type { CsvLayout } from '../formats/csv/layout/layout.js';
import { comparableName } from '../formats/csv/rows/columns.js';
import { jsonWithout } from '../formats/jsonl/hide-fields.js';
import type { KnownColumn, ProfilePlan } from './profile-plan.js';

const MOST_DEPTH = 5;
const LONGEST_NAME = 200;

/** The columns of a CSV file and of the folders above it, each with a name of its own. */
export function columnsOfTable({ columns, shape }: CsvLayout, mask: readonly string[]): KnownColumn[] {
  const written = Array.from({ length: shape.width }, (_, at) => columns.names?.[at] ?? '');
  written.push(...columns.folders.keys());
  const uses = new Map<string, number>();
  for (const name of written.map(comparableName)) uses.set(name, (uses.get(name) ?? 0) + 1);
  const hidden = new Set(mask.map(comparableName));
  const taken = new Set<string>();
  return written.map((own, at) => {
    let name = shorten(own, LONGEST_NAME) || `column${at + 1}`;
    while (taken.has(name)) name += ` (${at + 1})`;
    taken.add(name);
    const isClear = own !== '' && uses.get(comparableName(own)) === 1;
    return { name, path: [isClear ? own : at], masked: hidden.has(comparableName(own)) };
  });
}

/** The names of a mask that a table's own cells must have, since no folder above it does. */
export function maskOfCells({ columns }: CsvLayout, mask: readonly string[]): string[] {
  const ofFolders = new Set(Array.from(columns.folders.keys(), comparableName));
  return mask.filter((name) => !ofFolders.has(comparableName(name)));
}

/** Where a row has each of those columns. */
export const indexesOfTable = ({ columns, shape }: CsvLayout): number[] => [
  ...Array(shape.width).keys(),
  ...Array.from(columns.folders.keys(), (name) => columns.indexOf(name)),
];

/** Whether the mask of a job would hide this field. */
export function isMasked(path: readonly string[], mask: readonly string[]): boolean {
  const json = path.reduceRight((inner, key) => `{${JSON.stringify(key)}:${inner}}`, '0');
  return mask.length > 0 && jsonWithout(json, mask) !== json;
}

/** A place in the records of a format that gives objects. */
export class Field {
  readonly name: string;
  readonly masked: boolean;
  private readonly inner = new Map<string, Field>();

  /** `budget` bounds the fields that are remembered, since keys can be data. */
  constructor(
    readonly path: string[],
    private readonly mask: readonly string[],
    private readonly budget = { fields: 10_000 },
  ) {
    // A key with a dot must not pass for two keys.
    const steps = path.map((key) => (key === '' || /[."]/.test(key) ? JSON.stringify(key) : key));
    this.name = path.length === 0 ? '(record)' : shorten(steps.join('.'), LONGEST_NAME);
    this.masked = path.length === 0 ? mask.length > 0 : isMasked(path, mask);
  }

  /** Gives each value inside this one that is no object of further fields. The keys below a masked field stay unseen. */
  visit(value: unknown, take: (field: Field, cell: unknown) => void): void {
    const depth = this.path.length;
    const opens = typeof value === 'object' && value !== null && isPlainObject(value) && depth < MOST_DEPTH;
    if (!opens || (this.masked && depth > 0)) return take(this, value);
    for (const key of Object.keys(value)) this.at(key).visit(value[key], take);
  }

  private at(key: string): Field {
    let field = this.inner.get(key);
    if (field) return field;
    field = new Field([...this.path, key], this.mask, this.budget);
    if (this.budget.fields-- > 0) this.inner.set(key, field);
    return field;
  }
}

/** A line and a pair get fields too. */
export function asObject(record: unknown, { format }: ProfilePlan['format']): unknown {
  if (format === 'lines') return { line: record };
  return format === 'pairs' ? { key: (record as unknown[])[0], value: (record as unknown[])[1] } : record;
}

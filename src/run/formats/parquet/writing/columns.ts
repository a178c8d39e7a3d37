import { isObject } from '../../../../base/data/field-rules.js';
import { isPlainObject, setField } from '../../../../base/data/values.js';
import { invalidValue, MaptallyError, misuse } from '../../../../base/errors/maptally-error.js';
import { type Phrase, phrase, plain, quoted } from '../../../../base/text/phrase.js';
import { describeValue } from '../../../../base/text/printable.js';
import { plural } from '../../../../base/text/units.js';
import type { FieldFinder } from '../../format.js';
import { quotedList } from '../../text/quoted-list.js';
import { Cells, undefinedOutput } from '../../text/value-text.js';
import type { ParquetOutput, ParquetType } from '../options.js';
import { type Cell, type ColumnType, columnTypeOf } from './column-types.js';

export interface Column {
  name: string;
  typeName: ParquetType;
  type: ColumnType;
}

export const columnsOf = ({ columns }: ParquetOutput): Column[] =>
  Object.entries(columns).map(([name, typeName]) => ({ name, typeName, type: columnTypeOf(typeName) }));

function misfit({ name, typeName, type }: Column, value: unknown): MaptallyError {
  return invalidValue(
    phrase`The column ${quoted(name)} is of the type ${plain(typeName)}, and cannot hold ${describeValue(value)}.`,
    phrase`It takes ${plain(type.takes)}.`,
  );
}

/** The value must not be null. */
export function cellOf(column: Column, value: unknown): Cell {
  let cell: Cell | undefined;
  try {
    cell = column.type.cellOf(value);
  } catch (error) {
    if (!(error instanceof MaptallyError)) throw error;
    const { problem, advice } = error.wording;
    throw new MaptallyError(error.code, phrase`In the column ${quoted(column.name)}: ${problem}`, { advice });
  }
  if (cell === undefined) throw misfit(column, value);
  return cell;
}

/** One value for each column, or an object whose fields are all columns. It may be the job's own. */
export type Row = unknown[] | Record<string, unknown>;

/** Makes a function that finds the row in what was emitted. */
export function rowFinder(columns: readonly Column[]): (key: unknown, value: unknown) => Row {
  const names = columns.map(({ name }) => name);
  const known = new Set(names);
  const mismatch = (problem: Phrase): MaptallyError =>
    misuse(phrase`${problem}, but the output's columns are ${quotedList(names)}.`);
  // JavaScript moves such names to the front of an object, so the order in which the job gave them is lost.
  const numeral = names.length > 1 ? names.find((name) => /^(0|[1-9]\d*)$/.test(name)) : undefined;

  /** Rows mostly have the fields of the row before them, which then need no look-up. */
  const lastNames = [...names];

  function withKnownNames(fields: Record<string, unknown>): Row {
    let index = 0;
    for (const name in fields) {
      if (name !== lastNames[index] && Object.hasOwn(fields, name)) {
        if (!known.has(name)) throw mismatch(phrase`The row has a field ${quoted(name)}`);
        lastNames[index] = name;
      }
      index++;
    }
    return fields;
  }

  /** A list is spread over columns, unless only one is left for it and that holds JSON. */
  function spread(item: unknown, first: number, end: number): unknown[] {
    if (!Array.isArray(item)) return [item];
    return end - first === 1 && columns[first]!.typeName === 'json' && !(item instanceof Cells) ? [item] : item;
  }

  return (key, value) => {
    if (key === undefined) throw undefinedOutput();
    if (value === undefined && isObject(key) && !Array.isArray(key) && isPlainObject(key)) return withKnownNames(key);
    if (numeral !== undefined)
      throw misuse(
        phrase`The output has a column named ${quoted(numeral)}, so its columns have no order.`,
        phrase`Emit an object.`,
      );
    const first = spread(key, 0, value === undefined ? names.length : names.length - 1);
    const values = value === undefined ? first : [...first, ...spread(value, first.length, names.length)];
    if (values.length !== names.length) throw mismatch(phrase`The row has ${plain(plural(values.length, 'cell'))}`);
    return values;
  };
}

/** The folders of other writers come back from an input as text, which is taken here, so that their tables can be copied. */
function folderText(column: Column, given: unknown): string {
  const { textOf, parse } = column.type.folder!;
  return textOf(cellOf(column, typeof given === 'string' && parse ? parse(given) : given) as never);
}

const ownField = (fields: Record<string, unknown>, name: string): unknown =>
  Object.hasOwn(fields, name) ? fields[name] : undefined;

/** The fields that name partitions must fit their columns too, though no file holds them. */
export function fieldFinder(format: ParquetOutput): FieldFinder {
  const columns = columnsOf(format);
  const rowOf = rowFinder(columns);
  const inFolder = columns.map(({ name }) => format.partitionBy!.includes(name));
  return (key, value) => {
    const row = rowOf(key, value);
    const fields = {};
    for (const [index, column] of columns.entries()) {
      const given = (Array.isArray(row) ? row[index] : ownField(row, column.name)) ?? null;
      setField(fields, column.name, inFolder[index] && given !== null ? folderText(column, given) : given);
    }
    return fields;
  };
}

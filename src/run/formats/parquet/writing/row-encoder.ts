import { isObject } from '../../../../base/data/field-rules.js';
import { isPlainObject, setField } from '../../../../base/data/values.js';
import { invalidValue, MaptallyError, misuse } from '../../../../base/errors/maptally-error.js';
import { LIMITS } from '../../../../base/settings/limits.js';
import { type Phrase, phrase, plain, quoted } from '../../../../base/text/phrase.js';
import { describeValue } from '../../../../base/text/printable.js';
import { plural } from '../../../../base/text/units.js';
import type { FieldFinder } from '../../format.js';
import type { Encoded } from '../../record-list.js';
import { quotedList } from '../../text/quoted-list.js';
import { Cells, undefinedOutput } from '../../text/value-text.js';
import type { ParquetOutput, ParquetType } from '../options.js';
import { type Cell, type ColumnType, columnTypeOf } from './column-types.js';

/** What a cell takes beside its text or its bytes. */
const CELL_BYTES = 8;
const [SMALL, ALL] = [1, 2];
const TAKES = { 'of 32 bits': SMALL, all: ALL };

export interface EncodedRow extends Encoded {
  cells: (Cell | null)[];
}

interface Column {
  name: string;
  typeName: ParquetType;
  type: ColumnType;
}

const columnsOf = ({ columns }: ParquetOutput): Column[] =>
  Object.entries(columns).map(([name, typeName]) => ({ name, typeName, type: columnTypeOf(typeName) }));

function misfit({ name, typeName, type }: Column, value: unknown): MaptallyError {
  return invalidValue(
    phrase`The column ${quoted(name)} is of the type ${plain(typeName)}, and cannot hold ${describeValue(value)}.`,
    phrase`It takes ${plain(type.takes)}.`,
  );
}

function cellOf(column: Column, value: unknown): Cell {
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

/** Makes a function that gives a new array with one value for each column, from what was emitted. */
function valueFinder(columns: readonly Column[]): (key: unknown, value: unknown) => unknown[] {
  const names = columns.map(({ name }) => name);
  const known = new Set(names);
  const mismatch = (problem: Phrase): MaptallyError =>
    misuse(phrase`${problem}, but the output's columns are ${quotedList(names)}.`);
  // JavaScript moves such names to the front of an object, so the order in which the job gave them is lost.
  const numeral = names.length > 1 ? names.find((name) => /^(0|[1-9]\d*)$/.test(name)) : undefined;

  function byName(fields: Record<string, unknown>): unknown[] {
    const own = Object.keys(fields);
    let inOrder = own.length === names.length;
    for (let index = 0; inOrder && index < own.length; index++) inOrder = own[index] === names[index];
    if (inOrder) return Object.values(fields);
    const unknown = own.find((name) => !known.has(name));
    if (unknown !== undefined) throw mismatch(phrase`The row has a field ${quoted(unknown)}`);
    return names.map((name) => (Object.hasOwn(fields, name) ? fields[name] : null));
  }

  /** A list is spread over columns, unless only one is left for it and that holds JSON. */
  function spread(item: unknown, first: number, end: number): unknown[] {
    if (item instanceof Cells) return [...item];
    return Array.isArray(item) && !(end - first === 1 && columns[first]!.typeName === 'json') ? item.slice() : [item];
  }

  return (key, value) => {
    if (key === undefined) throw undefinedOutput();
    if (value === undefined && isObject(key) && !Array.isArray(key) && isPlainObject(key)) return byName(key);
    if (numeral !== undefined)
      throw misuse(
        phrase`The output has a column named ${quoted(numeral)}, so its columns have no order.`,
        phrase`Emit an object.`,
      );
    const values = spread(key, 0, value === undefined ? names.length : names.length - 1);
    if (value !== undefined) values.push(...spread(value, values.length, names.length));
    if (values.length !== names.length) throw mismatch(phrase`The row has ${plain(plural(values.length, 'cell'))}`);
    return values;
  };
}

export function rowEncoder(format: ParquetOutput): (key: unknown, value: unknown) => EncodedRow {
  const columns = columnsOf(format);
  const valuesOf = valueFinder(columns);
  const takes = Uint8Array.from(columns, ({ type }) => (type.ownNumbers ? TAKES[type.ownNumbers] : 0));
  return (key, value) => {
    const cells = valuesOf(key, value);
    let length = CELL_BYTES * cells.length;
    for (let index = 0; index < cells.length; index++) {
      const given = cells[index];
      if (typeof given === 'number' ? takes[index]! >= ((given | 0) === given ? SMALL : ALL) : given === null) continue;
      const cell = given === undefined ? null : cellOf(columns[index]!, given);
      if (typeof cell === 'string' || (typeof cell === 'object' && cell !== null)) length += cell.length;
      cells[index] = cell;
    }
    if (length > LIMITS.recordBytes)
      throw invalidValue(
        phrase`A row is larger than the ${plain(LIMITS.recordBytes / 2 ** 20)} MiB that a record may have.`,
      );
    return { cells: cells as EncodedRow['cells'], length };
  };
}

/** The folders of other writers come back from an input as text, which is taken here, so that their tables can be copied. */
function folderText(column: Column, given: unknown): string {
  const { textOf, parse } = column.type.folder!;
  return textOf(cellOf(column, typeof given === 'string' && parse ? parse(given) : given) as never);
}

/** The fields that name partitions must fit their columns too, though no file holds them. */
export function fieldFinder(format: ParquetOutput): FieldFinder {
  const columns = columnsOf(format);
  const valuesOf = valueFinder(columns);
  const inFolder = columns.map(({ name }) => format.partitionBy!.includes(name));
  return (key, value) => {
    const values = valuesOf(key, value);
    const fields = {};
    for (const [index, column] of columns.entries()) {
      const given = values[index] ?? null;
      setField(fields, column.name, inFolder[index] && given !== null ? folderText(column, given) : given);
    }
    return fields;
  };
}

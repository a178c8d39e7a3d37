import { isAscii, isUtf8 } from 'node:buffer';
import { sep } from 'node:path';
import { invalidJob } from '../../base/data/field-rules.js';
import { isPlainObject, setField } from '../../base/data/values.js';
import { invalidValue, misuse } from '../../base/errors/maptally-error.js';
import { isUrl } from '../../base/files/paths.js';
import type { Encoding } from '../../base/text/encoding.js';
import { phrase, plain, quoted } from '../../base/text/phrase.js';
import { describeValue, detached, quote } from '../../base/text/printable.js';
import type { FieldFinder, Format, OutputFormat } from './format.js';
import { fieldText, isTuple } from './text/value-text.js';

// Hive's layout: a folder NAME=VALUE for each field. Files keep only what such a name cannot give back.

const NULL_FOLDER = '__HIVE_DEFAULT_PARTITION__';
/** What Hive's `FileUtils.escapePathName` escapes, and the start of a text that Hive or DuckDB 1 would take for null. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: Hive escapes exactly these
const ESCAPED = /[\0-\x1f"#%'*/:=?\\\x7f{[\]^]|^_(?=_HIVE_DEFAULT_PARTITION__$)|^[nN](?=[uU][lL][lL]$)/g;
/** What it escapes on Windows beside those, and the point that Windows drops at the end of a name. */
const ESCAPED_ON_WINDOWS = /[ <>|]|\.$/g;
const MOST_NAME_BYTES = 255;

const codeOf = (character: string): string => `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`;

function escaped(text: string): string {
  const anywhere = text.replace(ESCAPED, codeOf);
  return process.platform === 'win32' ? anywhere.replace(ESCAPED_ON_WINDOWS, codeOf) : anywhere;
}

/** Other writers escape whole characters of UTF-8 as well. */
function unescaped(text: string): string {
  return text.replace(/%[0-7][\da-f]|%[c-f][\da-f](?:%[89ab][\da-f])+/gi, (run) => {
    const bytes = Buffer.from(run.replaceAll('%', ''), 'hex');
    return isUtf8(bytes) ? bytes.toString() : run;
  });
}

export type FolderFields = ReadonlyMap<string, string | null>;

const FOLDER = /^([^=]+)=(.*)$/s;

const foldersOf = (path: string): string[] => path.split(isUrl(path) ? '/' : sep).slice(0, -1);

function fieldsIn(folders: readonly string[], nullNames = [NULL_FOLDER]): FolderFields {
  const fields = new Map<string, string | null>();
  for (const folder of folders) {
    const [, name, value] = FOLDER.exec(folder) ?? [];
    if (name !== undefined) fields.set(unescaped(name), nullNames.includes(value!) ? null : unescaped(value!));
  }
  return fields;
}

/** The fields that any of the folders above a file hold. `nullName` is its writer's own name for null. */
export const folderFields = (path: string, nullName = NULL_FOLDER): FolderFields =>
  fieldsIn(foldersOf(path), [NULL_FOLDER, nullName]);

/** Those of the partition that a file lies in: the folders right above it, up to the first that holds no field. */
export function partitionFields(path: string): FolderFields {
  const folders = foldersOf(path);
  return fieldsIn(folders.slice(folders.findLastIndex((folder) => !FOLDER.test(folder)) + 1));
}

/** Whether the fields, written in UTF-8, read the same in a file of this encoding. */
export const canAddFields = (fields: FolderFields, { name, unitBytes }: Encoding): boolean =>
  name === 'utf-8' || (unitBytes === 1 && isAscii(Buffer.from([...fields].join())));

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && isPlainObject(value);

/** Gives a record that is an object the fields that it lacks. */
export function addFields(record: unknown, fields: FolderFields): void {
  if (!isRecord(record)) return;
  for (const [name, value] of fields) if (!Object.hasOwn(record, name)) setField(record, name, value);
}

export function withoutFields(record: unknown, names: readonly string[]): unknown {
  if (!isRecord(record)) return record;
  return Object.fromEntries(Object.entries(record).filter(([name]) => !names.includes(name)));
}

export const columnNames = ({ columns }: Format): readonly string[] | undefined =>
  Array.isArray(columns) ? columns : columns && Object.keys(columns);

export function validatePartitions(format: Format): void {
  const [fields, columns] = [format.partitionBy ?? [], columnNames(format)];
  const refuse = (problem: string): Error => invalidJob(`partitionBy ${problem}.`);
  const [hidden, unknown] = [
    fields.find((name) => /^([_.]|$)/.test(name)),
    fields.find((name) => columns?.includes(name) === false),
  ];
  if (fields.length === 0 || new Set(fields).size < fields.length) throw refuse('needs one or more different fields');
  if (hidden !== undefined) throw refuse(`cannot have ${quote(hidden)}, since readers pass over a folder of that name`);
  if (unknown !== undefined) throw refuse(`has ${quote(unknown)}, which is not among the columns`);
  if (columns?.length === fields.length) throw refuse('takes all the columns, and leaves none for the files');
}

/** The format of the files inside the folders. */
export function withinPartition<F extends Format>({ partitionBy = [], ...format }: F): Format {
  const { columns } = format;
  const stays = (name: string): boolean => !partitionBy.includes(name);
  if (!columns) return format;
  if (Array.isArray(columns)) return { ...format, columns: columns.filter(stays) };
  return { ...format, columns: Object.fromEntries(Object.entries(columns).filter(([name]) => stays(name))) };
}

function folderName(field: string, value: unknown): string {
  if (value === undefined || (typeof value === 'object' && value !== null && !(value instanceof Date))) {
    throw invalidValue(
      phrase`The output is partitioned by ${plain(quote(field))}, which in this record is ${describeValue(value)}.`,
      phrase`Give it a text, a number, a boolean, a date or null.`,
    );
  }
  const name = `${escaped(field)}=${value === null || value === '' ? NULL_FOLDER : escaped(fieldText(value))}`;
  if (name.length * 3 <= MOST_NAME_BYTES || Buffer.byteLength(name) <= MOST_NAME_BYTES) return name;
  throw invalidValue(
    phrase`The partition ${quoted(name)} is longer than the ${plain(MOST_NAME_BYTES)} bytes of a folder's name.`,
  );
}

function fieldsOf(key: unknown, value: unknown, columns: readonly string[] | undefined): Record<string, unknown> {
  if (value === undefined && isRecord(key)) return key;
  const cells = (value === undefined ? [key] : [key, value]).flatMap((item) => (isTuple(item) ? item : [item]));
  if (cells.length === columns?.length) return Object.fromEntries(columns.map((name, at) => [name, cells[at] ?? null]));
  if (!columns && value !== undefined) return { key, value };
  throw misuse(
    phrase`A partitioned output cannot find its fields in ${describeValue(key)}.`,
    phrase`Give it an object, or one cell for each column.`,
  );
}

export function fieldFinder(format: Format): FieldFinder {
  const columns = columnNames(format);
  return (key, value) => fieldsOf(key, value, columns);
}

/** No folder's name has it unescaped. */
const BEFORE_EMPTY_FIELD = '\0';

/** The folder of a part, the fields that are the empty text in it, and what its name must therefore have to be its own. */
export function placeOf(
  place: string,
  names: readonly string[],
): { folder: string; emptyFields: string[]; mark: string } {
  const [folder, ...empty] = place.split(BEFORE_EMPTY_FIELD);
  return {
    folder: folder!,
    emptyFields: empty.map((index) => names[Number(index)]!),
    mark: empty.map((index) => `-empty${Number(index) + 1}`).join(''),
  };
}

/** A date is not among these, since a format that asks gives it back as text wherever it is. */
const isLostInFolder = (value: unknown): boolean =>
  value === '' || typeof value === 'number' || typeof value === 'bigint' || typeof value === 'boolean';

const ownField = (fields: Record<string, unknown>, name: string): unknown =>
  Object.hasOwn(fields, name) ? fields[name] : undefined;

/** The places that have been worked out, in a tree with a level for each field. */
interface KnownPlaces {
  below: Map<unknown, KnownPlaces>;
  place?: string;
}

const MOST_KNOWN_PLACES = 2 ** 16;

/** Finds the folders that a record belongs in, and what is left of it without the fields that they give back. */
export class Partitioning {
  readonly keepsRecords: boolean;
  private readonly known: KnownPlaces = { below: new Map() };
  private knownCount = 0;

  constructor(
    private readonly names: readonly string[],
    private readonly keeps: OutputFormat['partitionsKeep'],
  ) {
    this.keepsRecords = keeps === 'records';
  }

  /** Records with the same one go to the same part. See `placeOf`. */
  placeOf(fields: Record<string, unknown>): string {
    const { names } = this;
    let known: KnownPlaces | undefined = this.known;
    for (let at = 0; at < names.length; at++) known = known?.below.get(ownField(fields, names[at]!));
    return known?.place ?? this.newPlace(names.map((name) => ownField(fields, name)));
  }

  private newPlace(values: readonly unknown[]): string {
    let place = this.names.map((name, at) => folderName(name, values[at])).join('/');
    if (this.keeps === 'description')
      for (const [at, value] of values.entries()) if (value === '') place += BEFORE_EMPTY_FIELD + at;
    // A date can change.
    if (this.knownCount === MOST_KNOWN_PLACES || values.some((value) => value instanceof Date)) return place;
    this.knownCount++;
    let { known } = this;
    for (const value of values) {
      if (!known.below.has(value))
        known.below.set(typeof value === 'string' ? detached(value) : value, { below: new Map() });
      known = known.below.get(value)!;
    }
    known.place = detached(place);
    return known.place;
  }

  rest(fields: Record<string, unknown>): Record<string, unknown> {
    const kept: Record<string, unknown> = {};
    for (const name of Object.keys(fields))
      if (!this.names.includes(name) || (this.keeps === 'values' && isLostInFolder(fields[name])))
        setField(kept, name, fields[name]);
    return kept;
  }
}

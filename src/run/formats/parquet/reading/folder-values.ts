import { unreadableInput } from '../../../../base/errors/maptally-error.js';
import { phrase, plain, quoted } from '../../../../base/text/phrase.js';
import { Damage } from '../../binary/stored-file.js';
import { folderFields } from '../../partitions.js';
import { parseDate, parseTimestamp, timestampText } from '../calendar.js';
import { decimalText, unscaledText } from '../decimals.js';
import { decimalOf, type NamedType } from '../options.js';
import { NOTE_VERSION, type NotedField, PARTITION_NOTE, type PartitionNote } from '../partition-note.js';
import type { Footer } from './footer.js';
import { type Meaning, meaningText } from './meaning.js';
import { narrowed } from './plain-cursor.js';

export type FolderValue = string | number | bigint | boolean | null;

/** A field that a folder above a file holds. Only maptally's own parts tell more of it than its name and its text. */
export interface Folder extends Partial<NotedField> {
  name: string;
  text: string | null;
  meaning: Meaning | undefined;
}

const MEANINGS: Partial<Record<NamedType, Meaning>> = {
  ...{ string: { kind: 'text' }, boolean: { kind: 'booleans' }, date: { kind: 'dates' } },
  ...{ int32: { kind: 'numbers' }, int64: { kind: 'numbers' }, double: { kind: 'numbers' } },
  timestamp: { kind: 'timestamps', digits: 6, inUtc: true },
  timestamp_ntz: { kind: 'timestamps', digits: 6, inUtc: false },
};

/** These call the folder of nulls `day=NULL`. */
const OLD_DUCKDB = /^DuckDB(?! version v(?:1\.[5-9]|1\.\d\d|[2-9]|\d\d))/;

function meaningOf({ type }: NotedField): Meaning {
  const decimal = decimalOf(type);
  const meaning: Meaning | undefined = decimal
    ? { kind: 'decimals', digits: decimal.scale }
    : MEANINGS[type as NamedType];
  if (!meaning) throw new Damage('a partition has no known type');
  return meaning;
}

function notedFields({ notes, writer }: Footer, path: string): NotedField[] {
  // Arrow copies a footer's keys to the files that it makes of a table, whatever has become of that.
  if (!notes.has(PARTITION_NOTE) || !writer.startsWith('maptally ')) return [];
  const { version, fields }: PartitionNote = JSON.parse(notes.get(PARTITION_NOTE)!);
  if (version === NOTE_VERSION) return fields;
  throw unreadableInput(phrase`A newer maptally wrote ${plain(path)}.`, phrase`Upgrade maptally.`);
}

export function foldersOf(footer: Footer, path: string): Folder[] {
  const noted = notedFields(footer, path);
  return Array.from(folderFields(path, OLD_DUCKDB.test(footer.writer) ? 'NULL' : undefined), ([name, text]) => {
    const field = noted.find((own) => own.name === name);
    return { ...field, name, text: text ?? (field?.empty ? '' : null), meaning: field && meaningOf(field) };
  });
}

function numberOf(text: string, isDouble: boolean): number | bigint | undefined {
  if (!isDouble && /^-?\d+$/.test(text)) return narrowed(BigInt(text));
  return /^(-?(\d+(\.\d+)?([eE][+-]?\d+)?|Infinity)|NaN)$/.test(text) ? Number(text) : undefined;
}

function timestampOf(text: string, { digits = 0, inUtc }: Meaning): string | undefined {
  const time = parseTimestamp(text);
  // Others write an instant in their own time zone, without naming it.
  if (!time || time.hasZone !== (inUtc ?? false) || /[1-9]/.test(time.fraction.slice(digits))) return undefined;
  const ticks =
    BigInt(time.seconds) * 10n ** BigInt(digits) + BigInt(time.fraction.slice(0, digits).padEnd(digits, '0'));
  return timestampText(ticks, digits) + (inUtc ? 'Z' : '');
}

function parsed(text: string, { type }: Folder, meaning: Meaning): FolderValue | undefined {
  switch (meaning.kind) {
    case 'text':
      return text;
    case 'booleans':
      return text === 'true' || text === 'false' ? text === 'true' : undefined;
    case 'numbers':
      return numberOf(text, type === 'double');
    case 'dates':
      return parseDate(text) === undefined ? undefined : text;
    case 'timestamps':
      return timestampOf(text, meaning);
    case 'decimals': {
      const unscaled = unscaledText(text, Number.POSITIVE_INFINITY, meaning.digits!);
      return unscaled === undefined ? undefined : decimalText(BigInt(unscaled), meaning.digits!);
    }
    default:
      return undefined;
  }
}

/** What a column of this meaning would give. Without one, it is text. */
export function valueOfFolder(folder: Folder, meaning: Meaning | undefined, path: string): FolderValue {
  const { name, text } = folder;
  if (text === null || meaning === undefined) return text;
  const value = parsed(text, folder, meaning);
  if (value !== undefined) return value;
  throw unreadableInput(
    phrase`The field ${quoted(name)} holds ${plain(meaningText(meaning))}, but a folder above ${plain(path)} gives it as ${quoted(text)}.`,
    phrase`Rename that folder, or leave it out of the input.`,
  );
}

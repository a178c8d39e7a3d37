import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { usageError } from '../../../base/errors/maptally-error.js';
import { childOf } from '../../../base/files/paths.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import { quote } from '../../../base/text/printable.js';
import type { JobDescription } from '../../attempt/spec.js';
import type { Reading } from '../../files/identity/file-bytes.js';
import type { OutputFile } from '../../files/publishing/output.js';
import { numberOfPart } from '../../files/publishing/part-numbers.js';
import type { CsvFormat } from '../../formats/csv/options.js';
import type { Format } from '../../formats/format.js';
import { columnNames, folderFields } from '../../formats/partitions.js';

/** All that the parts of one table must share to be read together. Compression is no part of it. See docs/storage.md. */
export interface Layout {
  format: string;
  /** Those of the files, in their order. */
  columns: string[];
  partitionBy: string[];
  /** Of the columns and the partitions, by name. */
  types?: Record<string, string>;
  delimiter?: string;
  header?: boolean;
}

const partitionsOf = (folder: string): string[] => [...folderFields(join(folder, 'part')).keys()];
const folderOf = (part: string): string => part.split('/').slice(0, -1).join('/');
const holds = (folder: string, part: string): boolean => folder === '' || part.startsWith(`${folder}/`);

/** A pipeline may publish each night to a partition of its own, such as `sales/day=2026-01-31`. */
const tableOf = (folder: string): string =>
  folder
    .split('/')
    .filter((name) => !name.includes('='))
    .join('/');

export function layoutOf(format: Format, folder = ''): Layout {
  const { columns = [], partitionBy = [], delimiter = ',', header = true } = format as CsvFormat;
  const types = Object.entries(columns).map(([name, type]) => [name, type.replaceAll(' ', '')]);
  return {
    format: format.format,
    columns: (columnNames(format) ?? []).filter((name) => !partitionBy.includes(name)),
    partitionBy: [...partitionsOf(folder), ...partitionBy],
    ...(!Array.isArray(columns) && { types: Object.fromEntries(types) }),
    ...(format.format === 'csv' && { delimiter, header }),
  };
}

const listed = (names: readonly string[], types: Layout['types'] = {}): string =>
  names.map((name) => quote(name) + (Object.hasOwn(types, name) ? ` (${types[name]})` : '')).join(', ');

const partitioning = ({ partitionBy, types }: Pick<Layout, 'partitionBy' | 'types'>): string =>
  partitionBy.length > 0 ? `partitions by ${listed(partitionBy, types)}` : 'no partitions';

/** What the output has and what the run writes, in the first respect in which they differ. */
export function differenceOf(old: Layout, fresh: Layout): [has: string, writes: string] | undefined {
  const respects = (layout: Layout): [value: unknown, words: string][] => {
    const { format, columns, partitionBy, types, delimiter, header } = layout;
    const typed = (names: string[]): unknown => names.map((name) => [name, types?.[name]]);
    return [
      [format, `the format ${format}()`],
      [typed(partitionBy), partitioning(layout)],
      [typed(columns), `the columns ${listed(columns, types)}`],
      [delimiter, `the delimiter ${quote(delimiter ?? '')}`],
      [header, header ? 'a header' : 'no header'],
    ];
  };
  const [has, writes] = [respects(old), respects(fresh)];
  const at = has.findIndex(([value], index) => !isDeepStrictEqual(value, writes[index]![0]));
  return at < 0 ? undefined : [has[at]![1], writes[at]![1]];
}

/** Keeps a batch to the layouts of the parts that an output has. */
export class Layouts {
  /** By folder. */
  readonly #formats = new Map<string, Format>();

  constructor(
    private readonly noted: ReadonlyMap<string, Layout>,
    private readonly output: { target: string; parts: readonly string[] },
    private readonly reading: Reading,
  ) {}

  /** Says that a job's result, or one of its named outputs, goes to a folder of the output. */
  declare({ outputFormats = {} }: JobDescription, folder = '', only?: string): void {
    for (const [name, format] of Object.entries(outputFormats)) {
      if (only === undefined) this.#formats.set([folder, name].filter(Boolean).join('/'), format);
      else if (only === name) this.#formats.set(folder, format);
    }
  }

  /** A job's formats are known from its start, so it need not run to be refused. */
  async admit(job: JobDescription): Promise<void> {
    this.declare(job);
    for (const [folder, format] of this.#formats) await this.#assertFits(folder, format);
  }

  /** `sample` is one of the new parts, once there are any. */
  async #assertFits(folder: string, format: Format, sample?: OutputFile): Promise<void> {
    const fresh = layoutOf(format, folder);
    const old =
      this.noted.get(folder) ?? [...this.noted].findLast(([other]) => tableOf(other) === tableOf(folder))?.[1];
    const difference = old ? differenceOf(old, fresh) : await this.#differenceFromParts(folder, format, sample);
    if (!difference) return;
    const { target } = this.output;
    throw usageError(
      phrase`${plain(tableOf(folder) ? childOf(target, tableOf(folder)) : target)} has ${plain(difference[0])}, but this run would add parts with ${plain(difference[1])}.`,
      phrase`Keep the format, the columns and the partitions that it has, or build a new output.`,
    );
  }

  /** The layouts of those folders that get parts, once each is known to fit. */
  async ofBatch(parts: readonly OutputFile[]): Promise<Record<string, Layout>> {
    const formats = this.#formats;
    const deepestFirst = [...formats.keys()].sort((a, b) => b.length - a.length);
    const filled = new Map(parts.map((part) => [deepestFirst.find((folder) => holds(folder, part.name)), part]));
    const used = [...formats].filter(([folder]) => filled.has(folder));
    for (const [folder, format] of used) await this.#assertFits(folder, format, filled.get(folder));
    return Object.fromEntries(used.map(([folder, format]) => [folder, layoutOf(format, folder)]));
  }

  /** Where no list has the layouts, the newest parts must tell. */
  async #differenceFromParts(
    folder: string,
    format: Format,
    sample: OutputFile | undefined,
  ): Promise<[has: string, writes: string] | undefined> {
    const { target, parts } = this.output;
    const ofTable = parts.filter((part) => tableOf(folderOf(part)) === tableOf(folder));
    const own = ofTable.filter((part) => holds(folder, part));
    const newestFirst = (own.length > 0 ? own : ofTable).sort((a, b) => numberOfPart(b) - numberOfPart(a));
    if (!newestFirst[0]) return undefined;
    const fresh = layoutOf(format, folder);
    const partitionBy = partitionsOf(folderOf(newestFirst[0]));
    if (!isDeepStrictEqual(partitionBy, fresh.partitionBy)) return [partitioning({ partitionBy }), partitioning(fresh)];
    const { couldWrite, looksAlike } = await import('./could-write.js');
    const paths = newestFirst.map((part) => childOf(target, part));
    const isAlike =
      format.format !== 'lines' || !sample || sample.upload || (await looksAlike(sample.path, paths, this.reading));
    if (isAlike && (await couldWrite(format, paths, this.reading))) return undefined;
    const columns = fresh.columns.length > 0 ? ` and the columns ${listed(fresh.columns, fresh.types)}` : '';
    return ['parts of another format or with other columns', `the format ${fresh.format}()${columns}`];
  }
}

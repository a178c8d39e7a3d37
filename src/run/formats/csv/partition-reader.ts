import { canAddFields } from '../partitions.js';
import type { TextWindow } from '../text/text-window.js';
import { CsvReader } from './csv-reader.js';
import type { CsvLayout } from './layout/layout.js';
import { CR, LF } from './rows/parse-row.js';

/** Whether more cells at the end of each row, and their names at the end of the heading, are sure to be read as columns. */
export const takesFolderCells = (
  { columns, format, shape, dialect, isUnderlined }: CsvLayout,
  window: TextWindow,
): boolean =>
  columns.folders.size > 0 &&
  columns.names !== undefined &&
  canAddFields(columns.folders, window.encoding) &&
  dialect.quotes &&
  !(format.columns || shape.ragged || shape.trailing || isUnderlined || dialect.escape);

function beforeLineBreak(line: Buffer, added: Buffer): Buffer {
  let end = line.length;
  while (line[end - 1] === LF || line[end - 1] === CR) end--;
  return Buffer.concat([line.subarray(0, end), added, line.subarray(end)]);
}

/** For a file in a partition. Rejects are read again from elsewhere, so they take the cells of its folders along. */
export class PartitionReader extends CsvReader {
  private readonly folderCells: Buffer;

  constructor(window: TextWindow, markBytes: number, layout: CsvLayout) {
    super(window, markBytes, layout);
    const { folders } = layout.columns;
    const delimiter = String.fromCharCode(layout.dialect.delimiter);
    const written = (cells: Iterable<string | null>): Buffer =>
      Buffer.from(Array.from(cells, (cell) => `${delimiter}"${(cell ?? '').replaceAll('"', '""')}"`).join(''));
    this.folderCells = written(folders.values());
    this.lacksPartition = false;
    this.heading = beforeLineBreak(layout.heading, written(folders.keys()));
  }

  override get raw(): Buffer {
    return beforeLineBreak(super.raw, this.folderCells);
  }
}

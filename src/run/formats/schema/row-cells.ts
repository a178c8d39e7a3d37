import { type ObjectBuilder, objectBuilder } from '../../../base/data/object-shape.js';
import { CodeNotes } from '../../blocks/code-notes.js';
import { assertNoneRenamed } from '../absent-fields.js';
import type { CsvFormat } from '../csv/options.js';
import type { Row } from '../csv/rows/row.js';
import { ColumnNames } from './column-names.js';
import { declaredFields, onlyFieldsRead } from './field-names.js';
import { FieldWatch } from './field-watch.js';
import { type DoubtfulCell, doubtsOfCell } from './numbers/doubtful-cells.js';

type Cells = Record<string, string>;

const NO_DOUBTS: readonly DoubtfulCell[] = [];
const BEYOND_DOUBT = 1;

/** Makes the rows of one CSV file into the objects that a schema gets, and finds their doubtful cells. */
export class RowCells {
  private readonly names: ColumnNames;
  /** The fields that the schema gets from every row, with their columns, and with notes on their texts. */
  private readonly fields: { name: string; index: number; notes: CodeNotes }[];
  private readonly texts: string[] = [];
  private readonly build: ObjectBuilder;
  /** Whether the schema may see the cells that a ragged row has past the header. */
  private readonly seesMore: boolean;

  constructor(
    first: Row,
    private readonly options: CsvFormat,
  ) {
    const { columns, shape, path } = first.layout;
    const schema = options.schema!;
    const read = onlyFieldsRead(schema);
    const positions = columns.objectOf(Array.from({ length: shape.width }, (_, index) => String(index))) as Cells;
    for (const name of columns.folders.keys()) positions[name] = String(columns.indexOf(name));
    this.names = new ColumnNames(declaredFields(schema), Object.keys(first.toObject()));
    const watch = new FieldWatch(options);
    watch.see(this.names.rename(positions), true);
    assertNoneRenamed(path, watch.found);
    this.seesMore = shape.ragged && (!read || read.some((name) => /^\d+$/.test(name)));
    this.fields = Object.entries(this.names.rename(positions))
      .filter(([name]) => read?.includes(name) ?? true)
      .map(([name, index]) => ({ name, index: Number(index), notes: new CodeNotes() }));
    this.build = objectBuilder(this.fields.map(({ name }) => name));
  }

  objectOf(row: Row): Cells {
    const { fields, texts } = this;
    if (this.isLong(row)) return this.names.rename(row.toObject());
    for (let at = 0; at < fields.length; at++) texts[at] = row.textOf(fields[at]!.index);
    return this.build(texts) as Cells;
  }

  /** It must follow `objectOf`. */
  doubtsOf(row: Row, cells: Cells): readonly DoubtfulCell[] {
    const { fields, texts, options } = this;
    if (this.isLong(row))
      return Object.entries(cells).flatMap(([name, text]) => doubtsOfCell(row, name, text, options));
    let found = NO_DOUBTS;
    for (let at = 0; at < fields.length; at++) {
      const { name, index, notes } = fields[at]!;
      const code = row.cells.codeAt(index, row.index);
      if (notes.of(code) === BEYOND_DOUBT) continue;
      const doubts = doubtsOfCell(row, name, texts[at]!, options);
      if (doubts.length === 0) notes.set(code, BEYOND_DOUBT);
      else found = found === NO_DOUBTS ? doubts : [...found, ...doubts];
    }
    return found;
  }

  private isLong(row: Row): boolean {
    return this.seesMore && row.cellCount > row.layout.shape.width;
  }
}

import { Damage } from '../../binary/stored-file.js';
import type { ChunkBytes } from './chunk-bytes.js';
import { asPlain } from './encodings.js';
import { type Complaint, finishText, type LeafType } from './leaf-types.js';
import { type Page, takePage } from './pages.js';
import { PlainCursor } from './plain-cursor.js';
import { countHighest, readPlaces } from './read-kernel.js';
import type { Leaf } from './schema.js';

const NO_PAGE: Page = { isDictionary: false, entries: 0, encoding: undefined, values: Buffer.alloc(0) };

/** Decodes one leaf of the schema, for a batch of rows at a time. */
export class LeafReader {
  /** For each entry of the batch. Without repetition, an entry is a row. */
  values: unknown[] = [];
  /** These three are kept only for a leaf of a nested column. The last has an end behind its starts. */
  definitions: number[] = [];
  repetitions: number[] = [];
  rowStarts: number[] = [];
  /** The entry that is assembled next. */
  cursor = 0;
  private chunk!: ChunkBytes;
  private page = NO_PAGE;
  private pageAt = 0;
  /** Behind a null, which also keeps V8 from storing bare doubles that it would have to box anew for each row. */
  private dictionary: unknown[] = [null];
  private hasInvalidText = false;
  /** The page's values are in one of these two. */
  private plain: PlainCursor | undefined = undefined;
  private places = new Int32Array(0);

  constructor(
    readonly leaf: Leaf,
    private readonly type: LeafType,
    private readonly isNested: boolean,
  ) {}

  /** Whether `values` can go into records as they are. */
  get isFinished(): boolean {
    return !this.type.finish && !this.hasInvalidText;
  }

  finished(entry: number, complain: Complaint): unknown {
    const value = this.values[entry];
    return value === null || this.isFinished ? value : (this.type.finish ?? finishText)(value as never, complain);
  }

  start(chunk: ChunkBytes): void {
    const { type, name } = chunk.metadata;
    const { element } = this.leaf.node;
    if (type !== element.type || name !== element.name) throw new Damage('a row group differs from the schema');
    this.chunk = chunk;
    this.dictionary = [null];
    this.hasInvalidText = false;
  }

  /** The last batch of a row group must use up the chunk. */
  async read(rows: number, isLast: boolean): Promise<void> {
    const isRepeated = this.leaf.node.repetition > 0;
    // Nulls keep V8 from trying lists of bare numbers first, each kind with code of its own.
    if (isRepeated || this.values.length !== rows) this.values = new Array(isRepeated ? 0 : rows).fill(null);
    [this.definitions, this.repetitions, this.rowStarts] = [[], [], []];
    let entries = 0;
    while (this.pageAt < this.page.entries || (await this.turnPage())) {
      const end = isRepeated ? this.findRows(rows, entries) : Math.min(this.page.entries, this.pageAt + rows - entries);
      if (this.isNested) this.keepLevels(end);
      entries = this.plain ? this.decodePlain(end, entries) : this.lookUp(end, entries);
      this.pageAt = end;
      if (end < this.page.entries) break;
    }
    if ((isRepeated ? this.rowStarts.length : entries) < rows) throw new Damage('it has too few values');
    if (isLast && this.pageAt < this.page.entries) throw new Damage('it has too many values');
    if (isRepeated) this.rowStarts.push(entries);
  }

  /** Notes where rows start in the page, and returns where the batch ends in it. A row may go on in the next page. */
  private findRows(rows: number, entries: number): number {
    const { rowStarts, pageAt } = this;
    const repetitions = this.page.repetitions!;
    if (entries === 0 && repetitions[pageAt] !== 0) throw new Damage('it starts in the middle of a row');
    for (let at = pageAt; at < repetitions.length; at++) {
      if (repetitions[at] !== 0) continue;
      if (rowStarts.length === rows) return at;
      rowStarts.push(entries + at - pageAt);
    }
    return repetitions.length;
  }

  private keepLevels(end: number): void {
    const { definitions, repetitions } = this.page;
    for (let at = this.pageAt; at < end; at++) {
      this.definitions.push(definitions?.[at] ?? 0);
      this.repetitions.push(repetitions?.[at] ?? 0);
    }
  }

  private decodePlain(end: number, entries: number): number {
    const { values, plain, page, type } = this;
    const [{ definitions }, { definition }] = [page, this.leaf.node];
    let entry = entries;
    for (let at = this.pageAt; at < end; at++)
      values[entry++] = definitions === undefined || definitions[at] === definition ? type.read(plain!) : null;
    this.hasInvalidText ||= plain!.metInvalidText;
    return entry;
  }

  private lookUp(end: number, entries: number): number {
    const { values, dictionary, places } = this;
    let entry = entries;
    for (let at = this.pageAt; at < end; at++) values[entry++] = dictionary[places[at]!];
    return entry;
  }

  /** Moves to the next page that has entries, if there is one. */
  private async turnPage(): Promise<boolean> {
    while (this.chunk.hasPages) {
      const page = await takePage(this.chunk, this.leaf.node);
      if (page?.isDictionary) this.readDictionary(page);
      else if (page && page.entries > 0) {
        this.open(page);
        return true;
      }
    }
    return false;
  }

  private readDictionary({ values, entries }: Page): void {
    const cursor = new PlainCursor(asPlain(values, 'PLAIN', entries, this.leaf.node.element));
    this.dictionary = [null];
    for (let index = 0; index < entries; index++) this.dictionary.push(this.type.read(cursor));
    this.hasInvalidText ||= cursor.metInvalidText;
  }

  private open(page: Page): void {
    const { element, definition } = this.leaf.node;
    const { encoding, values, definitions, entries } = page;
    const count = definitions ? countHighest(definition, definitions) : entries;
    [this.page, this.pageAt, this.plain] = [page, 0, undefined];
    if (encoding !== 'PLAIN_DICTIONARY' && encoding !== 'RLE_DICTIONARY') {
      this.plain = new PlainCursor(asPlain(values, encoding, count, element));
      return;
    }
    if (this.places.length < entries) this.places = new Int32Array(entries);
    const lastPlace = readPlaces({ values, count, definitions, highest: definition }, this.places.subarray(0, entries));
    if (lastPlace >= this.dictionary.length) throw new Damage('a value is not in its dictionary');
  }
}

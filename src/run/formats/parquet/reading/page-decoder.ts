import { WORDS } from '../../../../base/wasm/memory.js';
import { codeOf } from '../../../blocks/code-of.js';
import { TEXTS } from '../../../blocks/dictionary.js';
import { Damage } from '../../binary/stored-file.js';
import { asPlain } from './encodings.js';
import type { LeafType } from './leaf-types.js';
import type { Page } from './pages.js';
import { PlainCursor } from './plain-cursor.js';
import { countHighest, lastPlaceOf, readPlaces } from './read-kernel.js';
import type { SchemaNode } from './schema.js';

/** Some entries of a page, and where the first of them goes in a batch. */
export interface Piece {
  page: Page;
  /** The last dictionary before the page. */
  dictionary: Page | undefined;
  from: number;
  to: number;
  entry: number;
}

/** A code costs about as much as it saves on so many keys. */
const LEAST_USES_OF_CODE = 32;

const hasIndices = ({ encoding }: Page): boolean => encoding === 'PLAIN_DICTIONARY' || encoding === 'RLE_DICTIONARY';

/** Turns the pages of one leaf into a job's values. It may be spared any pieces, but must get the others in their order. */
export class PageDecoder {
  hasInvalidText = false;
  /** The index of WORDS from which a batch's texts have their codes in the shared dictionary, or 0 if they need none. */
  codesAt = 0;
  /** By place, if the chunk's texts repeat enough. */
  private codes: Int32Array | undefined = undefined;
  private chunkEntries = 0;
  private page: Page | undefined = undefined;
  private dictionaryPage: Page | undefined = undefined;
  /** Behind a null, which also keeps V8 from storing bare doubles that it would have to box anew for each row. */
  private dictionary: unknown[] = [null];
  /** The page's values are in one of these two. */
  private plain: PlainCursor | undefined = undefined;
  private places = new Int32Array(0);
  /** The entry that `plain` stands at. */
  private plainAt = 0;

  constructor(
    private readonly node: SchemaNode,
    private readonly type: LeafType,
  ) {}

  startChunk(entries: number): void {
    [this.chunkEntries, this.hasInvalidText] = [entries, false];
  }

  /** Whether decoding the page is sure to find nothing wrong, which is known for much less. The type must have a `pass`. */
  isSound(page: Page, dictionary: Page | undefined): boolean {
    try {
      const count = this.countOf(page);
      if (hasIndices(page))
        return lastPlaceOf({ ...page, count, highest: this.node.definition }) <= (dictionary?.entries ?? 0);
      const cursor = this.cursorOf(page, count);
      this.type.pass!(cursor, count);
      return !cursor.metInvalidText;
    } catch {
      return false;
    }
  }

  useDictionary(page: Page | undefined): void {
    if (page === this.dictionaryPage) return;
    [this.dictionaryPage, this.dictionary, this.codes] = [page, [null], undefined];
    if (!page) return;
    const cursor = this.cursorOf(page, page.entries);
    for (let index = 0; index < page.entries; index++) this.dictionary.push(this.type.read(cursor));
    this.hasInvalidText ||= cursor.metInvalidText;
    if (this.codesAt > 0 && page.entries * LEAST_USES_OF_CODE <= this.chunkEntries) this.shareTexts();
  }

  decode(piece: Piece, values: unknown[]): void {
    this.useDictionary(piece.dictionary);
    if (piece.page !== this.page) this.open(piece.page);
    if (this.plain) this.decodePlain(piece, values);
    else this.lookUp(piece, values);
  }

  private shareTexts(): void {
    const { dictionary } = this;
    this.codes = new Int32Array(dictionary.length);
    for (const [place, text] of dictionary.entries()) {
      const code = typeof text === 'string' ? codeOf(text) : 0;
      // With the very same string, `emit` finds the code without comparing characters.
      if (code !== 0) dictionary[place] = TEXTS[code];
      this.codes[place] = code;
    }
  }

  /** How many values some entries of a page have, which is those that are no nulls. */
  private countOf({ definitions, entries }: Page, from = 0, to = entries): number {
    return definitions ? countHighest(this.node.definition, definitions.subarray(from, to)) : to - from;
  }

  private cursorOf({ values, encoding }: Page, count: number): PlainCursor {
    return new PlainCursor(asPlain(values, encoding, count, this.node.element));
  }

  private open(page: Page): void {
    const count = this.countOf(page);
    [this.page, this.plainAt] = [page, 0];
    this.plain = hasIndices(page) ? undefined : this.cursorOf(page, count);
    if (this.plain) return;
    if (this.places.length < page.entries) this.places = new Int32Array(page.entries);
    const places = this.places.subarray(0, page.entries);
    if (readPlaces({ ...page, count, highest: this.node.definition }, places) >= this.dictionary.length)
      throw new Damage('a value is not in its dictionary');
  }

  private decodePlain({ page, from, to, entry: first }: Piece, values: unknown[]): void {
    const { plain, type } = this;
    const [{ definitions }, { definition }] = [page, this.node];
    if (from > this.plainAt) type.pass!(plain!, this.countOf(page, this.plainAt, from));
    for (let at = from, entry = first; at < to; at++)
      values[entry++] = definitions === undefined || definitions[at] === definition ? type.read(plain!) : null;
    this.plainAt = to;
    this.hasInvalidText ||= plain!.metInvalidText;
  }

  private lookUp({ from, to, entry: first }: Piece, values: unknown[]): void {
    const { dictionary, places, codes } = this;
    for (let at = from, entry = first; at < to; at++) values[entry++] = dictionary[places[at]!];
    if (codes) for (let at = from, word = this.codesAt + first; at < to; at++) WORDS[word++] = codes[places[at]!]!;
  }
}

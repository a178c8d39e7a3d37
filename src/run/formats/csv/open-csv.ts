import { unreadableInput } from '../../../base/errors/maptally-error.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import type { ReadRequest, RecordReader } from '../format.js';
import { HEAD_BYTES } from '../text/binary-files.js';
import { BLOCK_BYTES } from '../text/line-buffer.js';
import { moveToSplit, windowOn } from '../text/open-text.js';
import { openAtTop, type TextFile } from '../text/text-file.js';
import { CsvReader } from './csv-reader.js';
import { guessRowStart } from './guess-row-start.js';
import { readLayout } from './layout/layout.js';
import type { CsvFormat } from './options.js';
import { PartitionReader, takesFolderCells } from './partition-reader.js';
import { TotalsWatch } from './totals/watch.js';

const JSON_OBJECT = /^\s*\{\s*"(?:[^"\\]|\\.)*"\s*:/;

/** One line of JSON may be a title above a table, and a table without a header may have JSON in its first column. */
function assertNotJsonLines({ buffer, encoding }: TextFile, { header, titleRows }: CsvFormat): void {
  if (header === false || titleRows !== undefined) return;
  const top = encoding.decodeLossy(buffer.bytes.subarray(0, Math.min(buffer.length, HEAD_BYTES)));
  const lines = top.split(/[\r\n]+/, 2).filter((line) => line !== '');
  if (lines.length === 0 || !lines.every((line) => JSON_OBJECT.test(line))) return;
  throw unreadableInput(
    phrase`${plain(buffer.path)} looks like JSON Lines, not CSV.`,
    phrase`Read it with jsonl(). If it is a table, say csv({ header: false }), or give titleRows.`,
  );
}

const WITH_ONE_HEADER = new WeakMap<CsvFormat, CsvFormat>();

/** For the parts that a step has written as CSV. Nobody has joined them, so all below the header is data. */
function withOneHeader(format: CsvFormat): CsvFormat {
  if (format.header === false || format.columns || format.repeatedHeaders !== undefined) return format;
  // What is known of a file's top is kept by its format.
  if (!WITH_ONE_HEADER.has(format)) WITH_ONE_HEADER.set(format, { ...format, repeatedHeaders: false });
  return WITH_ONE_HEADER.get(format)!;
}

export async function openCsv(request: ReadRequest<CsvFormat>, isReadAgain = false): Promise<RecordReader> {
  const { file, start = 0, blockBytes = BLOCK_BYTES } = request;
  const format = request.agreement === true ? withOneHeader(request.format) : request.format;
  const top = await openAtTop(file, request.open(), format.encoding);
  assertNotJsonLines(top, format);
  const layout = await readLayout(top, format);
  const belowTop = layout.topLines > 0 && start < layout.dataStart ? layout.dataStart : undefined;
  const firstRecord = request.firstRecord ?? belowTop;
  const text = await moveToSplit(top, { ...request, firstRecord });
  if (start > 0 && firstRecord === undefined && layout.dialect.quotes)
    text.buffer.drop(await guessRowStart(text, layout, blockBytes));
  const window = windowOn(text, request);
  window.keepsBlocks = !request.onlyReadsRows;
  const Reader = takesFolderCells(layout, window) ? PartitionReader : CsvReader;
  const reader = new Reader(window, text.mark.length, layout);
  reader.namesPlaces = request.start === undefined;
  if (layout.totals?.amounts.columns.length && !isReadAgain) {
    const openFromTop = (): Promise<RecordReader> => openCsv({ file, format, open: request.open }, true);
    reader.watchTotals(new TotalsWatch(layout, request.code?.() ?? [], openFromTop, start === 0));
  }
  if (start === 0) reader.passOverTop();
  return reader;
}

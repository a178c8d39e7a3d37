import { streamFrom } from '../../../base/files/ports.js';
import type { Format, ReadRequest } from '../format.js';
import { BLOCK_BYTES, LineBuffer } from './line-buffer.js';
import { LinesReader } from './lines-reader.js';
import { openAtTop, type TextFile } from './text-file.js';
import type { RowStarts, TextReader } from './text-reader.js';
import { TextWindow } from './text-window.js';

type TextRequest = ReadRequest<Format & { readonly encoding?: string }>;

/** The bytes of an uncompressed file from the split's first line on: the first that starts after the split does. */
export async function openInside(request: ReadRequest): Promise<LineBuffer> {
  const { file, start = 0, firstRecord, blockBytes = BLOCK_BYTES } = request;
  const buffer = new LineBuffer(file, streamFrom(request.open(), firstRecord ?? start), firstRecord ?? start);
  if (firstRecord !== undefined) return buffer;
  await buffer.fillLines(0, blockBytes);
  buffer.drop(buffer.nextLineEnd(0));
  return buffer;
}

export function windowOn({ buffer, encoding, mark }: TextFile, request: ReadRequest): TextWindow {
  const { end = Number.POSITIVE_INFINITY, blockBytes = BLOCK_BYTES } = request;
  return new TextWindow(buffer, encoding, Math.max(end, mark.length), blockBytes);
}

/** Every split looks at the top, so that all of them give the same cause for a file that cannot be read. */
export async function moveToSplit(top: TextFile, request: ReadRequest): Promise<TextFile> {
  if (!request.start) return top;
  top.buffer.close();
  return { buffer: await openInside(request), encoding: top.encoding, mark: Buffer.alloc(0) };
}

export async function openByLines<R>(
  request: TextRequest,
  readerOf: (window: TextWindow, markBytes: number) => TextReader<R, RowStarts>,
): Promise<TextReader<R, RowStarts>> {
  const text = await moveToSplit(await openAtTop(request.file, request.open(), request.format.encoding), request);
  const reader = readerOf(windowOn(text, request), text.mark.length);
  if (text.encoding.unitBytes === 2) reader.heading = text.mark;
  return reader;
}

export const openLines = (request: TextRequest): Promise<TextReader<string, RowStarts>> =>
  openByLines(request, (...start) => new LinesReader(...start));

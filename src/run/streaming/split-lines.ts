import type { Encoding } from '../../base/text/encoding.js';
import type { ReadRequest } from '../formats/format.js';
import { moveToSplit, windowOn } from '../formats/text/open-text.js';
import { openContent } from '../formats/text/text-file.js';
import type { ByteText } from './options/byte-text.js';
import { addLines, type PairSink } from './pipe-lines.js';

const UTF8_MARK = '\xef\xbb\xbf';
const LINE = /([^\r\n]*)(?:\r\n?|\n)/g;

/** Whole lines of the input. Each ends in a line break, even if the file does not. */
export interface LineBlock {
  text: ByteText;
  /** Where `text` starts in the file. */
  offset: number;
  /** Where its first line does, which is earlier if a byte order mark was dropped. */
  firstOffset: number;
}

const latin1 = (bytes: Buffer): ByteText => bytes.toString('latin1');
const AS_BYTES: Encoding = { name: 'bytes', unitBytes: 1, decode: latin1, decodeLossy: latin1 };

/** The lines of a split, as any text format gets them. Archives are unpacked; no encoding is assumed. */
export async function* readLineBlocks(request: ReadRequest): AsyncGenerator<LineBlock> {
  const top = { buffer: await openContent(request.file, request.open()), encoding: AS_BYTES, mark: Buffer.alloc(0) };
  const window = windowOn(await moveToSplit(top, request), request);
  try {
    while (await window.advance(window.text.length)) {
      const firstOffset = window.buffer.offset;
      const markBytes = firstOffset === 0 && window.text.startsWith(UTF8_MARK) ? UTF8_MARK.length : 0;
      const text = window.text.slice(markBytes);
      const isEnded = text.endsWith('\n') || text.endsWith('\r');
      if (text) yield { text: isEnded ? text : `${text}\n`, offset: firstOffset + markBytes, firstOffset };
    }
  } finally {
    window.buffer.close();
  }
}

/** Gives `sink` each line: cut at its first `separator` if there is one to look for, or else under its byte offset. */
export function addRecords(
  sink: PairSink,
  { text, offset, firstOffset }: LineBlock,
  separator: ByteText | undefined,
): void {
  const records = Array.from(text.matchAll(LINE));
  if (separator !== undefined) {
    const lines = records.map(([, line]) => line!);
    addLines(sink, lines, { separator, keyFields: 1, keyOnly: false });
  } else for (const { 1: line, index } of records) sink.add(String(index === 0 ? firstOffset : offset + index), line);
}

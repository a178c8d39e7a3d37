import { nothingPassedOver } from '../../../../tracker/report/passed-over.js';
import type { PassedOver, PassedOverKind } from '../../../../tracker/report/report.js';
import type { TextFile } from '../../text/text-file.js';
import { countPassedOver, isPart, lineEndIn } from '../../text/text-reader.js';
import type { CsvFormat } from '../options.js';
import { isComment, isEmptyRow } from '../rows/parse-row.js';
import { type Sample, takeSample } from './sample.js';
import { type Reading, sniff } from './sniff.js';

const SAMPLE_CHARACTERS = 60 * 1024;
const LARGEST_SAMPLE_CHARACTERS = 240 * 1024 * 1024;
const EXCEL_SEPARATOR_LINE = /^"?sep=(.)"?[ ,;\t]*(?:[\r\n]|$)/i;
/** Rejects are printed without their file's footer, so they start with a line that says so. */
export const NO_FOOTER_LINE = 'footerRows=0';

/** A spreadsheet pads that line to the table's width, and may quote it. */
export const isNoFooterLine = (line: string): boolean => line.replace(/[\s",;|]/g, '') === NO_FOOTER_LINE;

/** The top of a file: the lines that the file or the job has stated to be no part of the table, and how the rest reads. */
export interface Top extends Reading {
  /** All of the sample, and what is left of it below the stated lines. */
  text: string;
  rest: Sample;
  /** How many lines say something of the file, as `sep=` does. */
  preambleLines: number;
  saysNoFooter: boolean;
  /** The job's options, with what those lines say. A part of a job's output has no footer either. */
  format: CsvFormat;
}

function pastLines(text: string, count: number): { start: number; lines: number } {
  let [start, lines] = [0, 0];
  for (; lines < count && start < text.length; lines++) start = lineEndIn(text, start);
  return { start, lines };
}

/** A worker's next split is mostly of the same file, and so gets the very same top. */
let last: { path: string; given: CsvFormat; top: Top } | undefined;

/** Looks at the top of a file without consuming any of it. */
export async function readTop(file: TextFile, given: CsvFormat): Promise<Top> {
  for (let size = SAMPLE_CHARACTERS; ; size *= 4) {
    const { text, whole } = await takeSample(file, size);
    const { path } = file.buffer;
    if (last?.given === given && last.path === path && last.top.text === text && last.top.rest.whole === whole)
      return last.top;
    const saysNoFooter = isNoFooterLine(text.slice(0, lineEndIn(text, 0)));
    const separator = EXCEL_SEPARATOR_LINE.exec(text.slice(pastLines(text, Number(saysNoFooter)).start))?.[1];
    const preambleLines = Number(saysNoFooter) + Number(separator !== undefined);
    const { start, lines } = pastLines(text, preambleLines + (given.titleRows ?? 0));
    const rest = { text: text.slice(start), whole, linesBefore: lines };
    const footerRows = saysNoFooter || isPart(path) ? 0 : given.footerRows;
    const format = { ...given, delimiter: given.delimiter ?? separator, footerRows };
    const reading = sniff(path, rest, format);
    const rows = [reading.header, ...reading.data].filter((row) => row?.wellFormed).length;
    if (whole || rows >= (size > SAMPLE_CHARACTERS ? 1 : 3) || size >= LARGEST_SAMPLE_CHARACTERS) {
      const top = { ...reading, text, rest, preambleLines, saysNoFooter, format };
      last = size === SAMPLE_CHARACTERS ? { path, given, top } : undefined;
      return top;
    }
  }
}

export function linesAboveData({ header, underline = header, rest }: Top): number {
  return underline ? underline.place.line + underline.place.lines : rest.linesBefore;
}

/** The bytes of the file from the start of one line to the start of another, counted from 0. */
export function bytesOfLines({ buffer }: TextFile, from: number, to: number): Buffer {
  let [start, end] = [0, 0];
  for (let line = 0; line < to; line++) {
    end = buffer.nextLineEnd(end);
    if (line < from) start = end;
  }
  return buffer.bytes.subarray(start, end);
}

/** What stands above the data, with samples. */
export function passedOverAt(top: Top, { buffer }: TextFile): PassedOver {
  const { text, titles, header, underline, dialect, rest } = top;
  const passedOver = nothingPassedOver();
  for (let line = 0, at = 0, byte = 0; line < linesAboveData(top); ) {
    const row = [...titles, header, underline].find((some) => some?.place.line === line);
    const [start, first, offset] = [at, line, line === 0 ? 0 : buffer.offset + byte];
    for (; line < first + (row?.place.lines ?? 1); line++) [at, byte] = [lineEndIn(text, at), buffer.nextLineEnd(byte)];
    let kind: PassedOverKind = isComment(text, start, dialect) ? 'commentRows' : 'emptyRows';
    if (row || first < rest.linesBefore) kind = row && !titles.includes(row) ? 'headerRows' : 'titleRows';
    if (isEmptyRow(text, start, at, dialect)) passedOver[kind]++;
    else {
      const place = { file: buffer.path, line: first + 1, offset };
      countPassedOver(passedOver, kind, () => ({ ...place, record: text.slice(start, at).replace(/\r?\n?$/, '') }));
    }
  }
  return passedOver;
}

/** What must stand above some rows of the file for the job to read them again, and where the titles lie in that. */
export function headingOf(
  top: Top,
  file: TextFile,
  given: CsvFormat,
): { heading: Buffer; titlesAt: [start: number, end: number] | undefined } {
  const { format, header, rest, preambleLines, saysNoFooter } = top;
  const { unitBytes, bigEndian } = file.encoding;
  const line = given.footerRows && !saysNoFooter ? `${NO_FOOTER_LINE}\n` : '';
  const noFooter = Buffer.from(line, unitBytes === 2 ? 'utf16le' : 'latin1');
  const preamble = Buffer.concat([
    unitBytes === 2 ? file.mark : Buffer.alloc(0),
    bigEndian ? noFooter.swap16() : noFooter,
    bytesOfLines(file, 0, preambleLines),
  ]);
  // The job will pass over as many title rows again as it was told to.
  const titles = bytesOfLines(file, preambleLines, format.titleRows ? rest.linesBefore : preambleLines);
  const names = bytesOfLines(file, header?.place.line ?? linesAboveData(top), linesAboveData(top));
  return {
    heading: Buffer.concat([preamble, titles, names]),
    titlesAt: titles.length > 0 ? [preamble.length, preamble.length + titles.length] : undefined,
  };
}

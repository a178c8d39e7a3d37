import { isUtf8 } from 'node:buffer';
import { MaptallyError, unreadableInput } from '../errors/maptally-error.js';
import { phrase, plain } from './phrase.js';
import { quote } from './printable.js';
import { decodeUtf8Block } from './utf8.js';

export interface Encoding {
  name: string;
  /** Bytes in a line feed. */
  unitBytes: 1 | 2;
  bigEndian?: boolean;
  /** Undefined if the bytes are not valid. */
  decode(bytes: Buffer): string | undefined;
  /** With replacement characters, for showing a record that `decode` refused. */
  decodeLossy(bytes: Buffer): string;
  /** The size of the bytes that some text came from, where the text alone tells. */
  byteLength?(text: string): number;
}

const UTF8: Encoding = {
  name: 'utf-8',
  unitBytes: 1,
  decode: (bytes) => (isUtf8(bytes) ? decodeUtf8Block(bytes) : undefined),
  decodeLossy: (bytes) => bytes.toString(),
  byteLength: (text) => Buffer.byteLength(text),
};

function utf16(name: string): Encoding {
  const [strict, lossy] = [true, false].map((fatal) => new TextDecoder(name, { fatal, ignoreBOM: true }));
  return {
    name,
    unitBytes: 2,
    bigEndian: name === 'utf-16be',
    decode(bytes) {
      try {
        return strict!.decode(bytes);
      } catch {
        return undefined;
      }
    },
    decodeLossy: (bytes) => lossy!.decode(bytes),
    byteLength: (text) => 2 * text.length,
  };
}

const STRUCTURE = '\r\n\t",;|{}~a1';

async function legacy(name: string): Promise<Encoding> {
  const { default: iconv } = await import('iconv-lite');
  const decodeLossy = (bytes: Buffer): string => iconv.decode(bytes, name, { stripBOM: false });
  // Lines are found in the bytes, before they are decoded.
  if (!iconv.encodingExists(name) || iconv.encode(STRUCTURE, name).toString('latin1') !== STRUCTURE) {
    throw new MaptallyError('INVALID_JOB', phrase`The encoding ${plain(quote(name))} is not supported.`, {
      advice: phrase`Use 'utf-8', 'utf-16', or one that extends ASCII, such as 'windows-1252' or 'shift_jis'.`,
    });
  }
  const decode = (bytes: Buffer): string | undefined => {
    const text = decodeLossy(bytes);
    return text.includes('\ufffd') || !text.isWellFormed() ? undefined : text;
  };
  return { name, unitBytes: 1, decode, decodeLossy };
}

const BYTE_ORDER_MARKS = { 'utf-32': 'fffe0000', 'utf-8': 'efbbbf', 'utf-16le': 'fffe', 'utf-16be': 'feff' };

/** The encoding that a file's byte order mark stands for, and the size of the mark. */
export function byteOrderMark(head: Buffer): { name: string; bytes: number } | undefined {
  const start = head.toString('hex', 0, 4);
  const [name, mark] = Object.entries(BYTE_ORDER_MARKS).find(([, mark]) => start.startsWith(mark)) ?? [];
  return name && mark ? { name, bytes: mark.length / 2 } : undefined;
}

const standardName = (given: string): string =>
  given.toLowerCase().replace(/^utf[-_ ]?(8|16)[-_ ]?(le|be)?$/, 'utf-$1$2');

export const isUtf16 = (given = 'utf-8'): boolean => /^utf-16(le|be)?$/.test(standardName(given));

/** The encoding of that name. For plain 'utf-16' the byte order is that of the mark in `head`. */
export async function encodingNamed(given = 'utf-8', head: Buffer = Buffer.alloc(0)): Promise<Encoding> {
  const name = standardName(given);
  if (name === 'utf-16') return utf16(byteOrderMark(head)?.name === 'utf-16be' ? 'utf-16be' : 'utf-16le');
  if (isUtf16(name)) return utf16(name);
  return name === 'utf-8' ? UTF8 : legacy(name);
}

export const ENCODING_ADVICE = phrase`If the file has another encoding, name it, as in { encoding: 'windows-1252' }.`;

/** Refuses a file whose start contradicts the encoding that the job names. */
export function assertEncodingFits(path: string, head: Buffer, encoding: Encoding, given = 'utf-8'): void {
  // Its texts name only encodings.
  const refuse = (problem: string, advice: string): MaptallyError =>
    unreadableInput(plain(`${path} ${problem}.`), plain(advice));
  const marked = byteOrderMark(head)?.name;
  if (marked && marked !== encoding.name) {
    const advice = marked === 'utf-32' ? 'Save it as UTF-8.' : `Give the input { encoding: '${marked}' }.`;
    throw refuse(`starts with the byte order mark of ${marked}, but the job's encoding is ${encoding.name}`, advice);
  }
  if (marked || head.length === 0) return;
  const [even, odd] = [0, 1].map(
    (side) => head.subarray(0, 64).filter((byte, at) => byte === 0 && at % 2 === side).length,
  );
  const looksUtf16 = Math.abs(even! - odd!) > Math.min(head.length, 64) / 3;
  if (
    standardName(given) === 'utf-16' ||
    (looksUtf16 && (encoding.unitBytes === 1 || encoding.bigEndian !== even! > odd!))
  ) {
    throw refuse(
      `${looksUtf16 ? 'looks like UTF-16 but ' : ''}has no byte order mark`,
      `Name its encoding in full, as in { encoding: '${even! > odd! ? 'utf-16be' : 'utf-16le'}' }.`,
    );
  }
}

import { isUtf8 } from 'node:buffer';
import { unreadableInput } from '../errors/maptally-error.js';

const AS_CSV = 'Export it as CSV or JSON Lines first.';
const UNPACK = 'Unpack it first; gzip, bzip2 and zstd need no unpacking.';

/** The hexadecimal start of each kind of file, what it is, and what to do with it. */
const KINDS: [RegExp, string, string][] = [
  [
    /^504b0304.*(786c2f|5b436f6e74656e745f5479706573|7370726561647368656574)/,
    'a spreadsheet or other Office file',
    AS_CSV,
  ],
  [/^504b0304/, 'a zip archive or a spreadsheet', 'Unpack it, or export it as CSV.'],
  [/^d0cf11e0/, 'an Excel 97 spreadsheet or other Office file', AS_CSV],
  [/^50415231/, 'a Parquet file', AS_CSV],
  [/^4f5243/, 'an ORC file', AS_CSV],
  [/^4f626a01/, 'an Avro file', AS_CSV],
  [/^4152524f5731/, 'an Arrow file', AS_CSV],
  [/^5345510[1-6]/, 'a Hadoop sequence file', 'Print it with hadoop fs -text first.'],
  [/^53514c69746520666f726d6174/, 'a SQLite database', AS_CSV],
  [/^6d617074616c6c792072656a65637473/, "a file of maptally's quarantine", 'Keep --rejects outside the input.'],
  [/^255044462d/, 'a PDF document', AS_CSV],
  [/^(89504e47|ffd8ff|47494638)/, 'an image', 'Leave it out of the input.'],
  [/^(fd377a585a|377abcaf|52617221|04224d18|ff060000734e61)/, 'an xz, 7z, RAR, LZ4 or Snappy archive', UNPACK],
  [/^(1f8b08|28b52ffd)/, 'an archive inside an archive', UNPACK],
  [/^.{514}7573746172/, 'a tar archive', UNPACK],
];

const HEAD_BYTES = 2048;

/** Refuses a file that is not text. A magic number alone is no proof, since text can start with `PAR1` too. */
export function assertText(path: string, start: Buffer): void {
  const head = start.subarray(0, HEAD_BYTES);
  const controls = head.filter((byte) => byte < 9 || (byte > 13 && byte < 27)).length;
  const hex = head.toString('hex');
  const known = KINDS.find(([pattern]) => pattern.test(hex));
  // Cut at a line's end, so that a character that is cut in two does not count.
  const invalid = (): boolean => !isUtf8(head.subarray(0, head.lastIndexOf(10) + 1 || head.length - 3));
  const binary = known ? controls > 0 || invalid() || hex.startsWith('255044462d31') : head.includes(0) && invalid();
  if (!binary) return;
  const [, kind = 'a binary file', advice = AS_CSV] = known ?? [];
  throw unreadableInput(`${path} is ${kind}, not text.`, advice);
}

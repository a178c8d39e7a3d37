// A job proves a file's header by asking its rows for columns. A file without rows is never asked, so whatever it holds,
// such as a server's error message, would pass for a header. It must therefore show the one that is expected.

import { MaptallyError } from '../../../base/errors/maptally-error.js';
import type { ReadRequest } from '../format.js';
import { openAtTop } from '../text/text-file.js';
import { type CsvLayout, lacksHeader, readLayout } from './layout/layout.js';
import { countWords, hasPadding } from './layout/table-shape.js';
import type { CsvFormat } from './options.js';
import { comparableName } from './rows/columns.js';

/** Messages are short. A longer one is markup, which the reader itself refuses. */
const MESSAGE_BYTES = 1024;
const FILES_AT_ONCE = 16;
const FAILURE = /^(?:error|fatal|fail(?:ed|ure)?|exception)\b/i;

type Request = ReadRequest<CsvFormat>;

/** Undefined for a file that is refused, which its task will say. */
async function layoutOf({ file, format, open }: Request): Promise<CsvLayout | undefined> {
  try {
    const top = await openAtTop(file, open(), format.encoding);
    return await readLayout(top, format).finally(() => top.buffer.close());
  } catch (error) {
    if (error instanceof MaptallyError) return undefined;
    throw error;
  }
}

/** `known` has the names of files that do have records. Without any, a header must at least be no message. One word is none if the job's code has it. */
function assertExpectedHeader(
  { path, format, loneHeader }: CsvLayout,
  known: readonly string[],
  code: Request['code'],
): void {
  if (!loneHeader) return;
  const { cells, written } = loneHeader;
  const names = new Set([...known, ...(format.columns ?? [])].filter(Boolean).map(comparableName));
  if (cells.some((cell) => names.has(comparableName(cell)))) return;
  const isWordy = 2 * cells.filter((cell) => countWords(cell) > 2).length >= cells.length;
  const isAskedFor = (): boolean => (code?.() ?? []).map(comparableName).includes(comparableName(cells[0]!));
  const isMessage = (cells.length === 1 && !isAskedFor()) || hasPadding(written) || isWordy || FAILURE.test(cells[0]!);
  if (known.length > 0 || isMessage) throw lacksHeader(path);
}

/** Compares the headers of an input's files without records with those of the others. */
export async function assertExpectedHeaders(files: readonly Request[]): Promise<void> {
  const { header, require, columns } = files[0]?.format ?? {};
  if (header === false || (require?.length && !columns)) return;
  const small = files.filter(({ fileBytes = 0 }) => fileBytes > 0 && fileBytes <= MESSAGE_BYTES);
  const lone: CsvLayout[] = [];
  const known = new Set<string>();
  const lookAt = async (some: readonly Request[]): Promise<void> => {
    for (const layout of await Promise.all(some.map(layoutOf))) {
      if (layout?.loneHeader) lone.push(layout);
      else for (const name of layout?.names ?? []) known.add(name);
    }
  };
  for (let at = 0; at < small.length; at += FILES_AT_ONCE) await lookAt(small.slice(at, at + FILES_AT_ONCE));
  if (lone.length > 0)
    await lookAt(files.filter(({ fileBytes = 0 }) => fileBytes > MESSAGE_BYTES).slice(-FILES_AT_ONCE));
  for (const layout of lone) assertExpectedHeader(layout, [...known], files[0]!.code);
}

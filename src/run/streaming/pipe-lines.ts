import { MaptallyError } from '../../base/errors/maptally-error.js';
import { LIMITS } from '../../base/settings/limits.js';
import { BLOCK_BYTES } from '../formats/text/line-buffer.js';
import type { ByteText } from './options/byte-text.js';
import type { Framing } from './options/properties.js';
import type { GroupedPairs, Value } from './pair-codec.js';

// Pairs to the lines of a command's pipes, and back.

export interface PairSink {
  add(key: ByteText, value: Value): void;
}

/** The last item is what follows the last line break. As on Hadoop, a lone CR is one too. */
const splitAtLineBreaks = (text: ByteText): ByteText[] => text.split(text.includes('\r') ? /\r\n?|\n/ : '\n');

/** The lines of a pipe, in batches, as soon as they arrive. `pulse` hears of every chunk. */
export async function* linesOf(pipe: AsyncIterable<Buffer>, pulse: () => void): AsyncGenerator<ByteText[]> {
  let unfinished: ByteText = '';
  let afterCr = false;
  for await (const chunk of pipe) {
    pulse();
    const text = chunk.toString('latin1');
    const lines = splitAtLineBreaks(afterCr && text.startsWith('\n') ? text.slice(1) : text);
    afterCr = text.endsWith('\r');
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop()!;
    if (unfinished.length > LIMITS.recordBytes) {
      const problem = `A command wrote a line longer than the limit of ${LIMITS.recordBytes / 2 ** 20} MiB.`;
      throw new MaptallyError('LIMIT_EXCEEDED', problem, { advice: 'End each record with a line break.' });
    }
    if (lines.length > 0) yield lines;
  }
  if (unfinished) yield [unfinished];
}

/** A line with too few separators is all key, as in `TextOutputReader`. */
export function addLines(sink: PairSink, lines: readonly ByteText[], { keyOnly, separator, keyFields }: Framing): void {
  for (const line of lines) {
    let at = keyOnly ? -1 : line.indexOf(separator);
    for (let field = 1; field < keyFields && at >= 0; field++) at = line.indexOf(separator, at + separator.length);
    if (at < 0) sink.add(line, keyOnly ? undefined : '');
    else sink.add(line.slice(0, at), line.slice(at + separator.length));
  }
}

/** `TextInputWriter` prints a missing value as Java does. */
export function lineOf(key: ByteText, value: Value, { keyOnly, separator }: Framing): ByteText {
  return keyOnly ? `${key}\n` : `${key}${separator}${value ?? '(null)'}\n`;
}

/** The standard input of a reducer or a combiner. */
export function* blocksOf(pairs: GroupedPairs, framing: Framing): Generator<Buffer> {
  while (pairs.hasMore) {
    let block = '';
    while (block.length < BLOCK_BYTES && pairs.next()) block += lineOf(pairs.key, pairs.value, framing);
    yield Buffer.from(block, 'latin1');
  }
}

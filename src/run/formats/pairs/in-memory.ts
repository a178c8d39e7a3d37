import { usageError } from '../../../base/errors/maptally-error.js';
import { phrase } from '../../../base/text/phrase.js';
import { describeValue } from '../../../base/text/printable.js';
import { MemorySink, textsOf } from '../binary/in-memory.js';
import { withoutFields } from '../partitions.js';
import { openPairs } from './input.js';
import type { Pair } from './layout.js';
import { PairBuffer, PairsWriter } from './output.js';
import { pairText, parsePair } from './pair-text.js';

// Pairs for `testJob`, which takes and gives records.

/** Enough for it to try a job on many splits. */
const BLOCKS = 24;

/** A line in the text form is a record too, so that one test's output can be the next one's input. */
function asPair(record: unknown): Pair {
  if (Array.isArray(record) && (record.length === 1 || record.length === 2)) return [record[0], record[1]];
  if (typeof record === 'string' && record.startsWith('{')) return parsePair(record);
  throw usageError(
    phrase`The job reads pairs(), so a record cannot be ${describeValue(record)}.`,
    phrase`Give it a list of [key, value], or the output of another testJob.`,
  );
}

export function fileOf(input: string | readonly unknown[]): Buffer | string {
  if (typeof input === 'string') return input;
  const sink = new MemorySink();
  const writer = new PairsWriter(sink, { blockRecords: Math.ceil(input.length / BLOCKS) });
  const buffer = new PairBuffer();
  for (const record of input) {
    buffer.add(...asPair(record));
    writer.write(buffer.take());
  }
  writer.close();
  return sink.content();
}

export async function linesOf(files: readonly Buffer[], partitionBy: readonly string[] | undefined): Promise<string[]> {
  const lines = await textsOf(files, { format: 'pairs' }, openPairs);
  if (!partitionBy) return lines;
  return lines
    .map(parsePair)
    .map(([key, value]) => pairText([value === undefined ? withoutFields(key, partitionBy) : key, value]));
}

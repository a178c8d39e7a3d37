import { usageError } from '../../base/errors/maptally-error.js';
import type { Params } from '../../base/settings/settings.js';
import { quote } from '../../base/text/printable.js';

/** Properties that change a result on Hadoop and not that of a job's file, and what takes their place. */
const CHANGING_RESULTS: [RegExp, string][] = [
  [
    /^mapreduce\.job\.((map|reduce|combine|partitioner|inputformat|outputformat)\.class|.*comparator\.class|jar)$|^mapreduce\.(map|job)\.output\.(key|value)\.class$|^mapred\..*\.(class|new-api)$/,
    "The job's own input, map, combine, partition, reduce and output do that work.",
  ],
  [/^mapreduce\.output\.(textoutputformat\.separator|basename)$/, "The job's output format writes the parts."],
  [/^textinputformat\.record\.delimiter$/, "The job's input format finds the records."],
  [/^mapreduce\.input\.pathFilter\.class$/, 'Choose the files with a pattern.'],
];

export function refuseIgnoredSettings(params: Params): void {
  for (const name of Object.keys(params)) {
    const advice = CHANGING_RESULTS.find(([pattern]) => pattern.test(name))?.[1];
    if (advice) throw usageError(`A job's file cannot honour ${quote(name)}.`, advice);
  }
}

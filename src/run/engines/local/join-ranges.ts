import { createReadStream } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { TaskCounter } from '../../../base/counters/built-in.js';
import { addCounts, emptyByCounter, getAt, mapByCounter, setAt } from '../../../base/counters/by-counter.js';
import { addToTable, type CounterTable, type CounterValues } from '../../../base/counters/counter-table.js';
import { writeFailure } from '../../../base/files/local-files.js';
import { JOINT, SIGNATURE } from '../../../tracker/quarantine/rejects-file.js';
import { type Evidence, rejectsFileName } from '../../../tracker/report/evidence.js';
import { EMITTING_RECORDS } from '../../../tracker/report/join-places.js';
import { type AttemptSpec, fileStemOf, type Outcome } from '../../attempt/spec.js';

// A reducer's ranges are added up as tasks are. Their samples and statistics are only listed, and the report merges them.

/** Every range reports these for the whole attempt. */
const SAME_IN_ALL = [TaskCounter.SHUFFLED_MAPS, TaskCounter.MERGED_MAP_OUTPUTS, TaskCounter.FAILED_SHUFFLE];

export const rejectsPathOf = (spec: AttemptSpec): string =>
  join(spec.places.rejects, rejectsFileName(fileStemOf(spec)));

export function joinCounters(all: readonly (CounterValues | undefined)[]): CounterValues {
  const table: CounterTable = emptyByCounter();
  for (const values of all) addToTable(table, values ?? {});
  const joined = mapByCounter(table, ({ total }) => total);
  for (const counter of SAME_IN_ALL) setAt(joined, counter, getAt(all.find(Boolean) ?? {}, counter) ?? 0);
  return joined;
}

function joinEvidence(all: readonly Evidence[]): Evidence {
  const [byCounter, byInput] = [emptyByCounter<number>(), emptyByCounter<number>()];
  let records = 0;
  for (const { rejects, quarantinedByInput = {} } of all) {
    records += rejects?.records ?? 0;
    addCounts(byCounter, rejects?.byCounter ?? {});
    addCounts(byInput, { inputs: quarantinedByInput });
  }
  return {
    ...Object.assign({}, ...all.toReversed()),
    samples: all.flatMap(({ samples }) => samples),
    statistics: all.some(({ statistics }) => statistics) ? all.flatMap(({ statistics = [] }) => statistics) : undefined,
    emittingRecords: all.flatMap(({ emittingRecords = [] }) => emittingRecords).slice(0, EMITTING_RECORDS),
    hotKey: all.flatMap(({ hotKey }) => hotKey ?? []).sort((a, b) => b.records - a.records)[0],
    quarantinedByInput: all[0]?.quarantinedByInput && { ...byInput.inputs },
    rejects: records > 0 ? { records, byCounter } : undefined,
  };
}

export interface EndedRange {
  spec: AttemptSpec;
  outcome: Outcome;
}

/** In the order of one worker, which keeps the groups that it has skipped behind all values that the job has rejected. */
async function* rejectsOf(ranges: readonly EndedRange[]): AsyncGenerator<Buffer> {
  const files = ranges.flatMap(({ spec, outcome: { evidence } }) =>
    evidence?.rejects ? { path: rejectsPathOf(spec), cut: evidence.skippedGroupsAt } : [],
  );
  yield SIGNATURE;
  for (const { path, cut = Number.POSITIVE_INFINITY } of files) {
    yield JOINT;
    if (cut > SIGNATURE.length) yield* createReadStream(path, { start: SIGNATURE.length, end: cut - 1 });
  }
  for (const { path, cut } of files) if (cut !== undefined) yield* createReadStream(path, { start: cut });
}

/** The ranges come in key order. The first has all the files. */
export async function joinOutcomes(ranges: readonly EndedRange[], rejectsPath: string): Promise<Outcome> {
  const outcomes = ranges.map(({ outcome }) => outcome);
  const evidence = joinEvidence(outcomes.map((each) => each.evidence!));
  if (evidence.rejects)
    await writeFile(rejectsPath, rejectsOf(ranges), { mode: 0o600 }).catch((error: unknown) => {
      throw writeFailure(error, rejectsPath, 'rejects');
    });
  return { ...outcomes[0], counters: joinCounters(outcomes.map((each) => each.counters)), evidence };
}

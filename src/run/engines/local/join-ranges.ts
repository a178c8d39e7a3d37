import { appendFile, type FileHandle, open, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { FileOutputFormatCounter, TaskCounter } from '../../../base/counters/built-in.js';
import { type ByCounter, emptyByCounter, entriesOf, getAt, setAt } from '../../../base/counters/by-counter.js';
import { type CounterValues, kindOfCounter } from '../../../base/counters/counter-table.js';
import type { Integer } from '../../../base/counters/integer.js';
import { type Purpose, writeFailure } from '../../../base/files/local-files.js';
import { renamePatiently } from '../../../base/files/rename-patiently.js';
import { JOINT, SIGNATURE } from '../../../tracker/quarantine/rejects-file.js';
import { type Evidence, rejectsFileName } from '../../../tracker/report/evidence.js';
import { type AttemptSpec, fileStemOf, type Outcome } from '../../attempt/spec.js';
import type { OutputFile } from '../../files/publishing/output.js';

// Makes the outcomes of a reducer's ranges into what one worker would have made of all its keys.

const COPY_BYTES = 2 ** 20;
const BLOCKS_BETWEEN_SYNCS = 32;
/** Every range reports these for the whole attempt. */
const SAME_IN_ALL = [TaskCounter.SHUFFLED_MAPS, TaskCounter.MERGED_MAP_OUTPUTS, TaskCounter.FAILED_SHUFFLE];

export const rejectsPathOf = (spec: AttemptSpec): string =>
  join(spec.places.rejects, rejectsFileName(fileStemOf(spec)));

function merged(all: readonly (CounterValues | undefined)[]): CounterValues {
  const joined: CounterValues = emptyByCounter();
  for (const [counter, value] of all.flatMap((values) => [...entriesOf(values ?? {})])) {
    const { empty, merge } = kindOfCounter(counter);
    setAt(joined, counter, merge(getAt(joined, counter) ?? empty, value));
  }
  return joined;
}

export function joinCounters(all: readonly (CounterValues | undefined)[]): CounterValues {
  const [joined, first = {}] = [merged(all), all.find(Boolean)];
  for (const counter of SAME_IN_ALL) setAt(joined, counter, getAt(first, counter) ?? 0);
  return joined;
}

function joinEvidence(all: readonly Evidence[]): Evidence {
  const rejects = all.flatMap((each) => each.rejects ?? []);
  const byInput = merged(all.map(({ quarantinedByInput = {} }) => ({ inputs: quarantinedByInput }))).inputs;
  return {
    ...Object.assign({}, ...all.toReversed()),
    samples: all.flatMap(({ samples }) => samples),
    statistics: all.some(({ statistics }) => statistics) ? all.flatMap(({ statistics = [] }) => statistics) : undefined,
    hotKey: all.flatMap(({ hotKey }) => hotKey ?? []).sort((a, b) => b.records - a.records)[0],
    quarantinedByInput: all[0]?.quarantinedByInput && { ...byInput },
    rejects: rejects[0] && {
      records: rejects.reduce((sum, { records }) => sum + records, 0),
      byCounter: merged(rejects.map(({ byCounter }) => byCounter)) as ByCounter<number>,
    },
  };
}

/** With `syncs`, the copy goes to the disk as it grows, so that little is left to wait for at the end. */
async function append(to: FileHandle, tail: { path: string; start: number }, syncs: boolean): Promise<void> {
  const from = await open(tail.path);
  const buffer = Buffer.allocUnsafeSlow(COPY_BYTES);
  let syncing = Promise.resolve();
  try {
    for (let at = tail.start, blocks = 1; ; blocks++) {
      const { bytesRead } = await from.read(buffer, 0, COPY_BYTES, at);
      if (bytesRead === 0) return await syncing;
      await to.appendFile(buffer.subarray(0, bytesRead));
      at += bytesRead;
      if (!syncs || blocks % BLOCKS_BETWEEN_SYNCS !== 0) continue;
      // A failure is thrown at the end.
      syncing = syncing.then(() => to.datasync());
      syncing.catch(() => {});
    }
  } finally {
    await from.close();
  }
}

async function moveToEnd(path: string, tail: { path: string; start: number }, purpose: Purpose): Promise<void> {
  try {
    const to = await open(path, 'a');
    await append(to, tail, purpose === 'output').finally(() => to.close());
  } catch (error) {
    throw writeFailure(error, path, purpose);
  }
  await rm(tail.path);
}

/** Also returns how many bytes of repeated headers it has left out. */
async function joinFiles(all: readonly OutputFile[]): Promise<[OutputFile[], number]> {
  const first = new Map<string, OutputFile>();
  let dropped = 0;
  for (const file of all) {
    const earlier = first.get(file.name);
    if (!earlier) first.set(file.name, file);
    else {
      await moveToEnd(earlier.path, { path: file.path, start: file.headerBytes! }, 'output');
      dropped += file.headerBytes!;
    }
  }
  return [[...first.values()], dropped];
}

async function joinRejects([first, ...later]: readonly string[], path: string): Promise<void> {
  if (first !== undefined) renamePatiently(first, path);
  for (const tail of later) {
    await appendFile(path, JOINT);
    await moveToEnd(path, { path: tail, start: SIGNATURE.length }, 'rejects');
  }
}

/** The ranges come in key order, and only the last may have failed. */
export async function joinOutcomes(
  ranges: readonly { spec: AttemptSpec; outcome: Outcome }[],
  rejectsPath: string,
): Promise<Outcome> {
  const outcomes = ranges.map(({ outcome }) => outcome);
  const counters = joinCounters(outcomes.map((each) => each.counters));
  const evidence = joinEvidence(outcomes.flatMap((each) => each.evidence ?? []));
  await joinRejects(
    ranges.flatMap(({ spec, outcome }) => (outcome.evidence?.rejects ? rejectsPathOf(spec) : [])),
    rejectsPath,
  );
  const last = outcomes.at(-1)!;
  if (last.error) return { ...last, counters, evidence };
  const [files, dropped] = await joinFiles(outcomes.flatMap((each) => each.files!));
  const written = FileOutputFormatCounter.BYTES_WRITTEN;
  if (dropped > 0) setAt<Integer>(counters, written, Number(getAt(counters, written)) - dropped);
  return { counters, evidence: { ...evidence, outputFiles: files.length }, files };
}

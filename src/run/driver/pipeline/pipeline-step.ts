import { join } from 'node:path';
import { GROUP, isUserGroup } from '../../../base/counters/built-in.js';
import { fewAtATime } from '../../../base/files/few-at-a-time.js';
import { linkOrCopy } from '../../../base/files/local-file-system.js';
import { childOf, isUrl, liesInside } from '../../../base/files/paths.js';
import { stringifyExactJson } from '../../../base/text/exact-json.js';
import { versionOfFile } from '../../../tracker/analysis/compare-runs.js';
import { newJobId } from '../../../tracker/report/ids.js';
import type { CalledStep } from '../../../tracker/report/pipeline-account.js';
import type { InputFile, Report, StepReport } from '../../../tracker/report/report.js';
import type { StepCall } from '../../job/conductor.js';
import { keyOf } from '../fingerprint.js';
import type { Workspace } from '../workspace.js';

/** What a step has finished, as the journal keeps it. */
export interface StepOutcome {
  /** As it may be shown. Its id tells this very work from any other. */
  report: Report;
  folder: string;
  /** Its files, by their paths inside that. */
  names: string[];
  /** The digests among the names of its counters, each with the real name. */
  hiddenNames: [standIn: string, name: string][];
}

/** One call of `step`, from the driver's side. */
export class PipelineStep implements CalledStep {
  readonly id = newJobId();
  /** The latest one. */
  report: Report | undefined;
  outcome: StepOutcome | undefined;
  reused: true | undefined;
  /** Settles once its files are there. Absent while they are not known to be, as after their removal. */
  data: Promise<void> | undefined;
  /** How many steps that have not ended read it. */
  readers = 0;
  /** Whether the pipeline's code can still use it. */
  isReachable = true;

  constructor(
    readonly call: StepCall,
    readonly round: number,
    readonly sources: StepReport['sources'],
  ) {}

  get name(): string {
    return this.call.step;
  }
}

/** What a pipeline's code may have based its decisions on. */
export const decisiveOf = ({ counters }: Report): unknown =>
  Object.entries(counters).flatMap(([group, own]) =>
    isUserGroup(group) || group === GROUP.ledger ? Object.entries(own).map(([name, { total }]) => [name, total]) : [],
  );

/** It is the same for two runs of a step that had the same to do, and counted the same. It tells no more than the report. */
function originOf(shown: Report): string {
  const { job, params, inputs = [], sideFiles = [] } = shown;
  const read = [...inputs, ...sideFiles].map((file) => [file.path, versionOfFile(file)]);
  return keyOf(stringifyExactJson([job?.codeHash, job?.skip, params, read, decisiveOf(shown)])).slice(0, 16);
}

/** Marks each file that one of these steps has written with what it was made from. */
export function originsOf(producers: readonly PipelineStep[]): (file: InputFile) => InputFile {
  const origins = producers.map(({ outcome }) => ({ folder: outcome!.folder, madeFrom: originOf(outcome!.report) }));
  return (file) => ({ ...file, madeFrom: origins.find(({ folder }) => liesInside(file.path, folder))?.madeFrom });
}

/** Gives a step that is reused its rejects in the new run's quarantine, which may outlive the old one. */
export async function copyRejects({ rejects }: Report, to: string, { systems, scratch }: Workspace): Promise<void> {
  if (!rejects) return;
  const files = await systems.fileSystemOf(to);
  await files.makeFolder(to, 'private');
  await fewAtATime(rejects.files, async ({ name }) => {
    if (!isUrl(to)) return linkOrCopy(join(rejects.folder, name), join(to, name));
    await files.download(childOf(rejects.folder, name), join(scratch, name));
    await files.upload(join(scratch, name), childOf(to, name), 'private');
  });
}

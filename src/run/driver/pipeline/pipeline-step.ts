import { join } from 'node:path';
import { emptyByCounter } from '../../../base/counters/by-counter.js';
import { fewAtATime } from '../../../base/files/few-at-a-time.js';
import { linkOrCopy } from '../../../base/files/local-file-system.js';
import { childOf, isUrl } from '../../../base/files/paths.js';
import { newJobId } from '../../../tracker/report/ids.js';
import type { Report, StepReport } from '../../../tracker/report/report.js';
import type { StepCall } from '../../job/conductor.js';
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
export class PipelineStep {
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

  summary(ended: boolean): StepReport {
    const { id, round, sources, reused } = this;
    const {
      state = ended ? 'KILLED' : 'RUNNING',
      startedAt,
      finishedAt,
      progress,
      counters = emptyByCounter(),
    } = this.report ?? ({} as Partial<Report>);
    return { id, name: this.call.step, round, state, startedAt, finishedAt, progress, sources, reused, counters };
  }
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

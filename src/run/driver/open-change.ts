import { usageError } from '../../base/errors/maptally-error.js';
import { phrase } from '../../base/text/phrase.js';
import type { JobDescription } from '../attempt/spec.js';
import type { Listing } from '../files/listing/list-inputs.js';
import { partsIn } from '../files/publishing/listed-parts.js';
import type { Committer } from '../files/publishing/output.js';
import type { OutputChange } from './output-change.js';
import type { LoadedJob } from './plan-step.js';
import type { RunContext } from './run-context.js';
import type { Workspace } from './workspace.js';

async function overwritingPartitions(
  { target }: Committer,
  job: JobDescription,
  workspace: Workspace,
): Promise<OutputChange> {
  if (!job.steps && !Object.values(job.outputFormats ?? {}).some(({ partitionBy }) => partitionBy))
    throw usageError(
      phrase`--overwrite-partitions needs a job whose output has partitions.`,
      phrase`Give its format partitionBy, or use --overwrite or --update.`,
    );
  const files = await workspace.systems.of(target);
  const parts = (await files.stat(target)) ? await partsIn(files, target) : [];
  const { Layouts } = await import('./append/layouts.js');
  const layouts = new Layouts(new Map(), { target, parts: parts.map(({ name }) => name) }, workspace);
  await layouts.admit(job);
  return {
    runs: [],
    declare: (...step) => layouts.declare(...step),
    stage: (made) => layouts.ofBatch(made).then(() => ({ files: [...made] })),
  };
}

/** Finds out what the output has already, and leaves in the listings only the files that the run has to do with. */
export async function openChange(
  { request, workspace, output }: Pick<RunContext, 'request' | 'workspace' | 'output'>,
  listings: Map<string, Listing>,
  loaded: () => Promise<LoadedJob>,
): Promise<Pick<RunContext, 'change' | 'appending' | 'updating'>> {
  const described = async (): Promise<JobDescription> => (await loaded()).description;
  switch (request.change) {
    case 'append': {
      const { Appending } = await import('./append/appending.js');
      const { allowCopies, params } = request;
      const appending = await Appending.open(output, workspace, { allowCopies, params, described, loaded });
      await appending.narrow(listings);
      return { change: appending, appending };
    }
    case 'update': {
      const { Updating } = await import('./update/updating.js');
      const updating = await Updating.open(output, listings, { request, workspace, loading: loaded });
      return { change: updating, updating };
    }
    case 'overwrite-partitions':
      return { change: await overwritingPartitions(output, await described(), workspace) };
    case undefined:
      return {};
  }
}

import type { KeptWork } from '../../../tracker/history/kept-work.js';
import { STDIN } from '../../files/listing/list-inputs.js';
import type { RunContext } from '../run-context.js';
import { Journal, newPlaces, type ResumeRequest } from './journal.js';

/** Undefined for what cannot be asked for again: standard input, Streaming, and a run that the history will not have. */
export function openJournal(
  { request, workspace, loaded, inputs, output, recorder, report }: Omit<RunContext, 'journal'>,
  resumed: KeptWork<ResumeRequest> | undefined,
): Journal | undefined {
  const { program, description } = loaded;
  if (program.kind !== 'job' || inputs.copies[STDIN] || recorder.problem) return undefined;
  const { settings, change, workers, params: given, ...options } = request;
  const declared = Object.assign(
    {},
    ...[description, ...Object.values(description.steps ?? {})].map(({ params }) => params),
  );
  const stored = recorder.storable(given, declared);
  const hiddenParams = Object.keys(given).filter((name) => stored[name] !== given[name]);
  const params = Object.fromEntries(Object.entries(given).filter(([name]) => !hiddenParams.includes(name)));
  const places =
    resumed?.request.places ?? newPlaces(settings.localFolder, output.target, description.steps && workspace.stepsHome);
  const kept: ResumeRequest = {
    ...{ name: report.name, target: output.target, file: program.file, cwd: process.cwd(), hiddenParams, places },
    options: { ...options, params, workers: request.engine === 'local' ? workers : undefined },
    folders: [...new Set(Object.values(places))],
  };
  return new Journal(workspace.id, kept, workspace.systems, resumed);
}

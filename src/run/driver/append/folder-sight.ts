import type { JobDescription } from '../../attempt/spec.js';
import { type CodeFacts, factsOfFunction } from '../../code/code-facts.js';
import { factsOf } from '../../modules/program.js';
import type { LoadedJob } from '../plan-step.js';

/** Whether the job can see the field of a folder such as `day=1`. Only then does that folder make a record another one. */
export type FolderSight = (field: string) => boolean;

/** Code with one of these can reach a field without naming it. */
const WAYS_TO_ALL = ['source', 'toObject', 'toArray'];

/** A Streaming command has its file's path. */
export const folderSightOf = ({ program, description }: LoadedJob): FolderSight =>
  program.kind === 'job' ? sightIn(factsOf(program), description) : () => true;

export function sightIn(facts: CodeFacts, description: JobDescription): FolderSight {
  const jobs = [description, ...Object.values(description.steps ?? {})];
  const takesWholeRecords = jobs.some(({ inputs, plainMaps = {} }) =>
    Object.entries(plainMaps).some(([input, map]) => {
      const { format } = inputs[input]!;
      const { onlyReadsRow, fieldsRead } = factsOfFunction(facts, map);
      return format !== 'lines' && !(format === 'csv' ? onlyReadsRow : fieldsRead);
    }),
  );
  if (takesWholeRecords || WAYS_TO_ALL.some((name) => facts.names.includes(name))) return () => true;
  const named = new Set([...facts.names, ...facts.texts].map((name) => name.toLowerCase()));
  return (field) => named.has(field.toLowerCase());
}

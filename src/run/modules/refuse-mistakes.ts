import { FailureError } from '../../tracker/report/failure.js';
import type { Role } from '../code/facts/roles.js';
import { type UnsharedState, unsharedStateIn } from '../code/facts/unshared-state.js';
import type { Uses } from '../code/uses.js';
import type { Compiled } from './compiled.js';

const SIDES: Record<Role['kind'], string> = {
  run: "the pipeline's run",
  map: 'the map side',
  reduce: 'the reduce side',
};

function wordingOf(name: string, { setter, reader }: UnsharedState): { message: string; advice: string } {
  const isOneJob = setter.definition === reader.definition;
  const sets = isOneJob || setter.kind === 'run' ? SIDES[setter.kind] : 'a step';
  const reads =
    isOneJob || reader.kind === 'run' ? SIDES[reader.kind] : setter.kind === 'run' ? 'a step' : 'another step';
  const hook = reader.kind === 'map' ? 'beforeMap' : 'beforeReduce';
  const ways = isOneJob
    ? `Set it in ${hook} too, or send it with emit.`
    : reader.kind === 'run'
      ? "Count it in the step, and read the step's counters in run."
      : `Pass it as step(NAME, { params }) and read ctx.params, or pass a step's result as a side file.`;
  return {
    message: `${name} is set by ${sets} and read by ${reads}, which runs in a process of its own and would never see the change.`,
    advice: ways,
  };
}

/** Refuses code that would run without an error, and give another result than its author can have meant. */
export function refuseMistakes(bundle: Compiled, uses: Uses): void {
  const found = unsharedStateIn(uses);
  if (!found) return;
  const { node } = found;
  const name = found.name.replace(node.name, () => bundle.nameAsWritten(node));
  throw new FailureError({ code: 'INVALID_JOB', ...wordingOf(name, found), source: bundle.sourceOf(node) });
}

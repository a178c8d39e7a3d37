/** Code that runs in a load of its own. Those of one job have the same `definition`. */
export interface Party {
  kind: 'run' | 'map' | 'reduce';
  definition: unknown;
  input?: string | undefined;
}

const SIDES: Record<Party['kind'], string> = {
  run: "the pipeline's run",
  map: 'the map side',
  reduce: 'the reduce side',
};
const APART = 'which runs in a process of its own and would never see the change.';

export function unsharedWording(
  name: string,
  { setter, reader }: { setter: Party; reader: Party },
  keeper?: 'module' | 'object',
): { message: string; advice: string } {
  const isOneJob = setter.definition === reader.definition;
  if (isOneJob && setter.kind === reader.kind)
    return {
      message: `${name} is set by the map of the input ${setter.input} and read by that of ${reader.input}, ${APART}`,
      advice: 'Emit from both inputs by the same key and join them in reduce, or pass the smaller one as a side file.',
    };
  const sets = isOneJob || setter.kind === 'run' ? SIDES[setter.kind] : 'a step';
  const reads =
    isOneJob || reader.kind === 'run' ? SIDES[reader.kind] : setter.kind === 'run' ? 'a step' : 'another step';
  const hook = reader.kind === 'map' ? 'beforeMap' : 'beforeReduce';
  const ways = isOneJob
    ? `Set it in ${hook} too, or send it with emit.`
    : reader.kind === 'run'
      ? "Count it in the step, and read the step's counters in run."
      : `Pass it as step(NAME, { params }) and read ctx.params, or pass a step's result as a side file.`;
  const place = reader.kind === 'run' ? 'run' : isOneJob ? hook : `the step's ${hook}`;
  if (!keeper) return { message: `${name} is set by ${sets} and read by ${reads}, ${APART}`, advice: ways };
  return {
    message: `What ${name} keeps${keeper === 'module' ? ' in its module' : ''} is set by ${sets} and read by ${reads}, ${APART}`,
    advice: `For a setting, do the same in ${place}, or at the top of the job's file. Pass on data with emit, params or a side file. If a call keeps nothing that the other side needs, write void before it.`,
  };
}

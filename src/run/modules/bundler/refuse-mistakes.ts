import type { Node } from 'estree';
import { FailureError } from '../../../tracker/report/failure.js';
import type { Failure } from '../../../tracker/report/report.js';
import { readBeforeLastTurn } from '../../code/facts/last-hooks.js';
import { packageStateIn } from '../../code/facts/package-state.js';
import type { Role } from '../../code/facts/roles.js';
import { type Unawaited, unawaitedIn } from '../../code/facts/unawaited.js';
import { type UnsharedState, unsharedStateIn } from '../../code/facts/unshared-state.js';
import type { Uses } from '../../code/uses.js';
import type { Compiled } from './compiled.js';
import { packageReader } from './package-source.js';

type Wording = Pick<Failure, 'message' | 'advice'>;

const SIDES: Record<Role['kind'], string> = {
  run: "the pipeline's run",
  map: 'the map side',
  reduce: 'the reduce side',
};

function wordingOf(name: string, { setter, reader }: UnsharedState, isInPackage = false): Wording {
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
  const place = reader.kind === 'run' ? 'run' : isOneJob ? hook : `the step's ${hook}`;
  if (isInPackage)
    return {
      message: `What ${name} keeps in its module is set by ${sets} and read by ${reads}, which runs in a process of its own and would never see the change.`,
      advice: `For a setting, do the same in ${place}, or at the top of the job's file. Pass on data with emit, params or a side file. If a call keeps nothing that the other side needs, write void before it.`,
    };
  return {
    message: `${name} is set by ${sets} and read by ${reads}, which runs in a process of its own and would never see the change.`,
    advice: ways,
  };
}

const UNAWAITED: Record<Unawaited['kind'], Wording> = {
  'promise as a value': {
    message: 'The promise of an async function is used as if it were its result.',
    advice: 'Put await before the call.',
  },
  'async test': {
    message: "An array's method is given an async function as its test, and would take every promise for true.",
    advice: 'Await each test in a for…of loop.',
  },
  'filled too late': {
    message: 'A variable is read before the async work that fills it has been awaited.',
    advice: 'Await that work first: use for…of or Promise.all in place of forEach.',
  },
};

const BEFORE_LAST_TURN: Wording = {
  message:
    'The last hook reads what an interval or a loop in the background works out from a queue, and would miss what is still in that queue.',
  advice: 'Do that work once more in the hook, and await it.',
};

/** Refuses code that would run without an error, and give another result than its author can have meant. */
export async function refuseMistakes(bundle: Compiled, uses: Uses): Promise<void> {
  const refusal = (wording: Wording, node: Node): FailureError =>
    new FailureError({ code: 'INVALID_JOB', ...wording, source: bundle.sourceOf(node) });
  const unawaited = unawaitedIn(uses);
  if (unawaited) throw refusal(UNAWAITED[unawaited.kind], unawaited.node);
  const early = readBeforeLastTurn(uses);
  if (early) throw refusal(BEFORE_LAST_TURN, early);
  const found = unsharedStateIn(uses);
  if (found) {
    const { node } = found;
    const name =
      node.type === 'Identifier' ? found.name.replace(node.name, () => bundle.nameAsWritten(node)) : found.name;
    throw refusal(wordingOf(name, found), node);
  }
  const kept = await packageStateIn(uses.syntax, packageReader());
  if (kept) throw refusal(wordingOf(kept.name, kept, true), kept.node);
}

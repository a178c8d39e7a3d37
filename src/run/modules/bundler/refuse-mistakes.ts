import type { Node } from 'estree';
import { FailureError } from '../../../tracker/report/failure.js';
import type { Failure } from '../../../tracker/report/report.js';
import { readBeforeLastTurn } from '../../code/facts/last-hooks.js';
import { misusedPackagePromiseIn, packageStateIn } from '../../code/facts/package-state.js';
import { type Clash, clashIn } from '../../code/facts/shared-calls.js';
import { type Unawaited, unawaitedIn } from '../../code/facts/unawaited.js';
import { unsharedStateIn } from '../../code/facts/unshared-state.js';
import type { Uses } from '../../code/uses.js';
import { unsharedWording } from '../state/wording.js';
import type { Compiled } from './compiled.js';
import { packageReader } from './package-source.js';

type Wording = Pick<Failure, 'message' | 'advice'>;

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
  dropped: {
    message: 'Async work changes an object or a variable, but the code goes on to use it without waiting.',
    advice:
      'Put await before the call, and use for…of or Promise.all in place of forEach. If the old value will do, write void before the call.',
  },
};

/** Each message follows the name of a variable. */
const CLASHES: Record<Clash['kind'], Wording> = {
  overwritten: {
    message:
      'is shared by the calls that concurrency runs side by side, and another call would change it while this one waits.',
    advice:
      'Keep the value in a variable inside the function. To add to a total, await first and add in a statement of its own.',
  },
  'half loaded': {
    message:
      'is set before the work that it stands for has ended, so the calls that concurrency runs beside this one would go on without that work.',
    advice: 'Do the work in beforeMap, or keep its promise and let every call await it.',
  },
  'out of order': {
    message: 'is changed after an await, so with concurrency the result would depend on which call ends first.',
    advice: 'Change it before the first await, or emit by key and decide in reduce.',
  },
  repeated: {
    message: 'is changed before an await that may throw, and retry would not take the change back.',
    advice: 'Change it after the last await, use a counter, or emit by key and decide in reduce.',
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
  const clash = clashIn(uses);
  if (clash?.node.type === 'Identifier') {
    const { message, advice } = CLASHES[clash.kind];
    throw refusal({ message: `${bundle.nameAsWritten(clash.node)} ${message}`, advice }, clash.node);
  }
  const found = unsharedStateIn(uses);
  if (found) {
    const { node } = found;
    const name =
      node.type === 'Identifier' ? found.name.replace(node.name, () => bundle.nameAsWritten(node)) : found.name;
    throw refusal(unsharedWording(name, found), node);
  }
  const codeOf = packageReader();
  const misused = await misusedPackagePromiseIn(uses, codeOf);
  if (misused) throw refusal(UNAWAITED['promise as a value'], misused);
  const kept = await packageStateIn(uses.syntax, codeOf);
  if (kept) throw refusal(unsharedWording(kept.name, kept, 'module'), kept.node);
}

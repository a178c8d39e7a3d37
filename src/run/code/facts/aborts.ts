import { Syntax } from '../syntax.js';
import { calledName } from '../values.js';

/** Whether a function calls a method named `abort`. It goes by the text alone, since the function may be in no file of a job's. */
export function callsAbort(text: string): boolean {
  const calls = Syntax.ofFunction(text)?.ofType('CallExpression') ?? [];
  return calls.some((call) => calledName(call) === 'abort');
}

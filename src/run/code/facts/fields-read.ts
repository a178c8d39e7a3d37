import type { FunctionNode } from '../syntax.js';
import type { Use, Uses } from '../uses.js';
import { ANY } from '../values.js';

/** A method gets the whole object that it is called on, and so does what every object inherits. */
function wholePartOf({ kind, path }: Use): string[] {
  const steps = kind === 'call' ? path.slice(0, -1) : path;
  const unnamed = steps.findIndex((step) => step === ANY || step in Object.prototype);
  return steps.slice(0, unnamed < 0 ? undefined : unnamed) as string[];
}

/** The paths to the parts of a value that its uses can see. Undefined if they may see all of it. */
export function fieldsSeen(uses: readonly Use[]): string[][] | undefined {
  const paths = uses.map(wholePartOf);
  if (paths.some((path) => path.length === 0)) return undefined;
  return [...new Map(paths.map((path) => [JSON.stringify(path), path])).values()];
}

/** Those of a function's first argument. */
export const fieldsRead = (fn: FunctionNode, uses: Uses): string[][] | undefined => fieldsSeen(uses.ofArgument(fn, 0));

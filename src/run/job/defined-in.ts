import { fileURLToPath } from 'node:url';

const stacks = new WeakMap<object, { stack?: string }>();

/** Notes who has called `define`, so that `testJob` can check that file as a run would. */
export function noteDefinition(definition: unknown, define: (...given: never[]) => unknown): void {
  if (typeof definition !== 'object' || !definition) return;
  const holder = {};
  Error.captureStackTrace(holder, define);
  stacks.set(definition, holder);
}

export function fileThatDefines(definition: object): string | undefined {
  const frame = String(stacks.get(definition)?.stack).split('\n')[1] ?? '';
  const place = /^\s*at (?:.*? \()?(.+):\d+:\d+\)?$/.exec(frame)?.[1];
  return place?.startsWith('file:') ? fileURLToPath(place) : place;
}

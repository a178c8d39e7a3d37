import type { OwnTimer } from './pending-work.js';

/** Leaves out the timers that abort something, which have no results. The parser is loaded only if there is one to ask about. */
export async function withoutDeadlines(timers: readonly OwnTimer[]): Promise<OwnTimer[]> {
  // A timer that fires meanwhile may forget its callback.
  const callbacks = timers.map(({ resource }) => resource._onTimeout);
  if (timers.length === 0) return [];
  const { callsAbort } = await import('../../code/facts/aborts.js');
  const aborting = new Set([...new Set(callbacks.map(String))].filter(callsAbort));
  return timers.filter((_, at) => callbacks[at]!.name !== 'bound abort' && !aborting.has(String(callbacks[at])));
}

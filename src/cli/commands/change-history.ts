import { setTimeout } from 'node:timers/promises';
import { MaptallyError, usageError } from '../../base/errors/maptally-error.js';
import { printable } from '../../base/text/printable.js';
import { plural, readableBytes } from '../../base/text/units.js';
import { KeptWork } from '../../tracker/history/kept-work.js';
import { removeClusterRejects, removeFromCluster } from '../../tracker/quarantine/cluster-quarantine.js';
import { acceptedText } from '../../tracker/report/story.js';
import { note, printLines } from '../output.js';
import { openHistory } from './open-history.js';

const DEFAULT_PRUNE = { olderThan: 30 * 86_400_000, keep: 10 };
const KILL_PATIENCE_MS = 60_000;
const KILL_POLL_MS = 50;

export async function accept(run: string): Promise<void> {
  const history = await openHistory();
  const report = history.resolve(run);
  history.accept(report);
  await history.shared?.push();
  return printLines([printable(acceptedText(report.partOf ? history.resolve(report.partOf) : report))]);
}

export async function kill(run: string): Promise<void> {
  const history = await openHistory();
  const { id, state } = history.resolve(run);
  if (state !== 'RUNNING') throw usageError(`${id} is not running: its state is ${state}.`);
  history.live(id).requestKill();
  const deadline = Date.now() + KILL_PATIENCE_MS;
  while (history.find(id)?.state === 'RUNNING' && Date.now() < deadline) await setTimeout(KILL_POLL_MS);
  const ended = history.find(id)?.state;
  if (ended === 'RUNNING')
    throw new MaptallyError('TIMED_OUT', `${id} has not answered; it will stop when its process wakes.`);
  history.live(id).clear();
  if (ended !== 'KILLED') throw new MaptallyError('KILLED', `${id} ended by itself first: its state is ${ended}.`);
  await printLines([`Killed job ${id}`]);
}

/** Unlike runs, all of it goes unless the flags narrow the choice. */
async function clearKeptWork(
  home: string,
  { name, olderThan = 0 }: { name?: string; olderThan?: number },
): Promise<void> {
  const chosen = KeptWork.all(home).filter(
    (work) => !work.runningAs && (name ?? work.request.name) === work.request.name && work.ageMs >= olderThan,
  );
  if (chosen.length === 0) return;
  const bytes = chosen.reduce((all, work) => all + work.bytes, 0);
  await removeFromCluster(chosen.flatMap(({ request }) => request.folders));
  for (const work of chosen) work.discard();
  note(`Removed ${readableBytes(bytes)} that was kept to resume ${plural(chosen.length, 'run')}.`);
}

export async function prune(flags: {
  olderThan?: number;
  keep?: number;
  name?: string;
  withBaseline?: boolean;
  dryRun?: boolean;
}): Promise<void> {
  const { olderThan, keep } = flags.olderThan === undefined && flags.keep === undefined ? DEFAULT_PRUNE : flags;
  const history = await openHistory();
  const rule = { before: olderThan === undefined ? undefined : Date.now() - olderThan, keep, name: flags.name };
  const ids = history.prunable({ ...rule, withBaseline: flags.withBaseline });
  const spared = history.prunable({ ...rule, withBaseline: true }).length - ids.length;
  if (spared > 0)
    note(
      `It keeps ${plural(spared, 'run')} that drift() compares with or that last succeeded; --with-baseline removes those too.`,
    );
  if (flags.dryRun) return printLines(ids.map(printable));
  await removeClusterRejects(history.rejectsFolders(ids));
  await history.shared?.remove(ids);
  history.remove(ids);
  await clearKeptWork(history.home, flags);
  return printLines([`Removed ${plural(ids.length, 'run')}; ${plural(history.count(), 'run')} left.`]);
}

import { messageOf } from '../../base/errors/maptally-error.js';
import { History } from '../../tracker/history/history.js';
import { homeUrl, type SharedHome } from '../../tracker/history/home.js';
import { note } from '../output.js';

/** Whoever may only read must still get an answer. */
export async function pushOrWarn(shared: SharedHome | undefined): Promise<void> {
  await shared
    ?.push()
    .catch((error: unknown) => note(`Warning: some changes are only on this machine. ${messageOf(error)}`));
}

/** The history as it stands now, wherever it lies. After a change, call `shared.push`. */
export async function openHistory(): Promise<History> {
  if (!homeUrl()) return new History();
  const shared = await (await import('../../run/driver/shared-home.js')).openSharedHome();
  await shared.pull();
  await pushOrWarn(shared);
  return new History(undefined, shared);
}

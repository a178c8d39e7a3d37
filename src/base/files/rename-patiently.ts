import { renameSync, statSync } from 'node:fs';
import { systemCode } from '../errors/maptally-error.js';

const HELD = ['EPERM', 'EACCES', 'EBUSY'];
const WAIT_MS = { first: 10, longest: 500, inAll: 30_000 };

/** Windows refuses a rename while a virus scanner or an indexer has the file open, or any file inside the folder. */
function isHeld(error: unknown, to: string): boolean {
  if (process.platform !== 'win32' || !HELD.includes(systemCode(error) ?? '')) return false;
  // It gives the same error if a folder is in the way, and that must not be waited out.
  return !statSync(to, { throwIfNoEntry: false })?.isDirectory();
}

export function renamePatiently(from: string, to: string): void {
  const deadline = performance.now() + WAIT_MS.inAll;
  for (let waitMs = WAIT_MS.first; ; waitMs = Math.min(2 * waitMs, WAIT_MS.longest)) {
    try {
      renameSync(from, to);
      return;
    } catch (error) {
      if (!isHeld(error, to) || performance.now() > deadline) throw error;
    }
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, waitMs);
  }
}

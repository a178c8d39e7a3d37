import { open, rm } from 'node:fs/promises';
import { writeFailure } from '../../../base/files/local-files.js';

/** What the engine does to its attempts' files while the next attempts run. */
export class DiskWork {
  readonly #pending = new Set<Promise<void>>();
  readonly #syncing = new Map<string, Promise<void>>();

  constructor(private readonly onError: (error: unknown) => void) {}

  /** Sends a file to the disk while tasks work, so that little is left to wait for at the end. */
  startWriteback(path: string): void {
    if (this.#syncing.has(path)) return;
    const sync = async (): Promise<void> => {
      const file = await open(path, 'r+').catch(() => undefined);
      // The system reports a failed write to one sync only, so this one's error must not be dropped.
      await file
        ?.datasync()
        .catch((error: unknown) => Promise.reject(writeFailure(error, path, 'output')))
        .finally(() => file.close());
    };
    this.#syncing.set(path, this.#track(sync().finally(() => this.#syncing.delete(path))));
  }

  /** What cannot be removed now goes with its folder when the run ends. */
  remove(paths: readonly string[], once: Promise<void> = Promise.resolve()): void {
    void this.#track(
      once.then(() => Promise.allSettled(paths.map((path) => rm(path, { recursive: true, force: true })))),
    );
  }

  /** Any error of a writeback has been told by then. */
  async written(): Promise<void> {
    await Promise.all(this.#syncing.values());
  }

  async settled(): Promise<void> {
    while (this.#pending.size > 0) await Promise.all(this.#pending);
  }

  #track(work: Promise<unknown>): Promise<void> {
    const tracked: Promise<void> = work.catch(this.onError).then(() => void this.#pending.delete(tracked));
    this.#pending.add(tracked);
    return tracked;
  }
}

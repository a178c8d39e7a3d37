import { existsSync, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { unescape as unescapeUrl } from 'node:querystring';
import { setTimeout } from 'node:timers/promises';
import type { JobProgram, ProgramSource } from '../../run/modules/program.js';
import { shortPath } from '../../tracker/console/failure-text.js';
import { toFailure } from '../../tracker/report/failure.js';
import { note } from '../output.js';

const POLL_MS = 100;

interface Trials {
  run(source: ProgramSource<JobProgram>): Promise<number>;
  kill(): void;
}

/** Asking works where the system's notices do not: on shared folders, and with editors that save by a rename. */
function versionOf(path: string): string {
  const found = statSync(path, { throwIfNoEntry: false });
  return found ? `${found.ino} ${found.size} ${found.mtimeMs}` : '';
}

async function ownFiles({ bundle, file, entry }: JobProgram): Promise<string[]> {
  const { sources } = JSON.parse(await readFile(`${bundle}.map`, 'utf8')) as { sources: string[] };
  return sources.map((path) => (entry ? path : resolve(dirname(file), unescapeUrl(path)))).filter(existsSync);
}

/** Tries a job, and again whenever one of its files changes, until the signal. A save ends a trial that still runs. */
export async function watched(
  source: ProgramSource<JobProgram>,
  trials: Trials,
  { sideFiles, signal }: { sideFiles: string[]; signal: AbortSignal },
): Promise<void> {
  const versions = new Map<string, string>();
  const follow = (paths: readonly string[]): void => {
    for (const path of paths) if (!versions.has(path)) versions.set(path, versionOf(path));
  };
  const build = async (...how: Parameters<typeof source.build>): ReturnType<typeof source.build> => {
    try {
      const built = await source.build(...how);
      follow(await ownFiles(built.program));
      return built;
    } catch (error) {
      follow([toFailure(error).source?.file ?? source.file]);
      throw error;
    }
  };
  follow([source.file, ...sideFiles]);
  while (!signal.aborted) {
    let changed: string | undefined;
    let failure: { error: unknown } | undefined;
    const trial = trials.run({ file: source.file, build }).then(
      () => changed || signal.aborted || note('Waiting for a change. Ctrl-C ends.'),
      (error: unknown) => {
        failure = { error };
      },
    );
    while (!changed && !failure && !signal.aborted) {
      await setTimeout(POLL_MS);
      changed = [...versions].find(([path, version]) => versionOf(path) !== version)?.[0];
    }
    trials.kill();
    await trial;
    if (failure) throw failure.error;
    for (const path of versions.keys()) versions.set(path, versionOf(path));
    if (changed) note(`\n== ${shortPath(changed)} has changed`);
  }
}

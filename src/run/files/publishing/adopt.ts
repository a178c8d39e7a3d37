import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { isUrl } from '../../../base/files/paths.js';
import type { FileSystems } from '../file-systems.js';
import type { OutputFile } from './output.js';

/** So many files pass through this machine's disk at a time, on their way from a cluster to somewhere else. */
const BATCH = 32;

export interface Adopted extends OutputFile {
  /** No other file has it. */
  id: string;
  /** Where it lies on this machine, once it is fetched. */
  localPath: string;
  fetch(): Promise<void>;
}

/** Gives files that were written elsewhere to a committer's `stage`, a few at a time. */
export async function adoptInBatches(
  files: readonly OutputFile[],
  { systems, scratch }: { systems: FileSystems; scratch: string },
  stage: (batch: readonly Adopted[]) => Promise<OutputFile[]>,
): Promise<OutputFile[]> {
  const stem = `adopted-${randomUUID()}`;
  const staged: OutputFile[] = [];
  for (let first = 0; first < files.length; first += BATCH) {
    const batch = files.slice(first, first + BATCH).map(({ path, name }, at): Adopted => {
      const localPath = isUrl(path) ? join(scratch, `adopted.${at}`) : path;
      const fetch = async (): Promise<void> => {
        if (isUrl(path)) await (await systems.of(path)).download(path, localPath);
      };
      return { path, name, id: `${stem}.${first + at}`, localPath, fetch };
    });
    staged.push(...(await stage(batch)));
    for (const { path, localPath } of batch) if (isUrl(path)) rmSync(localPath, { force: true });
  }
  return staged;
}

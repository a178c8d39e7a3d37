import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import { unreadableInput } from '../../../base/errors/maptally-error.js';
import { fewAtATime } from '../../../base/files/few-at-a-time.js';
import type { ObjectStore } from '../../../base/files/object-store.js';
import { childOf, isUrl, liesInside } from '../../../base/files/paths.js';
import { uploadWhole } from '../../../base/files/plain-files.js';
import { isOwnFile, PRIVATE_NAME } from '../../quarantine/quarantine.js';
import type { Report } from '../../report/report.js';
import { ownRejectsFolder } from '../home.js';

/** Rejects are sent just before their report, so after this long none will follow. */
const ORPHAN_AGE_MS = 86_400_000;

/** The quarantines in a bucket. Each is a copy of a run's own folder of rejects. */
export class BucketRejects {
  constructor(
    private readonly store: ObjectStore,
    private readonly url: string,
    private readonly home: string,
  ) {}

  async send(id: string): Promise<void> {
    const folder = ownRejectsFolder(this.home, id);
    const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];
    const files = names
      .filter((name) => isOwnFile(basename(name)))
      .map((name) => ({ localPath: join(folder, name), url: this.#urlOf(id, name), mark: id }));
    await uploadWhole(this.store, files);
  }

  async fetch({ id, partOf, rejects, privateFolder }: Report, what: 'rejects' | 'private report'): Promise<void> {
    const [folder, names] =
      what === 'rejects' ? [rejects?.folder, rejects?.files.map(({ name }) => name)] : [privateFolder, [PRIVATE_NAME]];
    if (!folder || isUrl(folder)) return;
    const own = ownRejectsFolder(this.home, partOf ?? id);
    const missing = names!.map((name) => join(folder, name)).filter((path) => !existsSync(path));
    await fewAtATime(missing, async (path) => {
      if (!liesInside(path, own)) {
        throw unreadableInput(
          `${id} kept its ${what} in ${folder}, and this machine lacks that.`,
          'What --rejects DIR gets is not sent to MAPTALLY_HOME. Use the machine that ran the job, or mount that folder.',
        );
      }
      const url = this.#urlOf(partOf ?? id, relative(own, path));
      // The reader says what is gone.
      if (await this.store.stat(url)) await this.#download(url, path);
    });
  }

  /** Removes those of these runs, and those whose run never got to store its report. */
  async remove(ids: ReadonlySet<string>, isStored: (id: string) => boolean): Promise<void> {
    await fewAtATime(await this.store.namesBelow(this.url), async (name) => {
      const [id, url] = [name.split('/')[0]!, childOf(this.url, name)];
      if (!isOwnFile(basename(name))) return;
      const isOld = async (): Promise<boolean> =>
        ((await this.store.stat(url))?.modifiedAt ?? 0) < Date.now() - ORPHAN_AGE_MS;
      if (ids.has(id) || (!isStored(id) && (await isOld()))) await this.store.delete(url);
    });
  }

  async #download(url: string, path: string): Promise<void> {
    const draft = `${path}.${randomUUID()}`;
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(draft, '', { mode: 0o600 });
    try {
      await this.store.download(url, draft);
      renameSync(draft, path);
    } finally {
      rmSync(draft, { force: true });
    }
  }

  #urlOf(id: string, name: string): string {
    return childOf(this.url, [id, ...name.split(sep)].join('/'));
  }
}

import { statSync } from 'node:fs';
import { isUrl } from '../../../base/files/paths.js';
import { RELEASE } from '../../../base/settings/release.js';
import { storableParams } from '../../../base/settings/secrets.js';
import { type Params, SETTINGS } from '../../../base/settings/settings.js';
import { digestIn } from '../../../tracker/history/digest.js';
import { homeFolder } from '../../../tracker/history/home.js';
import type { ListedFile } from '../../files/listing/list-inputs.js';
import type { LoadedJob } from '../plan-step.js';
import { keyOf } from './journal.js';

/** These say only how hard to try, and are what one changes to get past a failure. */
const EFFORT: string[] = [
  ...[SETTINGS.timeoutMs, SETTINGS.mapAttempts, SETTINGS.reduceAttempts, SETTINGS.localFolder],
  ...[SETTINGS.mapHeapMegabytes, SETTINGS.reduceHeapMegabytes, SETTINGS.speculateMaps, SETTINGS.speculateReduces],
].map(({ property }) => property);

/** Dates, the order of texts and what is loaded ahead depend on these, although no code is seen to read them. */
const SURROUNDINGS = /^(NODE_OPTIONS|TZ|LANG|LANGUAGE|LC_\w+)$/;

/** A program can set a file's time of writing, but not the time of its last change. */
export const versionOf = ({ path, version }: ListedFile): string =>
  isUrl(path) ? version : `${version} ${statSync(path, { throwIfNoEntry: false })?.ctimeMs}`;

export const versionsOf = (files: readonly ListedFile[]): string[][] =>
  files.map((file) => [file.path, versionOf(file)]);

/** Differs if the code, the parameters, the surroundings or a release differ. Work is reused only under the same one. */
export function fingerprintOf({ codeHash, program }: LoadedJob, params: Params, ...more: unknown[]): string {
  const stored = storableParams(params, { digest: (secret) => digestIn(homeFolder(), secret) });
  const decisive = Object.entries(stored).filter(([name]) => !EFFORT.includes(name));
  const code = program.kind === 'job' ? [codeHash, program.step, program.packages] : codeHash;
  const surroundings = Object.entries(process.env).filter(([name]) => SURROUNDINGS.test(name));
  return keyOf(RELEASE, process.version, code, surroundings.sort(), decisive.sort(), more);
}

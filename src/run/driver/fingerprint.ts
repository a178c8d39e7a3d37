import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { isUrl } from '../../base/files/paths.js';
import { RELEASE } from '../../base/settings/release.js';
import { storableParams } from '../../base/settings/secrets.js';
import type { Params } from '../../base/settings/settings.js';
import { digestIn } from '../../tracker/history/digest.js';
import { homeFolder } from '../../tracker/history/home.js';
import type { ListedFile } from '../files/listing/list-inputs.js';
import { factsOf, type Program } from '../modules/program.js';
import type { LoadedJob } from './plan-step.js';

// What decides whether earlier work is still good.

/** These say how to do the work, and are what one changes to get past a failure. What else they decide is in the plan. */
const SETTING = /^(mapred|mapreduce|yarn|dfs|fs|io|ipc|hadoop|maptally)\./;

/** Dates, the order of texts and what is loaded ahead depend on these, although no code is seen to read them. */
const SURROUNDINGS = /^(NODE_OPTIONS|TZ|LANG|LANGUAGE|LC_\w+)$/;

export const keyOf = (...parts: unknown[]): string => createHash('sha256').update(JSON.stringify(parts)).digest('hex');

/** The parameters on which a job's results can depend, in order. */
export const decisiveParams = (params: Params, program: Program): [name: string, value: string][] =>
  Object.entries(params)
    .filter(
      ([name]) =>
        !SETTING.test(name) || factsOf(program).texts.some((text) => text.length > 3 && name.startsWith(text)),
    )
    .sort();

/** A program can set a file's time of writing, but not the time of its last change. */
export const versionOf = ({ path, version }: ListedFile): string =>
  isUrl(path) ? version : `${version} ${statSync(path, { throwIfNoEntry: false })?.ctimeMs}`;

export const versionsOf = (files: readonly ListedFile[]): string[][] =>
  files.map((file) => [file.path, versionOf(file)]);

/** For `resume`. It differs if the code, the parameters, the surroundings or a release differ. Work is reused only under the same one. */
export function fingerprintOf({ codeHash, program }: LoadedJob, params: Params, ...more: unknown[]): string {
  const stored = storableParams(params, { digest: (secret) => digestIn(homeFolder(), secret) });
  const code = program.kind === 'job' ? [codeHash, program.step, program.packages] : codeHash;
  const surroundings = Object.entries(process.env).filter(([name]) => SURROUNDINGS.test(name));
  return keyOf(RELEASE, process.version, code, surroundings.sort(), decisiveParams(stored, program), more);
}

import type { StepReport } from './report.js';
import { stepLabel } from './steps.js';

// What a step reads of another lies in a temporary folder, which differs in every run and is gone when the run ends.
// Such a file is shown as (step clean)/part-m-00000. The folder's own name tells that, so that it holds for the paths in
// files of rejects too, which have the real ones.

/** How the name of a folder with the data between steps starts. Sixteen hexadecimal digits follow. */
export const STEPS_FOLDER_PREFIX = 'maptally-kept-';

/** Of the output of one step, inside that folder. */
export const stepFolderName = ({ name, round, id }: Pick<StepReport, 'name' | 'round' | 'id'>): string =>
  `${name}${round > 1 ? `.${round}` : ''}-${id}`;

const STEP_OUTPUT = String.raw`${STEPS_FOLDER_PREFIX}[\da-f]{16}[/\\]([^/\\.]+)(?:\.(\d+))?-job_\d+_\d+`;
/** The copy of standard input, which steps read in its place. */
const SPOOL = String.raw`maptally-[\da-f]{8}-\d+-\d*-[\da-f]{6}[/\\]stdin\b`;
const TEMPORARY = String.raw`[/\\](?:${STEP_OUTPUT}|${SPOOL})`;
const ROOT = String.raw`(?<![^\s"'(])(?:/|[A-Za-z]:\\|\w+://)`;

const IN_PATH = new RegExp(`^.*${TEMPORARY}`, 's');
/** A path can have spaces, so it is taken to reach back to the nearest root. */
const IN_SENTENCE = new RegExp(`${ROOT}(?:(?!${ROOT}).)*?${TEMPORARY}`, 'g');

const standIn = (_: string, name: string | undefined, round = '1'): string =>
  name === undefined ? '-' : `(step ${stepLabel({ name, round: Number(round) })})`;

const replaced = (text: string, pattern: RegExp): string =>
  text.includes('maptally-') ? text.replace(pattern, standIn) : text;

export const lastingPath = (path: string): string => replaced(path, IN_PATH);

export const withLastingPaths = (sentence: string): string => replaced(sentence, IN_SENTENCE);

/** Of a path as it is shown. */
export const isStepOutput = (path: string): boolean => path.startsWith('(step ');

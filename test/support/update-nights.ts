import { mkdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { parseExactJson } from '../../src/base/text/exact-json.js';
import { total, userCounters } from './project.js';

// One short history for the subjects of --update, on a file system that is too slow for random ones.

const rows = (...lines) => `id,day,n\n${lines.join('\n')}\n`;

/** The second night has a late file, a corrected one, one that is gone and one that is forgotten. */
export const NIGHTS = [
  {
    written: {
      'a/q.csv': rows('k1,d0,3', 'k2,d0,16', 'k3,d0,0', 'k4,d0,7'),
      'a/r.csv': rows('k1,d1,4', 'k5,d1,5'),
      'a/s.csv': rows('k9,d0,0'),
      'b/p.csv': rows('k1,d1,6', 'k2,d1,17', 'k6,d1,1'),
      'b/q.csv': rows('k2,d2,8', 'k7,d2,9'),
    },
  },
  {
    written: { 'a/p.csv': rows('k1,d1,11', 'k6,d3,18', 'k8,d3,0'), 'a/r.csv': rows('k1,d1,2', 'k5,d1,5', 'k2,d1,1') },
    gone: ['a/q.csv'],
    forgotten: ['b/q.csv'],
  },
];

export const recordsOf = ({ written }) => Object.values(written).join('').match(/^k/gm).length;

const RECORD_COUNTS = ['MAP_INPUT_RECORDS', 'MAP_OUTPUT_RECORDS', 'REDUCE_INPUT_GROUPS', 'REDUCE_OUTPUT_RECORDS'];

/** The lines of these files, apart from the numbers of the maps' parts. */
export const linesIn = (files) =>
  Object.entries(files)
    .filter(([name]) => /(^|\/)part-[^/]*$/.test(name))
    .flatMap(([name, text]) =>
      name.includes('part-r-')
        ? `${name} ${text}`
        : (text.match(/.+/g) ?? []).map((line) => `${dirname(name)} ${line}`),
    )
    .sort();

export const resultOf = (report, files) => ({
  error: report.error,
  lines: linesIn(files),
  counters: { ...userCounters(report), 'Shuffle Errors': undefined },
  records: RECORD_COUNTS.map((name) => total(report, name)),
});

export const inputsOf = (kind, folder) => (kind === 'join' ? ['-i', `a=${folder}/a`, '-i', `b=${folder}/b`] : [folder]);

/** Changes the input as a night says, and returns the flags that go with that. */
export async function deliver({ written, gone = [], forgotten = [] }, { write, remove, url }) {
  for (const [name, text] of Object.entries(written)) await write(`in/${name}`, text);
  for (const name of [...gone, ...forgotten]) await remove(`in/${name}`);
  return forgotten.flatMap((name) => ['--forget', url(`in/${name}`)]);
}

/** The result of one run on the local disk over all that the nights so far have taken in. */
export async function fullRun(folder, kind, { written, forgotten = [] }) {
  for (const name of ['all/a', 'all/b']) mkdirSync(folder.path(name), { recursive: true });
  for (const [name, text] of Object.entries(written)) folder.write(`all/${name}`, text);
  for (const name of forgotten) rmSync(folder.path('all', name));
  const { stdout } = await folder.cli(
    'run',
    'job.ts',
    ...inputsOf(kind, 'all'),
    '-o',
    'whole',
    '--overwrite',
    '--json',
  );
  const files = folder.partNames('whole').map((name) => [name, folder.read(`whole/${name}`)]);
  return resultOf(parseExactJson(stdout), Object.fromEntries(files));
}

import { cpSync, readFileSync } from 'node:fs';
import Libsql from 'libsql';
import { expect, test } from 'vitest';
import { jobFile, project } from './support/project.js';

// stored/ holds what each version of the formats wrote. Never change those files; add a folder for a new version.

function projectWith(version) {
  const folder = project({ 'job.ts': jobFile("name: 'Average claims by country', map() {}"), in: 'x\n'.repeat(11) });
  cpSync(new URL(`stored/${version}`, import.meta.url), folder.path('.home'), { recursive: true });
  const database = new Libsql(folder.path('.home/history.db'));
  database.exec(readFileSync(folder.path('.home/history.sql'), 'utf8'));
  return { ...folder, database };
}

test.each(['version-1', 'version-2'])(
  'history and rejects of %s open whole, wherever their folder is now',
  async (version) => {
    const { cli, run } = projectWith(version);
    expect((await cli('jobs')).stdout).toContain('30% of the records');
    expect(JSON.parse((await cli('show', 'last', '--json')).stdout)).toMatchObject({
      state: 'SUCCEEDED',
      counters: {
        Claims: { MISSING: { map: 2, reduce: 0, total: 2 } },
        'maptally.Ledger': { RECORDS_QUARANTINED: { map: 3, reduce: 0, total: 3 } },
      },
      samples: { Claims: { MISSING: [{ line: 4 }, { line: 7 }] } },
      checks: [{ passed: true }],
      tasks: [{ phase: 'map' }, { phase: 'reduce' }],
    });
    expect((await cli('rejects', 'last', '--raw', '--counter', 'NOT_A_NUMBER')).stdout).toBe(
      '"PATENT","GYEAR","COUNTRY","POSTATE","CLAIMS"\n9000008,1975,"US","NY",n/a\n',
    );
    expect((await run(['--check', 'drift(MAP_INPUT_RECORDS) == 10%'])).report.checks[0].passed).toBe(true);
  },
);

test('a run of version 1 gets the reduce side of its ledger, and keeps every digit and its place for drift', async () => {
  const { cli, database } = projectWith('version-1');
  database.exec(`UPDATE reports SET
    counters = json_set(counters, '$."org.apache.hadoop.mapreduce.TaskCounter".REDUCE_SKIPPED_RECORDS', json('{"map":0,"reduce":4,"total":4}'),
      '$.Claims.BIG', json('{"map":9223372036854775807,"reduce":0,"total":9223372036854775807}')),
    overview = json_set(overview, '$.checks[0].check', 'drift(RECORDS_READ) < 1%')`);
  expect((await cli('check', 'last', 'RECORDS_QUARANTINED == 7', 'Claims.BIG == 9223372036854775807')).status).toBe(0);
  expect((await cli('jobs')).stdout).toMatch(/ 10 +30% of the records, 57.1% of the values /);
  expect((await cli('prune', '--keep', '0')).stdout).toBe('Removed 0 runs; 1 run left.\n');
});

test('the private parts of a masked run of version 2 open', async () => {
  const { cli } = projectWith('version-2');
  expect((await cli('rejects', 'last:masked')).stdout).toMatch(/^Bad.ROWS \(\*{3}\) at .*: \*{3}\n$/);
  expect((await cli('rejects', 'last:masked', '--raw', '--json')).stdout).toContain('"reason":"of ann@a.org"');
  expect((await cli('show', 'last:masked', '--raw', '--logs')).stdout).toContain('ann@a.org');
});

test('a history of a newer version is refused and left alone', async () => {
  const { cli, database } = projectWith('version-1');
  database.exec('PRAGMA user_version = 999');
  expect(await cli('jobs')).toMatchObject({ status: 1, stderr: expect.stringContaining('A newer maptally') });
  expect(database.prepare('SELECT count(*) AS runs FROM runs').get().runs).toBe(1);
});

import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Libsql from 'libsql';
import { expect, onTestFinished, test } from 'vitest';
import { History } from './history.js';
import { WaitingWrites } from './waiting-writes.js';

const DEAD = { host: 'nowhere', pid: 1, startedAt: 1 };
const run = (state) => ({
  ...{ id: 'job_1_0001', name: 'load', state, final: state === 'SUCCEEDED', source: 'local', startedAt: 1 },
  ...{ counters: {}, samples: {}, checks: [], findings: [], warnings: [] },
});

function newHome() {
  const home = mkdtempSync(join(tmpdir(), 'history-'));
  onTestFinished(() => rmSync(home, { recursive: true }));
  return home;
}

test('a run that ends while another program reads the database joins the history afterwards', () => {
  const home = newHome();
  const history = new History(home);
  history.save(run('RUNNING'), DEAD);
  const reader = new Libsql(join(home, 'history.db'));
  reader.exec('BEGIN; SELECT * FROM runs');
  history.save(run('SUCCEEDED'));
  expect(readdirSync(join(home, 'waiting'))).toHaveLength(1);
  reader.exec('COMMIT');
  expect(new History(home).resolve('last')).toMatchObject({ state: 'SUCCEEDED' });
  expect(readdirSync(join(home, 'waiting'))).toEqual([]);
});

test('a start that has waited does not undo the end of its run', () => {
  const home = newHome();
  new History(home).save(run('SUCCEEDED'));
  new WaitingWrites(home).add({ report: run('RUNNING'), owner: DEAD });
  expect(new History(home).resolve('last')).toMatchObject({ state: 'SUCCEEDED' });
});

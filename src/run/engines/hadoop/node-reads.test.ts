import { expect, onTestFinished, test, vi } from 'vitest';
import { project } from '../../../../test/support/project.js';
import { assertNothingMissed, forDriver } from './node-reads.js';

const onNode = (read) => () => assertNothingMissed(forDriver([{ state: 'missing', ...read }], '/container/root'));

test('a package may miss what tells of its surroundings, but no other variable that is set here', () => {
  for (const name of ['RATE', 'TERM']) vi.stubEnv(name, '2');
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(onNode({ kind: 'variable', name: 'RATE', byPackage: true })).toThrow('variable RATE, which is set here');
  expect(onNode({ kind: 'variable', name: 'TERM', byPackage: true })).not.toThrow();
  expect(onNode({ kind: 'variable', name: 'SET_NOWHERE', byPackage: true })).not.toThrow();
});

test('a job may not miss a file that is here under the same absolute path, unless the node has got it since', () => {
  const folder = project({});
  const look = () => forDriver([{ kind: 'presence', name: folder.path('rates'), state: 'missing' }], '/container/root');
  const lacked = look();
  expect(() => assertNothingMissed(lacked)).not.toThrow();
  folder.write('rates', '');
  expect(() => assertNothingMissed(lacked)).toThrow('does not find on the cluster what is here');
  expect(() => assertNothingMissed(look())).not.toThrow();
});

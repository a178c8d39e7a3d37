import { execSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { mockHdfs } from '../../../../test/support/mock-hdfs.js';
import { LOCAL_DISK } from '../../../base/files/local-file-system.js';
import { WebHdfs } from '../../../hadoop/webhdfs/webhdfs.js';
import { inheritAccess } from './access.js';

/** The modes and groups of the new folder and its part, for a user who is in the groups `mine` and `team`. */
async function inherited(
  old: Record<string, [number, string]>,
  lists: Record<string, string[]> = {},
): Promise<string[]> {
  const given = { ...old, new: [0o755, 'mine'], 'new/part-0': [0o644, 'mine'] };
  const entries = Object.entries(given).map(([path, [mode, group]]) => ({
    path,
    name: path.slice(4),
    kind: path.includes('/') ? 'file' : 'folder',
    access: { mode, group, owner: path.startsWith('new') ? 'me' : 'other' },
  }));
  const at = (path: string) => entries.find((entry) => entry.path === path);
  const copy = (entry) => ({ ...entry, access: { ...entry.access } });
  const control = {
    list: async (path) =>
      entries
        .filter((entry) => entry.path.startsWith(`${path}/`))
        .map((entry) => ({ name: entry.name, entry: () => copy(entry) })),
    accessListsOf: async (some) => some.map(({ path }) => lists[path] ?? []),
    setAccessList: () => Promise.reject(new Error('not supported')),
    setMode: async (path, mode) => Object.assign(at(path).access, { mode }),
    async setOwner(path, owner, group) {
      if (owner !== undefined || !['mine', 'team'].includes(group)) throw new Error('not permitted');
      at(path).access.group = group;
    },
  };
  await inheritAccess(control, { fresh: copy(at('new')), old: copy(at('old')) });
  return ['new', 'new/part-0'].map((path) => `${at(path).access.mode.toString(8)} ${at(path).access.group}`);
}

test('the group is kept even if the owner cannot be', async () => {
  expect(await inherited({ old: [0o2770, 'team'], 'old/part-0': [0o660, 'team'] })).toEqual(['2770 team', '660 team']);
});

test("a group that cannot be kept leaves its rights to nobody else, and its ban to nobody's gain", async () => {
  expect(await inherited({ old: [0o2750, 'hr'], 'old/part-0': [0o604, 'hr'] })).toEqual(['700 mine', '600 mine']);
});

test('a part gets only what every old part allowed', async () => {
  const old = { old: [0o755, 'mine'], 'old/part-0': [0o664, 'team'] };
  expect(await inherited({ ...old, 'old/part-1': [0o640, 'team'] })).toEqual(['755 mine', '640 team']);
  expect(await inherited({ ...old, 'old/part-1': [0o640, 'mine'] })).toEqual(['755 mine', '600 team']);
});

test('an empty folder that hands down its group does so to the parts', async () => {
  expect(await inherited({ old: [0o2750, 'team'] })).toEqual(['2750 team', '644 team']);
});

test('where an access list cannot be kept, only the owner is let in', async () => {
  const [old, list] = [{ old: [0o755, 'mine'] }, ['user:eve:---', 'group::r-x']];
  expect(await inherited(old, { old: list, new: list })).toEqual(['755 mine', '644 mine']);
  expect(await inherited(old, { old: list })).toEqual(['700 mine', '644 mine']);
  expect(await inherited({ old: [0o755, 'hr'] }, { old: list, new: list })).toEqual(['700 mine', '644 mine']);
  const parts = { ...old, 'old/part-0': [0o644, 'mine'], 'old/part-1': [0o644, 'mine'] };
  expect(await inherited(parts, { 'old/part-1': list })).toEqual(['755 mine', '600 mine']);
});

describe.skipIf(spawnSync('setfacl', ['--version']).status !== 0)('on the local disk', () => {
  /** Sets up `old` with a script, stages `new` beside it, and gives the lists of both. */
  async function replaced(script: string) {
    const cwd = mkdtempSync(join(tmpdir(), 'access-'));
    onTestFinished(() => rmSync(cwd, { recursive: true }));
    const sh = (commands: string): string => execSync(commands, { cwd, encoding: 'utf8' });
    const make = (name: string): string => `mkdir -p ${name}/a=1; touch ${name}/a=1/part-0 ${name}/a=1/part-1`;
    sh(`${make('old')}; ${script}; ${make('new')}`);
    const [fresh, old] = await Promise.all(['new', 'old'].map((name) => LOCAL_DISK.stat(join(cwd, name))));
    await inheritAccess(LOCAL_DISK, { fresh, old });
    const listsIn = (name: string): string => sh(`cd ${name}; getfacl -n . a=1 a=1/*`);
    return { fresh: listsIn('new'), old: listsIn('old') };
  }

  test.each([
    ['a ban', 'setfacl -R -m u:4321:--- old'],
    ['a grant past the group', 'chmod -R go= old; setfacl -R -m u:4321:rX old; setfacl -d -m g:4321:r old'],
    ['a narrow mask', 'setfacl -R -m u:4321:rwX,m::r old'],
    ['its freedom from the default list of the folder above', 'setfacl -d -m u:4321:rwx .'],
    ['a list that is not that default', 'setfacl -d -m u:4321:rwx .; setfacl -R -m u:1234:rX old'],
  ])('an output keeps %s', async (_, script) => {
    const { fresh, old } = await replaced(script);
    expect(fresh).toBe(old);
  });
});

test('an output on HDFS keeps its lists', async () => {
  const hdfs = await mockHdfs();
  for (const name of ['old/part-0', 'new/part-0']) hdfs.write(name, '');
  const entries = ['user:eve:---', 'group::r-x', 'default:user:eve:---'];
  hdfs.intercept = ({ op, path, response, perform }) => {
    if (path === '/old' && op === 'GETACLSTATUS') return response.end(JSON.stringify({ AclStatus: { entries } }));
    if (path !== '/old' || op !== 'GETFILESTATUS') return false;
    return response.end(JSON.stringify({ FileStatus: { ...perform().FileStatus, aclBit: true } }));
  };
  const files = new WebHdfs();
  await inheritAccess(files, { fresh: await files.stat(hdfs.url('new')), old: await files.stat(hdfs.url('old')) });
  const changes = hdfs.calls.filter(({ op }) => !/^(GET|LIST)/.test(op));
  expect(
    changes.map(({ op, path, query }) => ({ op, path, to: query.get('aclspec') ?? query.get('permission') })),
  ).toEqual([
    { op: 'REMOVEACL', path: '/new', to: null },
    { op: 'MODIFYACLENTRIES', path: '/new', to: entries.join() },
    { op: 'SETPERMISSION', path: '/new', to: '755' },
  ]);
});

import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readAccessLists } from './local-access-lists.js';

test.each([
  ['darwin', 'ls', '-rw-r--r--@ 1 me staff 0 $2', ' 0: user:eve inherited deny read', ' 0: user:eve deny read'],
  ['win32', 'icacls', '$1 HOST\\me:(I)(F)', '     HOST\\eve:(I)(N)', '  HOST\\eve:(N)'],
])('on %s, lists that differ are refused, since none can be set', (platform, command, top, inherited, own) => {
  const folder = mkdtempSync(join(tmpdir(), 'lists-'));
  const script = `printf '%s\\n' "${top}"; case "$*" in *inherited) printf '%s\\n' '${inherited}';; *own) printf '%s\\n' '${own}';; esac`;
  writeFileSync(join(folder, command), `#!/bin/sh\n${script}\n`, { mode: 0o700 });
  vi.stubEnv('PATH', folder);
  const spy = vi.spyOn(process, 'platform', 'get').mockReturnValue(platform);
  onTestFinished(() => {
    spy.mockRestore();
    vi.unstubAllEnvs();
    rmSync(folder, { recursive: true });
  });
  const read = (...paths: string[]) => readAccessLists(paths.map((path) => ({ path })));
  expect(read('/a/plain', '/b/plain')).toEqual([[], []]);
  expect(read('/a/own', '/b/inherited')).toEqual([[], []]);
  expect(() => read('/a/own', '/b/plain')).toThrow('new parts would not get');
});

test.runIf(process.platform === 'linux')('lists that cannot be seen are not taken to be absent', () => {
  const folder = mkdtempSync(join(tmpdir(), 'lists-'));
  writeFileSync(join(folder, 'ls'), '#!/bin/sh\nexit 1\n', { mode: 0o700 });
  vi.stubEnv('PATH', folder);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(folder, { recursive: true });
  });
  expect(() => readAccessLists([{ path: folder }])).toThrow('cannot be seen');
  vi.stubEnv('MAPTALLY_NO_ACLS', '1');
  expect(readAccessLists([{ path: folder }])).toEqual([[]]);
});

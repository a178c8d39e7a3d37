import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LOCAL_DISK, pointTo } from './local-file-system.js';

vi.mock('node:fs', async (original) => {
  const real = await original<typeof fs>();
  return { ...real, renameSync: vi.fn(real.renameSync), symlinkSync: vi.fn(real.symlinkSync) };
});

const refuse = (code: string) => () => {
  throw Object.assign(new Error(code), { code });
};

/** A folder that holds the file `a`, on a system that calls itself `platform`. */
function folderOn(platform: string): (name: string) => string {
  const folder = fs.mkdtempSync(join(tmpdir(), 'windows-'));
  fs.writeFileSync(join(folder, 'a'), 'text');
  const own = process.platform;
  Object.defineProperty(process, 'platform', { value: platform });
  onTestFinished(() => {
    Object.defineProperty(process, 'platform', { value: own });
    fs.rmSync(folder, { recursive: true });
  });
  return (name) => join(folder, name);
}

test('a rename waits for a program that holds the file', async () => {
  const path = folderOn('win32');
  vi.mocked(fs.renameSync).mockImplementationOnce(refuse('EPERM')).mockImplementationOnce(refuse('EBUSY'));
  await LOCAL_DISK.rename(path('a'), path('b'));
  expect(fs.readdirSync(path('.'))).toEqual(['b']);
});

test.each([
  { platform: 'win32', to: '.' },
  { platform: 'linux', to: 'b' },
])('it does not wait for a refusal that will last: %o', async ({ platform, to }) => {
  const path = folderOn(platform);
  vi.mocked(fs.renameSync).mockImplementationOnce(refuse('EPERM'));
  await expect(LOCAL_DISK.rename(path('a'), path(to))).rejects.toMatchObject({ cause: { code: 'EPERM' } });
});

test('a file is reached without the right to make symbolic links', () => {
  const path = folderOn('win32');
  vi.mocked(fs.symlinkSync).mockImplementationOnce(refuse('EPERM'));
  pointTo(path('a'), path('b'));
  expect(fs.readFileSync(path('b'), 'utf8')).toBe('text');
});

import { expect, test } from 'vitest';
import { NODE_VERSIONS, WRONG_NODE_STATUS } from '../../../base/settings/node-version.js';
import { encodeFrame } from '../../../hadoop/client/frame.js';
import { readNote, tellsOfOutage } from './attempt-note.js';

const errorOf = (status: number, output: string) => readNote(encodeFrame(['', status, '', '', output, '', 0])).error;

test.each(['GLIBC_2.28', 'GLIBCXX_3.4.21', 'CXXABI_1.3.9'])('a Node.js that needs %s is not tried again', (version) => {
  const error = errorOf(1, `node: /lib64/libc.so.6: version \`${version}' not found (required by node)\n`);
  expect(error).toMatchObject({ code: 'NO_NODE', message: expect.stringContaining(version) });
});

test('a Node.js of the wrong version is named', () => {
  const error = errorOf(WRONG_NODE_STATUS, `maptally needs ${NODE_VERSIONS}, but /bin/node is 22.11.0.\n`);
  expect(error).toMatchObject({ code: 'NO_NODE', message: expect.stringContaining('/bin/node is 22.11.0') });
});

test("a job's own exit with the loader's status is the job's fault", () => {
  expect(errorOf(1, 'GLIBC_2.28 is my favourite\n')?.code).toBe('WORKER_DIED');
});

test('a daemon that is out of reach is told from a fault of the container', () => {
  expect(
    tellsOfOutage('Call From a/10.0.0.1 to b:8020 failed on connection exception: java.net.ConnectException'),
  ).toBe(true);
  expect(tellsOfOutage('Cannot create file /a. Name node is in safe mode.')).toBe(true);
  expect(tellsOfOutage("Container is running 4096B beyond the 'PHYSICAL' memory limit.")).toBe(false);
});

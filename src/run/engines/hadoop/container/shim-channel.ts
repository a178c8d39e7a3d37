import { readSync, writeSync } from 'node:fs';
import { MaptallyError } from '../../../../base/errors/maptally-error.js';
import type { FileTransfer } from '../../../../base/files/file-system.js';
import { decodeFrame, encodeFrame, type Field, LENGTH_BYTES } from '../../../../hadoop/client/frame.js';

// The pipes to NodeTask.java. All calls block, since a busy task never lets the event loop turn.

const FROM_JAVA = 3;
const TO_JAVA = 4;

type Message =
  | [verb: 'progress', share: number, status: string | undefined]
  /** A group, a name and a value for each. */
  | [verb: 'counters', ...Field[]]
  | [verb: 'span', start: number]
  | [verb: 'log', text: string, shown: string]
  /** `problem` is empty if the attempt has succeeded. */
  | [verb: 'ended', outcome: string, problem: string];

type Request =
  | [verb: 'read', url: string, position: number, length: number]
  | [verb: 'save', url: string, content: string]
  | [verb: 'upload', localPath: string, url: string, access: 'private' | 'shared']
  | [verb: 'shuffle', sortedPath: string, rank: number, ...segmentEnds: number[]];

function fill(bytes: Buffer, from: number): Buffer {
  for (let filled = from; filled < bytes.length; ) {
    const length = readSync(FROM_JAVA, bytes, filled, bytes.length - filled, null);
    // The JVM has ended, and nobody is left to tell.
    if (length === 0) process.exit();
    filled += length;
  }
  return bytes;
}

export function receive(): Buffer[] {
  const length = fill(Buffer.allocUnsafe(LENGTH_BYTES), 0).readInt32BE();
  return decodeFrame(fill(Buffer.allocUnsafe(LENGTH_BYTES + length), LENGTH_BYTES));
}

export function send(message: Message | Request): void {
  const frame = encodeFrame(message);
  for (let sent = 0; sent < frame.length; ) sent += writeSync(TO_JAVA, frame, sent);
}

/** `purpose` finishes the sentence "Cannot …" if the request fails. */
export function request(purpose: string, message: Request): Buffer {
  send(message);
  const [status, content] = receive();
  if (String(status) === 'ok') return content!;
  throw new MaptallyError('IO_FAILED', `Cannot ${purpose}: ${content}.`);
}

export const THROUGH_SHIM: FileTransfer = {
  open: (url) => ({
    read: (target, position) => request(`read ${url}`, ['read', url, position, target.length]).copy(target),
    close() {},
  }),
  upload: async (path, url, access) => void request(`write ${url}`, ['upload', path, url, access ?? 'shared']),
};

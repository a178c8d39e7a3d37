import { randomBytes, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { MaptallyError, messageOf } from '../../../base/errors/maptally-error.js';
import type { ObjectStore } from '../../../base/files/object-store.js';
import { childOf } from '../../../base/files/paths.js';
import { keyFileIn } from '../digest.js';

const VERSION = 1;
const KEY_BYTES = 32;

const unavailable = (problem: string, advice: string): MaptallyError =>
  new MaptallyError('HISTORY_UNAVAILABLE', problem, { advice });

function parsed(text: string): { version?: number; key?: unknown } {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    return {};
  }
}

/** The digest key of a home, which is made if need be. `mustWrite` also proves that the home can be written. */
export async function keyOfHome(store: ObjectStore, home: string, mustWrite: boolean): Promise<Buffer> {
  const url = childOf(home, 'home.json');
  const found = await store.load(url);
  // Of several machines that start together, the first write wins.
  if (!found)
    await store.saveIf(
      url,
      JSON.stringify({ version: VERSION, key: randomBytes(KEY_BYTES).toString('hex') }),
      undefined,
    );
  const { text = '' } = found ?? (await store.load(url)) ?? {};
  const { version = 0, key } = parsed(text);
  if (version > VERSION)
    throw unavailable(
      `A newer maptally wrote the history in ${home}.`,
      'Upgrade, or set MAPTALLY_HOME to another path.',
    );
  const bytes = Buffer.from(String(key), 'hex');
  if (version !== VERSION || bytes.length !== KEY_BYTES)
    throw unavailable(`${url} is damaged, or is not maptally's.`, 'Put it back, or set MAPTALLY_HOME to another path.');
  if ((mustWrite || !found) && (await store.saveIf(url, text, undefined))) {
    throw unavailable(
      `The server of ${home} does not honour conditional writes, so machines could not agree on one key.`,
      'Set MAPTALLY_HOME to a folder, or use a server that honours If-None-Match on PUT.',
    );
  }
  return bytes;
}

export function installKey(folder: string, key: Buffer): void {
  const path = keyFileIn(folder);
  try {
    if (existsSync(path) && readFileSync(path).equals(key)) return;
    const draft = `${path}.${randomUUID()}`;
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(draft, key, { mode: 0o600 });
    renameSync(draft, path);
  } catch (error) {
    throw unavailable(
      `A history on S3 needs a local copy, and ${folder} cannot be written: ${messageOf(error)}.`,
      'Set XDG_STATE_HOME or HOME to a folder that can be written. It need not last.',
    );
  }
}

import { createHmac, randomBytes } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { HIDDEN } from '../../base/text/phrase.js';
import { homeFolder } from './home.js';

let passingKey: Buffer | undefined;

export const keyFileIn = (home: string): string => join(home, 'digest.key');

/** The key lies beside the database and not in it, so that no report or copy of the database lets anyone guess. */
function keyOf(home: string): Buffer {
  const path = keyFileIn(home);
  if (existsSync(path)) return readFileSync(path);
  const draft = `${path}.${process.pid}`;
  mkdirSync(home, { recursive: true, mode: 0o700 });
  writeFileSync(draft, randomBytes(32), { mode: 0o600 });
  try {
    // Of several runs that start together, the first link wins, and it is whole.
    linkSync(draft, path);
  } catch (error) {
    if (!existsSync(path)) throw error;
  } finally {
    rmSync(draft);
  }
  return readFileSync(path);
}

/** Gives what the history stores in place of a private text. It is the same for the same text, in this history only. */
export function digesterIn(home = homeFolder()): (text: string) => string {
  let key: Buffer | undefined;
  return (text) => {
    try {
      key ??= keyOf(home);
    } catch {
      // A history that cannot be written has no run to compare with, but different texts must still differ.
      passingKey ??= randomBytes(32);
      key = passingKey;
    }
    return `${HIDDEN}${createHmac('sha256', key).update(text).digest('hex').slice(0, 12)}`;
  };
}

export const digestIn = (home: string, secret: string): string => digesterIn(home)(secret);

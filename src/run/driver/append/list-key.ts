import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { usageError } from '../../../base/errors/maptally-error.js';
import { childOf } from '../../../base/files/paths.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import { nameInBatch } from '../../files/publishing/listed-parts.js';
import type { Committer, OutputFile } from '../../files/publishing/output.js';
import type { Workspace } from '../workspace.js';

// Whoever can tell that a file was taken in can confirm a guess of its records. So where those are private, the lists
// of files are encrypted, with a key that the output's readers lack. Stored outputs depend on this: see docs/storage.md.

const VARIABLE = 'MAPTALLY_APPEND_KEY';
const KEY_FILE = 'key';
const LEAST_CHARACTERS = 32;
const [NONCE_BYTES, TAG_BYTES] = [12, 16];
export const SEAL_BYTES = NONCE_BYTES + TAG_BYTES;

type Place = Pick<Workspace, 'systems' | 'scratch'>;

const cipherKeyOf = (key: string): Buffer => Buffer.from(hkdfSync('sha256', key, '', 'maptally batches', 32));

export function seal(content: string | Buffer, key: string): Buffer {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv('aes-256-gcm', cipherKeyOf(key), nonce);
  return Buffer.concat([nonce, cipher.update(content), cipher.final(), cipher.getAuthTag()]);
}

/** Undefined if the key is another, or the content is damaged. */
export function unseal(sealed: string | Buffer, key: string): Buffer | undefined {
  const bytes = typeof sealed === 'string' ? Buffer.from(sealed, 'base64') : sealed;
  try {
    const cipher = createDecipheriv('aes-256-gcm', cipherKeyOf(key), bytes.subarray(0, NONCE_BYTES));
    cipher.setAuthTag(bytes.subarray(-TAG_BYTES));
    return Buffer.concat([cipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)), cipher.final()]);
  } catch {
    return undefined;
  }
}

function givenKey(): string | undefined {
  const key = process.env[VARIABLE]?.trim();
  if (!key || key.length >= LEAST_CHARACTERS) return key || undefined;
  throw usageError(
    phrase`${plain(VARIABLE)} has fewer than ${plain(LEAST_CHARACTERS)} characters, so it could be guessed.`,
    phrase`Make one with: openssl rand -hex 32`,
  );
}

/** The key of an output, which opens the first of its lists that is sealed. */
export async function findKey(target: string, first: { batch: number; sealed: string }, place: Place): Promise<string> {
  const given = givenKey();
  if (given && unseal(first.sealed, given) !== undefined) return given;
  const [path, copy] = [childOf(target, nameInBatch(first.batch, KEY_FILE)), join(place.scratch, 'found-key')];
  const files = await place.systems.of(target);
  const isKept = (await files.stat(path)) !== undefined;
  const [download] = await Promise.allSettled([files.download(path, copy)]);
  const kept = download.status === 'fulfilled' ? readFileSync(copy, 'utf8').trim() : undefined;
  rmSync(copy, { force: true });
  if (kept !== undefined) return kept;
  throw usageError(
    phrase`The list of the files that ${plain(target)} has taken in is encrypted, and this run lacks its key.`,
    isKept
      ? phrase`Run as the user who can read ${plain(path)}, or set ${plain(VARIABLE)} to the content of that file.`
      : phrase`Set ${plain(VARIABLE)} as it was set for the earlier runs.`,
  );
}

/** The key for an output's first sealed list. Unless it was given, it is published in a file that only its owner can read. */
export async function newKey(
  output: Committer,
  batch: number,
  place: Place,
): Promise<{ key: string; staged: OutputFile[] }> {
  const given = givenKey();
  if (given) return { key: given, staged: [] };
  if (output.makePrivate) {
    const [key, path] = [randomBytes(32).toString('hex'), join(place.scratch, 'new-key')];
    writeFileSync(path, `${key}\n`, { mode: 0o600 });
    const staged = await output.adopt([{ path, name: nameInBatch(batch, KEY_FILE) }], place.systems);
    rmSync(path);
    if (await output.makePrivate(staged[0]!)) return { key, staged };
  }
  throw usageError(
    phrase`The job has a mask, or an input's path has a hidden -D value, so the list of files in ${plain(output.target)} must be encrypted. No key can be kept from the output's readers there.`,
    phrase`Set ${plain(VARIABLE)} to a secret such as "openssl rand -hex 32" makes, for this run and all later ones.`,
  );
}

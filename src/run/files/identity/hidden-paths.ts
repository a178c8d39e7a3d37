import { scryptSync } from 'node:crypto';
import { unescape as decodePercents } from 'node:querystring';
import type { FileSource } from '../../../base/files/file-system.js';
import type { SecretRemover } from '../../../base/settings/secret-forms.js';
import { HIDDEN } from '../../../base/text/phrase.js';
import type { Sighting } from './sighting.js';

// Whoever can read an output can read its lists of batches, so those have a digest for each private value in a path.
// Any machine must know the path again, so there can be no secret key. Each guess is slow instead, and tells of one output only.
// Stored outputs depend on this: see docs/storage.md.

const SEGMENT = /[^/\\]+/g;
const FOLDER = /(?<=^|[/\\])([^/\\=]+)=([^/\\]+)(?=[/\\])/g;
const DIGEST = /\*{3}[a-p]{32}/;
/** About 2 ms, which every run pays for each hidden value of its input. */
const COST = { N: 1024, r: 8, p: 1 };

export interface PathPrivacy {
  hidesField(name: string): boolean;
  removeSecrets: SecretRemover | undefined;
}

const changed = (
  { path, relative }: Sighting,
  change: (path: string) => string,
): Pick<Sighting, 'path' | 'relative'> => ({
  path: change(path),
  relative: relative && change(relative),
});

/** What may stand in a name where a stored one has a digest between these two texts. */
function* valuesBetween(name: string, before: string, after: string): Generator<string> {
  if (!name.startsWith(before)) return;
  for (let end = before.length + 1; end <= name.length; end++)
    if (name[end] === after[0]) yield name.slice(before.length, end);
}

/** Hides the values of masked folders and of hidden parameters in the paths of one output's lists, and finds them again. */
export class HiddenPaths {
  readonly #digests = new Map<string, string>();
  readonly #values = new Map<string, string>();

  constructor(private readonly salt: string) {}

  hide<S extends Sighting>(sighting: S, { hidesField, removeSecrets }: PathPrivacy): S {
    const hidden = (value: string): string => value.replace(SEGMENT, (name) => this.#hideName(name));
    const hide = (path: string): string =>
      (removeSecrets?.(path, hidden) ?? path).replace(FOLDER, (folder, name, value) =>
        hidesField(decodePercents(this.#revealed(name))) ? `${name}=${this.#digestOf(this.#revealed(value))}` : folder,
      );
    return { ...sighting, ...changed(sighting, hide) };
  }

  /** Puts back the values that these paths have. Any other differs from all of theirs, as its digest does. */
  reveal(sightings: readonly Sighting[], paths: readonly string[]): void {
    const hidden = sightings.filter(({ path, relative }) => DIGEST.test(`${path} ${relative}`));
    if (hidden.length === 0) return;
    const names = [...new Set(paths.flatMap((path) => path.match(SEGMENT) ?? []))];
    const tried = new Set<string>();
    for (const { path } of hidden) for (const name of path.match(SEGMENT)!) this.#learn(name, names, tried);
    for (const each of hidden)
      Object.assign(
        each,
        changed(each, (path) => this.#revealed(path)),
      );
  }

  /** Looks for the folders and the file for which a path still has digests. One that is gone keeps its digest. */
  async foundOn(files: FileSource, path: string): Promise<string> {
    const found = [...path.matchAll(SEGMENT)].find(([name]) => DIGEST.test(name));
    const parent = path.slice(0, found?.index);
    if (!found || !(await files.stat(parent))) return path;
    const names = (await files.list(parent)).map(({ name }) => name);
    this.#learn(found[0], names, new Set());
    const revealed = this.#revealed(path);
    return revealed === path ? path : this.foundOn(files, revealed);
  }

  /** Digests are slow, so only those pieces of `names` are tried that stand where the stored name has one. */
  #learn(stored: string, names: readonly string[], tried: Set<string>): void {
    const rest = this.#revealed(stored);
    const found = DIGEST.exec(rest);
    if (!found) return;
    const [before, after] = [rest.slice(0, found.index), rest.slice(found.index + found[0].length)];
    const place = `${before}/${after.charAt(0)}`;
    if (tried.has(place)) return;
    tried.add(place);
    for (const name of names) for (const value of valuesBetween(name, before, after)) this.#digestOf(value);
    this.#learn(stored, names, tried);
  }

  /** A partition keeps the name of its field, even inside a hidden path. */
  #hideName(name: string): string {
    const start = name.search(/(?<==)[^=]/);
    return start < 0 ? this.#digestOf(name) : name.slice(0, start) + this.#digestOf(name.slice(start));
  }

  #revealed(text: string): string {
    return text.replace(new RegExp(DIGEST, 'g'), (digest) => this.#values.get(digest) ?? digest);
  }

  /** It has no digits, which could pass for a date. */
  #digestOf(value: string): string {
    let digest = this.#digests.get(value);
    if (digest) return digest;
    const hex = scryptSync(decodePercents(value), this.salt, 16, COST).toString('hex');
    digest = HIDDEN + hex.replace(/./g, (digit) => 'abcdefghijklmnop'[Number.parseInt(digit, 16)]!);
    this.#digests.set(value, digest);
    this.#values.set(digest, value);
    return digest;
  }
}

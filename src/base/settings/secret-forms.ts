import { unescape as decodePercents } from 'node:querystring';
import { inspect } from 'node:util';
import { HIDDEN } from '../text/phrase.js';

// Finds secrets in a text, however they are spelt there.

export interface Secret {
  text: string;
  /** Whether its name or its form says that it is a secret. Any other is hidden only because nothing vouches for it. */
  isSure: boolean;
  /** Whether nothing at all hints at a secret. A short one is then hidden only as a whole word. */
  isPlain?: boolean;
  /** Whether it only sets up Hadoop or a process, so that a job makes nothing of it. */
  isSetup?: boolean;
}

/** Replaces each secret in a text by what `standIn` gives for it. */
export type SecretRemover = (text: string, standIn?: (found: string) => string) => string;

/** A shorter one cannot be told from ordinary text. It is also the length of an anchor. */
export const SHORTEST_SECRET = 4;
/** So many characters of a sure secret are hidden wherever they stand, as in a text that was cut short. */
export const SHORTEST_PIECE = 12;
/** Each piece then holds a whole anchor. */
const ANCHOR_SPACING = SHORTEST_PIECE - SHORTEST_SECRET;
/** The pieces of such a value are folders and hosts that harmless paths have too. */
export const LOCATION = /^([.~]*[/\\]|\w:\\|[\w+.:-]+:\/\/)/;

/** Inside a longer text, as in a header of basic authentication, a secret can start at any of three places in a group. */
function inBase64(bytes: Buffer): string[] {
  const inside = [0, 1, 2].map((before) =>
    Buffer.concat([Buffer.alloc(before), bytes])
      .toString('base64')
      .slice(Math.ceil((before * 4) / 3), Math.floor(((before + bytes.length) * 4) / 3)),
  );
  return [bytes.toString('base64'), ...inside].flatMap((text) => [
    text,
    encodeURIComponent(text),
    text.replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', ''),
  ]);
}

function spellingsOf({ text, isSure }: Secret): string[] {
  const bytes = Buffer.from(text);
  const hex = bytes.toString('hex');
  return [
    text,
    JSON.stringify(text).slice(1, -1),
    inspect(text).slice(1, -1),
    text.replaceAll('"', '""'),
    encodeURIComponent(text.toWellFormed()),
    encodeURI(text.toWellFormed()),
    String(new URLSearchParams({ '': text })).slice(1),
    decodePercents(text),
    // The console prints a long text line by line, and a Buffer byte by byte.
    ...text.split(/\r?\n/),
    hex.replace(/..(?!$)/g, '$& '),
    ...[hex, hex.toUpperCase(), ...inBase64(bytes)],
    ...(isSure ? [text.toLowerCase(), text.toUpperCase(), text.trim()] : []),
  ].filter((spelling) => spelling.length >= SHORTEST_SECRET);
}

/** A few characters of a spelling, by which the search finds it. */
interface Anchor {
  spelling: string;
  offset: number;
  /** How many characters around it must match. */
  least: number;
  /** Whether it counts only as a whole word, as "north" does not in "northeast". */
  isWord: boolean;
}

function anchorsOf(secrets: readonly Secret[]): Map<string, Anchor[]> {
  const anchors = new Map<string, Anchor[]>();
  for (const secret of secrets.filter(({ text }) => text.length >= SHORTEST_SECRET)) {
    const hidesPieces = secret.isSure && !LOCATION.test(secret.text);
    for (const spelling of new Set(spellingsOf(secret))) {
      const least = hidesPieces ? Math.min(SHORTEST_PIECE, spelling.length) : spelling.length;
      const isWord = secret.isPlain === true && spelling === secret.text && spelling.length < SHORTEST_PIECE;
      const last = hidesPieces ? spelling.length - SHORTEST_SECRET : 0;
      for (let offset = 0; offset <= last; offset += ANCHOR_SPACING) {
        const key = spelling.slice(offset, offset + SHORTEST_SECRET);
        anchors.set(key, [...(anchors.get(key) ?? []), { spelling, offset, least, isWord }]);
      }
    }
  }
  return anchors;
}

type Stretch = [start: number, end: number];

/** The letters and digits of an escape such as \n or %20 belong to no word. */
const INSIDE_WORD = /(?<=[\p{L}\p{N}])(?<!\\[nrt]|%[\dA-F]{2})(?=[\p{L}\p{N}])/uy;

function isInsideWord(text: string, at: number): boolean {
  INSIDE_WORD.lastIndex = at;
  return INSIDE_WORD.test(text);
}

function matchAround(text: string, at: number, { spelling, offset, least, isWord }: Anchor): Stretch | undefined {
  const shift = offset - at;
  let [start, end] = [at, at + SHORTEST_SECRET];
  while (start > 0 && text[start - 1] === spelling[start - 1 + shift]) start--;
  while (end < text.length && text[end] === spelling[end + shift]) end++;
  if (isWord && (isInsideWord(text, start) || isInsideWord(text, end))) return undefined;
  return end - start >= least ? [start, end] : undefined;
}

/** In order, with those that overlap as one. */
function joined(stretches: Stretch[]): Stretch[] {
  const all: Stretch[] = [];
  for (const [start, end] of stretches.sort(([a], [b]) => a - b)) {
    const last = all.at(-1);
    if (last && start < last[1]) last[1] = Math.max(last[1], end);
    else all.push([start, end]);
  }
  return all;
}

export const literalPattern = (text: string): string => text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');

/** Undefined if there is nothing to remove. */
export function removerOf(secrets: readonly Secret[]): SecretRemover | undefined {
  const anchors = anchorsOf(secrets);
  if (anchors.size === 0) return undefined;
  const search = new RegExp([...anchors.keys()].map(literalPattern).join('|'), 'g');
  return (text, standIn = () => HIDDEN) => {
    const found: Stretch[] = [];
    for (let hit = search.exec(text); hit; hit = search.exec(text)) {
      for (const anchor of anchors.get(hit[0])!) {
        const stretch = matchAround(text, hit.index, anchor);
        if (stretch) found.push(stretch);
      }
      search.lastIndex = hit.index + 1;
    }
    if (found.length === 0) return text;
    let [shown, copied] = ['', 0];
    for (const [start, end] of joined(found)) {
      shown += text.slice(copied, start) + standIn(text.slice(start, end));
      copied = end;
    }
    return shown + text.slice(copied);
  };
}

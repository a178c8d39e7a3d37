import { isAscii, transcode } from 'node:buffer';

/** On a string that V8 holds in one byte a character, this fails without looking at any. */
export const PAST_LATIN1 = /[\u0100-\uffff]/;

/** A block of valid UTF-8 as text. `toString()` is up to ten times slower on one that is not ASCII. */
export const decodeUtf8Block = (bytes: Buffer): string =>
  isAscii(bytes) ? bytes.toString('latin1') : transcode(bytes, 'utf8', 'utf16le').toString('utf16le');

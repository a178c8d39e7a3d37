// Where samples leave it open whether two inputs have twins, all keys of those shapes are read from the maps' output. They
// are spread by their meaning over the buckets of a temporary file, so twins meet in one, and each fits in memory.

import { setImmediate } from 'node:timers/promises';
import { LocalFiles } from '../../../base/files/local-files.js';
import { type Block, ScratchFile } from '../../../base/files/scratch-file.js';
import { Bytes } from '../encoding/bytes.js';
import { prefixEnd, readKey } from '../encoding/key-codec.js';
import { Pair } from '../encoding/pair.js';
import { SegmentReader, type SortedFile, SortedFileStore } from '../spilling/sorted-file.js';
import { type Doubt, twinsError } from './compare-inputs.js';
import { isSameKey, packKeys, unpackKeys } from './key-census.js';
import { KeyForm, meaningOf } from './key-form.js';

const BUCKET_BITS = 10;
const MOST_HELD_KEYS = 2 ** 18;

type Entry = [input: string, key: unknown];

/** The keys of one frame after another. Most repeats are left out. */
function* keysOf({ path, ends }: SortedFile, files: LocalFiles, groupPrefix: number | undefined): Generator<unknown[]> {
  const reader = new SegmentReader(new SortedFileStore(files, path, () => {}), { path, start: 0, end: ends.at(-1)! });
  const frame = new Bytes(0);
  for (let room = reader.roomForNextFrame(); room > 0; room = reader.roomForNextFrame()) {
    frame.length = 0;
    frame.reserve(room);
    frame.length = reader.readFrame(frame.bytes);
    frame.forgetText();
    const keys: unknown[] = [];
    for (const pair = new Pair(frame); pair.end < frame.length; ) {
      const { keyStart, keyEnd } = pair.moveTo(pair.end);
      const key = readKey(frame, keyStart, groupPrefix ? prefixEnd(frame, keyStart, groupPrefix) : keyEnd);
      if (key !== keys.at(-1)) keys.push(key);
    }
    yield keys;
  }
}

class Buckets {
  private readonly held = Array.from({ length: 2 ** BUCKET_BITS }, (): Entry[] => []);
  private readonly blocks = this.held.map((): Block[] => []);
  private heldKeys = 0;

  constructor(private readonly file: ScratchFile) {}

  add(hash: number, entry: Entry): void {
    this.held[hash >>> (32 - BUCKET_BITS)]!.push(entry);
    if (++this.heldKeys < MOST_HELD_KEYS) return;
    for (const [at, entries] of this.held.entries())
      if (entries.length > 0) this.blocks[at]!.push(this.file.append(Buffer.from(packKeys(entries.splice(0)))));
    this.heldKeys = 0;
  }

  *each(): Generator<Iterable<Entry>> {
    for (const [at, held] of this.held.entries())
      if (held.length + this.blocks[at]!.length > 0) yield this.entriesOf(at);
  }

  private *entriesOf(bucket: number): Generator<Entry> {
    for (const block of this.blocks[bucket]!) yield* unpackKeys(this.file.read(block).toString()) as Entry[];
    yield* this.held[bucket]!;
  }
}

function assertNoTwinsAmong(entries: Iterable<Entry>): void {
  const byMeaning = new Map<string, { key: unknown; inputs: Set<string> }[]>();
  for (const [input, key] of entries) {
    const meaning = meaningOf(key);
    const forms = byMeaning.get(meaning) ?? byMeaning.set(meaning, []).get(meaning)!;
    const same = forms.find((form) => isSameKey(form.key, key));
    if (same) same.inputs.add(input);
    else forms.push({ key, inputs: new Set([input]) });
  }
  for (const forms of byMeaning.values())
    for (const own of forms.length > 1 ? forms : [])
      for (const twin of forms) {
        const lacking = [...twin.inputs].find((input) => !own.inputs.has(input));
        if (lacking !== undefined) throw twinsError([[...own.inputs][0]!, own.key], [lacking, twin.key]);
      }
}

export interface AllKeys {
  maps: readonly { input: string; file: SortedFile }[];
  groupPrefix: number | undefined;
  scratchPath: string;
  signal?: AbortSignal | undefined;
}

export async function assertNoTwinsInAll(
  doubt: Doubt,
  { maps, groupPrefix, scratchPath, signal }: AllKeys,
): Promise<void> {
  const [files, form] = [new LocalFiles(), new KeyForm()];
  try {
    const buckets = new Buckets(new ScratchFile(files, scratchPath));
    for (const { input, file } of maps) {
      for (const keys of keysOf(file, files, groupPrefix)) {
        for (const key of keys)
          if (form.read(key, Number.POSITIVE_INFINITY) && form.mayHaveTwins && doubt.covers(form.shape))
            buckets.add(form.meaning, [input, key]);
        await setImmediate(undefined, { signal });
      }
    }
    for (const entries of buckets.each()) {
      assertNoTwinsAmong(entries);
      await setImmediate(undefined, { signal });
    }
  } finally {
    files.closeAll();
    files.remove(scratchPath);
  }
}

import { unreadableInput } from '../../../base/errors/maptally-error.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import { blocksOf, rangeOf, splitByBlocks } from '../binary/blocks.js';
import { StoredFile } from '../binary/stored-file.js';
import type { InputFormat, ReadRequest, RecordReader } from '../format.js';
import { HEAD_BYTES } from '../text/binary-files.js';
import { openByLines } from '../text/open-text.js';
import { type Block, readIndex } from './block-index.js';
import type { Pair } from './layout.js';
import { HEADING } from './pair-text.js';
import { PairsReader } from './pairs-reader.js';
import { TextFormReader } from './text-form-reader.js';

function isTextForm({ path }: StoredFile, head: Buffer): boolean {
  const heading = /^\ufeff?(maptally pairs \d+)\s*$/.exec(head.toString().split(/[\r\n]/)[0]!)?.[1];
  if (heading === undefined || heading === HEADING) return heading === HEADING;
  throw unreadableInput(phrase`A newer maptally wrote the pairs in ${plain(path)}.`, phrase`Upgrade maptally.`);
}

/** A file in the text form has no blocks. */
async function openFile(request: ReadRequest): Promise<{ file: StoredFile; blocks: Block[] | undefined }> {
  const file = new StoredFile('pairs', request);
  try {
    const head = await file.read(0, Math.min(file.bytes, HEAD_BYTES));
    return { file, blocks: isTextForm(file, head) ? undefined : await readIndex(file, head) };
  } catch (error) {
    file.close();
    throw file.explain(error);
  }
}

export async function openPairs(request: ReadRequest): Promise<RecordReader<Pair>> {
  const { file, blocks } = await openFile(request);
  if (blocks) return new PairsReader(file, blocksOf(request, blocks), rangeOf(request));
  file.close();
  return openByLines(request, (...start) => new TextFormReader(...start));
}

export const splitPairs: InputFormat['split'] = async (request, sizes) => {
  const { file, blocks = [] } = await openFile({ ...request, fileBytes: sizes.fileBytes });
  file.close();
  return splitByBlocks(file.path, blocks, sizes);
};

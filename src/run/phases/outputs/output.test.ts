import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { LocalFiles } from '../../../base/files/local-files.js';
import { ScratchFile } from '../../../base/files/scratch-file.js';
import { EffectLog } from '../../attempt/effect-log.js';
import { oneByOne, RecordList } from '../../formats/record-list.js';
import { Output } from './output.js';

test('only what was not taken back reaches the writer, in order, however much had to wait', () => {
  const folder = mkdtempSync(join(tmpdir(), 'staged-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [written, expected] = [[], []];
  const writer = oneByOne({ write: (record) => written.push(record), close() {} });
  const log = new EffectLog({ createScratch: () => new ScratchFile(new LocalFiles(), join(folder, 'held')) });
  const output = new Output({ createBuffer: () => new RecordList((key) => key), writer, log });
  for (const [step, times] of [1, 3, 150_000, 150_000, 0, 1, 2].entries()) {
    log.open();
    output.mark();
    for (let count = 0; count < times; count++) {
      output.add(`${step}.${count}`, undefined);
      if (step % 2 === 0) expected.push(`${step}.${count}`);
    }
    if (step % 2 === 0) log.commit();
    else for (const each of [log, output]) each.rollBack();
  }
  output.close();
  expect({ records: output.records, text: written.join(), left: readdirSync(folder) }).toEqual({
    records: expected.length,
    text: expected.join(),
    left: [],
  });
});

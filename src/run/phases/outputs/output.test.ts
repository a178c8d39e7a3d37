import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { pairsFile } from '../../../../test/support/pairs-files.js';
import { LocalFiles } from '../../../base/files/local-files.js';
import { ScratchFile } from '../../../base/files/scratch-file.js';
import { EffectLog } from '../../attempt/effect-log.js';
import { MemorySink } from '../../formats/binary/in-memory.js';
import { PairBuffer, PairsWriter } from '../../formats/pairs/output.js';
import { Output } from './output.js';

test('only what was not taken back reaches the writer, in order, however much had to wait', () => {
  const folder = mkdtempSync(join(tmpdir(), 'staged-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [sink, expected] = [new MemorySink(), []];
  const writer = new PairsWriter(sink, {});
  const log = new EffectLog({ createScratch: () => new ScratchFile(new LocalFiles(), join(folder, 'held')) });
  const output = new Output({ createBuffer: () => new PairBuffer(), writer, log });
  for (const [step, times] of [1, 3, 50_000, 50_000, 0, 1, 2].entries()) {
    log.open();
    output.mark();
    for (let count = 0; count < times; count++) {
      const record = [`${step}.${count}`, { [`shape ${(step + count) % 5}`]: '€' }];
      output.add(...record);
      if (count === 1) expect(() => output.add('half €', { of: [1, Symbol()] })).toThrow();
      if (step % 2 === 0) expected.push(record);
    }
    if (step % 2 === 0) log.commit();
    else for (const each of [log, output]) each.rollBack();
  }
  output.close();
  expect({
    records: output.records,
    isSame: sink.content().equals(pairsFile(expected, {})),
    left: readdirSync(folder),
  }).toEqual({
    records: expected.length,
    isSame: true,
    left: [],
  });
});

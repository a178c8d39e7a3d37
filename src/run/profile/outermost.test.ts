import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Agenda } from './agenda.js';
import { Outermost } from './outermost.js';

test('it finds the first record of the five least and greatest different numbers, in blocks of any size', () => {
  const blocks = fc.array(fc.array(fc.integer({ min: -9, max: 9 }), { minLength: 1 }), { minLength: 1 });
  const property = fc.property(blocks, (blocks) => {
    const measures = { currentPlace: { line: 0 } };
    const agenda = new Agenda(() => measures.currentPlace);
    const outermost = new Outermost(measures, agenda);
    for (const block of blocks) {
      agenda.isAhead = block.length > 1;
      for (const [at, value] of block.entries()) {
        agenda.at = at;
        outermost.note(value);
      }
      for (const at of block.keys()) {
        agenda.runFor(at);
        measures.currentPlace = { line: measures.currentPlace.line + 1 };
      }
    }
    outermost.finish();
    const all = blocks.flat();
    const firsts = [...new Set(all)]
      .sort((a, b) => a - b)
      .map((value) => ({ value, place: { line: all.indexOf(value) } }));
    expect(measures.outermost).toEqual([...firsts.slice(0, 5), ...firsts.reverse().slice(0, 5)]);
  });
  fc.assert(property, { seed: 1 });
});

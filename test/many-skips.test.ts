import { expect, test } from 'vitest';
import { jobFile, project } from './support/project.js';

const BAD_LINES = `${'bad\n'.repeat(1500)}last\n`;

async function failure(last, flags) {
  const map = `map(line, ctx) {\nif (line === 'bad') throw new Error('Bad.');\n${last};\n}`;
  const { report } = await project({ 'job.ts': jobFile(map), in: BAD_LINES }).run(flags);
  return [report.error.code, report.error.source?.text.trim(), report.tasks[0].attempts.length];
}

test.each([
  ['ctx.emit(new Set())', ['--skip', '100%'], 'MISUSE', 1],
  ['ctx.emit(early); const early = 1', ['--skip', '100%'], 'MISUSE', 1],
  ['ctx.emit(1, 2, 3)', ['--skip', '100%', '-D', 'mapreduce.map.maxattempts=1'], 'MISUSE', 1],
  ['line.no.such', ['--skip', '1500'], 'SKIP_BUDGET_EXCEEDED', 1],
])('after many skipped records, the error of %s still names its line', async (last, flags, code, attempts) => {
  expect(await failure(last, flags)).toEqual([code, `${last};`, attempts]);
});

test('a job that looks at stacks gets them, however many records it skips', async () => {
  const map = `map(line, ctx) { if (line === 'bad') throw new Error('Bad.'); ctx.emit(typeof new Error().stack); }`;
  const { output } = await project({ 'job.ts': jobFile(map), in: BAD_LINES }).run(['--skip', '100%']);
  expect(output).toBe('string\n');
});

import { MaptallyError } from '../../base/errors/maptally-error.js';
import { toFailure, wordingWithoutData } from '../../tracker/report/failure.js';
import type { Failure, Place } from '../../tracker/report/report.js';
import { inJobsTerms } from '../modules/loader/source-line.js';
import type { Program } from '../modules/program.js';
import type { Masker } from './masker.js';

/** The frames of the error that started it all, among which is the job's own line. */
function firstFrames(error: unknown): string | undefined {
  let first = error;
  // A job's error may have causes of its own, from inside a package.
  while (first instanceof MaptallyError && first.cause instanceof Error && first.cause.stack) first = first.cause;
  if (!(first instanceof Error)) return undefined;
  // The stack starts with the message, which is not masked.
  const lines = String(first.stack).replace(String(first.message), '').split('\n');
  return lines.filter((line) => /^\s+at .*(:\d+:\d+|\(<anonymous>|\(native)\)?$/.test(line)).join('\n');
}

/** An error of a task as plain data, with the line of the job's code. */
export function describeFailure(
  error: unknown,
  context: { program: Program; masker: Masker; place?: Place | undefined },
): Failure {
  const { program, masker, place } = context;
  const { code, message, advice } = toFailure(error);
  const frames = firstFrames(error);
  const worded = wordingWithoutData(error, masker.isInCode)!;
  return {
    code,
    message: masker.log(message),
    advice: advice && masker.log(advice),
    ...(frames && program.kind === 'job' ? inJobsTerms(frames, program) : { stack: frames }),
    place,
    withoutData: { message: masker.log(worded.message), advice: worded.advice && masker.log(worded.advice) },
  };
}

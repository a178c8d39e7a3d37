import { MaptallyError, misuse, unreadableInput } from '../../base/errors/maptally-error.js';
import { didYouMean } from '../../base/errors/nearest.js';
import { phrase, plain, quoted } from '../../base/text/phrase.js';
import type { InputFile } from '../../tracker/report/report.js';
import type { Attempt } from '../attempt/attempt.js';
import { inputOf, openReader, validateFormat } from '../formats/find-format.js';
import type { Format } from '../formats/format.js';
import { RecordCursor, WINDOW_END } from '../formats/record-cursor.js';
import { factsOf } from '../modules/program.js';

export function sideFilePath({ spec: { sideFiles } }: Attempt, name: string): string {
  if (Object.hasOwn(sideFiles, name)) return sideFiles[name]!;
  // The job may have taken the name from a record, but the names that it was given hold no data.
  const nearest = didYouMean(String(name), Object.keys(sideFiles));
  throw misuse(
    phrase`The job asks for the side file ${quoted(String(name))}, which it was not given.`,
    phrase`${plain(nearest ? `${nearest} ` : '')}Add --file ${name}=PATH.`,
  );
}

async function filesOf(path: string, name: string): Promise<InputFile[]> {
  const { describeOutput, listInputs } = await import('../files/listing/list-inputs.js');
  const { files, unasked } = await listInputs([path]).catch((error: unknown) => {
    throw error instanceof MaptallyError ? unreadableInput(error.wording.problem, error.wording.advice) : error;
  });
  if (!unasked) return files;
  throw unreadableInput(
    phrase`The side file ${plain(name)} takes in ${describeOutput(unasked)}.`,
    phrase`Give each finished output a --file of its own, or move that folder.`,
  );
}

/** The records of a side file, or of a folder's files in the order in which they would be read as input. */
export async function* sideFileRecords(attempt: Attempt, name: string, format: Format): AsyncGenerator<unknown> {
  validateFormat(format, 'input');
  const { survey, byRow } = inputOf(format);
  const requests = (await filesOf(sideFilePath(attempt, name), name)).map(({ path: file, bytes }) => ({
    file,
    format,
    fileBytes: bytes,
    code: () => [...factsOf(attempt.spec.program).names, ...factsOf(attempt.spec.program).texts],
    open: () => attempt.files.local.open(file),
  }));
  const agreement = await survey?.(requests);
  for (const request of requests) {
    const reader = await openReader({ ...request, agreement });
    const records = new RecordCursor(reader);
    try {
      while (await reader.refill()) {
        for (let record = records.next(); record !== WINDOW_END; record = records.next()) {
          attempt.pulse();
          yield record;
        }
      }
    } catch (error) {
      if (!(error instanceof MaptallyError && error.code === 'UNREADABLE_RECORD')) throw error;
      // `skip` is for the input. A lookup table with a hole would give wrong results for good records.
      const { problem, advice } = error.wording;
      throw unreadableInput(
        phrase`${plain(request.file)}, ${plain(byRow ? 'row' : 'line')} ${plain(reader.line)}: ${problem}`,
        advice,
      );
    } finally {
      reader.close();
    }
  }
}

import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MaptallyError } from '../../base/errors/maptally-error.js';
import { plain, withoutData } from '../../base/text/phrase.js';
import { profileOf } from '../../tracker/analysis/profile-of.js';
import { PROFILE_PROGRAM } from '../../tracker/report/profile.js';
import type { Report } from '../../tracker/report/report.js';
import { HOST } from '../modules/loader/load-job.js';
import type { InputFiles, JobProgram, ProgramSource } from '../modules/program.js';
import { type Survey, type SurveyRequest, survey } from '../profile/survey.js';

function withDataHidden(error: unknown): unknown {
  if (!(error instanceof MaptallyError)) return error;
  const { problem, advice } = error.wording;
  const [shown, advised] = [problem, advice].map((wording) => wording && plain(withoutData(wording, () => false)));
  return new MaptallyError(error.code, shown!, { advice: advised });
}

/** The program of `maptally profile`: the built-in job, with a plan that is made from the tops of the input files. */
export class ProfileSource implements ProgramSource<JobProgram> {
  readonly file = PROFILE_PROGRAM;
  survey: Survey | undefined;

  constructor(private readonly request: SurveyRequest) {}

  async build(
    scratch: string,
    _options?: unknown,
    findInputs?: () => Promise<InputFiles>,
  ): Promise<{ program: JobProgram; codeHash: string }> {
    const inputs = await findInputs!();
    const files = inputs.files.map(({ path, bytes }) => ({
      file: path,
      fileBytes: bytes,
      open: () => inputs.open(path),
    }));
    const found = await survey(files, this.request).catch((error: unknown) =>
      Promise.reject(this.request.mask.length > 0 ? withDataHidden(error) : error),
    );
    this.survey = found;
    const { plan } = found;
    const bundle = join(scratch, 'profile.js');
    writeFileSync(bundle, `${HOST}.job = await ${HOST}.profileJob(${JSON.stringify(plan)});`);
    writeFileSync(
      `${bundle}.map`,
      JSON.stringify({ version: 3, sources: [], sourcesContent: [], names: [], mappings: '' }),
    );
    // Another column is a change in the data, and not in the job.
    const codeHash = createHash('sha256')
      .update(JSON.stringify([plan.format, plan.mask]))
      .digest('hex');
    return { program: { kind: 'job', bundle, file: this.file, seesStacks: false }, codeHash };
  }

  readonly summarize = (shown: Report): Partial<Report> => {
    if (shown.error && shown.error.code !== 'CHECK_FAILED') return {};
    const { plan, reading } = this.survey!;
    return profileOf(
      shown,
      reading,
      plan.columns.map(({ name }) => name),
    );
  };
}

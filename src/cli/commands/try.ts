import { join } from 'node:path';
import { usageError } from '../../base/errors/maptally-error.js';
import { removeFolder } from '../../base/files/owned-folder.js';
import { createScratch } from '../../base/files/scratch.js';
import { readSettings, SETTINGS } from '../../base/settings/settings.js';
import { Run } from '../../run/driver/run.js';
import type { Trial } from '../../run/driver/run-context.js';
import { UNNAMED } from '../../run/job/job.js';
import { jobSource } from '../../run/modules/bundler/job-source.js';
import type { JobProgram, ProgramSource } from '../../run/modules/program.js';
import type { Report } from '../../tracker/report/report.js';
import { EXIT } from '../output.js';
import type { RunFlags } from './run.js';
import { printTrial } from './try-output.js';

export interface TryFlags extends Pick<RunFlags, 'input' | 'D' | 'file' | 'reducers' | 'skip' | 'stack'> {
  limit: number;
  watch?: boolean;
  inspect?: boolean;
  inspectPort: number;
  raw?: boolean;
}

/** A mistake in a job is no less one at the second attempt. */
const ONE_ATTEMPT = { 'mapreduce.map.maxattempts': '1', 'mapreduce.reduce.maxattempts': '1' };

/** Runs a job on its first records. Its history, rejects and output lie in a temporary folder, which then goes. */
class Trials {
  #running: Run | undefined;

  constructor(
    private readonly paths: string[],
    private readonly flags: TryFlags,
  ) {}

  kill(): void {
    this.#running?.kill();
  }

  /** Resolves to the exit status. */
  async run(source: ProgramSource<JobProgram>, engine?: Trial['engine']): Promise<number> {
    const { paths, flags } = this;
    const { input: named, D, file: files, reducers, skip, limit } = flags;
    const params = { ...ONE_ATTEMPT, ...D, [SETTINGS.compressOutput.property]: 'false' };
    const folder = createScratch(readSettings(params).localFolder);
    try {
      process.env.MAPTALLY_HOME = join(folder, 'home');
      const output = join(folder, 'out');
      const input = { ...named, ...((paths.length > 0 || !named) && { [UNNAMED]: paths }) };
      const options = { input, output, params, files, reducers, skip, workers: 1 };
      const run = new Run(source, options, {}, { trial: { records: limit, engine } });
      this.#running = run;
      const report: Report = await run.ended;
      if (report.state === 'KILLED') return EXIT.interrupted;
      await printTrial(report, output, flags);
      return run.refused ? EXIT.wrongCall : report.error ? EXIT.failed : EXIT.success;
    } finally {
      removeFolder(folder);
    }
  }
}

export async function tryJob(job: string, paths: string[], flags: TryFlags): Promise<void> {
  if (flags.limit < 1) throw usageError('--limit must be at least 1.');
  if (flags.watch && flags.inspect) throw usageError('Give either --watch or --inspect.');
  const inputs = [...paths, ...Object.values(flags.input ?? {}).flat()];
  if (flags.watch && inputs.some((path) => path === '-' || path === '/dev/stdin'))
    throw usageError('--watch cannot read standard input again.', 'Save it to a file first.');
  const trials = new Trials(paths, flags);
  const source = jobSource(job);
  const stopping = new AbortController();
  const stopOnSignals = (): void => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
      process.on(signal, () => {
        stopping.abort();
        trials.kill();
      });
  };
  if (flags.inspect) {
    // No handler could run while a debugger holds the process, so a signal is left to end it.
    const { inspected } = await import('./try-inspect.js');
    process.exitCode = await inspected(source.file, flags.inspectPort, (...given) => trials.run(...given));
    return;
  }
  stopOnSignals();
  if (!flags.watch) process.exitCode = await trials.run(source);
  else {
    const { watched } = await import('./try-watch.js');
    await watched(source, trials, { sideFiles: Object.values(flags.file ?? {}), signal: stopping.signal });
  }
}

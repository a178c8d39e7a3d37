import { Run } from '../../run/driver/run.js';
import type { Relations } from '../../run/driver/run-context.js';
import type { RunOptions } from '../../run/driver/run-options.js';
import { UNNAMED } from '../../run/job/job.js';
import { jobSource } from '../../run/modules/bundler/job-source.js';
import type { ProgramSource } from '../../run/modules/program.js';
import { RunConsole } from '../../tracker/console/run-console.js';
import type { Report } from '../../tracker/report/report.js';
import { EXIT, printJson } from '../output.js';

export interface ConsoleFlags {
  json?: boolean;
  quiet?: boolean;
  stack?: boolean;
}

export interface RunFlags extends ConsoleFlags, Omit<RunOptions, 'input' | 'params' | 'files' | 'checks'> {
  input?: Record<string, string[]>;
  D?: Record<string, string>;
  file?: Record<string, string>;
  check?: string[];
}

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

function exitStatus({ error }: Report, interrupted: boolean): number {
  if (!error) return EXIT.success;
  if (error.code === 'CHECK_FAILED') return EXIT.checkFailed;
  return interrupted ? EXIT.interrupted : EXIT.failed;
}

/** Runs a program with the console's progress, signals and exit status. */
export async function runOnConsole(
  source: ProgramSource,
  options: RunOptions,
  flags: ConsoleFlags & { brief?: boolean },
  relations?: Relations,
): Promise<Report> {
  const console = new RunConsole(flags);
  let interrupted = false;
  for (const signal of STOP_SIGNALS) {
    process.on(signal, () => {
      interrupted = true;
      started.kill();
    });
  }
  const started = new Run(source, options, console, relations);
  const report = await started.ended;
  process.exitCode = started.refused ? EXIT.wrongCall : exitStatus(report, interrupted);
  if (started.isUnsent) process.exitCode ||= EXIT.failed;
  console.ended(report);
  if (flags.json) await printJson(report);
  return report;
}

export async function run(
  job: string,
  paths: string[],
  { input: named, D, file, check, json, quiet, stack, ...options }: RunFlags,
  relations?: Relations,
): Promise<void> {
  const input = { ...named, ...((paths.length > 0 || !named) && { [UNNAMED]: paths }) };
  await runOnConsole(
    jobSource(job),
    { ...options, input, params: D, files: file, checks: check },
    { json, quiet, stack },
    relations,
  );
}

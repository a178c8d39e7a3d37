import type { Command } from 'commander';
import { examples, namedLists, namedPaths, namedValues, repeated, wholeNumber } from './arguments.js';
import type { ResumeFlags } from './commands/resume.js';
import type { RunFlags } from './commands/run.js';

/** The options that every kind of run has. */
export function withRunOptions(command: Command): Command {
  return withConsoleOptions(command)
    .option('--overwrite', "replace an earlier job's output, once this one has succeeded")
    .option('--check <expr>', 'a condition on counters that must hold before publishing; repeatable', repeated)
    .option('--name <name>', 'the history that the run joins');
}

function withConsoleOptions(command: Command): Command {
  return command
    .option('--workers <n>', 'how many tasks run at once (default: one for each core)', wholeNumber)
    .option('--json', 'print the report on standard output')
    .option('--quiet', 'print no progress and no counters')
    .option('--stack', 'print the stack of an error');
}

export function addRunCommand(program: Command): void {
  const command = program
    .command('run')
    .description('run a job or a pipeline')
    .argument('<job>', 'a TypeScript or JavaScript file whose default export is a job or a pipeline')
    .argument('[input...]', 'files, folders, patterns, and S3 or HDFS URLs; - is standard input')
    .option('-i, --input <name=path>', "one of the job's named inputs; repeatable, also for one name", namedLists)
    .requiredOption('-o, --output <folder>', 'the output folder, which must not exist')
    .option('--append', 'add to the output from the input files that it has not taken in yet')
    .option('--update', 'make the output that of all files taken in, and read only the new and the changed ones')
    .option('--forget <path>', "with --update, take out a file's share; repeatable", repeated)
    .option('--keep <folder>', "with --update, keep the maps' results here, not in the output")
    .option('--overwrite-partitions', 'replace only the partitions that this run writes to')
    .option('--allow-copies', 'with --append or --update, take in a file although another had the same records')
    .option('-D <name=value>', "a setting, or a parameter of the job's own; repeatable", namedValues)
    .option('--reducers <n>', 'the number of reducers; 0 makes the job map-only', wholeNumber)
    .option('--file <name=path>', 'a side file or folder; repeatable', namedPaths)
    .option('--skip <n|p%>', 'how many unreadable or throwing records to put up with')
    .option('--rejects <folder>', 'keep the quarantine here, not in MAPTALLY_HOME')
    .option('--engine <name>', 'where the tasks run: local or hadoop', 'local');
  withRunOptions(command)
    .addHelpText(
      'after',
      examples(
        'run claims.ts patents.csv -o out',
        "run join.ts -i orders=raw/orders -i events='raw/events/*.gz' -o out",
        "run clean.ts 'logs/*.gz' -o out --skip 0.1% --check 'RECORDS_USED > 0'",
      ),
    )
    .action(async (job: string, input: string[], flags: RunFlags) => {
      // A wrong guess costs only the start of another worker.
      const isOffline =
        process.env.NODE_EXTRA_CA_CERTS !== undefined &&
        !JSON.stringify([input, flags]).includes('://') &&
        (await import('../run/modules/bundler/job-source.js')).isKnownOffline(job);
      // It starts on another core while the driver's code is being loaded.
      const worker = new (await import('../run/engines/workers/worker-process.js')).WorkerProcess({ isOffline });
      try {
        await (await import('./commands/run.js')).run(job, input, flags, { worker });
      } finally {
        worker.kill();
      }
    });
}

export function addResumeCommand(program: Command): void {
  const command = program
    .command('resume')
    .description('go on with a run that failed or was killed, without repeating its finished work')
    .argument('<run>', 'a job id, last or last:NAME')
    .option('-D <name=value>', 'a value that was hidden, or one to change; repeatable', namedValues)
    .option('--skip <n|p%>', 'another budget for unreadable or throwing records');
  withConsoleOptions(command)
    .addHelpText('after', examples('resume last', 'resume last:nightly -D password="$PASSWORD"'))
    .action(async (run: string, flags: ResumeFlags) => (await import('./commands/resume.js')).resume(run, flags));
}

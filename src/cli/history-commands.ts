import { type Command, InvalidArgumentError, Option } from 'commander';
import { RUN_STATES } from '../tracker/report/report.js';
import { examples, RUN_ARGUMENT, wholeNumber } from './arguments.js';

// Each command's code is loaded when it is called, so that none slows another's start.

const JSON_OPTION = ['--json', 'print JSON'] as const;
const UNIT_MS = { m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

export function age(text: string): number {
  const [, amount, unit] = /^(\d+)([mhdw])$/.exec(text) ?? [];
  if (!unit) throw new InvalidArgumentError('It must be a number and m, h, d or w, such as 30d.');
  return Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS];
}

function addReadingCommands(program: Command): void {
  const read = () => import('./commands/read-history.js');
  program
    .command('jobs')
    .description('list runs, the newest first')
    .option('--name <name>', 'only runs of this name')
    .addOption(new Option('--state <state>', 'only runs in this state').choices(RUN_STATES))
    .option('--limit <n>', 'at most this many; 0 lists all', wholeNumber, 50)
    .option(...JSON_OPTION)
    .addHelpText('after', examples('jobs --state FAILED'))
    .action(async (flags) => (await read()).jobs(flags));
  program
    .command('show')
    .description("show a run's counters and verdict, its tasks, or the samples of one counter")
    .argument(...RUN_ARGUMENT)
    .option('--counter <counter>', 'show the samples of this counter, written as in a check')
    .option('--tasks', 'show every attempt of every task')
    .option('--logs', 'show what the attempts printed')
    .option('--stack', 'print the stack of an error')
    .option('--raw', "show the keys, messages, statuses and logs that the job's mask hides")
    .option(...JSON_OPTION)
    .addHelpText('after', examples('show last', 'show last:nightly --counter Claims.MISSING'))
    .action(async (run, flags) => (await read()).show(run, flags));
  program
    .command('counter')
    .description('print the total of one counter as a bare number')
    .argument(...RUN_ARGUMENT)
    .argument('<group>', "the counter's group")
    .argument('<name>', 'its name')
    .addHelpText('after', examples('counter last Claims MISSING'))
    .action(async (run, group, name) => (await read()).counter(run, { group, name }));
  program
    .command('rejects')
    .description("list a run's rejected and skipped records")
    .argument(...RUN_ARGUMENT)
    .option('--counter <counter>', 'only those of this counter, written as in a check')
    .option('--input <file>', 'only those of this named input or this file, or of files with this in their paths')
    .addOption(new Option('--phase <phase>', 'only those of this phase').choices(['map', 'reduce']))
    .option('--line <n>', 'only those at this line, or this row of a Parquet file', wholeNumber)
    .option('--search <text>', 'only those with all these words in the record or a reason, as the mask shows them')
    .option('--limit <n>', 'at most this many', wholeNumber)
    .option('--raw', 'print the original records under their header, ready to be mended and read again')
    .option('--json', 'print one JSON object a line; with --raw, its record and reasons are not masked')
    .addHelpText('after', examples('rejects last --counter Claims.MISSING', 'rejects last --raw > to-mend.csv'))
    .action(async (run, flags) => (await import('./commands/rejects.js')).rejects(run, flags));
  program
    .command('diff')
    .description('show what moved between two runs, and whether checks, code, settings or inputs changed')
    .argument('<before>', RUN_ARGUMENT[1])
    .argument('<after>', RUN_ARGUMENT[1])
    .option(...JSON_OPTION)
    .addHelpText('after', examples('diff job_1767150000000_0001 last'))
    .action(async (before, after, flags) => (await read()).diff([before, after], flags));
  program
    .command('check')
    .description('judge conditions on the counters of a stored run')
    .argument(...RUN_ARGUMENT)
    .argument('<expr...>', 'conditions, written as for run --check')
    .option(...JSON_OPTION)
    .addHelpText('after', examples("check last 'RECORDS_QUARANTINED / RECORDS_READ < 1%'"))
    .action(async (run, expressions, flags) => (await read()).check(run, expressions, flags));
}

function addChangingCommands(program: Command): void {
  const change = () => import('./commands/change-history.js');
  program
    .command('accept')
    .description("make a run's counters the level that drift() compares later runs with")
    .argument(...RUN_ARGUMENT)
    .addHelpText('after', examples('accept last:nightly'))
    .action(async (run) => (await change()).accept(run));
  program
    .command('kill')
    .description('stop a running job')
    .argument(...RUN_ARGUMENT)
    .addHelpText('after', examples('kill last'))
    .action(async (run) => (await change()).kill(run));
  program
    .command('prune')
    .description('remove finished runs and their rejects')
    .option('--older-than <age>', 'only runs older than this, such as 30d', age)
    .option('--keep <n>', 'spare the newest so many of each name', wholeNumber)
    .option('--name <name>', 'only runs of this name')
    .option('--with-baseline', 'also remove the runs that drift() still compares with')
    .option('--dry-run', 'list them and remove nothing')
    .addHelpText(
      'after',
      `\nWithout --older-than and --keep, it takes --older-than 30d --keep 10.\n${examples('prune', 'prune --name nightly --keep 0')}`,
    )
    .action(async (flags) => (await change()).prune(flags));
}

export function addHistoryCommands(program: Command): void {
  addReadingCommands(program);
  addChangingCommands(program);
}

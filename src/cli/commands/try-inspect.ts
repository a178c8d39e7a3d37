import { readFileSync, writeFileSync } from 'node:fs';
import inspector from 'node:inspector';
import { pathToFileURL } from 'node:url';
import { usageError } from '../../base/errors/maptally-error.js';
import { loadProgram } from '../../run/attempt/load-program.js';
import type { Engine } from '../../run/engines/engine.js';
import { InProcessEngine } from '../../run/engines/in-process-engine.js';
import { bundleJob } from '../../run/modules/bundler/bundle-job.js';
import type { JobProgram, ProgramSource, SeparateFiles } from '../../run/modules/program.js';
import { note } from '../output.js';

const pausing = (program: JobProgram): JobProgram => ({ ...program, bundle: `${program.bundle}.pausing` });

/** Code that tells a debugger how it was written. A pause is added below its end, so that no line moves. */
function withSourceMap(code: string, map: string, { path, pauses }: { path: string; pauses: boolean }): string {
  const lines = code.trimEnd().split('\n');
  const given = JSON.parse(map) as { mappings: string };
  const mapped = given.mappings.split(';');
  // AAAA stands for the same place as the last piece of code before it.
  const mappings = [...lines.map((_, at) => mapped[at] ?? ''), 'AAAA'].join(';');
  const whole = {
    ...given,
    mappings,
    sources: [pathToFileURL(path).href],
    sourcesContent: [readFileSync(path, 'utf8')],
  };
  const url = `data:application/json;base64,${Buffer.from(JSON.stringify(whole)).toString('base64')}`;
  return [...lines, pauses ? 'debugger;' : '', `//# source${'MappingURL'}=${url}`].join('\n');
}

/** Each file is a script of its own, under its own name, so that a debugger finds it. */
async function buildForDebugger(file: string, scratch: string): ReturnType<typeof bundleJob> {
  const built = await bundleJob(file, scratch, { separately: true, optimize: false });
  const { program } = built;
  const { files, places }: SeparateFiles = JSON.parse(readFileSync(program.bundle, 'utf8'));
  const { maps } = JSON.parse(readFileSync(`${program.bundle}.map`, 'utf8')) as { maps: Record<string, string> };
  for (const form of [program, pausing(program)]) {
    const mapped = files.map((own) => {
      const { path, code } = own;
      const pauses = form !== program && path === program.entry;
      return code === undefined || !maps[path]
        ? own
        : { ...own, code: withSourceMap(code, maps[path], { path, pauses }) };
    });
    writeFileSync(form.bundle, JSON.stringify({ files: mapped, places }));
  }
  return built;
}

/** Engines that run tasks in this process, and so must take turns. The first load of the job pauses. */
function enginesInTurn(): () => Engine {
  let loads = 0;
  let last: Promise<unknown> = Promise.resolve();
  return () => {
    const engine = new InProcessEngine((program) => loadProgram(loads++ === 0 ? pausing(program) : program));
    const run: Engine['run'] = (plan, tell) => {
      const turn = last.then(async () => {
        // Standard output is for the job's output alone.
        const { write } = process.stdout;
        process.stdout.write = process.stderr.write.bind(process.stderr);
        return engine.run(plan, tell).finally(() => Object.assign(process.stdout, { write }));
      });
      last = turn.catch(() => {});
      return turn;
    };
    return { run, review: () => [], stop: () => engine.stop() };
  };
}

/** Waits for a debugger on this machine, and then has the job tried under its eyes. */
export async function inspected(
  file: string,
  port: number,
  run: (source: ProgramSource<JobProgram>, engine: () => Engine) => Promise<number>,
): Promise<never> {
  if (port > 65_535) throw usageError('--inspect-port must be at most 65535.');
  inspector.open(port, '127.0.0.1');
  if (!inspector.url()) throw usageError(`The port ${port} cannot be opened.`, 'Give another with --inspect-port.');
  note("Waiting for a debugger. Open chrome://inspect, or attach your editor's.");
  inspector.waitForDebugger();
  const status = await run({ file, build: (scratch) => buildForDebugger(file, scratch) }, enginesInTurn());
  inspector.close();
  // The job may have left timers or connections in this process.
  return process.exit(status);
}

import { cpSync, readdirSync } from 'node:fs';
import { expect, onTestFinished } from 'vitest';
import { until } from '../../support/project.js';
import { answersOf, runCase } from '../../support/run-case.js';

// A gated job's attempts each wait at their start until the test lets them go. So a test knows what is running, and
// where, when it breaks something, however slow the machine is.

const PATIENCE_MS = 300_000;

const GATE = `import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
export async function gate({ params, task: { id, index, attempt } }) {
  if (!params.gate) return;
  const phase = id.includes('_m_') ? 'map' : 'reduce';
  const { NM_HOST: host, NM_PORT: port } = process.env;
  const path = params.gate + '/' + crypto.randomUUID();
  writeFileSync(path, JSON.stringify({ phase, index, attempt, host, node: host + ':' + port }));
  renameSync(path, path + '.arrived');
  while (!existsSync(path + '.go')) {
    if (existsSync(path + '.grow')) globalThis.kept ??= Buffer.alloc(1536 * 2 ** 20, 1);
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
}`;

/** The import and the fields that make a job gated. */
export const GATED = {
  imports: `import { gate } from './gate.ts';`,
  fields: "params: { gate: '' }, beforeMap: gate, beforeReduce: gate",
};

export function installPackage(folder, name) {
  cpSync(new URL(`../../../node_modules/${name}`, import.meta.url), folder.path('node_modules', name), {
    recursive: true,
  });
}

/**
 * Runs a project's gated job on the embedded engine, and then starts it on the cluster. The attempts that `holds` picks
 * wait, and the others go on.
 */
export async function startGated(
  folder,
  { holds = () => true, flags = [], hadoopFlags = [], hadoopInput, beforeStart, ...options },
) {
  folder.write('gate.ts', GATE);
  folder.write('gate/.keep', '');
  const local = await runCase(folder, { ...options, flags }, 'local');
  const env = await beforeStart?.(folder);

  const arrived = new Map();
  const order = (attempt, what) => folder.write(`gate/${attempt.id}.${what}`, '');
  const letGo = () => {
    for (const name of readdirSync(folder.path('gate'))) {
      if (name.endsWith('.arrived') && !arrived.has(name))
        arrived.set(name, { ...JSON.parse(folder.read(`gate/${name}`)), id: name.replace('.arrived', '') });
    }
    for (const attempt of arrived.values()) if (!holds(attempt)) order(attempt, 'go');
  };
  const timer = setInterval(letGo, 100);
  onTestFinished(() => clearInterval(timer));

  const gated = [...flags, ...hadoopFlags, '-D', `gate=${folder.path('gate')}`];
  const running = runCase(
    folder,
    { ...options, input: hadoopInput ?? options.input, flags: gated, env, status: options.hadoopStatus },
    'hadoop',
  );
  const endedEarly = running.then(({ stderr }) => Promise.reject(new Error(`The run ended early:\n${stderr}`)));
  endedEarly.catch(() => {});
  const wait = (condition) => Promise.race([until(condition, PATIENCE_MS), endedEarly]);

  return {
    folder,
    running,
    wait,
    /** In the order of their arrival. */
    attempts: () => [...arrived.values()],
    hold(which) {
      holds = which;
    },
    /** Has the attempt take more memory than its container has. */
    grow: (attempt) => order(attempt, 'grow'),

    /** Waits for this many attempts of a kind to have reached the gate. */
    async arrivals(count, which = () => true) {
      await wait(() => this.attempts().filter(which).length >= count);
      return this.attempts().filter(which);
    },

    /** The live report, once it meets the condition. */
    async report(condition = () => true) {
      let report = {};
      await wait(async () => {
        report = JSON.parse((await folder.cli('show', 'last', '--json')).stdout);
        return report.clusterJob && condition(report);
      });
      return report;
    },

    /** Lets all attempts go but those that `kept` picks, and expects the answers of the embedded engine. */
    async finish(kept = () => false) {
      holds = kept;
      const hadoop = await running;
      expect(answersOf(hadoop)).toEqual(answersOf(local));
      return hadoop.report;
    },
  };
}

export const attemptsOf = (report, { phase, index }) =>
  report.tasks.find((task) => task.phase === phase && task.index === index)?.attempts ?? [];
export const statesOf = (report, task) => attemptsOf(report, task).map(({ state }) => state);

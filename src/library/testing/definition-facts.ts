import { existsSync } from 'node:fs';
import { misuse } from '../../base/errors/maptally-error.js';
import { phrase, plain } from '../../base/text/phrase.js';
import type { CodeFacts, Sharing } from '../../run/code/code-facts.js';
import { keepersOfContexts } from '../../run/code/facts/lending.js';
import { loadsOf } from '../../run/code/facts/loads.js';
import { sharesByText } from '../../run/code/facts/sharing.js';
import { namesIn } from '../../run/code/facts/texts.js';
import { learn } from '../../run/code/learn.js';
import { Syntax } from '../../run/code/syntax.js';
import { Uses } from '../../run/code/uses.js';
import { fileThatDefines } from '../../run/job/defined-in.js';
import type { Job } from '../../run/job/job.js';
import type { Pipeline } from '../../run/job/pipeline.js';
import { makeBundle } from '../../run/modules/bundler/bundle-job.js';
import { IS_CODE, readOwnSource } from '../../run/modules/bundler/own-source.js';
import { functionsReachedBy } from '../../run/modules/state/watch-sides.js';

/** Undefined if it is written in a test, which exports nothing and which no run could load. */
async function jobFileOf(given: Job | Pipeline): Promise<string | undefined> {
  const file = fileThatDefines(given);
  const syntax = file && IS_CODE.test(file) && existsSync(file) && (await readOwnSource(file)).syntax;
  if (!syntax || loadsOf(syntax).some(({ start }) => start === 'maptally/testing')) return undefined;
  const exports =
    syntax.root.body.some(({ type }) => type.startsWith('Export')) ||
    syntax.globals.some(({ name }) => name === 'module' || name === 'exports');
  return exports ? file : undefined;
}

/** A module with only the functions of these definitions, in which all that they name is unknown. */
function sketchOf(definitions: readonly (Job | Pipeline)[]): Syntax | undefined {
  const fieldOf = ([name, value]: [string, unknown]): string[] => {
    if (typeof value !== 'function') return name === 'inputs' ? [name] : [];
    return [Syntax.of(`(${value})`) ? `${name}: ${value}` : String(value)];
  };
  const calls = definitions.map(
    (each) => `${'steps' in each ? 'definePipeline' : 'defineJob'}({ ${Object.entries(each).flatMap(fieldOf)} });`,
  );
  return Syntax.of(`import { defineJob, definePipeline } from 'maptally'; ${calls.join('')}`);
}

/** A function is the job's own if its files have all the names in it, apart from those that a test runner adds. */
function ownFunctionsIn(facts: CodeFacts): (text: string) => Sharing['functions'] {
  const names = new Set(facts.names);
  return (text) => {
    const syntax = Syntax.ofFunction(text);
    const isOwn = syntax && namesIn(syntax).every((name) => names.has(name) || name.startsWith('_'));
    return isOwn ? sharesByText(new Uses(syntax)) : [];
  };
}

/** Refuses what a run would refuse in the file that has made a definition, and what only new loads of that file could test. */
export async function factsOfDefinition(
  given: Job | Pipeline,
  { jobs, code, isOneSplit }: { jobs: readonly Job[]; code: readonly Syntax[]; isOneSplit: boolean },
): Promise<CodeFacts> {
  const own = learn(code, []);
  const file = await jobFileOf(given);
  if (!file) {
    const sketch = sketchOf([...new Set([given, ...jobs])]);
    const keepers = sketch && keepersOfContexts(new Uses(sketch));
    const packages = { telling: [], changing: [], awaited: [], filling: [] };
    return { ...own, lateResults: { keepers, timersTell: true, loopsTell: false, ...packages } };
  }
  const { facts } = (await makeBundle(file, { optimize: false })).bundle;
  if (facts.carried && !isOneSplit)
    throw misuse(
      phrase`The job keeps state in ${plain(facts.carried)}, which a run starts anew in each task, but which all tasks would share in a test of its definition.`,
      phrase`Give testJob the path of the job's file. If the test needs this very definition, pass dependsOnSplits: true to try one split only.`,
    );
  const sharing = facts.sharing && { ...facts.sharing, functions: functionsReachedBy(given, ownFunctionsIn(facts)) };
  // A test runner compiles the file in its own way, so what is known by a text or a position does not hold.
  return {
    ...facts,
    sharing,
    texts: [...facts.texts, ...own.texts],
    functions: [],
    sleeps: [],
    alarms: facts.alarms && [],
  };
}

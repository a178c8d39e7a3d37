import type { FieldSelection } from '../formats/format.js';

// What is proven of a job's code, as plain data. Those who only ask need no parser.

/** What code may do to the process that runs it. Each is true unless the opposite is proven. */
export interface Traits {
  /** Whether it needs Node's own loader, since it could tell that it is part of a bundle. */
  needsNode: boolean;
  /** Whether it can keep state where a new load of its files does not reset it, as in a package or in `globalThis`. */
  keepsState: boolean;
  /** Whether it can open a timer or a connection. */
  opensHandles: boolean;
  /** Whether it can read a file or an environment variable. */
  readsOutside: boolean;
  /** Whether it can see an error's stack, or leave an error for later. */
  seesStacks: boolean;
}

/** Each is absent unless it is proven. */
export interface FunctionFacts {
  /** The paths to the only parts of its first argument that it can see. */
  fieldsRead?: string[][] | undefined;
  /** That it keeps nothing of a CSV row that is its first argument, except what it has read from the cells. */
  onlyReadsRow?: boolean | undefined;
  /** That one call cannot affect the next. */
  keepsNothing?: boolean | undefined;
  /** That it learns nothing from its third argument, a context, that earlier calls could have changed. */
  onlyTellsContext?: boolean | undefined;
  /** That it gathers things in a list from call to call, and empties that when there are enough. */
  buffers?: boolean | undefined;
  /**
   * The most that a call of it does, if it neither emits nor counts. It may only log and end things, or also take back what
   * the function around it has set, or change anything but results, or reach those only through a package that it calls.
   */
  effects?: 'ends' | 'resets' | 'no results' | 'through packages' | undefined;
  /** That a timeout calls it, and that it gives a variable a value which nothing else gives it. */
  fills?: boolean | undefined;
}

/** What could give results once the engine's calls have ended. Packages are named by the files and folders of their code. */
export interface LateResults {
  /** The only kinds of task, or `run`, whose contexts could be used then. Absent if the code does not show that. */
  keepers: string[] | undefined;
  /** Whether one of its own timers, or of its endless loops, may emit or count. */
  timersTell: boolean;
  loopsTell: boolean;
  /** The packages that have a context, or a function that may emit or count. */
  telling: string[];
  /** Those that have a function which changes a variable, and which nothing shows it to wait for. */
  changing: string[];
  /** Those that have such a function as an async task. The job has awaited them, but they may only have queued it. */
  awaited: string[];
  /** Those of `changing` whose function gives a variable a value which nothing else gives it. */
  filling: string[];
}

/** What a function does with a variable around it, or with `this`. A step of null is computed. */
export interface Mention {
  path: (string | null)[];
  /** To `ask` is to call a method whose results, if it is a collection's, have mentions of their own. */
  kind: 'look' | 'call' | 'ask' | 'write' | 'return' | 'escape';
  /** That it is only logged or closed. */
  isIdle?: boolean;
  /** That its variable is never given another value. */
  isFixed?: boolean;
  /** That it runs only under a condition which has nothing to do with the job's state, and so may never run. */
  isChosen?: boolean;
  /** Of an object that a package has made: a command is given for what it changes, and a question is answered at once. */
  purpose?: 'command' | 'question';
  /** That the order of a list means nothing to it, as long as no two entries have the same value at this path. */
  findsBy?: string[];
  /** That it sees only the names of an object's properties. */
  seesOnlyKeys?: boolean;
  /** The name of an import in its own file, if that differs. */
  exported?: string;
}

export interface Shares {
  mentions: Mention[];
  /** The properties that it names. */
  names: string[];
  /** Those that it sets in objects whose origin it does not show. An empty name stands for any. */
  writes: string[];
  /** That it is a class with private fields that can change. */
  hides?: boolean;
}

/** What a run needs to see whether one side changes what another reads. */
export interface Sharing {
  /** By the text that a function or a class gives of itself. */
  functions: [text: string, shares: Shares][];
  /** The variables and properties that every process may change, through work that the job's file starts. */
  background: string[];
}

export interface CodeFacts {
  /** Absent if the code keeps no state. */
  sharing?: Sharing | undefined;
  /** The strings that stand whole in the job's own files. A JSON file that it imports is data, not code. */
  texts: string[];
  /** Of its variables and properties. */
  names: string[];
  /** That it reads what a callback sets without waiting for it. Only the run can show whether that is too early. */
  expectsCallbackAtOnce?: boolean;
  /** That nothing which a task leaves running could change what its last hook reads. */
  lastHooksAreSettled?: boolean;
  /** That the engine's own waiting covers each `await` and `then` in it. */
  awaitsAll?: boolean;
  /** That any others only work out an answer, as for a race or a cache, and change no result. */
  leavesOnlyAnswers?: boolean;
  /** A variable that `map` or `reduce` is seen to change, and on which a later call relies. */
  carried?: string | undefined;
  lateResults?: LateResults | undefined;
  /** Where its endless loops sleep, as `line:column` in the code that runs. */
  sleeps?: string[];
  /** Likewise, where it waits only to throw or to answer. Given if a last hook could miss what the loser of a race changes. */
  alarms?: string[] | undefined;
  /** By the text that a function gives of itself. */
  functions: [text: string, facts: FunctionFacts][];
}

/** In those lists, it stands for the connections, processes, threads and immediates that the job's own code has from Node.js. */
export const NODE = 'node:';
export const PACKAGE_LISTS = ['telling', 'changing', 'awaited', 'filling'] as const;

export const NO_FACTS: CodeFacts = { texts: [], names: [], functions: [] };

export const onlyEndsOrResets = (effects: FunctionFacts['effects']): boolean =>
  effects === 'ends' || effects === 'resets';

/** Says whether a text stands in the job's own code as a whole string, and so tells nothing of the data. */
export type CodeTexts = (text: string) => boolean;

export function textsInCode({ texts }: CodeFacts): CodeTexts {
  const all = new Set(texts).add('');
  return (text) => all.has(text);
}

export function factsOfFunction({ functions }: CodeFacts, text: string): FunctionFacts {
  return functions.find(([own]) => own === text)?.[1] ?? {};
}

function selectionOf(paths: readonly string[][]): FieldSelection {
  if (paths.some((path) => path.length === 0)) return 'all';
  const below = (name: string): string[][] => paths.filter(([first]) => first === name).map((path) => path.slice(1));
  return new Map(paths.map(([name]) => [name!, selectionOf(below(name!))]));
}

/** The fields of its first argument that a function can see. */
export function fieldsReadBy(facts: CodeFacts, fn: (...given: never[]) => unknown): FieldSelection {
  const { fieldsRead } = factsOfFunction(facts, Function.prototype.toString.call(fn));
  return fieldsRead ? selectionOf(fieldsRead) : 'all';
}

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

export interface CodeFacts {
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
  /** That it hands a function which may have results to what could be a package. */
  lendsCallbacks?: boolean;
  /** That nothing shows it to wait for all of those functions. */
  leavesCallbacks?: boolean;
  /** That one which it does not wait for gives a variable a value which nothing else gives it. */
  leavesFilling?: boolean;
  /** Where its endless loops sleep, as `line:column` in the code that runs. */
  sleeps?: string[];
  /** By the text that a function gives of itself. */
  functions: [text: string, facts: FunctionFacts][];
}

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

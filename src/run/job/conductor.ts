import { GROUP } from '../../base/counters/built-in.js';
import type { CounterTable } from '../../base/counters/counter-table.js';
import { Counters } from '../../base/counters/counters.js';
import { assertFields, isObject, type Rule, whole } from '../../base/data/field-rules.js';
import { misuse } from '../../base/errors/maptally-error.js';
import { didYouMean } from '../../base/errors/nearest.js';
import { LIMITS } from '../../base/settings/limits.js';
import type { Params } from '../../base/settings/settings.js';
import { phrase, plain, quoted } from '../../base/text/phrase.js';
import { describeValue } from '../../base/text/printable.js';
import { grouped } from '../../base/text/units.js';
import { UNNAMED } from './job.js';
import type { Pipeline, PipelineContext, StepData, StepOptions, StepResult } from './pipeline.js';
import { isName } from './validate-job.js';

// Runs a pipeline's `run` function, and turns what it asks for into plain data.

/** What one call of `step` has written, or one named output of that. Calls are numbered from 0. */
export interface DataReference {
  call: number;
  output?: string | undefined;
}

export type Source = string | DataReference;

export interface StepCall extends Pick<StepOptions, 'reducers' | 'skip'> {
  call: number;
  step: string;
  /** By name; UNNAMED if the job has one input. */
  input: Record<string, Source[]>;
  files: Record<string, Source>;
  params: Params;
}

export interface Publication extends DataReference {
  /** Inside the output; empty for the output itself. */
  folder: string;
}

/** What a pipeline is given. */
export interface PipelineArguments {
  input: Readonly<Record<string, readonly string[]>>;
  params: Params;
}

const ANYTHING: Rule = ['', () => true];
const AN_OBJECT: Rule = ['an object', isObject];
const STEP_RULES: Record<keyof StepOptions, Rule> = {
  input: ANYTHING,
  files: AN_OBJECT,
  params: [
    'an object of texts, numbers or booleans',
    (params) =>
      isObject(params) && Object.values(params).every((value) => /^(string|number|bigint|boolean)$/.test(typeof value)),
  ],
  reducers: whole(0, LIMITS.reducers),
  skip: ANYTHING,
};

const mapValues = <From, To>(object: Readonly<Record<string, From>>, change: (value: From) => To): Record<string, To> =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value)]));

const unknownName = (what: string, name: unknown, known: string[]): Error =>
  misuse(phrase`${plain(what)} ${quoted(String(name))}.`, plain(didYouMean(String(name), known) ?? ''));

export class Conductor {
  /** All that stands for the data of one call holds its `owner`, so the data is needed for as long as that lives. */
  readonly #data = new WeakMap<object, DataReference & { owner: object }>();
  readonly #owners = new Map<number, WeakRef<object>>();
  readonly #publications: (Publication & { owner: object })[] = [];
  #calls = 0;
  #running = 0;
  #ended = false;
  /** A pipeline that catches a mistake must not go on to publish. */
  #mistake: unknown;

  constructor(
    readonly pipeline: Pipeline,
    private readonly runStep: (call: StepCall) => Promise<CounterTable>,
  ) {}

  /** `beforeStep` may refuse a step by throwing. */
  async run({ input, params }: PipelineArguments, beforeStep?: () => void): Promise<Publication[]> {
    await this.pipeline.run({
      input: (input[UNNAMED] ?? input) as PipelineContext['input'],
      params: Object.freeze({ ...params }),
      step: (name, options) => this.#step(name, options, beforeStep),
      publish: (result, folder) => this.#checked(() => this.#publish(result, folder)),
    });
    this.#ended = true;
    if (this.#mistake) throw this.#mistake;
    if (this.#running > 0) throw misuse(phrase`run returned while a step was under way.`, phrase`Await every step.`);
    if (this.#publications.length === 0)
      throw misuse(phrase`run returned, and has published nothing.`, phrase`Give a step's result to publish().`);
    return this.#publications.map(({ owner: _, ...publication }) => publication);
  }

  get mistake(): unknown {
    return this.#mistake;
  }

  /** The calls whose results the pipeline can no longer reach. Each is told once. */
  takeUnreachable(): number[] {
    const gone = [...this.#owners].flatMap(([call, owner]) => (owner.deref() ? [] : call));
    for (const call of gone) this.#owners.delete(call);
    return gone;
  }

  #checked<T>(action: () => T): T {
    try {
      if (this.#ended) throw misuse(phrase`The pipeline went on after run had returned.`, phrase`Await all its work.`);
      return action();
    } catch (error) {
      this.#mistake ??= error;
      throw error;
    }
  }

  async #step(step: string, options: StepOptions, before = (): void => {}): Promise<StepResult> {
    this.#checked(before);
    const request = this.#checked(() => this.#callOf(step, options));
    this.#running++;
    const counters = await this.runStep(request);
    this.#running--;
    return this.#resultOf(request.call, counters);
  }

  #callOf(step: string, options: StepOptions): StepCall {
    const { steps } = this.pipeline;
    if (!Object.hasOwn(steps, step)) throw unknownName('The pipeline has no step', step, Object.keys(steps));
    if (this.#calls >= LIMITS.stepRuns)
      throw misuse(
        plain(`A pipeline can run at most ${grouped(LIMITS.stepRuns)} steps.`),
        phrase`See that its loop ends.`,
      );
    assertFields('step()', options ?? {}, STEP_RULES);
    const { input, files = {}, params = {}, reducers, skip } = options ?? {};
    const isNamed = isObject(input) && !Array.isArray(input) && !this.#data.has(input) && !('then' in input);
    const named = (isNamed ? input : { [UNNAMED]: input }) as Record<string, unknown>;
    return {
      ...{ step, reducers, skip },
      input: mapValues(named, (sources) => [sources].flat().map((source) => this.#sourceOf(source))),
      files: mapValues(files, (source) => this.#sourceOf(source)),
      params: mapValues(params, String),
      call: this.#calls++,
    };
  }

  #sourceOf(given: unknown): Source {
    if (typeof given === 'string' && given !== '') return given;
    const { call, output } = this.#dataOf(given, "A step reads paths or steps' results");
    return { call, output };
  }

  #dataOf(given: unknown, rule: string): DataReference & { owner: object } {
    const data = this.#data.get(given as object);
    if (data) return data;
    const advice = given instanceof Promise ? phrase`Await the step first.` : undefined;
    throw misuse(phrase`${plain(rule)}, not ${describeValue(given)}.`, advice);
  }

  #resultOf(call: number, counters: CounterTable): StepResult {
    const owner = {};
    this.#owners.set(call, new WeakRef(owner));
    const standingFor = <T extends object>(handle: T, output?: string): T & StepData => {
      this.#data.set(handle, { call, output, owner });
      return Object.freeze(handle) as T & StepData;
    };
    const outputs = Object.keys(counters[GROUP.outputs] ?? {});
    const output = (name: string): StepData => {
      if (!outputs.includes(name)) throw unknownName('The step has no output', name, outputs);
      return standingFor({}, name);
    };
    return standingFor({ counters: new Counters(counters, true), output });
  }

  #publish(result: StepData, folder = ''): void {
    const data = this.#dataOf(result, "publish takes a step's result");
    if (typeof folder !== 'string' || (folder !== '' && !folder.split('/').every(isFolderName))) {
      throw misuse(
        phrase`publish cannot make a folder ${describeValue(folder)}.`,
        phrase`Give a name such as summary or day=2026-01-31, or several with slashes between them.`,
      );
    }
    this.#publications.push({ ...data, folder });
  }
}

const isFolderName = (name: string): boolean => isName(name.replace(/=[^\\\0]+$/, ''));

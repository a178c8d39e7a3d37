import { unescape as decodePercents } from 'node:querystring';
import { isUserGroup } from '../../../base/counters/built-in.js';
import type { CounterName } from '../../../base/counters/counter-name.js';
import { literalPattern, type SecretRemover } from '../../../base/settings/secret-forms.js';
import type { Distrust } from '../../../base/settings/secrets.js';
import type { Params } from '../../../base/settings/settings.js';
import { HIDDEN } from '../../../base/text/phrase.js';

/** What is hidden by default, and what is let through all the same. */
export interface Mask extends Distrust {
  isInCode(text: string): boolean;
  /** Whether the report shows this text anyway. */
  isShown(name: string): boolean;
}

/** The real texts that digests stand for. They are never stored in the history. A pipeline shares them with its steps. */
export interface StandIns {
  /** Of counters and their groups, by their digests. */
  names: Map<string, string>;
  /** The names of folders and files that are hidden, with what is shown for each. */
  segments: Map<string, string>;
}

export interface HiderOptions {
  mask: Mask | undefined;
  /** Whether a field of this name may be masked. */
  hidesField: ((name: string) => boolean) | undefined;
  removeSecrets: SecretRemover | undefined;
  removeSureSecrets: SecretRemover | undefined;
  /** Whether the job itself spells this name out, so that it tells nothing of the data or of a secret. */
  isOwnName(name: string): boolean;
  /** The names of a pipeline's steps, which start the groups of its distributions. */
  steps: ReadonlySet<string>;
  isStep: boolean;
  params(params: Params): Params;
  digest(text: string): string;
  standIns: StandIns;
}

const DIGEST = /^\*{3}[\da-f]{12}/;
const SEGMENT = /[^/\\]+/g;
/** Inside a sentence, where only a slash or a quote tells where the value ends. */
const PARTITION = /(?<=[/\\]|"(?=[^"\s]*\/))[\p{L}\p{N}_%.-]+=(?![=\s])[^/\\"\n]+/gu;

function remembered<T>(memory: Map<string, T>, text: string, make: (text: string) => T): T {
  if (!memory.has(text)) memory.set(text, make(text));
  return memory.get(text)!;
}

/**
 * Shows each kind of text in a report. What must still tell two things apart, as a path or a name must, has a digest
 * in place of what is hidden. Showing a text again changes nothing, since a pipeline's report is made from shown ones.
 */
export class Hider {
  /** Whether the job has a mask, so that its records and numbers are private too. */
  readonly masks: boolean;
  readonly hidesTexts: boolean;
  readonly hidesValues: boolean;
  /** Whether it leaves every text as it is. */
  readonly isIdle: boolean;
  /** Whether the run is a step, whose places can lie in temporary files. */
  readonly isStep: boolean;
  readonly #paths = new Map<string, string>();
  readonly #digests = new Map<string, string>();
  readonly #names = new Map<string, string>();
  readonly #sentences = new Map<string, string>();
  /** Of this report and the one before, since a report is made several times a second. */
  #logs = [new Map<string, string>(), new Map<string, string>()] as const;

  constructor(private readonly options: HiderOptions) {
    this.isStep = options.isStep;
    this.masks = options.mask !== undefined && options.hidesField !== undefined;
    this.hidesTexts = options.mask?.hidesTexts === true;
    this.hidesValues = options.mask?.hidesValues === true;
    this.isIdle =
      !options.mask && !options.hidesField && !options.removeSecrets && options.standIns.segments.size === 0;
  }

  /** Forgets what may have changed since the last report. */
  begin(): void {
    this.#names.clear();
    this.#sentences.clear();
    this.#logs = [new Map(), this.#logs[0]];
  }

  params(params: Params): Params {
    return this.options.params(params);
  }

  withoutSecrets(text: string): string {
    return this.options.removeSecrets?.(text) ?? text;
  }

  /** A text that the job has made. */
  data(text: string): string {
    return this.options.mask?.isInCode(text) === false ? HIDDEN : this.withoutSecrets(text);
  }

  log(log: string): string {
    if (this.isIdle) return log;
    const [now, before] = this.#logs;
    return remembered(now, log, () => before.get(log) ?? this.#log(log));
  }

  path(path: string): string {
    const { removeSecrets, digest } = this.options;
    if (this.isIdle) return path;
    return remembered(this.#paths, path, () => {
      const shown = path.replace(SEGMENT, (segment) => this.#segment(segment));
      return removeSecrets?.(shown, digest) ?? shown;
    });
  }

  /** A name by which later runs find this one. It must not change with a -D value that is merely undeclared. */
  label(text: string): string {
    const { removeSureSecrets, digest, isOwnName } = this.options;
    const rest = this.#withoutSegments(text);
    const shown = removeSureSecrets?.(rest, digest) ?? rest;
    return shown === text || isOwnName(text) ? text : shown;
  }

  sentence(text: string): string {
    return remembered(this.#sentences, text, () =>
      this.withoutSecrets(this.#withoutNames(this.#withoutSegments(text))),
    );
  }

  counter({ group, name }: CounterName): CounterName {
    if (!isUserGroup(group)) return { group, name };
    const step = group.slice(0, group.indexOf('.') + 1);
    const prefix = this.options.steps.has(step.slice(0, -1)) ? step : '';
    return { group: prefix + this.#name(group.slice(prefix.length)), name: this.#name(name) };
  }

  #name(name: string): string {
    const { mask, isOwnName, digest, standIns } = this.options;
    return remembered(this.#names, name, () => {
      const isHarmless = this.withoutSecrets(name) === name && (!mask?.hidesValues || mask.isShown(name));
      if (isHarmless || DIGEST.exec(name)?.[0] === name || isOwnName(name)) return name;
      const standIn = remembered(this.#digests, name, digest);
      standIns.names.set(standIn, name);
      return standIn;
    });
  }

  #log(log: string): string {
    if (!this.hidesTexts) return this.withoutSecrets(log);
    const lines = log.split('\n').map((line) => this.data(line));
    return lines.filter((line, at) => line !== HIDDEN || lines[at - 1] !== HIDDEN).join('\n');
  }

  /** A folder NAME=VALUE holds a field of all records below it. */
  #segment(segment: string): string {
    const { hidesField, digest, standIns } = this.options;
    const known = standIns.segments.get(segment);
    if (known !== undefined) return known;
    const [, name, value] = /^([^=]+)=(.+)$/s.exec(segment) ?? [];
    if (!name || DIGEST.test(value!) || !hidesField?.(decodePercents(name))) return segment;
    const shown = `${name}=${digest(value!)}`;
    standIns.segments.set(segment, shown);
    return shown;
  }

  #withoutSegments(text: string): string {
    const known = replaced(text, this.options.standIns.segments, (word) => `(?<![\\w-])${word}(?![\\w-])`);
    return this.options.hidesField ? known.replace(PARTITION, (segment) => this.#segment(segment)) : known;
  }

  /** A sentence names a counter as Group.NAME, or in quotes. */
  #withoutNames(text: string): string {
    const names = Array.from(this.options.standIns.names, ([standIn, name]) => [name, standIn] as const);
    return replaced(text, names, (word) => `(?<="|\\D\\.)${word}(?!\\w)|(?<![\\w.])${word}(?=\\.[^\\s\\d])`);
  }
}

/** The longest first, since one word may be part of another. */
function replaced(text: string, words: Iterable<readonly [string, string]>, pattern: (word: string) => string): string {
  return [...words]
    .filter(([word]) => word !== '' && text.includes(word))
    .sort(([a], [b]) => b.length - a.length)
    .reduce((rest, [word, shown]) => rest.replace(new RegExp(pattern(literalPattern(word)), 'g'), () => shown), text);
}

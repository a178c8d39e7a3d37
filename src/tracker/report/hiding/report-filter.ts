import { entriesOf } from '../../../base/counters/by-counter.js';
import { literalPattern, removerOf, type Secret } from '../../../base/settings/secret-forms.js';
import {
  type DeclaredParams,
  type Distrust,
  distrustOf,
  NUMBER_FLAG_OR_DATE,
  secretsIn,
  storableParams,
} from '../../../base/settings/secrets.js';
import type { Params } from '../../../base/settings/settings.js';
import { HIDDEN } from '../../../base/text/phrase.js';
import type { Place, Report } from '../report.js';
import { Hider, type HiderOptions, type Mask, type StandIns } from './hider.js';
import { reportRule } from './report-rules.js';
import { hasHidden, hiddenPathsOf } from './stand-ins.js';

/** What is private in one run. */
export interface Privacy {
  params: Params;
  declared?: DeclaredParams | undefined;
  /** Given if the job has a mask. */
  hidesField?: HiderOptions['hidesField'];
  /** Absent until the job is loaded. Till then, any folder may hold a masked field. */
  isInCode?: Mask['isInCode'];
  /** Whether the job spells out this name of a counter or a group. */
  isOwnName?(name: string): boolean;
  /** For a Streaming job: whether its commands or its files have this text. */
  isInScripts?: ((text: string) => boolean) | undefined;
  /** Whether its code has a variable or a property of this name. */
  isNameInCode?(name: string): boolean;
  /** Whether all counters are named for columns, and so hold no values. */
  namesColumns?: boolean;
  /** As they were given. */
  paths?: readonly string[];
  steps?: readonly string[];
  /** The parameters that would be shown if the job declared them. */
  undeclared?: readonly string[];
}

/** The names that their counters' own samples show, as they do if a name was taken from a column that is not masked. */
function namesInSamples({ samples, distributions = {} }: Report): Set<string> {
  const names = new Set<string>();
  const add = (name: string, places: readonly (Place | undefined)[]): void => {
    if (names.has(name) || places.length === 0 || !places.every((place) => place?.record?.includes(name))) return;
    const word = new RegExp(`(?<![\\w@.-])${literalPattern(name)}(?![\\w@.-])`);
    if (places.every((place) => place!.key === undefined && word.test(place!.record!))) names.add(name);
  };
  for (const [counter, places] of entriesOf(samples)) for (const name of Object.values(counter)) add(name, places);
  for (const [counter, { minAt, maxAt }] of entriesOf(distributions))
    for (const name of Object.values(counter)) add(name, [minAt, maxAt]);
  return names;
}

/** The one gate between what a run knows and what it shows or stores. */
export class ReportFilter {
  readonly standIns: StandIns;
  /** The names that the run's checks spell out. A mask does not hide them. */
  readonly askedNames: Set<string>;
  readonly #secrets: Secret[];
  #shownNames = new Set<string>();
  #hider: Hider | undefined;

  /** A step's filter also hides all that its pipeline's does. */
  constructor(
    readonly privacy: Privacy,
    private readonly digest: (text: string) => string,
    private readonly pipeline?: ReportFilter,
  ) {
    this.standIns = pipeline?.standIns ?? { names: new Map(), segments: new Map() };
    this.askedNames = new Set(pipeline?.askedNames);
    const own = secretsIn(privacy.params, privacy.declared).filter(
      ({ text, isSure }) => isSure || !privacy.isOwnName?.(text),
    );
    this.#secrets = [...own, ...(pipeline ? pipeline.#secrets : [])];
    // The pipeline's code has had them too.
    if (pipeline) pipeline.#addSecrets(own.filter(({ isSure }) => isSure));
  }

  /** Until the job is loaded, its code has had nothing. */
  get distrust(): Distrust {
    const { hidesField, isInCode } = this.privacy;
    return distrustOf(hidesField !== undefined, isInCode ? this.#secrets : [], () => false);
  }

  /** Whether the job's code has something that is sure to be private, from which it may compute other values. */
  get distrustsComputed(): boolean {
    return this.distrust.hidesValues;
  }

  isInCode = (text: string): boolean => this.privacy.isInCode?.(text) ?? false;

  /** Hides these names of folders and files from now on. */
  hideSegments(segments: Iterable<string>): void {
    for (const segment of segments) this.standIns.segments.set(segment, this.digest(segment));
    this.#hider = undefined;
  }

  nameOf({ name }: Pick<Report, 'name'>): string {
    return this.#currentHider().label(name);
  }

  pathOf(path: string): string {
    return this.#currentHider().path(path);
  }

  /** The report as anyone may see it. */
  shown(report: Report): Report {
    const hider = this.#currentHider();
    if (hider.hidesValues) this.#shownNames = namesInSamples(report);
    const shown = this.#through(hider, report);
    if (shown.rejects && !hider.isIdle) {
      const own = hiddenPathsOf(report.inputs ?? [], (path) => hider.path(path), this.digest);
      if (own) shown.rejects.hiddenPaths = { ...shown.rejects.hiddenPaths, ...own };
    }
    if (shown.finishedAt !== undefined) shown.warnings.push(...this.#hintsOn(shown));
    return shown;
  }

  /** The report for its owner alone. It has what the mask hides, and still no secret. */
  private(report: Report): Report {
    return this.#through(this.#newHider(undefined, { names: new Map(), segments: new Map() }), report);
  }

  /** Says why a report has gaps that its user may not have asked for. */
  #hintsOn(shown: Report): string[] {
    const { undeclared = [], hidesField, isInScripts } = this.privacy;
    if (this.pipeline || hidesField || undeclared.length === 0) return [];
    const advice = isInScripts
      ? 'To see the logs and messages, use maptally show --raw. Put a value that is no secret in the command, as in env NAME=VALUE.'
      : "To show one that is no secret, give it a default in the job's params.";
    const hint = `${HIDDEN} hides the value of -D ${undeclared.join(', ')}, and what the job may have made of it. ${advice}`;
    return hasHidden({ ...shown, params: {} }) ? [hint] : [];
  }

  /** A pipeline's code can make the name of a step's parameter from what is private, as it can the value. */
  #isComputedName(name: string): boolean {
    const { pipeline, privacy } = this;
    if (!pipeline?.distrustsComputed || Object.hasOwn(pipeline.privacy.params, name)) return false;
    return !privacy.isInCode?.(name) && !privacy.isNameInCode?.(name);
  }

  #through(hider: Hider, report: Report): Report {
    hider.begin();
    if (hider.isIdle) return reportRule(report, hider);
    // A sentence can name a counter, so it must be known first which names are hidden.
    for (const table of [report.counters, report.distributions ?? {}, report.distincts ?? {}])
      for (const [counter] of entriesOf<unknown>(table)) hider.counter(counter);
    return reportRule(report, hider);
  }

  #addSecrets(secrets: readonly Secret[]): void {
    const news = secrets.filter(({ text }) => !this.#secrets.some((known) => known.isSure && known.text === text));
    this.#secrets.push(...news);
    if (news.length > 0) this.#hider = undefined;
  }

  #currentHider(): Hider {
    const { hidesField, isInScripts, namesColumns = false, paths = [] } = this.privacy;
    if (this.#hider) return this.#hider;
    // Without a mask, a number such as a status code is as harmless as it is in a parameter.
    const isPlain = (name: string): boolean =>
      !hidesField && (NUMBER_FLAG_OR_DATE.test(name) || isInScripts?.(name) === true);
    const isShown = (name: string): boolean =>
      namesColumns || this.askedNames.has(name) || this.#shownNames.has(name) || isPlain(name);
    const { distrust, isInCode } = this;
    this.#hider = this.#newHider(distrust.hidesTexts ? { ...distrust, isInCode, isShown } : undefined, this.standIns);
    // In a sentence, only a folder that is known can be told from the words after it.
    for (const path of paths) this.#hider.path(path);
    return this.#hider;
  }

  #newHider(mask: Mask | undefined, standIns: StandIns): Hider {
    const { digest, pipeline, privacy } = this;
    const removeSecrets = removerOf(this.#secrets);
    const params = (given: Params): Params => {
      const stored = Object.entries(storableParams(given, { declared: privacy.declared, digest }));
      const shown = stored.map(([name, value]) => {
        if (value !== given[name]) return [name, value];
        // What a pipeline computes for a step may be data, even if it is a number.
        const isComputed = pipeline && pipeline.privacy.params[name] !== value && privacy.declared?.[name] !== value;
        if (mask && privacy.hidesField && isComputed && !mask.isInCode(value)) return [name, digest(value)];
        return [name, removeSecrets?.(value, digest) ?? value];
      });
      return Object.fromEntries(
        shown.map(([name, value]) => [this.#isComputedName(name!) ? digest(name!) : name, value]),
      );
    };
    return new Hider({
      ...{ mask, removeSecrets, params, digest, standIns },
      hidesField: mask ? privacy.hidesField : privacy.isInCode ? undefined : () => true,
      removeSureSecrets: removerOf(this.#secrets.filter(({ isSure }) => isSure)),
      isOwnName: (name) => privacy.isOwnName?.(name) ?? false,
      steps: new Set(privacy.steps),
      isStep: pipeline !== undefined,
    });
  }
}

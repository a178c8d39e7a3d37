import { removerOf, type Secret } from '../../base/settings/secret-forms.js';
import { type Distrust, distrustOf, secretsIn } from '../../base/settings/secrets.js';
import { HIDDEN, type Wording, withoutData } from '../../base/text/phrase.js';
import { detached } from '../../base/text/printable.js';
import type { Place } from '../../tracker/report/report.js';
import { type CodeTexts, textsInCode } from '../code/code-facts.js';
import type { StepJob } from '../job/pipeline.js';
import { factsOf, type Program } from '../modules/program.js';
import type { AttemptSpec, JobSpec } from './spec.js';

const SHOWN_CHARACTERS = 500;

interface Maskable {
  readonly text: string;
  textWithout(fields: readonly string[]): string | undefined;
}

export function shownAs(kind: 'record' | 'key', text: string): Place {
  if (text.length <= SHOWN_CHARACTERS) return { [kind]: detached(text) };
  return { [kind]: detached(`${text.slice(0, SHOWN_CHARACTERS).toWellFormed()}…`), shortened: true };
}

/** A value that the job's code spells out is no secret. */
export const harmlessIn =
  (program: Program) =>
  (text: string): boolean =>
    program.kind === 'job' && factsOf(program).texts.includes(text);

type MaskedSpec = Pick<JobSpec, 'params' | 'declaredParams' | 'program'> & Partial<Pick<AttemptSpec, 'task'>>;

/** Applies a job's mask to its records, and takes hidden -D values out of its texts. The driver hides all the rest. */
export class Masker {
  /** For a log, a status or a message. */
  readonly log: (text: string) => string;
  readonly #masks: NonNullable<StepJob['mask']>[];
  readonly #secrets: Secret[];
  readonly #hasSecrets: boolean;
  readonly #hidesRecords: boolean;
  #texts: CodeTexts | undefined;
  #distrust: Distrust | undefined;

  constructor(
    private readonly spec: MaskedSpec,
    job?: StepJob,
  ) {
    this.#masks = job?.mask ? [job.mask, ...(job.thenMask ?? [])] : [];
    this.#secrets = secretsIn(spec.params, spec.declaredParams);
    const remove = removerOf(this.#secrets);
    this.#hasSecrets = remove !== undefined;
    this.log = remove ? (text) => remove(text) : (text) => text;
    // An earlier step has made these records, and may have made them from a secret.
    this.#hidesRecords = spec.task?.alreadyCounted === true && this.hasSureSecrets;
  }

  get hasSureSecrets(): boolean {
    return this.#secrets.some(({ isSure }) => isSure);
  }

  get distrust(): Distrust {
    this.#distrust ??= distrustOf(this.masks, this.#secrets, harmlessIn(this.spec.program));
    return this.#distrust;
  }

  /** Most attempts hide nothing, and so never read the facts. */
  isInCode = (text: string): boolean => {
    if (!this.distrust.hidesTexts) return false;
    this.#texts ??= textsInCode(factsOf(this.spec.program));
    return this.#texts(text);
  };

  get masks(): boolean {
    return this.#masks.length > 0;
  }

  /** A mask that throws, gives no text or cannot find its fields hides the whole record. */
  record(record: Maskable): string {
    if (this.#hidesRecords) return HIDDEN;
    try {
      let shown: unknown = record.text;
      for (const mask of this.#masks) {
        shown = typeof mask === 'function' ? mask(shown as string, 'record') : record.textWithout(mask);
        if (typeof shown !== 'string') return HIDDEN;
      }
      return this.log(shown as string);
    } catch {
      return HIDDEN;
    }
  }

  /** What the quarantine shows in place of a record, unless that is the record itself. */
  standInFor(record: Maskable): string | undefined {
    if (!this.masks && !this.#hasSecrets && !this.#hidesRecords) return undefined;
    const shown = this.record(record);
    return this.masks || shown !== record.text ? shown : undefined;
  }

  /** A reason or a warning as anyone may see it. */
  shown(wording: Wording): string {
    return this.log(this.distrust.hidesTexts ? withoutData(wording, this.isInCode) : wording.toString());
  }
}

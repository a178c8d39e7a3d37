import { removerOf } from '../../base/settings/secret-forms.js';
import { secretsIn } from '../../base/settings/secrets.js';
import { HIDDEN, type Wording, withoutData } from '../../base/text/phrase.js';
import { detached } from '../../base/text/printable.js';
import type { Place } from '../../tracker/report/report.js';
import { type CodeTexts, textsInCode } from '../code/code-facts.js';
import type { StepJob } from '../job/pipeline.js';
import { factsOf } from '../modules/program.js';
import type { JobSpec } from './spec.js';

const SHOWN_CHARACTERS = 500;

interface Maskable {
  readonly text: string;
  textWithout(fields: readonly string[]): string | undefined;
}

export function shownAs(kind: 'record' | 'key', text: string): Place {
  if (text.length <= SHOWN_CHARACTERS) return { [kind]: detached(text) };
  return { [kind]: detached(`${text.slice(0, SHOWN_CHARACTERS).toWellFormed()}…`), shortened: true };
}

/** Applies a job's mask to its records, and takes hidden -D values out of its texts. The driver hides all the rest. */
export class Masker {
  readonly isInCode: CodeTexts = () => false;
  /** For a log, a status or a message. */
  readonly log: (text: string) => string;
  readonly #masks: NonNullable<StepJob['mask']>[];
  readonly #hasSecrets: boolean;

  constructor(
    { params, declaredParams, program }: Pick<JobSpec, 'params' | 'declaredParams' | 'program'>,
    job?: StepJob,
  ) {
    this.#masks = job?.mask ? [job.mask, ...(job.thenMask ?? [])] : [];
    const remove = removerOf(secretsIn(params, declaredParams));
    this.#hasSecrets = remove !== undefined;
    this.log = remove ? (text) => remove(text) : (text) => text;
    if (job?.mask) this.isInCode = textsInCode(factsOf(program));
  }

  get masks(): boolean {
    return this.#masks.length > 0;
  }

  /** A mask that throws, gives no text or cannot find its fields hides the whole record. */
  record(record: Maskable): string {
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
    if (!this.masks && !this.#hasSecrets) return undefined;
    const shown = this.record(record);
    return this.masks || shown !== record.text ? shown : undefined;
  }

  /** A reason or a warning as anyone may see it. */
  shown(wording: Wording): string {
    return this.log(this.masks ? withoutData(wording, this.isInCode) : wording.toString());
  }
}

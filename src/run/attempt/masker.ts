import { removerOf } from '../../base/settings/secret-forms.js';
import { secretsIn } from '../../base/settings/secrets.js';
import { HIDDEN, type Wording, withoutData } from '../../base/text/phrase.js';
import { detached } from '../../base/text/printable.js';
import type { Place } from '../../tracker/report/report.js';
import { type CodeTexts, textsInCode } from '../code/code-facts.js';
import type { Job } from '../job/job.js';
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
  readonly #mask: Job['mask'];
  readonly #hasSecrets: boolean;

  constructor({ params, declaredParams, program }: Pick<JobSpec, 'params' | 'declaredParams' | 'program'>, job?: Job) {
    this.#mask = job?.mask;
    const remove = removerOf(secretsIn(params, declaredParams));
    this.#hasSecrets = remove !== undefined;
    this.log = remove ? (text) => remove(text) : (text) => text;
    if (job?.mask) this.isInCode = textsInCode(factsOf(program));
  }

  get masks(): boolean {
    return this.#mask !== undefined;
  }

  /** A mask that throws, gives no text or cannot find its fields hides the whole record. */
  record(record: Maskable): string {
    const mask = this.#mask;
    if (!mask) return this.log(record.text);
    try {
      const masked: unknown = typeof mask === 'function' ? mask(record.text, 'record') : record.textWithout(mask);
      return typeof masked === 'string' ? this.log(masked) : HIDDEN;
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

import type { Job, MaskedKind } from '../job/job.js';
import type { Place } from '../report/report.js';
import { MASKED, secretRemover } from '../settings/secrets.js';
import type { Params } from '../settings/settings.js';
import { detached } from '../text/printable.js';

const SHOWN_CHARACTERS = 500;
const WORD = /[\p{L}\p{N}]+/gu;
const JSON_STRING = /"(?:[^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*"/gu;
/** A shorter word could be part of any record by chance. */
const TELLING_LENGTH = 4;

/** Everything that an attempt stores or shows of its data goes through here. */
export class Masker {
  readonly #withoutSecrets: (text: string) => string;

  constructor(
    private readonly mask: Job['mask'],
    params: Params,
  ) {
    this.#withoutSecrets = secretRemover(params);
  }

  get masks(): boolean {
    return this.mask !== undefined;
  }

  /** A mask that throws or gives no text hides everything. */
  text(text: string, kind: MaskedKind): string {
    if (!this.mask) return text;
    try {
      const masked: unknown = this.mask(text, kind);
      return typeof masked === 'string' ? masked : MASKED;
    } catch {
      return MASKED;
    }
  }

  /** Masks first and shortens after, since a cut could hide a match from the mask. */
  shown(text: string, kind: 'record' | 'key'): Place {
    const masked = this.text(text, kind);
    if (masked.length <= SHOWN_CHARACTERS) return { [kind]: detached(masked) };
    return { [kind]: detached(`${masked.slice(0, SHOWN_CHARACTERS).toWellFormed()}…`), shortened: true };
  }

  log(text: string): string {
    return this.#withoutSecrets(this.mask ? text.replace(/.+/g, (line) => this.text(line, 'log')) : text);
  }

  /** JSON that we wrote ourselves. */
  json(json: string): string {
    return this.text(this.#inQuotes(json), 'record');
  }

  /**
   * A message or a reason. A mask that knows a record's layout finds nothing in a sentence; so where the record is
   * known, the words that the mask takes out of it are taken out of the message too.
   */
  message(message: string, record: string | undefined): string {
    if (!this.mask) return this.#withoutSecrets(message);
    const shown = this.log(this.#inQuotes(this.#withoutSecrets(message)));
    if (record === undefined) return shown;
    const raw = record.toLowerCase();
    // Most reasons share no word with their record, and a job may reject millions.
    if (!shown.match(WORD)?.some((word) => raw.includes(word.toLowerCase()))) return shown;
    const masked = this.text(record, 'record').toLowerCase();
    const [rawWords, maskedWords] = [new Set(raw.match(WORD)), new Set(masked.match(WORD))];
    const isHidden = (word: string): boolean =>
      word.length < TELLING_LENGTH
        ? rawWords.has(word) && !maskedWords.has(word)
        : raw.includes(word) && !masked.includes(word);
    return shown.replace(WORD, (word) => (isHidden(word.toLowerCase()) ? MASKED : word));
  }

  /** The mask sees each quoted text as it was, since an escape beside a word could hide that from it. */
  #inQuotes(text: string): string {
    return text.replace(JSON_STRING, (quoted) => JSON.stringify(this.text(JSON.parse(quoted), 'value')));
  }
}

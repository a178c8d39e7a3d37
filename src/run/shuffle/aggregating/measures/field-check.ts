import { isPlainObject } from '../../../../base/data/values.js';
import { isAlike, nearest } from '../../../../base/errors/nearest.js';
import { refused, type Source } from './fields.js';

/** The aggregates whose field some value had, and those that lack theirs while the first value has one `alike`. */
export type FieldsFound = { label: string; alike: string | undefined }[];

/** A missing field is passed over, and a job is not type-checked when it runs, so this looks for misspelt ones. */
export class FieldCheck {
  /** What no value has had so far. */
  private lacking: readonly Source[];
  /** The fields of the first value that no aggregate reads. */
  private unread: string[] | undefined = undefined;

  constructor(private readonly sources: readonly Source[]) {
    this.lacking = sources;
  }

  check(value: unknown): void {
    if (typeof value !== 'object' || value === null || !(value.constructor === Object || isPlainObject(value)))
      throw refused(this.sources[0]!, 'plain objects', value);
    if (this.lacking.length > 0) this.review(value);
  }

  found(): FieldsFound {
    return this.sources.flatMap((source): FieldsFound => {
      const { label, field } = source;
      if (!this.lacking.includes(source)) return [{ label, alike: undefined }];
      const alike = nearest(field!, this.unread ?? []);
      return alike !== undefined && isAlike(field!, alike) ? [{ label, alike }] : [];
    });
  }

  private review(value: object): void {
    this.unread ??= Object.keys(value).filter((name) => this.sources.every(({ field }) => field !== name));
    for (const source of this.lacking)
      if (Object.hasOwn(value, source.field!)) this.lacking = this.lacking.filter((other) => other !== source);
  }
}

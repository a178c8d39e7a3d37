import { compiled } from '../../../../base/data/compiled.js';
import { isPlainObject } from '../../../../base/data/values.js';
import { isAlike, nearest } from '../../../../base/errors/nearest.js';
import { fieldCode, refused, type Source } from './fields.js';

/** The aggregates whose field some value had, and those that lack theirs while the first value has one `alike`. */
export type FieldsFound = { label: string; alike: string | undefined }[];

type Check = (value: unknown, check: FieldCheck) => void;

/** The usual value reaches no call, so that V8 need never make an object that a job writes out in its `emit`. */
function compileCheck(fields: readonly string[]): Check {
  const statements = fields.map((field, at) => `if (${fieldCode(field)} === undefined) check.miss(value, ${at});`);
  return compiled(`(value, check) => {
    if (typeof value !== 'object' || value === null || value.constructor !== Object) check.assertPlain(value);
    ${statements.join('\n')} }`);
}

/** A missing field is passed over, and a job is not type-checked when it runs, so this looks for misspelt ones. */
export class FieldCheck {
  private readonly fields: string[];
  private readonly run: Check;
  /** It starts as a fraction, so that V8 need not change the layout of this class when it gets large. */
  private values = -0;
  /** By field, how many values lacked it before one had it. */
  private readonly misses: Float64Array;
  /** The fields of the first value that no aggregate reads. */
  private unread: string[] | undefined = undefined;

  constructor(private readonly sources: readonly Source[]) {
    this.fields = [...new Set(sources.map(({ field }) => field!))];
    this.misses = new Float64Array(this.fields.length);
    this.run = compileCheck(this.fields);
  }

  check(value: unknown): void {
    this.run(value, this);
    this.values++;
  }

  assertPlain(value: unknown): void {
    if (typeof value !== 'object' || value === null || !isPlainObject(value))
      throw refused(this.sources[0]!, 'plain objects', value);
  }

  miss(value: object, index: number): void {
    const { fields, misses } = this;
    if (misses[index]! < this.values || Object.hasOwn(value, fields[index]!)) return;
    misses[index]!++;
    this.unread ??= Object.keys(value).filter((name) => !fields.includes(name));
  }

  found(): FieldsFound {
    return this.sources.flatMap(({ label, field }): FieldsFound => {
      if (this.misses[this.fields.indexOf(field!)]! < this.values) return [{ label, alike: undefined }];
      const alike = nearest(field!, this.unread ?? []);
      return alike !== undefined && isAlike(field!, alike) ? [{ label, alike }] : [];
    });
  }
}

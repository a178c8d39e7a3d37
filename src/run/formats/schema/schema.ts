import { isObject, type Rule } from '../../../base/data/field-rules.js';
import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { phrase, type Wording } from '../../../base/text/phrase.js';

export interface SchemaIssue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

export type SchemaResult =
  { readonly value: unknown; readonly issues?: undefined } | { readonly issues: readonly SchemaIssue[] };

/** A Standard Schema, such as one of Zod or Valibot, that gives values of the type `Output`. */
export interface Schema<Output = unknown> {
  readonly '~standard': {
    readonly version: 1;
    readonly validate: (value: unknown) => SchemaResult | Promise<SchemaResult>;
    readonly types?: { readonly output: Output } | undefined;
  };
}

export interface WithSchema<Output> {
  /** `map` gets what this makes of each record. A record that fails it is unreadable. */
  schema: Schema<Output>;
  /** The fields that a file may lack though it has others that the schema does not know. True stands for all. */
  mayLack?: true | readonly string[];
}

export const SCHEMA: Rule = [
  'a Standard Schema, such as one of Zod or Valibot',
  (value) => {
    const standard = (value as Partial<Schema> | null)?.['~standard'];
    return isObject(standard) && standard.version === 1 && typeof standard.validate === 'function';
  },
];

/** A record that fails its schema, in these fields. */
export class InvalidRecord extends MaptallyError {
  constructor(
    problem: Wording,
    readonly fields: readonly string[],
  ) {
    super('UNREADABLE_RECORD', problem, { advice: phrase`Mend the record or the schema.` });
  }
}

import type { Partition } from '../format.js';
import type { ParquetOutput, ParquetType } from './options.js';

// A part of a partitioned output says in its footer what its folders cannot. See docs/storage.md before changing it.

export const PARTITION_NOTE = 'maptally.partition';
export const NOTE_VERSION = 1;

export interface NotedField {
  name: string;
  type: ParquetType;
  /** Among all the columns of the output, from 0. */
  position: number;
  /** Whether its folder's null stands for the empty text. */
  empty?: true | undefined;
}

export interface PartitionNote {
  version: number;
  /** In the order of their positions. */
  fields: NotedField[];
}

export function partitionNote({
  whole: { columns, partitionBy },
  emptyFields,
}: Partition<ParquetOutput>): PartitionNote {
  const fields = Object.entries(columns).map(
    ([name, type], position): NotedField => ({ name, type, position, empty: emptyFields.includes(name) || undefined }),
  );
  return { version: NOTE_VERSION, fields: fields.filter(({ name }) => partitionBy!.includes(name)) };
}

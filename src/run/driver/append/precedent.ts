import type { ListedFile } from '../../files/listing/list-inputs.js';

/** What the earlier batches have settled, which a job or a step must keep to. */
export interface Precedent {
  /** Of a new file's content. */
  checksumOf(path: string): string | undefined;
  /** Whether the output was begun before parts kept the types of their partitions. */
  hasTextPartitions: boolean;
  /** Lets a format survey an input's files together with its agreement on the earlier ones. */
  agree(input: string, files: readonly ListedFile[], survey: (earlier: unknown) => Promise<unknown>): Promise<unknown>;
}

import { MOST_KEY_TABLE_BYTES } from '../../base/wasm/memory-layout.js';
import { type Folding, HashCollector } from './aggregating/hash-collector.js';
import { type Collector, PairCollector } from './collector.js';
import { PairWriter, type Trailer } from './pair-writer.js';
import { HashPartitioner, JobPartitioner, type PartitionFunction } from './partitioner.js';
import { Spiller, type SpillerOptions } from './spilling/spiller.js';

export interface CollectorOptions extends Omit<SpillerOptions, 'bufferBytes'> {
  groupPrefix: number | undefined;
  partition: PartitionFunction | undefined;
  folding: Folding | undefined;
  trailer?: Trailer | undefined;
}

export function createCollector({ folding, partition, groupPrefix, trailer, ...options }: CollectorOptions): Collector {
  const partitioner = partition
    ? new JobPartitioner(partition, options.partitions, groupPrefix)
    : new HashPartitioner(options.partitions, groupPrefix);
  const memoryBytes = options.settings.sortMegabytes * 2 ** 20;
  if (!folding) {
    const spiller = new Spiller({ ...options, bufferBytes: memoryBytes });
    return new PairCollector(new PairWriter(spiller, partitioner, trailer), groupPrefix);
  }
  // The table gets half of the memory, as far as its region goes, and the sort buffer the rest.
  const budgetBytes = Math.min(Math.ceil(memoryBytes / 2), MOST_KEY_TABLE_BYTES);
  const spiller = new Spiller({ ...options, bufferBytes: Math.max(memoryBytes / 2, memoryBytes - budgetBytes) });
  return new HashCollector({ spiller, partitioner, folding, groupPrefix, budgetBytes });
}

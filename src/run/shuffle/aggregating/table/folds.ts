import { startKernel } from '../../../../base/wasm/memory.js';
import type { CellKind } from '../measures/tally.js';
import { KERNEL_BASE64 } from './fold-kernel.generated.js';

type Fold = (items: number, amounts: number, strideBytes: number, backBytes: number) => number;

export const FOLD_KERNEL = startKernel<Record<CellKind, Fold> & { findKnown(items: number): number }>(KERNEL_BASE64);

// What writing needs, which is loaded as one.
export { PairBuffer } from './pair-buffer.js';
export { PairsWriter } from './pairs-writer.js';

// What writing needs, which is loaded as one.

export { fieldFinder } from './columns.js';
export { ParquetWriter } from './parquet-writer.js';
export { RowBuffer } from './row-buffer.js';

import { BYTES } from '../../../../base/wasm/memory.js';
import { KEY_TABLE_AT } from '../../../../base/wasm/memory-layout.js';
import { Bytes } from '../../encoding/bytes.js';

/** The one memory, for the code that reads and writes keys. Its length is the address at which the next one is written. */
export const MEMORY_AS_BYTES = new Bytes(KEY_TABLE_AT, () => BYTES.buffer as ArrayBuffer);

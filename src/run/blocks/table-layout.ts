// An entry of a hash table. Kernels are compiled with this file too, so it holds only constants.
//   cells (doubles) | count (int32) | serial (int32) | length (int32) | note (int32) | key, padded with zeros to 16 bytes
// Its address is that of its count, which is its user's to raise. The serial numbers the table's entries from 0, and the
// note is the word that stood before the key when the entry was made.

export const COUNT_AT = 0;
export const SERIAL_AT = 4;
export const LENGTH_AT = 8;
export const NOTE_AT = 12;
export const KEY_AT = 16;
export const VECTOR_BYTES = 16;
export const SLOT_BYTES = 4;

// From `emit` to `reduce`, in memory and on disk, a pair is:
//   key length (uint32) | length of the rest (uint32) | key | hint | value
// The pair kernel is compiled with this file too, so it holds only constants.

export const KEY_LENGTH_AT = 0;
export const REST_LENGTH_AT = 4;
export const PAIR_HEAD_BYTES = 8;

// An entry stands for a pair in a sort or a merge. Entries are in order as little-endian numbers of 128 bits:
//   rank among equal keys (uint32) | whether the key goes on (byte) | a window of the key, backwards, zeros past its end
// In a sort the rank is the pair's address, and in a merge it is the number of its input.
export const ENTRY_BYTES = 16;
export const GOES_ON_AT = 4;
export const WINDOW_BYTES = 11;

// A pair that has arrived in a sort buffer: its address (uint32) | its partition (uint32)
export const PARTITION_AT = 4;
export const ARRIVAL_BYTES = 8;

/** A sort counts the values of a byte in a table of uint32. */
export const COUNTS_BYTES = 4 * 256;

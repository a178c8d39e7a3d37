// The column kernel is compiled with this file too, so it holds only constants.

/** A row group ends at either of these. The second is before compression, and bounds the memory. */
export const GROUP_ROWS = 128 * 1024;
export const GROUP_BYTES = 32 * 1024 * 1024;

// What a mark in a table of rows says of its cell, unless that holds a double.
export const HOLDS_NOTHING = 1;
export const HOLDS_INT64 = 2;

/** Readers hold a dictionary whole, and other writers stop at this size too. */
export const DICTIONARY_BYTES = 1024 * 1024;

// The kernel's memory. Each region has room for the word that may be written past its end. The values have no bound.
export const BOUNDS_AT = 16;
export const LEVELS_AT = 64;
export const INDICES_AT = LEVELS_AT + GROUP_ROWS + 64;
export const SLOTS_AT = INDICES_AT + 2 * GROUP_ROWS + 64;
export const STARTS_AT = SLOTS_AT + 2 * GROUP_ROWS;
export const RUNS_AT = STARTS_AT + GROUP_ROWS + 64;
export const DICTIONARY_AT = RUNS_AT + 4 * GROUP_ROWS;
export const GATHERED_AT = DICTIONARY_AT + DICTIONARY_BYTES + 64;
export const VALUES_AT = GATHERED_AT + 8 * GROUP_ROWS + 64;

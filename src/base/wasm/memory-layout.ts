// The regions of the one memory that the kernels of the map side share. Kernels are compiled with this file too, so it
// holds only constants. Each region starts where the one before it ends, and a page costs nothing until it is touched.

const KIB = 1024;
const MIB = 1024 * KIB;
/** Kernels read and write whole vectors, and so a little past what they need. */
const SLACK = 512;

/** The address 0 stands for no entry of a table, and what is read there is zeros. */
const ZEROS_BYTES = 64;
/** Doubles from 1 to 1e15. */
export const POWERS_AT = ZEROS_BYTES;
/** 16 bytes of ones, and then zeros. */
export const BYTE_MASKS_AT = POWERS_AT + 16 * 8;
/** A flag for each byte as the first of a cell, and then for each as the last. */
export const EDGES_AT = BYTE_MASKS_AT + 64;

// The loaded block of text, and what is found in it. Its positions are bytes from TEXT_AT.

export const MOST_TEXT_BYTES = 256 * KIB;
export const TEXT_AT = KIB;
/** For every 16 bytes of text that is not ASCII, the UTF-16 units before them. */
export const UNITS_AT = TEXT_AT + MOST_TEXT_BYTES + SLACK;
/** A word for each cell: the position of the delimiter or the line break after it. */
export const CELL_ENDS_AT = UNITS_AT + MOST_TEXT_BYTES / 4 + SLACK;
const LIST_BYTES = 4 * MOST_TEXT_BYTES + SLACK;
/** Three lists with a word for each row, and one for the end: its position, the cells before it, and the lines before it. */
export const ROW_STARTS_AT = CELL_ENDS_AT + LIST_BYTES;
export const ROW_CELLS_AT = ROW_STARTS_AT + LIST_BYTES;
export const ROW_LINES_AT = ROW_CELLS_AT + LIST_BYTES;
/** The ranges of the column that is being decoded. A range is two words, a start and an end. */
export const RANGES_AT = ROW_LINES_AT + LIST_BYTES;
export const RANGE_BYTES = 8;
/** The columns that have been decoded: first those of codes, then all others. */
export const CODES_AT = RANGES_AT + 2 * LIST_BYTES;
export const COLUMNS_AT = CODES_AT + 2 * LIST_BYTES;
export const COLUMNS_END = COLUMNS_AT + 6 * LIST_BYTES;

// Parquet. Its pages have no bound, and so lie in memories of their own.

/** The codes of a batch of rows, for each of a few columns. */
export const BATCH_ROWS = 4096;
export const BATCH_COLUMNS = 4;
export const BATCH_CODES_AT = COLUMNS_END + SLACK;
/** Where one string is put to get its code: a range, the code, and the bytes. */
export const ONE_TEXT_AT = BATCH_CODES_AT + 4 * BATCH_ROWS * BATCH_COLUMNS;

// The hash tables, and their work.

/** So many keys are probed together, so that their cache misses overlap. */
export const PROBED_KEYS = 256;
export const HASHES_AT = ONE_TEXT_AT + KIB;
export const GUESSES_AT = HASHES_AT + 4 * PROBED_KEYS;
export const DICTIONARY_AT = GUESSES_AT + 4 * PROBED_KEYS;
export const DICTIONARY_BYTES = 24 * MIB;
/** Its index has 4 MiB, and gets half full. */
const MOST_TEXTS = MIB / 2;
/** The codes of other keys than texts. See shuffle/aggregating/table/key-codes.ts. */
export const FIRST_NUMBER_CODE = MOST_TEXTS + 1;
export const CODED_NUMBERS = 128 * KIB;
export const FIRST_TUPLE_CODE = FIRST_NUMBER_CODE + CODED_NUMBERS;
export const TUPLE_SLOTS = 64 * KIB;
export const MOST_CODES = FIRST_TUPLE_CODE + TUPLE_SLOTS;

/** A batch of emits is folded in pieces of at most so many, whose keys and amounts fit into the regions below. */
export const PIECE_EMITS = 1024;
export const PIECE_BYTES = 256 * KIB;
/** Two words for each code: the entry of its key, or 0 if that is not known; and its emits that the entry has yet to count. */
export const ENTRY_OF_CODE_AT = DICTIONARY_AT + DICTIONARY_BYTES + SLACK;
/** The places in a piece of the emits whose entries the table is asked for, with their keys and its answers. */
export const ASKED_AT = ENTRY_OF_CODE_AT + 8 * (MOST_CODES + 1);
export const KEY_RANGES_AT = ASKED_AT + 4 * PIECE_EMITS;
export const ASKED_ENTRIES_AT = KEY_RANGES_AT + RANGE_BYTES * PIECE_EMITS;
export const ENTRIES_AT = ASKED_ENTRIES_AT + 4 * PIECE_EMITS;
/** What a fold leaves to JavaScript, as two doubles each: the emit's place in the piece, and an amount. */
export const LEFTOVERS_AT = ENTRIES_AT + 4 * PIECE_EMITS;
export const AMOUNTS_AT = LEFTOVERS_AT + 16 * PIECE_EMITS;
export const KEYS_AT = AMOUNTS_AT + PIECE_BYTES;
export const CODED_KEYS_AT = KEYS_AT + PIECE_BYTES + SLACK;
export const KEY_TABLE_AT = CODED_KEYS_AT + PIECE_BYTES + SLACK;
export const MOST_KEY_TABLE_BYTES = 64 * MIB;

/** The values of `distinct` that wait to be probed, and their table. The entry that fills a table may reach past its end. */
export const MEMBER_RANGES_AT = KEY_TABLE_AT + MOST_KEY_TABLE_BYTES + MIB;
export const MEMBER_ENTRIES_AT = MEMBER_RANGES_AT + RANGE_BYTES * PROBED_KEYS;
export const MEMBERS_AT = MEMBER_ENTRIES_AT + 4 * PROBED_KEYS;
export const MEMBER_TABLE_AT = MEMBERS_AT + 512 * PROBED_KEYS;
/** YARN counts all of the memory against a task, also what is never touched. */
export const MOST_MEMBER_TABLE_BYTES = 32 * MIB;
const TABLES_END = MEMBER_TABLE_AT + MOST_MEMBER_TABLE_BYTES + KIB;

// What is found in a block of JSON Lines, and what has been learned of its objects. See formats/jsonl/json-layout.ts.

export const JSON_LINES_AT = TABLES_END;
export const JSON_LINE_BYTES = 8;
/** Ranges, which are then replaced by their values. */
export const JSON_NUMBERS_AT = JSON_LINES_AT + 2 * LIST_BYTES;
export const TAPE_AT = JSON_NUMBERS_AT + LIST_BYTES;
/** No object starts past here. Of the other items there is at most one for each byte of text. */
export const TAPE_LIMIT = TAPE_AT + 4 * LIST_BYTES;
/** Two words for each column: how many texts it has, and the item of the last one. */
export const TALLIES_AT = TAPE_LIMIT + 4 * LIST_BYTES + 64 * KIB;
export const TALLY_BYTES = 8;
/** The codes of the current record. */
export const HAND_AT = TALLIES_AT + 64 * KIB;
export const MOST_AT_HAND = 64;
export const STEPS_AT = HAND_AT + SLACK;
export const STEP_BYTES = 192;
export const MOST_STEPS = 16 * KIB;
/** A range and an entry, and then a key of the table of names: a step, and the spelling of a name that follows it. */
export const LOOKUP_AT = STEPS_AT + STEP_BYTES * MOST_STEPS;
export const LONGEST_LOOKUP_BYTES = KIB;
export const NAMES_AT = LOOKUP_AT + LONGEST_LOOKUP_BYTES + SLACK;
export const NAMES_BYTES = 4 * MIB;
const JSON_END = NAMES_AT + NAMES_BYTES + 4 * KIB;

export const MEMORY_BYTES = JSON_END;

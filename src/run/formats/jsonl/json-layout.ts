// What the JSON kernel and its callers share. Kernels are compiled with this file too, so it holds only constants.

// An item describes a value that is wanted, in four words. The items of a line lie on a tape, in the order of the text.

export const ITEM_BYTES = 16;
export const KIND = 0;
/** Its range in the text. That of a string is what lies between its quotes. */
export const START = 4;
export const END = 8;
/** What this holds depends on the kind. */
export const DETAIL = 12;

/** The address 0 reads as an item of this kind. */
export const ABSENT = 0;
export const NULL = 1;
export const TRUE = 2;
export const FALSE = 3;
/** Its detail is its index in the list of numbers. */
export const NUMBER = 4;
/** A string without escapes. Until its column is encoded, its detail is the item before it in that column. */
export const TEXT = 5;
/** A text whose detail is its code in the dictionary. */
export const CODED_TEXT = 6;
export const ESCAPED_TEXT = 7;
/** Its detail is its length, and its elements follow. */
export const ARRAY = 8;
/** Its detail is its last step, and the values of its fields follow. */
export const WHOLE_OBJECT = 9;
/** A word for each selected field follows: the address of its item, or 0. */
export const SELECTED_OBJECT = 10;

// A step is a point between two fields of an object, which the kernel goes through. `Steps` makes them.

/** A guess of the text up to the next value: its bytes, their number, and the step that it leads to. */
export const GUESS_TEXT_BYTES = 48;
export const GUESS_LENGTH = GUESS_TEXT_BYTES;
export const GUESS_STEP = GUESS_LENGTH + 4;
export const GUESS_BYTES = 64;
/** Behind two guesses: the place of the last field's value, or 0 if that is not wanted. */
export const VALUE_PLACE = 2 * GUESS_BYTES;
/** For a selected field, where its word lies from its object's item on. */
export const SLOT = VALUE_PLACE + 4;
// A place is a path in the records. It is also the first step of the objects that lie there.
export const COLUMN = SLOT + 4;
export const ELEMENTS_PLACE = COLUMN + 4;
/** The size of an object's item here with the words that follow it, or 0 if the objects are wanted whole. */
export const SELECTED_BYTES = ELEMENTS_PLACE + 4;
/** In place of a step, this leaves the line to the built-in parser. */
export const REFUSED = 1;

// A line has two words: its position, and the item of its value or one of these.

export const ODD_LINE = 0;
export const BLANK_LINE = 1;

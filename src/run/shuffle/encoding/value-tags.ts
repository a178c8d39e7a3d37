// A value is a tag and then: nothing; an int32; a double; or a uint32 count and that many bytes, items or fields.
// A field is its name, as a text, and its value.

export const UNDEFINED = 0;
export const NULL = 1;
export const FALSE = 2;
export const TRUE = 3;
export const INT32 = 4;
export const DOUBLE = 5;
export const DATE = 6;
/** Text is stored as V8 holds it, so it is only copied, and half of a surrogate pair survives. */
export const LATIN1 = 7;
export const UTF16 = 8;
export const BIGINT = 9;
export const BYTES = 10;
export const BUFFER = 11;
export const ARRAY = 12;
export const OBJECT = 13;

/** The methods of lists, sets and maps that put something in, and those that take something out. */
export const ADDING: ReadonlySet<unknown> = new Set(['push', 'unshift', 'splice', 'set', 'add']);
export const TAKING: ReadonlySet<unknown> = new Set(['pop', 'shift', 'splice', 'delete', 'clear']);

export const changesCollection = (method: unknown): boolean => ADDING.has(method) || TAKING.has(method);

/** Dates, bytes, headers, emitters and the classes of packages name theirs alike, as in `setTime` or `writeUInt8`. */
const STARTS = [...ADDING, ...TAKING, 'append', 'fill', 'copyWithin', 'write', 'on', 'run', 'enter'] as string[];

export const changesObject = (method: unknown): boolean =>
  typeof method === 'string' && STARTS.some((start) => method.startsWith(start));

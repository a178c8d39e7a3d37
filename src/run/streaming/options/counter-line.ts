import type { CounterName } from '../../../base/counters/counter-name.js';
import type { Integer } from '../../../base/counters/integer.js';
import { parseCounterValue } from '../../../hadoop/logs/counter-value.js';
import type { ByteText } from './byte-text.js';

/** Java's `trim`, which takes controls and spaces; JavaScript's would also take the byte A0 out of a character. */
export function javaTrim(text: ByteText): ByteText {
  let [start, end] = [0, text.length];
  while (start < end && text.charCodeAt(start) <= 32) start++;
  while (end > start && text.charCodeAt(end - 1) <= 32) end--;
  return text.slice(start, end);
}

export type CounterLine = (CounterName & { amount: Integer }) | { fault: string };

/** What follows `reporter:counter:`, or why it has no one meaning. Names stay bytes. */
export function parseCounterLine(text: ByteText): CounterLine {
  const fields = javaTrim(text).split(',');
  while (fields.at(-1) === '') fields.pop();
  if (fields.length > 3) return { fault: 'its group, name or amount holds a comma' };
  if (fields.length < 3) return { fault: 'it is not GROUP,NAME,AMOUNT' };
  const [group, name, number] = fields as [string, string, string];
  // `wc` pads its numbers, and Python prints a whole float as 1.0.
  const [, minus = '', digits] = /^(?:\+|(-))?0*(\d+)(?:\.0)?$/.exec(javaTrim(number)) ?? [];
  const amount = digits === undefined ? undefined : parseCounterValue(minus + digits);
  return amount === undefined ? { fault: 'its amount is not a whole number of 64 bits' } : { group, name, amount };
}

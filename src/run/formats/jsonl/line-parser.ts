import type { TextBlock } from '../../blocks/text-block.js';
import type { FieldSelection } from '../format.js';
import { JsonParser } from './json-parser.js';
import type { LineTemplate } from './line-template.js';

// A template earns a point for each line that fits it, and loses one for each that does not. At 0 it is dropped.
const MOST_POINTS = 64;
/** Lines to read before the first template is compiled. It grows each time, so a file that fits none pays little. */
const FIRST_WAIT = 32;

const MOST_WAIT = 2 ** 20;
const LONGEST_EXAMPLE = 64 * 1024;

/** One serves all readers of a process, so that each shape is compiled once. */
const PARSER = new JsonParser();

/** Reads lines by a template of the usual one, and the others by the general parser. Undefined means as it does there. */
export class LineParser {
  private template: LineTemplate | undefined = undefined;
  private points = 0;
  private wait = FIRST_WAIT;
  private waited = 0;

  constructor(private readonly wanted: FieldSelection) {}

  parse(block: TextBlock, start: number, end: number): unknown {
    const record = this.template && PARSER.parse(block, start, end, this.template);
    if (record === undefined) return this.parseUnusual(block, start, end);
    if (this.points < MOST_POINTS) this.points++;
    // A file whose lines change only now and then soon gets its next template.
    if (this.wait > FIRST_WAIT) this.wait--;
    return record;
  }

  private parseUnusual(block: TextBlock, start: number, end: number): unknown {
    const record = PARSER.parse(block, start, end);
    if (this.template !== undefined) {
      if (--this.points === 0) this.template = undefined;
    } else if (record !== undefined && ++this.waited >= this.wait) this.learn(block.text.slice(start, end));
    return record;
  }

  private learn(line: string): void {
    if (line.length <= LONGEST_EXAMPLE) this.template = PARSER.templateOf(line.trim(), this.wanted);
    this.points = MOST_POINTS / 4;
    this.waited = 0;
    this.wait = Math.min(4 * this.wait, MOST_WAIT);
  }
}

const parsers = new Map<string, LineParser>();

/** The same one for the same fields, so that a worker's next task finds its template compiled. */
export function lineParserFor(wanted: FieldSelection): LineParser {
  const key = JSON.stringify(wanted, (_, part: unknown) => (part instanceof Map ? [...part] : part));
  if (!parsers.has(key)) parsers.set(key, new LineParser(wanted));
  return parsers.get(key)!;
}

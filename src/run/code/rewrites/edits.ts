import type { Node } from 'estree';

export interface Edit {
  range: readonly [start: number, end: number];
  text: string;
}

/** Puts spaces and line ends after a shorter text, so that all else stays where a source map expects it. */
export function inPlaceOf({ range }: Pick<Node, 'range'>, text: string, code: string): Edit {
  const [first, ...others] = code.slice(...range!).split('\n');
  return {
    range: range!,
    text: [text.padEnd(first!.length), ...others.map((line) => ' '.repeat(line.length))].join('\n'),
  };
}

/** An edit inside an earlier one is left out. */
export function edited(code: string, edits: readonly Edit[]): string {
  let [result, done] = ['', 0];
  for (const { range, text } of edits.toSorted((one, other) => one.range[0] - other.range[0])) {
    if (range[0] < done) continue;
    result += code.slice(done, range[0]) + text;
    done = range[1];
  }
  return result + code.slice(done);
}

// A schema that makes a number of a cell gets it respelled. If it also keeps the cell's text, that must be the file's.

import { type MaptallyError, misuse } from '../../../../base/errors/maptally-error.js';
import { phrase, quoted } from '../../../../base/text/phrase.js';
import type { DoubtfulCell } from './doubtful-cells.js';
import type { Run, Runs } from './runs.js';

type Fields = Record<string, unknown>;

/** A result may refer to itself. */
const DEEPEST = 16;

const hasFields = (value: unknown, depth: number): value is Fields =>
  typeof value === 'object' && value !== null && depth < DEEPEST;

export const usedBothWays = ({ path, written }: DoubtfulCell): MaptallyError =>
  misuse(
    phrase`The field ${quoted(String(path[0]))} holds ${quoted(String(written))}. The schema makes a number of it, and so gets it as JavaScript spells it, but another part of its result depends on the spelling.`,
    phrase`Let the schema read the marks itself, as Number(text.replaceAll('.', '').replace(',', '.')) does, or take the cell as text and do the rest in map.`,
  );

function holds(value: unknown, text: string, depth = 0): boolean {
  if (typeof value === 'string') return value.includes(text);
  if (!hasFields(value, depth)) return false;
  const inner = value instanceof Map || value instanceof Set ? [...value] : Object.values(value);
  return inner.some((one) => holds(one, text, depth + 1));
}

/** Puts the written text into each copy of a respelled cell. The copies are the texts that change when it gains a leading zero. */
export function* withWrittenTexts(value: unknown, cells: readonly DoubtfulCell[], run: Run): Runs<unknown> {
  const traces = cells.flatMap((cell, at) => {
    if (cell.kind !== 'marked' || !holds(value, cell.respelled)) return [];
    // The number of zeros tells cells with the same number apart.
    return { cell, traced: cell.respelled.replace(/(?=[\d.])/, '0'.repeat(at + 1)) };
  });
  if (traces.length === 0) return value;
  const other = yield run.with(traces.map(({ cell, traced }) => [cell, traced]));
  const refusal = (): MaptallyError => usedBothWays(traces[0]!.cell);
  if (other.issues) throw refusal();
  const byTrace = new Map(traces.map(({ cell, traced }) => [traced, cell]));
  const escaped = [...byTrace.keys()].sort((a, b) => b.length - a.length).map((one) => one.replace(/[.+]/g, '\\$&'));
  const anyTrace = new RegExp(escaped.join('|'), 'g');

  function restored(own: unknown, traced: unknown, depth: number): unknown {
    if (typeof own === 'string' && typeof traced === 'string' && own !== traced) {
      const isCopy = traced.replace(anyTrace, (trace) => byTrace.get(trace)!.respelled) === own;
      return isCopy ? traced.replace(anyTrace, (trace) => String(byTrace.get(trace)!.written)) : own;
    }
    if (!hasFields(own, depth) || !hasFields(traced, depth)) return own;
    const isCollection = own instanceof Map || own instanceof Set;
    if (isCollection && traces.some((trace) => holds(traced, trace.traced))) throw refusal();
    for (const [key, inner] of Object.entries(own)) {
      const mended = restored(inner, traced[key], depth + 1);
      if (!Object.is(mended, inner) && !Reflect.set(own, key, mended)) throw refusal();
    }
    return own;
  }
  return restored(value, other.value, 0);
}

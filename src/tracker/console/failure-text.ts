import { isAbsolute, relative } from 'node:path';
import { printable, printableLines, printableRecord, shorten } from '../../base/text/printable.js';
import type { Failure, Place } from '../report/report.js';

/** Relative to the working folder, if it lies inside. */
export function shortPath(path: string): string {
  const inside = isAbsolute(path) ? relative(process.cwd(), path) : path;
  return printable(inside === '' || inside.startsWith('..') ? path : inside);
}

function whereText({ file, line, offset, row }: Place): string {
  if (row !== undefined) return `${shortPath(file ?? '')}, row ${row}`;
  const position = [line !== undefined && `line ${line}`, offset !== undefined && `byte ${offset}`].filter(Boolean);
  return [shortPath(file ?? ''), ...position].join(', ');
}

const cut = ({ shortened }: Place): string => (shortened ? ' [shortened]' : '');

/** A record with its place, or a key, on one line. */
export function placeText(place: Place): string {
  const record = printableRecord(place.record ?? '');
  if (place.file !== undefined)
    return `${whereText(place)}${place.record === undefined ? '' : `: ${record}`}${cut(place)}`;
  return `key ${printableRecord(place.key ?? '')}${place.record === undefined ? '' : `: ${record}`}${cut(place)}`;
}

const LONGEST_CAUSE = 500;

/** The cause on one line, for where only the last line is seen. */
export function causeLine({ message, step, place }: Failure): string {
  const where = [step && `step ${step.name}`, place?.file !== undefined && whereText(place)].filter(Boolean).join(', ');
  return `Cause${where && ` (${where})`}: ${printable(shorten(message.replace(/\s*\n\s*/g, ' '), LONGEST_CAUSE))}`;
}

/** The cause, the job's line, the record, and what to do next. */
export function failureText({ message, source, place, advice, stack, step }: Failure, withStack = false): string {
  const lines = [printableLines(message)];
  if (step) lines.push(`  Step:   ${step.name} (${step.id})`);
  if (source) lines.push(`  Code:   ${shortPath(source.file)}:${source.line}:${source.column}`);
  if (source?.text) lines.push(`          ${printableRecord(source.text)}`);
  if (place?.file !== undefined)
    lines.push(`  Record: ${whereText(place)}`, `          ${printableRecord(place.record ?? '')}${cut(place)}`);
  else if (place) lines.push(`  Key:    ${printableRecord(place.key ?? '')}${cut(place)}`);
  if (advice) lines.push(printableLines(advice));
  if (withStack && stack) lines.push(printableLines(stack));
  return lines.join('\n');
}

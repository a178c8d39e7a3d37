import { readFileSync } from 'node:fs';
import { SourceMap, type SourceMapPayload, type SourceMapping } from 'node:module';
import { dirname, resolve } from 'node:path';
import querystring from 'node:querystring';
import { pathToFileURL } from 'node:url';
import { shorten } from '../../../base/text/printable.js';
import type { Failure } from '../../../tracker/report/report.js';
import type { JobProgram } from '../program.js';
import { placeOf } from './load-job.js';

/** Beside separate files lie only their texts, and the map of each that was compiled. */
type Payload = SourceMapPayload & { maps?: Record<string, string> };

type Source = NonNullable<Failure['source']>;

/** Returns a function that finds where a frame of a stack lies in the job's own files, if it does. */
function frameLocator(program: JobProgram): (frame: string) => Source | undefined {
  const payload: Payload = JSON.parse(readFileSync(`${program.bundle}.map`, 'utf8'));
  const { sources, sourcesContent, maps } = payload;
  const isIn = (frame: string, path: string): boolean =>
    [`${path}:`, `${pathToFileURL(path)}:`, `${pathToFileURL(path)}?`].some((name) => frame.includes(name));
  const parsed = new Map<number, SourceMap | undefined>();
  const mapOf = (source: number): SourceMap | undefined => {
    if (!parsed.has(source)) {
      const map = maps ? JSON.parse(maps[sources[source]!] ?? 'null') : payload;
      parsed.set(source, map ? new SourceMap(map) : undefined);
    }
    return parsed.get(source);
  };
  return (frame) => {
    let [line = 0, column = 0] = (/:(\d+):(\d+)\)?$/.exec(frame) ?? []).slice(1).map((digits) => Number(digits) - 1);
    let source = maps ? sources.findIndex((path) => isIn(frame, placeOf(path, program))) : -1;
    const map = maps || isIn(frame, program.bundle) ? mapOf(source) : undefined;
    if (map) {
      const entry = map.findEntry(line, column) as SourceMapping;
      // A rewrite may have added lines below the job's own.
      if (entry.originalSource === undefined || entry.generatedLine !== line) return undefined;
      [line, column] = [entry.originalLine, entry.originalColumn];
      if (!maps) source = sources.indexOf(entry.originalSource);
    }
    if (source < 0 || /node_modules|^host:|<stdin>/.test(sources[source]!)) return undefined;
    const lines = sourcesContent[source]?.split('\n');
    if (lines && line >= lines.length) return undefined;
    const text = lines?.[line]?.trim() ?? '';
    // The bundle's map writes a path as a URL.
    const file = maps ? sources[source]! : resolve(dirname(program.file), querystring.unescape(sources[source]!));
    return { file, line: line + 1, column: column + 1, text: shorten(text, 200) };
  };
}

/** A stack that names the job's files as they were written, and the innermost line of those, passing over packages. */
export function inJobsTerms(stack: string, program: JobProgram): Pick<Failure, 'stack' | 'source'> {
  if (!stack.includes(program.bundle) && !program.entry) return { stack };
  const locate = frameLocator(program);
  const frames = stack.split('\n').map((frame) => ({ frame, source: locate(frame) }));
  const reworded = frames.map(({ frame, source }) => {
    if (!source) return frame;
    const place = `${source.file}:${source.line}:${source.column}`;
    const called = /^(\s+at .*?) \(.*\)$/.exec(frame)?.[1];
    return called ? `${called} (${place})` : `    at ${place}`;
  });
  return { stack: reworded.join('\n'), source: frames.find(({ source }) => source)?.source };
}

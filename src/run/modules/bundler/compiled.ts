import { SourceMap, type SourceMapPayload, type SourceMapping } from 'node:module';
import { resolve } from 'node:path';
import querystring from 'node:querystring';
import type { Metafile } from 'esbuild';
import type { Identifier, Node } from 'estree';
import { shorten } from '../../../base/text/printable.js';
import type { Failure } from '../../../tracker/report/report.js';
import { Syntax } from '../../code/syntax.js';

/** As JavaScript counts lines, and so source maps. */
const LINE_END = /\r\n|[\n\r\u2028\u2029]/g;

/** What esbuild has made, with the way from its tree back to the files as they were written. */
export class Compiled {
  readonly syntax: Syntax | undefined;
  #parsed: { payload: SourceMapPayload; map: SourceMap; lineStarts: number[] } | undefined;

  constructor(
    readonly code: string,
    readonly map: string,
    readonly metafile: Metafile,
    private readonly where: { folder: string; sourceType: 'module' | 'commonjs' },
  ) {
    this.syntax = Syntax.of(code, where.sourceType);
  }

  nameAsWritten = (name: Identifier): string => (this.#mappingOf(name) as { name?: string }).name ?? name.name;

  lineOf = (node: Node): number | undefined => this.#mappingOf(node).originalLine;

  /** Undefined for what esbuild has added. */
  sourceOf(node: Node): Failure['source'] {
    const { originalSource, originalLine, originalColumn } = this.#mappingOf(node);
    if (originalSource === undefined) return undefined;
    const { sources, sourcesContent } = this.#parsed!.payload;
    const line = sourcesContent[sources.indexOf(originalSource)]?.split(LINE_END, originalLine! + 1).at(-1) ?? '';
    return {
      file: this.fileOf(node)!,
      line: originalLine! + 1,
      column: originalColumn! + 1,
      text: shorten(line.trim(), 200),
    };
  }

  fileOf(node: Node): string | undefined {
    const { originalSource } = this.#mappingOf(node);
    // The map writes a path as a URL.
    return originalSource && resolve(this.where.folder, querystring.unescape(originalSource));
  }

  #mappingOf(node: Node): Partial<SourceMapping> {
    if (!this.#parsed) {
      const payload: SourceMapPayload = JSON.parse(this.map);
      const lineStarts = [0, ...Array.from(this.code.matchAll(LINE_END), (end) => end.index + end[0].length)];
      this.#parsed = { payload, map: new SourceMap(payload), lineStarts };
    }
    const { map, lineStarts } = this.#parsed;
    const line = lineStarts.findLastIndex((start) => start <= node.range![0]);
    const found: Partial<SourceMapping> = map.findEntry(line, node.range![0] - lineStarts[line]!);
    return found.generatedLine === line ? found : {};
  }
}

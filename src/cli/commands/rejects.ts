import { resolve } from 'node:path';
import { emptyByCounter, entriesOf, setAt } from '../../base/counters/by-counter.js';
import type { CounterName } from '../../base/counters/counter-name.js';
import type { CounterColumns, Phase } from '../../base/counters/counter-table.js';
import { ZERO_COLUMNS } from '../../base/counters/counter-table.js';
import { usageError } from '../../base/errors/maptally-error.js';
import { isUrl } from '../../base/files/paths.js';
import { encodingNamed } from '../../base/text/encoding.js';
import { stringifyExactJson } from '../../base/text/exact-json.js';
import { printable, printableLines, shorten } from '../../base/text/printable.js';
import { placeText, shortPath } from '../../tracker/console/failure-text.js';
import { causesText, shortLabel } from '../../tracker/console/verdict-text.js';
import { digesterIn } from '../../tracker/history/digest.js';
import { History } from '../../tracker/history/history.js';
import { withReadableRejects } from '../../tracker/quarantine/cluster-quarantine.js';
import {
  type QuarantinedRecord,
  quarantinedRecords,
  reportBeside,
  showReject,
} from '../../tracker/quarantine/quarantine.js';
import type { Origin } from '../../tracker/quarantine/rejects-file.js';
import { RejectNames, storedCounterNamed } from '../../tracker/report/hiding/stand-ins.js';
import { filesFor, type RejectFilter } from '../../tracker/report/reject-filter.js';
import type { Report } from '../../tracker/report/report.js';
import { note, write } from '../output.js';

const BATCH = 1000;
const LISTED_CHARACTERS = 2000;

interface RejectsFlags {
  counter?: string;
  input?: string;
  phase?: Phase;
  line?: number;
  search?: string;
  limit?: number;
  raw?: boolean;
  json?: boolean;
}

function* batchesOf(
  records: Iterable<QuarantinedRecord>,
  limit = Number.POSITIVE_INFINITY,
): Generator<QuarantinedRecord[]> {
  let batch: QuarantinedRecord[] = [];
  let left = limit;
  for (const record of records) {
    if (left-- <= 0) break;
    if (batch.push(record) < BATCH) continue;
    yield batch;
    batch = [];
  }
  if (batch.length > 0) yield batch;
}

async function listed(record: QuarantinedRecord, { json, raw }: RejectsFlags): Promise<string> {
  const shown = await showReject(record, raw);
  if (json) return `${stringifyExactJson(shown)}\n`;
  const causes = shown.causes.map(
    ({ counter, reason }) => `${shortLabel(counter)}${reason ? ` (${printable(reason)})` : ''}`,
  );
  const text = shown.record ?? '';
  const place = {
    ...shown,
    record: shorten(text, LISTED_CHARACTERS),
    ...(text.length > LISTED_CHARACTERS && { shortened: true as const }),
  };
  return `${causes.join(', ')} at ${placeText(place)}\n`;
}

const shapeOf = ({ heading, encoding, file }: Origin): string =>
  // Two headers that differ only in their line breaks are the same.
  [
    file === undefined,
    encoding,
    Buffer.from(heading, 'base64')
      .toString('latin1')
      .replace(/[\r\n\0]/g, ''),
  ].join();

/** Nothing is printed unless all of it can be read again as one file. */
function commonOrigin(records: Iterable<QuarantinedRecord>): Origin | undefined {
  let [first, last]: (Origin | undefined)[] = [];
  for (const { origin } of records) {
    first ??= origin;
    if (origin === last || shapeOf(origin) === shapeOf(first)) last = origin;
    else {
      const [one, other] = [first, origin].map(({ file }) => (file === undefined ? 'the reducers' : shortPath(file)));
      throw usageError(
        `The rejects of ${one} and ${other} have different headers, so they cannot be printed as one file.`,
        origin.file && first.file
          ? 'Choose some with --input FILE or --counter.'
          : 'Choose some with --phase or --counter.',
      );
    }
  }
  return first;
}

async function printRaw(origin: Origin, batches: Iterable<QuarantinedRecord[]>): Promise<void> {
  const encoding = await encodingNamed(origin.encoding);
  const lineFeed = Buffer.from(encoding.unitBytes === 1 ? [10] : encoding.bigEndian ? [0, 10] : [10, 0]);
  const terminated = (raw: Buffer): Buffer[] =>
    /[\r\n]/.test(encoding.decodeLossy(raw.subarray(-lineFeed.length))) ? [raw] : [raw, lineFeed];
  // A terminal would obey the control characters in a record.
  const print = (bytes: Buffer): Promise<void> =>
    write(process.stdout.isTTY ? printableLines(encoding.decodeLossy(bytes).replace(/\r\n?/g, '\n')) : bytes);
  await print(Buffer.from(origin.heading, 'base64'));
  for (const batch of batches) await print(Buffer.concat(batch.flatMap(({ raw }) => terminated(raw))));
}

/** A path as it was typed is relative to the working folder. Anything else is left to match as a name or a part. */
function fileMeant(report: Report, text: string): string {
  const { inputs = [] } = report;
  const typed = isUrl(text) ? text : resolve(text);
  const shown = new RejectNames(report.rejects, digesterIn()).path(typed);
  if (inputs.some(({ input }) => input === text)) return text;
  return shown !== typed || inputs.some(({ path }) => path === shown) ? shown : text;
}

/** A run that broke off can have rejects of a counter that its totals lack. */
function causeNamed({ counters, rejects }: Report, text: string): CounterName {
  const known = emptyByCounter<CounterColumns>();
  for (const [counter] of [...entriesOf(counters), ...entriesOf(rejects?.byCounter ?? {})])
    setAt(known, counter, ZERO_COLUMNS);
  return storedCounterNamed(known, text, digesterIn());
}

function noneText({ id, rejects }: Report, { counter, line }: RejectFilter): string {
  if (!rejects) return `${id} has no rejects.`;
  if (line !== undefined && filesFor(rejects, { counter, phase: 'reduce' }).length > 0)
    return `No map of ${id} has such rejects. Those of reduce have no line numbers, so find them with --search.`;
  return `${id} has no such rejects.${counter ? ` They are kept by cause: ${causesText(rejects)}.` : ''}`;
}

export async function rejects(run: string, flags: RejectsFlags): Promise<void> {
  const report = reportBeside(run) ?? new History().resolve(run);
  const { phase, line, search } = flags;
  const filter = {
    ...{ phase, line, search },
    counter: flags.counter === undefined ? undefined : causeNamed(report, flags.counter),
    file: flags.input && fileMeant(report, flags.input),
  };
  let wanted = flags.limit ?? Number.POSITIVE_INFINITY;
  const isEnough = (oneMoreFile: Report): boolean => {
    if (flags.limit !== undefined)
      for (const _ of quarantinedRecords(oneMoreFile, filter, { digest: digesterIn() })) wanted--;
    return wanted <= 0;
  };
  await withReadableRejects(report, (readable) => printRejects(readable, filter, flags), isEnough);
}

async function printRejects(report: Report, filter: RejectFilter, flags: RejectsFlags): Promise<void> {
  const records = (): Iterable<QuarantinedRecord> => quarantinedRecords(report, filter, { digest: digesterIn() });
  if (batchesOf(records(), 1).next().done) return note(noneText(report, filter));
  if (flags.raw && !flags.json) return printRaw(commonOrigin(records())!, batchesOf(records(), flags.limit));
  for (const batch of batchesOf(records(), flags.limit)) {
    await write((await Promise.all(batch.map((record) => listed(record, flags)))).join(''));
  }
}

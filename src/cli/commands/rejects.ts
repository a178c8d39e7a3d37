import { join, resolve } from 'node:path';
import { emptyByCounter, entriesOf, setAt } from '../../base/counters/by-counter.js';
import type { CounterName } from '../../base/counters/counter-name.js';
import type { CounterColumns, Phase } from '../../base/counters/counter-table.js';
import { ZERO_COLUMNS } from '../../base/counters/counter-table.js';
import { isUrl } from '../../base/files/paths.js';
import { encodingNamed } from '../../base/text/encoding.js';
import { stringifyExactJson } from '../../base/text/exact-json.js';
import { printable, printableLines, printableRecord, shorten } from '../../base/text/printable.js';
import { placeText } from '../../tracker/console/failure-text.js';
import { causesText, shortLabel } from '../../tracker/console/verdict-text.js';
import { digesterIn } from '../../tracker/history/digest.js';
import { withReadableRejects } from '../../tracker/quarantine/cluster-quarantine.js';
import {
  type QuarantinedRecord,
  quarantinedRecords,
  reportBeside,
  showReject,
} from '../../tracker/quarantine/quarantine.js';
import type { Origin } from '../../tracker/quarantine/rejects-file.js';
import { RejectNames, storedCounterNamed } from '../../tracker/report/hiding/stand-ins.js';
import { earlierRejectsText } from '../../tracker/report/night.js';
import { filesFor, type RejectFilter } from '../../tracker/report/reject-filter.js';
import type { Report } from '../../tracker/report/report.js';
import { note, write } from '../output.js';
import { openHistory } from './open-history.js';
import { caveatOn, commonOrigin } from './raw-rejects/common-origin.js';
import { Readings } from './raw-rejects/readings.js';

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
  const emitter = shown.emittedBy === undefined ? '' : ` from ${printableRecord(shown.emittedBy)}`;
  const place = {
    ...shown,
    record: shorten(text, LISTED_CHARACTERS),
    ...(text.length > LISTED_CHARACTERS && { shortened: true as const }),
  };
  return `${causes.join(', ')} at ${placeText(place)}${emitter}\n`;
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

function noneText(report: Report, { counter, line }: RejectFilter): string {
  const { id, rejects } = report;
  const earlier = earlierRejectsText(report);
  if (!rejects) return earlier ? `${id} has no rejects of its own. ${earlier}` : `${id} has no rejects.`;
  if (line !== undefined && filesFor(rejects, { counter, phase: 'reduce' }).some(({ splitLines }) => !splitLines))
    return `No map of ${id} has such rejects. The values that its reducers set aside have no lines, so find them with --search.`;
  return `${id} has no such rejects.${counter ? ` They are kept by cause: ${causesText(rejects)}.` : ''}`;
}

export async function rejects(run: string, flags: RejectsFlags): Promise<void> {
  const history = reportBeside(run) ? undefined : await openHistory();
  const report = history?.resolve(run) ?? reportBeside(run)!;
  await history?.shared?.fetch(report, 'rejects');
  const readings =
    flags.raw && !flags.json
      ? new Readings(report, history ? undefined : run, (id) =>
          history ? history.find(id) : reportBeside(join(run, id)),
        )
      : undefined;
  const { phase, line, search } = flags;
  const filter = {
    ...{ phase, line, search },
    counter: flags.counter === undefined ? undefined : causeNamed(report, flags.counter),
    file: flags.input && fileMeant(report, flags.input),
  };
  let wanted = flags.limit ?? Number.POSITIVE_INFINITY;
  const isEnough = (oneMoreFile: Report): boolean => {
    if (flags.limit !== undefined && !readings?.overlap)
      for (const _ of quarantinedRecords(oneMoreFile, filter, { digest: digesterIn() })) wanted--;
    return wanted <= 0;
  };
  await withReadableRejects(report, (readable) => printRejects(readable, filter, { ...flags, readings }), isEnough);
}

/** With `readings`, they are printed to be read again. */
async function printRejects(
  report: Report,
  filter: RejectFilter,
  { readings, ...flags }: RejectsFlags & { readings: Readings | undefined },
): Promise<void> {
  const records = (): Iterable<QuarantinedRecord> => quarantinedRecords(report, filter, { digest: digesterIn() });
  if (batchesOf(records(), 1).next().done) return note(noneText(report, filter));
  if (readings) {
    readings.assertFitForPipeline(records(), quarantinedRecords(report, {}, { digest: digesterIn() }));
    const origin = commonOrigin(records(), filter.file !== undefined)!;
    const caveat = caveatOn(origin);
    if (caveat) note(caveat);
    return printRaw(origin, batchesOf(readings.onceEach(records()), flags.limit));
  }
  for (const batch of batchesOf(records(), flags.limit)) {
    await write((await Promise.all(batch.map((record) => listed(record, flags)))).join(''));
  }
}

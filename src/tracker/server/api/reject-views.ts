import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { shorten } from '../../../base/text/printable.js';
import { digesterIn } from '../../history/digest.js';
import { withReadableRejects } from '../../quarantine/cluster-quarantine.js';
import { quarantinedRecords, showReject } from '../../quarantine/quarantine.js';
import type { RejectFilter } from '../../report/reject-filter.js';
import { countIn, filesFor, rawCommands } from '../../report/reject-filter.js';
import type { RejectsFile, Report, ShownReject } from '../../report/report.js';
import { HttpError } from '../http.js';
import { locatePage } from './paging.js';
import type { Page, RejectsView } from './views.js';

const REJECTS_PER_PAGE = 50;
const LONGEST_TEXT = 4000;
/** Records that are passed over are counted without being built, so the rest are counted by passing over this many. */
const COUNTDOWN = 2 ** 50;

function clipped({ record = '', causes, ...place }: ShownReject): ShownReject {
  return {
    ...place,
    record: shorten(record, LONGEST_TEXT),
    ...(record.length > LONGEST_TEXT && { shortened: true }),
    causes: causes.map(({ counter, reason }) => ({ counter, reason: reason && shorten(reason, LONGEST_TEXT) })),
  };
}

/** The files that hold a page, and how many records of the first precede it. */
function filesOfPage(files: RejectsFile[], counts: number[], offset: number): [RejectsFile[], skip: number] {
  const needed: RejectsFile[] = [];
  let [start, skip] = [0, 0];
  for (const [index, file] of files.entries()) {
    const end = start + counts[index]!;
    if (Math.max(start, offset) < Math.min(end, offset + REJECTS_PER_PAGE) && needed.push(file) === 1)
      skip = offset - start;
    start = end;
  }
  return [needed, skip];
}

/** One page, and how many records match. That count is whole only if it reads `toEnd`. */
async function readPage(
  report: Report,
  filter: RejectFilter,
  skip: number,
  toEnd: boolean,
): Promise<[ShownReject[], number]> {
  const items: ShownReject[] = [];
  const position = { skip };
  let passesAfter = skip;
  for (const record of quarantinedRecords(report, filter, { position, digest: digesterIn() })) {
    if (items.push(clipped(await showReject(record))) < REJECTS_PER_PAGE) continue;
    if (!toEnd) break;
    position.skip = COUNTDOWN;
    passesAfter = skip + REJECTS_PER_PAGE + COUNTDOWN;
  }
  return [items, passesAfter - position.skip];
}

async function findPage(report: Report, filter: RejectFilter, page: number): Promise<Page<ShownReject>> {
  const holding = (files: RejectsFile[]): Report => ({
    ...report,
    rejects: report.rejects && { ...report.rejects, files },
  });
  const files = filesFor(report.rejects, filter);
  const counts = files.flatMap((file) => countIn(file, filter.counter) ?? []);
  if (counts.length === files.length && (filter.file ?? filter.line ?? filter.search) === undefined) {
    const { offset, ...position } = locatePage(
      counts.reduce((all, count) => all + count, 0),
      page,
      REJECTS_PER_PAGE,
    );
    const [needed, skip] = filesOfPage(files, counts, offset);
    const [items] = await withReadableRejects(holding(needed), (readable) => readPage(readable, filter, skip, false));
    return { ...position, items };
  }
  return withReadableRejects(holding(files), async (readable) => {
    const skip = Math.min((page - 1) * REJECTS_PER_PAGE, COUNTDOWN);
    const [items, total] = await readPage(readable, filter, skip, true);
    const { offset, ...position } = locatePage(total, page, REJECTS_PER_PAGE);
    return { ...position, items: offset === skip ? items : (await readPage(readable, filter, offset, false))[0] };
  });
}

export async function rejectsView(report: Report, filter: RejectFilter, page: number): Promise<RejectsView> {
  try {
    const found = await findPage(report, filter, page);
    // A file that has rows is not text, so what is printed is no such file.
    const isText = found.items.some(({ row }) => row === undefined);
    return { ...found, rawCommands: isText ? rawCommands(report, filter) : [] };
  } catch (error) {
    if (!(error instanceof MaptallyError) || error.code !== 'UNREADABLE_INPUT') throw error;
    throw new HttpError(410, error.problem, error.advice);
  }
}

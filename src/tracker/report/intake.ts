import { grouped, plural, readableBytes } from '../../base/text/units.js';

// What a run has made of each file of its input, if it reads only some of them.

/** A run reads the files of some kinds, and passes over the others. */
const FILE_KINDS = {
  new: { isRead: true, named: (count: number) => plural(count, 'new file') },
  changed: { isRead: true, named: (count: number) => plural(count, 'changed file') },
  again: { isRead: true, named: (count: number) => `${plural(count, 'unchanged file')} again` },
  known: { isRead: false, named: (count: number) => `${plural(count, 'file')} that the output already has` },
  empty: { isRead: false, named: (count: number) => `${plural(count, 'file')} without records` },
  gone: { isRead: false, named: (count: number) => `${plural(count, 'file')} that the input no longer has` },
};

type FileKind = keyof typeof FILE_KINDS;

export interface FileIntake {
  /** The option that has asked for it. */
  mode: 'append' | 'update';
  /** Only the kinds that it has met. The report's `inputs` are the files that it reads. */
  files: Partial<Record<FileKind, { count: number; bytes: number }>>;
}

/** What else a run with `--update` has done. */
export interface UpdateReport {
  changed: string[];
  forgotten: string[];
  /** Why files that have not changed were read again, if any were. */
  readAgain?: string | undefined;
  /** The id of the run that it goes on from. */
  follows?: string | undefined;
  /** These two are known once it is about to publish. */
  parts?: Record<'written' | 'unchanged' | 'removed', number>;
  keptBytes?: number;
}

export function intakeOf(
  mode: FileIntake['mode'],
  byKind: Partial<Record<FileKind, readonly { bytes: number }[]>>,
): FileIntake {
  const tallies = Object.entries(byKind)
    .filter(([, files]) => files.length > 0)
    .map(([kind, files]) => [kind, { count: files.length, bytes: files.reduce((all, { bytes }) => all + bytes, 0) }]);
  return { mode, files: Object.fromEntries(tallies) };
}

const kindsOf = ({ files }: FileIntake, isRead: boolean) =>
  Object.entries(files)
    .map(([kind, tally]) => ({ ...FILE_KINDS[kind as FileKind], ...tally }))
    .filter((kind) => kind.isRead === isRead);

/** A run has taken files in only if it has `published`. */
export function intakeText(intake: FileIntake, published: boolean): string {
  const [read, passed] = [true, false].map((isRead) =>
    kindsOf(intake, isRead)
      .map(({ named, count, bytes }) => `${named(count)} (${readableBytes(bytes)})`)
      .join(' and '),
  );
  const taken = read ? `${published ? 'took in' : 'found'} ${read}` : 'took in no file';
  return `With --${intake.mode}, it ${taken}, and passed over ${passed || 'none'}.`;
}

/** The same for a list. Version 0.2 stored only whether there was nothing new. */
export function intakeMark({
  intake,
  nothingNew,
}: {
  intake?: FileIntake | undefined;
  nothingNew?: true | undefined;
}): string | undefined {
  if (!intake) return nothingNew && 'no new files';
  const read = kindsOf(intake, true).map(({ named, count }) => named(count));
  const passed = kindsOf(intake, false).reduce((all, { count }) => all + count, 0);
  return [
    ...(read.length > 0 ? read : ['no new files']),
    ...(passed > 0 ? [`${grouped(passed)} passed over`] : []),
  ].join(', ');
}

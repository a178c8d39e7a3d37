import { fewAtATime } from '../../../base/files/few-at-a-time.js';
import type { Access, FileEntry, FileSystem } from '../../../base/files/file-system.js';
import { nameOf } from '../../../base/files/paths.js';
import { descendants, OWN_FOLDERS, PART_PREFIX } from './output.js';

const SET_GROUP_ID = 0o2000;
const OWNER_ONLY = 0o700;
/** An appended output can have very many parts, and asking for each one's access list takes time. */
const MOST_MODELS = 100;

const isFolder = ({ kind }: FileEntry): boolean => kind === 'folder';
const isPartFile = ({ path, kind }: FileEntry): boolean => kind === 'file' && nameOf(path).startsWith(PART_PREFIX);

/** Leaves the group and all others only what both had, for when "the group" no longer means the same people. */
function withoutGroup(mode: number): number {
  const shared = (mode >> 3) & mode & 0o7;
  return (mode & ~(SET_GROUP_ID | 0o77)) | (shared << 3) | shared;
}

/** A record may land in any part this time, so each gets only what all of the old ones allowed. */
function commonAccess(old: readonly FileEntry[]): Access {
  return { ...old[0]!.access, mode: old.reduce((common, { access }) => common & access.mode, 0o7777) };
}

const succeeds = (change: Promise<void>): Promise<boolean> =>
  change.then(
    () => true,
    () => false,
  );

/** Only the superuser can give a file away, and others can choose only among their own groups. */
async function handOver(files: FileSystem, { path, access }: FileEntry, wanted: Access): Promise<boolean> {
  const tried = (owner: string | undefined): Promise<boolean> => succeeds(files.setOwner(path, owner, wanted.group));
  if (access.owner !== wanted.owner && (await tried(wanted.owner))) return true;
  return access.group === wanted.group || tried(undefined);
}

interface ListOutcome {
  /** Whether the new ones have the list that each of the old ones had, or none as they had. */
  isKept: boolean;
  isEmpty: boolean;
  /** Whether their modes may have changed. */
  isSet: boolean;
}

/** The new ones start with the default list of the folder above, which the old ones may have been kept from. */
async function copyAccessList(
  files: FileSystem,
  fresh: readonly FileEntry[],
  old: readonly FileEntry[],
): Promise<ListOutcome> {
  const lists = await files.accessListsOf([...old, ...fresh]);
  const wanted = lists[0]!;
  const isEmpty = wanted.length === 0;
  const firstOther = lists.findIndex((list) => list.join() !== wanted.join());
  if (firstOther < 0) return { isKept: true, isEmpty, isSet: false };
  if (firstOther < old.length) return { isKept: false, isEmpty, isSet: false };
  return { isKept: await succeeds(files.setAccessList(fresh, wanted)), isEmpty, isSet: true };
}

async function imitate(
  files: FileSystem,
  fresh: readonly FileEntry[],
  old: readonly FileEntry[],
  leastMode = 0,
): Promise<void> {
  if (fresh.length === 0 || old.length === 0) return;
  const wanted = commonAccess(old);
  wanted.mode |= leastMode;
  const list = await copyAccessList(files, fresh, old);
  const isOneGroup = old.every(({ access }) => access.group === wanted.group);
  await fewAtATime(fresh, async (entry) => {
    const hasGroup = (await handOver(files, entry, wanted)) && isOneGroup;
    let mode = hasGroup ? wanted.mode : withoutGroup(wanted.mode);
    // A list can shut out someone whom the mode lets in, so without it only the owner is sure to belong.
    if (!list.isKept || !(hasGroup || list.isEmpty)) mode &= OWNER_ONLY;
    if (list.isSet || mode !== entry.access.mode) await files.setMode(entry.path, mode);
  });
}

type Change = Record<'fresh' | 'old', FileEntry>;

interface Imitation {
  /** Chooses the old entries to go by. */
  models(old: FileEntry[]): FileEntry[];
  leastFolderMode: number;
}

async function imitateOutputs(files: FileSystem, { fresh, old }: Change, how: Imitation): Promise<void> {
  const [news, olds] = [await byOutput(files, fresh), await byOutput(files, old)];
  if (!olds.get('')?.some(isPartFile)) olds.delete('');
  for (const [output, inside] of news) {
    // An output that is new gets only what all of the old ones allowed.
    const before = olds.get(output) ?? [...olds.values()].flat();
    const [parts, folders] = [how.models(before.filter(isPartFile)), how.models(before.filter(isFolder))];
    const freshFiles = inside.filter(({ kind }) => kind === 'file');
    await imitate(files, freshFiles, parts);
    if (parts.length === 0 && old.access.mode & SET_GROUP_ID)
      await fewAtATime(freshFiles, (file) => handOver(files, file, { ...file.access, group: old.access.group }));
    await imitate(files, inside.filter(isFolder), folders.length > 0 ? folders : [old], how.leastFolderMode);
  }
}

/** Gives a staged output the permissions of the one that it replaces. Where that cannot be done, they get narrower. */
export async function inheritAccess(files: FileSystem, change: Change): Promise<void> {
  await imitateOutputs(files, change, { models: (all) => all, leastFolderMode: 0 });
  await imitate(files, [change.fresh], [change.old]);
}

/** Gives the staged parts and folders of a batch the permissions of the newest ones of the output that they join. */
export function inheritPartAccess(files: FileSystem, change: Change): Promise<void> {
  const models = (all: FileEntry[]): FileEntry[] =>
    all.sort((a, b) => b.modifiedAt - a.modifiedAt).slice(0, MOST_MODELS);
  // The owner has yet to move the folders, or their parts.
  return imitateOutputs(files, change, { models, leastFolderMode: OWNER_ONLY });
}

/** Gives the staged folder of a batch, and its lists, the permissions of an earlier one. A key, whose name has no ending, stays private. */
export async function inheritListAccess(files: FileSystem, { fresh, old }: Change): Promise<void> {
  const listsIn = async ({ path }: FileEntry): Promise<FileEntry[]> =>
    (await files.list(path)).flatMap(({ name, entry }) => (name.includes('.') && entry()) || []);
  await imitate(files, await listsIn(fresh), await listsIn(old));
  await imitate(files, [fresh], [old], OWNER_ONLY);
}

/** What lies in an output, by the named output that it belongs to. */
async function byOutput(files: FileSystem, { path }: FileEntry): Promise<Map<string, FileEntry[]>> {
  const outputs = new Map<string, FileEntry[]>();
  for await (const { name, entry } of descendants(files, path)) {
    const top = name.split('/')[0]!;
    if (OWN_FOLDERS.includes(top)) continue;
    const output = (top === name && entry.kind === 'file') || top.includes('=') ? '' : top;
    if (!outputs.get(output)?.push(entry)) outputs.set(output, [entry]);
  }
  return outputs;
}

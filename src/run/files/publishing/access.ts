import { fewAtATime } from '../../../base/files/few-at-a-time.js';
import type { Access, FileEntry, FileSystem } from '../../../base/files/file-system.js';
import { nameOf } from '../../../base/files/paths.js';
import { descendants, PART_PREFIX } from './output.js';

const SET_GROUP_ID = 0o2000;
const OWNER_ONLY = 0o700;
/** An appended output can have very many parts, and asking for each one's access list takes time. */
const MODEL_PARTS = 100;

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

async function imitate(files: FileSystem, fresh: readonly FileEntry[], old: readonly FileEntry[]): Promise<void> {
  const wanted = commonAccess(old);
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

/** Gives a staged output the permissions of the one that it replaces. Where that cannot be done, they get narrower. */
export async function inheritAccess(
  files: FileSystem,
  { fresh, old }: Record<'fresh' | 'old', FileEntry>,
): Promise<void> {
  const [news, olds] = [await byOutput(files, fresh), await byOutput(files, old)];
  for (const [output, inside] of news) {
    // A named output that is new gets only what all of the old parts allowed.
    const before = olds.get(output) ?? [...olds.values()].flat();
    const parts = before.filter(isPartFile);
    const [folders, oldFolders] = [inside, before].map((all) => all.filter(({ kind }) => kind === 'folder'));
    const freshFiles = inside.filter(({ kind }) => kind === 'file');
    if (parts.length > 0 && freshFiles.length > 0) await imitate(files, freshFiles, parts);
    else if (old.access.mode & SET_GROUP_ID)
      await fewAtATime(freshFiles, (file) => handOver(files, file, { ...file.access, group: old.access.group }));
    if (folders!.length > 0) await imitate(files, folders!, oldFolders!.length > 0 ? oldFolders! : [old]);
  }
  await imitate(files, [fresh], [old]);
}

/** Gives the staged parts of a batch the permissions of the newest parts of the output that they join. */
export async function inheritPartAccess(
  files: FileSystem,
  { fresh, old }: Record<'fresh' | 'old', FileEntry>,
): Promise<void> {
  const olds = await byOutput(files, old);
  for (const [output, inside] of await byOutput(files, fresh)) {
    const parts = (olds.get(output) ?? [...olds.values()].flat()).filter(isPartFile);
    const newest = parts.sort((a, b) => b.modifiedAt - a.modifiedAt).slice(0, MODEL_PARTS);
    const freshParts = inside.filter(isPartFile);
    if (newest.length > 0 && freshParts.length > 0) await imitate(files, freshParts, newest);
  }
}

/** What lies in an output, by the named output that it belongs to. */
async function byOutput(files: FileSystem, { path }: FileEntry): Promise<Map<string, FileEntry[]>> {
  const outputs = new Map<string, FileEntry[]>();
  for await (const { name, entry } of descendants(files, path)) {
    const top = name.split('/')[0]!;
    const output = (top === name && entry.kind === 'file') || top.includes('=') ? '' : top;
    if (!outputs.get(output)?.push(entry)) outputs.set(output, [entry]);
  }
  return outputs;
}

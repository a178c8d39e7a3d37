import { isUrl, nameOf, originOf } from '../../../base/files/paths.js';
import { type Sighting, unpackedPath } from '../../files/identity/sighting.js';
import { folderFields } from '../../formats/partitions.js';
import { isPart } from '../../formats/text/text-reader.js';
import type { FolderSight } from './folder-sight.js';

// What the paths of two files say of how they are related.

const storeOf = ({ path }: Sighting): string => (isUrl(path) ? originOf(path) : '');
export const plainName = ({ path }: Sighting): string => unpackedPath(nameOf(path));
export const isUploadOf = (then: Sighting, now: Sighting): boolean =>
  storeOf(then) !== storeOf(now) && plainName(then) === plainName(now);

/** A log is rotated to its name with a number or a date. Any other name, such as `.bak`, may mean a correction. */
export function isRotation(from: Sighting, to: Sighting): boolean {
  const stemOf = (file: Sighting): string => plainName(file).replace(/\d[\d:TZ]*|[._-]/g, '');
  return plainName(from) !== plainName(to) && stemOf(from) === stemOf(to);
}

/** The fields of their folders that have different values. */
export function fieldsApart(a: Sighting, b: Sighting): string[] {
  const fields = folderFields(a.path);
  return [...folderFields(b.path)].flatMap(([name, value]) =>
    fields.has(name) && fields.get(name) !== value ? name : [],
  );
}

/** Equal content gives other records in another input, or in another partition by a field that the job sees. */
export function giveSameRecords(a: Sighting, b: Sighting, sees: FolderSight = () => true): boolean {
  return !(a.input && b.input && a.input !== b.input) && !fieldsApart(a, b).some(sees);
}

/** A month or a day, and any time after it. A bare number may be that of a rotated log, or of a build's folder. */
const DATE = /(?<!\d)(19|20)\d\d[-_./\\]?(0[1-9]|1[0-2])([-_./\\T:]?\d\d)*(?!\d)/g;

const datesOf = ({ path }: Sighting): string[] => (path.match(DATE) ?? []).map((date) => date.replace(/\D/g, ''));

/** Paths that each have a date which the other lacks may be those of two deliveries. A file that moves keeps its date. */
export function isAnotherDelivery(then: Sighting, now: Sighting): boolean {
  const [a, b] = [datesOf(then), datesOf(now)];
  return a.some((date) => !b.includes(date)) && b.some((date) => !a.includes(date));
}

/** Whether two paths differ only in a number that is no version, as `day-1.csv` and `day-5.csv` do. */
export function areOfOneSeries(a: Sighting, b: Sighting): boolean {
  const patternOf = ({ path }: Sighting): string => unpackedPath(path).replace(/(?<![v\d])\d+/gi, '\0');
  return unpackedPath(a.path) !== unpackedPath(b.path) && patternOf(a) === patternOf(b);
}

/** As in `batch-17.csv`. A rotated log has its number after a dot, or at its end. */
const NUMBERED = /(?<![\d.])\d+\.[a-z]+$/i;

/** Whether the names of two equal files speak against a move. */
export function mayBeTwoDeliveries(then: Sighting, now: Sighting): boolean {
  const isNumbered = plainName(then) !== plainName(now) && NUMBERED.test(plainName(now)) && !isPart(now.path);
  return isAnotherDelivery(then, now) || fieldsApart(then, now).length > 0 || (isNumbered && areOfOneSeries(then, now));
}

/** For a file of a list of version 1 whose content was never learnt: by its name, and by its size where that can tell. */
export function mayBeOne(then: Sighting, now: Sighting): boolean {
  if (then.bytes === 0 || plainName(then) !== plainName(now) || !giveSameRecords(then, now)) return false;
  const isRepacked = unpackedPath(then.path) !== then.path && nameOf(then.path) !== nameOf(now.path);
  return isRepacked || (!then.sha256 && [now.bytes, now.content!.bytes, now.content!.bytes + 1].includes(then.bytes));
}

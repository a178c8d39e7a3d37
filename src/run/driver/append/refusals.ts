import { usageError } from '../../../base/errors/maptally-error.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import { type Sighting, unpackedPath } from '../../files/identity/sighting.js';

// Why a file can be neither taken in nor passed over.

export const pathOf = ({ shown, path }: Sighting): string => shown ?? path;

export function changedFile(now: Sighting, then: Sighting, target: string): Error {
  if (!then.content && then.path !== now.path && unpackedPath(then.path) !== then.path)
    return unprovenFile(now, then, 'give it a new name');
  if (!then.content && !then.sha256 && then.bytes === now.bytes) {
    return usageError(
      phrase`${plain(now.path)} was written again since ${plain(target)} took it in, and the release that did so kept no checksum of it.`,
      phrase`If it has the same records, remove it or leave it out of the input. Otherwise build a new output.`,
    );
  }
  return usageError(
    phrase`${plain(now.path)} has changed since ${plain(target)} took it in.`,
    phrase`If all its records are new, give it a new name. If some are, put those in a file of their own and leave this one out. For a correction, build a new output.`,
  );
}

export const copiedFile = (now: Sighting, other: Sighting): Error =>
  usageError(
    phrase`${plain(now.path)} has the same records as ${plain(pathOf(other))}, so the output would have them twice.`,
    phrase`If it is a copy, remove one of the two or leave it out of the input. If both count, add --allow-copies.`,
  );

export const redatedFile = (now: Sighting, other: Sighting): Error =>
  usageError(
    phrase`${plain(now.path)} has the same records as ${plain(pathOf(other))}, but another date or number, so it may be a copy or a new delivery.`,
    phrase`If both count, add --allow-copies. If it is a copy, remove it or leave it out of the input.`,
  );

export const repartitionedFile = (now: Sighting, other: Sighting): Error =>
  usageError(
    phrase`${plain(now.path)} has the same records as ${plain(pathOf(other))}, but lies in another partition, so it may be that file again or a new delivery.`,
    phrase`If it was moved or copied there, leave that folder out of the input. If both count, add --allow-copies.`,
  );

export const reorderedFile = (now: Sighting, other: Sighting): Error =>
  usageError(
    phrase`${plain(now.path)} has the records of ${plain(pathOf(other))} in another order, so the output would have them twice.`,
    phrase`If it is a copy, remove it or leave it out of the input. If both count, add --allow-copies.`,
  );

export const grownFile = (now: Sighting, then: Sighting, target: string): Error =>
  usageError(
    phrase`${plain(now.path)} starts with all the records of ${plain(pathOf(then))}, which ${plain(target)} has taken in.`,
    phrase`If that file has grown, put the later records in a file of their own and leave this one out. If all count, add --allow-copies.`,
  );

export const cutFile = (now: Sighting, other: Sighting): Error =>
  usageError(
    phrase`${plain(now.path)} is a start of ${plain(pathOf(other))}, so the output would have its records twice.`,
    phrase`If it is an upload that was cut off, remove it or leave it out of the input. If both count, add --allow-copies.`,
  );

export const overlappingFile = (now: Sighting, other: Sighting): Error =>
  usageError(
    phrase`${plain(now.path)} opens with the same records as ${plain(pathOf(other))}, so the output would have them twice.`,
    phrase`If it is a copy or a correction, leave it out of the input. If both count, add --allow-copies.`,
  );

export const resentFile = (now: Sighting, other: Sighting): Error =>
  usageError(
    phrase`${plain(now.path)} has many records of ${plain(pathOf(other))} again, so the output would have them twice.`,
    phrase`If the exports overlap, put the new records in a file of their own and leave this one out. If equal records count each time, add --allow-copies.`,
  );

export const unprovenFile = (now: Sighting, then: Sighting, otherwise = 'add --allow-copies'): Error =>
  usageError(
    phrase`${plain(now.path)} may be ${plain(pathOf(then))} again, and the release that took that in kept no checksum of its records.`,
    phrase`If it is that file, leave it out of the input. If it is another, ${plain(otherwise)}.`,
  );

import { MaptallyError } from '../../base/errors/maptally-error.js';
import { phrase, plain } from '../../base/text/phrase.js';

export const damagedResult = (path: string): MaptallyError =>
  new MaptallyError('UNREADABLE_INPUT', phrase`${plain(path)}, which an earlier run has kept, is damaged.`, {
    advice: phrase`Restore it. Or remove it, and the next run reads the file that it was made from again.`,
  });

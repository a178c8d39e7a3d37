import { isProfile } from '../report/profile.js';
import type { Report } from '../report/report.js';
import type { History } from './history.js';

const withoutDigits = (name: string): string => name.replace(/\d+/g, '0');

/** A profile is named for its paths. Where those hold the date, this is the id of the one before it. */
export function likeProfileId(history: History, report: Report): string | undefined {
  if (!isProfile(report) || !report.name.startsWith('Profile of ')) return undefined;
  const names = history.names().filter((name) => withoutDigits(name) === withoutDigits(report.name));
  const sql = `SELECT other.id FROM runs AS this JOIN runs AS other ON other.name IN (SELECT value FROM json_each(?))
    WHERE this.id = ? AND (other.at, other.seq) < (this.at, this.seq) AND other.state != 'RUNNING'
    ORDER BY other.at DESC, other.seq DESC LIMIT 1`;
  return history.database.all<{ id: string }>(sql, [JSON.stringify(names), report.id])[0]?.id;
}

import type { LaterRun, Report } from '../report/report.js';
import type { Database } from './database.js';

// A stored run never changes. What has become of it since is found among the runs after it.

/** Searching the text first spares parsing the reports of all the runs that resume none. */
const RESUMPTIONS = `SELECT id, state, overview ->> '$.resumes' AS resumes FROM runs JOIN reports USING (seq)
  WHERE seq >= (SELECT min(seq) FROM runs WHERE id IN (SELECT value FROM json_each(?)))
    AND part_of IS NULL AND instr(overview, '"resumes":') AND resumes IS NOT NULL ORDER BY seq`;

/** For each of these runs that has been resumed: the last run of its story. */
export function lastResumptions(database: Database, ids: readonly string[]): Map<string, LaterRun> {
  if (ids.length === 0) return new Map();
  const [firstOf, lastOf] = [new Map<string, string>(), new Map<string, LaterRun>()];
  for (const { id, state, resumes } of database.all<LaterRun & { resumes: string }>(RESUMPTIONS, [
    JSON.stringify(ids),
  ])) {
    firstOf.set(id, firstOf.get(resumes) ?? resumes);
    lastOf.set(firstOf.get(id)!, { id, state });
  }
  return new Map(
    ids.flatMap((id) => {
      const last = lastOf.get(firstOf.get(id) ?? id);
      return last && last.id !== id ? [[id, last]] : [];
    }),
  );
}

const OVERTAKER = `SELECT id, state FROM runs JOIN reports USING (seq)
  WHERE seq > (SELECT seq FROM runs WHERE id = ?1) AND part_of IS NULL AND +state IN ('SUCCEEDED', 'RUNNING')
    AND iif(?2 IS NULL, name = ?3, overview ->> '$.output' = ?2) AND overview -> '$.nothingNew' IS NULL
  ORDER BY seq LIMIT 1`;

/** The first later run that has written, or is writing, the same output. A run that was refused has only its name. */
export function overtakerOf(database: Database, { id, output, name }: Report): LaterRun | undefined {
  const [later] = database.all<LaterRun>(OVERTAKER, [id, output ?? null, name]);
  return later && { id: later.id, state: later.state };
}

import { GROUP, Ledger } from '../../base/counters/built-in.js';
import { entriesOf, getAt } from '../../base/counters/by-counter.js';
import { counterLabel } from '../../base/counters/counter-name.js';
import { type CounterQuery, resolveCounter } from '../../base/counters/resolve-counter.js';
import { usageError } from '../../base/errors/maptally-error.js';
import { grouped } from '../../base/text/units.js';
import { assertKnownCounters, judgeCheck, parseCheck } from '../../tracker/analysis/checks/index.js';
import { compareRuns } from '../../tracker/analysis/compare-runs.js';
import { comparisonLines } from '../../tracker/console/comparison-text.js';
import { logLines, overviewLines, sampleLines, summaryLines, taskLines } from '../../tracker/console/report-text.js';
import { checkLines, maskLine, standingLines } from '../../tracker/console/verdict-text.js';
import { digesterIn } from '../../tracker/history/digest.js';
import type { RunFilter } from '../../tracker/history/history.js';
import { privateReport } from '../../tracker/quarantine/quarantine.js';
import { namesAskedFor, storedCounterNamed, withNamesAsked } from '../../tracker/report/hiding/stand-ins.js';
import type { Report } from '../../tracker/report/report.js';
import { EXIT, note, printJson, printLines } from '../output.js';
import { openHistory, pushOrWarn } from './open-history.js';

interface JsonFlag {
  json?: boolean;
}

export async function jobs({ json, name, state, limit }: RunFilter & JsonFlag): Promise<void> {
  const history = await openHistory();
  const runs = history.list({ name, state, limit: limit || undefined });
  if (json) await printJson(runs);
  else if (runs.length > 0) await printLines(summaryLines(runs));
  else note('There are no such runs yet.');
  const older = history.count({ name, state }) - runs.length;
  if (older > 0) note(`${grouped(older)} more are older; --limit 0 lists them all.`);
}

function noteStanding(report: Report): void {
  for (const line of standingLines(report)) note(line);
}

export async function show(
  run: string,
  flags: JsonFlag & { counter?: string; tasks?: boolean; logs?: boolean; stack?: boolean; raw?: boolean },
): Promise<void> {
  const history = await openHistory();
  const stored = history.resolve(run);
  if (flags.raw) await history.shared?.fetch(stored, 'private report');
  const report = flags.raw ? privateReport(stored) : stored;
  if (!flags.raw && !flags.json && report.privateFolder) note(maskLine(report));
  const counter =
    flags.counter === undefined ? undefined : storedCounterNamed(report.counters, flags.counter, digesterIn());
  if (counter) noteStanding(report);
  if (flags.json)
    return printJson(
      counter
        ? { ...counter, ...getAt(report.counters, counter), samples: getAt(report.samples, counter) ?? [] }
        : report,
    );
  const parts = [
    counter && sampleLines(report, counter),
    flags.tasks && taskLines(report),
    flags.logs && logLines(report),
  ].filter((part) => !!part);
  return printLines(parts.length > 0 ? parts.flat() : overviewLines(report, flags.stack ?? false));
}

/** Gives their real names back to the hidden counters that are asked for. */
const knowing = <T>(queries: readonly CounterQuery[], stored: T): T =>
  withNamesAsked(stored, namesAskedFor(queries), digesterIn());

export async function counter(run: string, query: CounterQuery): Promise<void> {
  const report = knowing([query], (await openHistory()).resolve(run));
  const found = resolveCounter(report.counters, query);
  const value = getAt(report.counters, found)?.total;
  // An engine leaves out the built-in counters that nothing raised; what an import leaves out may have had any value.
  // So may what a Streaming job leaves out of its ledger.
  const hasLedgerGap = found.group === GROUP.ledger && getAt(report.counters, Ledger.RECORDS_READ);
  if (value === undefined && (!report.job || !report.tasks || hasLedgerGap))
    throw usageError(`The source of ${report.id} does not hold ${counterLabel(found)}.`);
  noteStanding(report);
  return printLines([String(value ?? 0)]);
}

export async function diff(runs: [string, string], { json }: JsonFlag): Promise<void> {
  const history = await openHistory();
  const comparison = compareRuns(history.resolve(runs[0]), history.resolve(runs[1]));
  return json ? printJson(comparison) : printLines(comparisonLines(comparison));
}

export async function check(run: string, expressions: string[], { json }: JsonFlag): Promise<void> {
  const checks = expressions.map((expression) => parseCheck(expression));

  const history = await openHistory();
  const queries = checks.flatMap(({ counters }) => counters.map(({ query }) => query));
  const report = knowing(queries, history.resolve(run));
  const declared = [...entriesOf(report.counters)]
    .map(([counter]) => counter)
    .filter(({ group }) => report.job?.declaredGroups?.includes(group));
  for (const parsed of checks) assertKnownCounters(parsed, declared);
  const usesDrift = checks.some((parsed) => parsed.usesDrift);
  if (usesDrift) history.noteDrift(report.name);
  if (usesDrift) await pushOrWarn(history.shared);
  const baseline = usesDrift ? knowing(queries, history.baseline(report)) : [];
  const results = checks.map((parsed) => judgeCheck(parsed, report, baseline));
  if (results.some(({ passed }) => !passed)) process.exitCode = EXIT.checkFailed;
  return json
    ? printJson({ id: report.id, checks: results })
    : printLines(results.flatMap((result) => checkLines(result, report)));
}

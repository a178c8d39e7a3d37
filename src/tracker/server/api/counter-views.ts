import { builtInGroupNamed, builtInNames, GROUP, isUserGroup } from '../../../base/counters/built-in.js';
import { entriesOf, getAt, groupsInPrintOrder, namesInPrintOrder } from '../../../base/counters/by-counter.js';
import { type CounterName, counterLabel } from '../../../base/counters/counter-name.js';
import { type CounterTable, kindOfCounter, ZERO_COLUMNS } from '../../../base/counters/counter-table.js';
import { shorten } from '../../../base/text/printable.js';
import { Search } from '../../../base/text/search.js';
import { shownGroup, shownName } from '../../report/display-names.js';
import { rejectsBehind } from '../../report/reject-filter.js';
import { judgedChecks, leadingAttempt, type Report, type TaskReport } from '../../report/report.js';
import { standingOf, standingOfAttempt } from '../../report/trust.js';
import { HttpError } from '../http.js';
import { groupRank, largestFirst, namesOfCounter } from './counter-order.js';
import { mapPage, pageOf } from './paging.js';
import type { CounterGroupView, CountersView, CounterView, TaskValue } from './views.js';

const GROUPS_PER_PAGE = 20;
/** Beside other groups, and when the group is shown alone. Every built-in group fits the first. */
const ROWS_IN_PREVIEW = 30;
const ROWS_PER_PAGE = 200;
const TASKS_PER_PAGE = 20;

export interface CountersQuery {
  search: string | undefined;
  /** Only this group; `page` then counts its rows, not the groups. */
  group: string | undefined;
  byTotal: boolean;
  page: number;
}

export function countersView(
  { counters, samples, displayNames, rejects }: Pick<Report, 'counters' | 'samples' | 'displayNames' | 'rejects'>,
  query: CountersQuery,
): CountersView {
  const search = new Search(query.search);
  const isAlone = query.group !== undefined;
  const namesOf = (group: string, name: string): string[] => namesOfCounter({ group, name }, displayNames);
  const matching = (group: string): string[] => {
    const names = namesInPrintOrder(counters, group);
    if (query.byTotal) names.sort((a, b) => largestFirst(counters[group]![a]!.total, counters[group]![b]!.total));
    return search.among(names, (name) => namesOf(group, name));
  };
  const asked = groupsInPrintOrder(counters)
    .filter((group) => !isAlone || group.toWellFormed() === query.group)
    .sort((a, b) => groupRank(a) - groupRank(b));
  const found = new Map(query.search ? asked.map((group) => [group, matching(group)]) : []);
  // A group ranks as its best counter.
  const groups = search.among(asked, (group) =>
    found
      .get(group)!
      .slice(0, 1)
      .flatMap((name) => namesOf(group, name)),
  );
  const groupView = (group: string): CounterGroupView => {
    const columns = counters[group]!;
    const names = found.get(group) ?? matching(group);
    const page = isAlone ? pageOf(names, query.page, ROWS_PER_PAGE) : pageOf(names, 1, ROWS_IN_PREVIEW);
    return {
      group,
      shown: shownGroup(group, displayNames),
      rows: mapPage(page, (name) => ({
        name,
        shown: getAt(displayNames?.counters ?? {}, { group, name }),
        rejects: rejectsBehind({ rejects }, { group, name }) || undefined,
        ...columns[name]!,
        samples: getAt(samples, { group, name })?.length ?? 0,
      })),
    };
  };
  const builtIn = groups.filter((group) => !isUserGroup(group));
  return {
    own: mapPage(pageOf(groups.filter(isUserGroup), query.page, GROUPS_PER_PAGE), groupView),
    builtIn: builtIn.map(groupView),
  };
}

/** The counter that an address means. An address cannot spell half of a surrogate pair, and a name can hold one. */
export function counterMeant(table: CounterTable, asked: CounterName): CounterName {
  if (getAt(table, asked)) return asked;
  for (const [counter] of entriesOf(table)) {
    if (counter.name.toWellFormed() === asked.name && counter.group.toWellFormed() === asked.group) return counter;
  }
  return asked;
}

/** An engine leaves out the built-in counters that nothing raised; what an import or a ledger lacks is unknown. */
function isUnraised({ job }: Report, { group, name }: CounterName): boolean {
  const builtIn = builtInGroupNamed(group);
  return job !== undefined && group !== GROUP.ledger && builtIn !== undefined && builtInNames(builtIn).includes(name);
}

/** For the tasks of the phases that have the counter: a reducer's 0 says nothing about a counter of the maps. */
function taskValues(tasks: TaskReport[], counter: CounterName): TaskValue[] {
  const leaders = tasks.flatMap((task) => {
    const attempt = leadingAttempt(task) ?? task.attempts.findLast(({ counters }) => counters);
    return attempt ? [{ task, attempt, value: getAt(attempt.counters ?? {}, counter) }] : [];
  });
  const raising = leaders.filter(({ value }) => value);
  const phases = new Set(raising.map(({ task }) => task.phase));
  return leaders
    .filter(({ task }) => phases.has(task.phase))
    .map(({ task: { phase, index }, attempt, value }) => ({
      phase,
      index,
      attempt: attempt.id,
      trust: standingOfAttempt(attempt).trust,
      value: value ?? (attempt.counters && !attempt.countersLeftOut ? 0 : undefined),
    }))
    .sort((a, b) => largestFirst(a.value ?? Number.NEGATIVE_INFINITY, b.value ?? Number.NEGATIVE_INFINITY));
}

function riseOf({ timeline = [] }: Report, counter: CounterName): CounterView['rise'] {
  const totals = timeline.map((point) => getAt(point.totals, counter));
  const first = totals.findIndex((total) => total !== undefined);
  if (first < 0) return [];
  // Until its first point nothing had raised it. A later gap means that other counters took its place.
  return timeline.flatMap(({ at }, index) => {
    const total = index < first ? 0 : totals[index];
    return total === undefined ? [] : [{ at, total }];
  });
}

export function counterView(report: Report, counter: CounterName, page: number): CounterView {
  const tasks = report.tasks && taskValues(report.tasks, counter);
  const isZero =
    report.job &&
    (tasks?.length ||
      rejectsBehind(report, counter) ||
      (standingOf(report).trust !== 'unknown' && isUnraised(report, counter)));
  const columns = getAt(report.counters, counter) ?? (isZero ? ZERO_COLUMNS : undefined);
  if (!columns) {
    throw new HttpError(
      404,
      `This run has no counter ${shorten(counterLabel(counter), 200)}.`,
      report.job ? 'A counter exists once a task has reported it.' : 'The source of the import does not hold it.',
    );
  }
  const lost = tasks?.flatMap(({ trust, value }) => (trust === 'final' || trust === 'provisional' ? [] : value || []));
  const values = tasks?.flatMap(({ value }) => value ?? []) ?? [];
  const isThis = ({ group, name }: CounterName): boolean => group === counter.group && name === counter.name;
  return {
    ...counter,
    ...columns,
    samples: getAt(report.samples, counter) ?? [],
    shown: { group: shownGroup(counter.group, report.displayNames), name: shownName(counter, report.displayNames) },
    rejects: rejectsBehind(report, counter),
    leftOut: lost?.length ? lost.reduce((sum, value) => kindOfCounter(counter).merge(sum, value)) : undefined,
    checks: judgedChecks(report).filter((check) => check.counters?.some(isThis)),
    tasks: tasks && pageOf(tasks, page, TASKS_PER_PAGE),
    spread:
      values.length > 0 ? { most: values[0]!, median: values[values.length >> 1]!, least: values.at(-1)! } : undefined,
    rise: riseOf(report, counter),
  };
}

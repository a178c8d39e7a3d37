import { type Context, Hono } from 'hono';
import type { CounterName } from '../../../base/counters/counter-name.js';
import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { trendOf } from '../../history/across-runs.js';
import type { History } from '../../history/history.js';
import { FIGURES } from '../../report/figures.js';
import { type Report, RUN_STATES } from '../../report/report.js';
import { standingOf } from '../../report/trust.js';
import { choiceParam, exactJson, HttpError, textParam, wholeParam } from '../http.js';
import type { ReportCache } from '../report-cache.js';
import { attachmentHeader, countersCsv, countersJson } from './counter-export.js';
import { counterMeant, countersView, counterView } from './counter-views.js';
import { rejectsView } from './reject-views.js';
import { comparisonView, rejectCauses, runsView, runView, setupView } from './run-views.js';
import { statisticsView, statisticView } from './statistic-views.js';
import { attemptCounters, attemptView, tasksView } from './task-views.js';
import { ATTEMPT_KINDS } from './views.js';

const MOST_RUNS_IN_TREND = 30;

const EXPORTS = { csv: ['text/csv', countersCsv], json: ['application/json', countersJson] } as const;

const pageParam = (c: Context): number => wholeParam(c, 'page', 1) ?? 1;

/** The empty text is a name too. */
function nameParam({ req }: Context): CounterName {
  const { group, name } = req.query();
  if (group === undefined || name === undefined) throw new HttpError(400, 'A counter needs a group and a name.');
  return { group, name };
}

const counterParam = (c: Context, { counters }: Report): CounterName => counterMeant(counters, nameParam(c));

/** What the pages ask for, below /api. */
export function apiRoutes(history: History, reports: ReportCache): Hono {
  const routes = new Hono();

  function resolve(reference = ''): Report {
    try {
      return reports.find(reference) ?? history.resolve(reference);
    } catch (error) {
      if (!(error instanceof MaptallyError) || error.code !== 'USAGE') throw error;
      throw new HttpError(404, error.problem, 'It may have been pruned. Choose another from the list of jobs.');
    }
  }

  function getOfRun(path: string, view: (report: Report, c: Context) => unknown): void {
    routes.get(`/runs/:run${path}`, async (c) => exactJson(c, await view(resolve(c.req.param('run')), c)));
  }

  routes.get('/runs', (c) => {
    const filter = {
      search: textParam(c, 'search')?.trim(),
      name: textParam(c, 'name'),
      state: choiceParam(c, 'state', RUN_STATES),
      checks: choiceParam(c, 'checks', ['failed', 'passed']),
      startedFrom: startOfLast(wholeParam(c, 'days', 1)),
    };
    return exactJson(c, runsView(history, filter, pageParam(c)));
  });
  routes.get('/compare', (c) => {
    const runs: [Report, Report] = [resolve(c.req.query('before')), resolve(c.req.query('after'))];
    return exactJson(c, comparisonView(history, runs, { search: textParam(c, 'search'), page: pageParam(c) }));
  });

  getOfRun('', (report) => runView(history, report));
  getOfRun('/setup', (report, c) => setupView(report, pageParam(c)));
  getOfRun('/counters', (report, c) => {
    const attempt = textParam(c, 'attempt');
    return countersView(
      attempt ? { counters: attemptCounters(report, attempt), samples: {}, displayNames: report.displayNames } : report,
      {
        search: textParam(c, 'search'),
        group: c.req.query('group'),
        byTotal: choiceParam(c, 'sort', ['total']) !== undefined,
        page: pageParam(c),
      },
    );
  });
  getOfRun('/counter', (report, c) => counterView(report, counterParam(c, report), pageParam(c)));
  getOfRun('/statistics', (report, c) =>
    statisticsView(report, { search: textParam(c, 'search'), page: pageParam(c) }),
  );
  getOfRun('/statistic', (report, c) =>
    statisticView(report, choiceParam(c, 'kind', ['distribution', 'distinct']) ?? 'distribution', nameParam(c)),
  );
  getOfRun('/trend', (report, c) =>
    trendOf(history, report, {
      counter: textParam(c, 'figure') ? nameParam(c) : counterParam(c, report),
      figure: choiceParam(c, 'figure', FIGURES),
      size: Math.min(wholeParam(c, 'size', 1) ?? MOST_RUNS_IN_TREND, MOST_RUNS_IN_TREND),
      skip: wholeParam(c, 'skip', 0),
    }),
  );
  getOfRun('/tasks', (report, c) =>
    tasksView(report, {
      phase: choiceParam(c, 'phase', ['map', 'reduce']),
      having: choiceParam(c, 'having', ATTEMPT_KINDS),
      sort: choiceParam(c, 'sort', ['slowest', 'records']),
      page: pageParam(c),
    }),
  );
  getOfRun('/attempts/:attempt', (report, c) => attemptView(report, c.req.param('attempt')!, (id) => reports.find(id)));
  getOfRun('/causes', rejectCauses);
  getOfRun('/rejects', async (report, c) => {
    const counter = c.req.query('name') === undefined ? undefined : counterParam(c, report);
    const filter = {
      counter,
      phase: choiceParam(c, 'phase', ['map', 'reduce']),
      file: textParam(c, 'file'),
      line: wholeParam(c, 'line', 1),
      search: textParam(c, 'search'),
    };
    await history.shared?.fetch(report, 'rejects');
    return rejectsView(report, filter, pageParam(c));
  });

  for (const [extension, [type, textOf]] of Object.entries(EXPORTS)) {
    routes.get(`/runs/:run/counters.${extension}`, (c) => {
      const report = resolve(c.req.param('run'));
      return c.body(textOf(report), 200, {
        'Content-Type': `${type}; charset=utf-8`,
        'Maptally-Trust': standingOf(report).trust,
        'Content-Disposition': attachmentHeader(report, extension),
      });
    });
  }

  routes.post('/runs/:run/kill', (c) => {
    const { id, state } = resolve(c.req.param('run'));
    if (state !== 'RUNNING') throw new HttpError(409, `The job is not running: its state is ${state}.`);
    history.live(id).requestKill();
    return exactJson(c, { id }, 202);
  });
  return routes;
}

function startOfLast(days: number | undefined): number | undefined {
  return days && Date.now() - days * 86_400_000;
}

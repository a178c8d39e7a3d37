import { type JSX, render } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { Notice } from './components/notice.js';
import { TopBar } from './components/top-bar.js';
import { JOBS_ADDRESS, RUNS_API } from './lib/addresses.js';
import { request } from './lib/request.js';
import { followLinks, useLocation } from './lib/router.js';
import { applyTheme } from './lib/theme.js';
import { takeTokenFromAddress, token } from './lib/token.js';
import { useWatched } from './lib/watched.js';
import { AttemptPage } from './pages/attempt-page.js';
import { ComparePage } from './pages/compare-page.js';
import { CounterPage } from './pages/counter-page.js';
import { JobPage } from './pages/job-page.js';
import { JobsPage } from './pages/jobs-page.js';
import { RejectsPage } from './pages/rejects-page.js';
import { SetupPage } from './pages/setup-page.js';
import { StatisticPage, StatisticsPage } from './pages/statistic-page.js';
import { TasksPage } from './pages/tasks-page.js';
import { TokenPage } from './pages/token-page.js';
import { RunFrame, type RunPage, type Tab } from './run/run-frame.js';
import { StepByName } from './run/step-by-name.js';

/** By the part of the path that follows a run's id. */
const RUN_PAGES = new Map<string, [RunPage, Tab]>([
  ['', [JobPage, 'Overview']],
  ['counter', [CounterPage, 'Overview']],
  ['statistic', [StatisticPage, 'Overview']],
  ['statistics', [StatisticsPage, 'Overview']],
  ['tasks', [TasksPage, 'Tasks']],
  ['attempts', [AttemptPage, 'Tasks']],
  ['rejects', [RejectsPage, 'Rejects']],
  ['setup', [SetupPage, 'Setup']],
]);

function CurrentPage(): JSX.Element {
  const [section, id, part = ''] = useLocation().segments;
  if (useWatched(token) === undefined) return <TokenPage />;
  if (section === 'compare') return <ComparePage />;
  if (section === undefined || (section === 'jobs' && id === undefined)) return <JobsPage />;
  const [page, tab] = RUN_PAGES.get(part) ?? [];
  if (section === 'jobs' && id !== undefined && page && tab) return <RunFrame key={id} id={id} page={page} tab={tab} />;
  if (section === 'jobs') return <StepByName key={`${id}/${part}`} />;
  return (
    <Notice title="There is no such page">
      Check the address, or go to the <a href={JOBS_ADDRESS}>list of jobs</a>.
    </Notice>
  );
}

function App(): JSX.Element {
  const path = useLocation().segments.join('/');
  const main = useRef<HTMLElement>(null);
  const shownPath = useRef(path);
  // The link that led here is gone, so the keyboard goes on from the top of the new page.
  useEffect(() => {
    if (shownPath.current !== path) main.current?.focus({ preventScroll: true });
    shownPath.current = path;
  }, [path]);
  return (
    <>
      <a class="skip-link" href="#content">
        Skip to the content
      </a>
      <TopBar />
      <main id="content" ref={main} tabIndex={-1}>
        <CurrentPage />
      </main>
    </>
  );
}

applyTheme();
await takeTokenFromAddress((given) =>
  request(RUNS_API, {}, given).then(
    () => true,
    () => false,
  ),
);
followLinks();
render(<App />, document.getElementById('app')!);

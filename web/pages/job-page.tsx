import type { JSX } from 'preact';
import { Ledger } from '../../src/base/counters/built-in.js';
import { getAt } from '../../src/base/counters/by-counter.js';
import { PASSED_OVER_NOUNS, passedOverText } from '../../src/tracker/report/passed-over.js';
import type { RunView } from '../../src/tracker/server/api/views.js';
import { Card } from '../components/card.js';
import { RecordAt } from '../components/records.js';
import { nameText } from '../lib/format.js';
import { useTitle } from '../lib/router.js';
import { CounterTable } from '../run/counter-table.js';
import { Flow } from '../run/flow.js';
import { stagesOf } from '../run/flow-stages.js';
import { LedgerBar } from '../run/ledger.js';
import { ProfileCards } from '../run/profile.js';
import { StatisticsCard } from '../run/statistics.js';
import { Steps } from '../run/steps.js';
import { TrustMark } from '../run/trust-mark.js';
import { Verdict } from '../run/verdict.js';

export function JobPage({ run }: { run: RunView }): JSX.Element {
  useTitle(nameText(run.name));
  const stages = run.pipeline || run.profile ? [] : stagesOf(run);
  return (
    <>
      <Verdict run={run} />
      {run.pipeline && (run.pipeline.steps.length > 0 || run.state === 'RUNNING') && (
        <Steps run={run} pipeline={run.pipeline} />
      )}
      {(stages.length > 0 || (run.pipeline && getAt(run.builtIn, Ledger.RECORDS_READ))) && (
        <Card title="Records" mark={<TrustMark of={run} />} aside={passedOverText(run.passedOver)}>
          <LedgerBar run={run} />
          {stages.length > 0 && <Flow stages={stages} runId={run.id} />}
        </Card>
      )}
      {run.profile && <ProfileCards runId={run.id} profile={run.profile} />}
      {run.hasStatistics && !run.profile && <StatisticsCard run={run} />}
      <CounterTable run={run} />
      <PassedOverRows run={run} />
      {run.masked && (
        <p class="muted">
          This job has a mask or a hidden -D value, so texts that may hold data are hidden here. To see them, run{' '}
          <code>maptally show {run.id} --raw</code>.
        </p>
      )}
    </>
  );
}

function PassedOverRows({ run: { passedOver } }: { run: RunView }): JSX.Element | null {
  if (!passedOver?.samples?.length) return null;
  return (
    <Card title="Rows that were passed over">
      {passedOver.samples.map((sample) => (
        <RecordAt key={`${sample.file} ${sample.offset}`} place={sample}>
          <span class="chip neutral">{PASSED_OVER_NOUNS[sample.kind]}</span>
        </RecordAt>
      ))}
    </Card>
  );
}

import type { JSX } from 'preact';
import { printable } from '../../src/base/text/printable.js';
import { intakeText } from '../../src/tracker/report/intake.js';
import type { RunView, SetupView } from '../../src/tracker/server/api/views.js';
import { Card, Facts } from '../components/card.js';
import { Pager } from '../components/controls.js';
import { Loaded } from '../components/notice.js';
import { Time, Value } from '../components/values.js';
import { runApi } from '../lib/addresses.js';
import { nameText } from '../lib/format.js';
import { useLocation, useTitle } from '../lib/router.js';
import { useResource, whileRunning } from '../lib/use-resource.js';
import { SOURCES } from '../run/run-frame.js';

const NOT_RECORDED = <p class="muted">They were not recorded for this run.</p>;

function Settings({ params }: Pick<SetupView, 'params'>): JSX.Element {
  if (!params) return NOT_RECORDED;
  if (Object.keys(params).length === 0) return <p class="muted">None was given with -D, so all have their defaults.</p>;
  return (
    <table class="texts">
      <tbody>
        {Object.entries(params).map(([name, value]) => (
          <tr key={name}>
            <th scope="row">
              <code>{nameText(name)}</code>
            </th>
            <td>
              <code>{printable(value)}</code>
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Inputs({ files: inputs }: Pick<SetupView, 'files'>): JSX.Element {
  if (!inputs) return NOT_RECORDED;
  return (
    <>
      <table class="texts inputs">
        <thead>
          <tr>
            <th scope="col">File</th>
            <th scope="col" class="number">
              Size
            </th>
            <th scope="col" class="number">
              Modified
            </th>
          </tr>
        </thead>
        <tbody>
          {inputs.items.map(({ path, bytes, modifiedAt, input, isSide, namedBy }) => (
            <tr key={`${isSide} ${input} ${path}`}>
              <th scope="row">
                <code>{printable(path)}</code>{' '}
                {(isSide || input) && (
                  <span class="chip neutral">
                    {isSide ? 'Side file' : 'Input'} {input && nameText(input, 30)}
                  </span>
                )}{' '}
                {namedBy && <span class="chip neutral">Named by {namedBy}</span>}
              </th>
              <td class="number">
                <Value value={bytes} unit="bytes" />
              </td>
              <td class="number" data-label="Modified">
                <Time at={modifiedAt} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      <Pager of={inputs} noun="files" />
    </>
  );
}

/** What the run was given. */
export function SetupPage({ run }: { run: RunView }): JSX.Element {
  useTitle('Setup', nameText(run.name));
  const { id, job, output, user, queue, source, clusterJob } = run;
  const setup = useResource<SetupView>(
    runApi(id, '/setup', { page: useLocation().query.page }),
    whileRunning(run) && 1000,
  );
  return (
    <Loaded resource={setup} what="the setup">
      {({ params, files, workers, uber }) => (
        <div class="stack">
          <Card title="Job">
            <Facts
              facts={{
                Source: SOURCES[source],
                File: job && <code>{printable(job.file)}</code>,
                'Hash of the code': job && <code>{job.codeHash.slice(0, 12)}</code>,
                Output: output && <code>{printable(output)}</code>,
                'Skip budget': job?.skip && <code>{printable(job.skip)}</code>,
                User: user && nameText(user),
                Queue: queue && nameText(queue),
                'Hadoop job': clusterJob && nameText(clusterJob.id),
                Workers: uber ? 'One, since the job is small' : workers,
              }}
            />
          </Card>
          <Card title="Settings">
            <Settings params={params} />
          </Card>
          <Card title="Inputs">
            {run.intake && <p class="muted">{intakeText(run.intake, run.final)}</p>}
            {!(run.nothingNew && files?.total === 0) && <Inputs files={files} />}
            {run.nothingNew && !run.intake && <p class="muted">{run.caveat}</p>}
          </Card>
        </div>
      )}
    </Loaded>
  );
}

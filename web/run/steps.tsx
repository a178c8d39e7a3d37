import type { ComponentChildren, JSX } from 'preact';
import { printable, printableLines } from '../../src/base/text/printable.js';
import { plural } from '../../src/base/text/units.js';
import type { RunView, StepEdge, StepsView, StepView } from '../../src/tracker/server/api/views.js';
import { Card } from '../components/card.js';
import { Duration, Path, State, toneOf, Value } from '../components/values.js';
import { rejectsAddress, runAddress } from '../lib/addresses.js';
import { Progress } from './progress.js';
import { type LaneRow, layOutLanes } from './step-lanes.js';
import { TrustMark, TrustNote } from './trust-mark.js';

const LANE_PIXELS = 16;
/** Beyond this the lanes move closer, so that a wide fan leaves room for the text. */
const MOST_PIXELS = 96;
const DOT_AT = 20;

function Lanes({
  row: { own, joining, passing, isRead },
  lanes,
  tone,
}: {
  row: LaneRow;
  lanes: number;
  tone: string;
}): JSX.Element {
  const step = Math.min(LANE_PIXELS, MOST_PIXELS / lanes);
  const x = (lane: number): number => LANE_PIXELS / 2 + lane * step;
  return (
    <span class="lanes" style={{ width: `${x(lanes - 1) + LANE_PIXELS / 2}px` }}>
      <svg aria-hidden="true">
        {passing.map((lane) => (
          <line key={lane} x1={x(lane)} x2={x(lane)} y2="100%" />
        ))}
        {joining.map((lane) => (
          <path key={lane} d={`M${x(lane)},0 Q${x(lane)},${DOT_AT} ${x(own)},${DOT_AT}`} />
        ))}
        {isRead && <line x1={x(own)} x2={x(own)} y1={DOT_AT} y2="100%" />}
        <circle class={tone} cx={x(own)} cy={DOT_AT} r="5" />
      </svg>
    </span>
  );
}

function edgeText(
  { from, output, records, as, isSideFile }: StepEdge,
  steps: readonly StepView[],
  into: string,
): string {
  const source =
    from === undefined
      ? 'files'
      : `${plural(records!, 'record')} from ${[steps[from]!.label, output].filter(Boolean).join('/')}`;
  return printable(as ? `${source} ${isSideFile ? 'as the side file' : into} ${as}` : source);
}

function StepFigures({ step }: { step: StepView }): JSX.Element {
  const { id, read, rejected, written, reused } = step;
  return (
    <p class="figures">
      <span>
        <Value value={read} /> read
      </span>
      {rejected ? (
        <a href={rejectsAddress(id)}>
          <Value value={rejected} /> to the rejects
        </a>
      ) : null}
      <span>
        <Value value={written} /> written
      </span>
      <TrustNote of={step} />
      {reused ? <span class="chip neutral">Reused</span> : step.startedAt !== undefined && <Duration of={step} />}
    </p>
  );
}

/** The steps in the order of their calls, with lines that show who reads whom. */
export function Steps({
  run,
  pipeline: { steps, published, log },
}: {
  run: RunView;
  pipeline: StepsView;
}): JSX.Element {
  // Row 0 stands for the files.
  const rowsRead = (edges: StepEdge[]): number[] => edges.map(({ from }) => (from ?? -1) + 1);
  const rows = layOutLanes([[], ...steps.map(({ sources }) => rowsRead(sources)), rowsRead(published)]);
  const lanes = 1 + Math.max(...rows.flatMap(({ own, passing }) => [own, ...passing]));
  const item = (at: number, tone: string, children: ComponentChildren): JSX.Element => (
    <li key={at}>
      <Lanes row={rows[at]!} lanes={lanes} tone={tone} />
      {children}
    </li>
  );
  const edges = (all: StepEdge[], into: string): JSX.Element => (
    <p class="muted">{all.map((edge) => edgeText(edge, steps, into)).join('; ')}</p>
  );
  return (
    <Card title="Steps" mark={<TrustMark of={run} />}>
      <ol class="steps">
        {item(
          0,
          'neutral',
          <div>
            <b>Files</b>{' '}
            {run.input?.files ? (
              <a href={runAddress(run.id, '/setup')}>{plural(run.input.files, 'input file')}</a>
            ) : null}
          </div>,
        )}
        {steps.map((step, at) =>
          item(
            at + 1,
            toneOf(step.state),
            <>
              <div>
                {step.startedAt === undefined ? (
                  <b>{step.label}</b>
                ) : (
                  <a href={runAddress(step.id)}>
                    <b>{step.label}</b>
                  </a>
                )}{' '}
                {step.state !== 'SUCCEEDED' && step.startedAt !== undefined && <State state={step.state} />}
                {edges(step.sources, 'as')}
                {step.stopped && <p class="muted">{step.stopped}</p>}
                {step.state === 'RUNNING' && step.tasks && <Progress of={step} />}
              </div>
              {step.startedAt === undefined ? (
                <p class="figures muted">{step.state === 'RUNNING' ? 'Waiting to start' : 'Never started'}</p>
              ) : (
                <StepFigures step={step} />
              )}
            </>,
          ),
        )}
        {published.length > 0 &&
          item(
            steps.length + 1,
            run.final && !run.nothingNew ? 'good' : 'neutral',
            <div>
              <b>{run.nothingNew ? 'Left as it was' : run.final ? 'Published' : 'To be published'}</b>{' '}
              {run.output && <Path path={run.output} />}
              {edges(published, 'in')}
            </div>,
          )}
      </ol>
      {log && (
        <details>
          <summary>What the pipeline's own code has logged</summary>
          <pre>{printableLines(log)}</pre>
        </details>
      )}
    </Card>
  );
}

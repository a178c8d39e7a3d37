import type { JSX } from 'preact';
import { GROUP } from '../../src/base/counters/built-in.js';
import { shareSentence } from '../../src/tracker/report/quarantine-shares.js';
import { Bar, Value } from '../components/values.js';
import { counterAddress, rejectsAddress, runAddress } from '../lib/addresses.js';
import type { Figure, Stage } from './flow-stages.js';

/** Of the stream's full height, so that a few records among millions still show. */
const THINNEST = 0.025;

/** The stream at each stage, to scale, from 0 to 1. It passes unchanged through a stage that has no number. */
function heightsOf(stages: Stage[]): number[] {
  const values = stages.map(({ main, passing = 0 }) =>
    main?.value === undefined ? undefined : Number(main.value) + passing,
  );
  const most = Math.max(1, ...values.map((value) => value ?? 0));
  return values.map((_, index) => {
    const value = values.slice(0, index + 1).findLast((each) => each !== undefined) ?? 0;
    return value > 0 ? Math.max(THINNEST, value / most) : 0;
  });
}

const partClass = (index: number): string => `part-${index % 4}`;

/** How the mark of a stage is divided among its named parts. */
function sharesOf({ main, parts = [], passing }: Stage): number[] {
  if (main?.value === undefined) return [];
  if (passing) return [Number(main.value), passing].map((value) => value / (Number(main.value) + passing));
  return parts.length > 0 ? parts.map(({ value }) => Number(value) / (Number(main.value) || 1)) : [1];
}

/** The stream from one stage to the next. It rests on the bottom edge, so that heights are easy to compare. */
function Ribbon({ from, to, shares }: { from: number; to: number; shares: number[] }): JSX.Element {
  const [left, right] = [1 - from, 1 - to];
  return (
    <svg viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden="true">
      <path d={`M0,${left} H.2 C.6,${left} .6,${right} 1,${right} V1 H0Z`} />
      {shares.map((share, index) => {
        const above = shares.slice(0, index).reduce((sum, each) => sum + each, 0);
        return (
          <rect
            key={index}
            class={partClass(index)}
            y={left + from * above}
            width={shares.length > 1 ? 0.07 : 0.035}
            height={from * share}
          />
        );
      })}
    </svg>
  );
}

function addressOf(runId: string, { counter }: Figure): string | undefined {
  if (counter?.name !== undefined) return counterAddress(runId, { group: counter.group, name: counter.name });
  return counter && runAddress(runId, '', { group: counter.group });
}

/** Records on their way from input to output. Each number is a link to its counter. */
export function Flow({ stages, runId }: { stages: Stage[]; runId: string }): JSX.Element {
  const heights = heightsOf(stages);
  return (
    <ol class="flow" aria-label="Flow from input to output">
      {stages.map((stage, index) => {
        const { name, main, detail, parts = [], lost, passing = 0 } = stage;
        const isKnown = main?.value !== undefined;
        return (
          <li key={name}>
            <Ribbon from={heights[index]!} to={heights[index + 1] ?? heights[index]!} shares={sharesOf(stage)} />
            <h3>{name}</h3>
            {main && isKnown ? (
              <a class="figure" href={addressOf(runId, main)}>
                <Value value={main.value} /> <span>{main.words}</span>
              </a>
            ) : (
              <span class="unknown">{main ? 'unknown' : 'not used'}</span>
            )}
            {detail && (
              <a
                class="detail"
                href={detail.counter ? counterAddress(runId, detail.counter) : runAddress(runId, '/setup')}
              >
                {detail.text}
              </a>
            )}
            {isKnown && <Bar share={heights[index]!} />}
            {parts.map((part, rank) => (
              <a key={part.words} class="branch" href={addressOf(runId, part)}>
                <i class={`swatch ${partClass(rank)}`} />
                <Value value={part.value} /> {part.words}
              </a>
            ))}
            {name === 'Map' && passing > 0 && (
              <a class="branch" href={runAddress(runId, '', { group: GROUP.outputs })}>
                <i class={`swatch ${partClass(1)}`} />
                <Value value={passing} /> straight to the outputs
              </a>
            )}
            {lost && (
              <a class="branch" href={rejectsAddress(runId, { phase: lost.phase })}>
                <i class="swatch rejected" />
                <Value value={lost.share.count} /> to the rejects{' '}
                {lost.share.whole !== undefined && <small>{shareSentence(lost.share)}</small>}
              </a>
            )}
          </li>
        );
      })}
    </ol>
  );
}

import type { ComponentChildren, JSX, TargetedPointerEvent } from 'preact';
import { useState } from 'preact/hooks';
import type { Unit } from '../../src/base/counters/built-in.js';
import type { Integer } from '../../src/base/counters/integer.js';
import { readableBytes } from '../../src/base/text/units.js';
import { DAY_MS, numberText } from '../../src/tracker/report/figures.js';
import { cssShare, durationText, exactValue } from '../lib/format.js';
import type { Tone } from './values.js';

// Marks are stretched to fit, and all text is HTML, so a chart is sharp at any width without being measured.

const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

/** A round step that cuts a range into at most so many parts. */
export function roundStep(range: number, parts: number, finest = 1): number {
  const least = Math.max(range / parts, finest) || 1;
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 5, 10].find((factor) => factor * power >= least)! * power;
}

interface Scale {
  ticks: number[];
  /** From 0 at the bottom to 1 at the top. */
  heightOf(value: Integer): number;
  /** For one that does not count from zero. */
  textOf?(tick: number): string;
}

/** It always includes zero, so that a small change looks small. */
function scaleOf(values: Integer[]): Scale {
  const [least, most] = [Math.min(0, ...values.map(Number)), Math.max(0, ...values.map(Number))];
  const step = roundStep(most - least, 4, values.every((value) => Number.isInteger(Number(value))) ? 1 : 0);
  const bottom = Math.floor(least / step);
  const steps = Math.ceil(most / step) - bottom || 1;
  return {
    ticks: Array.from({ length: steps + 1 }, (_, index) => (bottom + index) * step),
    heightOf: (value) => (Number(value) / step - bottom) / steps,
  };
}

/** Dates have no zero, so it starts a little before the first. */
function scaleOfDates(dates: Integer[]): Scale {
  const days = dates.map((date) => Number(date) / DAY_MS);
  const start = Math.floor(Math.min(...days) - (Math.max(...days) - Math.min(...days)) / 4) - 1;
  const { ticks, heightOf } = scaleOf(days.map((day) => Math.ceil(day - start)));
  return {
    ticks: ticks.map((tick) => (start + tick) * DAY_MS),
    heightOf: (date) => Math.max(0, heightOf(Number(date) / DAY_MS - start)),
    textOf: (tick) => numberText(tick, 'day'),
  };
}

function tickText(tick: number, unit: Unit): string {
  if (unit === 'count' || tick <= 0) return COMPACT.format(tick);
  return unit === 'bytes' ? readableBytes(tick) : durationText(tick);
}

interface FrameProps {
  scale: Scale;
  unit: Unit;
  /** The exact value under the pointer or the focus. */
  readout: [value: string, when: string];
  ends: [string, string];
  legend?: string | false;
  children: ComponentChildren;
}

function ChartFrame({ scale, unit, readout, ends, legend, children }: FrameProps): JSX.Element {
  return (
    <figure class={scale.textOf ? 'chart of-dates' : 'chart'}>
      <figcaption>
        <b>{readout[0]}</b> {readout[1]}
      </figcaption>
      <div class="plot">
        {scale.ticks.map((tick) => (
          <span key={tick} class="tick" style={{ bottom: cssShare(scale.heightOf(tick)) }} aria-hidden="true">
            <span>{scale.textOf?.(tick) ?? tickText(tick, unit)}</span>
          </span>
        ))}
        {children}
      </div>
      <p class="ends" aria-hidden="true">
        <span>{ends[0]}</span>
        {legend && <span>{legend}</span>}
        <span>{ends[1]}</span>
      </p>
    </figure>
  );
}

/** A value over the milliseconds of a run. */
export function LineChart({ points, unit }: { points: { after: number; value: Integer }[]; unit: Unit }): JSX.Element {
  const [pointed, setPointed] = useState<number>();
  const index = Math.min(pointed ?? points.length, points.length - 1);
  const shown = points[index]!;
  const scale = scaleOf(points.map(({ value }) => value));
  const end = points.at(-1)!.after || 1;
  const line = points.map(({ after, value }) => `${after / end},${1 - scale.heightOf(value)}`).join(' ');
  const floor = 1 - scale.heightOf(0);
  const readout: [string, string] = [exactValue(shown.value, unit), `after ${durationText(shown.after)}`];
  const pointAtNearest = ({ clientX, currentTarget }: TargetedPointerEvent<SVGSVGElement>): void => {
    const { left, width } = currentTarget.getBoundingClientRect();
    const distances = points.map(({ after }) => Math.abs(after / end - (clientX - left) / width));
    setPointed(distances.indexOf(Math.min(...distances)));
  };
  return (
    <ChartFrame scale={scale} unit={unit} readout={readout} ends={['start', durationText(end)]}>
      <input
        type="range"
        aria-label="Moment of the run"
        aria-valuetext={readout.join(' ')}
        max={points.length - 1}
        value={index}
        onInput={(event) => setPointed(event.currentTarget.valueAsNumber)}
        onBlur={() => setPointed(undefined)}
      />
      <svg
        viewBox="0 0 1 1"
        preserveAspectRatio="none"
        aria-hidden="true"
        onPointerMove={pointAtNearest}
        onPointerLeave={() => setPointed(undefined)}
      >
        <polygon points={`${points[0]!.after / end},${floor} ${line} 1,${floor}`} />
        <polyline points={line} />
      </svg>
      <span class="dot" style={{ left: cssShare(shown.after / end), bottom: cssShare(scale.heightOf(shown.value)) }} />
    </ChartFrame>
  );
}

export interface Column {
  value: Integer | undefined;
  /** In place of all the value's digits. */
  text?: string | undefined;
  when: string;
  note: string;
  tone: Tone;
  /** Its value is not final, so it must not pass for a real low. */
  isPartial: boolean;
  isCurrent: boolean;
  address: string;
}

/** One column for each run, which links to it. */
export function ColumnChart({
  columns,
  unit,
  ofDates = false,
}: {
  columns: Column[];
  unit: Unit;
  ofDates?: boolean;
}): JSX.Element {
  const [pointed, setPointed] = useState<Column>();
  const values = columns.flatMap(({ value }) => value ?? []);
  const scale = ofDates && values.length > 0 ? scaleOfDates(values) : scaleOf(values);
  const last = columns.at(-1)!;
  const readoutOf = ({ value, text, when, note }: Column): [string, string] => [
    text ?? (value === undefined ? 'Absent' : exactValue(value, unit)),
    `on ${when}, ${note}`,
  ];
  return (
    <ChartFrame
      scale={scale}
      unit={unit}
      readout={readoutOf(pointed ?? columns.find(({ isCurrent }) => isCurrent) ?? last)}
      ends={[columns[0]!.when, last.isCurrent ? 'this run' : last.when]}
      legend={columns.some(({ isPartial }) => isPartial) && 'Hatched: not final'}
    >
      <div class="columns" onPointerLeave={() => setPointed(undefined)}>
        {columns.map((column) => {
          const [floor, top] = [ofDates ? 0 : scale.heightOf(0), scale.heightOf(column.value ?? 0)];
          return (
            <a
              key={column.address}
              href={column.address}
              class={`${column.tone}${column.isPartial ? ' partial' : ''}`}
              aria-current={column.isCurrent}
              aria-label={readoutOf(column).join(' ')}
              onPointerEnter={() => setPointed(column)}
              onFocus={() => setPointed(column)}
              onBlur={() => setPointed(undefined)}
            >
              {column.value !== undefined && (
                <span style={{ bottom: cssShare(Math.min(floor, top)), height: cssShare(Math.abs(top - floor)) }} />
              )}
            </a>
          );
        })}
      </div>
    </ChartFrame>
  );
}

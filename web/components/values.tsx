import { createContext, type JSX } from 'preact';
import { useContext } from 'preact/hooks';
import type { Unit } from '../../src/base/counters/built-in.js';
import type { Integer } from '../../src/base/counters/integer.js';
import { printable } from '../../src/base/text/printable.js';
import { isStepOutput } from '../../src/tracker/report/lasting-paths.js';
import { elapsedOf } from '../../src/tracker/report/report.js';
import { cssShare, exactValue, readableValue, sentenceCase, timeText } from '../lib/format.js';
import { serverNow } from '../lib/request.js';

export function Unknown(): JSX.Element {
  return (
    <span class="unknown" title="The source of this run does not say.">
      unknown
    </span>
  );
}

interface ValueProps {
  value: Integer | null | undefined;
  unit?: Unit;
  exact?: boolean;
}

export function Value({ value, unit = 'count', exact = false }: ValueProps): JSX.Element {
  if (value === null || value === undefined) return <Unknown />;
  const isRounded = unit !== 'count' && !exact;
  return (
    <data
      value={String(value)}
      class={value === 0 ? 'zero' : undefined}
      title={isRounded ? exactValue(value, unit) : undefined}
    >
      {readableValue(value, isRounded ? unit : 'count')}
    </data>
  );
}

export function Duration({ of }: { of: Parameters<typeof elapsedOf>[0] }): JSX.Element {
  return <Value value={elapsedOf(of, serverNow())} unit="ms" />;
}

export function Time({ at }: { at: number | undefined }): JSX.Element {
  return at === undefined ? <Unknown /> : <time title={String(new Date(at))}>{timeText(at)}</time>;
}

/** What the input files of the runs on a page have in common. */
export const InputFolder = createContext('');

/** The end of a path: all that tells it from the other inputs, and at least a folder and a name. */
export function Path({ path }: { path: string }): JSX.Element {
  const folder = useContext(InputFolder);
  const partsOf = (text: string): string[] => text.split(/(?=[/\\])/);
  const parts = partsOf(path);
  const kept = Math.max(2, path.startsWith(folder) ? partsOf(path.slice(folder.length)).length : 0);
  return (
    <span class="path" title={printable(path)}>
      {printable(parts.length > kept && !isStepOutput(path) ? `…${parts.slice(-kept).join('')}` : path)}
    </span>
  );
}

export type Tone = 'good' | 'bad' | 'warn' | 'live' | 'neutral';

const TONES: Record<string, Tone> = { SUCCEEDED: 'good', FAILED: 'bad', KILLED: 'warn', RUNNING: 'live' };

export const toneOf = (state: string): Tone => TONES[state] ?? 'neutral';

const ICON_PATHS: Record<Tone, string> = {
  good: 'M4.8 8.2l2.2 2.2 4.2-4.6',
  bad: 'M5.5 5.5l5 5m0-5l-5 5',
  warn: 'M8 4.5v4.2m0 2.7v.1',
  live: 'M8 4.5V8l2.3 1.5',
  neutral: 'M8 7.5v4m0-7v.1',
};

/** Each tone has its own shape, so colour is never the only sign. */
export function Icon({ tone }: { tone: Tone }): JSX.Element {
  return (
    <svg class={`icon ${tone}`} viewBox="0 0 16 16" aria-hidden="true">
      <circle cx="8" cy="8" r="8" />
      <path d={ICON_PATHS[tone]} />
    </svg>
  );
}

export function State({ state }: { state: string }): JSX.Element {
  return (
    <span class={`state ${toneOf(state)}`}>
      <Icon tone={toneOf(state)} />
      {sentenceCase(state)}
    </span>
  );
}

/** A bar that is filled to a share. The number stands beside it. */
export function Bar({ share }: { share: number }): JSX.Element {
  return (
    <span class="bar" aria-hidden="true">
      <span style={{ width: cssShare(share) }} />
    </span>
  );
}

export const progressText = (share: number): string => `${Math.floor(share * 100)}%`;

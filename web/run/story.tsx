import type { JSX } from 'preact';
import { printable } from '../../src/base/text/printable.js';
import type { Aftermath } from '../../src/tracker/report/aftermath.js';
import { intakeMark } from '../../src/tracker/report/intake.js';
import type { RunSummary } from '../../src/tracker/report/summary.js';
import { storyMark } from '../../src/tracker/report/summary.js';
import { runAddress } from '../lib/addresses.js';
import { sentenceCase } from '../lib/format.js';

/** A sentence in which the id of a run leads to that run. */
export function WithRunLink({ text, run }: { text: string; run: string | undefined }): JSX.Element {
  const [before, after] = run === undefined ? [text] : text.split(run);
  if (after === undefined) return <>{text}</>;
  return (
    <>
      {before}
      <a href={runAddress(run!)}>{run}</a>
      {after}
    </>
  );
}

export function AftermathText({
  aftermath: { output, nextStep, command, run, kept },
}: {
  aftermath: Aftermath;
}): JSX.Element {
  return (
    <>
      <p>
        <b>
          <WithRunLink text={output} run={run} />
        </b>{' '}
        <WithRunLink text={nextStep} run={run} /> {command && <code class="command">{printable(command)}</code>}
      </p>
      {kept && <p class="muted">{printable(kept)}</p>}
    </>
  );
}

/** Under a run's state in a list: the other run of its story, and what it has taken in. */
export function StoryMark({ run }: { run: RunSummary }): JSX.Element {
  const [story, intake] = [storyMark(run), intakeMark(run)];
  return (
    <>
      {story && (
        <span class="findings">
          <a href={runAddress(run.resumedAs?.id ?? run.resumes!)}>{sentenceCase(story)}</a>
        </span>
      )}
      {intake && <span class="findings">{sentenceCase(intake)}</span>}
    </>
  );
}

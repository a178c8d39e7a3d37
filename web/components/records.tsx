import type { ComponentChildren, JSX } from 'preact';
import { printable, printableLines } from '../../src/base/text/printable.js';
import { grouped } from '../../src/base/text/units.js';
import type { Failure, Place, ShownReject } from '../../src/tracker/report/report.js';
import { attemptAddress, counterAddress, runAddress } from '../lib/addresses.js';
import { counterText, linesText } from '../lib/format.js';
import { Path } from './values.js';

/** A record or a key under the place that it came from. The children say why it is shown. */
export function RecordAt({
  place,
  children,
}: {
  place: Place & Pick<ShownReject, 'emittedBy'>;
  children?: ComponentChildren;
}): JSX.Element {
  const { file, line, offset, row, record, key, shortened, emittedBy } = place;
  return (
    <div class="record">
      <p>
        {file === undefined ? (
          <span>Key{record !== undefined && <code> {printable(key ?? '')}</code>}</span>
        ) : (
          <span>
            <Path path={file} />
            {line !== undefined && <b>, line {grouped(line)}</b>}
            {row !== undefined && <b>, row {grouped(row)}</b>}
            {offset !== undefined && (
              <>
                , <data value={offset}>byte {grouped(offset)}</data>
              </>
            )}
          </span>
        )}
        {file !== undefined && key !== undefined && (
          <span>
            Key <code>{printable(key)}</code>
          </span>
        )}
        {children}
      </p>
      {(file === undefined || (record ?? key) !== undefined) && (
        <pre>
          {emittedBy !== undefined && (
            <>
              {linesText(emittedBy)}
              <i>{'\nemitted '}</i>
            </>
          )}
          {linesText(record ?? key ?? '') || <i>(empty)</i>}
          {shortened && <i> (shortened)</i>}
        </pre>
      )}
    </div>
  );
}

export function Reject({ reject, runId }: { reject: ShownReject; runId: string }): JSX.Element {
  return (
    <RecordAt place={reject}>
      {reject.causes.map(({ counter, reason }, rank) => (
        <span key={rank} class="reason">
          <a href={counterAddress(runId, counter)}>{counterText(counter, 60)}</a>
          {reason && `: ${linesText(reason)}`}
        </span>
      ))}
    </RecordAt>
  );
}

/** The cause, the job's line, the record, and what to do next. With `runId`, it links to the attempt. */
export function FailureDetails({ failure, runId }: { failure: Failure; runId?: string }): JSX.Element {
  const { message, source, place, advice, attempt, step, stack } = failure;
  return (
    <div class="failure">
      <p class="message">{linesText(message)}</p>
      {source && (
        <div class="record">
          <p>
            <span>
              <Path path={source.file} />
              <b>, line {source.line}</b>, column {source.column}
            </span>
          </p>
          {source.text && <pre>{printableLines(source.text)}</pre>}
        </div>
      )}
      {place && <RecordAt place={place} />}
      {advice && <p>{printableLines(advice)}</p>}
      <p class="links">
        {step && <a href={runAddress(step.id)}>See the step {step.name}</a>}
        {runId && attempt && <a href={attemptAddress(step?.id ?? runId, attempt)}>See the attempt and its log</a>}
      </p>
      {stack && (
        <details>
          <summary>Stack trace</summary>
          <pre>{printableLines(stack)}</pre>
        </details>
      )}
    </div>
  );
}

/** Our own texts mark code with backticks. */
export function WithCode({ text }: { text: string }): JSX.Element {
  return <>{text.split('`').map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</>;
}

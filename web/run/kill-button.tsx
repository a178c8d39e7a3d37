import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { grouped } from '../../src/base/text/units.js';
import type { RunView } from '../../src/tracker/server/api/views.js';
import { ActionButton } from '../components/controls.js';
import { runApi } from '../lib/addresses.js';
import { request } from '../lib/request.js';

const focusPage = (): void => document.querySelector('main')?.focus({ preventScroll: true });

export function KillButton({ run }: { run: RunView }): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const [closings, setClosings] = useState(0);
  // The button and the dialog go when the run ends, and the focus must not go with them.
  useEffect(() => () => void setTimeout(() => document.activeElement === document.body && focusPage()), []);
  const succeeded = (run.tasks?.map.succeeded ?? 0) + (run.tasks?.reduce.succeeded ?? 0);
  const kill = async (): Promise<void> => {
    await request(runApi(run.id, '/kill'), { method: 'POST' });
    dialog.current?.close();
    focusPage();
  };
  return (
    <>
      <button type="button" class="danger" disabled={run.killRequested} onClick={() => dialog.current?.showModal()}>
        {run.killRequested ? 'Stopping…' : 'Kill job'}
      </button>
      <dialog ref={dialog} aria-labelledby="kill-title" onClose={() => setClosings(closings + 1)}>
        <h2 id="kill-title">Kill this job?</h2>
        <p>
          {run.partOf && 'Its whole pipeline stops with it. '}
          Its tasks stop and it publishes no output. The history keeps the totals of the tasks that have succeeded
          {run.tasks && `, so far ${grouped(succeeded)}`}. What a running attempt has counted stays only on its own
          page.
        </p>
        <div class="actions">
          <button type="button" onClick={() => dialog.current?.close()}>
            Keep running
          </button>
          {/* The key makes it forget an earlier error. */}
          <ActionButton key={closings} class="danger solid" action={kill}>
            Kill it
          </ActionButton>
        </div>
      </dialog>
    </>
  );
}

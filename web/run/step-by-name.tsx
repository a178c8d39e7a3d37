import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import type { RunView } from '../../src/tracker/server/api/views.js';
import { Loaded } from '../components/notice.js';
import { runAddress, runApi } from '../lib/addresses.js';
import { navigate, useLocation } from '../lib/router.js';
import { useResource } from '../lib/use-resource.js';

/** Leads from /jobs/RUN/STEP, and any page below it, to that page of the step's own run. */
export function StepByName(): JSX.Element {
  const { segments, query } = useLocation();
  const [, run, name, ...rest] = segments;
  const step = useResource<RunView>(runApi(`${run}/${name}`));
  const address =
    step.data && runAddress(step.data.id, rest.map((part) => `/${encodeURIComponent(part)}`).join(''), query);
  useEffect(() => {
    if (address) navigate(address, 'replace');
  }, [address]);
  return (
    <Loaded resource={step} what="the step">
      {() => <div />}
    </Loaded>
  );
}

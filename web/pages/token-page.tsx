import type { JSX, TargetedSubmitEvent } from 'preact';
import { useState } from 'preact/hooks';
import { RUNS_API } from '../lib/addresses.js';
import { asRequestError, request } from '../lib/request.js';
import { useTitle } from '../lib/router.js';
import { keepToken } from '../lib/token.js';

/** Asks for the token without leaving the address, so that a link that was passed on still leads to its view. */
export function TokenPage(): JSX.Element {
  useTitle('Token');
  const [problem, setProblem] = useState<string>();
  const submit = (event: TargetedSubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const text = String(new FormData(event.currentTarget).get('token')).trim();
    const given = new URLSearchParams(/\?(token=.*)/.exec(text)?.[1]).get('token') ?? text;
    request(RUNS_API, {}, given).then(
      () => keepToken(given),
      (error: unknown) => setProblem(asRequestError(error).message),
    );
  };
  return (
    <form class="card token-form" onSubmit={submit}>
      <h1>This server wants a token</h1>
      <p>
        Runs hold samples of your data, so they are not open to everyone. Paste the address that{' '}
        <code>maptally ui</code> printed, or the token in it. Each start makes a new one.
      </p>
      <div class="toolbar">
        <input
          name="token"
          type="password"
          autocomplete="off"
          aria-label="Address or token"
          placeholder="Address or token"
          required
        />
        <button type="submit" class="solid">
          Open
        </button>
      </div>
      {problem && (
        <p class="bad" role="alert">
          {problem}
        </p>
      )}
    </form>
  );
}

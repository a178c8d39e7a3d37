import type { ComponentChildren, JSX } from 'preact';
import { JOBS_ADDRESS } from '../lib/addresses.js';
import type { Resource } from '../lib/use-resource.js';

/** Stands where there is nothing to show, and says why and what to do. */
export function Notice({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="notice">
      <p class="notice-title">{title}</p>
      {children && <p>{children}</p>}
    </div>
  );
}

interface LoadedProps<T> {
  resource: Resource<T>;
  /** What is being loaded, such as "the tasks". */
  what: string;
  children: (data: T) => ComponentChildren;
}

/** Shows a resource once it is there, and otherwise that it is on its way or why it is not. */
export function Loaded<T>({ resource: { data, error, isLoading }, what, children }: LoadedProps<T>): JSX.Element {
  if (data !== undefined) {
    return (
      <div class="loaded" aria-busy={isLoading}>
        {error && (
          <p class="toast" role="alert">
            {error.message} {error.view.advice} What you see may be out of date.
          </p>
        )}
        {children(data)}
      </div>
    );
  }
  if (!error) {
    return (
      <p class="notice loading" role="status">
        Loading {what}…
      </p>
    );
  }
  return (
    <div role="alert">
      <Notice title={error.message}>
        {error.view.advice} <a href={JOBS_ADDRESS}>Go to all jobs</a>
      </Notice>
    </div>
  );
}

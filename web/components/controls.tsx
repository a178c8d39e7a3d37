import type { ComponentChildren, JSX, RefObject } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { grouped } from '../../src/base/text/units.js';
import type { Page } from '../../src/tracker/server/api/views.js';
import { asRequestError } from '../lib/request.js';
import { setQuery, useLocation } from '../lib/router.js';

// Each of these shows and sets one parameter of the address.

/** The slash key goes to the box of the parameter `search`. */
function useBox(parameter: string): RefObject<HTMLInputElement | null> {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (parameter !== 'search') return;
    const focusOnSlash = (event: KeyboardEvent): void => {
      if (event.key !== '/' || (event.target as Element).matches('input:not([type=checkbox]), select')) return;
      event.preventDefault();
      input.current?.select();
    };
    addEventListener('keydown', focusOnSlash);
    return () => removeEventListener('keydown', focusOnSlash);
  }, [parameter]);
  return input;
}

export function SearchBox({ label }: { label: string }): JSX.Element {
  return (
    <input
      ref={useBox('search')}
      type="search"
      aria-label={label}
      aria-keyshortcuts="/"
      placeholder={label}
      value={useLocation().query.search ?? ''}
      onInput={(event) => setQuery({ search: event.currentTarget.value || undefined }, 'replace')}
    />
  );
}

/** For a filter that reads files. It applies with Enter, or when the focus leaves. */
export function Field({
  label,
  parameter,
  type = 'search',
}: {
  label: string;
  parameter: string;
  type?: 'search' | 'number';
}): JSX.Element {
  const value = useLocation().query[parameter] ?? '';
  const input = useBox(parameter);
  // A refresh of the page must leave what is being typed alone.
  useEffect(() => {
    input.current!.value = value;
  }, [value]);
  const apply = (): void => {
    const typed = input.current!.value.trim();
    if (typed !== value) setQuery({ [parameter]: typed || undefined });
  };
  const attributes = {
    ref: input,
    'aria-label': label,
    'aria-keyshortcuts': parameter === 'search' ? '/' : undefined,
    placeholder: label,
    onChange: apply,
    onInput: () => input.current!.value || apply(),
  };
  return type === 'number' ? <input type="number" min={1} {...attributes} /> : <input type="search" {...attributes} />;
}

interface ChoiceProps {
  label: string;
  parameter: string;
  /** Values and their texts. The empty value leaves the parameter out. */
  options: [string, string][];
}

export function Choice({ label, parameter, options }: ChoiceProps): JSX.Element {
  return (
    <select
      aria-label={label}
      value={useLocation().query[parameter] ?? ''}
      onChange={(event) => setQuery({ [parameter]: event.currentTarget.value || undefined })}
    >
      {options.map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function PhaseChoice(): JSX.Element {
  return (
    <Choice
      label="Phase"
      parameter="phase"
      options={[
        ['', 'Both phases'],
        ['map', 'Map'],
        ['reduce', 'Reduce'],
      ]}
    />
  );
}

export function Toggle({ label, parameter }: { label: string; parameter: string }): JSX.Element {
  const { query } = useLocation();
  return (
    <label class="toggle">
      <input
        type="checkbox"
        checked={query[parameter] !== undefined}
        onChange={({ currentTarget }) =>
          setQuery({ [parameter]: currentTarget.checked ? 1 : undefined, page: query.page }, 'replace')
        }
      />
      {label}
    </label>
  );
}

export function Pager({ of, noun }: { of: Page<unknown>; noun: string }): JSX.Element | null {
  const { page, pageSize, total } = of;
  const last = Math.ceil(total / pageSize);
  const nav = useRef<HTMLElement>(null);
  /** The query when a button was pressed. The press takes the focus from a filter, which then applies. */
  const pressedAt = useRef('');
  if (last <= 1) return null;
  const goTo = (asked: number): void => {
    if (!Number.isInteger(asked)) return;
    const next = Math.min(last, Math.max(1, asked));
    setQuery({ page: next === 1 ? undefined : next });
    const card = nav.current?.closest('.card');
    if (card && card.getBoundingClientRect().top < 0) card.scrollIntoView();
  };
  const stepBy = (step: number): Pick<JSX.IntrinsicElements['button'], 'onPointerDown' | 'onClick'> => ({
    onPointerDown() {
      pressedAt.current = location.search;
    },
    // A click by the keyboard has no press. Nobody has seen the first page of a filter that the press has applied.
    onClick: ({ detail }) => (detail === 0 || pressedAt.current === location.search) && goTo(page + step),
  });
  return (
    <nav class="pager" aria-label={`Pages of ${noun}`} ref={nav}>
      <span>
        {grouped((page - 1) * pageSize + 1)}–{grouped(Math.min(total, page * pageSize))} of {grouped(total)} {noun}
      </span>
      <div>
        <button type="button" disabled={page === 1} {...stepBy(-1)}>
          Previous
        </button>
        <label>
          {/* The key resets it with the page, while a refresh leaves what is being typed alone. */}
          <input
            key={page}
            type="number"
            aria-label="Page"
            min={1}
            max={last}
            defaultValue={page}
            onChange={(event) => goTo(event.currentTarget.valueAsNumber)}
          />{' '}
          of {grouped(last)}
        </label>
        <button type="button" disabled={page === last} {...stepBy(1)}>
          Next
        </button>
      </div>
    </nav>
  );
}

interface ActionButtonProps {
  action: () => Promise<unknown>;
  class?: string;
  children: ComponentChildren;
}

/** A button that asks the server for something, and says so if that fails. */
export function ActionButton({ action, children, ...attributes }: ActionButtonProps): JSX.Element {
  const [problem, setProblem] = useState<string>();
  const act = (): void => {
    setProblem(undefined);
    action().catch((error: unknown) => setProblem(Object.values(asRequestError(error).view).join(' ')));
  };
  return (
    <>
      <button type="button" onClick={act} {...attributes}>
        {children}
      </button>
      {problem && (
        <span class="bad" role="alert">
          {problem}
        </span>
      )}
    </>
  );
}

import type { JSX } from 'preact';
import { compareAddress, JOBS_ADDRESS, withQuery } from '../lib/addresses.js';
import { sentenceCase } from '../lib/format.js';
import { useLocation } from '../lib/router.js';
import { chooseTheme, THEMES, theme } from '../lib/theme.js';
import { useWatched } from '../lib/watched.js';

export function TopBar(): JSX.Element {
  const isCompare = useLocation().segments[0] === 'compare';
  return (
    <header class="top-bar">
      <div>
        <a class="brand" href={JOBS_ADDRESS}>
          <img src={withQuery('/icon.svg')} alt="" width="22" height="22" />
          <span>maptally</span>
        </a>
        <nav aria-label="Sections">
          <a href={JOBS_ADDRESS} aria-current={!isCompare}>
            Jobs
          </a>
          <a href={compareAddress()} aria-current={isCompare}>
            Compare
          </a>
        </nav>
        <select
          aria-label="Theme"
          title="Theme"
          value={useWatched(theme)}
          onChange={(event) => chooseTheme(event.currentTarget.value)}
        >
          {THEMES.map((name) => (
            <option key={name} value={name}>
              {sentenceCase(name)}
            </option>
          ))}
        </select>
      </div>
    </header>
  );
}

import type { JSX } from 'preact';
import { printable } from '../../src/base/text/printable.js';
import { plural } from '../../src/base/text/units.js';
import type { ProfileChange } from '../../src/tracker/analysis/compare-profiles.js';
import type { ComparisonView } from '../../src/tracker/server/api/views.js';
import { Card } from '../components/card.js';
import { Pager } from '../components/controls.js';
import { Notice } from '../components/notice.js';
import { Icon } from '../components/values.js';
import { counterAddress } from '../lib/addresses.js';
import { nameText, sentenceCase } from '../lib/format.js';

function ChangeRow({ change, view }: { change: ProfileChange; view: ComparisonView }): JSX.Element {
  const { what, column, counter, isWarning } = change;
  return (
    <tr>
      <th scope="row">
        <span class={isWarning ? 'name' : 'remark muted'}>
          {isWarning && <Icon tone="warn" />}
          {what}
        </span>{' '}
        {column !== undefined && <code>{nameText(column)}</code>}
      </th>
      {(['before', 'after'] as const).map((side) => {
        const text = change[side] && printable(change[side]);
        return (
          <td key={side} data-label={sentenceCase(side)}>
            {text && counter && text !== '0' ? <a href={counterAddress(view[side].id, counter)}>{text}</a> : text}
          </td>
        );
      })}
    </tr>
  );
}

/** What a person would say of two profiles. A count of cells leads to its records. */
export function ProfileChanges({ view }: { view: ComparisonView }): JSX.Element {
  const changes = view.profile!;
  return (
    <Card title="What changed in the data" aside={changes.total > 0 && plural(changes.total, 'difference')}>
      {changes.total === 0 ? (
        <Notice title="The two profiles are alike">They have the same columns, types and ranges.</Notice>
      ) : (
        <table class="texts profile-changes">
          <thead>
            <tr>
              {['Change', 'Before', 'After'].map((heading) => (
                <th key={heading} scope="col">
                  {heading}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {changes.items.map((change, index) => (
              <ChangeRow key={index} change={change} view={view} />
            ))}
          </tbody>
        </table>
      )}
      <Pager of={changes} noun="differences" />
    </Card>
  );
}

import { describeBuiltIn, GROUP, isUserGroup } from '../../base/counters/built-in.js';
import { printable, quote, shorten } from '../../base/text/printable.js';
import { grouped, percent, plural } from '../../base/text/units.js';
import type { ProfileChange } from '../analysis/compare-profiles.js';
import type { Change, Comparison, CounterChange } from '../analysis/compare-runs.js';
import { type Figure, figureText, shareMoved } from '../report/figures.js';
import type { InputFile } from '../report/report.js';
import { trustWord } from '../report/trust.js';
import { shortPath } from './failure-text.js';
import { tableLines } from './table.js';
import { shortLabel } from './verdict-text.js';

const MOST_LISTED = 20;

function section<T>(
  title: string,
  changes: Change<T>[] | undefined,
  describe: (change: Change<T>) => string,
): string[] {
  if (!changes) return [`${title}: unknown`];
  if (changes.length === 0) return [`${title}: the same`];
  const more = changes.length > MOST_LISTED ? [`  and ${grouped(changes.length - MOST_LISTED)} more`] : [];
  return [`${title}: changed`, ...changes.slice(0, MOST_LISTED).map((change) => `  ${describe(change)}`), ...more];
}

function settingChange({ name, before, after }: Change<string>): string {
  const value = (text: string | undefined): string => (text === undefined ? 'not set' : quote(text));
  return printable(`${name}: ${value(before)} -> ${value(after)}`);
}

function inputChange({ name, before, after }: Change<InputFile>, passesOver: Comparison['passesOver']): string {
  if (!before && passesOver[0]) return `${shortPath(name)}: read by the second run only`;
  if (!after && passesOver[1]) return `${shortPath(name)}: read by the first run only`;
  if (!before || !after) return `${shortPath(name)}: ${before ? 'removed' : 'added'}`;
  if (before.input !== after.input)
    return `${shortPath(name)}: given as ${printable(`${before.input ?? 'the input'} -> ${after.input ?? 'the input'}`)}`;
  const how =
    before.bytes === after.bytes
      ? `${after.madeFrom ? 'made by other code or from other input' : 'modified'}, the same size`
      : `${grouped(before.bytes)} -> ${plural(after.bytes, 'byte')}`;
  return `${shortPath(name)}: ${how}`;
}

function counterRow(change: CounterChange): string[] {
  const { before, after, difference } = change;
  const sign = difference !== undefined && difference > 0 ? '+' : '';
  const share =
    difference !== undefined && before ? `${sign}${percent(Number(difference) / Math.abs(Number(before)))}` : '';
  const values = [before, after].map((value) => (value === undefined ? 'absent' : grouped(value)));
  return [shortLabel(change), ...values, difference === undefined ? '' : `${sign}${grouped(difference)}`, share];
}

function figureRow({ name, before, after }: Change<Figure>): string[] {
  const share = shareMoved(before, after);
  const values = [before, after].map((figure) => (figure ? figureText(figure) : 'absent'));
  return [printable(name), ...values, share === undefined ? '' : `${share > 0 ? '+' : ''}${percent(share)}`];
}

/** Times and sizes always move, and must not bury what became of the records. */
function dataFirst(changes: CounterChange[]): CounterChange[] {
  const rank = ({ group, name }: CounterChange): number => {
    if (isUserGroup(group)) return 0;
    return group === GROUP.ledger ? 1 : describeBuiltIn(group, name)?.unit === 'count' ? 2 : 3;
  };
  return changes.toSorted((a, b) => rank(a) - rank(b));
}

const checkChange = ({ name, before = 'not judged', after = 'not judged' }: Change<string>): string =>
  printable(`${name}: ${before} -> ${after}`);

/** All that can break a job, and the first of the rest. */
function profileChangeLines(changes: ProfileChange[]): string[] {
  if (changes.length === 0) return ['Data: alike'];
  const shown = changes.slice(0, changes.filter(({ isWarning }) => isWarning).length + MOST_LISTED);
  const rows = shown.map(({ what, column = '', before, after }) =>
    [what, shorten(column, 40), [before, after].filter(Boolean).join(' -> ')].map(printable),
  );
  const more =
    changes.length > shown.length ? [`and ${grouped(changes.length - shown.length)} more, which --json lists`] : [];
  return ['Data: changed', ...[...tableLines(rows, []), ...more].map((line) => `  ${line}`)];
}

function movedLines({ figures, counters }: Comparison): string[] {
  return [
    '',
    ...(figures.length > 0
      ? [...tableLines([['Figure', 'Before', 'After', 'Change'], ...figures.map(figureRow)], [1, 2, 3]), '']
      : []),
    ...(counters.length === 0
      ? ['No counter moved.']
      : tableLines(
          [['Counter', 'Before', 'After', 'Change', ''], ...dataFirst(counters).map(counterRow)],
          [1, 2, 3, 4],
        )),
  ];
}

export function comparisonLines(comparison: Comparison): string[] {
  const { before, after, states, trusts, checks, codeChanged, settings, inputs, profile } = comparison;
  return [
    printable(`${before} -> ${after}`),
    ...(profile ? profileChangeLines(profile) : []),
    `State: ${states.join(' -> ')}`,
    ...(trusts.every((trust) => trust === 'final') ? [] : [`Counters: ${trusts.map(trustWord).join(' -> ')}`]),
    ...section('Checks', checks, checkChange),
    `Code: ${codeChanged === undefined ? 'unknown' : codeChanged ? 'changed' : 'the same'}`,
    ...section('Settings', settings, settingChange),
    ...section('Inputs', inputs, (change) => inputChange(change, comparison.passesOver)),
    ...(profile ? [] : movedLines(comparison)),
  ];
}

import type { Bin } from '../../base/statistics/histogram.js';
import { stringifyExactJson } from '../../base/text/exact-json.js';
import { printable, quote, shorten } from '../../base/text/printable.js';
import { percent, plural } from '../../base/text/units.js';
import { type ColumnProfile, distinctText, endsOf, outliersText, type Profile, rangeText } from '../report/profile.js';
import type { Place } from '../report/report.js';
import { placeText } from './failure-text.js';
import { tableLines } from './table.js';

const BARS = '▁▂▃▄▅▆▇█';
const MOST_BARS = 13;
const SHOWN_VALUES = 3;
const SHOWN_SAMPLES = 2;

/** From the least value to one usual step past the greatest. */
function extentOf(column: ColumnProfile): [from: number, to: number] {
  const { min, max } = endsOf(column);
  return [min, max + (column.lengths ? 1 : (max - min) / Math.max(1, (column.distinct ?? 2) - 1))];
}

function barsOf(column: ColumnProfile): string {
  const { histogram: bins = [] } = column;
  if (bins.length < 2) return '';
  const joined = Math.ceil(bins.length / MOST_BARS);
  const bars: Bin[] = [];
  let even = 0;
  // Far outliers keep their own bar, or they would pass for numbers near the others.
  for (const bin of bins) {
    const last = bin.outliers || even++ % joined === 0 ? undefined : bars.pop();
    bars.push(last ? { from: last.from, to: bin.to, count: last.count + bin.count } : bin);
  }
  // The values may fill only a part of the first and the last bar, which would then look like a dip. It is
  // raised in proportion, but not above its neighbour, since a sliver says little.
  const [least, end] = extentOf(column);
  const inner = bars.find(({ outliers }) => !outliers)!;
  const heights = bars.map(({ from, to, count, outliers }, at) => {
    const filled = (Math.min(to, end) - Math.max(from, least)) / (inner.to - inner.from);
    const beside = Math.max(bars[at - 1]?.count ?? 0, bars[at + 1]?.count ?? 0);
    return outliers || !(filled > 0) ? count : Math.max(count, Math.min(count / filled, beside));
  });
  return heights.map((height) => BARS[Math.ceil(BARS.length * (height / Math.max(...heights))) - 1] ?? ' ').join('');
}

function rowOf(column: ColumnProfile, records: number): string[] {
  const { name, type, form, empty, lengths, masked, top } = column;
  const common = top
    .filter(({ count }) => count > 1)
    .slice(0, SHOWN_VALUES)
    .map(({ value, count }) => {
      const text = typeof value === 'string' ? value : stringifyExactJson(value);
      return `${shorten(text, 16)} (${percent(count / records)})`;
    });
  return [
    ...[shorten(name, 40), form ?? type, empty === 0 ? '0' : percent(empty / records)],
    distinctText(column) ?? '',
    masked ? 'masked' : `${lengths ? 'length ' : ''}${rangeText(column) ?? ''}`,
    ...[barsOf(column), common.join(', ')],
  ].map(printable);
}

const sampleLines = (samples: readonly Place[]): string[] =>
  samples
    .slice(0, SHOWN_SAMPLES)
    .map(
      ({ record, ...place }) =>
        `    ${placeText({ ...place, record: record && shorten(record, 120), shortened: undefined })}`,
    );

function oddLines({ oddities, odd }: Pick<Profile<Place>, 'oddities' | 'odd'>, subject = ''): string[] {
  return oddities.flatMap(({ what, counter }) => [
    printable(`  ${subject}${what}`),
    ...sampleLines(
      odd.filter((sample) => sample.counter.group === counter.group && sample.counter.name === counter.name),
    ),
  ]);
}

function oddColumnLines(column: ColumnProfile<Place>): string[] {
  const [subject, outliers] = [`${shorten(column.name, 40)}: `, outliersText(column)];
  return [
    ...oddLines(column, subject),
    ...(outliers ? [printable(`  ${subject}${outliers}`), ...sampleLines(column.outliers ?? [])] : []),
  ];
}

export function profileLines(profile: Profile<Place>): string[] {
  const { records, columns, input, encoding, compression, delimiter, header, doubts, advice } = profile;
  const traits = [
    compression,
    encoding,
    delimiter && `${quote(delimiter)} between cells`,
    header !== undefined && (header ? 'a header' : 'no header'),
  ].filter(Boolean);
  const odd = [
    ...oddLines(profile),
    ...advice.map((text) => `  ${printable(text)}`),
    ...columns.flatMap(oddColumnLines),
  ];
  const doubted = doubts.flatMap(({ problem, advice, assumed }) => [
    `  ${printable(problem)}`,
    `    ${printable([assumed && `This profile takes ${assumed}.`, advice].filter(Boolean).join(' '))}`,
  ]);
  const rows = columns.map((column) => rowOf(column, records));
  return [
    printable(
      `${plural(records, 'record')} in ${plural(columns.length, 'column')}, read as ${shorten(input, 100)}${traits.length > 0 ? `: ${traits.join(', ')}` : ''}`,
    ),
    ...(rows.length > 0
      ? tableLines([['Column', 'Type', 'Empty', 'Distinct', 'Range', 'Histogram', 'Commonest'], ...rows], [2, 3])
      : []),
    ...(doubted.length > 0 ? ['Ambiguous:', ...doubted] : []),
    ...(odd.length > 0 ? ['Odd:', ...odd] : []),
  ];
}

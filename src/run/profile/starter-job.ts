import { Ledger } from '../../base/counters/built-in.js';
import { getAt } from '../../base/counters/by-counter.js';
import { type ColumnProfile, PROFILE_COUNTER, type Profile } from '../../tracker/report/profile.js';
import type { Report } from '../../tracker/report/report.js';
import type { CsvFormat } from '../formats/csv/options.js';
import { REORDERED_HEADER } from '../formats/csv/row-problems.js';
import { formatCode, literal } from './format-code.js';
import type { KnownColumn } from './profile-plan.js';
import { type StarterColumns, starterColumns } from './starter-columns.js';
import type { Survey } from './survey.js';
import { totalRowsFor } from './total-labels.js';

const MOST_LISTED = 60;

type Column = ColumnProfile & KnownColumn;

/** For rows at which a job would stop: the first option that the advice spells out. */
function settlingOptions({ advice, oddities }: Profile): Partial<CsvFormat> {
  if (!oddities.some(({ counter }) => counter.name === PROFILE_COUNTER.ambiguous.name)) return {};
  const options: Record<string, string | number | boolean> = {};
  for (const text of advice.filter(
    (one) => !/^(Mend|Close|Give csv)/.test(one) && one !== String(REORDERED_HEADER.advice),
  )) {
    const [, name, value = ''] =
      /csv\(\{ (footerRows|titleRows|repeatedHeaders|quotes|comment): (\w+|'#') \}\)/.exec(text) ?? [];
    if (!name) continue;
    const given = value === 'N' ? 0 : JSON.parse(value.replaceAll("'", '"'));
    options[name] = typeof given === 'number' ? Math.max(given, Number(options[name] ?? 0)) : given;
  }
  return options;
}

function cellCode({ path }: Column, format: string): string {
  if (format === 'lines') return 'line';
  const [side, ...inner] = path;
  const steps = (format === 'pairs' ? inner : path).map((key) =>
    /^[a-z_]\w*$/i.test(String(key)) ? `?.${key}` : `?.[${literal(key)}]`,
  );
  return `${format === 'pairs' ? `record[${Number(side === 'value')}]` : 'record'}${steps.join('')}`;
}

function mapLines(format: string, { key, amount }: StarterColumns<Column>): string[] {
  const isTable = format === 'csv';
  const group = !key
    ? "'all'"
    : isTable
      ? `row.get(${literal(key.path[0])})`
      : `String(${cellCode(key, format)} ?? '')`;
  if (!amount) return [`ctx.emit(${group}, 1);`];
  const reading = isTable
    ? [
        `const amount = row.tryNumber(${literal(amount.path[0])});`,
        'if (amount === null) return ctx.reject(Problems.MISSING);',
        'if (amount === undefined) return ctx.reject(Problems.NOT_A_NUMBER);',
      ]
    : [
        `const cell: unknown = ${cellCode(amount, format)} ?? '';`,
        "if (cell === '') return ctx.reject(Problems.MISSING);",
        "const amount = typeof cell !== 'object' && /^-?[\\d.]+(e[-+]?\\d+)?$/i.test(String(cell)) ? Number(cell) : Number.NaN;",
        'if (!Number.isFinite(amount)) return ctx.reject(Problems.NOT_A_NUMBER);',
      ];
  return [...reading, `ctx.emit(${group}, amount);`];
}

/** The text of a job that reads the profiled input. */
export function starterJob(
  profile: Profile,
  { plan, notEverywhere }: Survey,
  { counters, distincts = {} }: Report,
): string {
  const [rejected, ambiguous] = [Ledger.RECORDS_REJECTED, PROFILE_COUNTER.ambiguous].map((counter) =>
    Number(getAt(counters, counter)?.total ?? 0),
  );
  // No `skip` gets a job past an ambiguous row.
  const leftOut = rejected! - ambiguous!;
  const usable = profile.columns.flatMap((column): Column[] => {
    const known = plan.columns.find(({ name }) => name === column.name);
    return known && !known.masked && !notEverywhere.has(known.name) ? [{ ...column, ...known } as Column] : [];
  });
  const chosen = starterColumns(usable, profile.records);
  const { format } = plan.format;
  const byPosition = [chosen.key, chosen.amount].some((column) => typeof column?.path[0] === 'number');
  const labels = getAt(distincts, PROFILE_COUNTER.totalLabels);
  const totalRows = totalRowsFor(labels);
  const settling = { ...(labels?.added !== ambiguous && settlingOptions(profile)), ...(totalRows && { totalRows }) };
  const input = { ...(byPosition && { header: true }), ...plan.format, ...settling };
  const record = format === 'csv' ? 'row' : format === 'lines' ? 'line' : 'record';
  const imports = new Set([
    'count',
    format,
    'defineJob',
    'jsonl',
    ...(chosen.amount ? ['defineCounters', 'max', 'mean', 'min'] : []),
  ]);
  const hidesAll = format === 'lines' || format === 'pairs';
  const guessed = profile.doubts.length > 0 || Object.keys(settling).length > 0;
  const lines = [
    `import { ${[...imports].sort().join(', ')} } from 'maptally';`,
    '',
    '// The profile found these columns:',
    ...profile.columns.slice(0, MOST_LISTED).map(({ name, type }) => `//   ${literal(name)}: ${type}`),
    '',
    ...(chosen.amount ? ["const Problems = defineCounters('Problems', ['MISSING', 'NOT_A_NUMBER']);", ''] : []),
    'export default defineJob({',
    `  input: ${formatCode(input)},${guessed ? ' // The options are guesses. Check them against the profile.' : ''}`,
    ...(plan.mask.length > 0 ? [`  mask: ${hidesAll ? "() => '***'" : literal(plan.mask)},`] : []),
    ...(leftOut > 0 ? [`  skip: ${leftOut}, // As many records as the profile could not read.`] : []),
    `  map(${chosen.key || chosen.amount ? '' : '_'}${record}, ctx) {`,
    ...mapLines(format, chosen).map((line) => `    ${line}`),
    '  },',
    `  reduce: { records: count()${chosen.amount ? ', least: min(), mean: mean(), greatest: max()' : ''} },`,
    '  output: jsonl(),',
    '});',
  ];
  return `${lines.join('\n')}\n`;
}

import { type ByCounter, emptyByCounter, entriesOf, setAt } from '../../../base/counters/by-counter.js';
import type { CounterName } from '../../../base/counters/counter-name.js';
import { isPlainObject } from '../../../base/data/values.js';
import type { CommonValue } from '../../../base/statistics/variety-sketch.js';
import { HIDDEN } from '../../../base/text/phrase.js';
import { lastingPath, withLastingPaths } from '../lasting-paths.js';
import { PASSED_OVER_NOUNS } from '../passed-over.js';
import type * as Model from '../report.js';
import { failureWithoutData, withoutKey } from '../without-data.js';
import type { Hider } from './hider.js';

// What each field of a report holds, and so how it is shown. A field that is not listed here counts as data: it loses
// its secrets and, under a mask, is hidden. So forgetting a field can hide too much, and never too little.

type Rule<T> = (value: T, hider: Hider) => T;
type Rules<T> = { [Field in keyof T]?: Rule<NonNullable<T[Field]>> };

function unlisted(value: unknown, hider: Hider): unknown {
  if (typeof value === 'string') return hider.data(value);
  if (typeof value === 'boolean' || value === undefined || value === null) return value;
  // A number can be data, and so can the names in an object.
  if (hider.masks) return undefined;
  if (Array.isArray(value)) return value.map((item) => unlisted(item, hider));
  if (typeof value !== 'object' || !isPlainObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [hider.data(name), unlisted(item, hider)]));
}

/** `own` names the fields that hold only counts, times, ids and words of ours. */
function fields<T extends object>(own: readonly NoInfer<keyof T>[], rules: NoInfer<Rules<T>> = {}): Rule<T> {
  const known = new Map(Object.entries(rules) as [string, Rule<unknown>][]);
  for (const name of own) known.set(name as string, (value) => value);
  return (object, hider) => {
    const shown: Record<string, unknown> = {};
    for (const [name, value] of Object.entries(object))
      if (value !== undefined) shown[name] = (known.get(name) ?? unlisted)(value, hider);
    return shown as T;
  };
}

const listOf =
  <T>(rule: Rule<T>): Rule<T[]> =>
  (list, hider) =>
    list.map((item) => rule(item, hider));

const byCounter =
  <T>(rule?: Rule<T>): Rule<ByCounter<T>> =>
  (table, hider) => {
    if (hider.isIdle && !(rule && hider.isStep)) return table;
    const shown = emptyByCounter<T>();
    for (const [counter, value] of entriesOf(table))
      setAt(shown, hider.counter(counter), rule ? rule(value, hider) : value);
    return shown;
  };

const named =
  <T extends CounterName>(own: (keyof T)[]): Rule<T> =>
  (value, hider) => ({ ...fields<T>(['group', 'name', ...own])(value, hider), ...hider.counter(value) });

const data: Rule<string> = (text, hider) => hider.data(text);
const path: Rule<string> = (text, hider) => hider.path(lastingPath(text));
const label: Rule<string> = (text, hider) => hider.label(text);
/** Words of ours, in which paths and the names of counters may stand. */
const sentence: Rule<string> = (text, hider) => hider.sentence(withLastingPaths(text));
const log: Rule<string> = (text, hider) => hider.log(text);
/** What is as safe as a mask can make it: a record that its task has masked, or a line of the job's code. */
const masked: Rule<string> = (text, hider) => hider.withoutSecrets(text);
/** These two are hidden even if the job's code has the same text. */
const key: Rule<string> = (text, hider) => (hider.hidesValues ? HIDDEN : hider.withoutSecrets(text));
const row: Rule<string> = (text, hider) => (hider.masks ? HIDDEN : hider.withoutSecrets(text));

const POSITION = ['line', 'offset', 'row', 'shortened'] as const;
const placeFields = fields<Model.Place>(POSITION, { file: path, record: masked, key });
const place: Rule<Model.Place> = (value, hider) => placeFields(hider.hidesValues ? withoutKey(value) : value, hider);
const samples = byCounter(listOf(place));

const failureFields = fields<Model.Failure>(['code', 'attempt', 'step'], {
  ...{ message: sentence, advice: sentence, place },
  source: fields(['line', 'column'], { file: label, text: masked }),
});
/** A reader knows only the input, which is private only under a mask. */
const hidesMessage = ({ code }: Model.Failure, hider: Hider): boolean =>
  hider.masks || (hider.hidesTexts && (hider.hidesValues || code !== 'UNREADABLE_RECORD'));
const failure: Rule<Model.Failure> = (value, hider) =>
  failureFields(
    hidesMessage(value, hider)
      ? { ...failureWithoutData(value), place: value.place }
      : { ...value, withoutData: undefined },
    hider,
  );

const hotKey = fields<Model.HotKey>(['records'], { key });
const TIMING = ['id', 'state', 'startedAt', 'finishedAt', 'progress'] as const;

const attempt = fields<Model.AttemptReport>(
  [
    ...TIMING,
    'host',
    'speculative',
    'reused',
    'doneBy',
    'lastReported',
    'countersLeftOut',
    'killedFor',
    'waitsForMap',
    'silentSince',
  ],
  { status: data, counters: byCounter(), error: failure, log, hotKey },
);

const task = fields<Model.TaskReport>(['id', 'phase', 'index', 'state', 'input', 'alreadyCounted', 'kept'], {
  split: listOf(fields(['start', 'end', 'last', 'fileBytes', 'unsplittable', 'version'], { file: path })),
  hotKey,
  attempts: listOf(attempt),
});

const check = fields<Model.CheckResult>(['step', 'passed'], {
  ...{ check: sentence, actual: sentence, limit: sentence, note: sentence },
  counters: listOf(named(['step'])),
  figures: listOf(named(['figure'])),
});

const inputFiles = listOf(
  fields<Model.InputFile>(['bytes', 'modifiedAt', 'checksum', 'alreadyCounted', 'namedBy', 'madeFrom'], {
    path,
    input: label,
  }),
);

const passedOver = fields<Model.PassedOver>(Object.keys(PASSED_OVER_NOUNS) as Model.PassedOverKind[], {
  // A mask cannot find its fields in a row that is no record.
  samples: listOf(fields([...POSITION, 'kind'], { file: path, record: row })),
});

const rejects = fields<Model.Quarantine>(['folder', 'records'], {
  files: listOf(
    fields(['name', 'linesBefore', 'splitLines', 'records', 'alreadyCounted'], {
      byCounter: byCounter(),
      emittingRecords: listOf(fields(['source', 'at', 'shortened'], { record: masked })),
    }),
  ),
  byCounter: byCounter(),
  hiddenPaths: (paths) => paths,
});

const sources = listOf(fields<Model.DataSource>(['step', 'output', 'isSideFile'], { as: path }));

// Its parameters are those of its own report, as that shows them.
const step = fields<Model.StepReport>([...TIMING, 'name', 'round', 'reused', 'tasks', 'params'], {
  ...{ sources, samples },
  counters: byCounter(),
  added: byCounter(),
});

const distributionFields = fields<Model.DistributionReport>(
  ['count', 'masked', 'sum', 'min', 'max', 'mean', 'p50', 'p90', 'p99', 'error', 'histogram'],
  { minAt: place, maxAt: place, outliersAt: listOf(place) },
);
/** Every figure can be one of the numbers: the least is, and so is the sum of one. */
const distribution: Rule<Model.DistributionReport> = (value, hider) => {
  const { count, masked, minAt, maxAt } = value;
  return distributionFields(hider.masks && masked ? { count, masked, minAt, maxAt } : value, hider);
};

const commonValue = (value: CommonValue['value'], hider: Hider): CommonValue['value'] => {
  if (Array.isArray(value)) return value.map((part) => commonValue(part, hider)) as CommonValue['value'];
  return typeof value === 'string' ? hider.withoutSecrets(value) : value;
};
const distinct: Rule<Model.DistinctReport> = ({ top, ...counts }, hider) => ({
  ...fields<typeof counts>(['count', 'exact', 'added', 'masked'])(counts, hider),
  top: top.map(({ value, count }) => ({
    value: hider.hidesValues && counts.masked ? HIDDEN : commonValue(value, hider),
    count,
  })),
});

export const reportRule: Rule<Model.Report> = fields<Model.Report>(
  [
    ...TIMING,
    ...([
      'final',
      'source',
      'user',
      'queue',
      'clusterJob',
      'uber',
      'workers',
      'ledgers',
      'intake',
      'nothingNew',
      'countsOnce',
      'rejectedBefore',
      'rejectedEarlier',
    ] as const),
    // These lead to other runs, and to the run's private folders.
    ...(['partOf', 'resumes', 'doneBy', 'privateFolder', 'kept'] as const),
  ],
  {
    ...{ name: label, output: path, inputs: inputFiles, sideFiles: inputFiles, published: sources },
    ...{ error: failure, samples, passedOver, rejects, log },
    job: fields(['codeHash', 'combines', 'skip', 'declaredGroups'], { file: label }),
    params: (params, hider) => hider.params(params),
    counters: byCounter(),
    added: byCounter(),
    update: fields(['follows', 'parts', 'keptBytes'], {
      ...{ changed: listOf(path), forgotten: listOf(path), readAgain: sentence },
    }),
    distributions: byCounter(distribution),
    distincts: byCounter(distinct),
    checks: listOf(check),
    findings: listOf(fields(['rule', 'severity'], { evidence: sentence, advice: sentence })),
    warnings: listOf(sentence),
    tasks: listOf(task),
    timeline: listOf(fields(['at'], { totals: byCounter() })),
    steps: listOf(step),
  },
);

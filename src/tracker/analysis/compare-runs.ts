import { emptyByCounter, entriesOf, getAt, setAt } from '../../base/counters/by-counter.js';
import type { CounterName } from '../../base/counters/counter-name.js';
import { type CounterColumns, type CounterTable, sortedTable } from '../../base/counters/counter-table.js';
import { addIntegers, type Integer } from '../../base/counters/integer.js';
import type { Params } from '../../base/settings/settings.js';
import { type Figure, figureSubject, figuresOf } from '../report/figures.js';
import { lastingPath } from '../report/lasting-paths.js';
import type { Profile } from '../report/profile.js';
import { type InputFile, judgedChecks, type Report, type RunStatus } from '../report/report.js';
import { stepLabel } from '../report/steps.js';
import type { Trust } from '../report/trust.js';
import { standingOf } from '../report/trust.js';
import { compareProfiles, type ProfileChange } from './compare-profiles.js';

/** A side is absent where that run does not have the thing. */
export interface Change<T> {
  name: string;
  before?: T | undefined;
  after?: T | undefined;
}

export interface CounterChange extends CounterName, Omit<Change<Integer>, 'name'> {
  difference?: Integer | undefined;
}

/** What differs between two runs. Code, settings and inputs are absent if a run does not record them. */
export interface Comparison {
  before: string;
  after: string;
  states: [before: RunStatus, after: RunStatus];
  trusts: [before: Trust, after: Trust];
  /** Those that were added or removed, or whose verdict differs. */
  checks: Change<'passed' | 'failed'>[];
  codeChanged?: boolean | undefined;
  settings?: Change<string>[] | undefined;
  inputs?: Change<InputFile>[] | undefined;
  /** Whether a run has passed over files, so that its input may have one that it has not read. */
  passesOver: [before: boolean, after: boolean];
  /** Only those that moved, in print order. */
  counters: CounterChange[];
  /** Those of distributions and distinct counts that moved, by what a check would call them. */
  figures: Change<Figure>[];
  /** Of two profiles: what those counters and figures say of the data. */
  profile?: ProfileChange[] | undefined;
}

function changes<T>(
  before: Map<string, T> | undefined,
  after: Map<string, T> | undefined,
  textOf: (value: T) => string = JSON.stringify,
): Change<T>[] | undefined {
  if (!before || !after) return undefined;
  return [...new Set([...before.keys(), ...after.keys()])]
    .map((name) => ({ name, before: before.get(name), after: after.get(name) }))
    .filter(({ before, after }) => before === undefined || after === undefined || textOf(before) !== textOf(after));
}

function counterChanges(before: CounterTable, after: CounterTable): CounterChange[] {
  const either = emptyByCounter<CounterColumns>();
  for (const [counter, columns] of [...entriesOf(before), ...entriesOf(after)]) setAt(either, counter, columns);
  return [...entriesOf(sortedTable(either))].flatMap(([counter]) => {
    const [a, b] = [getAt(before, counter)?.total, getAt(after, counter)?.total];
    const difference = a === undefined || b === undefined ? undefined : addIntegers(b, -a);
    return a === b ? [] : [{ ...counter, before: a, after: b, difference }];
  });
}

function figureChanges(...runs: [Report, Report]): Change<Figure>[] {
  const [before, after] = runs.map(
    (run) => new Map(Array.from(figuresOf(run), (each) => [`${each.figure}(${figureSubject(each)})`, each])),
  );
  // What a mask hides in one run is not absent from it, and is not known to have moved.
  const isHidden = (figure: Figure | undefined, { distributions = {} }: Report): boolean =>
    figure !== undefined && figure.figure !== 'distinct' && getAt(distributions, figure)?.masked === true;
  return changes(before, after, ({ value }) => String(value))!.filter((change) =>
    change.before ? change.after || !isHidden(change.before, runs[1]) : !isHidden(change.after, runs[0]),
  );
}

/** A profile's code is ours. What it is made from are these. */
function settingsOfProfile({ input, columns }: Profile): Params {
  const masked = columns.flatMap(({ name, masked }) => (masked ? name : [])).join(', ');
  return { 'read as': input, ...(masked && { '--mask': masked }) };
}

const settingsIn = (settings: Params | undefined): Map<string, string> | undefined =>
  settings && new Map(Object.entries(settings));

/** Of the steps that both have run, without what they have merely been handed down from the pipeline. */
function stepSettingChanges(before: Report, after: Report): Change<string>[] {
  const earlier = new Map(before.steps?.map((step) => [stepLabel(step), step.params]));
  return (after.steps ?? []).flatMap((step) =>
    (changes(settingsIn(earlier.get(stepLabel(step))), settingsIn(step.params)) ?? [])
      .filter((own) => own.before !== before.params?.[own.name] || own.after !== after.params?.[own.name])
      .map((own) => ({ ...own, name: `${own.name} in ${stepLabel(step)}` })),
  );
}

function settingChanges(before: Report, after: Report): Comparison['settings'] {
  const [was, is] = [before, after].map(({ params, job, profile }) =>
    settingsIn(
      params && {
        ...params,
        ...(job?.skip && { '--skip': job.skip }),
        ...(before.profile && after.profile && settingsOfProfile(profile!)),
      },
    ),
  );
  return changes(was, is)?.concat(stepSettingChanges(before, after));
}

const passesOver = ({ intake, nothingNew }: Report): boolean =>
  Boolean(intake ? (intake.files.known ?? intake.files.empty) : nothingNew);

function verdictsOf(report: Report): Map<string, 'passed' | 'failed'> {
  return new Map(judgedChecks(report).map(({ check, passed }) => [check, passed ? 'passed' : 'failed']));
}

/** By path, with all the names that the job had for each. */
function filesOf({ inputs, sideFiles = [] }: Report, other: Report): Map<string, InputFile> | undefined {
  // The first release did not record the names of side files.
  const hasNames = [...sideFiles, ...(other.sideFiles ?? [])].every(({ input }) => input !== undefined);
  const files = new Map<string, InputFile>();
  for (const file of [
    ...(inputs ?? []),
    ...sideFiles.map((side) => (hasNames ? side : { ...side, input: undefined })),
  ]) {
    // Version 0.2 stored the temporary paths between steps, and no file that only a step named.
    if (file.namedBy && lacksFilesOfSteps(other)) continue;
    const path = lastingPath(file.path);
    const names = [files.get(path)?.input, file.input].filter(Boolean).sort();
    files.set(path, { ...file, path, input: names.join(', ') || undefined });
  }
  return inputs && files;
}

const lacksFilesOfSteps = ({ steps, countsOnce }: Report): boolean => steps !== undefined && !countsOnce;

/** What a step has written is new in every run, so its time says nothing. */
export const versionOfFile = ({ input, bytes, madeFrom, modifiedAt }: InputFile): string =>
  JSON.stringify([input, bytes, madeFrom ?? modifiedAt]);

function inputChanges(before: Report, after: Report): Comparison['inputs'] {
  const both = [filesOf(before, after), filesOf(after, before)] as const;
  // A file that was only touched has another time, and the same checksum.
  const known = changes(...both, (file) =>
    both.every((files) => files!.get(file.path)?.checksum) ? `${file.input} ${file.checksum}` : versionOfFile(file),
  );
  return known?.length === 0 && [before, after].some(lacksFilesOfSteps) ? undefined : known;
}

export function compareRuns(before: Report, after: Report): Comparison {
  return {
    before: before.id,
    after: after.id,
    states: [before.state, after.state],
    trusts: [standingOf(before).trust, standingOf(after).trust],
    checks: changes(verdictsOf(before), verdictsOf(after))!,
    codeChanged:
      before.job && after.job && before.job.codeHash !== after.job.codeHash && !(before.profile && after.profile),
    settings: settingChanges(before, after),
    inputs: inputChanges(before, after),
    passesOver: [passesOver(before), passesOver(after)],
    counters: counterChanges(before.counters, after.counters),
    figures: figureChanges(before, after),
    profile: compareProfiles(before, after),
  };
}

import { createHash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { ReportFilter } from './report-filter.js';
import { RejectNames, withNamesAsked } from './stand-ins.js';

const digest = (text) => `***${createHash('sha256').update(text).digest('hex').slice(0, 12)}`;
const isInCode = (text) => ['Seen', 'Country', 'late'].includes(text);
const masking = () =>
  new ReportFilter({ params: {}, hidesField: (name) => name === 'email', isInCode, isOwnName: isInCode }, digest);
const keeping = (params) => new ReportFilter({ params, isInCode, isOwnName: isInCode }, digest);
const total = { map: 1, reduce: 0, total: 1 };
const report = (fields) => ({
  ...{ id: 'job_1_0001', name: 'load', state: 'FAILED', final: false, source: 'local' },
  ...{ counters: {}, samples: {}, checks: [], findings: [], warnings: [], ...fields },
});

describe('a field that nobody has listed', () => {
  const news = { text: 'of hunter2', word: 'late', number: 4000, flag: true, list: ['hunter2'], map: { hunter2: 1 } };
  const later = report({ ...news, tasks: [{ id: 't', attempts: [{ id: 'a', ...news }] }] });

  test('is hidden under a mask, at any depth', () => {
    const shown = { text: '***', word: 'late', flag: true };
    expect(masking().shown(later)).toEqual(
      report({ ...shown, tasks: [{ id: 't', attempts: [{ id: 'a', ...shown }] }] }),
    );
  });

  test('loses its secrets', () => {
    const shown = { ...news, text: '***', list: ['***'], map: { '***': 1 } };
    expect(keeping({ token: 'hunter2' }).shown(later)).toMatchObject({ ...shown, tasks: [{ attempts: [shown] }] });
  });
});

test('a -D value that is a word of ours changes nothing that a program reads', () => {
  const whole = report({
    counters: { 'maptally.Ledger': { RECORDS_READ: total }, Seen: { late: total } },
    rejects: { folder: '/home/local/rejects', files: [], records: 0, byCounter: {} },
  });
  const params = { a: 'FAILED', b: 'local', c: 'READ', d: 'load', e: 'late', f: 'counters' };
  expect(keeping(params).shown(whole)).toEqual(whole);
});

test('under a mask, a computed name is shown only if its samples show it anyway', () => {
  const samples = [{ file: 'in', record: '***,DE,ann' }];
  const { counters, checks } = masking().shown(
    report({
      counters: { Country: { DE: total }, Seen: { 'ann@a.org': total, an: total } },
      samples: { Country: { DE: samples }, Seen: { 'ann@a.org': samples, an: samples } },
      checks: [{ check: 'x > 0', passed: false, actual: 'none', note: 'Did you mean Seen."ann@a.org"?' }],
    }),
  );
  expect({ counters, note: checks[0].note }).toEqual({
    counters: { Country: { DE: total }, Seen: { [digest('ann@a.org')]: total, [digest('an')]: total } },
    note: `Did you mean Seen."${digest('ann@a.org')}"?`,
  });
  expect(withNamesAsked(counters, ['ann@a.org'], digest).Seen).toEqual({ 'ann@a.org': total, [digest('an')]: total });
});

test('an undeclared value stays where the job spells it out, and is hidden with a hint where it does not', () => {
  const shownWith = (shop) => {
    const privacy = { params: { shop }, undeclared: ['shop'], isInCode, isOwnName: isInCode };
    const checks = [{ check: `Seen.${shop} > 0`, passed: true, actual: '1' }];
    const shown = new ReportFilter(privacy, digest).shown(report({ finishedAt: 1, checks }));
    return { check: shown.checks[0].check, warnings: shown.warnings };
  };
  expect({ own: shownWith('late'), other: shownWith('north') }).toEqual({
    own: { check: 'Seen.late > 0', warnings: [] },
    other: { check: 'Seen.*** > 0', warnings: [expect.stringContaining('-D shop')] },
  });
});

test('a check is not taken for a path', () => {
  const checks = ['A / B <= 5%', 'A/B==1', 'A/B>=1'].map((check) => ({ check, passed: true, actual: '1' }));
  const filter = new ReportFilter({ params: {}, hidesField: () => true, isInCode }, digest);
  expect(filter.shown(report({ checks })).checks).toEqual(checks);
});

test('a job that does not load may mask any folder', () => {
  const error = { code: 'USAGE', message: 'The input "email=ann/a" does not exist.' };
  expect(new ReportFilter({ params: {} }, digest).shown(report({ error })).error.message).toBe(
    `The input "email=${digest('ann')}/a" does not exist.`,
  );
});

describe('a path', () => {
  const path = '/in/day=1/email=Ann Lee/a.csv';
  const hidden = `/in/day=1/email=${digest('Ann Lee')}/a.csv`;
  const whole = report({
    inputs: [{ path }, { path: '/in/b.csv' }],
    error: { code: 'INPUT_CHANGED', message: `${path} has changed, and so has /in/email=Bo/b.csv.` },
    rejects: { folder: '/r', files: [], records: 1, byCounter: {} },
  });

  test('loses the values of masked fields, in a sentence too, and only once', () => {
    const shown = masking().shown(whole);
    expect(shown).toMatchObject({
      inputs: [{ path: hidden }, { path: '/in/b.csv' }],
      error: { message: `${hidden} has changed, and so has /in/email=${digest('Bo')}/b.csv.` },
    });
    expect(masking().shown(shown)).toEqual(shown);
  });

  test("in a file of rejects is shown as in the report or, without the history's key, not at all", () => {
    const { rejects } = masking().shown(whole);
    const shownBy = (names) => ({ hidden: names.path(path), plain: names.path('/in/b.csv') });
    expect(shownBy(new RejectNames(rejects, digest))).toEqual({ hidden, plain: '/in/b.csv' });
    expect(shownBy(new RejectNames(rejects, (text) => digest(`other ${text}`)))).toEqual({
      hidden: '***',
      plain: '***',
    });
  });
});

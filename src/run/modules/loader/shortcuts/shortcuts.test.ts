import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { INSTANT_METHODS } from '../../../code/rewrites/rules.js';
import { SHORTCUTS } from './shortcuts.js';

const { split, replaceAll, wholeNumber, parseDate, newDate, newInstant } = SHORTCUTS;
const sample = (values, numRuns) => fc.sample(values, { seed: 26, numRuns });
const textOf = (...parts) => fc.string({ unit: fc.constantFrom(...parts), maxLength: 18, size: 'max' });

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

test('texts are split and replaced as by the built-ins', () => {
  const sought = fc.constantFrom(',', ',,', 'a,', '😀', '\ud83d', 'Ж');
  for (const [text, part] of sample(fc.tuple(textOf(',', ',', 'a', '😀', 'Ж', '$&'), sought), 1500))
    expect({ text, part, pieces: split(text, part), replaced: replaceAll(text, part, ',-') }).toEqual({
      ...{ text, part, pieces: text.split(part) },
      replaced: text.replaceAll(part, ',-'),
    });
});

test('digits are read as by the built-ins', () => {
  const texts = sample(fc.oneof(textOf(...'0123456789'), textOf(...'0019 -.ex/:٣')), 3000);
  const read = texts.filter((text) => wholeNumber(text, Number) !== undefined);
  expect(read.length).toBeGreaterThan(1000);
  for (const builtIn of [Number, Number.parseInt])
    expect(read.filter((text) => !Object.is(wholeNumber(text, builtIn), builtIn(text)))).toEqual([]);
});

const digits = (max, length) => fc.integer({ min: 0, max }).map((number) => String(number).padStart(length, '0'));
const joined = (...parts) =>
  fc.tuple(...parts.map((part) => (typeof part === 'string' ? fc.constant(part) : part))).map((all) => all.join(''));
const maybe = (part) => fc.option(part, { nil: '' });
const year = fc.oneof(digits(9999, 4), fc.constantFrom('0000', '0001', '1900', '1970', '2000', '2024', '9999'));
const clock = joined(digits(25, 2), ':', digits(61, 2));
const seconds = joined(':', digits(61, 2), maybe(joined('.', textOf(...'00123456789'))));
const zone = fc.oneof(fc.constant('Z'), joined(fc.constantFrom('+', '-'), clock));
const iso = joined(
  year,
  '-',
  digits(13, 2),
  '-',
  digits(32, 2),
  maybe(joined('T', clock, maybe(seconds), maybe(zone))),
);
const damaged = fc
  .tuple(iso, fc.nat(30), fc.constantFrom(...' -+:./0TZz٣', ''), fc.nat(1))
  .map(([text, at, put, cut]) => text.slice(0, at) + put + text.slice(at + cut));
const DATES = sample(fc.oneof(iso, damaged), 12_000);
const readingsOf = (date) => Array.from(INSTANT_METHODS, (method) => date[method]());
const differs = (given) => {
  const [instant, date] = [newInstant(given, Date), new Date(given)];
  return instant && !readingsOf(instant).every((reading, at) => Object.is(reading, readingsOf(date)[at]));
};

test.each(['UTC', 'America/St_Johns', 'Asia/Kathmandu'])('dates are read as by the built-ins, in %s', (name) => {
  vi.stubEnv('TZ', name);
  expect(new Date(0).getTimezoneOffset() === 0).toBe(name === 'UTC');
  const read = DATES.filter((text) => parseDate(text, Date) !== undefined);
  expect(read.length).toBeGreaterThan(2000);
  expect(read.filter((text) => !Object.is(parseDate(text, Date), Date.parse(text)))).toEqual([]);
  expect(read.filter((text) => +newDate(text, Date) !== Date.parse(text) || differs(text))).toEqual([]);
});

test('the stand-in for a date is right on each side of a new year, and for odd numbers', () => {
  const newYears = Array.from({ length: 10_001 }, (_, number) => new Date(0).setUTCFullYear(number));
  const times = [...newYears.flatMap((time) => [time - 1, time]), -0, -0.5, 1.9, Number.NaN, 9e15, -Infinity];
  const isWrong = (time) =>
    (newInstant(time, Date) ?? new Date(time)).getUTCFullYear() !== new Date(time).getUTCFullYear();
  expect([...times.slice(0, -6).filter(isWrong), ...times.slice(-400).filter(differs)]).toEqual([]);
});

test('a built-in that has been replaced is left to do its work', () => {
  const day = '2024-02-29';
  const given = { date: newDate(day, class extends Date {}), number: wholeNumber('1', () => 2) };
  for (const method of INSTANT_METHODS) {
    const spy = vi.spyOn(Date.prototype, method);
    given[method] = newInstant(day, Date);
    spy.mockRestore();
  }
  vi.spyOn(Date, 'parse');
  vi.spyOn(String.prototype, 'split');
  vi.spyOn(String.prototype, 'replaceAll');
  Object.assign(given, { time: parseDate(day, Date), pieces: split(day, '-'), text: replaceAll(day, '-', '') });
  vi.restoreAllMocks();
  expect(given).toEqual({});
});

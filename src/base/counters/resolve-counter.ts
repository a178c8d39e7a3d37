import { MaptallyError } from '../errors/maptally-error.js';
import { didYouMean } from '../errors/nearest.js';
import { quote } from '../text/printable.js';
import { BUILT_IN_GROUPS, builtInGroupNamed, builtInNames, counterDisplayName, GROUP } from './built-in.js';
import type { ByCounter } from './by-counter.js';
import { type CounterName, counterLabel } from './counter-name.js';

/** A counter as a user names it. Without a group, the name must be unique. */
export interface CounterQuery {
  group?: string | undefined;
  name: string;
}

type Known = ByCounter<unknown>;

const lastPart = (group: string): string => group.slice(group.lastIndexOf('.') + 1);

function groupsOf(known: Known): string[] {
  return [...new Set([...Object.keys(known), ...BUILT_IN_GROUPS.map(({ name }) => name)])];
}

function namesOf(known: Known, group: string): string[] {
  const builtIn = builtInGroupNamed(group);
  const present = Object.hasOwn(known, group) ? Object.keys(known[group]!) : [];
  return builtIn ? [...new Set([...present, ...builtInNames(builtIn)])] : present;
}

/** The internal name of a group given by its internal, legacy, display or short name, such as `TaskCounter`. */
export function resolveGroup(known: Known, asked: string): string | undefined {
  if (Object.hasOwn(known, asked)) return asked;
  const builtIn =
    builtInGroupNamed(asked) ??
    BUILT_IN_GROUPS.find(({ name, displayName }) => displayName.trim() === asked.trim() || lastPart(name) === asked);
  return builtIn?.name;
}

function resolveName(known: Known, group: string, asked: string): string | undefined {
  if (Object.hasOwn(known, group) && Object.hasOwn(known[group]!, asked)) return asked;
  if (!builtInGroupNamed(group)) return undefined;
  return namesOf(known, group).find(
    (name) => name === asked || counterDisplayName(group, name).trim() === asked.trim(),
  );
}

/** Hadoop 0.20 counted a map's input bytes with the framework's counters. An import stores them under today's name. */
function renamedCounter(known: Known, { group, name }: CounterQuery): CounterName | undefined {
  if (name !== 'MAP_INPUT_BYTES' && name.trim() !== 'Map input bytes') return undefined;
  if (group !== undefined && resolveGroup(known, group) !== GROUP.task) return undefined;
  // Hadoop 1.x has both, with different values.
  return namesOf(known, GROUP.task).includes('MAP_INPUT_BYTES')
    ? { group: GROUP.task, name: 'MAP_INPUT_BYTES' }
    : { group: GROUP.fileInput, name: 'BYTES_READ' };
}

/** The counter among `known` and the built-in ones that the query means, if any. Throws if it means several. */
export function matchCounter(known: Known, query: CounterQuery): CounterName | undefined {
  const groups = query.group === undefined ? groupsOf(known) : [resolveGroup(known, query.group)];
  const matches = groups.flatMap((group) => {
    const name = group === undefined ? undefined : resolveName(known, group, query.name);
    return group === undefined || name === undefined ? [] : [{ group, name }];
  });
  if (matches.length <= 1) return matches[0] ?? renamedCounter(known, query);
  throw new MaptallyError('UNKNOWN_COUNTER', `Several groups have a counter named ${quote(query.name)}.`, {
    advice: `Name the group, as in ${matches.slice(0, 3).map(counterLabel).join(' or ')}.`,
  });
}

export function unknownCounter(known: Known, query: CounterQuery): MaptallyError {
  const group = query.group === undefined ? undefined : resolveGroup(known, query.group);
  if (query.group !== undefined && group === undefined) {
    const aliases = BUILT_IN_GROUPS.flatMap(({ name, displayName, legacyNames }) => [
      lastPart(name),
      displayName.trim(),
      ...legacyNames,
    ]);
    return new MaptallyError('UNKNOWN_COUNTER', `There is no counter group ${quote(query.group)}.`, {
      advice: didYouMean(query.group, [...groupsOf(known), ...aliases]),
    });
  }
  const candidates = (group === undefined ? groupsOf(known) : [group]).flatMap((group) =>
    namesOf(known, group).flatMap((name) => [name, counterDisplayName(group, name).trim()]),
  );
  const where = query.group === undefined ? '' : ` in the group ${quote(query.group)}`;
  return new MaptallyError('UNKNOWN_COUNTER', `There is no counter ${quote(query.name)}${where}.`, {
    advice: didYouMean(query.name, candidates),
  });
}

export function resolveCounter(known: Known, query: CounterQuery): CounterName {
  const counter = matchCounter(known, query);
  if (counter) return counter;
  throw unknownCounter(known, query);
}

function unquoted(text: string): string {
  try {
    return text.startsWith('"') ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}

/** What `Group.NAME` or a bare name can mean. Any dot may be the one between them, so quotes are optional. */
export function queriesFor(text: string): CounterQuery[] {
  const atDots = [...text.matchAll(/\./g)].map(({ index }) => ({
    group: unquoted(text.slice(0, index)),
    name: unquoted(text.slice(index + 1)),
  }));
  return [...atDots.reverse(), { name: unquoted(text) }];
}

export function queryFor(known: Known, text: string): CounterQuery {
  const queries = queriesFor(text);
  return queries.find((query) => matchCounter(known, query)) ?? queries[0]!;
}

export const counterNamed = (known: Known, text: string): CounterName => resolveCounter(known, queryFor(known, text));

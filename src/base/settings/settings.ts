import { tmpdir } from 'node:os';
import { resolve } from 'node:path';
import { usageError } from '../errors/maptally-error.js';
import { didYouMean } from '../errors/nearest.js';
import { quote } from '../text/printable.js';
import { LIMITS } from './limits.js';

interface Kind<T> {
  expected: string;
  parse(text: string): T | undefined;
}

function numeric(noun: string, pattern: RegExp, [least, most]: [number, number]): Kind<number> {
  return {
    expected: most === Number.POSITIVE_INFINITY ? `${noun}, at least ${least}` : `${noun} from ${least} to ${most}`,
    parse: (text) => (pattern.test(text) && Number(text) >= least && Number(text) <= most ? Number(text) : undefined),
  };
}

const whole = (least: number, most = Number.POSITIVE_INFINITY): Kind<number> =>
  numeric('a whole number', /^\d+$/, [least, most]);
const decimal = (least: number, most: number): Kind<number> => numeric('a number', /^\d*\.?\d+$/, [least, most]);
const flag: Kind<boolean> = {
  expected: 'true or false',
  parse: (text) => (/^(true|false)$/i.test(text) ? text.toLowerCase() === 'true' : undefined),
};
const folder: Kind<string> = { expected: 'a folder', parse: (text) => (text ? resolve(text) : undefined) };

const setting = <T, D>(property: string, kind: Kind<T>, fallback: D) => ({ property, kind, fallback });

const MIB = 2 ** 20;

/** Every setting that the engine reads, under Hadoop's name if it has one. */
export const SETTINGS = {
  reducers: setting('mapreduce.job.reduces', whole(0, LIMITS.reducers), undefined),
  name: setting('mapreduce.job.name', { expected: 'a name', parse: (text) => text || undefined }, undefined),
  splitMinBytes: setting('mapreduce.input.fileinputformat.split.minsize', whole(0), 1),
  splitMaxBytes: setting('mapreduce.input.fileinputformat.split.maxsize', whole(1), 32 * MIB),
  sortMegabytes: setting('mapreduce.task.io.sort.mb', decimal(0.0001, 2047), 100),
  spillShare: setting('mapreduce.map.sort.spill.percent', decimal(0.0001, 1), 0.8),
  mergeWidth: setting('mapreduce.task.io.sort.factor', whole(2, 1000), 200),
  combineMinSpills: setting('mapreduce.map.combine.minspills', whole(0), 3),
  rangeMinBytes: setting('maptally.reduce.range.minbytes', whole(1), 4 * MIB),
  mapAttempts: setting('mapreduce.map.maxattempts', whole(1), 4),
  reduceAttempts: setting('mapreduce.reduce.maxattempts', whole(1), 4),
  timeoutMs: setting('mapreduce.task.timeout', whole(0), 600_000),
  speculateMaps: setting('mapreduce.map.speculative', flag, false),
  speculateReduces: setting('mapreduce.reduce.speculative', flag, false),
  mapHeapMegabytes: setting('mapreduce.map.memory.mb', whole(16), undefined),
  reduceHeapMegabytes: setting('mapreduce.reduce.memory.mb', whole(16), undefined),
  uber: setting('mapreduce.job.ubertask.enable', flag, true),
  uberMaxMaps: setting('mapreduce.job.ubertask.maxmaps', whole(0), 9),
  uberMaxReduces: setting('mapreduce.job.ubertask.maxreduces', whole(0), 1),
  uberMaxBytes: setting('mapreduce.job.ubertask.maxbytes', whole(0), 8 * MIB),
  localFolder: setting('mapreduce.cluster.local.dir', folder, tmpdir()),
  optimize: setting('maptally.optimize', flag, true),
  allowsEncrypted: setting('maptally.encrypted.allow', flag, false),
  compressOutput: setting('mapreduce.output.fileoutputformat.compress', flag, false),
};

type Table = typeof SETTINGS;
export type Settings = {
  readonly [Name in keyof Table]: NonNullable<ReturnType<Table[Name]['kind']['parse']>> | Table[Name]['fallback'];
};

/** The `-D` values of a run: the engine's settings and the job's own parameters. */
export type Params = Readonly<Record<string, string>>;

export function readSettings(params: Params): Settings {
  const entries = Object.entries(SETTINGS).map(([name, { property, kind, fallback }]) => {
    const text = params[property];
    if (text === undefined) return [name, fallback];
    const value = kind.parse(text.trim());
    if (value === undefined) throw usageError(`${property} must be ${kind.expected}, not ${quote(text)}.`);
    return [name, value];
  });
  return Object.fromEntries(entries) as Settings;
}

/** One warning for each name that looks like a setting and has no effect. */
export function unusedSettingWarnings(params: Params, alsoUsed: readonly string[] = []): string[] {
  const known = [...Object.values(SETTINGS).map(({ property }) => property), ...alsoUsed];
  return Object.keys(params)
    .filter((name) => /^mapred(uce)?\./.test(name) && !known.includes(name))
    .map((name) => `The engine does not use the setting ${quote(name)}. ${didYouMean(name, known)}`);
}

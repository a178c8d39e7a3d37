import type { Phase } from '../../../base/counters/counter-table.js';
import { usageError } from '../../../base/errors/maptally-error.js';
import { type Params, readSettings, SETTINGS } from '../../../base/settings/settings.js';
import type { StepPlan } from '../engine.js';

/** The engine's own settings. Like Hadoop's, they can stand in mapred-site.xml. */
export const OWN = {
  nodePath: 'maptally.node.path',
  nodeArchive: 'maptally.node.archive',
  folder: 'maptally.cluster.folder',
} as const;

const PHASES: readonly Phase[] = ['map', 'reduce'];
const MASTER_MEGABYTES = 'yarn.app.mapreduce.am.resource.mb';
export const ENCRYPTED_SPILLS = 'mapreduce.job.encrypted-intermediate-data';
/** Stands in for the options of a phase that has none. */
const CHILD_OPTIONS = 'mapred.child.java.opts';
const REPORT_INTERVAL = 'mapreduce.task.progress-report.interval';

export const READ_FROM_SITE: readonly string[] = [
  ...['mapreduce.framework.name', 'mapreduce.job.queuename', MASTER_MEGABYTES, REPORT_INTERVAL, CHILD_OPTIONS],
  ...[SETTINGS.timeoutMs.property, SETTINGS.uber.property, ENCRYPTED_SPILLS, ...Object.values(OWN)],
  ...PHASES.flatMap((phase) => ['memory.mb', 'java.opts', 'maxattempts'].map((name) => `mapreduce.${phase}.${name}`)),
];

const HADOOP_NAME = /^(mapreduce|mapred|yarn|hadoop|dfs|fs|io|ipc|net|ha|ssl|maptally)\./;
/** These tune the work that Node.js does, and some of their values would be wrong for Hadoop. */
const KEPT_FROM_HADOOP = [
  ...[SETTINGS.sortMegabytes, SETTINGS.spillShare, SETTINGS.mergeWidth],
  ...[SETTINGS.localFolder, SETTINGS.compressOutput],
].map(({ property }) => property);

/** A job's own parameters stay out of Hadoop's configuration, which its web pages show. */
export const passedThrough = (params: Params): Params =>
  Object.fromEntries(
    Object.entries(params).filter(([name]) => HADOOP_NAME.test(name) && !KEPT_FROM_HADOOP.includes(name)),
  );

/** What the JVM and Node.js need beside their heaps and the sort buffer. */
const OVERHEAD_MEGABYTES = 400;
const LEAST_HEAP_MEGABYTES = 64;
/** With the default sort buffer, a container of 1,536 MB. */
const DEFAULT_MEGABYTES_BESIDE_SORT = 1436;
/** Hadoop's own timeout is only for a JVM that hangs, and must allow for one that starts slowly. */
const LEAST_HADOOP_TIMEOUT_MS = 120_000;
/** Finding a record that crashes Node.js takes up to three attempts. */
const ATTEMPTS_PER_FATAL_RECORD = 3;
const MOST_FATAL_RECORDS_PER_TASK = 100;

// By default YARN kills a container whose processes reserve more than 2.1 times its size, used or not. Left alone, Java
// would reserve 1.2 GB for classes and code, and Node.js 10 GB for each WebAssembly memory.
const SMALL_JVM = ['-XX:CompressedClassSpaceSize=32m', '-XX:ReservedCodeCacheSize=32m'];
// The young heap keeps the size that it has in Node.js 20; later versions would let it grow with the node's memory. A
// container has one core by default, and each of V8's threads reserves 8 MB.
const SMALL_ADDRESS_SPACE = '--disable-wasm-trap-handler,--max-semi-space-size=16,--v8-pool-size=2';

interface Memory {
  container: number;
  javaHeap: number;
  nodeHeap: number;
}

/** Java only moves bytes, so it gets a quarter of the container where Hadoop would give it four fifths. */
function memoryOf(phase: Phase, { job: { params }, settings }: StepPlan, site: Params): Memory {
  const property = `mapreduce.${phase}.memory.mb`;
  const sortBuffer = phase === 'map' ? Math.ceil(settings.sortMegabytes) : 0;
  const roomy = DEFAULT_MEGABYTES_BESIDE_SORT + Math.max(sortBuffer, SETTINGS.sortMegabytes.fallback);
  const container = Number(params[property] ?? Math.max(Number(site[property]) || 0, roomy));
  const javaHeap = Math.floor(container / 4);
  const nodeHeap = container - javaHeap - sortBuffer - OVERHEAD_MEGABYTES;
  if (nodeHeap >= LEAST_HEAP_MEGABYTES) return { container, javaHeap, nodeHeap };
  const least = Math.ceil(((sortBuffer + OVERHEAD_MEGABYTES + LEAST_HEAP_MEGABYTES) * 4) / 3);
  throw usageError(
    `${property} is the size of a container, and ${container} MB leave no room for Node.js beside Java.`,
    `Give it at least ${least}.`,
  );
}

/** How often a task may fail and how long it may be silent, as the cluster and `-D` say. */
export function patienceOf(site: Params): { attempts: Record<Phase, number>; timeoutMs: number } {
  const names = [SETTINGS.mapAttempts, SETTINGS.reduceAttempts, SETTINGS.timeoutMs].map(({ property }) => property);
  const given = readSettings(Object.fromEntries(names.flatMap((name) => (site[name] ? [[name, site[name]]] : []))));
  return { attempts: { map: given.mapAttempts, reduce: given.reduceAttempts }, timeoutMs: given.timeoutMs };
}

/** The driver decides when a task has failed for good. Hadoop must only not give up sooner. */
function hadoopAttempts(phase: Phase, { job: { skip } }: StepPlan, site: Params): number {
  const fatalRecords = skip ? Math.min('count' in skip ? skip.count + 1 : Infinity, MOST_FATAL_RECORDS_PER_TASK) : 0;
  return patienceOf(site).attempts[phase] + ATTEMPTS_PER_FATAL_RECORD * fatalRecords;
}

const HEAP_SIZE = /(?<!\S)-(Xm[xsn]|XX:(Initial|Min|Max)HeapSize=|XX:(Max)?NewSize=)\S+/g;

/** The site's options stay, but not its sizes for the heap: a JVM does not start if -Xms exceeds -Xmx. */
export function javaOptions(
  phase: Phase,
  heapMegabytes: number,
  { site, params }: { site: Params; params: Params },
): string {
  const name = site[`mapreduce.${phase}.java.opts`] ? `mapreduce.${phase}.java.opts` : CHILD_OPTIONS;
  const given = site[name] ?? '';
  // Of a flag that is given twice the last counts, and the site's admin options come before all of these.
  const own = /-Xmx/.test(params[name] ?? '')
    ? ['-Xms8m', given]
    : [given.replace(HEAP_SIZE, '').trim(), `-Xms${Math.floor(heapMegabytes / 2)}m`, `-Xmx${heapMegabytes}m`];
  return [...SMALL_JVM, ...own].filter(Boolean).join(' ');
}

function phaseProperties(phase: Phase, plan: StepPlan, site: Params): Record<string, string | number> {
  const { container, javaHeap, nodeHeap } = memoryOf(phase, plan, site);
  return {
    [`mapreduce.${phase}.memory.mb`]: container,
    [`mapreduce.${phase}.java.opts`]: javaOptions(phase, javaHeap, { site, params: plan.job.params }),
    // Saves the JVM 192 MB of address space. It wins over MALLOC_ARENA_MAX, which the NodeManager sets.
    [`mapreduce.${phase}.env.GLIBC_TUNABLES`]: 'glibc.malloc.arena_max=1',
    [`mapreduce.${phase}.maxattempts`]: hadoopAttempts(phase, plan, site),
    [`mapreduce.${phase}.failures.maxpercent`]: 0,
    [`maptally.${phase}.node.flags`]: `--max-old-space-size=${nodeHeap},${SMALL_ADDRESS_SPACE}`,
  };
}

/** Dates, `localeCompare` and `toLocaleString` must mean on a node what they mean here. */
function localConventions(): Record<string, string> {
  const { TZ, LC_ALL, LC_MESSAGES, LANG } = process.env;
  return {
    'maptally.node.env.TZ': Intl.DateTimeFormat().resolvedOptions().timeZone ?? TZ ?? 'UTC',
    'maptally.node.env.LC_ALL': LC_ALL || LC_MESSAGES || LANG || 'C',
  };
}

/** What the engine sets, over the cluster's configuration and the properties that were passed through. */
export function jobProperties(plan: StepPlan, site: Params): Record<string, string | number> {
  const { timeoutMs } = patienceOf(site);
  const [map, reduce] = [memoryOf('map', plan, site), memoryOf('reduce', plan, site)];
  const mayBeUber = site[SETTINGS.uber.property]?.toLowerCase() === 'true' && !plan.job.params[MASTER_MEGABYTES];
  return {
    'mapreduce.job.name': plan.name,
    'mapreduce.job.reduces': plan.job.reducers,
    ...phaseProperties('map', plan, site),
    ...phaseProperties('reduce', plan, site),
    'mapreduce.task.io.sort.mb': Math.floor(Math.min(map.javaHeap / 4, 1024)),
    ...localConventions(),
    'maptally.task.timeout': timeoutMs,
    'mapreduce.task.timeout': timeoutMs && Math.max(timeoutMs, LEAST_HADOOP_TIMEOUT_MS),
    // Hadoop's default is a hundredth of the timeout, which makes live counters lag.
    [REPORT_INTERVAL]: site[REPORT_INTERVAL] || 2000,
    // Hadoop would kill a map that is running again when the last reducer ends, and leave that task with no winner.
    'mapreduce.job.finish-when-all-reducers-done': 'false',
    // The reports of tens of thousands of tasks come in one response.
    'ipc.maximum.response.length': 0,
    // The tasks of an uber job run in the master's container.
    ...(mayBeUber && {
      [MASTER_MEGABYTES]: Number(site[MASTER_MEGABYTES]) + Math.max(map.container, reduce.container),
    }),
  };
}

import { existsSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { fewAtATime } from '../../../base/files/few-at-a-time.js';
import { childOf, isUrl, originOf } from '../../../base/files/paths.js';
import { distrustOf, secretsIn } from '../../../base/settings/secrets.js';
import { encodeFrame } from '../../../hadoop/client/frame.js';
import type { PlannedTask } from '../../../tracker/report/events.js';
import { bytesOf, type ClusterJob } from '../../../tracker/report/report.js';
import { harmlessIn } from '../../attempt/masker.js';
import { tellingEndOf } from '../../files/copy-here.js';
import type { FileSystems } from '../../files/file-systems.js';
import { bypassesHadoop } from '../../files/file-systems.js';
import { factsFileOf } from '../../modules/program.js';
import type { StepPlan } from '../engine.js';
import { piecesReadBy } from '../plan-tasks.js';
import type { Cluster } from './cluster.js';
import { jobProperties, OWN, patienceOf } from './job-properties.js';
import { shippable, wholeReachOf } from './refusals.js';
import { type MapWork, MODULES_FOLDER, SHIPMENT_FILE, type Shipment } from './shipment.js';

// A run's work folder on the cluster:
//   input/  parts/  rejects/   copies of what is local
//   N/                         the Nth submission: job.zip, and the attempts' notes/, live/ and counters/

/** The build puts the code that containers run, with its packages, in this folder. */
const RUNTIME_FOLDER = fileURLToPath(new URL('./container', import.meta.url));

/** Where the things of a run are, for the cluster's nodes. */
export interface ClusterPlaces {
  /** The URL of the copy of each local input. */
  copies: Map<string, string>;
  nodeArchive: string;
  staging: string;
  rejects: string;
  environment: Shipment['environment'];
}

export interface Submission {
  cluster: Cluster;
  plan: StepPlan;
  places: ClusterPlaces;
  folder: string;
  firstAttempt: number;
  /** Where a split's first record starts, if an earlier submission has shown it. */
  firstRecordOf(task: PlannedTask): number | undefined;
}

const inputsOf = ({ tasks }: StepPlan): string[] => tasks.flatMap(piecesReadBy).map(({ file }) => file);

/** A join's reducers look up records in its files, even if no map of this run reads those. */
const filesReadIn = (plan: StepPlan): string[] => [
  ...inputsOf(plan),
  ...plan.job.sources.flatMap(({ file, isGone }) => (isGone ? [] : file)),
];

export async function storeLocation(plan: StepPlan, systems: FileSystems): Promise<Shipment['environment']> {
  const url = [plan.places.staging, ...filesReadIn(plan)].find(bypassesHadoop);
  const store = url ? await systems.of(url) : undefined;
  return store?.location?.() ?? {};
}

/** Copies up what is local, and makes the folders that attempts write to. */
export async function preparePlaces(
  cluster: Cluster,
  plan: StepPlan,
  signal: AbortSignal,
): Promise<Omit<ClusterPlaces, 'environment'>> {
  const { files, workFolder, site } = cluster;
  const inside = (name: string): string => childOf(workFolder, name);
  await Promise.all(['input', 'parts', 'rejects'].map((name) => files.makeFolder(inside(name))));
  if (isUrl(plan.places.rejects)) await files.makeTemporaryFolder(plan.places.rejects);

  const local = new Set(inputsOf(plan).filter((file) => !isUrl(file)));
  const copies = new Map([...local].map((file, index) => [file, inside(`input/${index}`)]));
  await fewAtATime(copies, async ([file, url]) => {
    signal.throwIfAborted();
    await files.upload(plan.job.copies[file] ?? file, url);
  });

  const archive = site[OWN.nodeArchive]!;
  // YARN tells how to unpack it by its extension.
  const copy = archive && !isUrl(archive) ? inside(`node${/(\.tar)?\.\w+$/.exec(archive)![0]}`) : undefined;
  if (copy) await files.upload(resolve(archive), copy);
  return {
    copies,
    nodeArchive: copy ?? (archive && (await files.qualify(archive))),
    staging: isUrl(plan.places.staging) ? plan.places.staging : inside('parts'),
    rejects: isUrl(plan.places.rejects) ? plan.places.rejects : inside('rejects'),
  };
}

/** The local files of the job's archive, by their names in it. */
function archiveEntries({ cluster, plan, places, folder, firstAttempt }: Submission): Record<string, string> {
  const program = shippable(plan.job.program);
  const sideFiles = Object.entries(plan.job.sideFiles).map(([name, path], index) => ({
    name,
    path,
    shipped: `files/${index}/${tellingEndOf(path)}`,
  }));
  const { files, links } = wholeReachOf(program);
  const shipment: Shipment = {
    jobId: plan.id,
    job: {
      ...plan.job,
      program: { ...program, bundle: 'job.js' },
      sideFiles: Object.fromEntries(sideFiles.map(({ name, shipped }) => [name, shipped])),
    },
    links: [...links],
    declared: plan.description.declared.map(({ group, name }) => ({ group, name })),
    distrust: distrustOf(
      plan.description.masks,
      secretsIn(plan.job.params, plan.job.declaredParams),
      harmlessIn(program),
    ),
    mostAttempts: patienceOf(cluster.site).attempts,
    firstAttempt,
    environment: places.environment,
    folders: { staging: places.staging, rejects: places.rejects, live: childOf(folder, 'live') },
  };
  const shipmentPath = join(plan.places.scratch, SHIPMENT_FILE);
  writeFileSync(shipmentPath, JSON.stringify(shipment));
  return {
    runtime: RUNTIME_FOLDER,
    'job.js': program.bundle,
    'job.js.map': `${program.bundle}.map`,
    ...(existsSync(factsFileOf(program)) && { 'job.js.facts': factsFileOf(program) }),
    [SHIPMENT_FILE]: shipmentPath,
    ...Object.fromEntries([...files].map((path) => [join(MODULES_FOLDER, path), path])),
    ...Object.fromEntries(sideFiles.map(({ shipped, path }) => [shipped, path])),
  };
}

/** For PlannedInput.java, which has Hadoop number the maps as `planTasks` does. */
function writeSplits({ plan, places: { copies }, firstRecordOf }: Submission): string {
  const frames = plan.tasks
    .filter(({ split }) => split)
    .map((task, rank) => {
      const [split, pieces] = [task.split!, piecesReadBy(task)];
      const own = pieces.flatMap(({ file }) => (copies.has(file) ? [[file, copies.get(file)]] : []));
      const assignment: MapWork = {
        rank,
        split: { split, input: task.input, firstSource: task.firstSource, kept: task.kept },
        firstRecord: firstRecordOf(task),
        copies: Object.fromEntries(own),
      };
      const { file, start, end } = pieces[0]!;
      const near = bypassesHadoop(file) ? '' : (copies.get(file) ?? file);
      return encodeFrame([JSON.stringify(assignment), bytesOf(pieces), near, start, end]);
    });
  const path = join(plan.places.scratch, 'splits');
  writeFileSync(path, Buffer.concat(frames));
  return path;
}

export async function submit(submission: Submission, signal: AbortSignal): Promise<ClusterJob> {
  const { cluster, plan, places, folder, firstRecordOf } = submission;
  const guessing = plan.tasks.some((task) => task.guessesStart && firstRecordOf(task) === undefined);
  const { client, files } = cluster;
  await Promise.all(['notes', 'live', 'counters'].map((name) => files.makeFolder(childOf(folder, name))));
  const archive = childOf(folder, 'job.zip');
  await files.pack(archive, archiveEntries(submission));
  await client.configure({
    ...jobProperties(plan, cluster.site),
    // A map that guessed wrong may fail on what it misread. The others must go on, to show that the guess was wrong.
    ...(guessing && { 'mapreduce.map.failures.maxpercent': 100 }),
    'maptally.submission.folder': folder,
    'maptally.splits.file': writeSplits(submission),
  });
  const used = [folder, places.staging, places.rejects, ...filesReadIn(plan)].filter(
    (url) => isUrl(url) && !bypassesHadoop(url),
  );
  const onePerSystem = new Map(used.map((url) => [originOf(url), url])).values();
  signal.throwIfAborted();
  const [id, trackingUrl] = await client.call('submit the job', 'submit', [
    archive,
    places.nodeArchive,
    ...onePerSystem,
  ]);
  return { id: String(id), trackingUrl: String(trackingUrl) };
}

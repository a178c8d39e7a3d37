import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, usageError } from '../../../base/errors/maptally-error.js';
import { fewAtATime } from '../../../base/files/few-at-a-time.js';
import { childOf, isUrl } from '../../../base/files/paths.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import type { RunEvent } from '../../../tracker/report/events.js';
import { rejectsFileName } from '../../../tracker/report/evidence.js';
import type { FileSystems } from '../../files/file-systems.js';
import { type ListedFile, listInputs } from '../../files/listing/list-inputs.js';
import type { OutputFile } from '../../files/publishing/output.js';
import type { Engine, StepPlan } from '../engine.js';
import type { Cluster } from './cluster.js';
import { ClusterStep } from './cluster-step.js';
import { followJob } from './follow-job.js';
import { jobProperties, OWN } from './job-properties.js';
import { refuseNodeArchive, reviewTiedFiles, shippable } from './refusals.js';
import type { ClusterPlaces } from './submit.js';
import { preparePlaces, storeLocation } from './submit.js';

interface Started {
  step: ClusterStep;
  warn(text: string): void;
  places?: ClusterPlaces;
}

/** The job's archive holds copies in place of links, so a task would read twice what is read once on this machine. */
async function refuseRepeatedSideFiles({ job }: StepPlan): Promise<void> {
  for (const path of Object.values(job.sideFiles)) {
    const [alias] = (await listInputs([path])).aliases;
    if (!alias) continue;
    throw usageError(
      phrase`A side folder cannot go to the cluster, since ${plain(alias.first)} and ${plain(alias.second)} are one ${plain(alias.kind)}.`,
      phrase`Remove the symbolic link.`,
    );
  }
}

/** Runs a job as a MapReduce job on YARN. */
export class HadoopEngine implements Engine {
  readonly #abort = new AbortController();
  #started: Started | undefined;
  #stopped: Promise<void> | undefined;
  #rejectsKept: Promise<void> | undefined;

  constructor(
    private readonly cluster: Cluster,
    private readonly systems: FileSystems,
  ) {}

  async admit(files: readonly ListedFile[]): Promise<void> {
    const secret = this.cluster.encrypted ? undefined : files.find(({ encrypted }) => encrypted);
    if (!secret) return this.cluster.client.rideOutOutages();
    throw usageError(
      phrase`${plain(secret.path)} is encrypted, and its records would be kept as samples and rejects in a folder that is not.`,
      phrase`Give -D ${plain(OWN.folder)}=hdfs:///ZONE/FOLDER, with a folder that you can write in an encryption zone.`,
    );
  }

  review(plan: StepPlan): string[] {
    const { site } = this.cluster;
    // It refuses containers that are too small.
    jobProperties(plan, site);
    if (site[OWN.nodeArchive]) refuseNodeArchive(site[OWN.nodeArchive]!);
    return reviewTiedFiles(shippable(plan.job.program));
  }

  async run(plan: StepPlan, tell: (event: RunEvent) => void): Promise<OutputFile[]> {
    const { signal } = this.#abort;
    signal.throwIfAborted();
    if (plan.tasks.length === 0) {
      tell({ type: 'planned', tasks: [], uber: false });
      return [];
    }
    const step = new ClusterStep(plan, this.cluster, this.systems, tell);
    this.#started = { step, warn: (text) => tell({ type: 'warning', text }) };
    const stopped = new Promise<never>((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
    await Promise.race([stopped, this.#runToEnd(this.#started)]);
    return step.files;
  }

  stop(reason: Error): Promise<void> {
    this.#abort.abort(reason);
    this.#stopped ??= this.#stop();
    return this.#stopped;
  }

  async #runToEnd(started: Started): Promise<void> {
    const { cluster } = this;
    const { signal } = this.#abort;
    const { plan, firstRecordOf } = started.step;
    await refuseRepeatedSideFiles(plan);
    const environment = await storeLocation(plan, this.systems);
    const places = { ...(await preparePlaces(cluster, plan, signal)), environment };
    started.places = places;
    for (let round = 1, firstAttempt: number | undefined = 0; firstAttempt !== undefined; round++) {
      const folder = childOf(cluster.workFolder, String(round));
      firstAttempt = await followJob(
        { cluster, plan, places, folder, firstAttempt, firstRecordOf },
        started.step,
        signal,
      );
    }
    started.step.close();
    await this.#keepRejects(started);
  }

  async #stop(): Promise<void> {
    const started = this.#started;
    if (!started) return;
    started.step.close();
    const warn = (error: unknown): void => started.warn(messageOf(error));
    await this.cluster.client.call('kill the job, which may still be running', 'kill').catch(warn);
    await this.#keepRejects(started).catch(warn);
  }

  #keepRejects(started: Started): Promise<void> {
    this.#rejectsKept ??= this.#settleQuarantine(started);
    return this.#rejectsKept;
  }

  /** Leaves in the quarantine just the files that the report lists. With none, the folder goes with the client. */
  async #settleQuarantine({ step, places }: Started): Promise<void> {
    const rejectsFolder = step.plan.places.rejects;
    const { files } = this.cluster;
    const kept = new Set([...step.rejecters].map(rejectsFileName));
    if (!places || kept.size === 0) return;
    if (isUrl(rejectsFolder)) {
      await files.keep(rejectsFolder);
      const losers = (await files.list(rejectsFolder)).filter(({ name }) => !kept.has(name));
      await fewAtATime(losers, ({ name }) => files.remove(childOf(rejectsFolder, name)));
      return;
    }
    mkdirSync(rejectsFolder, { recursive: true, mode: 0o700 });
    await fewAtATime(kept, (name) => {
      writeFileSync(join(rejectsFolder, name), '', { mode: 0o600 });
      return files.download(childOf(places.rejects, name), join(rejectsFolder, name));
    });
  }
}

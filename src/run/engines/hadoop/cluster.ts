import { MaptallyError, usageError } from '../../../base/errors/maptally-error.js';
import { childOf, isUrl } from '../../../base/files/paths.js';
import type { Params } from '../../../base/settings/settings.js';
import { quote } from '../../../base/text/printable.js';
import { ClusterFiles } from '../../../hadoop/client/cluster-files.js';
import { HadoopClient } from '../../../hadoop/client/hadoop-client.js';
import { bypassesHadoop } from '../../files/file-systems.js';
import type { Lifetime } from '../engine.js';
import { ENCRYPTED_SPILLS, OWN, passedThrough, READ_FROM_SITE } from './job-properties.js';
import { refuseProperties } from './refusals.js';

/** A run's connection to a cluster. */
export interface Cluster {
  client: HadoopClient;
  files: ClusterFiles;
  /** The properties that the engine needs to know, as the cluster's configuration and `-D` give them. */
  site: Params;
  /** The run's private folder, which goes when it ends. */
  workFolder: string;
  rejectsHome: string;
  /** Whether those two lie in an encryption zone. */
  encrypted: boolean;
}

async function connect(client: HadoopClient, id: string): Promise<Cluster> {
  const site = await client.properties(READ_FROM_SITE);
  const framework = site['mapreduce.framework.name']!;
  if (framework !== 'yarn') {
    throw usageError(
      `The Hadoop client is not set up for a cluster: its mapreduce.framework.name is ${quote(framework)}, not "yarn".`,
      "Set HADOOP_CONF_DIR to your cluster's configuration.",
    );
  }
  if (site[ENCRYPTED_SPILLS]?.trim().toLowerCase() === 'true') {
    throw usageError(
      `${ENCRYPTED_SPILLS} is true, but the files that maptally sorts on a node's disk are not encrypted.`,
      `If this data may lie there in the clear, add -D ${ENCRYPTED_SPILLS}=false.`,
    );
  }
  if (bypassesHadoop(site[OWN.folder] ?? ''))
    throw usageError(`${OWN.folder} must be a private folder, and S3 has none.`, 'Give one on HDFS.');
  const files = new ClusterFiles(client);
  const home = await files.qualify(site[OWN.folder] || childOf(await files.home(), '.maptally'));
  if (!isUrl(home)) {
    throw usageError(
      `The folder ${home} is on this machine, so the cluster's nodes cannot share it.`,
      `Set fs.defaultFS, or give -D ${OWN.folder}=hdfs:///FOLDER.`,
    );
  }
  const workFolder = childOf(home, `work/${id}`);
  await files.makeTemporaryFolder(workFolder).catch((error: MaptallyError) => {
    if (error.code === 'NO_TICKET') throw error;
    throw usageError(error.problem, `To keep the run's files elsewhere, give -D ${OWN.folder}=hdfs:///FOLDER.`);
  });
  const encrypted = (await files.stat(workFolder))?.encrypted === true;
  return { client, files, site, workFolder, encrypted, rejectsHome: childOf(home, 'rejects') };
}

/** A step of a pipeline may start during an outage, and its pipeline has shown that the cluster is there. */
export async function connectToCluster(
  params: Params,
  { id, signal, onEnd }: Lifetime,
  isStep: boolean,
): Promise<Cluster> {
  refuseProperties(params);
  const client = new HadoopClient();
  onEnd(() => client.close());
  signal.addEventListener('abort', () => client.hurry());
  try {
    await client.configure(passedThrough(params));
    if (isStep) await client.rideOutOutages();
    return await connect(client, id);
  } catch (error) {
    throw error instanceof MaptallyError ? usageError(error.problem, error.advice) : error;
  }
}

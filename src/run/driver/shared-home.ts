import { asUnavailable, BucketHome } from '../../tracker/history/bucket/bucket-home.js';
import { homeFolder, homeUrl, type SharedHome } from '../../tracker/history/home.js';
import { S3Store } from '../files/s3/s3-store.js';

/** The bucket that MAPTALLY_HOME names. Load this module only if it names one. */
export async function openSharedHome({ mustWrite = false } = {}): Promise<SharedHome> {
  const store = new S3Store();
  try {
    return await BucketHome.open(store, await store.qualify(homeUrl()!), homeFolder(), mustWrite);
  } catch (error) {
    throw asUnavailable(error);
  }
}

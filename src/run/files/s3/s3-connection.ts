import { setTimeout } from 'node:timers/promises';
import type { S3 } from '@aws-sdk/client-s3';
import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { IoCounts } from '../../../base/files/ports.js';
import { type S3Client, sharedClient } from './s3-client.js';
import type { SdkError } from './s3-errors.js';
import { isPassing, mayBlameCredentials, s3Failure, statusOf } from './s3-errors.js';
import { addressOf, isDirectoryBucket } from './s3-url.js';

const DEFAULT_TRIES = 10;
const DELAY_MS = { first: 100, most: 5000 };

export interface RequestOptions {
  /** Finishes the sentence "Cannot …". */
  purpose: string;
  counter: 'READ_OPS' | 'WRITE_OPS';
  signal?: AbortSignal | undefined;
}

/** Sends requests, repeats those that meet a passing fault, and counts each once. */
export class S3Connection {
  readonly counts = new IoCounts();
  readonly #tries = Number(process.env.AWS_MAX_ATTEMPTS) || DEFAULT_TRIES;
  #connecting: Promise<S3Client> | undefined;

  get #client(): Promise<S3Client> {
    this.#connecting ??= sharedClient();
    return this.#connecting;
  }

  async location(): Promise<Record<string, string>> {
    const { region, endpoint } = await this.#client;
    return { AWS_REGION: region, ...(endpoint && { AWS_ENDPOINT_URL_S3: endpoint }) };
  }

  /** `request` must read the whole answer, so that one which breaks off is asked for again. */
  async send<T>({ purpose, counter, signal }: RequestOptions, request: (sdk: S3) => Promise<T>): Promise<T> {
    const client = await this.#client;
    this.counts[counter]++;
    for (let tries = 1, hasRenewed = false; ; tries++) {
      let identity: string | undefined;
      let isUnsigned = false;
      try {
        signal?.throwIfAborted();
        identity = await client.identity();
        // Whatever is written without a signature belongs to nobody.
        isUnsigned = identity === undefined && counter === 'READ_OPS';
        return await request(isUnsigned ? client.unsigned : client.signed);
      } catch (caught) {
        signal?.throwIfAborted();
        if (caught instanceof MaptallyError) throw caught;
        const error = caught as SdkError;
        if (!hasRenewed && mayBlameCredentials(error, isUnsigned)) {
          hasRenewed = await client.renew(identity).catch(() => false);
          if (hasRenewed) continue;
        }
        if (tries >= this.#tries || !isPassing(error))
          throw s3Failure(error, purpose, { region: client.region, isUnsigned });
      }
      // Chance keeps tasks that were turned away together from coming back together.
      await setTimeout((Math.min(DELAY_MS.first * 2 ** (tries - 1), DELAY_MS.most) * (1 + Math.random())) / 2);
    }
  }
}

/** For `catch`: gives undefined for the answers that are no faults. */
export const unless =
  (...names: string[]) =>
  (error: SdkError): undefined => {
    if (!names.includes(error.name)) throw error;
    return undefined;
  };

/** For `catch`. S3 denies a key that does not exist to those who may not list the whole bucket, so a listing decides. */
export const unlessAbsent =
  (sdk: S3, url: string) =>
  async (error: SdkError): Promise<undefined> => {
    if (statusOf(error) !== 403 || isDirectoryBucket(url)) return unless('NoSuchKey', 'NotFound')(error);
    const { Bucket, Key } = addressOf(url);
    const { Contents } = await sdk.listObjectsV2({ Bucket, Prefix: Key, MaxKeys: 1 });
    if (Contents?.[0]?.Key === Key) throw error;
    return undefined;
  };

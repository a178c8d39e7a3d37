import { posix } from 'node:path';
import { usageError } from '../../../base/errors/maptally-error.js';
import { originOf, pathOf } from '../../../base/files/paths.js';
import { phrase } from '../../../base/text/phrase.js';

const bucketOf = (url: string): string => originOf(url).slice('s3://'.length);

export const addressOf = (url: string): { Bucket: string; Key: string } => ({
  Bucket: bucketOf(url),
  Key: pathOf(url).slice(1),
});

/** Of S3 Express One Zone. Amazon keeps these endings for such buckets and their access points. */
export const isDirectoryBucket = (url: string): boolean => /--xa?-s3$/.test(bucketOf(url));

/** What the keys below a folder start with. */
export function prefixOf(folder: string): { Bucket: string; Prefix: string } {
  const { Bucket, Key } = addressOf(folder);
  return { Bucket, Prefix: Key && `${Key}/` };
}

export function qualifyUrl(url: string): string {
  // The URL is not repeated, since what stands in the bucket's place may be a key and its secret.
  if (!/^\w[\w.-]*$/.test(bucketOf(url))) {
    throw usageError(
      phrase`An S3 path must start with the name of a bucket, as in s3://BUCKET/PATH.`,
      phrase`The server goes in AWS_ENDPOINT_URL, and credentials in AWS's own variables or files.`,
    );
  }
  if (/[?&](X-Amz-\w+|Signature|AWSAccessKeyId)=/i.test(url)) {
    throw usageError(
      phrase`An S3 path cannot hold the query of a presigned URL.`,
      phrase`Give s3://BUCKET/PATH, and put credentials in AWS's own variables or files.`,
    );
  }
  return `s3://${bucketOf(url)}${posix.resolve(pathOf(url))}`;
}

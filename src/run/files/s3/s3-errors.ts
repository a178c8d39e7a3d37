import type { ErrorCode } from '../../../base/errors/maptally-error.js';
import { MaptallyError, messageOf } from '../../../base/errors/maptally-error.js';

/** What the SDK may add to an error. */
export interface SdkError extends Error {
  code?: string;
  Region?: string;
  $metadata?: { httpStatusCode?: number; clockSkewCorrected?: boolean };
  $response?: { headers?: Record<string, string | undefined> };
}

const PASSING_STATUSES = [408, 429, 500, 502, 503, 504];
const PASSING_NAMES = [
  ...['TimeoutError', 'RequestTimeout', 'SlowDown', 'InternalError', 'IncompleteBody', 'BadDigest'],
  ...['ConditionalRequestConflict', 'OperationAborted', 'BrokenAnswer', 'KMS.ThrottlingException'],
];
const NETWORK_CODES =
  /^(ECONN\w+|EPIPE|ETIMEDOUT|EAI_AGAIN|ENOTFOUND|E(HOST|NET)(UNREACH|DOWN)|HPE_\w+|ERR_STREAM_PREMATURE_CLOSE)$/;
const WRONG_REGION =
  /^(PermanentRedirect|AuthorizationHeaderMalformed|IllegalLocationConstraintException|InvalidRegion)$/;
const BAD_CREDENTIALS =
  /^(InvalidAccessKeyId|SignatureDoesNotMatch|ExpiredToken|InvalidToken(Id)?|TokenRefreshRequired)$/;

/** Of a server's words, only this is kept: the action that a policy does not allow. */
const DENIED_ACTION = /\bto perform: ((?:s3|s3express|kms):[A-Za-z]+) /;

export const statusOf = (error: unknown): number | undefined => (error as SdkError).$metadata?.httpStatusCode;

/** For an answer that came with a good status and is not whole. */
export const brokenAnswer = (message: string): Error => Object.assign(new Error(message), { name: 'BrokenAnswer' });

/** Whether the same request could well succeed a moment later. */
export function isPassing(error: SdkError): boolean {
  const status = statusOf(error) ?? 0;
  return (
    PASSING_STATUSES.includes(status) ||
    // The body could not be read.
    (status >= 200 && status < 300) ||
    PASSING_NAMES.includes(error.name) ||
    NETWORK_CODES.test(error.code ?? '') ||
    error.$metadata?.clockSkewCorrected === true
  );
}

export const lacksCredentials = (error: Error): boolean => error.name === 'CredentialsProviderError';

const isDenial = (error: SdkError): boolean => [401, 403].includes(statusOf(error) ?? 0);

/** The answer to HEAD has no body to name the fault, and for an expired token its status is 400. */
export const mayBlameCredentials = (error: SdkError, isUnsigned: boolean): boolean =>
  BAD_CREDENTIALS.test(error.name) || statusOf(error) === 400 || (isUnsigned && isDenial(error));

/** How a request was sent. */
interface Sending {
  region: string;
  isUnsigned: boolean;
}

function explainDenial({ name, message }: SdkError): Explanation {
  const action = DENIED_ACTION.exec(message)?.[1];
  return [
    'NO_ACCESS',
    action ? `access is denied to the action ${action}` : 'access is denied',
    action?.startsWith('kms:') || name.startsWith('KMS.')
      ? "The bucket is encrypted with a KMS key, whose policy and your credentials' must allow kms:Decrypt and, to write, kms:GenerateDataKey."
      : 'Check what the policies of the bucket and of your credentials allow.',
  ];
}

type Explanation = [code: ErrorCode, reason: string, advice?: string];

function explain(error: SdkError, { region, isUnsigned }: Sending): Explanation {
  const { name } = error;
  const status = statusOf(error);
  const trueRegion = error.$response?.headers?.['x-amz-bucket-region'] ?? error.Region;
  if (lacksCredentials(error) || (isUnsigned && isDenial(error))) {
    return [
      'NO_ACCESS',
      'no AWS credentials were found, or they could not be loaded',
      'Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or name a profile in AWS_PROFILE. The nodes of a cluster need credentials of their own.',
    ];
  }
  if (WRONG_REGION.test(name) || status === 301 || (status === 400 && trueRegion && trueRegion !== region)) {
    return trueRegion && trueRegion !== region && /^[\w-]+$/.test(trueRegion)
      ? ['NO_ACCESS', `the bucket is in the region ${trueRegion}, not in ${region}`, `Set AWS_REGION=${trueRegion}.`]
      : ['NO_ACCESS', `the bucket is not in the region ${region}`, "Set AWS_REGION to the bucket's region."];
  }
  if (BAD_CREDENTIALS.test(name))
    return ['NO_ACCESS', `the server does not accept the credentials (${name})`, 'Check them, or renew them.'];
  if (name === 'RequestTimeTooSkewed') return ['NO_ACCESS', "this machine's clock differs too much from the server's"];
  if (name === 'NoSuchBucket') return ['NO_ACCESS', 'the bucket does not exist'];
  if (name === 'InvalidObjectState') return ['UNREADABLE_INPUT', 'the object is archived', 'Restore it first.'];
  if (isDenial(error) || name === 'KMS.AccessDeniedException') return explainDenial(error);
  if (status && status >= 300)
    return [
      'IO_FAILED',
      `the server answered ${status}${/^(?!Unknown|Error$)(KMS\.)?[A-Za-z]+$/.test(name) ? ` ${name}` : ''}`,
    ];
  return ['IO_FAILED', status ? "the server's answer was broken" : messageOf(error) || (error.code ?? name)];
}

/**
 * `purpose` finishes the sentence "Cannot …". Neither the error itself nor the words of a server or of a source of
 * credentials are kept, since they can repeat a key or a session token.
 */
export function s3Failure(error: SdkError, purpose: string, sending: Sending): MaptallyError {
  const [code, reason, advice] = explain(error, sending);
  return new MaptallyError(code, `Cannot ${purpose}: ${reason}.`, { advice });
}

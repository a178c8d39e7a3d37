import { S3, type S3ClientConfig } from '@aws-sdk/client-s3';
import { usageError } from '../../../base/errors/maptally-error.js';
import { phrase } from '../../../base/text/phrase.js';
import { lacksCredentials } from './s3-errors.js';

const DEFAULT_REGION = 'us-east-1';
const TIMEOUTS = { connectionTimeout: 10_000, socketTimeout: 60_000 };
/** A worker's attempts share connections and credentials, but a long-lived process must notice changed files. */
const CLIENT_LIFE_MS = 300_000;

/** The SDK wants credentials even if nothing signs with them. */
const UNSIGNED: S3ClientConfig = {
  credentials: { accessKeyId: '', secretAccessKey: '' },
  signer: { sign: async (request) => request },
};

/** One server and region, and the credentials for it, which may change. */
export class S3Client {
  readonly signed: S3;
  #unsigned: S3 | undefined;
  /** The search for them can take seconds, so it is not repeated for each request. */
  #hasNoCredentials = false;

  constructor(
    readonly region: string,
    /** Absent for Amazon's own. */
    readonly endpoint: string | undefined,
  ) {
    this.signed = this.#create({});
  }

  /** For a public bucket. */
  get unsigned(): S3 {
    this.#unsigned ??= this.#create(UNSIGNED);
    return this.#unsigned;
  }

  /** What tells the present credentials from any others, or undefined if there are none. */
  async identity(): Promise<string | undefined> {
    return this.#hasNoCredentials ? undefined : this.#load({});
  }

  /** Whether there are other credentials by now. By itself the SDK renews only those that say when they expire. */
  async renew(refused: string | undefined): Promise<boolean> {
    const known = await this.identity();
    const found = known === refused ? await this.#load({ forceRefresh: true }) : known;
    return found !== undefined && found !== refused;
  }

  async #load(options: { forceRefresh?: boolean }): Promise<string | undefined> {
    const found = await this.signed.config.credentials(options).catch((error: Error) => {
      if (!lacksCredentials(error)) throw error;
    });
    // A file that is being rewritten does not take away the credentials that were read from it.
    if (found || !options.forceRefresh) this.#hasNoCredentials = !found;
    return found ? `${found.accessKeyId} ${found.secretAccessKey} ${found.sessionToken}` : undefined;
  }

  #create(signing: S3ClientConfig): S3 {
    const { region, endpoint } = this;
    return new S3({
      region,
      // Other servers rarely have a host name for each bucket, and many do not know Amazon's newer checksums.
      forcePathStyle: Boolean(endpoint),
      requestChecksumCalculation: 'WHEN_REQUIRED',
      responseChecksumValidation: 'WHEN_REQUIRED',
      // The SDK would not repeat a request whose body breaks off.
      maxAttempts: 1,
      requestHandler: TIMEOUTS,
      // It would also keep the first content of a credentials file for as long as the process lives.
      ...{ ignoreCache: true },
      ...signing,
    });
  }
}

function assertPlainUrl(endpoint: string): void {
  if (/^https?:\/\/[^@?#]+$/i.test(endpoint) && URL.canParse(endpoint)) return;
  throw usageError(
    phrase`The S3 endpoint must be an http:// or https:// URL without a user or a password.`,
    phrase`Check AWS_ENDPOINT_URL, or endpoint_url in your profile.`,
  );
}

/** On Node.js 20 the first client prints a warning, which is about later releases of the SDK than the pinned one. */
function withoutWarning(create: () => S3): S3 {
  const variable = 'AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED';
  if (process.env[variable]) return create();
  process.env[variable] = 'true';
  try {
    return create();
  } finally {
    delete process.env[variable];
  }
}

async function createClient(): Promise<S3Client> {
  const { config } = withoutWarning(() => new S3());
  const endpoint = config.ignoreConfiguredEndpointUrls ? undefined : await config.serviceConfiguredEndpoint?.();
  if (endpoint) assertPlainUrl(endpoint);
  // AWS's command also takes the second variable, and has this default.
  const region = await config
    .region()
    .catch(() => process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION || DEFAULT_REGION);
  return new S3Client(region, endpoint);
}

let shared: { environment: string; madeAt: number; client: Promise<S3Client> } | undefined;

export function sharedClient(): Promise<S3Client> {
  const environment = JSON.stringify(Object.entries(process.env).filter(([name]) => name.startsWith('AWS_')));
  if (shared?.environment !== environment || Date.now() - shared.madeAt > CLIENT_LIFE_MS)
    shared = { environment, madeAt: Date.now(), client: createClient() };
  return shared.client;
}

import type { ErrorView } from '../../src/tracker/server/api/views.js';
import { isWellFormed, token } from './token.js';

export class RequestError extends Error {
  constructor(
    readonly view: ErrorView,
    /** Absent if the server did not answer. */
    readonly status?: number,
  ) {
    super(view.message);
  }
}

const NO_ANSWER: ErrorView = {
  message: 'The server does not answer.',
  advice: 'Check that maptally ui is still running.',
};

export const asRequestError = (error: unknown): RequestError =>
  error instanceof RequestError ? error : new RequestError(NO_ANSWER);

/** Rejects on a cluster are fetched by Hadoop's own client, which is slow to start. */
const READ_TIMEOUT_MS = 120_000;
const WRITE_TIMEOUT_MS = 10_000;

let serverAheadMs = 0;

/** The time by the server's clock, which is the one that the runs go by. */
export const serverNow = (): number => Date.now() + serverAheadMs;

/** Throws unless the answer is a success. */
export async function request(address: string, init: RequestInit = {}, bearer = token.value): Promise<Response> {
  if (!isWellFormed(bearer ?? '')) throw new RequestError({ message: 'The token is wrong.' }, 401);
  const timeout = AbortSignal.timeout(init.method ? WRITE_TIMEOUT_MS : READ_TIMEOUT_MS);
  const signal = AbortSignal.any(init.signal ? [init.signal, timeout] : [timeout]);
  const response = await fetch(address, { ...init, signal, headers: { Authorization: `Bearer ${bearer}` } });
  const serverTime = Number(response.headers.get('Maptally-Time'));
  if (serverTime) serverAheadMs = serverTime - Date.now();
  if (response.ok) return response;
  // A proxy answers so for a server that has gone.
  if (response.status === 502 || response.status === 504) throw new RequestError(NO_ANSWER);
  if (response.status === 401 && bearer === token.value) token.value = undefined;
  throw new RequestError(await response.json(), response.status);
}

/** A plain link could not carry the token, except in its address. */
export async function download(address: string): Promise<void> {
  const response = await request(address);
  const link = document.createElement('a');
  link.href = URL.createObjectURL(await response.blob());
  link.download = /filename="(.*)"/.exec(response.headers.get('Content-Disposition') ?? '')?.[1] ?? '';
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

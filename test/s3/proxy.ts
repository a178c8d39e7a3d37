import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import { onTestFinished } from 'vitest';

export const PASSING_FAULTS = ['503', 'reset', 'lost answer', 'short body'];

function operationOf({ method, headers }, query) {
  if (query.has('uploads')) return method === 'POST' ? 'begin' : 'list uploads';
  if (query.has('uploadId')) return { PUT: 'upload', POST: 'complete', DELETE: 'abort', GET: 'list parts' }[method];
  if (query.has('list-type')) return 'list';
  return headers.range ? 'read' : method.toLowerCase();
}

const errorXml = (code) => `<?xml version="1.0" encoding="UTF-8"?><Error><Code>${code}</Code><Message/></Error>`;

/**
 * Stands before the server for one test. `meddle` sees each request, may change it or hold it back, and may return a fault: one of
 * PASSING_FAULTS, or the `{ status, headers, code or body }` of an answer to give in the server's place.
 */
export async function startProxy(endpoint) {
  const serving = new Set();
  const proxy = { requests: [], meddle: undefined, endpoint: '', idle: () => Promise.all(serving) };

  async function serve(incoming, outgoing) {
    const body = Buffer.concat(await incoming.toArray());
    const { pathname, searchParams } = new URL(incoming.url, endpoint);
    const { method, headers } = incoming;
    const key = decodeURIComponent(pathname).split('/').slice(2).join('/');
    const request = {
      operation: operationOf(incoming, searchParams),
      key,
      headers,
      query: searchParams,
      path: incoming.url,
    };
    proxy.requests.push(request);
    const wanted = await proxy.meddle?.(request);
    const fault = wanted === '503' ? { status: 503, code: 'SlowDown' } : wanted;
    if (fault?.status)
      return outgoing.writeHead(fault.status, fault.headers).end(fault.code ? errorXml(fault.code) : fault.body);
    if (fault === 'reset') return incoming.socket.resetAndDestroy();

    const [answer] = await once(forward(endpoint, { method, path: request.path, headers }).end(body), 'response');
    const content = Buffer.concat(await answer.toArray());
    if (fault === 'lost answer') return incoming.socket.resetAndDestroy();
    outgoing.writeHead(answer.statusCode, answer.headers);
    if (fault !== 'short body' || content.length === 0) return outgoing.end(content);
    outgoing.write(content.subarray(0, content.length >> 1), () => incoming.socket.end());
  }

  const server = createServer((incoming, outgoing) => {
    const served = serve(incoming, outgoing)
      .catch(() => outgoing.destroy())
      .then(() => serving.delete(served));
    serving.add(served);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  proxy.endpoint = `http://127.0.0.1:${server.address().port}`;
  return proxy;
}

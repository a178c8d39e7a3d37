import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';

export interface Call {
  op: string;
  path: string;
  query: URLSearchParams;
  /** Whether it has been redirected to the DataNode. */
  hasData: boolean;
  response: ServerResponse;
  /** Does what is asked, without answering. */
  perform(): unknown;
}

export function refuse(response: ServerResponse, status: number, exception: string, message = exception): true {
  response.writeHead(status, { 'content-type': 'application/json' });
  response.end(JSON.stringify({ RemoteException: { exception, message } }));
  return true;
}

export const hangUp = ({ response }: Call): true => Boolean(response.destroy()) as true;

function statusOf(path: string, pathSuffix = ''): object {
  const stats = fs.statSync(path);
  const [type, length] = stats.isFile() ? ['FILE', stats.size] : ['DIRECTORY', 0];
  const access = { permission: '755', owner: 'ada', group: 'staff', ...(path.includes('/zone/') && { encBit: true }) };
  return { pathSuffix, type, length, modificationTime: Math.floor(stats.mtimeMs), fileId: stats.ino, ...access };
}

/** As `FileSystem.rename` on HDFS, which is all that HttpFS has. */
function rename(from: string, destination: string): boolean {
  const isFolder = fs.statSync(destination, { throwIfNoEntry: false })?.isDirectory();
  const to = isFolder ? join(destination, basename(from)) : destination;
  if (!fs.existsSync(from) || fs.existsSync(to) || !fs.existsSync(dirname(to))) return false;
  fs.renameSync(from, to);
  return true;
}

function perform(root: string, { op, path: name, query }: Omit<Call, 'perform'>, body: Buffer): unknown {
  const path = join(root, name);
  const offset = Number(query.get('offset') ?? 0);
  const listing = (): object[] => fs.readdirSync(path).map((child) => statusOf(join(path, child), child));
  const existed = fs.existsSync(path);
  switch (op) {
    case 'GETFILESTATUS':
      return { FileStatus: statusOf(path) };
    case 'LISTSTATUS':
      return { FileStatuses: { FileStatus: listing() } };
    case 'LISTSTATUS_BATCH':
      return { DirectoryListing: { partialListing: { FileStatuses: { FileStatus: listing() } }, remainingEntries: 0 } };
    case 'OPEN':
      return fs.readFileSync(path).subarray(offset, offset + Number(query.get('length') ?? Number.POSITIVE_INFINITY));
    case 'CREATE':
      return fs.writeFileSync(path, body, { flag: query.get('overwrite') === 'true' ? 'w' : 'wx' });
    case 'MKDIRS':
      fs.mkdirSync(path, { recursive: true });
      return { boolean: true };
    case 'RENAME':
      return { boolean: rename(path, join(root, query.get('destination')!)) };
    case 'DELETE':
      fs.rmSync(path, { recursive: true, force: true });
      return { boolean: existed };
  }
}

/** A server that answers as HttpFS does, over a temporary folder. `intercept` returns true if it has dealt with a call. */
export async function mockHdfs() {
  const root = fs.mkdtempSync(join(tmpdir(), 'maptally-test-'));
  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { pathname, searchParams: query } = new URL(request.url!, 'http://host');
    const body = Buffer.concat(await request.toArray());
    const path = decodeURIComponent(pathname.slice('/webhdfs/v1'.length));
    const asked = { op: query.get('op')!, path, query, hasData: query.has('data'), response };
    const call: Call = { ...asked, perform: () => perform(root, asked, body) };
    mock.calls.push(call);
    if (mock.intercept(call)) return;
    if (['OPEN', 'CREATE'].includes(call.op) && !call.hasData)
      return void response.writeHead(307, { location: `${mock.dataNode(call)}${request.url}&data=true` }).end();
    try {
      const result = call.perform();
      response.end(Buffer.isBuffer(result) ? result : JSON.stringify(result));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') refuse(response, 404, 'FileNotFoundException');
      else refuse(response, 500, 'FileAlreadyExistsException');
    }
  }
  const server = createServer((request, response) => void answer(request, response).catch(() => response.destroy()));
  const listen = (port: number): Promise<unknown> => once(server.listen(port, '127.0.0.1'), 'listening');
  await listen(0);
  const { port } = server.address() as AddressInfo;
  const mock = {
    calls: [] as Call[],
    intercept: (_call: Call): unknown => false,
    dataNode: (_call: Call): string => '',
    url: (name: string): string => `webhdfs://127.0.0.1:${port}/${name}`,
    path: (name: string): string => join(root, name),
    read: (name: string): string => fs.readFileSync(join(root, name), 'utf8'),
    names: (name = ''): string[] => fs.readdirSync(join(root, name)).sort(),
    write(name: string, content: string): void {
      fs.mkdirSync(dirname(join(root, name)), { recursive: true });
      fs.writeFileSync(join(root, name), content);
    },
    dropConnections: (): void => server.closeAllConnections(),
    stop: (): void => server.close().closeAllConnections(),
    start: (): Promise<unknown> => listen(port),
  };
  onTestFinished(() => {
    mock.stop();
    fs.rmSync(root, { recursive: true });
  });
  return mock;
}

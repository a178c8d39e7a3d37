import { once } from 'node:events';
import { startServer } from '../../tracker/server/start-server.js';
import { note, printLines } from '../output.js';
import { openHistory } from './open-history.js';

interface UiFlags {
  port?: number;
  host: string;
  allowHost?: string[];
}

export async function ui({ port, host, allowHost = [] }: UiFlags, version: string): Promise<void> {
  const history = await openHistory();
  const token = process.env.MAPTALLY_TOKEN || undefined;
  const server = await startServer(history, { port, host, allowedHosts: allowHost, token, version });
  const stopped = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  await printLines([server.address]);
  if (!server.isLoopback) {
    note('Warning: other machines can connect, and the token and sample records travel unencrypted.');
  }
  note('Open that address to see your jobs. Press Ctrl-C to stop.');
  await stopped;
  await server.close();
  history.close();
}

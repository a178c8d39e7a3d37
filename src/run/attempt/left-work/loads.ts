import type { ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import type { Pending, StartedTimer } from './pending-work.js';
import { ownerOf } from './sockets.js';
import { type Fetch, isResting, isServing, requestOf, type StartedResource, type WorkLog } from './work-log.js';

/** Reading that the job's file or first hook has begun, and that may be filling a table, whoever it calls back. */
export interface Load extends Pending {
  /** Whether it has delivered. One that the job has closed has not. */
  hasArrived(): boolean;
  /** Whether it is sure to deliver, unless it is closed. */
  isUnderWay(): boolean;
}

function loadOfProcess(child: ChildProcess): Omit<Load, keyof Pending> {
  const isHeard =
    child.stdout?.readableFlowing != null || child.listenerCount('close') + child.listenerCount('exit') > 0;
  const isOwnEnd = (): boolean => !child.killed && !(child.stdin as Socket | null)?.bytesWritten;
  return {
    hasArrived: () => child.exitCode !== null && isOwnEnd(),
    isUnderWay: () => isHeard && child.exitCode === null && !child.signalCode && !child.killed && !isServing(child),
  };
}

function loadOf(started: StartedResource, log: WorkLog): Omit<Load, keyof Pending> {
  const { id, type, resource } = started;
  if (type === 'PROCESSWRAP') return loadOfProcess(ownerOf<ChildProcess>(resource)!);
  if (type !== 'HTTPCLIENTREQUEST') {
    const isUnderWay = (): boolean => log.resources.has(id) && !isResting(started);
    return { isUnderWay, hasArrived: () => !isUnderWay() };
  }
  const request = requestOf(resource)!;
  return {
    hasArrived: () => request.res?.complete === true,
    // An answer that nothing reads would never end.
    isUnderWay: () => log.resources.has(id) && request.res?.readableFlowing !== null,
  };
}

const loadOfFetch = ({ request, socket, origin }: Fetch): Load => ({
  origin,
  birth: undefined,
  hasArrived: () => request.completed,
  // The bytes of a body that nothing reads pile up in the socket.
  isUnderWay: () => !request.completed && !request.aborted && socket.readableLength === 0,
});

/** A timeout that has been cleared has lost its callback. */
export const loadOfTimeout = ({ origin, birth, resource }: StartedTimer): Load => ({
  origin,
  birth,
  hasArrived: () => resource._destroyed && Boolean(resource._onTimeout),
  isUnderWay: () => !resource._destroyed,
});

/** The other end may be a log, which never answers. */
function loadOfQuestion(socket: Socket): Load {
  const { bytesRead } = socket;
  return {
    origin: 'before',
    birth: undefined,
    hasArrived: () => socket.bytesRead > bytesRead,
    isUnderWay: () => false,
  };
}

/** Of a connection whose listener fills a variable. Only its end shows that an answer is whole, unless the job goes on asking. */
export function loadsOfAnswer({ origin, birth, type, resource }: StartedResource): Load[] {
  const socket = type === 'TCPWRAP' ? ownerOf<Socket>(resource) : undefined;
  if (!socket?.bytesWritten) return [];
  const { bytesRead, bytesWritten } = socket;
  const isSameAnswer = (): boolean => socket.bytesWritten === bytesWritten;
  return [
    {
      ...{ origin, birth },
      hasArrived: () => isSameAnswer() && socket.bytesRead > bytesRead,
      isUnderWay: () => isSameAnswer() && !socket.destroyed,
    },
  ];
}

/** Before the first item. */
export function loadsIn(log: WorkLog): Load[] {
  log.prune();
  const resources = [...log.resources.values()].filter(
    ({ type, resource }) => type !== 'Timeout' && (resource as Partial<NodeJS.Timeout>).hasRef?.() !== false,
  );
  const loads = [...resources.map((each) => ({ ...each, ...loadOf(each, log) })), ...log.fetches.map(loadOfFetch)];
  return [...loads.filter((load) => load.isUnderWay()), ...log.sockets.asking().map(loadOfQuestion)];
}

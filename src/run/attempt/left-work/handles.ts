import * as hooks from 'node:async_hooks';
import type { ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import { ownerOf } from './sockets.js';

// What can call back at any time for as long as it is open, and so matters once a function with results has been lent to it.

interface Handle {
  type: string;
  resource: object;
}

const SOCKETS = ['TCPWRAP', 'PIPEWRAP', 'UDPWRAP'];
const OTHERS = ['PROCESSWRAP', 'WORKER', 'Immediate'];
const { asyncWrapProviders = {} } = hooks as { asyncWrapProviders?: object };
const NODES_OWN = new Set([...Object.keys(asyncWrapProviders), 'Timeout', 'Immediate', 'TickObject', 'Microtask']);

/** An addon names its work itself. */
const isOfAddon = ({ type, resource }: Handle): boolean =>
  !NODES_OWN.has(type) &&
  !(resource instanceof hooks.AsyncResource) &&
  Reflect.ownKeys(resource).every((key) => typeof key === 'symbol');

function isOpen(started: Handle): boolean {
  const { type, resource } = started;
  if (type === 'WORKER' && (resource as { onexit?: unknown }).onexit === null) return false;
  const owner = ownerOf<ChildProcess & Socket>(resource);
  if (owner && (owner.destroyed || owner.killed || (owner.exitCode ?? owner.signalCode ?? false) !== false))
    return false;
  return ![...SOCKETS, ...OTHERS].includes(type) || (resource as Partial<NodeJS.Immediate>).hasRef?.() === true;
}

/** One that nothing listens to is a log. */
function isHeard({ type, resource }: Handle): boolean {
  const socket = SOCKETS.includes(type) ? ownerOf<Socket>(resource) : undefined;
  return !socket || ['data', 'readable', 'message'].some((event) => socket.listenerCount?.(event) > 0);
}

/** Whether its owner has told it to end, which takes a moment. */
export const isEnding = ({ type, resource }: Handle): boolean =>
  SOCKETS.includes(type) && ownerOf<Socket>(resource)?.writableEnded === true;

/** Connections, processes, threads, immediates and the work of addons. What has been `unref`ed is idle, as a pool's threads are. */
export class Handles<Started extends Handle & { id: number }> {
  readonly #all = new Map<number, Started>();
  #pruneAt = 4096;

  /** What an addon starts as it is loaded never ends. */
  static takes(started: Handle & { origin: string }): boolean {
    return [...SOCKETS, ...OTHERS].includes(started.type) || (started.origin !== 'file' && isOfAddon(started));
  }

  add(started: Started): void {
    if (this.#all.size >= this.#pruneAt) {
      for (const each of this.#all.values()) if (!isOpen(each)) this.#all.delete(each.id);
      this.#pruneAt = Math.max(this.#pruneAt, 2 * this.#all.size);
    }
    this.#all.set(started.id, started);
  }

  /** The work of an addon ends with its callback. */
  called(id: number): void {
    const started = this.#all.get(id);
    if (started && !NODES_OWN.has(started.type)) this.#all.delete(id);
  }

  get open(): Started[] {
    return [...this.#all.values()].filter((each) => isOpen(each) && isHeard(each));
  }
}

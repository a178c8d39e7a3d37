import type { Socket } from 'node:net';

/** Node.js shows its hooks the handle of a socket or a process, and keeps the object that a job sees under this symbol. */
export function ownerOf<Owner>(handle: object): Owner | undefined {
  const symbol = Object.getOwnPropertySymbols(handle).find(({ description }) => description === 'owner_symbol');
  return symbol && (handle as Record<symbol, Owner>)[symbol];
}

/** Tells a connection that has asked something from one that is idle, as those of a pool are. */
export class Sockets {
  private readonly handles = new Map<number, WeakRef<object>>();
  /** What each had written when it last heard something. */
  private readonly written = new WeakMap<Socket, number>();
  private readonly closed = new FinalizationRegistry<number>((id) => this.handles.delete(id));

  add(id: number, handle: object): void {
    this.handles.set(id, new WeakRef(handle));
    this.closed.register(handle, id);
  }

  get isEmpty(): boolean {
    return this.handles.size === 0;
  }

  called(id: number): void {
    const socket = this.socketOf(this.handles.get(id));
    if (socket) this.written.set(socket, socket.bytesWritten);
  }

  /** Those that are still connecting, or have sent something and listen for an answer. */
  asking(): Socket[] {
    const sockets = [...this.handles.values()].flatMap((handle) => this.socketOf(handle) ?? []);
    return sockets.filter((socket) => {
      if (socket.destroyed !== false) return false;
      const listens = socket.listenerCount('data') + socket.listenerCount('readable') > 0;
      return socket.connecting || (listens && socket.bytesWritten > (this.written.get(socket) ?? 0));
    });
  }

  private socketOf(handle: WeakRef<object> | undefined): Socket | undefined {
    const alive = handle?.deref();
    return alive && ownerOf<Socket>(alive);
  }
}

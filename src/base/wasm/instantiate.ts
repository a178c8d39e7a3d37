import { MaptallyError } from '../errors/maptally-error.js';

// Node.js has WebAssembly, but only the browser's type library declares it.
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object, imports: object) => { exports: unknown };
  Memory: new (pages: { initial: number; maximum: number }) => { buffer: ArrayBuffer };
};

/** A variable that a kernel exports. */
export interface KernelVariable {
  value: number;
}

const PAGE_BYTES = 64 * 1024;

/**
 * Zeroed memory of at least `bytes`. A page costs nothing until it is touched. The memory cannot grow, since that would
 * detach its buffer, and from then on V8 would check every typed array of the process on every access.
 */
export function reserve(bytes: number): { buffer: ArrayBuffer } {
  const pages = Math.ceil(bytes / PAGE_BYTES);
  try {
    return new WebAssembly.Memory({ initial: pages, maximum: pages });
  } catch (cause) {
    throw new MaptallyError('LIMIT_EXCEEDED', 'The system refused the address space that WebAssembly reserves.', {
      advice: 'Raise ulimit -v, or have it reserve only what it needs with NODE_OPTIONS=--disable-wasm-trap-handler.',
      cause,
    });
  }
}

/** Starts a kernel that the build compiled from an `.as.ts` file. */
export function kernelOn<Exports>(memory: object, base64: string, imports?: object): Exports {
  const module = new WebAssembly.Module(Buffer.from(base64, 'base64'));
  return new WebAssembly.Instance(module, { env: { memory }, ...imports }).exports as Exports;
}

/** For a kernel whose data has no fixed bound, and so cannot lie in the one memory. */
export function instantiate<Exports>(base64: string, bytes: number): { exports: Exports; buffer: ArrayBuffer } {
  const memory = reserve(bytes);
  return { exports: kernelOn(memory, base64), buffer: memory.buffer };
}

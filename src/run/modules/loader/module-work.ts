import { AsyncLocalStorage, createHook } from 'node:async_hooks';
import { setImmediate } from 'node:timers/promises';

/** A timer, socket, thread or process, which keeps Node.js running unless it is told not to. */
interface Handle {
  unref(): unknown;
}

const activeCount = (): number => process.getActiveResourcesInfo().filter((type) => type !== 'Immediate').length;

/** The timers and connections that a job's files open as they are loaded, with all that those open in turn. */
export class ModuleWork {
  static readonly #owner = new AsyncLocalStorage<ModuleWork>();
  static readonly #hook = createHook({
    init: (_id, type, _trigger, resource: Partial<Handle>) => {
      const owner = resource.unref && type !== 'Immediate' ? this.#owner.getStore() : undefined;
      if (owner) owner.#add(resource as Handle);
    },
  });
  static #anyIsOpen = false;

  /** Whether the load left any open. */
  isOpen = false;
  readonly #handles: WeakRef<Handle>[] = [];
  #excused = false;

  async during<T>(load: () => Promise<T>): Promise<T> {
    // What has only just finished still counts as active.
    await setImmediate();
    const before = activeCount();
    ModuleWork.#hook.enable();
    try {
      return await ModuleWork.#owner.run(this, load);
    } finally {
      await setImmediate();
      this.isOpen = this.#handles.length > 0 && activeCount() > before;
      ModuleWork.#anyIsOpen ||= this.isOpen;
      // Watching slows every promise.
      if (!ModuleWork.#anyIsOpen) {
        ModuleWork.#hook.disable();
        ModuleWork.#owner.disable();
      }
    }
  }

  /** Lets the process end without waiting for them. */
  excuse(): void {
    this.#excused = true;
    for (const handle of this.#handles.splice(0)) handle.deref()?.unref();
  }

  #add(handle: Handle): void {
    // It is not fully made yet.
    if (this.#excused) queueMicrotask(() => handle.unref());
    else this.#handles.push(new WeakRef(handle));
  }
}

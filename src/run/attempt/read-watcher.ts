import { createRequire } from 'node:module';
import { dirname, resolve } from 'node:path';
import { MISSING, type OutsideRead, stateOfFile } from '../../base/files/outside-reads.js';
import { liesInside } from '../../base/files/paths.js';
import { NodeLoader } from '../modules/loader/node-loader.js';
import { installedPackageOf } from '../modules/packages.js';
import { isOwnCode } from './own-code.js';
import { trapReads } from './read-traps.js';

/** Built-in modules that open files without `fs`, as Node.js lists them. */
const READING_MODULES = ['NativeModule sqlite', 'NativeModule wasi'];
const MOST_READS = 20_000;

const { cache } = createRequire(process.execPath);
const VARIABLES = process.env;

/** AWS's client reads who is asking and not what is answered, and it serves the engine too. */
const isEngine = (caller: string): boolean => isOwnCode(caller) || /[\\/]@(aws-sdk|smithy)[\\/]/.test(caller);

function stateOf(kind: OutsideRead['kind'], name: string): string {
  if (kind === 'variable') return name === '' || name in VARIABLES ? 'set' : MISSING;
  return kind === 'unseen' ? '' : stateOfFile(kind, name);
}

let current: ReadWatcher | undefined;
let hasTraps = false;

/** Notes the files and the environment variables that a job's code reads during one attempt. */
export class ReadWatcher {
  readonly #reads = new Map<string, OutsideRead>();
  readonly #startedAt = Date.now();

  private constructor(private readonly covered: readonly string[]) {}

  /** `covered` has the files and folders that the run knows of anyway. */
  static start(covered: readonly string[]): ReadWatcher {
    if (!hasTraps) trapReads((kind, name, caller) => current?.heard(kind, name, caller));
    hasTraps = true;
    current = new ReadWatcher(covered.map((path) => resolve(path)));
    return current;
  }

  finish(): OutsideRead[] {
    current = undefined;
    const { loaded, missed } = NodeLoader.takeSeen();
    // What NODE_OPTIONS has loaded ahead counts too.
    const required = Object.keys(cache).filter((path) => !isEngine(path));
    const byPackage = true;
    for (const name of [...required, ...loaded]) {
      if (name.endsWith('.node')) this.#add({ kind: 'unseen', name: 'an addon', state: '' });
      else if (this.#isNew('content', name))
        this.#add({ kind: 'content', name, state: stateOfFile('content', name, this.#startedAt), byPackage });
    }
    // The module that was missed may come under any of several endings.
    for (const name of missed.map(dirname))
      this.#add({ kind: 'entries', name, state: stateOf('entries', name), byPackage });
    const { moduleLoadList = [] } = process as { moduleLoadList?: string[] };
    for (const name of READING_MODULES.filter((each) => moduleLoadList.includes(each)))
      this.#add({ kind: 'unseen', name, state: '' });
    return [...this.#reads.values()];
  }

  #isNew(kind: OutsideRead['kind'], name: string): boolean {
    const isCovered = (place: string): boolean => name === place || liesInside(name, place);
    return this.#reads.size <= MOST_READS && !this.#reads.has(`${kind} ${name}`) && !this.covered.some(isCovered);
  }

  private heard(kind: OutsideRead['kind'], name: string, findCaller: () => string): void {
    // Node.js reads our own modules when they are first needed, and then no frame of ours is on the stack.
    if (!this.#isNew(kind, name) || isEngine(name)) return;
    const caller = findCaller();
    if (isEngine(caller)) return;
    this.#add({ kind, name, state: stateOf(kind, name), byPackage: !caller || !!installedPackageOf(caller) });
  }

  #add(read: OutsideRead): void {
    const kept: OutsideRead = this.#reads.size < MOST_READS ? read : { kind: 'unseen', name: 'more files', state: '' };
    this.#reads.set(`${kept.kind} ${kept.name}`, kept);
  }
}

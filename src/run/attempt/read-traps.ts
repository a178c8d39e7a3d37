import childProcess from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import threads from 'node:worker_threads';
import type { FileReadKind, OutsideRead } from '../../base/files/outside-reads.js';

/** `caller` finds the innermost file on the stack that is not Node's own, which is slow. It is empty if there is none. */
export type ReadListener = (kind: OutsideRead['kind'], name: string, caller: () => string) => void;

type Trap = (...given: never[]) => unknown;

/** The functions of `fs` that learn of a path. Most also have a form that ends in `Sync`, and one in `fs.promises`. */
const READING: Partial<Record<FileReadKind, string[]>> = {
  content: ['readFile', 'open', 'openAsBlob', 'createReadStream', 'stat', 'lstat', 'copyFile'],
  presence: ['exists', 'access', 'realpath', 'readlink'],
  entries: ['readdir', 'opendir'],
};
const READING_MANY = ['glob', 'cp'];
/** The functions of `os` that read variables without `process.env`. */
const READING_VARIABLES = { homedir: ['HOME', 'USERPROFILE'], tmpdir: ['TMPDIR', 'TMP', 'TEMP'] };
const STARTING = ['spawn', 'exec', 'execFile', 'fork'];

const asPath = (place: string): string => (place.startsWith('file:') ? fileURLToPath(place) : place);

function callerOf(trap: Trap): string {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder = {} as { stack: NodeJS.CallSite[] };
  Object.assign(Error, { prepareStackTrace: (_: Error, sites: unknown) => sites, stackTraceLimit: 16 });
  Error.captureStackTrace(holder, trap);
  const files = holder.stack.map((site) => site.getFileName() ?? 'node:');
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return asPath(files.find((file) => !file.startsWith('node:')) ?? '');
}

function onlyWrites(flags: unknown): boolean {
  if (typeof flags === 'number') return (flags & fs.constants.O_WRONLY) !== 0;
  return typeof flags === 'string' && (flags.includes('w') || (flags.includes('a') && !flags.includes('+')));
}

function trapCalls(
  owners: readonly object[],
  name: string,
  see: (given: unknown[], caller: () => string) => void,
): void {
  function apply(real: Trap, self: unknown, given: unknown[]): unknown {
    see(given, () => callerOf(apply));
    return Reflect.apply(real, self, given);
  }
  for (const owner of owners)
    for (const form of [name, `${name}Sync`]) {
      const real: Trap | undefined = Reflect.get(owner, form);
      if (real) Reflect.set(owner, form, new Proxy(real, { apply }));
    }
}

function trapFiles(listener: ReadListener): void {
  const owners = [fs, fs.promises];
  for (const [kind, names] of Object.entries(READING) as [FileReadKind, string[]][])
    for (const name of names)
      trapCalls(owners, name, ([place, how], caller) => {
        const isPath = typeof place === 'string' || place instanceof URL || Buffer.isBuffer(place);
        if (!isPath || (name === 'open' && onlyWrites(how))) return;
        const isDeep = kind === 'entries' && (how as { recursive?: boolean } | undefined)?.recursive;
        listener(isDeep ? 'tree' : kind, resolve(asPath(String(place))), caller);
      });
  for (const name of READING_MANY) trapCalls(owners, name, (_, caller) => listener('unseen', name, caller));
  trapCalls([process], 'loadEnvFile', ([path = '.env'], caller) =>
    listener('content', resolve(asPath(String(path))), caller),
  );
}

/** The empty name stands for the list of all names. */
function trapVariables(listener: ReadListener): void {
  const telling = <Result>(ask: (variables: object, name: PropertyKey) => Result) =>
    function trap(variables: object, name: PropertyKey = ''): Result {
      if (typeof name === 'string') listener('variable', name, () => callerOf(trap));
      return ask(variables, name);
    };
  for (const [name, variables] of Object.entries(READING_VARIABLES))
    trapCalls([os], name, (_, caller) => {
      for (const variable of variables) listener('variable', variable, caller);
    });
  process.env = new Proxy(process.env, {
    get: telling((variables, name) => Reflect.get(variables, name)),
    has: telling(Reflect.has),
    getOwnPropertyDescriptor: telling(Reflect.getOwnPropertyDescriptor),
    ownKeys: telling(Reflect.ownKeys),
    set: (variables, name, value) => Reflect.set(variables, name, value),
  });
}

/** Tells of every read from now on. It changes the process for good, so that must belong to the job. */
export function trapReads(listener: ReadListener): void {
  trapFiles(listener);
  trapVariables(listener);
  for (const name of STARTING) trapCalls([childProcess], name, (_, caller) => listener('unseen', 'a program', caller));
  function construct(real: typeof threads.Worker, given: unknown[], subclass: Trap): object {
    listener('unseen', 'a thread', () => callerOf(construct));
    return Reflect.construct(real, given, subclass);
  }
  Object.assign(threads, { Worker: new Proxy(threads.Worker, { construct }) });
  syncBuiltinESMExports();
}

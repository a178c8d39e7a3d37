import { setFlagsFromString } from 'node:v8';

// With every core busy and a run of about a second, V8's compiling takes a quarter of the time. These flags cut that down. Later
// versions of Node.js have a middle tier of compiler, and are left as they are.

const IS_NODE_20 = process.versions.v8.startsWith('11.');

/**
 * While a thread compiles a function, the task goes on slowly, and each function that this one calls gets hot and is compiled
 * too. It is quicker to wait. V8 reads this flag only when it starts.
 */
const WAIT_FOR_COMPILER = '--no-concurrent-recompilation';

const FOR_MANY_RECORDS = [
  // What runs only once for each block is not worth compiling.
  '--interrupt-budget=200000 --max-bytecode-size-for-early-opt=0',
  // A job's function takes in its reads of cells and its emit, and so need not make the objects that it emits.
  '--max-inlined-bytecode-size-cumulative=3000',
  // V8 would forget the branches of a function's first calls, and throw its code away when it meets them again.
  '--no-lazy-feedback-allocation',
  // V8 at times takes short-lived objects for lasting ones. It then makes them in its old space, and a task takes twice as long.
  '--no-allocation-site-pretenuring',
];

export const WORKER_FLAGS: readonly string[] = IS_NODE_20 ? [WAIT_FOR_COMPILER] : [];

/** Before a worker loads its modules, since V8 drops stored bytecode unless its flags are the usual ones. */
export function forgetWorkerFlags(): void {
  if (IS_NODE_20 && process.execArgv.includes(WAIT_FOR_COMPILER)) setFlagsFromString('--concurrent-recompilation');
}

let isSet = false;

/** For the same reason, it must wait until the task's modules are loaded. */
export function optimiseOnlyHotCode(): void {
  if (!isSet && IS_NODE_20) setFlagsFromString(FOR_MANY_RECORDS.join(' '));
  isSet = true;
}

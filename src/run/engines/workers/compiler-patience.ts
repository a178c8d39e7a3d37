import { setFlagsFromString } from 'node:v8';

/**
 * Node.js 20 optimises any function after some hundreds of calls, and so also all that runs once for each block. With every core
 * busy, that compiling takes a seventh of a short run and gains nothing. These flags keep it to what runs for each record.
 */
const FLAGS =
  '--interrupt-budget=500000 --max-bytecode-size-for-early-opt=0 --max-inlined-bytecode-size-cumulative=3000 --no-lazy-feedback-allocation';
/** V8 at times takes short-lived objects for lasting ones. It then makes them in its old space, and a task takes twice as long. */
const NO_PRETENURING = '--no-allocation-site-pretenuring';
const V8_OF_NODE_20 = '11.';

let isSet = false;

/** Call it once the task's modules are loaded, since V8 drops stored bytecode under other flags. */
export function optimiseOnlyHotCode(): void {
  if (!isSet && process.versions.v8.startsWith(V8_OF_NODE_20)) setFlagsFromString(`${FLAGS} ${NO_PRETENURING}`);
  isSet = true;
}

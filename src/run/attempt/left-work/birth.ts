import { isOwnCode } from '../own-code.js';

/** Enough to get through Node's hooks and timers to the code that called them. */
const FRAMES = 10;
const HOOKS = 'node:internal/async_hooks';

const isOutsideNode = (frame: string): boolean => !/[( ]node:|<anonymous>\)?$|\(index \d+\)$/.test(frame);

/** Who made a promise, a timer or a request. */
export interface Maker {
  stack: string;
  /** The nearest code outside Node.js. */
  who: 'job' | 'maptally' | 'other';
  /** The nearest frame that is neither Node's nor ours. */
  frame: string;
  /** The `line:column` of that frame. */
  position: string;
  /** The frames in between, such as those of `Promise.race` or `setTimeout`. An `await` has none. */
  through: string;
  /** Whether the job is the nearest code once ours is passed over too, as where we watch its reading of a file. */
  isForJob: boolean;
  /** Whether that code is the function given to `new Promise`. */
  isInPromise: boolean;
  /** If so, the frame of that `new Promise`. */
  promiseFrame: string | undefined;
}

/** The stack at which something was made. Reading it costs as much again as taking it, so that waits until it is asked for. */
export class Birth {
  private holder: { stack?: unknown } = {};
  private known: Maker | undefined = undefined;

  constructor(
    private readonly bundle: string,
    above: (...args: never[]) => unknown,
  ) {
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = FRAMES;
    Error.captureStackTrace(this.holder, above);
    Error.stackTraceLimit = stackTraceLimit;
  }

  get maker(): Maker {
    if (!this.known) [this.known, this.holder] = [this.read(), {}];
    return this.known;
  }

  private read(): Maker {
    const frames = String(this.holder.stack)
      .split('\n')
      .filter((frame, at) => at > 0 && !frame.includes(HOOKS));
    const at = frames.findIndex(isOutsideNode);
    const caller = frames.find((frame) => isOutsideNode(frame) && this.ownerOf(frame) !== 'maptally');
    const frame = frames[at] ?? '';
    const through = frames.slice(0, Math.max(at, 0)).join('\n');
    const isInPromise = frames[at + 1]?.includes('new Promise') === true;
    return {
      stack: frames.join('\n'),
      who: this.ownerOf(frame),
      frame: caller ?? frame,
      position: /\d+:\d+(?=\)?$)/.exec(caller ?? frame)?.[0] ?? '',
      through,
      isForJob: this.ownerOf(caller ?? '') === 'job',
      isInPromise,
      promiseFrame: isInPromise ? frames[at + 2] : undefined,
    };
  }

  private ownerOf(frame: string): Maker['who'] {
    if (frame.includes(this.bundle)) return 'job';
    if (isOwnCode(frame)) return 'maptally';
    return frame === '' || frame.includes('node_modules') || frame.includes('at async ') ? 'other' : 'job';
  }
}

import { isBuiltin } from 'node:module';
import type { Node } from 'estree';
import type { Traits } from '../code-facts.js';
import type { OutsideUse, Uses } from '../uses.js';
import { ANY, keyOf, labelOf, META, type Step } from '../values.js';
import { isConstantName } from './constants.js';
import { mayReadEarly } from './early-reads.js';

export const ANY_TRAIT: Traits = {
  needsNode: true,
  keepsState: true,
  opensHandles: true,
  readsOutside: true,
  seesStacks: true,
};
const NO_TRAIT: Traits = {
  needsNode: false,
  keepsState: false,
  opensHandles: false,
  readsOutside: false,
  seesStacks: false,
};

const KEEPS_STATE: Traits = { ...ANY_TRAIT, needsNode: false };
const SEES_STACKS: Traits = { ...NO_TRAIT, seesStacks: true };
const OPENS_HANDLES: Traits = { ...SEES_STACKS, opensHandles: true };
const READS_OUTSIDE: Traits = { ...SEES_STACKS, readsOutside: true };
const READS_AND_OPENS: Traits = { ...OPENS_HANDLES, readsOutside: true };

const each = (names: string, traits: Traits): [string, Traits][] => names.split(' ').map((name) => [name, traits]);

/** Built-in modules in which a call leaves nothing behind, unless its name starts with `set`. */
const MODULES: ReadonlyMap<string, Traits> = new Map([
  ...each('path url util querystring string_decoder buffer', SEES_STACKS),
  ...each('assert crypto events readline stream timers zlib', OPENS_HANDLES),
  ...each('os', READS_OUTSIDE),
  ...each('child_process fs', READS_AND_OPENS),
]);

/** The globals that are known to be harmless, unless they are written to. Any other may keep state. */
const GLOBALS: ReadonlyMap<string, Traits> = new Map([
  ...each('undefined NaN Infinity isFinite isNaN parseFloat parseInt structuredClone atob btoa', NO_TRAIT),
  ...each('decodeURI decodeURIComponent encodeURI encodeURIComponent escape unescape', NO_TRAIT),
  ...each('Array BigInt Boolean Date Intl Iterator JSON Map Math Number Object Proxy Reflect RegExp', NO_TRAIT),
  ...each('Set String Symbol WeakMap WeakSet Buffer TextDecoder TextEncoder URL URLSearchParams', NO_TRAIT),
  ...each('Error AggregateError RangeError SyntaxError TypeError URIError SuppressedError', NO_TRAIT),
  ...each('ArrayBuffer DataView Int8Array Int16Array Int32Array BigInt64Array Float32Array Float64Array', NO_TRAIT),
  ...each('Uint8Array Uint8ClampedArray Uint16Array Uint32Array BigUint64Array SharedArrayBuffer', NO_TRAIT),
  ...each(`__dirname __filename ${META}.url ${META}.dirname ${META}.filename`, NO_TRAIT),
  ...each('performance.now crypto.randomUUID crypto.getRandomValues', NO_TRAIT),
  ...each('ReferenceError', SEES_STACKS),
  ...each('Promise queueMicrotask setImmediate clearImmediate clearTimeout clearInterval Atomics', SEES_STACKS),
  ...each('console.log console.info console.warn console.error console.debug console.dir console.table', SEES_STACKS),
  ...each('process.pid process.ppid process.argv process.execPath process.platform process.arch', SEES_STACKS),
  ...each('process.version process.versions process.cwd process.hrtime process.uptime process.nextTick', SEES_STACKS),
  ...each('process.cpuUsage process.memoryUsage process.exit process.kill process.emit', SEES_STACKS),
  ...each('process.stdout process.stderr', SEES_STACKS),
  ...each('setTimeout setInterval fetch Headers Request Response AbortController AbortSignal', OPENS_HANDLES),
  ...each('WebSocket MessageChannel BroadcastChannel crypto.subtle', OPENS_HANDLES),
  ...each('process.env', READS_OUTSIDE),
  ...each('eval require process.getBuiltinModule', ANY_TRAIT),
]);

const TIMERS: readonly Step[] = ['setTimeout', 'setInterval', 'setImmediate'];
const changesSetting = (step: Step): boolean => step === ANY || (step.startsWith('set') && !TIMERS.includes(step));
const traitsOfModule = (name: string): Traits =>
  name === 'maptally' ? NO_TRAIT : (isBuiltin(name) && MODULES.get(name.split('/')[0]!)) || ANY_TRAIT;

function traitsOfUse({ module, path, kind }: OutsideUse): Traits {
  if (module === 'maptally' || (module && !isBuiltin(module))) return NO_TRAIT;
  if (module) {
    const isConstant = kind !== 'write' && (path.at(-1) === 'sep' || isConstantName(path.at(-1)));
    return isConstant || (kind === 'call' && !path.some(changesSetting)) ? NO_TRAIT : ANY_TRAIT;
  }
  const [first, both] = [1, 2].map((steps) => GLOBALS.get(labelOf({ module, path: path.slice(0, steps) })));
  const known = first ?? both ?? (path[0] === META ? ANY_TRAIT : KEEPS_STATE);
  return kind === 'write' && !known.needsNode ? KEEPS_STATE : known;
}

function traitsOfNode(node: Node): Traits {
  if (node.type === 'ImportExpression') return ANY_TRAIT;
  // In a bundle, `{ __dirname }` would get a longer text, by which no fact knows its function.
  if (node.type === 'Property' && node.shorthand && ['__dirname', '__filename'].includes(String(keyOf(node))))
    return ANY_TRAIT;
  // Whatever is not built in, the bundler follows by itself.
  const source = 'source' in node && node.source?.type === 'Literal' ? String(node.source.value) : '';
  if (isBuiltin(source))
    return node.type === 'ImportDeclaration' ? traitsOfModule(source.replace('node:', '')) : ANY_TRAIT;
  const name = node.type === 'Identifier' ? node.name : node.type === 'Literal' ? String(node.value) : '';
  const waits = node.type === 'AwaitExpression' || ('async' in node && node.async);
  return waits || node.type === 'CatchClause' || name.toLowerCase().includes('stack') ? SEES_STACKS : NO_TRAIT;
}

export function joinTraits(all: readonly Traits[]): Traits {
  const names = Object.keys(NO_TRAIT) as (keyof Traits)[];
  return { ...NO_TRAIT, ...Object.fromEntries(names.map((name) => [name, all.some((traits) => traits[name])])) };
}

/** Of an ES module, without those that it imports. */
export function traitsOf(uses: Pick<Uses, 'syntax' | 'outside'>): Traits {
  // A ReferenceError is never skipped, so it needs its stack.
  const early = mayReadEarly(uses.syntax) ? SEES_STACKS : NO_TRAIT;
  return joinTraits([early, ...uses.outside.map(traitsOfUse), ...uses.syntax.nodes.map(traitsOfNode)]);
}

/** How a CommonJS file takes and gives its exports, and how it asks what kind of system it runs on. */
function isLinking({ path: [name, part], kind, node }: OutsideUse): boolean {
  if (name === 'exports' || name === 'define' || (name === 'module' && part === 'exports')) return true;
  if (part !== undefined) return false;
  const named = node.type === 'CallExpression' && node.arguments[0]?.type === 'Literal';
  return kind === 'look' || (name === 'require' && kind === 'call' && named);
}

/** Without the modules that it requires. */
export const traitsOfCommonJs = ({ syntax, outside }: Uses): Traits =>
  traitsOf({ syntax, outside: outside.filter((use) => !isLinking(use)) });

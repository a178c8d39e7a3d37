import type { Node } from 'estree';
import type { FunctionNode, NodeOf, Syntax } from '../syntax.js';
import { calledName, functionAt, originOf, resolve, type Step } from '../values.js';

type Call = NodeOf<'CallExpression'>;

/** Their functions call back, and their objects send events, only after the code that is running has ended. */
const LATER_MODULES = new Set('child_process crypto dns fs http https net readline tls zlib'.split(' '));
const TIMERS: ReadonlySet<Step | undefined> = new Set(['setTimeout', 'setImmediate']);
const LISTENING: ReadonlySet<Step> = new Set(['on', 'once']);

function isLaterApi({ callee }: Call, syntax: Syntax): boolean {
  const origin = originOf(callee, syntax);
  if (!origin) return false;
  if (origin.module === '' || origin.module === 'timers') return TIMERS.has(origin.path[0]);
  return LATER_MODULES.has(origin.module) && !String(origin.path.at(-1)).endsWith('Sync');
}

/** Whether it is a stream, a request or a process of Node's, or something that one is piped into. */
function sendsLater(node: Node, syntax: Syntax, seen = new Set<Node>()): boolean {
  const value = resolve(node, syntax);
  if (seen.has(value)) return false;
  seen.add(value);
  if (value.type === 'MemberExpression') return sendsLater(value.object, syntax, seen);
  if (value.type !== 'CallExpression') return false;
  const passesOn = LISTENING.has(calledName(value)) || calledName(value) === 'pipe';
  return isLaterApi(value, syntax) || (passesOn && sendsLater(value.callee, syntax, seen));
}

export const callbacksOf = (call: Call, syntax: Syntax): FunctionNode[] =>
  call.arguments.flatMap((given) => functionAt(given, syntax) ?? []);

/** The functions that a call hands to Node.js, which is sure to call them later. */
export function laterCallbacksOf(call: Call, syntax: Syntax): FunctionNode[] {
  const listens = LISTENING.has(calledName(call)) && sendsLater(call.callee, syntax);
  const own = listens || isLaterApi(call, syntax) ? callbacksOf(call, syntax) : [];
  const before = listens && call.callee.type === 'MemberExpression' ? call.callee.object : undefined;
  return before?.type === 'CallExpression' ? [...own, ...laterCallbacksOf(before, syntax)] : own;
}

/** Those of the form `(error, result)`. A package may call one at once, as some parsers do, or later. */
export const errorFirstCallbacksOf = (call: Call, syntax: Syntax): FunctionNode[] =>
  callbacksOf(call, syntax).filter(
    ({ params: [first, second] }) =>
      second !== undefined && first?.type === 'Identifier' && ['err', 'error', '_err', '_error'].includes(first.name),
  );

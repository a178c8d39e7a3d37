import type { CodeFacts, FunctionFacts } from './code-facts.js';
import { leavesOnlyAnswers } from './facts/answers.js';
import { awaitsAll } from './facts/awaited.js';
import { bufferingIn } from './facts/buffers.js';
import { carriedIn } from './facts/carried.js';
import { effectsOf } from './facts/effects.js';
import { fieldsRead } from './facts/fields-read.js';
import { lastHooksAreSettled, namesLastHook } from './facts/last-hooks.js';
import { onlyReadsRow } from './facts/row-reads.js';
import { alarmsIn, fills, sleepsOfEndlessLoops, timerCallbacksIn } from './facts/schedules.js';
import { sharingIn } from './facts/sharing.js';
import { Statelessness } from './facts/stateless.js';
import { namesIn, textsIn } from './facts/texts.js';
import { expectsCallbackAtOnce } from './facts/unawaited.js';
import { isFunction, type Syntax } from './syntax.js';
import { Uses } from './uses.js';

/** A function is known only by its text, so a fact must hold wherever that text stands. */
function common(one: FunctionFacts, other: FunctionFacts): FunctionFacts {
  return {
    fieldsRead: one.fieldsRead && other.fieldsRead?.concat(one.fieldsRead),
    onlyReadsRow: one.onlyReadsRow && other.onlyReadsRow,
    keepsNothing: one.keepsNothing && other.keepsNothing,
    onlyTellsContext: one.onlyTellsContext && other.onlyTellsContext,
    buffers: one.buffers && other.buffers,
    fills: one.fills && other.fills,
    effects: one.effects === other.effects ? one.effects : undefined,
  };
}

function functionsIn(scripts: readonly Uses[]): CodeFacts['functions'] {
  const byText = new Map<string, FunctionFacts>();
  for (const uses of scripts) {
    const { syntax } = uses;
    const statelessness = syntax.hidesNames ? undefined : new Statelessness(uses);
    const buffers = bufferingIn(uses);
    // Only the callbacks of timers are asked about.
    const hasTimers =
      !syntax.hidesNames && namesIn(syntax).some((name) => name === 'setTimeout' || name === 'setInterval');
    const timeouts = timerCallbacksIn(syntax, 'setTimeout');
    for (const fn of syntax.nodes.filter(isFunction)) {
      const keepsNothing = statelessness?.keepsNothing(fn);
      const facts: FunctionFacts = {
        fieldsRead: statelessness && fieldsRead(fn, uses),
        onlyReadsRow: statelessness && onlyReadsRow(fn, syntax),
        keepsNothing,
        onlyTellsContext: keepsNothing && statelessness!.onlyTellsContext(fn),
        buffers: buffers(fn) || undefined,
        effects: hasTimers ? effectsOf(fn, syntax) : undefined,
        fills: timeouts.some((timeout) => timeout.fn === fn && fills(fn, timeout.call, uses)) || undefined,
      };
      const text = syntax.textOf(fn);
      byText.set(text, byText.has(text) ? common(facts, byText.get(text)!) : facts);
    }
  }
  return [...byText].filter(([, facts]) => Object.values(facts).some(Boolean));
}

/** `written` has the job's own files, `scripts` the same code in the form that will run, and `whole` all of it in one tree. */
export function learn(written: readonly Syntax[], scripts: readonly Uses[], whole?: Uses): CodeFacts {
  const isSettled = whole !== undefined && lastHooksAreSettled(whole);
  const mayMissLosers = whole !== undefined && !isSettled && written.some(namesLastHook);
  return {
    texts: [...new Set(written.flatMap(textsIn))],
    names: [...new Set(written.flatMap(namesIn))],
    expectsCallbackAtOnce: written.some((syntax) => expectsCallbackAtOnce(new Uses(syntax))),
    lastHooksAreSettled: isSettled,
    awaitsAll: whole !== undefined && awaitsAll(whole),
    leavesOnlyAnswers: whole !== undefined && (isSettled || !namesLastHook(whole.syntax)) && leavesOnlyAnswers(whole),
    sharing: whole && sharingIn(scripts, whole),
    carried: whole && carriedIn(whole),
    sleeps: scripts.flatMap(({ syntax }) => sleepsOfEndlessLoops(syntax)),
    alarms: mayMissLosers ? scripts.flatMap(({ syntax }) => alarmsIn(syntax)) : undefined,
    functions: functionsIn(scripts),
  };
}

import type { Node } from 'estree';
import { TAKING } from '../changing-methods.js';
import { type FunctionNode, holds, isFunction, type Syntax } from '../syntax.js';
import type { Uses } from '../uses.js';
import { ANY, calledName, functionAt, reachOf, type Step } from '../values.js';
import { callsOf } from './awaited.js';
import { reachWithMethods } from './effects.js';
import { isWithoutConsequence } from './inert.js';
import { rolesIn } from './roles.js';
import { overlap, sharedTouches, type Touch } from './touches.js';
import { awaitsIn } from './unawaited.js';

// State that makes calls of `map` side by side, or a repeated call, give another result than one call for each record in turn.

export interface Clash {
  kind: 'overwritten' | 'half loaded' | 'out of order' | 'repeated';
  /** The mention that sets it. */
  node: Node;
}

const GIVING: ReadonlySet<Step> = new Set(['emit', 'write', 'reject']);
const isGiving = (node: Node): boolean => node.type === 'CallExpression' && GIVING.has(calledName(node));
const isBefore = (one: Node, other: Node): boolean => one.range![1] <= other.range![0];

/** One place at which a function that `map` reaches sets state that all its calls share. */
class Setting {
  readonly #syntax: Syntax;
  /** The assignment, the update or the call. */
  readonly #change: Node;
  readonly #pauses: Node[];
  readonly #others: Touch[];
  readonly #reads: Touch[];

  constructor(
    private readonly set: Touch,
    private readonly fn: FunctionNode,
    touches: readonly Touch[],
    private readonly uses: Uses,
    /** Given if a helper sets it: the call of that helper. */
    call?: Node,
  ) {
    const { syntax } = uses;
    this.#syntax = syntax;
    this.#change = call ?? (set.end.type === 'CallExpression' ? set.end : syntax.parentOf(set.end));
    this.#pauses = awaitsIn(fn, syntax);
    this.#others = touches.filter((each) => each.node !== set.node && overlap(each, set));
    this.#reads = this.#others.filter(({ effect, end }) => effect === 'reads' && !isWithoutConsequence(end, syntax));
  }

  get #pauseAfter(): Node | undefined {
    return this.#pauses.find((pause) => isBefore(this.#change, pause));
  }

  get #adds(): boolean {
    return ['++', '+='].includes(Reflect.get(this.#change, 'operator'));
  }

  /** As a lock, a count of open calls or a queue is. */
  get #isTakenBack(): boolean {
    const { all: roles } = rolesIn(this.#syntax);
    return this.#others.some(({ effect, end, node }) => {
      if (end.type === 'CallExpression') return TAKING.has(calledName(end));
      const change = this.#syntax.parentOf(end);
      const isReset =
        change.type === 'AssignmentExpression' && change.operator === '=' && !roles.some(({ last }) => last.has(node));
      return (
        effect === 'sets' &&
        ((isReset && holds(this.fn, node)) || ['--', '-='].includes(Reflect.get(change, 'operator')))
      );
    });
  }

  /** Whether the new value comes from the call's own variables. */
  get #isOwnValue(): boolean {
    const change = this.#change;
    const given: Node[] =
      change.type === 'AssignmentExpression' ? [change.right] : (Reflect.get(change, 'arguments') ?? []);
    return given
      .flatMap((each) => this.#syntax.within(each))
      .some((node) => this.#syntax.variableOf(node)?.scope.variableScope.block === this.fn);
  }

  #around(node: Node): Node[] {
    const parent = this.#syntax.parentOf(node);
    return isFunction(parent) || parent === node ? [] : [parent, ...this.#around(parent)];
  }

  #isGiven(node: Node): boolean {
    // What goes into an awaited call, as a request's number does, need not come out of it.
    const ends = (each: Node): boolean => isGiving(each) || each.type === 'AwaitExpression';
    const places = [node, ...this.uses.ofValue(node).map((use) => use.node)];
    return places.some((each) => this.#around(each).find(ends)?.type === 'CallExpression');
  }

  /** The tests of this state, each with the code that runs or not by it. */
  get #guards(): Node[][] {
    const syntax = this.#syntax;
    return this.#reads.flatMap(({ node }) => {
      const choice = holds(this.fn, node) ? this.#around(node).find(({ type }) => type === 'IfStatement') : undefined;
      if (choice?.type !== 'IfStatement' || !holds(choice.test, node)) return [];
      const leaves = syntax.within(choice.consequent).some(({ type }) => type === 'ReturnStatement');
      return [syntax.within(leaves ? this.fn : choice).filter((each) => isBefore(choice.test, each))];
    });
  }

  /** Whether it notes a record as seen, and so decides whether a later one is emitted. */
  get #isMark(): boolean {
    const isAdded = this.#change.type === 'CallExpression' && calledName(this.#change) === 'add';
    const isTrue = this.set.path.at(-1) === ANY && Reflect.get(this.#change, 'right')?.value === true;
    const decides = (code: Node[]): boolean =>
      code.includes(this.#change) && this.#gives(code) && !this.#notesMiss(code);
    return (isAdded || isTrue) && this.#guards.some(decides);
  }

  #gives(code: readonly Node[]): boolean {
    return [...reachOf(code, this.#syntax)].some(isGiving);
  }

  /** Whether it only notes that a lookup in the guarded code has found nothing, and a call that is spared it ends alike. */
  #notesMiss(code: readonly Node[]): boolean {
    const syntax = this.#syntax;
    const lookup = this.#pauses.find((pause) => code.includes(pause) && isBefore(pause, this.#change));
    const choice = this.#around(this.#change).find(({ type }) => type === 'IfStatement' || type === 'CatchClause');
    if (!lookup || !choice || !code.includes(choice)) return false;
    const ways = choice.type === 'IfStatement' ? [choice.consequent, choice.alternate] : [choice];
    const way = syntax.within(ways.find((each) => each && holds(each, this.#change)) ?? choice);
    const leaves = way.some(({ type }) => type === 'ReturnStatement' || type === 'ThrowStatement');
    const rest = leaves ? [] : code.filter((node) => isBefore(choice, node));
    return this.#gives([...way, ...rest]) === this.#gives(code.filter((node) => isBefore(node, lookup)));
  }

  /** Another call sets it while this one waits, and this one then reads it. */
  get #isOverwritten(): boolean {
    const [change, pause, syntax] = [this.#change, this.#pauseAfter, this.#syntax];
    // JavaScript reads the old value before it waits.
    const waitsIn = this.#pauses.find((each) => holds(change, each));
    const isOld = ({ node }: Touch): boolean => holds(change, node) && isBefore(node, waitsIn!);
    if (waitsIn && change.type === 'AssignmentExpression' && (this.#adds || this.#reads.some(isOld))) return true;
    const isAlways = this.#around(change).length === 2 && !this.set.path.includes(ANY);
    if (!pause || !isAlways || !(this.#adds ? !this.#isTakenBack : this.#isOwnValue)) return false;
    const later = reachOf(
      syntax.within(this.fn).filter((node) => isBefore(pause, node)),
      syntax,
    );
    return this.#reads.some(({ node, end }) => later.has(node) && (!this.#adds || this.#isGiven(end)));
  }

  /** It tells other calls that something is there, for which this one has still to wait. */
  #isTooEarly(all: readonly Touch[]): boolean {
    const pause = this.#pauseAfter;
    const code = this.#guards.find((each) => each.includes(this.#change) && each.includes(pause!));
    if (!code || this.#isTakenBack) return false;
    // The others may wait for the same promise, or until it is done.
    const waits = ({ node }: Touch): boolean =>
      !code.includes(node) &&
      this.#around(node).some(({ type }) => type === 'AwaitExpression' || type === 'WhileStatement');
    const rest = reachOf(
      code.filter((node) => !isBefore(node, this.#change) && !holds(this.#change, node)),
      this.#syntax,
    );
    const isFilled = (set: Touch): boolean => {
      const reads = all.filter(
        (read) => read.effect === 'reads' && !rest.has(read.node) && read.path[0] === set.path[0],
      );
      return !reads.some(waits) && reads.some(({ end }) => !isWithoutConsequence(end, this.#syntax));
    };
    const isLate = ({ effect, node }: Touch): boolean =>
      effect === 'sets' &&
      rest.has(node) &&
      !(
        holds(this.fn, node) &&
        this.#around(node)
          .slice(0, 2)
          .every((each) => isBefore(each, pause!))
      );
    const late = all.filter(isLate);
    return (
      !this.#others.some(waits) &&
      late.length > 0 &&
      late.some(isFilled) &&
      !all.some((each) => waits(each) && late.some(({ path }) => path[0] === each.path[0]))
    );
  }

  /** `inCalls` has the touches of all shared state by `map`. */
  sideBySide(inCalls: readonly Touch[]): Clash['kind'] | undefined {
    if (this.#isOverwritten) return 'overwritten';
    if (this.#isTooEarly(inCalls)) return 'half loaded';
    if (!this.#pauses.some((pause) => isBefore(pause, this.#change)) || this.#isTakenBack) return undefined;
    const values = [this.#change, ...this.#reads.flatMap(({ end }) => (holds(this.fn, end) ? end : []))];
    return this.#isMark || (this.#adds && values.some((each) => this.#isGiven(each))) ? 'out of order' : undefined;
  }

  /** A call that throws has already set it, and the next call for the same record finds it so or sets it again. */
  get isRepeated(): boolean {
    const pause = this.#pauseAfter;
    const isCaught = (node: Node): boolean => this.#around(node).some(({ type }) => type === 'TryStatement');
    if (!pause || this.#isTakenBack || (isCaught(pause) && !this.#isMark)) return false;
    const gathers = this.#adds || (this.#change.type === 'CallExpression' && calledName(this.#change) === 'push');
    return this.#isMark || (gathers && this.#isOwnValue && this.#reads.some(({ end }) => this.#isGiven(end)));
  }
}

/** The calls of a helper that always assigns its argument, each as if it were that assignment. */
function throughHelper(set: Touch, helper: FunctionNode, touches: readonly Touch[], uses: Uses): Setting[] {
  const { syntax } = uses;
  const change = syntax.parentOf(set.end);
  const isAlways = [change, syntax.parentOf(syntax.parentOf(change))].includes(helper.body);
  if (!isAlways || change.type !== 'AssignmentExpression' || change.operator !== '=') return [];
  if (syntax.variableOf(change.right)?.defs[0]?.type !== 'Parameter') return [];
  return (callsOf(helper, uses) ?? []).flatMap((call) => {
    const fn = syntax.functionAround(call);
    return fn?.async ? new Setting(set, fn, touches, uses, call) : [];
  });
}

/** It tells only of what is sure to be a mistake. */
export function clashIn(uses: Uses): Clash | undefined {
  const { syntax } = uses;
  for (const { takers, isConcurrent, retries } of rolesIn(syntax).all) {
    if (!isConcurrent && !retries) continue;
    const maps = takers.flatMap(({ taker, position }) => (position > 0 ? (functionAt(taker, syntax) ?? taker) : []));
    const reached = reachWithMethods(maps, syntax);
    const isShared = ({ node }: Touch): boolean => {
      const variable = syntax.variableOf(node);
      return variable !== undefined && !reached.has(variable.scope.variableScope.block);
    };
    const groups = sharedTouches(uses).map((touches) => touches.filter(isShared));
    const inCalls = groups.flat().filter(({ node }) => reached.has(node));
    for (const touches of groups)
      for (const set of touches.filter(({ effect, node }) => effect === 'sets' && reached.has(node))) {
        const fn = syntax.functionAround(set.node);
        if (!fn || !holds(fn, set.end)) continue;
        for (const setting of fn.async
          ? [new Setting(set, fn, touches, uses)]
          : throughHelper(set, fn, touches, uses)) {
          const kind = (isConcurrent && setting.sideBySide(inCalls)) || (retries && setting.isRepeated && 'repeated');
          if (kind) return { kind, node: set.node };
        }
      }
  }
  return undefined;
}

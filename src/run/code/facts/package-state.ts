import type { Node } from 'estree';
import { changesCollection } from '../changing-methods.js';
import { isFunction, type Syntax, type Variable } from '../syntax.js';
import type { Uses } from '../uses.js';
import { ANY, functionAt, isCall, isPackage, keyOf, labelAt, originOf, type Step, valuesOf } from '../values.js';
import { reachWithMethods } from './effects.js';
import { isDropped, isWithoutConsequence } from './inert.js';
import { ENVIRONMENT, type Kept, mayBeRead, meaningsOf, PackageCall, soleValueOf } from './package-code.js';
import { isUnset } from './places.js';
import { givesPromise, misuseOf } from './promises.js';
import { type Role, rolesIn } from './roles.js';
import { overlap } from './touches.js';
import { pairsOfRoles, type UnsharedState } from './unshared-state.js';

// State that one process leaves in a package, where another looks for it.

/** A part of a package, or of an object that the package has made as the job was loaded. */
interface Part {
  module: string;
  object: Variable | undefined;
  path: Step[];
}

interface Mention extends Part {
  /** A `command` is a call whose result is dropped, so that it is made only for what it changes. */
  kind: 'write' | 'command' | 'call' | 'read';
  node: Node;
}

/** Gives all of a package's code in one tree, unless it is too large, is a server's client, or lacks all of these words. */
export type PackageReader = (module: string, words?: readonly string[]) => Promise<Syntax | undefined>;

/** Stands for a call without arguments, which may hand out a singleton. */
const CALLED = '()';

function partAt(node: Node, syntax: Syntax, depth = 0): Part | undefined {
  const origin = originOf(node, syntax);
  if (origin && isPackage(origin.module)) return { ...origin, object: undefined };
  if (depth > 12) return undefined;
  const of = (inner: Node): Part | undefined => partAt(inner, syntax, depth + 1);
  const inside = (part: Part | undefined, step: Step): Part | undefined =>
    part && { ...part, path: [...part.path, step] };
  if (node.type === 'MemberExpression') return inside(of(node.object), keyOf(node));
  if (node.type === 'AwaitExpression') return of(node.argument);
  if (node.type === 'ChainExpression') return of(node.expression);
  if (node.type === 'CallExpression' && node.arguments.length === 0) return inside(of(node.callee), CALLED);
  const variable = syntax.variableOf(node);
  const [value, other] = valuesOf(variable).filter((each) => !isUnset(each));
  if (!value || other) return undefined;
  const declared = syntax.parentOf(variable!.identifiers[0] ?? node);
  if (declared.type === 'Property') return inside(of(value), keyOf(declared));
  const made = value.type === 'AwaitExpression' ? value.argument : value;
  const maker = isCall(made) && !syntax.functionAround(made) ? of(made.callee) : undefined;
  return maker ? { module: maker.module, object: variable, path: [] } : of(value);
}

function mentionsIn(syntax: Syntax): Mention[] {
  const { loading, awaited } = rolesIn(syntax);
  // The engine does nothing with what a hook returns.
  const isCommand = (call: Node): boolean => isDropped(call, syntax) || awaited.has(syntax.parentOf(call));
  return syntax.nodes.flatMap((node): Mention[] => {
    const parent = syntax.parentOf(node);
    const goesOn = parent.type === 'MemberExpression' && parent.object === node;
    const isNamed = node.type === 'MemberExpression' || (syntax.isReference(node) && !syntax.isWritten(node));
    const part = isNamed && !goesOn && !loading.has(node) && partAt(node, syntax);
    if (!part) return [];
    if (isCall(parent) && parent.callee === node)
      return [{ ...part, kind: isCommand(parent) ? 'command' : 'call', node: parent }];
    const isFilled =
      isCall(parent) && labelAt(parent.callee, syntax) === 'Object.assign' && parent.arguments[0] === node;
    const isSet =
      parent.type === 'UpdateExpression' || (parent.type === 'AssignmentExpression' && parent.left === node);
    return [{ ...part, kind: isSet || isFilled ? 'write' : 'read', node }];
  });
}

const isSame = (one: Part, other: Part): boolean =>
  one.object === other.object &&
  one.path.length === other.path.length &&
  one.path.every((step, at) => step === other.path[at]);

/** Decides whether one mention changes what one of another role's relies on. */
class Suspicion {
  /** The reader's own mentions of the package, and those of them on which its results may depend. */
  readonly #own: Mention[];
  readonly #reads: Mention[];

  constructor(
    private readonly set: Mention,
    private readonly reader: Role,
    all: readonly Mention[],
    private readonly job: Syntax,
  ) {
    const isOfIt = ({ module, object }: Part): boolean =>
      module === set.module && (!set.object || object === set.object);
    const hasResult = ({ kind, node }: Mention): boolean =>
      isDropped(node, job) ? job.within(node).some(isFunction) : kind !== 'write' && !isWithoutConsequence(node, job);
    this.#own = all.filter((each) => reader.reaches.has(each.node) && isOfIt(each));
    this.#reads = this.#own.filter(hasResult);
  }

  /** Where the reader relies on it. */
  async read(codeOf: PackageReader): Promise<Node | undefined> {
    const { set, job } = this;
    const kindOf = ({ kind }: Mention): string => (kind === 'command' ? 'call' : kind);
    if (set.kind === 'read' || this.#own.some((own) => isSame(own, set) && kindOf(own) === kindOf(set)))
      return undefined;
    const environment = [...this.reader.reaches].find((node) => labelAt(node, job) === ENVIRONMENT);
    const isAwaited = job.parentOf(set.node).type === 'AwaitExpression';
    // What is awaited may have gone to a server, and what is only asked may have filled a cache.
    let isCommand = set.kind === 'write' || (set.kind === 'command' && !isAwaited);
    if (this.#reads.length === 0 && !(isCommand && environment)) return undefined;
    const accessor = set.path.indexOf(CALLED);
    if (set.kind === 'write' && accessor < 0) return this.#overlapping(set.path);
    const code = await codeOf(set.module);
    if (accessor >= 0 && !(code && this.#givesState(set.path[accessor - 1], code))) return undefined;
    if (set.kind === 'write') return this.#overlapping(set.path);
    const called = code ? this.#meanings(set, code) : [];
    // It is a method of a Map, or its code is not read. An answer that is awaited comes from elsewhere.
    if (called.length === 0)
      return changesCollection(set.path.at(-1)) && !isAwaited && set.kind === 'command'
        ? this.#reads.find(({ node }) => job.parentOf(node).type !== 'AwaitExpression')?.node
        : undefined;
    const each = called.map((meaning) => new PackageCall([meaning], code!).sets);
    if (isCommand && environment && each.some((kept) => kept.has(ENVIRONMENT))) return environment;
    // In a large package, a name may have meanings that have nothing to do with this call.
    const isCertain = each.every(({ size }) => size > 0);
    const { sets: direct, replaces } = new PackageCall(called, code!, false);
    // A setting is a command, even if its caller awaits it or uses what it returns.
    const hasArguments = isCall(set.node) && set.node.arguments.length > 0;
    const isSetting = hasArguments && replaces.size > 0 && !this.#isForRecords;
    isCommand ||= isSetting;
    const kept = isCertain ? new Set(each.flatMap((all) => [...all])) : new Set(direct);
    // What the reader sets too, or works out when it is missing, is no loss. A command's arguments cannot be worked out.
    const isGiven = isSetting || (set.kind === 'command' && hasArguments);
    for (const own of this.#own) {
      const [deep, shallow] = [true, false].map(
        (isDeep) => new PackageCall(this.#meanings(own, code!), code!, isDeep).sets,
      );
      for (const also of deep!)
        if (own.kind === 'command' || !isGiven || !direct.has(also) || (!isCommand && shallow!.has(also)))
          kept.delete(also);
    }
    if (kept.size === 0) return undefined;
    return this.#reads.find((read) => {
      const seen =
        isCommand && isCertain ? this.#mayRead(read, code!) : new PackageCall(this.#meanings(read, code!), code!).names;
      return [...seen, ...read.path].some((one) => kept.has(one)) || (isCommand && isCertain && kept.has(ANY));
    })?.node;
  }

  get #isForRecords(): boolean {
    const takers = rolesIn(this.job).all.flatMap((role) => role.takers);
    const starts = takers.flatMap(({ taker, position }) =>
      position > 0 ? (functionAt(taker, this.job) ?? taker) : [],
    );
    return reachWithMethods(starts, this.job).has(this.set.node);
  }

  #meanings({ path, object }: Part, code: Syntax): Node[] {
    return meaningsOf(path.at(-1), code, object !== undefined || path.includes(CALLED));
  }

  /** A call may read any setting. */
  #overlapping(path: Step[]): Node | undefined {
    return this.#reads.find((read) => read.kind !== 'read' || overlap({ path }, read))?.node;
  }

  /** Whether a function returns what outlasts its call, and not something new. */
  #givesState(name: Step | undefined, code: Syntax): boolean {
    const meanings = meaningsOf(name, code, false);
    return meanings.length > 0 && meanings.every((each) => new PackageCall([each], code, false).returnsState);
  }

  /** Whatever a command keeps is meant to be read, so only a proof of the opposite will do. */
  #mayRead({ path, object }: Part, code: Syntax): Set<Kept> {
    const methods = [...this.reader.reaches].flatMap((node) =>
      node.type === 'MemberExpression' && !originOf(node, this.job) ? meaningsOf(keyOf(node), code, true) : [],
    );
    const starts = path.flatMap((step) => meaningsOf(step, code, object !== undefined));
    return mayBeRead(starts.length > 0 ? [...starts, ...methods] : [code.root], code);
  }
}

/** Where the promise that a package's function gives is used as if it were its result. */
export async function misusedPackagePromiseIn(uses: Uses, codeOf: PackageReader): Promise<Node | undefined> {
  for (const { kind, node, module, path, object } of mentionsIn(uses.syntax)) {
    const misused = kind === 'call' && node.type === 'CallExpression' && misuseOf(node, uses);
    const code = misused && (await codeOf(module, ['async ', 'new Promise(']));
    if (!code) continue;
    const meanings = meaningsOf(path.at(-1), code, object !== undefined);
    if (meanings.length > 0 && meanings.every((each) => givesPromise(soleValueOf(each, code), code))) return misused;
  }
  return undefined;
}

export async function packageStateIn(syntax: Syntax, codeOf: PackageReader): Promise<UnsharedState | undefined> {
  const pairs = pairsOfRoles(syntax);
  const all = pairs.length > 0 ? mentionsIn(syntax) : [];
  // With `void`, a job says that a call keeps nothing for others.
  const isExcused = (node: Node): boolean => {
    const parent = syntax.parentOf(node);
    return parent.type === 'AwaitExpression' ? isExcused(parent) : isUnset(parent);
  };
  for (const set of all.filter(({ node }) => !isExcused(node)))
    for (const { setter, reader } of pairs) {
      if (!setter.reaches.has(set.node) || reader.reaches.has(set.node)) continue;
      const node = await new Suspicion(set, reader, all, syntax).read(codeOf);
      const named = syntax.code.slice(...(isCall(set.node) ? set.node.callee : set.node).range!);
      // An import in the middle of an expression has become a path.
      if (node)
        return { name: named.includes(set.module) ? set.path.join('.') : named, setter, reader, node: set.node };
    }
  return undefined;
}

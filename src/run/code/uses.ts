import type { Node, Pattern } from 'estree';
import type { FunctionNode, NodeOf, Syntax, Variable } from './syntax.js';
import { ANY, functionAt, importOf, isNaming, keyOf, META, type Origin, type Step, spelledOnce } from './values.js';

/**
 * What code does with the part of a value at the end of `path`. To `look` is to test, compare or convert it. It has
 * escaped once it goes where the tree cannot follow, and anything may then be done with it.
 */
export interface Use {
  kind: 'look' | 'call' | 'write' | 'escape';
  path: Step[];
  /** The call, or else the expression that has the part. */
  node: Node;
}

export type OutsideUse = Use & Origin;

/** Helpers that call each other could otherwise multiply them without end. */
const MOST_USES = 2000;
const LOOKING: ReadonlySet<Node['type']> = new Set([
  ...(['BinaryExpression', 'ExpressionStatement', 'SwitchStatement', 'SwitchCase'] as const),
  ...(['IfStatement', 'WhileStatement', 'DoWhileStatement', 'ForStatement'] as const),
]);

const below = (step: Step, uses: readonly Use[]): Use[] => uses.map((use) => ({ ...use, path: [step, ...use.path] }));
const only = (kind: Use['kind'], node: Node): Use[] => [{ kind, path: [], node }];

export const namesArguments = (fn: FunctionNode, syntax: Syntax): boolean =>
  syntax.within(fn).some((node) => node.type === 'Identifier' && node.name === 'arguments');

/** Follows values through properties, variables, destructuring and the code's own functions, to all that is done with them. */
export class Uses {
  readonly #byVariable = new Map<Variable, Use[]>();

  constructor(readonly syntax: Syntax) {}

  /** Of every global and import. */
  get outside(): OutsideUse[] {
    const from = ({ module, path }: Origin, uses: readonly Use[]): OutsideUse[] =>
      uses.map((use) => ({ ...use, ...spelledOnce({ module, path: [...path, ...use.path] }) }));
    const metas = this.syntax.ofType('MetaProperty').filter(({ meta }) => meta.name === 'import');
    return [
      ...this.syntax.globals.flatMap((name) => from({ module: '', path: [name.name] }, this.ofValue(name))),
      ...metas.flatMap((meta) => from({ module: '', path: [META] }, this.ofValue(meta))),
      ...this.syntax.variables.flatMap((variable) => {
        const origin = importOf(variable);
        return origin ? from(origin, this.ofVariable(variable)) : [];
      }),
    ];
  }

  /** Of whatever the variable holds. */
  ofVariable(variable: Variable): Use[] {
    const known = this.#byVariable.get(variable);
    if (known) return known;
    const escaped = only('escape', variable.identifiers[0] ?? variable.scope.block);
    // This is the answer for a value that finds its way back to the variable.
    this.#byVariable.set(variable, escaped);
    const uses = variable.references.flatMap((each) => (each.isRead() ? this.ofValue(each.identifier as Node) : []));
    const isExported = variable.defs.some(({ node, parent }) =>
      this.syntax.parentOf(parent ?? node).type.startsWith('Export'),
    );
    if (uses.length <= MOST_USES) this.#byVariable.set(variable, isExported ? [...uses, ...escaped] : uses);
    return this.#byVariable.get(variable)!;
  }

  /** Of the argument at this position. */
  ofArgument(fn: FunctionNode, position: number): Use[] {
    const hasRest = fn.params.slice(0, position + 1).some(({ type }) => type === 'RestElement');
    if (hasRest || namesArguments(fn, this.syntax)) return only('escape', fn);
    return fn.params[position] ? this.ofPattern(fn.params[position], fn) : [];
  }

  ofValue(node: Node): Use[] {
    const parent = this.syntax.parentOf(node);
    if (this.#isTarget(node, parent)) return only('write', node);
    if (LOOKING.has(parent.type)) return only('look', node);
    switch (parent.type) {
      case 'MemberExpression':
        return parent.object === node ? below(keyOf(parent), this.ofValue(parent)) : only('look', node);
      case 'CallExpression':
      case 'NewExpression':
        return parent.callee === node ? only('call', parent) : this.#ofPassed(node, parent);
      case 'TaggedTemplateExpression':
        return only('call', parent);
      case 'TemplateLiteral':
        return only(this.syntax.parentOf(parent).type === 'TaggedTemplateExpression' ? 'escape' : 'look', node);
      case 'UnaryExpression':
        return only('look', node);
      case 'ChainExpression':
        return this.ofValue(parent);
      case 'LogicalExpression':
        return [...only('look', node), ...this.ofValue(parent)];
      case 'ConditionalExpression':
        return parent.test === node ? only('look', node) : this.ofValue(parent);
      case 'SequenceExpression':
        return parent.expressions.at(-1) === node ? this.ofValue(parent) : only('look', node);
      case 'VariableDeclarator':
        return this.#ofBound(this.ofPattern(parent.id, parent), node);
      case 'SpreadElement':
      case 'ForOfStatement':
        return below(ANY, only('escape', node));
      default:
        return only('escape', node);
    }
  }

  #isTarget(node: Node, parent: Node): boolean {
    switch (parent.type) {
      case 'AssignmentExpression':
      case 'AssignmentPattern':
      case 'ForInStatement':
      case 'ForOfStatement':
        return parent.left === node;
      case 'Property':
        return parent.value === node && this.syntax.parentOf(parent).type === 'ObjectPattern';
      case 'UnaryExpression':
        return parent.operator === 'delete';
      case 'ChainExpression':
        return false;
      default:
        return parent.type === 'UpdateExpression' || parent.type === 'ArrayPattern' || parent.type === 'RestElement';
    }
  }

  /** A value that is bound and never used has still been looked for. */
  #ofBound(uses: Use[], node: Node): Use[] {
    return uses.length > 0 ? uses : only('look', node);
  }

  #ofPassed(node: Node, call: NodeOf<'CallExpression'> | NodeOf<'NewExpression'>): Use[] {
    const given: readonly Node[] = call.arguments;
    if (isNaming(call)) return this.ofValue(call);
    const helper = functionAt(call.callee, this.syntax);
    const position = given.indexOf(node);
    if (!helper || given.slice(0, position).some(({ type }) => type === 'SpreadElement')) return only('escape', node);
    return this.#ofBound(this.ofArgument(helper, position), node);
  }

  ofPattern(pattern: Pattern, declaration: Node): Use[] {
    switch (pattern.type) {
      case 'Identifier': {
        const variable = this.syntax.declaredBy(declaration).find(({ identifiers }) => identifiers.includes(pattern));
        return this.ofVariable(variable!);
      }
      case 'AssignmentPattern':
        return this.ofPattern(pattern.left, declaration);
      case 'ObjectPattern':
        return pattern.properties.flatMap((part) =>
          part.type === 'Property'
            ? below(keyOf(part), this.#ofBound(this.ofPattern(part.value, declaration), part))
            : below(ANY, only('escape', part)),
        );
      default:
        return below(ANY, only('escape', pattern));
    }
  }
}

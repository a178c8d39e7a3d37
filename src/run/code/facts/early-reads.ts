import type { Node } from 'estree';
import { holds, type NodeOf, type Syntax, type Variable } from '../syntax.js';

/** Whether a local `const`, `let`, class or parameter may be used before it has its value. */
function isUsedEarly(syntax: Syntax, { defs: [definition], references, scope }: Variable): boolean {
  // Those at the top have theirs once the module is loaded.
  if (!definition || scope.type === 'module' || scope.type === 'class' || scope.block.type === 'Program') return false;
  if (definition.type === 'FunctionName' || (definition.type === 'Variable' && definition.parent.kind === 'var'))
    return false;
  const declared: Node = definition.type === 'Parameter' ? definition.name : definition.node;
  const loop = definition.type === 'Variable' ? syntax.parentOf(definition.parent) : declared;
  const readyAt = ('right' in loop ? loop.right : declared).range![1];
  const canJumpTo = (node: Node): boolean => {
    if (node === scope.block || holds(node, declared)) return false;
    return node.type === 'FunctionDeclaration' || node.type === 'SwitchCase' || canJumpTo(syntax.parentOf(node));
  };
  return references.some(({ identifier, init }) => {
    const name = identifier as Node;
    return !init && (name.range![0] < readyAt || (definition.type !== 'Parameter' && canJumpTo(name)));
  });
}

function mayMissSuper(syntax: Syntax, method: NodeOf<'MethodDefinition'>): boolean {
  const owner = syntax.parentOf(syntax.parentOf(method)) as NodeOf<'ClassExpression'>;
  if (method.kind !== 'constructor' || !owner.superClass) return false;
  const [first] = method.value.body.body;
  const call = first?.type === 'ExpressionStatement' ? first.expression : undefined;
  if (call?.type !== 'CallExpression' || call.callee.type !== 'Super') return true;
  return syntax.within(call).some(({ type }) => type === 'ThisExpression');
}

/** Whether the code may use a variable or `this` too early, for which V8 throws a ReferenceError. */
export const mayReadEarly = (syntax: Syntax): boolean =>
  syntax.variables.some((variable) => isUsedEarly(syntax, variable)) ||
  syntax.ofType('MethodDefinition').some((method) => mayMissSuper(syntax, method));

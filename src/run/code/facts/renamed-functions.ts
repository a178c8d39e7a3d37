import type { Identifier, Node } from 'estree';
import { isFunction, type Syntax } from '../syntax.js';

/** The name that a function or a class gets from the code. */
function nameOf(node: Node, syntax: Syntax): Identifier | undefined {
  if (!isFunction(node) && node.type !== 'ClassDeclaration' && node.type !== 'ClassExpression') return undefined;
  const parent = syntax.parentOf(node);
  const holder = parent.type === 'VariableDeclarator' ? parent.id : 'left' in parent ? parent.left : undefined;
  return ('id' in node && node.id) || (holder?.type === 'Identifier' ? holder : undefined);
}

/**
 * Whether the compiler has changed the name of a function or a class. It numbers a name that two scopes use, and renames
 * a class that refers to itself, and a default export that has no name.
 */
export function renamesFunctions(syntax: Syntax, nameAsWritten: (name: Identifier) => string): boolean {
  return syntax.nodes.some((node) => {
    const id = nameOf(node, syntax);
    if (!id) return false;
    const isMadeUp = id.name.includes('_default') || (node.type === 'ClassExpression' && id.name.startsWith('_'));
    return isMadeUp || nameAsWritten(id) !== id.name;
  });
}

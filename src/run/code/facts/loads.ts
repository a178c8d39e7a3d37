import type { Node } from 'estree';
import type { Syntax } from '../syntax.js';
import { calledName, piecesOf, startOf } from '../values.js';

/** An import or a `require`. */
export interface Load {
  node: Node;
  /** All of the specifier or, unless `isWhole`, its fixed start. */
  start: string;
  isWhole: boolean;
  /** The fixed end of a specifier that is computed. */
  end: string;
  /** The names that it takes from the module. */
  names: string[];
}

const nameOf = (node: Node): string =>
  node.type === 'Identifier' ? node.name : String((node as { value?: unknown }).value);

function specifierOf(node: Node): Node | undefined {
  if (node.type === 'CallExpression')
    return node.callee.type === 'Identifier' && node.callee.name === 'require' ? node.arguments[0] : undefined;
  return 'source' in node ? (node.source ?? undefined) : undefined;
}

function namesTaken(node: Node): string[] {
  if (node.type === 'ExportNamedDeclaration') return node.specifiers.map(({ local }) => nameOf(local));
  if (node.type !== 'ImportDeclaration') return [];
  return node.specifiers.flatMap((taken) =>
    taken.type === 'ImportSpecifier'
      ? nameOf(taken.imported)
      : taken.type === 'ImportDefaultSpecifier'
        ? 'default'
        : [],
  );
}

export function loadsOf({ nodes }: Syntax): Load[] {
  return nodes.flatMap((node) => {
    const specifier = specifierOf(node);
    if (!specifier) return [];
    const pieces = piecesOf(specifier);
    return { node, ...startOf(pieces), end: pieces.at(-1) ?? '', names: namesTaken(node) };
  });
}

/** Whether a module's name could reach a loader from anywhere in the code. */
export function loadsByName(syntax: Syntax): boolean {
  const findsModules = (node: Node): boolean =>
    (node.type === 'Identifier' && node.name === 'createRequire') ||
    (node.type === 'CallExpression' &&
      calledName(node) === 'resolve' &&
      node.callee.type === 'MemberExpression' &&
      (node.callee.object.type === 'MetaProperty' || nameOf(node.callee.object) === 'require'));
  return loadsOf(syntax).some(({ isWhole }) => !isWhole) || syntax.nodes.some(findsModules);
}

export function awaitsAtTop(syntax: Syntax): boolean {
  const waits = (node: Node): boolean =>
    node.type === 'AwaitExpression' ||
    (node.type === 'ForOfStatement' && node.await) ||
    (node.type === 'VariableDeclaration' && String(node.kind) === 'await using');
  return syntax.nodes.some((node) => waits(node) && !syntax.functionAround(node));
}

/** The names that a module exports itself, and the specifiers of the modules whose names it passes on. */
export function exportsOf(syntax: Syntax): { names: string[]; passesOn: string[] } {
  const names = syntax.root.body.flatMap((node) => {
    if (node.type === 'ExportDefaultDeclaration') return 'default';
    if (node.type === 'ExportAllDeclaration') return node.exported ? nameOf(node.exported) : [];
    if (node.type !== 'ExportNamedDeclaration') return [];
    const declared = node.declaration ? syntax.declaredBy(node.declaration) : [];
    const own = declared.filter(({ scope }) => scope.type === 'module').map(({ name }) => name);
    return [...own, ...node.specifiers.map(({ exported }) => nameOf(exported))];
  });
  const passesOn = syntax
    .ofType('ExportAllDeclaration')
    .flatMap(({ exported, source }) => (exported ? [] : nameOf(source)));
  return { names, passesOn };
}

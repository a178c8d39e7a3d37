import { dirname, join } from 'node:path';
import type { Node } from 'estree';
import type { NodeOf, Syntax } from '../syntax.js';
import { calledName, keyOf, piecesOf, resolve, type Step, startOf } from '../values.js';

/** Calls and properties that give the same place in another form. */
const SAME_PLACE: ReadonlySet<Step> = new Set(['fileURLToPath', 'pathToFileURL', 'normalize', 'href', 'pathname']);
const COMPARING = ['===', '!==', '==', '!='];

/** Follows expressions that start from a file's own place, to the paths that they end at. */
class PathFollower {
  readonly #seen = new Set<Node>();

  constructor(private readonly syntax: Syntax) {}

  /** `node` stands for `path`. */
  from(node: Node, path: string): string[] {
    const parent = this.syntax.parentOf(node);
    switch (parent.type) {
      case 'CallExpression':
      case 'NewExpression':
        return this.#passed(node, parent, path);
      case 'MemberExpression':
        return SAME_PLACE.has(keyOf(parent)) ? this.from(parent, path) : [path];
      case 'BinaryExpression':
        if (COMPARING.includes(parent.operator)) return [];
        return parent.operator === '+' && parent.left === node
          ? this.#extended(parent, path, this.#piecesOf(parent.right))
          : [path];
      case 'TemplateLiteral':
        return parent.expressions[0] === node && piecesOf(parent)[0] === ''
          ? this.#extended(parent, path, piecesOf(parent).slice(2))
          : [path];
      case 'VariableDeclarator':
        return this.#kept(parent, path);
      default:
        return [path];
    }
  }

  #piecesOf(node: Node): (string | undefined)[] {
    return piecesOf(resolve(node, this.syntax));
  }

  #passed(node: Node, call: NodeOf<'CallExpression'> | NodeOf<'NewExpression'>, path: string): string[] {
    const name = calledName(call);
    const [first, ...rest] = call.arguments;
    if (name === 'URL' && rest[0] === node)
      return this.#extended(call, dirname(path), ['/', ...this.#piecesOf(first!)]);
    if (first !== node) return [path];
    if (name === 'createRequire') return [];
    if (name === 'dirname') return this.from(call, dirname(path));
    if (name !== 'join' && name !== 'resolve') return SAME_PLACE.has(name) ? this.from(call, path) : [path];
    return this.#extended(
      call,
      path,
      rest.flatMap((part) => ['/', ...this.#piecesOf(part)]),
    );
  }

  /** Of a computed name, only the folder is known. */
  #extended(node: Node, path: string, pieces: readonly (string | undefined)[]): string[] {
    const { start, isWhole } = startOf(pieces);
    return isWhole ? this.from(node, join(path + start)) : [dirname(join(`${path}${start}*`))];
  }

  #kept(declarator: NodeOf<'VariableDeclarator'>, path: string): string[] {
    const [variable] = this.syntax.declaredBy(declarator);
    const isExported = this.syntax.parentOf(this.syntax.parentOf(declarator)).type === 'ExportNamedDeclaration';
    if (declarator.id.type !== 'Identifier' || isExported || this.#seen.has(declarator)) return [path];
    this.#seen.add(declarator);
    const reads = variable!.references.filter((each) => each.isRead());
    return reads.flatMap(({ identifier }) => this.from(identifier as Node, path));
  }
}

/**
 * The files and folders that the code in `file` makes from its own place. Where it lets that place escape, the list has
 * the file itself or its folder.
 */
export function pathsNamedIn(syntax: Syntax, file: string): string[] {
  const follower = new PathFollower(syntax);
  const byName = (node: Node, name: Step): string[] => {
    if (name === 'resolve' || name === 'main') return [];
    return follower.from(node, name === 'dirname' ? dirname(file) : file);
  };
  const fromMeta = syntax.ofType('MetaProperty').flatMap((node) => {
    const parent = syntax.parentOf(node);
    if (node.meta.name !== 'import') return [];
    return parent.type === 'MemberExpression' ? byName(parent, keyOf(parent)) : [file];
  });
  const fromGlobals = syntax.globals.flatMap((node) =>
    node.name === '__dirname' || node.name === '__filename' ? byName(node, node.name.slice(2)) : [],
  );
  return [...fromMeta, ...fromGlobals];
}

import type { Identifier, Node } from 'estree';
import type { NodeOf, Syntax } from '../syntax.js';
import { importOf } from '../values.js';
import { type Edit, edited, inPlaceOf } from './edits.js';

/** What a bundle's tree does not show. */
export interface BundleOrigins {
  /** The variable through which the script gets modules, by `module(name)`, and a file's place, by `meta(path)`. */
  host: string;
  /** The file that a node came from. */
  fileOf(node: Node): string;
  /** Whether a variable at the top of the bundle was a `const`, a `let` or a class in its own file. */
  wasLexical(name: Identifier): boolean;
}

const text = JSON.stringify;

/** Imports are hoisted, so each becomes a constant at the top. */
function importsOf(syntax: Syntax, { host }: BundleOrigins, constants: Map<string, string>): Edit[] {
  return syntax.ofType('ImportDeclaration').map((node) => {
    for (const variable of syntax.declaredBy(node)) {
      const module = `${host}.module(${text(node.source.value)})`;
      const steps = importOf(variable)!.path.map((step) => `[${text(step)}]`);
      const isNamespace = variable.defs[0]!.node.type === 'ImportNamespaceSpecifier';
      constants.set(
        variable.name,
        isNamespace ? `{ __proto__: ${module}, default: ${module} }` : module + steps.join(''),
      );
    }
    return inPlaceOf(node, '', syntax.code);
  });
}

/** `import.meta`, `__dirname` and `__filename` mean the file in which they were written. */
function placesOf(syntax: Syntax, { host, fileOf }: BundleOrigins, constants: Map<string, string>): Edit[] {
  const metas = syntax.ofType('MetaProperty').filter(({ meta }) => meta.name === 'import');
  const globals = syntax.globals.filter(({ name }) => name === '__dirname' || name === '__filename');
  return [...metas, ...globals].map((node) => {
    const name = `$at$${constants.size}`;
    const part = node.type === 'Identifier' ? `.${node.name.slice(2)}` : '';
    constants.set(name, `${host}.meta(${text(fileOf(node))})${part}`);
    const parent = syntax.parentOf(node);
    const key = parent.type === 'Property' && parent.shorthand ? `${(node as Identifier).name}: ` : '';
    const edit = inPlaceOf(node, key + name, syntax.code);
    // Facts know a function by the text that it will have.
    if (edit.text.length === edit.range[1] - edit.range[0]) syntax.rewrite(edit);
    return edit;
  });
}

/** The bundler turns `const`, `let` and `class` into `var`, which gives `undefined` where it is read too early. */
function letsOf(syntax: Syntax, { wasLexical }: BundleOrigins): Edit[] {
  const wereLexical = (node: NodeOf<'VariableDeclaration'>): boolean =>
    syntax
      .declaredBy(node)
      .every(({ identifiers }) => identifiers.length === 1 && wasLexical(identifiers[0] as Identifier));
  return syntax.root.body.flatMap((node): Edit[] =>
    node.type === 'VariableDeclaration' && node.kind === 'var' && wereLexical(node)
      ? [{ range: [node.range![0], node.range![0] + 'var'.length], text: 'let' }]
      : [],
  );
}

/** Makes the body of a function of a bundle that exports nothing. No line moves, and only the first one's columns do. */
export function asScript(syntax: Syntax, origins: BundleOrigins): string {
  const constants = new Map<string, string>();
  const edits = [
    ...importsOf(syntax, origins, constants),
    ...placesOf(syntax, origins, constants),
    ...letsOf(syntax, origins),
  ];
  const head = Array.from(constants, ([name, value]) => `const ${name} = ${value}; `).join('');
  return head + edited(syntax.code, edits);
}

import type { Node } from 'estree';
import { staysHere } from '../facts/stays-here.js';
import { namesIn } from '../facts/texts.js';
import type { Uses } from '../uses.js';
import type { Edit } from './edits.js';
import { type LineOf, matchAt } from './matches.js';

/** With two digits, a name is as long as `Date`. */
const PREFIX = '$q';

/**
 * Turns uses of slow built-ins into calls of new functions, in the tree's own code and without moving anything around them. Returns
 * the declarations of those functions, which belong at the end of the code. Each tries a shortcut, through the object that `quick`
 * is code for, and otherwise does what was written.
 */
export function takeShortcuts(uses: Uses, quick: string, lineOf: LineOf = () => undefined): string {
  const { syntax } = uses;
  if (syntax.hidesNames || namesIn(syntax).some((name) => name.startsWith(PREFIX))) return '';
  const fits = ({ range, text }: Edit): boolean =>
    text.length <= range[1] - range[0] && !syntax.code.slice(...range).includes('\n');
  const [names, rewritten] = [new Map<string, string>(), new Set<Node>()];
  // The inner calls come first, since an outer one moves their code; and the emits in a loop before its split.
  for (const node of syntax.nodes.toReversed()) {
    const match = matchAt(node, { uses, quick, lineOf, rewritten });
    if (!match || !syntax.functionAround(node) || !staysHere(node, uses)) continue;
    const rest = `(${match.parameters ?? 'it'}) { ${match.body} }`;
    const name = names.get(rest) ?? `${PREFIX}${names.size}`;
    const edits = match.edits(name);
    if (!edits.every(fits)) continue;
    for (const { range, text } of edits) syntax.rewrite({ range, text: text.padEnd(range[1] - range[0]) });
    names.set(rest, name);
    rewritten.add(node);
  }
  return Array.from(names, ([rest, name]) => `\nfunction ${name}${rest}`).join('');
}

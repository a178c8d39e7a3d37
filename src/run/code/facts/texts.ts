import type { Syntax } from '../syntax.js';
import { ANY, keyOf, piecesOf, startOf } from '../values.js';

/** The strings that stand whole in the code. */
export function textsIn({ nodes }: Syntax): string[] {
  return nodes.flatMap((node) => {
    const { start, isWhole } = startOf(node.type === 'BinaryExpression' ? [undefined] : piecesOf(node));
    return isWhole ? start : [];
  });
}

/** The fixed start and end of each string that it computes. */
export function computedTextsIn({ nodes }: Syntax): { start: string; end: string }[] {
  return nodes.flatMap((node) => {
    const pieces = piecesOf(node);
    const { start, isWhole } = startOf(pieces);
    return start && !isWhole ? { start, end: pieces.at(-1) ?? '' } : [];
  });
}

/** The names of its variables and properties. */
export const namesIn = (syntax: Syntax): string[] => syntax.ofType('Identifier').map(({ name }) => name);

/** Each property that it names together with its owner, as in `Claims.MISSING`. */
export function membersIn(syntax: Syntax): string[] {
  return syntax.ofType('MemberExpression').flatMap((node) => {
    const { object } = node;
    const owner = object.type === 'MemberExpression' ? keyOf(object) : object.type === 'Identifier' ? object.name : ANY;
    const name = keyOf(node);
    return owner === ANY || name === ANY ? [] : `${owner}.${name}`;
  });
}

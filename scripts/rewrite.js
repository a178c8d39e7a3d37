// Changes the bundler's output by its tree.
import { parse } from 'acorn';

/** `editsOf` gets the module's statements, and gives edits of the form [start, end, text] that do not overlap. */
export function rewritten(code, editsOf) {
  const { body } = parse(code, { ecmaVersion: 'latest', sourceType: 'module' });
  let [result, done] = ['', 0];
  for (const [start, end, text] of editsOf(body).sort(([one], [other]) => one - other)) {
    result += code.slice(done, start) + text;
    done = end;
  }
  return result + code.slice(done);
}

export function nodesOfType(type, below, found = []) {
  if (below?.type === type) found.push(below);
  if (typeof below === 'object' && below !== null)
    for (const child of Object.values(below)) nodesOfType(type, child, found);
  return found;
}

/** Edits that turn each `var` at the top into `const`, if it declares one variable that `isConstant` accepts. */
export function constantsIn(body, isConstant) {
  return body
    .filter(({ kind, declarations }) => kind === 'var' && declarations.length === 1 && isConstant(declarations[0]))
    .map(({ start }) => [start, start + 'var'.length, 'const']);
}

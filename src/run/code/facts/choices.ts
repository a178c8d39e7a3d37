import type { Node } from 'estree';
import { changesObject } from '../changing-methods.js';
import { isFunction, once, type Syntax } from '../syntax.js';
import type { Uses } from '../uses.js';
import { functionAt, importOf, reachOf, valuesOf } from '../values.js';
import { Constants } from './constants.js';
import { isLocal } from './places.js';

// Code that could set a variable, but may never run.

const isComplete = (choice: Node | null | undefined): boolean =>
  choice?.type === 'IfStatement' ? isComplete(choice.alternate) : !!choice;

const leaves = (node: Node): boolean =>
  node.type === 'BlockStatement' ? node.body.some(leaves) : node.type === 'ReturnStatement';

/** For each choice in its function that decides whether a node runs, the test and the code that it decides on. */
function choicesAround(node: Node, syntax: Syntax): Node[][] {
  const parent = syntax.parentOf(node);
  if (parent === node || isFunction(parent)) return [];
  const outer = choicesAround(parent, syntax);
  if (parent.type === 'BlockStatement') {
    const first = parent.body.findIndex((each) => each.type === 'IfStatement' && leaves(each.consequent));
    const isAfter = first >= 0 && parent.body[first]!.range![1] <= node.range![0];
    return isAfter ? [parent.body.slice(first), ...outer] : outer;
  }
  const decides =
    parent.type === 'CatchClause' ||
    (parent.type === 'IfStatement' && parent.test !== node && !isComplete(parent)) ||
    (parent.type === 'LogicalExpression' && parent.right === node);
  return decides ? [[parent], ...outer] : outer;
}

/**
 * Returns a test of whether a node runs only by a choice that reads neither state nor `params`. A choice that does read state
 * fills a cache, loads on first use, or uses what it has just set.
 */
export const chosenIn = once((uses: Uses): ((node: Node) => boolean) => {
  const { syntax } = uses;
  const constants = new Constants(uses);
  const readsState = (node: Node): boolean => {
    if (node.type === 'Identifier' && node.name === 'params') return true;
    const variable = syntax.isReference(node) && syntax.variableOf(node);
    const isState = variable
      ? !isLocal(node, syntax) &&
        !functionAt(node, syntax) &&
        importOf(variable)?.module !== 'maptally' &&
        constants.depthOf(variable) === undefined
      : node.type === 'ThisExpression' || ['globalThis', 'global'].includes(Reflect.get(node, 'name'));
    return (
      isState &&
      uses.ofValue(node).some(({ kind, path }) => kind !== 'write' && !(kind === 'call' && changesObject(path.at(-1))))
    );
  };
  const leadsTo = (node: Node): Node[] =>
    syntax.isReference(node) && isLocal(node, syntax) ? valuesOf(syntax.variableOf(node)) : [];
  const known = new Map<Node, boolean>();
  const isBlind = (code: Node[]): boolean =>
    known.get(code[0]!) ??
    known.set(code[0]!, ![...reachOf(code, syntax, { leadsTo })].some(readsState)).get(code[0]!)!;
  return (node) => {
    const choices = choicesAround(node, syntax);
    return choices.length > 0 && choices.every(isBlind);
  };
});

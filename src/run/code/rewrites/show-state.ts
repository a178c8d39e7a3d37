import { closedFunctions, repeatableVariables } from '../facts/repeatable.js';
import { Syntax } from '../syntax.js';
import type { Uses } from '../uses.js';

/**
 * A last statement for the `script` that was made of `bundle`, which gives the host a `ShownState`. It is empty unless
 * every load is proven to start alike.
 */
export function showState(bundle: Uses, script: string, host: string): string {
  const variables = repeatableVariables(bundle, host);
  // Other rewrites may have changed the texts of functions.
  const final = variables && Syntax.of(script);
  if (!final) return '';
  return `\n;${host}.state = { variables: () => [${variables.join()}], closed: ${JSON.stringify(closedFunctions(final))} };`;
}

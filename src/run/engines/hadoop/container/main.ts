import { nodeProblem, WRONG_NODE_STATUS } from '../../../../base/settings/node-version.js';

// What NodeProcess.java starts. The rest is loaded only once it is known to be able to load.

const problem = nodeProblem();
if (problem) {
  console.error(problem);
  process.exit(WRONG_NODE_STATUS);
}
void import('./run-container.js').then(({ runContainer }) => runContainer());

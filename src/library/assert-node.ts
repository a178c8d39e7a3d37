import { nodeProblem } from '../base/settings/node-version.js';

// Each entry point imports this first.
const problem = nodeProblem();
if (problem) throw new Error(problem);

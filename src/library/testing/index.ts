/// <reference types="node" preserve="true" />
import '../assert-node.js';

export type { ShownReject } from '../../tracker/report/report.js';
export type { TestJobOptions, TestJobResult } from './all-ways.js';
export { testJob } from './test-job.js';

export type { Check } from './check.js';
export { judgeCheck, needingBaseline } from './judge-check.js';
export { assertKnownCounters } from './known-counters.js';
export { parseCheck } from './parse-check.js';
export { withoutRecords } from './without-records.js';

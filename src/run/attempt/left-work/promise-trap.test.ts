import { runInThisContext } from 'node:vm';
import { expect, test } from 'vitest';
import { trapPromises } from './promise-trap.js';

const BUNDLE = '/jobs/job.js';

test.each(["'' + p", '2 * p', 'p > 1', '[1, p].join()', 'JSON.stringify({ p })'])(
  "%s fails only in the job's own code, and only while it runs",
  (code) => {
    const inFile = (filename: string) => () => runInThisContext(`(p) => ${code}`, { filename })(Promise.resolve(1));
    const release = trapPromises(BUNDLE);
    try {
      expect(inFile(BUNDLE)).toThrow('A promise is used as if it were its result.');
      expect(inFile('/jobs/node_modules/logger/index.js')).not.toThrow();
    } finally {
      release();
    }
    expect(inFile(BUNDLE)).not.toThrow();
  },
);

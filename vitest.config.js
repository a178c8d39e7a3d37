import { defineConfig } from 'vitest/config';

/** These run at length with `npm run test:chaos`, and in short in CI. */
export const RANDOM_ROUNDS = [
  'test/chaos.test.ts',
  'test/resume-chaos.test.ts',
  'test/model.test.ts',
  'test/update-histories.test.ts',
];

export default defineConfig({
  test: {
    include: ['src/**/*.test.ts', 'test/*.test.ts', 'examples/**/*.test.ts'],
    exclude: RANDOM_ROUNDS,
    // Most tests wait for processes, so even the last core is worth using.
    maxWorkers: '100%',
    testTimeout: 60_000,
    // The package runs as it was built.
    server: { deps: { external: [/\/dist\//] } },
  },
});

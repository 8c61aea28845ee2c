import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    // Most tests wait for child processes, so two cores keep three files busy.
    maxWorkers: 3,
    projects: [
      {
        test: {
          name: 'quick',
          include: ['test/**/*.test.ts'],
          exclude: ['test/real/**'],
          isolate: false,
          testTimeout: 120_000,
          hookTimeout: 120_000,
        },
      },
      {
        test: {
          name: 'real',
          include: ['test/real/**/*.test.ts'],
          exclude: ['**/node_modules/**'],
          testTimeout: 420_000,
          hookTimeout: 420_000,
        },
      },
    ],
  },
});

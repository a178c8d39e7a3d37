import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { jobFile, project } from '../support/project.js';

const root = join(import.meta.dirname, '../..');
const { devDependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const example = (name) => readFileSync(join(root, 'examples/claims', name));

const SOURCES = {
  // The package is built already, and building again would pull it from under the other tests.
  'npm pack': (folder) =>
    join(
      folder,
      execFileSync('npm', ['pack', '--silent', '--ignore-scripts', '--pack-destination', folder], {
        cwd: root,
        encoding: 'utf8',
      }).trim(),
    ),
  'a git URL': () => `git+${pathToFileURL(root)}`,
};

test.each(Object.keys(SOURCES))(
  'installed from %s with no compiler, it runs a job, serves its pages and has types',
  async (source) => {
    const { path, read, write } = project({
      'package.json': '{"type":"module"}',
      'job.ts': example('job.ts'),
      'flaky.ts': jobFile(
        "map: (line, ctx) => ctx.emit(line), reduce: count(), beforeReduce: () => readFileSync('ready')",
        "import { readFileSync } from 'node:fs';",
      ),
      'patents.csv': example('patents.csv'),
      'jobs.ts': readFileSync(join(root, 'test/types/jobs.ts')),
    });
    const outside = Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_local)/.test(name));
    const options = {
      cwd: path(),
      env: { ...Object.fromEntries(outside), CC: 'false', CXX: 'false', MAPTALLY_HOME: path('.home') },
      stdio: 'pipe',
    };
    const tools = ['typescript', 'zod', 'valibot'].map((name) => `${name}@${devDependencies[name]}`);
    execFileSync('npm', ['install', SOURCES[source](path()), ...tools], options);

    const maptally = path('node_modules/.bin/maptally');
    execFileSync(maptally, ['run', 'job.ts', 'patents.csv', '-o', 'out'], options);
    expect(read('out/part-r-00000')).toBe('DE\t11.5\nJP\t5.5\nUS\t9\n');
    // Away from where it was built, it must still tell its own reading from the job's.
    spawnSync(maptally, ['run', 'flaky.ts', 'patents.csv', '-o', 'resumed'], options);
    write('ready', '');
    execFileSync(maptally, ['resume', 'last'], options);
    expect(String(execFileSync(maptally, ['show', 'last', '--tasks'], options))).toContain('reused');
    execFileSync(
      path('node_modules/.bin/tsc'),
      ['--noEmit', '--strict', '--module', 'nodenext', '--target', 'es2023', 'job.ts', 'jobs.ts'],
      { ...options, stdio: 'inherit' },
    );

    const server = spawn(maptally, ['ui', '--port', '0'], options);
    onTestFinished(() => server.kill());
    const [address] = await once(createInterface(server.stdout), 'line');
    const page = await (
      await fetch(new URL('/', address), { headers: { authorization: `Bearer ${/token=([\w-]+)/.exec(address)[1]}` } })
    ).text();
    const script = await fetch(new URL(/<script[^>]* src="([^"]+)"/.exec(page)[1], address), {
      headers: { authorization: `Bearer ${/token=([\w-]+)/.exec(address)[1]}` },
    });
    expect([script.status, script.headers.get('content-type')]).toEqual([200, expect.stringContaining('javascript')]);
  },
);

import { spawnSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { testJob } from '../dist/testing.js';
import { bundleJob } from '../src/run/modules/bundler/bundle-job.js';
import { JobReach } from '../src/run/modules/bundler/job-reach.js';
import { closingIn, countingFiles, emitting, KEPT_STATE, MODULE_CASES, projectOf } from './support/module-cases.js';
import { jobFile, NO_UBER, pipelineFile, project, splitSize, total } from './support/project.js';

const ONE_TRY = ['-D', 'mapreduce.map.maxattempts=1'];
const LEFT_WORK = [expect.stringContaining('left a timer')];

test.each(MODULE_CASES.map((each) => [each.name, each]))('%s', async (_, each) => {
  const folder = projectOf(each);
  const { output, stderr, report } = await folder.run();
  expect([output, report?.warnings], stderr).toEqual([`${each.gives}\n`, []]);
  expect(report.tasks[0].attempts[0].log ?? '').not.toMatch(/Deprecat|VM|vm\./);
  expect((await testJob(folder.path('job.ts'), { input: ['de'] })).output).toEqual([each.gives]);
});

describe('state starts fresh in each attempt', () => {
  test.each(Object.entries(KEPT_STATE))('in %s', async (_, before) => {
    const { run, path } = project(countingFiles(before));
    const { output, report } = await run(splitSize(2));
    expect([output, total(report, 'TOTAL_LAUNCHED_MAPS') >= 3]).toEqual(['n\t3\n', true]);
    expect((await testJob(path('job.ts'), { input: ['a'] })).output).toEqual(['n\t1']);
  });

  test.each([
    ['the environment', 'const next = () => +(process.env.KEPT = String(+(process.env.KEPT ?? 0) + 1));'],
    ['a symbol on global', "const next = () => ++((global as any)[Symbol.for('n')] ??= { n: 0 }).n;"],
    ['a built-in object', 'const next = () => (Math.kept = (Math.kept ?? 0) + 1);'],
    ['a built-in function', 'const { sign } = Math; Math.sign = (n) => sign(n) + 1; const next = () => Math.sign(0);'],
    [
      'built-in modules',
      `import E from 'node:events'; import fs from 'node:fs'; const { existsSync } = fs;
      fs.existsSync = (path) => (path === '?' ? existsSync(path) + 1 : existsSync(path));
      const next = () => (++E.defaultMaxListeners - 10) * fs.existsSync('?');`,
    ],
  ])('in %s', async (_, before) => {
    expect((await project(countingFiles(before)).run(splitSize(2))).output).toBe('n\t3\n');
  });

  test.each([
    ['plain', 'let n = 0; export const next = () => ++n;', 1],
    ['CommonJS', "const { next } = require('./other.cjs'); exports.next = next;", 1],
    ['global', 'export const next = () => (globalThis.n = (globalThis.n ?? 0) + 1);', 2],
    ['meddling', "exports.next = () => ++require('node:events').defaultMaxListeners - 10;", 2],
  ])('in a %s package, with a new worker only if need be', async (_, code, workers) => {
    const { run } = project({
      'job.ts': jobFile('map(_, ctx) { ctx.emit(String(process.pid), next()); }', "import { next } from 'kept';"),
      'node_modules/kept/package.json': JSON.stringify({ type: code.includes('export ') ? 'module' : 'commonjs' }),
      'node_modules/kept/index.js': code,
      'node_modules/kept/other.cjs': 'let n = 0; module.exports = { next: () => ++n };',
      in: 'aa\nbb\ncc\n',
    });
    const { output } = await run([...splitSize(3), '--workers', '1']);
    const rows = output
      .trim()
      .split('\n')
      .map((row) => row.split('\t'));
    expect({ workers: new Set(rows.map(([pid]) => pid)).size, n: rows.at(-1)[1] }).toEqual({ workers, n: '1' });
  });

  test('while what maptally exports cannot hold any', async () => {
    const { run } = project({
      'job.ts': jobFile('map(_, ctx) { ctx.emit(top.n = (top.n ?? 0) + 1); }', "import { top } from 'maptally';"),
      in: 'aa\nbb\n',
    });
    expect((await run(ONE_TRY)).stderr).toContain('Cannot add property n');
  });

  test('while a job without packages keeps its worker', async () => {
    const { run } = project({
      'job.ts': jobFile(
        'map(_, ctx) { console.log(one, import.meta.url, fs.existsSync(join(sep))); ctx.emit(process.pid); }, reduce(pid, _, ctx) { ctx.emit(pid === process.pid); }',
        "import fs from 'node:fs'; import { join, sep } from 'node:path'; import one from './one.json'; await 0;",
      ),
      'one.json': '1',
      in: 'aa\nbb\ncc\n',
    });
    expect((await run(splitSize(2))).output).toBe('true\n');
  });
});

describe('work that is left over', () => {
  test('is not set off early if it has no results, and does not spoil a hook that cannot see it', async () => {
    const { path, exists } = project({
      'job.ts': jobFile(
        `async map(line, ctx) { n++; setTimeout(() => alarm(), 3_600_000); ctx.emit(await within(never(), 5).catch(() => 'late')); },
        afterMap: (ctx) => ctx.emit(n)`,
        `import fs from 'node:fs'; let n = 0; const alarm = () => fs.writeFileSync(new URL('./alarm', import.meta.url), '');
        const never = async () => void (await new Promise(() => {}));
        const within = (work, ms) => new Promise((ok, no) => { const t = setTimeout(no, ms); work.then(ok, no).finally(() => clearTimeout(t)); });`,
      ),
    });
    const { output } = await testJob(path('job.ts'), { input: ['a'], dependsOnSplits: true });
    expect({ output, alarm: exists('alarm') }).toEqual({ output: ['late', '1'], alarm: false });
  });

  test('does not keep a test running', () => {
    const { path } = project({
      'job.ts': closingIn('afterMap'),
      'test.mjs': `import { testJob } from '${new URL('../dist/testing.js', import.meta.url)}';
        console.log(...(await testJob('job.ts', { input: ['a'] })).output);`,
    });
    const { status, stdout } = spawnSync(process.execPath, ['test.mjs'], { cwd: path(), timeout: 30_000 });
    expect([status, String(stdout)]).toEqual([0, 'a\t1\n']);
  });

  test.each([
    ['afterMap', ''],
    ['afterReduce', ''],
    ['afterMap', 'afterReduce() {}'],
  ])('is none if %s closes what the file opened %s', async (hook, more) => {
    const { output, report } = await project({ 'job.ts': closingIn(hook, more), in: 'a\na\n' }).run([
      ...splitSize(2),
      ...NO_UBER,
    ]);
    expect([output, report.warnings]).toEqual(['a\t2\n', []]);
  });

  test.each([
    ['no hook closes what the file opened', jobFile('map() {}', 'setInterval(() => {}, 100);')],
    ['a task opens more', closingIn('afterReduce', 'beforeMap() { setInterval(() => {}, 100); }')],
  ])('draws a warning if %s', async (_, job) => {
    expect((await project({ 'job.ts': job, in: 'a\n' }).run()).report.warnings).toEqual(LEFT_WORK);
  });

  test.each([
    ['a task', closingIn('afterReduce', 'beforeMap(ctx) { setTimeout(() => ctx.emit(1, 1), 2200); }')],
    ['the file', jobFile('map(_, ctx) { last = ctx; }', 'let last; setInterval(() => last?.emit(1), 500);')],
  ])('fails the job if a timer of %s emits late', async (_, job) => {
    const { status, stderr } = await project({ 'job.ts': job, in: 'a\n' }).run(ONE_TRY);
    expect([status, stderr]).toEqual([1, expect.stringContaining('emit after its')]);
  });
});

test.each([
  ['a package', "import { fail } from 'fails';", 'job.ts', 3],
  ['a CommonJS file', "import { fail } from './a 100%/fails.cjs';", 'a 100%/fails.cjs', 2],
])("an error in %s points at the job's innermost line", async (_, before, file, line) => {
  const fails = "// It throws.\nexports.fail = () => { throw new Error('no'); };";
  const { run, path } = project({
    'job.ts': emitting('fail()', before),
    'node_modules/fails/index.js': fails,
    'a 100%/fails.cjs': fails,
    in: 'a\n',
  });
  const { source } = (await run(ONE_TRY)).report.error;
  expect(source).toMatchObject({ file: path(file), line, text: expect.stringContaining('fail') });
});

test.each(['esm', 'cjs'])('a name that the package %s does not export is refused', async (name) => {
  const { status, stderr } = await project(countingFiles(`import { nxet as next } from '${name}';`)).run();
  expect([status, stderr]).toEqual([2, expect.stringContaining(`'${name}' does not provide an export named 'nxet'`)]);
});

test('a step that reads what only run sets is refused, at the line that reads it', async () => {
  const { status, report } = await project({
    'job.ts': pipelineFile(
      "steps: { a }, async run({ step, input, publish }) { config.limit = 1; publish(await step('a', { input })); }",
      "import { a, config } from './a.js'; import 'cjs';",
    ),
    'a.ts': `import { defineJob } from 'maptally'; export const config = { limit: 0 };
      export const a = defineJob({ map: (line, ctx) => ctx.emit(line, config.limit) });`,
    'node_modules/cjs/index.js': '',
    in: 'a\n',
  }).run();
  expect({ status, error: report.error }).toMatchObject({
    status: 2,
    error: {
      message: expect.stringContaining("config.limit is set by the pipeline's run and read by a step"),
      source: { file: expect.stringMatching(/a\.ts$/), line: 2 },
    },
  });
});

/** The one line that a job gives in this process. */
async function lineOf(files) {
  return (await testJob(project(files).path('job.ts'), { input: ['a'] })).output.join();
}

test.each([
  ['in a circle', { 'b.mjs': "import { RATE } from './a.mjs'; export const w = 'rate ' + RATE;" }],
  ['in its own file', { 'b.mjs': "export const w = 'rate ' + RATE; const RATE = Math.abs(2);" }],
])('a constant that is read too early %s is an error', async (_, files) => {
  const a = "import { w } from './b.mjs'; export const RATE = 2; export const v = w;";
  const job = emitting('v', "import { v } from './a.mjs';");
  await expect(lineOf({ 'job.ts': job, 'a.mjs': a, ...files })).rejects.toThrow("'RATE' before initialization");
});

test.each([
  ['eval sees its own file', "[eval('x'), y]", "import { x as y } from './x.mjs'; const x = 5;", '5\t1'],
  [
    'a file that awaits holds back no sibling',
    'order.join()',
    "import './slow.mjs'; import './fast.mjs';",
    'fast,slow',
  ],
  [
    'var and enum are hoisted',
    '[early, Side.Far]',
    'const early = typeof v; var v = 1; enum Side { Far }',
    'undefined\t0',
  ],
  ['TypeScript may be CommonJS', '[old.n, n]', "import old, { n } from './old.cjs';", '3\t3'],
  ['JSON is one value', 'a === b', "import a from './a.json'; import b from './a.json' with { type: 'json' };", 'true'],
])('%s', async (_, expression, before, gives) => {
  const order = "import { order } from './order.mjs';";
  const line = await lineOf({
    'job.ts': emitting(expression, order + before),
    'x.mjs': 'export const x = 1;',
    'order.mjs': 'export const order = [];',
    'slow.mjs': `${order} await 0; order.push('slow');`,
    'fast.mjs': `${order} order.push('fast');`,
    'old.cts': 'const n: number = 3; export = { n };',
    'a.json': '{}',
  });
  expect(line).toBe(gives);
});

test.each([
  ['a class that refers to itself', 'class same { static make() { return new same(); } }', 'same'],
  ['a function', 'function same() {}', 'same'],
  ['a generator', 'async function* same() {}', 'same'],
  ['a class', 'class same {}', 'same'],
  ['an arrow function', 'const same = async (a) => a;', 'same'],
  ['a default export', "import same from './nameless.js';", 'default'],
])('%s keeps its name', async (kind, declaration, name) => {
  const rival = /itself|default/.test(kind) ? '' : "import { same as other } from './rival.js'; other.n++;";
  const line = await lineOf({
    'job.ts': emitting('same.name', rival + declaration),
    'rival.ts': 'export const same = { n: 0 };',
    'nameless.ts': 'export default () => {};',
  });
  expect(line).toBe(name);
});

test('names are kept at no cost unless the bundler has changed one', async () => {
  const before = 'function sha256(line) { const inner = () => line; return inner; } const line = 1;';
  const { output } = await project({ 'job.ts': emitting("String(sha256).includes('name')", before), in: 'a' }).run();
  expect(output).toBe('false\n');
});

test('the hash of the code follows the versions of packages and the files that Node.js loads', async () => {
  const { path, write } = project({
    ...countingFiles("import { next } from 'cjs'; import './own.cjs';"),
    'node_modules/cjs/package.json': '{ "dependencies": { "esm": "*" } }',
  });
  const hash = async () => (await bundleJob(path('job.ts'), path())).codeHash;
  const hashes = [await hash(), await hash()];
  write('node_modules/esm/package.json', '{ "version": "2.0.0" }');
  hashes.push(await hash());
  write('own.cjs', '');
  hashes.push(await hash());
  expect(hashes.map((each) => hashes.indexOf(each))).toEqual([0, 0, 2, 3]);
});

test.each([
  ["new URL('./data/a.txt', import.meta.url)", ['data/a.txt']],
  ["path.join(__dirname, 'data', name)", ['data/a.txt', 'data/b.txt']],
  ["const __dirname = dirname(fileURLToPath(import.meta.url)); join(__dirname, 'data', 'b.txt')", ['data/b.txt']],
  ["__dirname + '/data/a.txt'", ['data/a.txt']],
  ["if (import.meta.url === main) read('./data/a.txt')", []],
  [`const here = import.meta.dirname, data = \`\${here}/data\`; join(data, 'b.txt')`, ['data/b.txt']],
  ["// new URL('./data/a.txt', import.meta.url)\nconst text = '__dirname'", []],
  ['readdirSync(import.meta.dirname)', 'tied'],
  ['new URL(name, import.meta.url)', 'tied'],
  ["new URL('..', import.meta.url)", 'tied'],
  ["new URL('./' + name, import.meta.url)", 'tied'],
])('a cluster gets the files that are named in %s', (code, expected) => {
  const { path } = project({ 'job.ts': code, 'data/a.txt': '', 'data/b.txt': '', 'data/.secret': '', 'other.txt': '' });
  const { files, tiedFiles } = new JobReach({ files: [path('job.ts')], packages: [] }, { opensFolders: true });
  const texts = [...files].filter((file) => /txt|secret/.test(file)).map((file) => file.slice(path().length + 1));
  expect(tiedFiles.length > 0 ? 'tied' : texts).toEqual(expected);
});

test('a repeated run gives the same from the cache', async () => {
  const { start, parts, path } = project({});
  const [job, input] = ['job.ts', 'patents.csv'].map((name) => join(import.meta.dirname, '../examples/claims', name));
  const inodes = [];
  for (const output of ['first', 'second']) {
    await start(['run', job, input, '-o', output], { env: { NODE_EXTRA_CA_CERTS: '' } }).ended;
    inodes.push(...readdirSync(path('.home/cache')).map((name) => statSync(path('.home/cache', name)).ino));
  }
  expect({ inodes, second: parts('second') }).toEqual({ inodes: [inodes[0], inodes[0]], second: parts('first') });
  expect(parts('first')).toHaveLength(1);
});

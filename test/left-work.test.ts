import { execFile } from 'node:child_process';
import { pbkdf2 } from 'node:crypto';
import { createReadStream, readFile } from 'node:fs';
import { open } from 'node:fs/promises';
import { Agent, createServer, get } from 'node:http';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { createGzip, gzip } from 'node:zlib';
import { defineJob, definePipeline } from 'maptally';
import { testJob } from 'maptally/testing';
import { afterAll, expect, test } from 'vitest';
import { jobFile, project } from './support/project.js';

const MINUTE = 60_000;
const server = createServer((request, response) => {
  if (request.url === '/never') return;
  setTimeout(() => response.write('o'), 10);
  setTimeout(() => response.end('k'), 30);
}).listen(0, '127.0.0.1');
const url = () => `http://127.0.0.1:${server.address().port}/`;
afterAll(() => server.close().closeAllConnections());

const once = (job) => testJob(defineJob(job), { input: ['a'], dependsOnSplits: true });

/** Each calls `done` later, and returns at once. */
const LEFT = {
  'an async callback': (done) => [1].forEach(async () => void done(await sleep(20))),
  'an immediate': (done) => void setImmediate(done),
  'a then': (done) => void sleep(20, 0, { ref: false }).then(done),
  'a fetch': (done) => void fetch(url()).then(done),
  'a request with a callback': (done) => void get(url(), (response) => done(response.resume())),
  'a process': (done) => void execFile('sleep', ['0.05'], done),
  'a compression': (done) => gzip('a', done),
  'a hash': (done) => pbkdf2('a', 'b', 50_000, 8, 'sha1', done),
  'a file that is read': (done) => readFile(import.meta.filename, done),
};

const swallowing = (act) => () => {
  try {
    act();
  } catch {}
};

test.each(Object.entries(LEFT))(
  'without an await, %s fails the job, however its result was to land',
  async (_, start) => {
    await expect(once({ map: (line, ctx) => start(swallowing(() => ctx.emit(line))) })).rejects.toThrow('emit after');
    let total = 0;
    const summing = { map: () => start(() => total++), afterMap: (ctx) => ctx.emit(total) };
    const outcome = await once(summing).then(({ output }) => output.join(), String);
    // Quick work may be done in time.
    expect(outcome).toMatch(/^1$|still running when the last hook gave its results/);
  },
);

test.each([setTimeout, setInterval])(
  'a distant timer that could emit fails the job, whatever its next turn does',
  async (set) => {
    let turns = 0;
    const beforeReduce = (ctx) => void set(() => ++turns > 5 && ctx.emit('flushed'), MINUTE).unref();
    await expect(once({ map() {}, beforeReduce, reduce() {} })).rejects.toThrow('could still emit or count');
  },
);

test('a question on an open connection gets its answer while it can still fail the job', async () => {
  function map(line, ctx) {
    const socket = connect(server.address().port, '127.0.0.1');
    socket
      .on(
        'data',
        swallowing(() => ctx.emit(line)),
      )
      .write('GET / HTTP/1.0\r\n\r\n');
  }
  await expect(once({ map })).rejects.toThrow('emit after');
});

test('a pipeline fails if work that its run has left behind would publish', async () => {
  const pipeline = definePipeline({
    steps: { copy: defineJob({ map: (line, ctx) => ctx.emit(line) }) },
    async run({ step, input, publish }) {
      const copy = await step('copy', { input });
      publish(copy, 'early');
      sleep(20).then(swallowing(() => publish(copy, 'late')));
    },
  });
  await expect(testJob(pipeline, { input: ['a'] })).rejects.toThrow('went on after run had returned');
});

test.each(
  Object.entries({
    ...LEFT,
    'a timeout': (done) => void setTimeout(done, 20),
    'a stream of lines': (done) =>
      void createInterface(createReadStream(import.meta.filename, { highWaterMark: 512 })).on('close', done),
    'a stream through zlib': (done) =>
      void createReadStream(import.meta.filename, { highWaterMark: 64 })
        .pipe(createGzip({ level: 9 }))
        .resume()
        .on('end', done),
    'a stream of an open file': async (done) => void (await open(import.meta.filename)).readLines().on('close', done),
    'the body of a fetch': async (done) =>
      void Readable.fromWeb((await fetch(url())).body)
        .resume()
        .on('end', done),
    'a connection': (done) =>
      void connect(server.address().port, '127.0.0.1').on('data', done).write('GET / HTTP/1.0\r\n\r\n'),
  }),
)('a table that beforeMap fills through %s is there for the first record', async (_, start) => {
  let table = '';
  const fill = () => {
    table = 'loaded';
  };
  function beforeMap() {
    table = 'empty';
    return start(fill);
  }
  expect((await once({ beforeMap, map: (_, ctx) => ctx.emit(table) })).output).toEqual(['loaded']);
});

test('a variable that a callback sets may be read at once only if the callback was called at once', async () => {
  const jobOf = (ask) => ({
    map(line, ctx) {
      let answer = 'none';
      ask(line, (_error, given) => {
        answer = given;
      });
      ctx.emit(answer);
    },
  });
  expect((await once(jobOf((line, done) => done(null, line)))).output).toEqual(['a']);
  await expect(once(jobOf((_, done) => get(url(), (answer) => done(null, answer.resume()))))).rejects.toThrow(
    'yet to call back',
  );
});

/** For the item `b`, one branch throws and the other goes on. */
function branches(item, ctx) {
  const late = ctx.counter('C', 'LATE');
  async function goOn() {
    await sleep(item === 'b' ? 5 : 10);
    late.increment();
    ctx.counter('C', 'LATE').increment();
    ctx.emit(item);
  }
  return Promise.all([goOn(), item === 'b' && Promise.reject(new Error('no'))]);
}

test.each(
  Object.entries({
    'an async map': { map: async (line, ctx) => void (await branches(line, ctx)) },
    'a map that returns a promise': { map: (line, ctx) => branches(line, ctx).then(() => {}) },
    reduce: { map: (line, ctx) => ctx.emit(line), reduce: async (key, _, ctx) => void (await branches(key, ctx)) },
  }),
)('what a skipped call of %s still does is dropped', async (_, fields) => {
  const { output, counters } = await testJob(defineJob({ skip: 1, ...fields }), { input: ['b', 'c'] });
  expect({ output, late: counters.find('C', 'LATE').total }).toEqual({ output: ['c'], late: 2 });
});

test('afterMap may emit although the last call was skipped and has a branch left', async () => {
  const job = defineJob({
    skip: 1,
    map: async (line, ctx) => void (await branches(line, ctx)),
    afterMap: (ctx) => ctx.emit('done'),
  });
  expect((await testJob(job, { input: ['b'], dependsOnSplits: true })).output).toEqual(['done']);
});

test.each(
  Object.entries({
    'a keep-alive socket': () =>
      new Promise((done) =>
        get(url(), { agent: new Agent({ keepAlive: true }) }, (answer) => answer.resume().on('end', done)),
      ),
    'a fetch whose body is not read': () => fetch(url(), { signal: AbortSignal.timeout(MINUTE) }),
    'an idle connection': () => connect(server.address().port, '127.0.0.1').on('data', () => {}),
    'an interval': () => setInterval(() => sleep(5), 1),
    'an interval with a sleep of its own': () => setInterval(() => new Promise((done) => setTimeout(done, 5)), 1),
    'the timeout of a race': () =>
      Promise.race([
        sleep(1),
        new Promise((_, fail) => setTimeout(fail, MINUTE)),
        sleep(MINUTE, 0, { ref: false }).then(() => {}),
      ]),
    'a request that has lost a race': () =>
      Promise.race([new Promise((done) => get(`${url()}never`, done).on('error', done)), sleep(5)]),
    'a deadline that is not cleared': () => setTimeout(() => new AbortController().abort(), MINUTE),
  }),
)('%s is no work, and the job succeeds', async (_, open) => {
  const job = { map: async () => void (await open()), afterMap: (ctx) => ctx.emit('done') };
  expect((await once(job)).output).toEqual(['done']);
});

const fileOf = (fields, above) =>
  project({
    'job.ts': jobFile(fields, above),
    'node_modules/slow/index.js': `exports.later = (ms, done) => void setTimeout(() => done(), ms);
      exports.retried = (done, left = 3) => void setTimeout(() => (left ? exports.retried(done, left - 1) : done()), 9);
      exports.at = (time, done) => void setTimeout(() => (Date.now() < time ? exports.at(time, done) : done()), time - Date.now());
      exports.pooled = (task) => (setTimeout(() => {}, 20), task());
      exports.queued = async (task) => void setTimeout(task, 200);
      exports.Batcher = class {
        constructor(each) { Object.assign(this, { each, items: [], timer: setInterval(() => {}, 60_000).unref() }); }
        close() { clearInterval(this.timer); this.items.forEach(this.each); }
      };`,
  }).path('job.ts');

test.each(['retried(done)', 'at(Date.now() + 50, done)'])(
  "a callback that a package's timer would call fails the job: %s",
  async (call) => {
    const file = fileOf(
      `map(line, ctx) { const done = () => { try { ctx.emit(line); } catch {} }; ${call}; }`,
      "import { at, later, retried } from 'slow';",
    );
    await expect(testJob(file, { input: ['a'] })).rejects.toThrow('emit after');
  },
);

const run = (fields, above) =>
  testJob(fileOf(fields, above), { input: ['a'], dependsOnSplits: true }).then(({ output }) => output.join(), String);

test.each([
  ['kept.emit(item)', '', 'could still emit or count'],
  ['kept.emit(item)', 'batcher.close()', /^a$/],
  ['n++', 'ctx.emit(n)', 'still running when the last hook'],
  ['n++', 'batcher.close(); ctx.emit(n)', /^1$/],
])("a package's batcher that would do %s, and a last hook with '%s'", async (each, last, expected) => {
  const fields = `beforeMap(ctx) { kept = ctx; }, map(line) { batcher.items.push(line); }, afterMap(ctx) { ${last} }`;
  const above = `import { Batcher } from 'slow'; let kept, n = 0; const batcher = new Batcher((item) => ${each});`;
  expect(await run(fields, above)).toMatch(expected);
});

test('a process that answers line by line gets its time while it can still fail the job', async () => {
  const fields = `beforeMap(ctx) {
    child = spawn('sh', ['-c', 'read line; sleep 0.1; echo $line']);
    child.stdout.on('data', () => { try { ctx.emit(1); } catch {} });
    child.stdin.write(' ');
  }, map() { child.stdin.write('a\\n'); }`;
  expect(await run(fields, "import { spawn } from 'node:child_process'; let child;")).toMatch('emit after');
});

test('a last hook must not miss a task that a package has only queued', async () => {
  const fields = 'async map() { await queued(async () => n++); }, afterMap: (ctx) => ctx.emit(n)';
  expect(await run(fields, "import { queued } from 'slow'; let n = 0;")).toMatch('still running when the last hook');
});

test.each([
  ['add(500), sleep(1)', 'still running when the last hook'],
  ['new Promise((done) => setTimeout(() => done(n++), 500)), sleep(1)', 'still running when the last hook'],
  ['add(1), limit(), sleep(500).then(() => { throw 1; })', /^1$/],
])('a last hook must not miss what the loser of a race would change: %s', async (race, expected) => {
  const above = `import { setTimeout as sleep } from 'node:timers/promises'; let n = 0;
    async function add(ms) { await sleep(ms); n++; } async function limit() { await sleep(500); throw new Error(); }`;
  const fields = `async map() { await Promise.race([${race}]); }, afterMap: (ctx) => ctx.emit(n)`;
  expect(await run(fields, above)).toMatch(expected);
});

test('the idle timer of a pool that the job has waited for is no work', async () => {
  const file = fileOf(
    'async map(line) { await Promise.all([1, 2].map((n) => pooled(() => add(n)))); }, afterMap: (ctx) => ctx.emit(sum)',
    "import { pooled } from 'slow'; let sum = 0; async function add(n) { sum += n; }",
  );
  expect((await testJob(file, { input: ['a'], dependsOnSplits: true })).output).toEqual(['3']);
});

test('a loop in the background and a cache that expires are no work', async () => {
  const file = fileOf(
    `beforeMap: () => void tick(), async map(key) { await Promise.all([put(key), 0].map(async (each) => each)); },
    afterMap: (ctx) => ctx.emit(cache.size)`,
    `const cache = new Map(); async function put(key) { cache.set(key, 1); setTimeout(() => cache.delete(key), 60_000); }
    async function tick() { for (;;) await new Promise((done) => setTimeout(done, 60_000)); }`,
  );
  expect((await testJob(file, { input: ['a'], dependsOnSplits: true })).output).toEqual(['1']);
});

test('one await is seen among many promises, beside the loser of a race', async () => {
  let total = 0;
  async function map(line) {
    if (line === 'first') await Promise.race([new Promise(() => {}), 0]);
    for (let n = 0; n < 3000; n++) await n;
    if (line === 'last') void new Promise(() => {}).then(() => total++);
  }
  const job = defineJob({ map, afterMap: (ctx) => ctx.emit(total) });
  await expect(testJob(job, { input: ['first', 'last'], dependsOnSplits: true })).rejects.toThrow('still running when');
});

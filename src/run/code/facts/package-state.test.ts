import { expect, test } from 'vitest';
import { Syntax } from '../syntax.js';
import { Uses } from '../uses.js';
import { misusedPackagePromiseIn, packageStateIn } from './package-state.js';

const PACKAGE = Syntax.of(`let rate = 1, level = 0, table, made; const ids = new Map();
  function put(key) { ids.set(key, ids.size); return key; }
  const fill = () => { table = {}; };
  const setRate = (given) => { rate = given; }, convert = (n) => n * rate, double = (n) => 2 * n;
  const register = (key) => put(key), count = () => ids.size, idOf = (key) => ids.get(key) ?? put(key);
  const preload = () => fill(), lookUp = (key) => { if (!table) fill(); return table[key]; };
  const setLevel = (given) => { level = given; }, info = (text) => level > 0 && console.log(text);
  const assign = (object, value) => { object.value = value; }, config = () => (made ??= {}), fresh = () => ({});
  const loadEnv = () => { process.env.RATE = '2'; }, load = async (file) => { rate = await file; };
  let exact = true; const rough = (n) => { exact = false; const r = double(n); exact = true; return r; };
  const isExact = () => exact, setExact = (on) => { if (on) exact = true; else exact = false; };
  const store = new Map(), settings = {};
  class Tally { #n = 0; add() { this.#n++; } get total() { return this.#n; } }
  export { setRate, convert, double, register, count, idOf, preload, lookUp, setLevel, info, assign, config, fresh, loadEnv, load,
    store, settings, Tally, rough, isExact, setExact };`);

async function blamed(run, map) {
  const job = Syntax.of(`import { defineJob, definePipeline } from 'maptally'; import * as p from 'package';
    import client from 'client'; const one = new p.Tally(), other = new p.Tally();
    export default definePipeline({ steps: { a: defineJob({ async map(line, ctx) { ${map}; } }) }, async run() { ${run}; } });`);
  return (await packageStateIn(job, async (module) => (module === 'package' ? PACKAGE : undefined)))?.name;
}

test.each([
  ['p.setRate(2)', 'ctx.emit(p.convert(1))', 'p.setRate'],
  ['await p.load(1)', 'ctx.emit(p.convert(1))', 'p.load'],
  ['const { setRate } = p; setRate(2)', 'ctx.emit(p.convert(1))', 'setRate'],
  ["(await import('package')).setRate(2)", "ctx.emit(require('package').convert(1))", 'setRate'],
  ['const id = p.register(1)', 'ctx.emit(p.count())', 'p.register'],
  ['p.settings.zone = 1', 'ctx.emit(p.double(1))', 'p.settings.zone'],
  ['p.config().rate = 2', 'ctx.emit(p.config().rate)', 'p.config().rate'],
  ['p.store.set(1, 2)', 'ctx.emit(p.store.get(1))', 'p.store.set'],
  ['one.add()', 'ctx.emit(one.total)', 'one.add'],
  ['const before = p.setRate(2)', 'ctx.emit(p.convert(1))', 'p.setRate'],
  ['p.setExact(false)', 'ctx.emit(p.isExact())', 'p.setExact'],
  ['p.loadEnv()', 'ctx.emit(process.env.RATE)', 'p.loadEnv'],
])('%s in run is lost on a step with %s', async (run, map, expected) => expect(await blamed(run, map)).toBe(expected));

test.each([
  ['p.setRate(2)', 'p.setRate(2); ctx.emit(p.convert(1))'],
  ['p.setRate(2)', 'ctx.emit(p.double(1))'],
  ['void p.setRate(2)', 'ctx.emit(p.convert(1))'],
  ['p.setLevel(2)', 'p.info(line)'],
  ['p.assign({}, 1)', 'ctx.emit(p.convert(1))'],
  ['const n = p.rough(1)', 'ctx.emit(p.isExact())'],
  ['p.preload()', 'ctx.emit(p.lookUp(1))'],
  ['const id = p.register(1)', 'ctx.emit(p.idOf(1))'],
  ['p.fresh().rate = 2', 'ctx.emit(p.fresh().rate)'],
  ['one.add()', 'ctx.emit(other.total)'],
  ['await client.set(1, 2)', 'ctx.emit(await client.get(1))'],
])('%s in run is nothing to a step with %s', async (run, map) => expect(await blamed(run, map)).toBeUndefined());

test.each([
  ['if (p.load(line)) ctx.emit(line)', true],
  ['const { rate } = p.load(line); ctx.emit(rate)', true],
  ['if (await p.load(line)) ctx.emit(line)', false],
  ['if (p.double(line)) ctx.emit(line)', false],
])("%s misuses a package's promise: %s", async (map, expected) => {
  const job = Syntax.of(`import { defineJob } from 'maptally'; import * as p from 'package';
    export default defineJob({ async map(line, ctx) { ${map}; } });`);
  expect((await misusedPackagePromiseIn(new Uses(job), async () => PACKAGE)) !== undefined).toBe(expected);
});

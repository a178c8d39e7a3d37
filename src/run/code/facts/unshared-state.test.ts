import { expect, test } from 'vitest';
import { usesIn } from '../../../../test/support/code-facts.js';
import { unsharedStateIn } from './unshared-state.js';

function mistakeIn(code) {
  const found = unsharedStateIn(
    usesIn(`import { aggregate, defineJob, definePipeline, from } from 'maptally'; ${code}`),
  );
  return found && `${found.name}: ${found.setter.kind} to ${found.reader.kind}`;
}

const pipeline = (above, run, step, other = '') =>
  `${above}; const a = defineJob({ map(line, ctx) { ${step} } }), b = defineJob({ map(line, ctx) { ${other} } });
  export default definePipeline({ steps: { a, b }, async run({ step }) { ${run} } });`;
const STATE = `class State { #n; ids = new Set(); set(n) { this.#n = n; } get() { return this.#n; }
  note(id) { [id].forEach(() => this.ids.add(id)); } lazy() { if (!this.#n) this.set(1); return this.get(); } }`;
const LAZY = 'let made; const cfg = () => (made ??= { rate: 1, day: 1 })';
const singleton = (
  self,
) => `class Cfg { static #one; rate = 1; static get() { if (!${self}.#one) ${self}.#one = new Cfg(); return ${self}.#one; }
  setRate(rate) { this.rate = rate; } static use(rate) { Cfg.get().rate = rate; } }`;
const TABLE = `let kept; async function load() { const all = new Map(); all.set(0, 0); return all; }
  async function table() { kept ??= load(); return kept; }`;
const ONCE =
  'function once(make) { let it; return () => (it ??= make()); } const one = once(() => ({})), two = once(() => ({}))';
const job = (above, fields) => `${above}; export default defineJob({ ${fields} });`;

test.each([
  [pipeline('let limit = 0', 'limit = 1', 'ctx.emit(limit)'), 'limit: run to map'],
  [pipeline('let n; const set = (x) => { n = x; }; function get() { return n; }', 'set(1)', 'get()'), 'n: run to map'],
  [pipeline('const config = { limit: 0 }', 'config.limit = 1', 'Number(config.limit)'), 'config.limit: run to map'],
  [
    pipeline('const config = {}', 'Object.assign(config, { a: 1 })', 'const { a } = config; ctx.emit(a)'),
    'config: run to map',
  ],
  [pipeline('const seen = new Set()', 'seen.add(1)', 'seen.has(line)'), 'seen: run to map'],
  [pipeline('const all = { ids: [] }', 'all.ids.push(1)', 'ctx.emit(all.ids.length)'), 'all.ids: run to map'],
  [pipeline(`${STATE}; const state = new State()`, 'state.set(1)', 'state.get()'), 'state.#n: run to map'],
  [pipeline(`${STATE}; const state = new State()`, 'state.note(1)', 'state.ids.has(1)'), 'state.ids: run to map'],
  [pipeline('const o = { set(n) { this.n = n; } }', 'o.set(1)', 'ctx.emit(o.n)'), 'o.n: run to map'],
  [pipeline('', 'process.env.DAY = "1"', 'ctx.emit(process.env.DAY)'), 'process.env.DAY: run to map'],
  [pipeline(LAZY, 'cfg().rate = 2', 'ctx.emit(cfg().rate)'), 'made.rate: run to map'],
  [pipeline(LAZY, 'const c = cfg(); c.rate = 2', 'cfg(); ctx.emit(made.rate)'), 'made.rate: run to map'],
  [pipeline(singleton('Cfg'), 'Cfg.get().rate = 2', 'ctx.emit(Cfg.get().rate)'), 'Cfg.#one.rate: run to map'],
  [pipeline(singleton('this'), 'Cfg.get().setRate(2)', 'ctx.emit(Cfg.get().rate)'), 'Cfg.#one.rate: run to map'],
  [pipeline(ONCE, 'one().rate = 2', 'ctx.emit(one().rate)'), 'one.it.rate: run to map'],
  [
    job(
      TABLE,
      'async map(k) { (await table()).set(k, 1); }, async reduce(k, v, c) { c.emit((await table()).get(k)); }',
    ),
    'kept: map to reduce',
  ],
  [pipeline('', 'globalThis.day = 1', 'ctx.emit(day)'), 'day: run to map'],
  [pipeline('let changed = false', 'while (changed);', 'changed = true'), 'changed: map to run'],
  [pipeline('let total = 0', '', 'total++', 'ctx.emit(1 / total)'), 'total: map to map'],
  [pipeline('let n = 0', 'n = 2', 'ctx.emit(n); }, afterMap() { n = 0'), 'n: run to map'],
  [job('let n = 0', 'map() { n++; }, afterReduce(ctx) { ctx.emit(n); n = 0; }'), 'n: map to reduce'],
  [
    job('const by = new Map()', 'map: (k) => by.get(k).push(1), reduce: (k, v, c) => c.emit(by.get(k).length)'),
    'by: map to reduce',
  ],
  [job('let n = 0; const base = { map() { n++; } }', '...base, reduce: (k, v, c) => c.emit(n)'), 'n: map to reduce'],
  [
    job('let n = 0; const map = () => n++, timed = (f) => f', 'map: timed(map), reduce: timed((k, v, c) => c.emit(n))'),
    'n: map to reduce',
  ],
  [
    job(
      'function make() { let n = 0; return { add: () => n++, get() { return n; } }; } const s = make()',
      'map: () => s.add(), reduce: (k, v, c) => c.emit(s.get())',
    ),
    's.n: map to reduce',
  ],
  [job('', 'map() { this.n = 1; }, reduce(k, v, ctx) { ctx.emit(this.n); }'), 'this.n: map to reduce'],
  [
    job('let all', 'beforeMap() { all = [1]; }, afterReduce(c) { all?.forEach((n) => c.emit(n)); }'),
    'all: map to reduce',
  ],
  [
    job('const by = new Map()', 'map: (k) => by.set(k, 1), reduce: (k, v, c) => c.emit(by.get(k) ?? 0)'),
    'by: map to reduce',
  ],
  [job('let total = 0', 'map() { total++; }, reduce(k, v, ctx) { ctx.emit(1 / total); }'), 'total: map to reduce'],
  [
    job('let rates; const rate = (k) => rates?.[k]', 'beforeMap() { rates = {}; }, map: rate, reduce: rate'),
    'rates: map to reduce',
  ],
  [job('let n = 0', 'map() { n++; }, reduce: aggregate({ result: (s) => s / n })'), 'n: map to reduce'],
  [
    job('const ids = new Set()', 'inputs: { a: from({}, (r) => ids.add(r)) }, afterReduce: (c) => c.emit([...ids])'),
    'ids: map to reduce',
  ],
])('%s is a mistake', (code, expected) => expect(mistakeIn(code)).toBe(expected));

test.each([
  pipeline('let db; const open = () => (db ??= {})', 'open()', 'open().query()'),
  pipeline('let n; function init() { n = 1; } init()', 'init()', 'ctx.emit(n)'),
  pipeline(LAZY, 'cfg().rate = 2', 'ctx.emit(cfg().day)'),
  pipeline(LAZY, 'cfg().rate = 2', 'cfg(); made.rate = 2; ctx.emit(cfg().rate)'),
  pipeline(ONCE, 'one().rate = 2', 'ctx.emit(two().rate)'),
  pipeline('const fresh = () => { const c = {}; return c; }', 'fresh().rate = 2', 'ctx.emit(fresh().rate)'),
  job(TABLE, 'async map(k) { (await table()).has(k); }, async reduce(k, v, c) { c.emit((await table()).get(k)); }'),
  job('let n; const next = () => { n++; return n; }', 'beforeMap() { n = 0; }, map: next, reduce: () => next()'),
  pipeline('let n = 0', 'let n; n = 1', 'ctx.emit(n)'),
  pipeline('const state = { a: 0, b: 0 }', 'state.a = 1', 'ctx.emit(state.b)'),
  pipeline('import Redis from "redis"; const db = new Redis()', 'db.set("a", 1)', 'db.get("a")'),
  pipeline('import { fill } from "other"; const config = {}', 'config.a = 1', 'fill(config); ctx.emit(config.a)'),
  pipeline('let names; const show = (k) => names?.[k] ?? k', '', 'names = {}; show(line)', 'show(line)'),
  pipeline(`${STATE}; const state = new State()`, 'state.lazy()', 'state.lazy()'),
  pipeline(`${STATE}; const one = new State(), other = new State()`, 'one.set(1)', 'other.get()'),
  job('let pool; const close = () => pool?.end()', 'beforeMap() { pool = {}; }, afterMap: close, afterReduce: close'),
  job('let pool', 'beforeMap() { pool = {}; }, async afterReduce() { if (pool) await pool.end(); }'),
  job(
    'let loud; const log = (m) => { if (loud) console.log(m); }',
    'beforeMap() { loud = true; }, map: log, reduce: log',
  ),
  job('let loud', 'beforeMap() { loud = true; }, reduce(k) { loud && console.log(k); }'),
  job(
    'const log = { name(tag) { this.tag = tag; }, say() { console.log(this.tag + 1); } }',
    'map() { log.name(1); }, reduce() { log.say(); }',
  ),
  job('const cache = new Map()', 'map: (k) => cache.set(k, 1), reduce: (k, v, c) => c.emit(cache.get(k) ?? k.trim())'),
  job('let n = 0', 'map() { n++; }, afterReduce(ctx) { n = 1; ctx.emit(n); }'),
  job(
    'let n = 0; const reset = () => { n = 0; }',
    'map(l, c) { c.emit(n++); }, afterMap: reset, reduce(k, v, c) { n++; c.emit(n); }, afterReduce: reset',
  ),
  job(
    'let n = 0; const reset = () => { n = 0; }',
    'map(l, c) { c.emit(n); }, afterMap: reset, reduce(k, v, c) { c.emit(n); }, afterReduce: reset',
  ),
  job('let loud; function log(m) { if (!loud) return; console.log(m); }', 'beforeMap() { loud = true; }, reduce: log'),
  job(
    'const n = { a: 0 }, flush = (c) => c.counter(1).increment(n.a)',
    'map() { n.a++; }, afterMap: flush, afterReduce: flush',
  ),
  pipeline('', 'process.exitCode = 0', 'ctx.emit(process.pid)'),
  job(
    'let rates; function load() { rates = {}; }',
    'beforeMap: load, beforeReduce: load, map: () => rates, reduce: () => rates',
  ),
  job('const cache = new Map(); const of = (k) => cache.get(k) ?? cache.set(k, 1)', 'map: of, reduce: of'),
  job('let n = 0', 'map() { n++; }, afterMap: (ctx) => ctx.emit(n), reduce(k, v, ctx) { let n = 0; ctx.emit(n); }'),
  job('let rate; const fold = { add: (s) => s * rate }', 'beforeMap() { rate = 2; }, reduce: aggregate(fold)'),
  job('let n; const hooks = { beforeReduce() { n = 1; } }', '...hooks, map() { n = 2; }, reduce: () => n'),
  job('let n; const make = () => { n = 1; return () => {}; }', 'map: make(), reduce: () => n'),
])('%s is none', (code) => expect(mistakeIn(code)).toBeUndefined());

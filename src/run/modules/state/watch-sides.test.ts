import { expect, test } from 'vitest';
import { usesIn } from '../../../../test/support/code-facts.js';
import { learn } from '../../code/learn.js';
import { watchSides } from './watch-sides.js';

/** Stands for a package, whose functions the facts do not know. */
const other = {
  once: (fn) => () => fn(),
  Store: class {
    #rows = new Map();
    set(key, row) {
      this.#rows.set(key, row);
    }
    load(key) {
      this.#rows.set(key, 1);
    }
    get(key) {
      return this.#rows.get(key);
    }
  },
  cell(value) {
    return {
      put(given) {
        value = given;
      },
      take: () => value,
    };
  },
  Client: class {
    calls = 0;
    ask() {
      return ++this.calls;
    }
  },
};

/** Runs the map side, and gives the name of what the reduce side would miss. */
function missedIn(above, map, reduce) {
  const code = `${above}; const job = { map(k) { ${map} }, reduce(k, v, ctx) { ${reduce} } };`;
  const uses = usesIn(code);
  const job = new Function('other', `'use strict'; ${code}; return job;`)(other);
  const check = watchSides(job, { kind: 'map', definition: undefined, input: '' }, learn([], [uses], uses));
  job.map('key');
  try {
    return check();
  } catch ({ message }) {
    return message.split(/( keeps)? is set by the map side/)[0].replace('What ', '');
  }
}

const RULES = 'const rules = [{ rate: 1, hits: 0 }]';
const TABLE = 'const rules = Array.from({ length: 600 }, () => ({ rate: 1, hits: 0, tags: [] }))';
const RATE = 'for (const rule of rules) rule.rate = 2';
const CELL = 'function cell(v) { return [() => v, (x) => { v = x; }]; } const [get, set] = cell(1), [get2] = cell(1)';
const HIDING = `class Rule { #rate = 1; use(rate) { this.#rate = rate; } of(n) { return n * this.#rate; } }
  const rules = [new Rule()]`;
const CELLS = `${CELL}; const pairs = Array.from({ length: 1200 }, cell), [readers, cells] = [0, 1].map((at) => pairs.map((p) => p[at]))`;
const STORE = 'const all = { store: new other.Store() }';
const SENT = 'function* of(r) { for (;;) r = (yield r) ?? r; } const rates = of(1); rates.next()';
const TIERS = "const tiers = [{ name: 'b', min: 0 }, { name: 'a', min: 0 }]";
const ADDRESS = "const url = new URL('https://example.com/a')";
const EVERY = 'Object.values(cfg).forEach((c) => { c.rate = 2; })';

test.each([
  [RULES, RATE, 'ctx.emit(rules[0].rate)', 'rules.0.rate'],
  [RULES, RATE, 'for (const rule of rules) ctx.emit(rule.rate)', 'rules'],
  [RULES, RATE, 'ctx.emit(rules.find((rule) => rule.hits === 0).rate)', 'rules'],
  [RULES, RATE, 'ctx.emit(JSON.stringify(rules))', 'rules'],
  [RULES, 'rules.pop()', 'ctx.emit(rules.length)', 'rules.length'],
  [`${RULES}; const first = () => rules[0]`, RATE, 'ctx.emit(first().rate)', 'rules.0'],
  [`${RULES}; const rate = other.once(() => rules[0].rate)`, RATE, 'ctx.emit(rate())', 'rules.0.rate'],
  [TABLE, 'rules.at(-1).rate = 2', 'ctx.emit(rules[k].rate)', 'rules'],
  [TABLE, 'rules.at(-1).tags.push(1)', 'ctx.emit(JSON.stringify(rules))', 'rules'],
  [CELL, 'set(2)', 'ctx.emit(get())', 'v'],
  [ADDRESS, "url.searchParams.set('q', k)", 'ctx.emit(url.search)', 'url.search'],
  [ADDRESS, "url.searchParams.set('q', k)", "ctx.emit(url.searchParams.get('q'))", 'url.searchParams'],
  [`${RULES}; const catalog = { info: (x) => x }`, RATE, 'ctx.emit(catalog.info(rules))', 'rules'],
  [HIDING, 'rules.forEach((rule) => rule.use(2))', 'for (const rule of rules) ctx.emit(rule.of(1))', 'this.#rate'],
  [HIDING, 'rules.forEach((rule) => rule.use(2))', 'ctx.emit(rules.reduce((n, rule) => rule.of(n), 1))', 'this.#rate'],
  [RULES, RATE, 'rules.sort(); ctx.emit(rules[0].rate)', 'rules'],
  ['let r = 1; const all = []; all.push(() => { r = 2; })', 'for (const f of all) f()', 'ctx.emit(r)', 'r'],
  ['const day = new Date(0)', 'day.setUTCDate(2)', 'ctx.emit(new Date(k) > day)', 'day'],
  ["const q = new URLSearchParams('r=1')", "q.set('r', k)", "ctx.emit(q.get('r'))", 'q'],
  ['const bits = new Uint8Array(4)', 'bits.fill(1)', 'ctx.emit(bits[k])', 'bits'],
  ['const bits = new Uint8Array(4)', 'bits.fill(1)', 'ctx.emit(bits[0])', 'bits.0'],
  ['const cfg = new Proxy({ rate: 1 }, {})', 'for (const c of [cfg]) c.rate = 2', 'ctx.emit(cfg.rate)', 'cfg.rate'],
  [
    'const cfg = { eu: { rate: 1 } }, tally = (o, k) => { o[k] = 1; }',
    EVERY,
    'tally({}, k); ctx.emit(Object.values(cfg))',
    'cfg',
  ],
  ['const sent = new Headers()', "sent.set('day', k)", 'ctx.emit(String(...sent))', 'sent'],
  ['const day = new Date(0); other.once(() => day.getTime())', 'day.setTime(2)', 'ctx.emit(day.getTime())', 'day'],
  ['const order = [2, 1]', 'order.sort()', 'ctx.emit(order.indexOf(k))', 'order'],
  ['const cfg = { eu: { rate: 1 } }', EVERY, 'ctx.emit(cfg[k].rate)', 'cfg'],
  ['const by = {}, put = (o, k) => Reflect.set(o, k, 1)', 'put(by, k)', 'ctx.emit(by[k])', 'by'],
  [STORE, 'all.store.set(k, 1)', 'ctx.emit(all.store.get(k))', 'all.store'],
  [STORE, 'all.store.load(k)', 'ctx.emit(all.store.get(k))', 'all.store'],
  [`${STORE}; const the = () => all.store`, 'the().set(k, 1)', 'ctx.emit(the().get(k))', 'all.store'],
  ['const cell = other.cell(1)', 'cell.put(2)', 'ctx.emit(cell.take())', 'cell'],
  ['const seen = new WeakSet(), it = {}', 'seen.add(it)', 'ctx.emit(seen.has(it))', 'seen'],
  ['const client = new other.Client()', 'return client.ask()', 'ctx.emit(client.calls)', 'client.calls'],
  [SENT, 'rates.next(2)', 'ctx.emit(rates.next().value)', 'rates'],
  ['let r = 1; function* of() { yield r; } const rates = of()', 'r = 2', 'ctx.emit(rates.next().value)', 'r'],
  ['let n = 0', 'n++', "if (k === 'reset') n = 0; ctx.emit(n)", 'n'],
  ['let n = 0; const reset = () => { n = 0; }', 'n++', 'try { JSON.parse(k); } catch { reset(); } ctx.emit(n)', 'n'],
  [CELLS, 'cells[777](2)', 'ctx.emit(readers[k]())', 'v'],
  [TIERS, 'tiers.reverse()', 'ctx.emit(tiers.find((tier) => tier.min === k).name)', 'tiers'],
  [TIERS, 'tiers.reverse()', 'ctx.emit(tiers.find((tier) => tier.name > k).name)', 'tiers'],
  ['const hits = { a: 0 }', 'hits[k] = 1', 'ctx.emit(Object.keys(hits))', 'hits'],
])('with %s, %s is missed by %s', (above, map, reduce, name) => expect(missedIn(above, map, reduce)).toBe(name));

test.each([
  [RULES, RATE, `${RATE}; ctx.emit(rules[0].rate)`],
  [RULES, RATE, 'console.log(rules[0].rate)'],
  [`${RULES}; const log = { info: (text, all) => console.log(text, all) }`, RATE, "log.info('done', { rules })"],
  [RULES, RATE, 'ctx.status(JSON.stringify(rules))'],
  [ADDRESS, "url.searchParams.set('q', k)", 'ctx.emit(url.hostname)'],
  [ADDRESS, "url.searchParams.set('q', k)", "url.searchParams.set('q', k); ctx.emit(url.href)"],
  ['const f = new Float32Array(1), u = new Uint32Array(f.buffer)', 'f[0] = 2', 'u[0] = k; ctx.emit(f[0])'],
  [RULES, 'for (const rule of rules) rule.rate = 1', 'ctx.emit(rules[0].rate)'],
  [RULES, 'for (const rule of rules) rule.hits++', 'rules.forEach((rule) => ctx.emit(rule.rate))'],
  [RULES, 'for (const rule of rules) rule.hits++', 'ctx.emit(rules.filter((rule) => rule.rate > 1).length)'],
  [RULES, 'for (const rule of rules) rule.hits++', 'ctx.emit(rules.reduce((n, rule) => n * rule.rate, 1))'],
  [RULES, 'for (const rule of rules) rule.hits++', 'for (const { rate } of rules) ctx.emit(rate)'],
  [`${RULES}; const first = () => rules[0]`, 'first().hits++', 'ctx.emit(first().rate)'],
  [TABLE, RATE, `${RATE}; ctx.emit(rules[k].rate)`],
  [`${TABLE}; const of = (k) => rules[k]`, 'of(5).hits++', 'ctx.emit(of(k).rate)'],
  [CELL, 'set(2)', 'ctx.emit(get2())'],
  [CELL, 'set(2)', 'set(2); ctx.emit(get())'],
  [HIDING, 'rules[0].use(2)', '[...rules].forEach((rule) => rule.use(2)); ctx.emit(rules[0].of(1))'],
  ['const cfg = { eu: { rate: 1 } }', EVERY, `${EVERY}; ctx.emit(cfg.eu.rate)`],
  ['const day = new Date(0)', 'day.setTime(5)', 'day.setTime(k); ctx.emit(day.getDay())'],
  ['const client = new other.Client()', 'client.ask()', 'ctx.emit(client.ask(), String(client))'],
  ['let t; const load = other.once(() => { t = [1]; })', 'load()', 'load(); ctx.emit(t[0])'],
  ['let t = 0; const renew = () => { t++; }; other.once(renew)', '[renew][0]()', 'ctx.emit(t)'],
  ['const t = []; async function load(all) { await 0; all.push(1); } load(t)', '[t][0].push(1)', 'ctx.emit(t.length)'],
  [
    'const by = new Map(); class Cache { constructor(m) { this.m = m; } of(k) { return this.m.set(k, 1); } }',
    'new Cache(by).of(k)',
    'ctx.emit(new Cache(by).of(k))',
  ],
  ['const word = /k/g', 'word.test(k)', 'ctx.emit(word.test(k))'],
  [
    'function memo(f) { const all = new Map(); return (k) => { if (!all.has(k)) all.set(k, f(k)); return all.get(k); }; } const up = memo(String)',
    'up(k)',
    'ctx.emit(up(k))',
  ],
  [
    'class Lru { by = new Map(); hits = 0; of(k) { this.hits++; this.by.delete(k); this.by.set(k, 1); return this.by.get(k); } } const lru = new Lru()',
    'lru.of(k)',
    'ctx.emit(lru.of(k))',
  ],
  [
    'class Log { lines = 0; say(m) { return m; } count() { this.lines++; } } const logs = [new Log()]',
    'logs[0].count()',
    'logs.forEach((log) => log.say(k))',
  ],
  [STORE, 'all.store.set(k, 1)', 'all.store.set(k, 2); ctx.emit(all.store.get(k))'],
  [STORE, 'void all.store.load(k)', 'ctx.emit(all.store.get(k))'],
  [STORE, 'all.store.get(k)', 'ctx.emit(String(all.store.get))'],
  [STORE, 'all.store.set(k, 1)', 'all.store.get(k).then(ctx.emit)'],
  [SENT, 'return rates.next().value', 'ctx.emit(rates.next().value)'],
  ['let n = 0', 'return ++n > 9', "if (k === 'bad') n++; ctx.emit(n)"],
  ['let t', 't = [1]', 'if (!t) t = [1]; ctx.emit(t[0])'],
  ['let n = 0', 'n++; return n', "if (k === 'bad') n++; ctx.emit(n)"],
  ['let n = 0; const note = (k) => { if (k) n++; }', 'note(k)', 'note(k); ctx.emit(n)'],
  [TIERS, 'tiers.reverse()', 'ctx.emit(tiers.find((tier) => tier.name === k).min)'],
  ['const order = [2, 1]', 'order.sort()', 'ctx.emit(order.includes(k))'],
  ['const hits = { key: 0 }', 'hits[k]++', 'ctx.emit(Object.keys(hits))'],
])('with %s, %s is not missed by %s', (above, map, reduce) => expect(missedIn(above, map, reduce)).toBeUndefined());

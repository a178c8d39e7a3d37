import { expect, test } from 'vitest';
import { usesIn } from '../../../../test/support/code-facts.js';
import { unawaitedIn } from './unawaited.js';

const mistakeIn = (body) =>
  unawaitedIn(
    usesIn(
      `import fs from 'node:fs'; import http from 'node:http'; const isOk = async (x) => x; async function map(all, ctx) { ${body} }`,
    ),
  )?.kind;

test.each([
  ['if (!isOk(1)) ctx.reject();', 'promise as a value'],
  ['isOk(1) && ctx.emit(1);', 'promise as a value'],
  ["ctx.emit('x=' + isOk(1));", 'promise as a value'],
  ['const r = isOk(1); ctx.emit(r > 1);', 'promise as a value'],
  ['const { rate = 1 } = isOk(1); ctx.emit(rate);', 'promise as a value'],
  ['ctx.emit({ rate: 1, ...isOk(1) });', 'promise as a value'],
  ['const ok = isOk(1); if (ok) ctx.emit(1);', 'promise as a value'],
  ['const look = () => fetch(all).then(isOk); ctx.emit(look().rate ?? 1);', 'promise as a value'],
  ['const api = { async get() {} }; ctx.emit(JSON.stringify(api.get()));', 'promise as a value'],
  ["if (isOk(1) === 'yes') ctx.emit(1);", 'promise as a value'],
  ['async function fill(o) { o.x = await isOk(1); } const o = {}; fill(o).catch(isOk); ctx.emit(o);', 'dropped'],
  ['async function fill({ list }) { for (const o of list) o.x = await isOk(1); } fill(all); await 0;', 'dropped'],
  ['const fill = (o) => isOk(1).then((x) => Object.assign(o, x)); for (const o of all) fill(o);', 'dropped'],
  ['class A { async go() { await 0; this.n = 2; } } const a = new A(); a.go(); ctx.emit(a.n);', 'dropped'],
  ['all.items.forEach(async (item) => { item.price = await isOk(1); }); ctx.emit(all);', 'dropped'],
  ['async function fill(o) { o.x = await isOk(1); } all.forEach((o) => fill(o)); ctx.emit(all);', 'dropped'],
  ['const o = { n: 0 }; all.forEach(async (x) => { o.n += await isOk(x); }); await 0; return o;', 'dropped'],
  ['isOk(1).then((x) => { all.x = x; });', 'dropped'],
  ['ctx.emit(all.map(isOk).reduce((sum, x) => sum + x, 0));', 'promise as a value'],
  ['for (const r of all.map(async (x) => x)) ctx.emit(r.rate ?? 1);', 'promise as a value'],
  ['class A { async go() { await 0; this.n = 2; } } for (const a of all) a.go(); ctx.emit(all);', 'dropped'],
  ['let r = 1; const load = async () => { r = await isOk(1); }, of = () => r * 2; load(); ctx.emit(of());', 'dropped'],
  ['if (all.some(isOk)) ctx.emit(1);', 'async test'],
  ['for (const one of all.filter(async (x) => isOk(x))) ctx.emit(one);', 'async test'],
  ['const good = all.filter(isOk); ctx.emit(good.length);', 'async test'],
  ['let n = 0; all.forEach(async (x) => { await isOk(x); n += x; }); ctx.emit(n);', 'filled too late'],
  ['let n = 0; all.forEach(async (x) => (n += await isOk(x))); ctx.emit(n);', 'filled too late'],
  ['const list = []; all.map(async (x) => { list.push(await isOk(x)); }); ctx.emit(list.length);', 'filled too late'],
  ['const row = {}; isOk(1).then((x) => { row.x = x; }); ctx.emit(1, row);', 'filled too late'],
  ['let ok; (async () => { ok = await isOk(1); })(); if (ok) ctx.emit(1);', 'filled too late'],
  ['let ok = false; http.get(all, () => { ok = true; }); if (!ok) ctx.reject();', 'filled too late'],
  ['let n = 0; setTimeout(() => n++, 5); ctx.emit(n);', 'filled too late'],
  [
    "const rows = []; fs.createReadStream(all).pipe(ctx.p).on('data', (x) => rows.push(x)).on('end', isOk); ctx.emit(rows.length);",
    'filled too late',
  ],
])('%s is a mistake', (body, kind) => expect(mistakeIn(body)).toBe(kind));

test.each([
  'if (await isOk(1)) ctx.emit(1); const cached = ctx.cached ?? isOk(1); if (isOk(1) instanceof Promise) return cached;',
  'for await (const one of all.filter(isOk)) ctx.emit(one); if (await all.some(isOk)) return all.filter(isOk).toArray();',
  'let n = 0; await Promise.all(all.map(async (x) => { n += await isOk(x); })); ctx.emit(n);',
  'let n = 0; all.forEach(async (x) => { n++; await isOk(x); }); ctx.emit(n);',
  'let done = false; const work = isOk(1); work.then(() => { done = true; }); await work; ctx.emit(done);',
  'let done = false; isOk(1).then(() => { done = true; }); while (!done) await isOk(2);',
  'const row = { id: 1 }; isOk(1).then((x) => { row.x = x; }); ctx.emit(row.id);',
  'const state = {}; isOk(1).then((x) => { state.x = x; }); ctx.cache.set(1, state); return state;',
  'const open = new Set(); for (const x of all) { const p = isOk(x); open.add(p); p.then(() => open.delete(p)); if (open.size > 2) await Promise.race(open); }',
  'let open = 0; for (const x of all) { open++; isOk(x).then(() => { open--; }); if (open > 2) await isOk(0); }',
  'let r = isOk(1); r = await r; ctx.emit(r.x); const p = all ? isOk(1) : undefined; if (p) await p;',
  'const r = all ? isOk(1) : all; if (r instanceof Promise) await r; else ctx.emit(r.x);',
  'const p = isOk(1); ctx.open.set(1, p); p.finally(() => ctx.open.get(1) === p); ctx.emit((await p).x);',
  'async function renew(o) { o.x = await isOk(1); } void renew(all); ctx.emit(all.x);',
  'async function audit(o) { const own = { ...o }; own.x = await isOk(1); o = own; } audit(all); ctx.emit(all);',
  'for await (const r of all.map(isOk)) ctx.emit(r.x); for (const p of all.map(isOk)) ctx.emit((await p).x);',
  'await all.map(isOk).forEach((r) => ctx.emit(r.x));',
  'let late = false; setTimeout(() => { late = true; }, 5); await isOk(1); ctx.emit(late);',
  "let n = 0; ctx.parser.on('tag', () => n++); ctx.parser.write(all); ctx.emit(n);",
])('%s is none', (body) => expect(mistakeIn(body)).toBeUndefined());

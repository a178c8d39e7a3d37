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
  'let late = false; setTimeout(() => { late = true; }, 5); await isOk(1); ctx.emit(late);',
  "let n = 0; ctx.parser.on('tag', () => n++); ctx.parser.write(all); ctx.emit(n);",
])('%s is none', (body) => expect(mistakeIn(body)).toBeUndefined());

import { expect, test } from 'vitest';
import { usesIn } from '../../../../test/support/code-facts.js';
import { clashIn } from './shared-calls.js';

const [SIDE, RETRY] = ['concurrency: 8', 'retry: { times: 2 }'];
const clashOf = (options, above, body) =>
  clashIn(
    usesIn(`import { defineJob } from 'maptally'; import { ask } from 'service'; let n = 0, a, b; const all = new Set(); ${above};
      export default defineJob({ ${options}, async map(id, ctx) { ${body} }, afterMap(ctx) { ctx.emit(n); n = 0; } });`),
  )?.kind;

test.each([
  [SIDE, '', 'a = id; await ask(); ctx.emit(a);', 'overwritten'],
  [SIDE, 'const o = {}, show = () => o.id', 'o.id = id; await ask(); ctx.emit(show());', 'overwritten'],
  [SIDE, 'function use(x) { a = x; }', 'use(id); await ask(); ctx.emit(a);', 'overwritten'],
  [SIDE, '', 'n += await ask(id);', 'overwritten'],
  [SIDE, '', 'n++; await ask(); ctx.emit(n, id);', 'overwritten'],
  [SIDE, '', 'if (!a) { a = true; await ask(); b = 2; } ctx.emit(b);', 'half loaded'],
  [
    SIDE,
    'async function init() { if (a) return; a = true; b = await ask(); }',
    'await init(); ctx.emit(b);',
    'half loaded',
  ],
  [
    SIDE,
    '',
    'if (!a) { a = new Map(); for (const x of await ask()) a.set(x, 1); } ctx.emit(a.get(id));',
    'half loaded',
  ],
  [SIDE, '', 'await ask(); ctx.emit(++n, id);', 'out of order'],
  [SIDE, '', 'const x = await ask(id); if (all.has(x)) return; all.add(x); ctx.emit(id);', 'out of order'],
  [SIDE, '', 'if (all.has(id)) return; if (await ask(id)) { all.add(id); ctx.emit(id); }', 'out of order'],
  [SIDE, '', 'if (all.has(id)) return; if (await ask(id)) all.add(id); ctx.emit(id);', 'out of order'],
  [SIDE, '', "if (all.has(id)) return ctx.reject('twice'); await ask(id); all.add(id); ctx.emit(id);", 'out of order'],
  [RETRY, '', 'if (all.has(id)) return; all.add(id); await ask(); ctx.emit(id);', 'repeated'],
  [RETRY, '', 'n += id.length; await ask();', 'repeated'],
])('with %s, %s %s is a mistake', (options, above, body, kind) => expect(clashOf(options, above, body)).toBe(kind));

test.each([
  ['concurrency: 1', '', 'a = id; await ask(); ctx.emit(a);'],
  [SIDE, '', 'const x = await ask(id); n += x;'],
  [SIDE, '', 'const own = ++n; await ask(); ctx.emit(own);'],
  [SIDE, '', 'if (all.has(id)) return; all.add(id); ctx.emit(await ask(id));'],
  [SIDE, '', 'n++; await ask(); ctx.emit(n <= 8); n--;'],
  [SIDE, '', 'if (!a) a = ask(); ctx.emit(await a);'],
  [SIDE, '', 'if (!a) { a = ask(); b = await a; } await a; ctx.emit(b);'],
  [SIDE, '', 'if (!a) { a = true; b = await ask(); a = false; } ctx.emit(await ask(b));'],
  [SIDE, 'const by = new Map()', 'if (!by.has(id)) by.set(id, await ask(id)); ctx.emit(by.get(id));'],
  [SIDE, '', 'if (!all.has(id)) { await ask(id); all.add(id); } ctx.emit(id);'],
  [SIDE, '', 'if (all.has(id)) return; const x = await ask(id); if (x) ctx.emit(x); else all.add(id);'],
  [SIDE, '', 'if (all.has(id)) return; const x = await ask(id); if (!x) { all.add(id); return; } ctx.emit(x);'],
  [
    SIDE,
    '',
    'if (all.has(id)) return ctx.emit(0); if (!(await ask(id))) { all.add(id); return ctx.emit(0); } ctx.emit(1);',
  ],
  [SIDE, '', 'if (all.has(id)) return; try { ctx.emit(await ask(id)); } catch { all.add(id); }'],
  [SIDE, '', 'await ask(); ctx.emit(await ask(id, ++n));'],
  [SIDE, '', 'const before = a; a = ask(id); await before; ctx.emit(id);'],
  [RETRY, '', 'if (all.has(id)) return; await ask(); all.add(id); ctx.emit(id);'],
  [RETRY, '', 'if (!all.has(id)) { all.add(id); throw new Error(); } ctx.emit(await ask(id));'],
  [RETRY, '', 'n++; ctx.emit(await ask(id));'],
])('with %s, %s %s is none', (options, above, body) => expect(clashOf(options, above, body)).toBeUndefined());

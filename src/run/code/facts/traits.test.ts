import { expect, test } from 'vitest';
import { usesIn } from '../../../../test/support/code-facts.js';
import { traitsOf } from './traits.js';

/** Each of these comes with all that follow it, but for the two in the middle, which are independent. */
const gravest = (traits) =>
  ['needsNode', 'keepsState', 'readsOutside', 'opensHandles', 'seesStacks'].find((name) => traits[name]);

test.each([
  ["const words = ['performance', 'globalThis', 'eval', `require('a')`, /fetch/]; // process.env", undefined],
  ['const process = { env: 1 }, fetch = () => {}; fetch(process.env, { setTimeout: 1 }.setTimeout);', undefined],
  ['globalThis.crypto.randomUUID(); performance.now(); [1].map(Number); new URL(import.meta.url);', undefined],
  ["import * as path from 'node:path'; path.join(path.sep);", 'seesStacks'],
  ['try {} catch {}', 'seesStacks'],
  ['(a, b = a) => { const c = b; for (const d of c) for (let e = d; e; e--) (() => [c, e])(); };', undefined],
  ['() => { a; let a; };', 'seesStacks'],
  ['() => { for (const a of a); };', 'seesStacks'],
  ['() => { f(); const a = 1; function f() { a; } };', 'seesStacks'],
  ['(a) => { switch (a) { case 1: let b; case 2: b; } };', 'seesStacks'],
  ['class A extends Error { constructor() { this.a; super(); } }', 'seesStacks'],
  ["new Error()['stack'];", 'seesStacks'],
  ["import { createHash } from 'node:crypto'; createHash('md5');", 'opensHandles'],
  ['const { setTimeout: later } = globalThis; later(() => {});', 'opensHandles'],
  ['const { env } = process; env.HOME;', 'readsOutside'],
  ["import fs from 'fs'; const { readFileSync: read } = fs; read(fs.constants.O_RDONLY);", 'readsOutside'],
  ["const g = global; g[Symbol.for('a')] ??= 0;", 'keepsState'],
  ['self.kept;', 'keepsState'],
  ['const set = (owner) => { owner.kept = 1; }; set(Math);', 'keepsState'],
  ["performance.mark('a');", 'keepsState'],
  ["process.on('exit', () => {});", 'keepsState'],
  ["process.env.KEPT = '1';", 'keepsState'],
  ["import fs from 'node:fs'; Object.assign(fs, {});", 'needsNode'],
  ["import fs from 'node:fs'; fs.readFileSync = () => '';", 'needsNode'],
  ["import { inspect } from 'node:util'; inspect.defaultOptions.depth = 9;", 'needsNode'],
  ["import { setMaxListeners } from 'node:events'; setMaxListeners(1);", 'needsNode'],
  ["import { subscribe } from 'node:diagnostics_channel'; subscribe('a', () => {});", 'needsNode'],
  ["export { inspect } from 'node:util';", 'needsNode'],
  ["const meta = import.meta; meta.resolve('a');", 'needsNode'],
  ["eval('1');", 'needsNode'],
])('%s', (code, expected) => expect(gravest(traitsOf(usesIn(code)))).toBe(expected));

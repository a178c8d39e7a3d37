import { expect, test } from 'vitest';
import { usesIn } from '../../../../test/support/code-facts.js';
import { leavesOnlyAnswers } from './answers.js';
import { awaitsAll } from './awaited.js';
import { lateResultsIn } from './lending.js';

const jobOf = (body) =>
  usesIn(`import { defineJob } from 'maptally'; import db from 'db'; async function ask(x) { await db.get(x); }
    export default defineJob({ async map(all, ctx) { ${body} } });`);

test.each([
  ['await ask(1); return ask(2).catch(() => {});', true],
  ['await Promise.all(all.map(ask)); await Promise.all([ask(1), ask(2)]);', true],
  ['const client = { async send() { await 0; } }; await client.send();', true],
  ['await Promise.all(Array.from({ length: 4 }, async () => ctx.emit(await ask(1))));', true],
  ['ask(1);', false],
  ['await all.map(ask);', false],
  ['await all.forEach((x) => ask(x));', false],
  ['db.get(1).then(() => ctx.emit(1));', false],
  ['setTimeout(() => ask(1));', false],
  ['await db.each({ async row() { await 0; } });', false],
  ['try { await Promise.all(all.map(ask)); } catch {}', false],
  ['await Promise.race([db.get(1), db.get(2)]);', false],
])('whether all is awaited in %s', (body, expected) => expect(awaitsAll(jobOf(body))).toBe(expected));

test.each([
  ['await Promise.race([ask(1), db.sleep(9)]);', true],
  ['const timed = (p) => Promise.race([p, db.sleep(9)]).finally(() => db.stop()); await timed(ask(1));', true],
  ['await new Promise((done, fail) => { setTimeout(fail, 9); ask(1).then((x) => done(x), fail); });', true],
  ['const cache = new Map(); if (!cache.has(1)) cache.set(1, ask(1)); await cache.get(1);', true],
  ['await db.enqueue(() => ask(1));', false],
  ['await Promise.race([ask(1).then((x) => ctx.emit(x)), db.sleep(9)]);', false],
  ['await Promise.race([ask(1).then(ctx.emit), db.sleep(9)]);', false],
  ['await db.limit(async () => ctx.emit(await ask(1)));', false],
  ['await new Promise((done) => { ask(1); done(); });', false],
  ['const all2 = []; all2.push(ask(1));', false],
  ['const unused = ask(1);', false],
  ['await all.forEach(ask);', false],
  ['void ask(1);', false],
])('whether only answers are left by %s', (body, expected) => expect(leavesOnlyAnswers(jobOf(body))).toBe(expected));

test.each([
  ['db.get(1, (x) => ctx.emit(x));', true],
  ['await db.get({ done(x) { ctx.emit(x); } });', true],
  ['new Promise(() => db.get(1, (x) => ctx.emit(x)));', true],
  ["db.on('error', (error) => console.error(error));", false],
  ['all.forEach((x) => ctx.emit(x));', false],
  ['const call = (fn) => fn(); call(() => ctx.emit(1));', false],
  ['await new Promise((done) => db.get(1, (x) => done(ctx.emit(x))));', false],
  ['await new Promise((done) => { db.get(1, (x) => ctx.emit(x)); done(); });', true],
  ['all.forEach(() => new Promise((done) => db.get(1, (x) => done(ctx.emit(x)))));', true],
  ['await db.limit(async () => ctx.emit(1));', true],
  ['ctx.emit(await db.limit(() => ask(1)));', false],
  ['const options = { each: ctx.emit.bind(ctx) }; new db.Batcher(options);', true],
  ['db.send(all, ctx);', true],
  ['db.send(ctx.params.table);', false],
  ['db.onRow = (x) => ctx.emit(x);', true],
  ['class Mine extends db.Batcher { flush() { ctx.emit(1); } } new Mine();', true],
  ['const lend = (to, fn) => to.get(fn); lend(db, () => ctx.emit(1));', true],
  ['const seen = new Set(); db.each((x) => seen.add(x));', false],
])('whether a package gets a callback with results in %s', (body, expected) =>
  expect(lateResultsIn(jobOf(body)).telling).toEqual(expected ? ['db'] : []),
);

test.each([
  ['setInterval(() => ctx.emit(1), 9);', { keepers: ['map'], timersTell: true }],
  ['setInterval(() => db.log(1), 9); ctx.emit(1);', { keepers: [], timersTell: false }],
  ['db.get((x) => ctx.emit(x)); setInterval(() => db.flush(), 9);', { timersTell: true }],
  ['const jobs = [() => ctx.emit(1)]; setTimeout(() => jobs.shift()(), 9);', { timersTell: true }],
  ['const { emit } = ctx; setTimeout(() => emit(1), 9);', { timersTell: true }],
  ['await db.limit(() => ctx.emit(1)); setInterval(() => all.shift()(), 9);', { timersTell: false }],
  ['await new Promise((done) => setTimeout(done, 9));', { timersTell: false }],
  ['(async () => { for (;;) ctx.emit(await 0); })();', { loopsTell: true }],
])('what could give results after %s', (body, expected) => expect(lateResultsIn(jobOf(body))).toMatchObject(expected));

import { learn } from '../../src/run/code/learn.js';
import { Syntax } from '../../src/run/code/syntax.js';
import { Uses } from '../../src/run/code/uses.js';

export const usesIn = (code) => new Uses(Syntax.of(code));

/** What is proven of a module. */
export function factsIn(code) {
  const uses = usesIn(code);
  return learn([uses.syntax], [uses]);
}

/** Runs a module that imports nothing, afresh, and gives its variable `subject`. */
export const subjectOf = (code) => new Function(`'use strict'; ${code}; return subject;`)();

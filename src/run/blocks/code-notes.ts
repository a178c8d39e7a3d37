import { WORDS } from '../../base/wasm/memory.js';
import { DICTIONARY } from './dictionary.js';

const NO_NOTES = new Uint16Array(0);

/** A note of 16 bits on each code of the dictionary, so that a repeated text is judged once. It is 0 until it is set. */
export class CodeNotes {
  private notes = NO_NOTES;
  private generation = DICTIONARY.generation;

  of(code: number): number {
    return code < this.notes.length && this.generation === DICTIONARY.generation ? this.notes[code]! : 0;
  }

  /** The first of the codes in WORDS between `from` and `to` that has no note, or else `to`. */
  firstWithout(from: number, to: number): number {
    const notes = this.generation === DICTIONARY.generation ? this.notes : NO_NOTES;
    let at = from;
    while (at < to && WORDS[at]! < notes.length && notes[WORDS[at]!] !== 0) at++;
    return at;
  }

  /** The code 0 stands for many texts, and so gets no note. */
  set(code: number, note: number): void {
    if (code === 0) return;
    if (this.generation !== DICTIONARY.generation) this.clear();
    if (code >= this.notes.length) {
      const larger = new Uint16Array(2 * code);
      larger.set(this.notes);
      this.notes = larger;
    }
    this.notes[code] = note;
  }

  clear(): void {
    this.notes = NO_NOTES;
    this.generation = DICTIONARY.generation;
  }
}

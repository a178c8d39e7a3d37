import { isFileRead, MISSING, type OutsideRead, stateOfFile } from '../../../base/files/outside-reads.js';
import { digesterIn } from '../../../tracker/history/digest.js';
import type { KeptEntry } from '../../../tracker/history/kept-work.js';

interface Notes {
  note(entry: () => KeptEntry): void;
  recall<Value>(key: string): KeptEntry<Value> | undefined;
}

/** A shell changes these by itself, and code that copies all variables reads them only in passing. */
const OF_THE_SHELL = ['_', 'OLDPWD', 'SHLVL'];

/** What pieces of work have read by themselves. Such work is good only while all of that is as it was. */
export class RememberedReads {
  readonly #digest = digesterIn();
  readonly #noted = new Set<string>();
  readonly #unchanged = new Map<string, boolean>();

  constructor(private readonly notes: Notes) {}

  /** Many tasks read the same, so each key is noted once. */
  note(key: string, reads: readonly OutsideRead[]): void {
    if (this.#noted.has(key)) return;
    this.#noted.add(key);
    const listsAll = reads.some(({ kind, name }) => kind === 'variable' && name === '');
    const stored = reads
      .filter(({ name }) => !listsAll || !OF_THE_SHELL.includes(name))
      .map((read) => (read.kind === 'variable' ? { ...read, state: this.#stateOfVariable(read) } : read));
    this.notes.note(() => ({ key: `reads ${key}`, value: stored, files: [] }));
  }

  /** Undefined unless all that was noted under the key is unchanged. */
  recall(key: string): OutsideRead[] | undefined {
    const reads = this.notes.recall<OutsideRead[]>(`reads ${key}`)?.value;
    if (!this.#unchanged.has(key)) this.#unchanged.set(key, reads?.every((read) => this.#isUnchanged(read)) ?? false);
    return this.#unchanged.get(key) ? reads : undefined;
  }

  #isUnchanged(read: OutsideRead): boolean {
    if (isFileRead(read)) return read.state === stateOfFile(read.kind, read.name);
    return read.kind === 'variable' && read.state === this.#stateOfVariable(read);
  }

  /** Workers have the driver's variables. A value may be a secret, and the empty name stands for the list of all names. */
  #stateOfVariable({ name }: OutsideRead): string {
    const value =
      name === ''
        ? Object.keys(process.env)
            .filter((each) => !OF_THE_SHELL.includes(each))
            .sort()
            .join('=')
        : process.env[name];
    return value === undefined ? MISSING : this.#digest(value);
  }
}

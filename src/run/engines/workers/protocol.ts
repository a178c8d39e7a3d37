import { deserialize, serialize } from 'node:v8';
import type { CounterTable } from '../../../base/counters/counter-table.js';
import type { DeclaredParams } from '../../../base/settings/secrets.js';
import type { Params } from '../../../base/settings/settings.js';
import type { Failure } from '../../../tracker/report/report.js';
import type { AttemptSpec, JobDescription, Outcome, Progress } from '../../attempt/spec.js';
import type { PipelineArguments, Publication, StepCall } from '../../job/conductor.js';
import type { JobProgram, Program } from '../../modules/program.js';

// Node's own channel between processes queues messages until the event loop turns, which a busy task never lets it do.
// So each direction has a pipe, with frames of  length (uint32) | V8's serialisation.

export const COMMANDS_DESCRIPTOR = 3;
export const MESSAGES_DESCRIPTOR = 4;

export type Command =
  | { type: 'describe'; program: Program; params: Params }
  | { type: 'attempt'; spec: AttemptSpec }
  /** For the first range of a reducer's keys: all the others have succeeded. */
  | { type: 'ranges-ended' }
  | ({ type: 'conduct'; program: JobProgram; declaredParams: DeclaredParams } & PipelineArguments)
  | { type: 'step-done'; call: number; counters: CounterTable }
  /** Exit once nothing that the job started is still going on. */
  | { type: 'retire' };

export type Message =
  /** The worker has the command, so the time that it took to start does not count against the task. */
  | { type: 'began' }
  | { type: 'described'; description: JobDescription; spent: boolean }
  | { type: 'progress'; progress: Progress }
  | { type: 'log'; text: string }
  /** A worker is spent if the job has left something in it, so that another attempt would not start fresh. */
  | { type: 'ended'; outcome: Outcome; spent: boolean }
  /** Its last message. */
  | { type: 'retired' }
  | { type: 'step'; call: StepCall }
  /** The pipeline can no longer reach what these calls have written. */
  | { type: 'unneeded'; calls: number[] }
  | { type: 'conducted'; publications: Publication[] }
  /** The job's code went wrong outside any attempt that could fail for it. */
  | { type: 'fault'; failure: Failure };

export function encodeFrame(message: Command | Message): Buffer {
  const content = serialize(message);
  const head = Buffer.alloc(4);
  head.writeUInt32LE(content.length);
  return Buffer.concat([head, content]);
}

/** Returns a function that takes a pipe's chunks. */
export function frameDecoder<T>(receive: (message: T) => void): (chunk: Buffer) => void {
  let chunks: Buffer[] = [];
  let held = 0;
  let needed = 4;
  return (chunk) => {
    chunks.push(chunk);
    held += chunk.length;
    if (held < needed) return;
    let bytes = Buffer.concat(chunks);
    for (;;) {
      needed = bytes.length < 4 ? 4 : 4 + bytes.readUInt32LE();
      if (bytes.length < needed) break;
      receive(deserialize(bytes.subarray(4, needed)));
      bytes = bytes.subarray(needed);
    }
    chunks = [bytes];
    held = bytes.length;
  };
}

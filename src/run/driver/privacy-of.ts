import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { secretsIn, storableParams, undeclaredIn } from '../../base/settings/secrets.js';
import type { Privacy } from '../../tracker/report/hiding/report-filter.js';
import { type CodeTexts, textsInCode } from '../code/code-facts.js';
import { fieldTest } from '../formats/jsonl/hide-fields.js';
import { factsOf } from '../modules/program.js';
import { declaredIn } from './declared-params.js';
import type { LoadedJob } from './plan-step.js';
import type { RunRequest } from './run-options.js';

const LARGEST_SCRIPT_BYTES = 2 ** 20;

/** Whether a Streaming job's commands, or the scripts that it ships, have a text. */
function textsInScripts({ params }: RunRequest, folder: string): CodeTexts {
  if (!secretsIn(params).some(({ isSure }) => isSure)) return () => false;
  const read = (name: string): string[] => {
    const found = statSync(join(folder, name));
    return found.isFile() && found.size <= LARGEST_SCRIPT_BYTES ? [readFileSync(join(folder, name), 'utf8')] : [];
  };
  const scripts = [...Object.values(storableParams(params)), ...readdirSync(folder).flatMap(read)];
  return (text) => scripts.some((script) => script.includes(text));
}

/** What is private in a run. `namesColumns` is for a program whose counters are named for columns, and not for values. */
export function privacyOf(request: RunRequest, { program, description }: LoadedJob, namesColumns: boolean): Privacy {
  const declared = declaredIn(description);
  const defaults = Object.entries(declared).filter((entry): entry is [string, string] => entry[1] !== undefined);
  const checks = [description, ...Object.values(description.steps ?? {})].flatMap((each) => each.checks);
  const declaredNames = new Set([
    ...description.declared.flatMap(({ group, name }) => [group, name]),
    ...checks.flatMap((check) => check.match(/(?<=")[^"]+(?=")|[\p{L}\p{N}_]+/gu) ?? []),
  ]);
  // Most runs hide nothing, and so never ask.
  let texts: CodeTexts | undefined;
  const isInCode = (text: string): boolean => {
    texts ??= textsInCode(factsOf(program));
    return texts(text);
  };
  return {
    params: { ...Object.fromEntries(defaults), ...request.params },
    declared,
    hidesField: description.masks ? fieldTest(description.maskedFields) : undefined,
    isInCode,
    isOwnName: (name) => declaredNames.has(name) || isInCode(name),
    isInScripts: program.kind === 'streaming' ? textsInScripts(request, program.filesFolder) : undefined,
    isNameInCode: (name) => factsOf(program).names.includes(name),
    namesColumns,
    undeclared: namesColumns ? [] : undeclaredIn(request.params, declared),
    paths: [...Object.values(request.input).flat(), ...Object.values(request.files), request.output],
    steps: Object.keys(description.steps ?? {}),
  };
}

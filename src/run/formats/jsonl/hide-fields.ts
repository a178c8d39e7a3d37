import { isAlike } from '../../../base/errors/nearest.js';
import { HIDDEN } from '../../../base/text/phrase.js';

/** A field of a JSON text, at any depth. */
interface Field {
  name: string;
  /** The field whose value holds it, with any arrays in between. */
  parent: Field | undefined;
  /** Where its value lies. */
  start: number;
  end: number;
}

/** How far up from a field a wildcard reaches. */
const MOST_STEPS = 100;

const comparable = (name: string): string => name.trim().toLowerCase().normalize();

function stringEnd(json: string, opening: number): number {
  let at = opening + 1;
  while (json[at] !== '"') at += json[at] === '\\' ? 2 : 1;
  return at + 1;
}

/** In the order of their starts. It works on the text, which keeps long numbers and both of two equal names. */
function fieldsOf(validJson: string): Field[] {
  const fields: Field[] = [];
  /** For each open bracket, the field around it and the one that is open inside it. */
  const levels: { around: Field | undefined; open?: Field | undefined }[] = [];
  let lastString = '';
  for (let at = 0; at < validJson.length; at++) {
    const character = validJson[at];
    const level = levels.at(-1);
    if (character === '"') {
      lastString = validJson.slice(at, stringEnd(validJson, at));
      at += lastString.length - 1;
    } else if (character === ':') {
      level!.open = { name: comparable(JSON.parse(lastString)), parent: level!.around, start: at + 1, end: at + 1 };
      fields.push(level!.open);
    } else if (character === '{' || character === '[') levels.push({ around: level?.open ?? level?.around });
    else if (character === ',' || character === '}' || character === ']') {
      if (level!.open) level!.open.end = at;
      if (character !== ',') levels.pop();
    }
  }
  return fields;
}

/** Whether the field's path ends with the dotted one. A name may hold dots itself, as those of flattened records do. */
function isAt(field: Field, path: string): boolean {
  let rest = path;
  for (let step: Field | undefined = field; step; step = step.parent) {
    const { name } = step;
    if (name === rest || name.endsWith(`.${rest}`)) return true;
    if (name.length >= rest.length || !rest.endsWith(`.${name}`)) return false;
    rest = rest.slice(0, -name.length - 1);
  }
  return false;
}

/** Matches the ends of paths. A step that is `*` stands for any steps or none, since an array's elements have no name. */
function wildcardPattern(path: string): RegExp {
  const literal = (text: string): string => text.replace(/[^\w*]/g, '\\$&').replace(/\*+/g, '.*');
  const steps = path.replace(/^(?:\*+\.)+/, '').split('.');
  const source = steps.map((step) => (/^\*+$/.test(step) ? '(?:\\..*)?' : `\\.${literal(step)}`));
  return new RegExp(`${source.join('')}$`, 's');
}

/** The last steps of the field's path, each behind a dot. */
function pathOf(field: Field | undefined, steps = MOST_STEPS): string {
  return field && steps > 0 ? `${pathOf(field.parent, steps - 1)}.${field.name}` : '';
}

function fieldsNamed(fields: readonly Field[], path: string): Field[] {
  const pattern = path.includes('*') ? wildcardPattern(path) : undefined;
  const exact = fields.filter((field) => (pattern ? pattern.test(pathOf(field)) : isAt(field, path)));
  if (exact.length > 0) return exact;
  // The name may be misspelt, in the job or in this record.
  const last = path.slice(path.lastIndexOf('.') + 1);
  return fields.filter(
    ({ name }) => isAlike(last, name) || (last !== path && isAlike(path, name) && name.includes('.')),
  );
}

function isJsonObject(text: string): boolean {
  if (!text.startsWith('{')) return false;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** `jsonl()` chose the names of an emitted key and value, so they say nothing of what a side that is no object holds. */
function namelessSides(fields: readonly Field[], json: string): Field[] {
  const top = fields.filter(({ parent }) => !parent);
  const sides = top.filter(({ name }) => name === 'key' || name === 'value');
  // A partition's folder may have taken one side away, or added fields.
  const isPair = sides.length > 1 || sides.length === top.length;
  return isPair ? sides.filter(({ start, end }) => !json.slice(start, end).trimStart().startsWith('{')) : [];
}

/** The line with HIDDEN as the value of the named fields, or undefined if it is no JSON object. */
export function jsonWithout(line: string, names: readonly string[], { mayBePair = false } = {}): string | undefined {
  const json = line.trim();
  if (!isJsonObject(json)) return undefined;
  const fields = fieldsOf(json);
  const hidden = new Set(names.flatMap((name) => fieldsNamed(fields, comparable(name))));
  if (mayBePair) for (const side of namelessSides(fields, json)) hidden.add(side);
  let [text, copied] = ['', 0];
  for (const field of fields) {
    if (!hidden.has(field) || field.start < copied) continue;
    text += `${json.slice(copied, field.start)}${json[field.start] === ' ' ? ' ' : ''}"${HIDDEN}"`;
    copied = field.end;
  }
  return text + json.slice(copied);
}

/** Whether a mask hides a field of some name. One that lists none is a function, which may hide any. */
export function fieldTest(masked: readonly string[] | undefined): (name: string) => boolean {
  return (name) => !masked || jsonWithout(JSON.stringify({ [name]: 0 }), masked)!.includes(HIDDEN);
}

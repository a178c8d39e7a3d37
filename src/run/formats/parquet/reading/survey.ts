import { MaptallyError, unreadableInput } from '../../../../base/errors/maptally-error.js';
import { nearest } from '../../../../base/errors/nearest.js';
import { fewAtATime, SMALL_REQUESTS } from '../../../../base/files/few-at-a-time.js';
import { phrase, plain, quoted } from '../../../../base/text/phrase.js';
import { assertNoneRenamed, mayLack } from '../../absent-fields.js';
import type { ReadRequest } from '../../format.js';
import type { ParquetInput } from '../options.js';
import { type FieldSource, INSIDE, partsOf, sourcesOf } from './fields.js';
import { type Footer, lookAtFooter } from './footer.js';
import { leafTypeOf } from './leaf-types.js';
import { commonMeaning, isSameMeaning, type Meaning, meaningText } from './meaning.js';
import { type SchemaNode, schemaTree } from './schema.js';

type Request = ReadRequest<ParquetInput>;

const FILES_FOR_ADVICE = 100;

/** For each place in a record at which the files of an input differ, the meaning that all are brought to. For appending, it has every place. See docs/storage.md. */
export type Agreement = [place: string, meaning: Meaning][];

/** A folder whose type is not known has no meaning of its own. */
type Meanings = [place: string, meaning?: Meaning | undefined][];

interface Shape {
  meanings: Meanings;
  /** The fields that the job asked for and the file has. */
  found: string[];
  columns: string[];
}

/** Writers give a column of nothing but nulls any type they like. */
const hasValues = ({ leaves }: SchemaNode, { groups }: Footer): boolean =>
  leaves.some(({ index }) => groups.some(({ chunk }) => !chunk(index).isAllNull));

function meaningsOf({ name, column, folder }: FieldSource, footer: Footer): Meanings {
  if (!column) return folder && folder.text !== null ? [[name, folder.meaning]] : [];
  return [...partsOf(column, name)]
    .filter(({ node }) => hasValues(node, footer))
    .map(({ place, node, kind }) => [place, kind ? { kind } : leafTypeOf(node.element).meaning]);
}

function shapeOf(footer: Footer, { file, format }: Request): Shape {
  const sources = sourcesOf(footer, file, format.columns);
  return {
    meanings: sources.flatMap((source) => meaningsOf(source, footer)),
    found: sources.flatMap(({ name, column, folder }) => (column || folder ? name : [])),
    columns: schemaTree(footer.schema).children.map(({ element }) => element.name),
  };
}

async function noSuchColumn(name: string, files: readonly Request[]): Promise<MaptallyError> {
  const known = await fewAtATime(files.slice(0, FILES_FOR_ADVICE), (request) =>
    lookAtFooter(request, (footer) => sourcesOf(footer, request.file, undefined).map((source) => source.name)),
  );
  const where = files.length === 1 ? phrase`${plain(files[0]!.file)} has no` : phrase`No file of the input has a`;
  const meant = nearest(name, new Set(known.flat()));
  return new MaptallyError('UNKNOWN_COLUMN', phrase`${where} column ${quoted(name)}.`, {
    advice: meant === undefined ? undefined : phrase`Did you mean ${quoted(meant)}?`,
  });
}

type Witness = { meaning: Meaning; file: string };

const disagreement = (place: string, one: Witness, other: Witness): MaptallyError =>
  unreadableInput(
    phrase`The column ${quoted(place.replaceAll(INSIDE, '.'))} holds ${plain(meaningText(one.meaning))} in ${plain(one.file)}, but ${plain(meaningText(other.meaning))} in ${plain(other.file)}.`,
    phrase`Leave it out with parquet({ columns }), or give each kind of file as a named input with a map of its own.`,
  );

const tooFine = (place: string, { meaning, file }: Witness, digits: number): MaptallyError =>
  unreadableInput(
    phrase`The column ${quoted(place.replaceAll(INSIDE, '.'))} has ${plain(meaning.digits!)} digits after the point in ${plain(file)}, but had ${plain(digits)} in the earlier batches, so equal values would differ.`,
    phrase`Save that file with the earlier scale or unit, leave the column out with parquet({ columns }), or build a new output.`,
  );

/** Writers differ in letter case, so `d` in one file is `D` in another, unless some file has both. */
function spellingsOf(place: string, shapes: readonly Shape[]): string[] {
  const folded = place.toLowerCase();
  const each = shapes.map(({ meanings }) => [
    ...new Set(meanings.flatMap(([own]) => (own.toLowerCase() === folded ? own : []))),
  ]);
  return each.some((own) => own.length > 1) ? [place] : each.flat();
}

function agree(files: readonly (Shape & { file: string })[], earlier: Agreement | undefined): Agreement {
  const shapes = [{ meanings: earlier ?? [], found: [], columns: [], file: 'the earlier batches' }, ...files];
  const common = new Map<string, Witness>();
  for (const { meanings, file } of shapes) {
    for (const [place, own] of meanings) {
      if (!own) continue;
      const known = common.get(place) ?? { meaning: own, file };
      const meaning = commonMeaning(known.meaning, own);
      if (!meaning) throw disagreement(place, known, { meaning: own, file });
      common.set(place, { meaning, file: isSameMeaning(meaning, known.meaning) ? known.file : file });
    }
  }
  for (const [place, { meaning }] of common)
    for (const other of meaning.digits === undefined ? [] : spellingsOf(place, shapes)) {
      const finer = common.get(other);
      if (finer?.meaning.kind === meaning.kind && finer.meaning.digits! > common.get(place)!.meaning.digits!)
        common.set(place, { meaning: { ...meaning, digits: finer.meaning.digits }, file: finer.file });
    }
  // What earlier batches have written cannot be given more digits.
  for (const [place, { digits }] of earlier ?? [])
    if (digits !== common.get(place)!.meaning.digits) throw tooFine(place, common.get(place)!, digits!);
  if (earlier) return Array.from(common, ([place, { meaning }]) => [place, meaning]);
  const differing = shapes.flatMap(({ meanings }) =>
    meanings.flatMap(([place, own]) => (isSameMeaning(own, common.get(place)?.meaning) ? [] : place)),
  );
  return Array.from(new Set(differing), (place) => [place, common.get(place)!.meaning]);
}

/** A column that stands beside the wanted one in some file is proven to be another. Any other that the job does not name may have taken its place. */
function assertNoColumnRenamed(shapes: readonly (Shape & { file: string })[], { format, code }: Request): void {
  const named = new Set(format.columns ?? (shapes.length > 1 ? code?.() : []));
  const fold = (name: string): string => (format.columns ? name.toLowerCase() : name);
  for (const name of new Set(shapes.flatMap(({ found }) => found))) {
    if (!named.has(name) || mayLack(format, name)) continue;
    const beside = shapes.flatMap(({ found, columns }) => (found.includes(name) ? columns : []));
    const others = new Set([...beside, ...named].map(fold));
    for (const { found, columns, file } of shapes) {
      const rivals = found.includes(name) ? [] : columns.filter((column) => !others.has(fold(column)));
      if (rivals.length > 0) assertNoneRenamed(file, { [name]: nearest(name, rivals)! });
    }
  }
}

/** Reads every footer. A column that some files lack is null in those, and one that all of them lack is a mistake. */
export async function survey(files: readonly Request[], earlier?: unknown): Promise<Agreement | undefined> {
  const asked = files[0]?.format.columns ?? [];
  if (files.length < 2 && asked.length === 0 && !earlier) return undefined;
  // Many files have few shapes, so each shape is kept once, with the first file that has it.
  const firstOf = new Map<string, Shape & { index: number; file: string }>();
  const look = async ([index, request]: [number, Request]): Promise<void> => {
    const shape = await lookAtFooter(request, (footer) => shapeOf(footer, request));
    const key = JSON.stringify(shape);
    if (index < (firstOf.get(key)?.index ?? files.length)) firstOf.set(key, { ...shape, index, file: request.file });
  };
  await fewAtATime(files.entries(), look, SMALL_REQUESTS);
  const shapes = [...firstOf.values()].sort((a, b) => a.index - b.index);
  const missing = asked.find((name) => !shapes.some(({ found }) => found.includes(name)));
  if (missing !== undefined) throw await noSuchColumn(missing, files);
  if (files[0]) assertNoColumnRenamed(shapes, files[0]);
  return agree(shapes, earlier as Agreement | undefined);
}

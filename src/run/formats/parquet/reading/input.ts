import { blocksOf, rangeOf, splitByBlocks } from '../../binary/blocks.js';
import type { InputFormat, ReadRequest } from '../../format.js';
import type { ParquetInput } from '../options.js';
import { type FieldSource, partsOf, sourcesOf } from './fields.js';
import { valueOfFolder } from './folder-values.js';
import { type Footer, lookAtFooter, withFooter } from './footer.js';
import { type LeafType, leafTypeOf } from './leaf-types.js';
import { isSameMeaning, type Meaning, widening } from './meaning.js';
import { fromOldCalendar } from './old-calendar.js';
import { type Field, ParquetReader } from './parquet-reader.js';
import type { SchemaNode } from './schema.js';
import type { Agreement } from './survey.js';

export { survey } from './survey.js';

const changing = (type: LeafType, change: ((text: string) => string) | undefined): LeafType =>
  change ? { ...type, pass: undefined, read: (cursor) => change(type.read(cursor) as string) } : type;

function typeOf({ element }: SchemaNode, footer: Footer, common: Meaning | undefined): LeafType {
  const stored = leafTypeOf(element);
  const { meaning } = stored;
  // A column of nothing but nulls had no say in what is common.
  const widens = common?.kind === meaning.kind && common.digits! >= meaning.digits! && !isSameMeaning(meaning, common);
  const meant = changing(stored, fromOldCalendar(footer, element, meaning));
  return changing(meant, widens ? widening(meaning, common) : undefined);
}

export function openParquet(request: ReadRequest<ParquetInput>): Promise<ParquetReader> {
  const common = new Map(request.agreement as Agreement | undefined);
  const fieldsRead = request.fieldsRead?.() ?? 'all';
  return withFooter(request, (footer, file) => {
    const fieldOf = ({ name, column, folder }: FieldSource): Field => {
      const isRead = fieldsRead === 'all' || fieldsRead.has(name);
      if (!column)
        return {
          name,
          isRead,
          constant: folder ? valueOfFolder(folder, common.get(name) ?? folder.meaning, file.path) : null,
        };
      const leaves = [...partsOf(column, name)].filter(({ kind }) => !kind);
      return { name, isRead, column, types: leaves.map(({ place, node }) => typeOf(node, footer, common.get(place))) };
    };
    const fields = sourcesOf(footer, file.path, request.format.columns).map(fieldOf);
    return new ParquetReader(file, blocksOf(request, footer.groups), fields, rangeOf(request));
  });
}

/** A file that makes one split anyway is not opened. */
export const splitByRowGroups: InputFormat<ParquetInput>['split'] = async (request, sizes) => {
  const { fileBytes, splitBytes } = sizes;
  const groups = fileBytes > splitBytes ? await lookAtFooter({ ...request, fileBytes }, (footer) => footer.groups) : [];
  return splitByBlocks(request.file, groups, sizes);
};

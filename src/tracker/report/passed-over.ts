import { plural } from '../../base/text/units.js';
import { SAMPLES_PER_COUNTER } from './evidence.js';
import type { PassedOver, PassedOverKind } from './report.js';

export const PASSED_OVER_NOUNS: Record<PassedOverKind, string> = {
  titleRows: 'title row',
  headerRows: 'header row',
  emptyRows: 'empty row',
  commentRows: 'comment row',
  footerRows: 'footer row',
  totalRows: 'total row',
};

const KINDS = Object.keys(PASSED_OVER_NOUNS) as PassedOverKind[];

export const nothingPassedOver = (): Required<PassedOver> => ({
  ...{ titleRows: 0, headerRows: 0, emptyRows: 0, commentRows: 0, footerRows: 0, totalRows: 0 },
  samples: [],
});

/** Whether a row of this kind should still be added to `samples`. */
export function wantsSample({ samples }: Required<PassedOver>, kind: PassedOverKind): boolean {
  return kind !== 'emptyRows' && samples.filter((sample) => sample.kind === kind).length < SAMPLES_PER_COUNTER;
}

/** `more` comes later in the input than all that `sum` holds. */
export function addPassedOver(sum: Required<PassedOver>, more: PassedOver): void {
  for (const kind of KINDS) sum[kind] += more[kind] ?? 0;
  for (const sample of more.samples ?? []) if (wantsSample(sum, sample.kind)) sum.samples.push(sample);
}

export function passedOverText(passedOver: PassedOver | undefined): string | undefined {
  const parts = KINDS.flatMap((kind) =>
    passedOver?.[kind] ? [plural(passedOver[kind], PASSED_OVER_NOUNS[kind])] : [],
  );
  return parts.length > 0 ? `Passed over: ${parts.join(', ')}` : undefined;
}

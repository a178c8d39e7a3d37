import { type DeclaredParams, storableParams } from '../../../base/settings/secrets.js';
import type { Params } from '../../../base/settings/settings.js';
import type { ReportFilter } from '../../../tracker/report/hiding/report-filter.js';

// A pipeline's code can make a step's parameters and paths from anything that it has, in any way. So where it has
// something private, only what is known to come from elsewhere is shown.

/** Which of a step's parameters count as declared, and so are shown. */
export function declaredForStep(filter: ReportFilter, given: Params, own: DeclaredParams = {}): DeclaredParams {
  const { params, declared } = filter.privacy;
  const shown = storableParams(params, { declared });
  const all = { ...own };
  for (const [name, value] of Object.entries(given)) {
    if (value === params[name] && value === shown[name]) all[name] ??= value;
    else if (value === params[name] || value === own[name]) continue;
    else if (filter.distrustsComputed && !filter.isInCode(value)) all[name] = undefined;
  }
  return all;
}

const segmentsOf = (path: string): string[] => path.split(/[/\\]/).filter(Boolean);

/** Hides the computed names in the paths that a pipeline's code gives. */
export class ComputedPaths {
  #known: Set<string> | undefined;

  /** `known` gives the paths that the run had before the pipeline's code started. */
  constructor(
    private readonly filter: ReportFilter,
    private readonly known: () => string[],
  ) {}

  /** Call it with a path as it was given, and again with the files that were found by it. */
  hide(given: string, found: readonly string[] = []): void {
    const { filter } = this;
    if (!filter.distrustsComputed || filter.isInCode(given)) return;
    const computed = segmentsOf(given).filter((segment) => !this.#isKnown(segment));
    // What a computed pattern matches tells of the pattern.
    const matched = computed.some((segment) => /[*?[{]/.test(segment)) ? found.flatMap(segmentsOf) : [];
    const hidden = [...computed, ...matched.filter((segment) => !this.#isKnown(segment))];
    if (hidden.length > 0) filter.hideSegments(hidden);
  }

  #isKnown(segment: string): boolean {
    const { params, declared, paths = [], isNameInCode } = this.filter.privacy;
    this.#known ??= new Set(
      [...this.known(), ...paths, ...Object.values(storableParams(params, { declared })), '.', '..'].flatMap(
        segmentsOf,
      ),
    );
    const isWritten = (text: string): boolean =>
      this.#known!.has(text) ||
      isNameInCode?.(text) ||
      [text, `/${text}`, `${text}/`, `/${text}/`].some(this.filter.isInCode);
    return isWritten(segment) || (segment.includes('=') && isWritten(segment.slice(segment.indexOf('=') + 1)));
  }
}

import { BYTES, WORDS } from '../../../base/wasm/memory.js';
import { MOST_STEPS, STEP_BYTES, STEPS_AT } from '../../../base/wasm/memory-layout.js';
import { MOST_COLUMNS } from '../../blocks/columns.js';
import type { FieldSelection } from '../format.js';
import { COLUMN, ELEMENTS_PLACE, ITEM_BYTES, REFUSED, SELECTED_BYTES, SLOT, VALUE_PLACE } from './json-layout.js';

/** An object that serves as a dictionary would otherwise use up all steps. */
const MOST_FOLLOWERS = 64;
/** So many fields of a selected object get steps of their own, which lets the kernel guess the next one. */
const MOST_FIELDS = 1024;

/** What a step leads to, by the name of the next field. The steps of a selected object all share one. */
interface Followers {
  readonly known: Map<string, number>;
  /** In a selected object: the step for the names that have none of their own. */
  readonly other?: number;
  /** In a whole object: the places of the fields, which all shapes share. */
  readonly places?: Map<string, number>;
  /** In a whole object: the last field, and the step before it. */
  readonly name?: string;
  readonly before?: number;
}

/** A step is an address, and this numbers them from 0. */
export const indexOf = (step: number): number => ((step - STEPS_AT) / STEP_BYTES) | 0;

/** Where the word of a selected field lies, from its object's item on. */
export const slotOf = (index: number): number => ITEM_BYTES + 4 * index;

/**
 * The steps that the kernel takes through the objects of a file. In an object that is wanted whole they form a tree, so the
 * last step tells its shape. In a selected one each name has one step, so no order of fields costs more than another.
 */
export class Steps {
  columns = 0;
  /** The place of the records. */
  readonly root: number;
  private readonly followers: Followers[] = [];

  constructor(wanted: FieldSelection) {
    this.root = this.addPlace(wanted);
  }

  /** The step to which a name leads, or REFUSED. */
  follow(step: number, name: string): number {
    const followers = this.followersOf(step);
    const { known, other, places } = followers;
    if (known.has(name)) return known.get(name)!;
    const hasRoom = this.followers.length + 2 <= MOST_STEPS && known.size < (places ? MOST_FOLLOWERS : MOST_FIELDS);
    if (!hasRoom) return other ?? REFUSED;
    if (places && !places.has(name)) places.set(name, this.addPlace('all'));
    const next = this.addStep(places ? { known: new Map(), places, name, before: step } : followers);
    WORDS[(next + VALUE_PLACE) / 4] = places?.get(name) ?? 0;
    known.set(name, next);
    return next;
  }

  /** The fields of a whole object, from its last step. */
  namesUpTo(step: number): string[] {
    const names: string[] = [];
    for (let at = this.followersOf(step); at.before; at = this.followersOf(at.before)) names.push(at.name!);
    return names.reverse();
  }

  private followersOf(step: number): Followers {
    return this.followers[indexOf(step)]!;
  }

  private get nextStep(): number {
    return STEPS_AT + STEP_BYTES * this.followers.length;
  }

  private addStep(followers: Followers): number {
    const step = this.nextStep;
    BYTES.fill(0, step, step + STEP_BYTES);
    this.followers.push(followers);
    return step;
  }

  private addPlace(wanted: FieldSelection): number {
    const place = wanted === 'all' ? this.addStep({ known: new Map(), places: new Map() }) : this.addSelected(wanted);
    // A selection says nothing of the elements of an array.
    WORDS[(place + ELEMENTS_PLACE) / 4] = wanted === 'all' ? place : this.addPlace('all');
    if (this.columns < MOST_COLUMNS) this.columns++;
    WORDS[(place + COLUMN) / 4] = this.columns - 1;
    return place;
  }

  private addSelected(fields: ReadonlyMap<string, FieldSelection>): number {
    const followers = { known: new Map<string, number>(), other: this.nextStep };
    this.addStep(followers);
    const place = this.addStep(followers);
    WORDS[(place + SELECTED_BYTES) / 4] = slotOf(fields.size);
    for (const [index, [name, wanted]] of [...fields].entries()) {
      const step = this.addStep(followers);
      WORDS[(step + SLOT) / 4] = slotOf(index);
      WORDS[(step + VALUE_PLACE) / 4] = this.addPlace(wanted);
      followers.known.set(name, step);
    }
    return place;
  }
}

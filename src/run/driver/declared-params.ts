import type { DeclaredParams } from '../../base/settings/secrets.js';
import type { JobDescription } from '../attempt/spec.js';

/** A pipeline's are its own and those of all its steps. */
export const declaredIn = ({ params, steps = {} }: JobDescription): DeclaredParams =>
  Object.assign({}, ...Object.values(steps).map((step) => step.params), params);

import manifest from '../../../package.json' with { type: 'json' };

/** It is built in, since the nodes of a cluster have no package to look it up in. */
export const RELEASE: string = manifest.version;

// The same versions as `engines` in package.json. Old ones load this file too, so it imports nothing.

/** Before these, `require` cannot load an ES module, or warns that it does. Our dependencies leave out 21 and 23. */
const LEAST_MINORS: Record<number, number> = { 20: 19, 22: 13 };
const ALL_FROM_MAJOR = 24;

export const NODE_VERSIONS = 'Node.js 20 from 20.19, 22 from 22.13, or 24 and later';

/** The exit status of a container whose Node.js is not one of them. */
export const WRONG_NODE_STATUS = 125;

export function isSupportedNode(version: string): boolean {
  const [major = 0, minor = 0] = version.split('.').map(Number);
  return major >= ALL_FROM_MAJOR || minor >= (LEAST_MINORS[major] ?? Number.POSITIVE_INFINITY);
}

/** Why maptally cannot run in this process, if it cannot. */
export function nodeProblem(): string | undefined {
  const { node } = process.versions;
  return isSupportedNode(node) ? undefined : `maptally needs ${NODE_VERSIONS}, but ${process.execPath} is ${node}.`;
}

import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, extname, join } from 'node:path';
import { compileFunction } from 'node:vm';

// How Node.js finds packages on disk, and tells the kinds of module apart.

export interface Manifest {
  type?: string;
  dependencies?: object;
  optionalDependencies?: object;
  peerDependencies?: object;
}

/** The nearest `name` in a folder or above it. */
export function findAbove(folder: string, name: string): string | undefined {
  if (existsSync(join(folder, name))) return join(folder, name);
  return dirname(folder) === folder ? undefined : findAbove(dirname(folder), name);
}

/** One that is missing or broken says nothing. Node.js complains of it if it matters. */
export function readManifest(path: string | undefined): Manifest {
  try {
    return JSON.parse(readFileSync(path!, 'utf8').trimStart()) ?? {};
  } catch {
    return {};
  }
}

/** The package that a specifier names: where it is found from `folder`, and where it really lies. */
export function findPackage(specifier: string, folder: string): { found: string; real: string } | undefined {
  const name = /^(@[\w.~-]+\/)?\.?\w[\w.~-]*(?=\/|$)/.exec(specifier)?.[0];
  const found = name && name.length < 215 && findAbove(folder, join('node_modules', name));
  return found ? { found, real: realpathSync(found) } : undefined;
}

/** The folder of the installed package that holds a file. */
export const installedPackageOf = (path: string): string | undefined =>
  /^.*[\\/]node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(path)?.[0];

export function isCommonJs(path: string): boolean {
  if (extname(path) !== '.js') return ['.cjs', '.json', '.node'].includes(extname(path));
  if (readManifest(findAbove(dirname(path), 'package.json')).type === 'module') return false;
  try {
    const code = readFileSync(path, 'utf8');
    compileFunction(code.startsWith('#!') ? `//${code}` : code, ['exports', 'require', 'module']);
    return true;
  } catch {
    return false;
  }
}

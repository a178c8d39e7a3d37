import { existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { BuildResult, PluginBuild } from 'esbuild';
import type { PackageReader } from '../../code/facts/package-state.js';
import { Syntax } from '../../code/syntax.js';
import { loadEsbuild, NODE_CONDITIONS } from './compile.js';

/** Follows the imports of packages' files as Node.js would. Nothing is written. */
export function bundlePackages(files: readonly string[], setup: (build: PluginBuild) => void): Promise<BuildResult> {
  return loadEsbuild().build({
    ...{ entryPoints: [...files], outdir: dirname(files[0]!), entryNames: '[hash]' },
    ...{ bundle: true, format: 'esm', platform: 'node', absPaths: ['metafile'], logLevel: 'silent' },
    ...{ conditions: NODE_CONDITIONS, mainFields: ['main'], resolveExtensions: ['.js', '.json', '.node'] },
    ...{ tsconfigRaw: {}, plugins: [{ name: 'packages', setup }] },
    write: false,
    metafile: true,
  });
}

/** What the client of a server is told may well be kept there, where every process finds it. */
const CONNECTING = ['net', 'tls', 'node:net', 'node:tls'];

const MOST_BYTES = 3_000_000;

async function sourceOf(file: string): Promise<string | undefined> {
  let bytes = 0;
  const setup = (build: PluginBuild): void => {
    // An optional dependency may be missing.
    build.onResolve({ filter: /^[^./]/ }, async ({ path, kind, resolveDir, pluginData }) => {
      if (pluginData || kind === 'entry-point') return undefined;
      if (CONNECTING.includes(path)) return { errors: [{ text: path }] };
      const { errors } = await build.resolve(path, { kind, resolveDir, pluginData: true });
      return errors.length > 0 || path === 'maptally' ? { external: true } : undefined;
    });
    build.onLoad({ filter: /^/ }, ({ path }) => {
      if (path.endsWith('.node') || path.endsWith('.json')) return { contents: '' };
      bytes += statSync(path).size;
      return bytes > MOST_BYTES ? { errors: [{ text: path }] } : undefined;
    });
  };
  const built = existsSync(file) ? await bundlePackages([file], setup).catch(() => undefined) : undefined;
  return built?.outputFiles?.[0]?.text;
}

/** It reads each package once. */
export function packageReader(): PackageReader {
  const [texts, trees] = [new Map<string, Promise<string | undefined>>(), new Map<string, Syntax | undefined>()];
  return async (file, words = ['']) => {
    const text = await (texts.get(file) ?? texts.set(file, sourceOf(file)).get(file));
    if (text === undefined || !words.some((word) => text.includes(word))) return undefined;
    return trees.get(file) ?? trees.set(file, Syntax.of(text)).get(file);
  };
}

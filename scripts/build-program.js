// Makes the command and the worker quick to start. Each of the bundler's modules becomes a script that holds one
// function, since only a script can be stored as bytecode. launcher.cjs loads them.
import { readFileSync, writeFileSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { buildSync } from 'esbuild';

const IMPORT = /^import (?:(\w+),? )?(?:(\{[^}]*\}|\* as \w+) )?(?:from )?("[^"]+");$/gm;
const EXPORT = /^export \{([^}]*)\};$/m;
const DYNAMIC_IMPORT = /\bimport\((?="|\s*\/\* @vite-ignore)/g;

/** Small packages on the way to a run's first record. Loading their files would take longer than all of the program's own. */
const BUNDLED = /^(commander|fastest-levenshtein|hyparquet)(\/|$)/;
const otherPackagesOutside = {
  name: 'other packages stay outside',
  setup: (build) =>
    build.onResolve({ filter: /^[^./]/ }, ({ path }) => (BUNDLED.test(path) ? undefined : { external: true })),
};

export const programBuild = (name, entry) => ({
  entryPoints: { main: entry },
  outdir: `dist/${name}`,
  packages: 'bundle',
  plugins: [otherPackagesOutside],
  define: { 'import.meta.url': '$host.launcherUrl' },
});

function importing(_statement, defaultName, names, specifier) {
  const pattern = names?.replace('* as ', '').replaceAll(' as ', ': ');
  const first = defaultName ? `const ${defaultName} = $host.loadDefault(${specifier}); ` : '';
  return `${first}${pattern ? `const ${pattern} = ` : ''}$host.load(${specifier});`;
}

/** An import becomes a copy, so each export is made a constant, and the build fails if one is assigned to. */
export function asScript(module) {
  const exported = (EXPORT.exec(module)?.[1].split(',') ?? []).map((item) => item.trim().split(' as '));
  const body = module
    .replace(IMPORT, importing)
    .replace(DYNAMIC_IMPORT, '$$host.loadLater(')
    .replace(/^var (?=([\w$]+)\b)/gm, (word, name) => (exported.some(([own]) => own === name) ? 'const ' : word))
    .replace(EXPORT, () => `return { ${exported.map(([own, name = own]) => `${name}: ${own}`).join(', ')} };`);
  return `(function ($host) { 'use strict'; const require = $host.load;\n${body}})`;
}

export function writeBytecode(file) {
  // V8 would otherwise compile each function only at its first call.
  setFlagsFromString('--no-lazy');
  const script = new Script(readFileSync(file, 'utf8'), { filename: file });
  setFlagsFromString('--lazy');
  writeFileSync(`${file}.${process.version}-${process.platform}-${process.arch}`, script.createCachedData());
}

/** In syntax that an old Node.js can read, so that it gets as far as the check of its version. */
export function writeLauncher(name) {
  const old = { target: 'es2017', supported: { 'dynamic-import': true } };
  buildSync({
    entryPoints: ['scripts/launcher.cjs'],
    outfile: `dist/${name}.cjs`,
    bundle: true,
    platform: 'node',
    ...old,
  });
}

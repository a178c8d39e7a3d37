// Makes the command and the worker quick to start. Each of the bundler's modules becomes a script that holds one
// function, since only a script can be stored as bytecode. launcher.cjs loads them.
import { readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { buildSync } from 'esbuild';
import { constantsIn, nodesOfType, rewritten } from './rewrite.js';

/** Small packages on the way to a run's first record. Loading their files would take longer than all of the program's own. */
const BUNDLED = /^(acorn|commander|eslint-scope|esrecurse|estraverse|fastest-levenshtein|hyparquet)(\/|$)/;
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

function importing({ source, specifiers }) {
  const load = `$host.load(${source.raw})`;
  const named = specifiers
    .filter(({ imported }) => imported)
    .map(({ imported, local }) => `${imported.name}: ${local.name}`);
  const whole = specifiers
    .filter(({ imported }) => !imported)
    .map(
      ({ type, local }) =>
        `const ${local.name} = ${type === 'ImportDefaultSpecifier' ? `$host.loadDefault(${source.raw})` : load}; `,
    );
  return `${whole.join('')}${named.length > 0 ? `const { ${named.join(', ')} } = ` : ''}${load};`;
}

/** An import becomes a copy, so each export is made a constant, and the build fails if one is assigned to. */
export function asScript(module) {
  const script = rewritten(module, (body) => {
    const exporting = body.filter(({ type }) => type === 'ExportNamedDeclaration');
    const exported = exporting.flatMap(({ specifiers }) => specifiers);
    const returning = `return { ${exported.map(({ local, exported }) => `${exported.name}: ${local.name}`).join(', ')} };`;
    return [
      ...body.filter(({ type }) => type === 'ImportDeclaration').map((node) => [node.start, node.end, importing(node)]),
      ...nodesOfType('ImportExpression', body).map(({ start }) => [start, start + 'import'.length, '$host.loadLater']),
      ...constantsIn(body, ({ id }) => exported.some(({ local }) => local.name === id.name)),
      ...exporting.map(({ start, end }) => [start, end, returning]),
    ];
  });
  return `(function ($host) { 'use strict'; const require = $host.load;\n${script}})`;
}

export function writeBytecode(file) {
  // V8 would otherwise compile each function only at its first call.
  setFlagsFromString('--no-lazy');
  // Bytecode keeps this name, so it is the one that the launcher gives.
  const filename = `maptally://${basename(dirname(file))}/${basename(file)}`;
  const script = new Script(readFileSync(file, 'utf8'), { filename });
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

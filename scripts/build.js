// Assembles the SIMD kernels, bundles the entry points (few files start faster than many), and writes the types.
import { execSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import loadWabt from 'wabt';
import { containerBuild, writeLicences } from './build-container.js';
import { buildPages } from './build-pages.js';

const wabt = await loadWabt();
for (const file of readdirSync('src', { recursive: true }).filter((name) => name.endsWith('.wat'))) {
  const kernel = `src/${file.slice(0, -'.wat'.length)}`;
  const assembled = wabt.parseWat(`${kernel}.wat`, readFileSync(`${kernel}.wat`, 'utf8'), { simd: true });
  assembled.validate();
  const base64 = Buffer.from(assembled.toBinary({}).buffer).toString('base64');
  writeFileSync(`${kernel}.generated.ts`, `export const KERNEL_BASE64: string = '${base64}';\n`);
}

rmSync('dist', { recursive: true, force: true });
const options = {
  entryPoints: {
    index: 'src/index.ts',
    testing: 'src/testing/index.ts',
    cli: 'src/cli/main.ts',
    worker: 'src/engines/local/worker-main.ts',
  },
  outdir: 'dist',
  write: false,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  packages: 'external',
  // A field that is first defined as undefined can never hold an unboxed number.
  tsconfigRaw: { compilerOptions: { useDefineForClassFields: false, verbatimModuleSyntax: true } },
  logLevel: 'warning',
};
const [main, container] = await Promise.all([build(options), build({ ...options, ...containerBuild })]);
mkdirSync(containerBuild.outdir, { recursive: true });
copyFileSync('shim/maptally-shim.jar', 'dist/maptally-shim.jar');
writeLicences(container.metafile);
for (const { path, text } of [...main.outputFiles, ...container.outputFiles]) {
  // The bundler turns each top-level const into a var, which V8 would load anew on every turn of an inner loop.
  writeFileSync(path, text.replace(/^var (?=[A-Z][A-Z0-9_]* = )/gm, 'const '), {
    mode: text.startsWith('#!') ? 0o755 : 0o644,
  });
}
await buildPages();
if (!process.argv.includes('--no-types')) execSync('tsc -p tsconfig.json', { stdio: 'inherit' });

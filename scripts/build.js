// Compiles the kernels, bundles the entry points, and writes the types.
import { execSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { copyFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { build, transform } from 'esbuild';
import { containerBuild } from './build-container.js';
import { buildKernels } from './build-kernels.js';
import { libraryBuild } from './build-library.js';
import { buildPages } from './build-pages.js';
import { asScript, programBuild, writeBytecode, writeLauncher } from './build-program.js';
import { writeLicences } from './licences.js';
import { constantsIn, rewritten } from './rewrite.js';

const common = {
  outdir: 'dist',
  write: false,
  metafile: true,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  packages: 'external',
  // A field that is first defined as undefined can never hold an unboxed number. Hot classes give each of
  // their other fields a first value, since adding one later makes V8 throw away the code that it has compiled for them.
  tsconfigRaw: { compilerOptions: { useDefineForClassFields: false, verbatimModuleSyntax: true, strict: true } },
  logLevel: 'warning',
};

// Each program is bundled apart, since every file that it shared with another would add to its start.
// `profile` and `try` start from a second build of the command, or what they share with `run` would be cut into more files.
const ONLY_IN_FIRST_STEPS = ['./commands/profile.js', './commands/try.js', '../../profile/profile-job.js'];
const PROGRAMS = {
  cli: 'src/cli/main.ts',
  'first-steps': 'src/cli/main.ts',
  worker: 'src/run/engines/workers/worker-main.ts',
};

/**
 * The bundler turns each top-level const into a var, which V8 would load anew on every turn of an inner loop. That costs
 * the benchmark's `json` about 14% more CPU time.
 */
function holdsConstant({ id: { name }, init }) {
  const isPatternOrCapital = !name || name[0] !== name[0].toLowerCase();
  return init && (isPatternOrCapital || init.type === 'ArrowFunctionExpression');
}

async function finished(code, convert) {
  const changed = convert(rewritten(code, (body) => constantsIn(body, holdsConstant)));
  await transform(changed, { logLevel: 'silent', logOverride: { 'assign-to-constant': 'error' } });
  return changed;
}

/** Of each file that is built. Together they tell the cache of bundles which build it serves. */
const digests = [];
const digestOf = (text) => createHash('sha256').update(text).digest('hex');

async function bundle(options, convert = (code) => code) {
  const { outputFiles, metafile } = await build({ ...common, ...options });
  for (const { path, text } of outputFiles) {
    digests.push(digestOf(text));
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, await finished(text, convert));
  }
  if (options.packages === 'bundle') writeLicences(metafile, options.outdir);
  return outputFiles.map(({ path }) => path);
}

async function bundleProgram([name, entry]) {
  const options = { ...programBuild(name, entry), external: name === 'cli' ? ONLY_IN_FIRST_STEPS : [] };
  for (const path of await bundle(options, asScript)) writeBytecode(path);
  if (name !== 'first-steps') writeLauncher(name);
}

await buildKernels();
rmSync('dist', { recursive: true, force: true });
await Promise.all([bundle(containerBuild), bundle(libraryBuild), ...Object.entries(PROGRAMS).map(bundleProgram)]);
writeFileSync('dist/build-id', digestOf(digests.sort().join()));
copyFileSync('shim/maptally-shim.jar', 'dist/maptally-shim.jar');
await buildPages();
if (!process.argv.includes('--no-types')) execSync('tsc -p tsconfig.json', { stdio: 'inherit' });

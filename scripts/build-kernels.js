// Compiles each AssemblyScript kernel, `NAME.as.ts`, into `NAME.generated.ts` beside it.
// A `NAME.part.as.ts` is only imported by a kernel.
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

// A kernel allocates nothing, and all of its memory is laid out by the code that calls it.
// With --debug its functions keep their names, for profiles.
const FLAGS = '-O3 --debug --enable simd --runtime stub --importMemory --noExportMemory --outFile kernel.wasm';

/** Of all that a kernel can be made from: its own file, and the layouts and parts that kernels import. */
function digestOf(path, layouts) {
  const inputs = [path, ...layouts, 'scripts/build-kernels.js', 'package.json'];
  return inputs.reduce((hash, input) => hash.update(readFileSync(input)), createHash('sha256')).digest('hex');
}

async function compile(path) {
  const { default: asc } = await import('assemblyscript/asc');
  let binary;
  const writeFile = (_name, bytes) => {
    binary = Buffer.from(bytes);
  };
  const { error } = await asc.main([path, ...FLAGS.split(' ')], { stderr: process.stderr, writeFile });
  if (error) throw error;
  return binary;
}

/** The compiler takes seconds, so a kernel that has not changed is left as it is. */
export async function buildKernels() {
  const files = readdirSync('src', { recursive: true }).map((name) => join('src', name));
  const layouts = files.filter((file) => file.endsWith('-layout.ts') || file.endsWith('.part.as.ts')).sort();
  for (const path of files.filter((file) => file.endsWith('.as.ts') && !layouts.includes(file))) {
    const target = path.replace(/as\.ts$/, 'generated.ts');
    const stamp = `// ${digestOf(path, layouts)}\n`;
    if (existsSync(target) && readFileSync(target, 'utf8').startsWith(stamp)) continue;
    const base64 = (await compile(path)).toString('base64');
    writeFileSync(target, `${stamp}export const KERNEL_BASE64: string = '${base64}';\n`);
  }
}

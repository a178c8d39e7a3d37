import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { subjectOf } from '../../../../test/support/code-facts.js';
import { project } from '../../../../test/support/project.js';
import { HOST } from '../loader/load-job.js';
import { bundleJob } from './bundle-job.js';

/** Texts that look like the code that a bundle's rewrites are after. */
const LOOKS_LIKE_CODE = [
  ...[
    '\nvar price = 1;',
    '\nimport fs from "fs";\n',
    'import.meta.url',
    '__dirname',
    "import('./a' + b)",
    'require("x")',
  ],
  ...['eval', 'globalThis', '/*', '*/', '//', '"', "'", '\n', 'é😀', '\u2028'],
];
const text = fc.array(fc.constantFrom(...LOOKS_LIKE_CODE), { maxLength: 4 }).map((pieces) => pieces.join(''));
const value = fc.oneof(
  text.map((each) => `\`${each}\``),
  text.map((each) => `String.raw\`${each}\``),
  text.map((each) => JSON.stringify(each)),
  fc.constantFrom('/\\nvar a = /.source', '{ var: 1, __dirname: 2 }', '((__dirname) => __dirname)(3)'),
);
const DECLARATIONS = [
  ...['const', 'let', 'var'].map((kind) => (name, given) => `${kind} ${name} = ${given};`),
  (name, given) => `const { a: ${name} } = { a: ${given} };`,
  (name, given) => `class ${name} { static value = ${given}; }`,
  (name, given) => `function ${name}() { return ${given}; }`,
];

/** Each variable is read before and after it is declared, and other files have the same names. */
const module = fc.array(fc.tuple(fc.constantFrom(...DECLARATIONS), value), { minLength: 1, maxLength: 12 }).map(
  (parts) => `const subject = [];
    function note(read, isLate) {
      try { const got = read(); subject.push(typeof got === 'function' ? [isLate && got.name, got.value ?? got()] : got); }
      catch (error) { subject.push(error.name); }
    }
    ${parts.map(([declare, given], at) => `note(() => v${at});\n${declare(`v${at}`, given)}\nnote(() => v${at}, true);`).join('\n')}`,
);

test('a bundle of generated files gives what each gives by itself', async () => {
  const modules = fc.sample(module, { seed: 25, numRuns: 40 });
  const { path } = project({
    ...Object.fromEntries(modules.map((code, at) => [`${at}.ts`, `${code}\nexport default subject;`])),
    'job.ts': `${modules.map((_, at) => `import m${at} from './${at}.js';`).join('')} export default [${modules.map((_, at) => `m${at}`)}];`,
  });
  const { program } = await bundleJob(path('job.ts'), path());
  const host = {};
  new Function(HOST, `'use strict'; ${readFileSync(program.bundle, 'utf8')}`)(host);
  expect(program).toMatchObject({ entry: undefined, keepsState: false });
  expect(host.job).toEqual(modules.map(subjectOf));
});

#!/usr/bin/env node
// Starts the program in the folder that has this file's name, or in the one that two commands have to themselves.
// Node's own loaders would compile it anew each time, and take a millisecond for each of its files.
// See build-program.js for their form.
const problem = require('../src/base/settings/node-version.ts').nodeProblem();
if (problem) {
  console.error(`Error: ${problem}`);
  process.exit(2);
}

if (process.execArgv.length > 0) require('../src/run/engines/workers/compiler-patience.ts').forgetWorkerFlags();

const { readFileSync } = require('node:fs');
const { basename, join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { Script } = require('node:vm');

const command = process.argv.slice(2).find((word) => word !== '--');
const folder = join(__dirname, ['profile', 'try'].includes(command) ? 'first-steps' : basename(__filename, '.cjs'));
const launcherUrl = pathToFileURL(__filename).href;
const loaded = new Map();

/** There is bytecode only for the Node.js that built the program. */
function bytecodeOf(file) {
  try {
    return readFileSync(`${file}.${process.version}-${process.platform}-${process.arch}`);
  } catch {
    return undefined;
  }
}

function load(specifier) {
  if (!specifier.startsWith('./')) return require(specifier);
  if (!loaded.has(specifier)) {
    const file = join(folder, specifier);
    const filename = `maptally://${basename(folder)}/${basename(file)}`;
    const script = new Script(readFileSync(file, 'utf8'), { filename, cachedData: bytecodeOf(file) });
    loaded.set(specifier, script.runInThisContext()({ load, loadLater, loadDefault, launcherUrl }));
  }
  return loaded.get(specifier);
}

async function loadLater(specifier) {
  return specifier.startsWith('./') ? load(specifier) : import(specifier);
}

function loadDefault(specifier) {
  const all = load(specifier);
  return all[Symbol.toStringTag] === 'Module' ? all.default : all;
}

load('./main.js');

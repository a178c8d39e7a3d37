// Builds what a program imports.

/**
 * An older Node.js would refuse a name that it lacks, such as `crc32`, before any of our code could say which version is
 * needed. So the names of the modules that have gained some are looked up only as the code runs.
 */
const newNamesReadLate = {
  name: 'new names are read late',
  setup(build) {
    build.onResolve({ filter: /^node:(buffer|os|zlib)$/ }, ({ path, namespace }) =>
      namespace === 'late' ? { external: true } : { path, namespace: 'late' },
    );
    build.onLoad({ filter: /./, namespace: 'late' }, async ({ path }) => {
      const names = Object.keys(await import(path)).filter((name) => name !== 'default');
      const exports = names.map((name) => `export const ${name} = /* @__PURE__ */ read('${name}');`);
      return {
        contents: [`import all from '${path}'; export default all; const read = (name) => all[name];`, ...exports].join(
          '\n',
        ),
      };
    });
  },
};

export const libraryBuild = {
  entryPoints: { index: 'src/library/index.ts', testing: 'src/library/testing/index.ts' },
  plugins: [newNamesReadLate],
};

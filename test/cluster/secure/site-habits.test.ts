import { randomUUID } from 'node:crypto';
import { cpSync } from 'node:fs';
import { expect, test } from 'vitest';
import { jobFile, project, total } from '../../support/project.js';
import { HADOOP, UBER } from '../support.js';
import { client } from './control.js';

const { HADOOP_CONF_DIR, MAPTALLY_CLUSTER_TOOLS, MAPTALLY_CLUSTER_NODE = process.execPath } = process.env;
const fs = (...args) => client('hadoop', ['fs', ...args]);

/** Gives the client, and not the nodes, a configuration with these properties. */
function configured(folder, properties) {
  cpSync(HADOOP_CONF_DIR, folder.path('conf'), { recursive: true });
  const added = Object.entries(properties).map(
    ([name, value]) => `<property><name>${name}</name><value>${value}</value></property>`,
  );
  for (const file of ['conf/core-site.xml', 'conf/mapred-site.xml'])
    folder.write(file, folder.read(file).replace('</configuration>', `${added.join('')}$&`));
  return { HADOOP_CONF_DIR: folder.path('conf') };
}

test('a site has viewfs, a large heap for Java, and a higher counter limit on its client than on its nodes', async () => {
  const folder = project({
    'job.ts': jobFile(
      `reduce: sum(), map(line, ctx) {
        for (let n = 0; n < 200; n++) ctx.counter('Many', String(n)).increment();
        ctx.emit(readFileSync('/proc/' + process.ppid + '/cmdline', 'utf8').includes('-Dof.site=kept') ? line : 'lost', 1);
      }`,
      `import { readFileSync } from 'node:fs';`,
    ),
    in: 'a\na\n',
  });
  const env = configured(folder, {
    'fs.defaultFS': 'viewfs:///',
    'mapreduce.jobhistory.intermediate-done-dir': '/tmp/hadoop-yarn/staging/history/done_intermediate',
    'mapred.child.java.opts': '-Xms2g -Xmx2g -Dof.site=kept',
    'mapreduce.reduce.java.opts': '-Xms2g -Xmx2g',
    'mapreduce.job.counters.max': 1000,
  });
  const root = `viewfs:///tmp/${randomUUID()}`;
  await fs('-put', folder.path('in'), `${root}-in`);
  const { status, stderr, report } = await folder.run([...HADOOP, '-o', root], { input: [`${root}-in`], env });
  expect(status, stderr).toBe(0);
  expect(await fs('-cat', `${root}/part-r-00000`)).toBe('a\t2\n');
  expect(Object.keys(report.counters.Many)).toHaveLength(200);
});

test('a file system is behind until msync, throws for a lost rename, and lists other times than it gives', async () => {
  const folder = project({
    'job.ts': jobFile(`map(line, ctx) { ctx.counter('Lines', line).increment(); }`),
    'in/1': 'a\n',
    'in/2': 'b\n',
  });
  const root = `hdfs:///tmp/${randomUUID()}`;
  await fs('-mkdir', root);
  await fs('-put', folder.path('in'), root);
  const classPath = (await client('hadoop', ['classpath'])).trim();
  const properties = {
    'fs.hdfs.impl': 'AwkwardHdfs',
    'mapreduce.application.classpath': `${classPath}:${MAPTALLY_CLUSTER_TOOLS}`,
  };
  const env = { ...configured(folder, properties), HADOOP_CLASSPATH: MAPTALLY_CLUSTER_TOOLS };
  const { status, stderr, report } = await folder.run([...HADOOP, ...UBER], {
    input: [`${root}/in/1`, `${root}/in/2`],
    env,
  });
  expect(status, stderr).toBe(0);
  expect([total(report, 'a'), total(report, 'b')]).toEqual([1, 1]);
});

test('records from an encryption zone stay in one', async () => {
  const folder = project({
    'job.ts': jobFile(`map(line, ctx) { ctx.reject(ctx.counter('Lines', 'bad')); }`),
    in: 'secret\n',
  });
  const input = [`hdfs:///encrypted/${randomUUID()}`];
  await fs('-put', folder.path('in'), ...input);
  expect((await folder.run(HADOOP, { input })).stderr).toContain('maptally.encrypted.allow');
  const allowed = [...HADOOP, '-D', 'maptally.encrypted.allow=true'];
  const refused = await folder.run(allowed, { input });
  expect(refused.stderr).toMatch(/is encrypted.*\n.*maptally.cluster.folder/);
  expect(refused.status).toBe(2);

  const flags = [...allowed, ...UBER, '-D', 'maptally.cluster.folder=/encrypted/.maptally'];
  const { report, stderr } = await folder.run(flags, { input });
  expect(report.rejects?.folder, stderr).toContain('/encrypted/.maptally/rejects/');
  expect((await folder.cli('rejects', 'last', '--raw')).stdout).toBe('secret\n');
});

test("a map whose heap is full passes YARN's check on virtual memory [short]", async () => {
  const job = jobFile(
    `input: csv(), reduce: sum(), async map(row, ctx) {
      ctx.emit(row.get('name'), 1);
      const kept = [];
      while (getHeapStatistics().used_heap_size < 580 * 2 ** 20) kept.push(new Array(1000).fill(0.5));
      // The NodeManager looks every three seconds.
      await new Promise((resolve) => setTimeout(resolve, 4000));
      ctx.counter('Heap', 'arrays').increment(kept.length);
    }`,
    `import { getHeapStatistics } from 'node:v8';`,
  );
  const flags = [...HADOOP, '-D', `maptally.node.path=${MAPTALLY_CLUSTER_NODE}`, '-D', 'mapreduce.map.maxattempts=1'];
  const { output, stderr, report } = await project({ 'job.ts': job, in: 'name,age\na,1\n' }).run(flags);
  expect(output, stderr).toBe('a\t1\n');
  // With room for the rest of the heap, which V8 cannot be made to fill to the brim.
  expect(total(report, 'MAP_VIRTUAL_MEMORY_BYTES_MAX') / 2 ** 20 + 100).toBeLessThan(2.1 * 1536);
});

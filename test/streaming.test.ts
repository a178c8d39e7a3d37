import { readFileSync, statSync } from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { parseExactJson } from '../src/base/text/exact-json.js';
import type { Report } from '../src/tracker/report/report.js';
import { tarOf } from './support/make-archives.js';
import { project, total } from './support/project.js';
import { compressedBy, N_LINES, PARTITIONER, propertyFlags, sortedBy } from './support/streaming-cases.js';

const ONE_MAP = ['-D', 'mapreduce.job.maps=1'];
const ONE_ATTEMPT = ['-D', 'mapreduce.map.maxattempts=1'];
const SUM = `awk -F '\t' '$1 != k { if (NR > 1) print k FS s; k = $1; s = 0 } { s += $2 } END { print k FS s }'`;

/** Runs `maptally streaming` over `in` into `out`. */
async function stream(files: Record<string, string | Buffer>, ...flags: string[]) {
  const folder = project(files);
  const result = await folder.cli('streaming', '-input', 'in', '-output', 'out', '--json', ...flags);
  const report = (result.stdout ? parseExactJson(result.stdout) : undefined) as Report;
  const parts = folder.partNames().map((name) => readFileSync(folder.path('out', name), 'latin1'));
  return { ...folder, ...result, report, parts };
}

/** Runs a shell script as the only mapper of a map-only job. */
const mapWith = (script: string, input: string, ...flags: string[]) =>
  stream(
    { in: input, 'map.sh': script },
    ...ONE_MAP,
    '-files',
    'map.sh',
    '-mapper',
    'sh map.sh',
    '-reducer',
    'NONE',
    ...flags,
  );

describe.skipIf(process.platform === 'win32')('maptally streaming', () => {
  it('passes any bytes through the sort, and ends lines as Hadoop does', async () => {
    const input = Buffer.from('\xef\xbb\xbf\xff\tb\r\n\xc3\xa9\t\xfe\tc\r\x01\n\0\n\nlast', 'latin1');
    const { parts, partNames, report, leftovers } = await stream({ in: input }, '-mapper', 'cat', '-reducer', 'cat');
    expect(partNames()).toEqual(['part-00000']);
    expect(parts).toEqual(['\t\n\0\t\n\x01\t\nlast\t\n\xc3\xa9\t\xfe\tc\n\xff\tb\n']);
    expect(['RECORDS_READ', 'TOTAL_LAUNCHED_MAPS', 'RECORDS_USED'].map((name) => total(report, name))).toEqual([
      6,
      2,
      undefined,
    ]);
    expect(leftovers()).toEqual([]);
  });

  it('aggregates across spills, and writes bzip2 that another job reads', async () => {
    const input = Array.from(
      { length: 30_000 },
      (_, index) => `LongValueSum:k${index % 2},2\nUniqValueCount:u,${index % 7}\n`,
    );
    const properties = { ...compressedBy('BZip2Codec'), 'io.sort.mb': '0.1', 'key.value.separator.in.input.line': ',' };
    const { cli, partNames, read, report } = await stream(
      { in: input.join('') },
      ...[...ONE_MAP, ...propertyFlags(properties), '-inputformat', 'KeyValueTextInputFormat', '-reducer', 'aggregate'],
    );
    expect([partNames(), total(report, 'REDUCE_INPUT_RECORDS'), report.warnings]).toEqual([['part-00000.bz2'], 9, []]);
    const values = ['-inputformat', 'KeyValueTextInputFormat', '-D', 'stream.map.input.ignoreKey=true'];
    await cli('streaming', '-input', 'out', '-output', 'next', ...values, '-mapper', 'cat', '-reducer', 'NONE');
    expect(read('next/part-00000')).toBe('30000\t\n30000\t\n7\t\n');
  });

  it('gives each line a map, runs a program from an archive, and writes no empty part', async () => {
    const archive = tarOf({ path: 'bin/keep', content: '#!/bin/sh\nsed /drop/d\n' });
    const { parts, partNames, leftovers } = await stream(
      { 'in/a': '\nb\r\ndrop\rlast', 'in/empty': '', 'tools.tar': archive },
      ...[...N_LINES, '-lazyOutput', '-archives', 'tools.tar#t', '-mapper', 't/bin/keep', '-reducer', 'NONE'],
    );
    expect(partNames()).toEqual(['part-00000', 'part-00001', 'part-00003']);
    expect([parts, leftovers()]).toEqual([['0\t\n', '1\tb\n', '9\tlast\n'], []]);
  });

  it('cuts no lines into no maps, and refuses to cut an archive', async () => {
    const { status, parts, stderr } = await stream({ in: '' }, ...N_LINES, '-mapper', 'cat');
    expect([status, parts], stderr).toEqual([0, ['']]);
    expect((await stream({ in: gzipSync('a') }, ...N_LINES)).stderr).toContain('cannot cut the gzip archive');
  });

  it('combines in every spill and in the last merge, with exact sums', async () => {
    const lines = Array.from({ length: 40_000 }, (_, index) => `k${index % 100}\t1\n`);
    const { parts, report } = await stream(
      { in: lines.join('') },
      ...[
        ...ONE_MAP,
        '-D',
        'io.sort.mb=0.1',
        '-D',
        'io.sort.factor=2',
        '-mapper',
        'cat',
        '-combiner',
        SUM,
        '-reducer',
        SUM,
      ],
    );
    expect(parts).toEqual([lines.slice(0, 100).sort().join('').replaceAll('\t1', '\t400')]);
    expect(total(report, 'COMBINE_INPUT_RECORDS')).toBeGreaterThan(40_000);
    expect(total(report, 'REDUCE_INPUT_RECORDS')).toBe(100);
    expect(report.warnings).toEqual([]);
  });

  it('sorts by key fields across spills, and keeps keys that tie apart', async () => {
    const properties = {
      'mapreduce.task.io.sort.mb': '0.0001',
      'stream.num.map.output.key.fields': '3',
      'mapreduce.partition.keypartitioner.options': '-k1,1',
      ...sortedBy('-k1,1 -k2,2nr'),
    };
    const input = 'a\t9\tx\t1\nb\t-1\tx\t2\na\t10\tx\t3\na\t9.0\ty\t4\nb\t0.5\tx\t5\n';
    const flags = [...propertyFlags(properties), ...PARTITIONER, '-mapper', 'cat', '-numReduceTasks', '2'];
    const { parts, report } = await stream({ in: input }, ...flags);
    expect(parts).toEqual(['b\t0.5\tx\t5\nb\t-1\tx\t2\n', 'a\t10\tx\t3\na\t9\tx\t1\na\t9.0\ty\t4\n']);
    expect(total(report, 'REDUCE_INPUT_GROUPS')).toBe(5);
    expect(report.warnings).toEqual([]);
  });

  it('counts, shows status, logs the rest, and warns of lines that count nothing', async () => {
    const long = 'long'.repeat(20);
    const script = `for line in counter:G,N,2 counter:G,N,9007199254740991 'counter:G,N, 1' counter:G,N,1.0 counter:G,${long}a,1 \\
      counter:maptally.Ledger,RECORDS_READ,5 'status: half way' progress:50; do echo "reporter:$line"; done > /dev/stderr
      echo '  print("reporter:counter:G,N,1")' >&2; echo reporter:counter:G,${long}b,2 >&2; echo hello >&2`;
    const { report } = await mapWith(script, 'x\n');
    expect(report.counters.G).toMatchObject({
      N: { total: 9_007_199_254_740_995n },
      [`${long}a`]: { total: 1 },
      [`${long}b`]: { total: 2 },
    });
    expect(total(report, 'RECORDS_READ')).toBe(1);
    expect(report.tasks?.[0]?.attempts).toMatchObject([{ status: 'half way', log: expect.stringMatching(/hello\n$/) }]);
    expect(report.warnings).toEqual([expect.stringMatching(/built in/), expect.stringMatching(/neither/)]);
  });

  it.each([
    ['echo reporter:counter:G,a,b,1 >&2', 'holds a comma'],
    ['echo WARNING:reporter:counter:G,N,1 >&2', 'other text comes first'],
    ['echo reporter:counters:G,N,1 >&2', 'lacks the word counter'],
    ['echo reporter:counter:G,N,1', 'went to standard output'],
  ])('fails on the count that `%s` would lose', async (script, reason) => {
    const { report, parts } = await mapWith(script, 'x\n');
    expect({ error: report.error?.message, parts }).toEqual({ error: expect.stringContaining(reason), parts: [] });
  });

  it('warns of what an empty reducer says, and of an option that nothing needs', async () => {
    const { parts, report } = await stream(
      { in: 'a\nc\n' },
      ...[...ONE_MAP, '-D', 'mapred.line.input.format.linespermap=1', '-mapper', 'cat'],
      ...['-reducer', `sh -c 'echo reporter:counter:G,N,1 >&2; wc -l | tr -d " "'`, '-numReduceTasks', '2'],
    );
    expect(parts).toEqual(['2\t\n', '']);
    expect(total(report, 'N')).toBe(1);
    expect(report.warnings).toHaveLength(3);
    for (const cause of ['no effect', 'output was dropped', 'counters were dropped']) {
      expect(report.warnings.join()).toContain(cause);
    }
  });

  it.each([
    ['writes its keys backwards', 'sort -r'],
    ['changes its keys', 'tr K k'],
  ])('brings equal keys together after a combiner that %s', async (_, combiner) => {
    const letters = combiner.startsWith('tr') ? 'Kk' : 'kk';
    const lines = Array.from({ length: 24_000 }, (_, index) => `${letters[index % 2]}${index % 3}\t1\n`);
    const { parts, report } = await stream(
      { in: lines.join('') },
      ...[...ONE_MAP, '-D', 'io.sort.mb=0.05', '-D', 'mapreduce.map.combine.minspills=2', '-numReduceTasks', '3'],
      ...['-mapper', 'cat', '-combiner', combiner, '-reducer', SUM],
    );
    expect(parts.join('').split('\n').sort()).toEqual(['', 'k0\t8000', 'k1\t8000', 'k2\t8000']);
    expect(total(report, 'COMBINE_INPUT_RECORDS')).toBe(48_000);
  });

  it("keeps all the fields of the mapper's keys through a combiner", async () => {
    const { parts } = await stream(
      { 'in/a': 'a\tx\t1\na\ty\t2\n', 'in/b': 'a\tx\t3\na\ty\t4\n' },
      ...['-D', 'stream.num.map.output.key.fields=2', '-mapper', 'cat', '-combiner', 'cat', '-reducer', 'cat'],
    );
    expect(parts).toEqual(['a\tx\t1\na\tx\t3\na\ty\t2\na\ty\t4\n']);
  });

  it('retries a failed command, and counts only the attempt that succeeded', async () => {
    const script = 'echo reporter:counter:G,N,1 >&2; cat; case $mapreduce_task_attempt_id in *_0) exit 1; esac';
    const { parts, report } = await mapWith(script, 'x\n');
    expect(parts).toEqual(['x\t\n']);
    expect([total(report, 'N'), total(report, 'NUM_FAILED_MAPS')]).toEqual([1, 1]);
  });

  it("fails with the command's last words, and keeps -cmdenv's secrets out of the history", async () => {
    const script = 'echo "reporter:status:$DB_PASSWORD" >&2; echo "login $DB_PASSWORD refused" >&2; exit 7';
    const { status, stderr, exists, path, cli } = await mapWith(
      script,
      'x\n',
      ...ONE_ATTEMPT,
      '-cmdenv',
      'DB_PASSWORD=hunter 2',
    );
    expect([status, exists('out')]).toEqual([1, false]);
    expect(stderr).toContain('The mapper exited with code 7. Its standard error ends:\n  | ***');
    expect((await cli('show', 'last', '--raw', '--logs')).stdout).toContain('login *** refused');
    expect(stderr + readFileSync(path('.home/history.db'), 'latin1')).not.toContain('hunter');
  });

  it('lets a command leave a little input unread, but not much', async () => {
    expect((await mapWith('echo done', 'x\n')).parts).toEqual(['done\t\n']);
    const { report } = await mapWith('echo done', 'x\n'.repeat(2_000_000), ...ONE_ATTEMPT);
    expect(report.error?.message).toBe('The mapper exited with code 0 before it had read all its input.');
  });

  it('times a silent command out', async () => {
    const { report } = await mapWith('sleep 600', 'x\n', ...ONE_ATTEMPT, '-D', 'mapred.task.timeout=300');
    expect(report.error).toMatchObject({ code: 'TIMED_OUT', advice: expect.stringContaining('reporter:status:') });
  });

  it('publishes nothing when a check fails', async () => {
    const { status, exists } = await mapWith('cat', 'x\n', '--check', 'MAP_OUTPUT_RECORDS > 1');
    expect([status, exists('out')]).toEqual([3, false]);
  });

  it('runs a shipped script without changing it, and names the file that each mapper reads', async () => {
    const { parts, path } = await stream(
      {
        'in/a b.gz': gzipSync('x\n'),
        'bin/m': `#!/bin/sh\necho "\${map_input_file##*/} $my_key $1 $(cat dir/t -)"`,
        'data/t': 't',
      },
      ...['-Dmy.key=v', '-D', 'mapred.output.compress=true', '-files', 'bin/m,data#dir', '-mapper', "./m '$(id)'"],
    );
    expect(gunzipSync(Buffer.from(parts[0]!, 'latin1')).toString()).toBe('a b.gz v $(id) tx\t\n');
    expect(statSync(path('bin/m')).mode & 0o111).toBe(0);
  });

  it('says how to ship a script that the command cannot find', async () => {
    const { report } = await stream({ in: 'x\n', 'map.sh': 'cat' }, ...ONE_ATTEMPT, '-mapper', 'sh map.sh');
    expect(report.error?.advice).toContain('Add -files "map.sh"');
  });

  it.each([
    [['-libjars', 'a.jar'], '-libjars needs Java'],
    [['-mapper', 'cat', '-reducer', 'com.example.Sum'], '-reducer "com.example.Sum" needs Java'],
    [['-mapper', 'no-such-program'], 'nor on the PATH'],
  ])('refuses %j before any task starts', async (flags, message) => {
    const { status, stderr, leftovers } = await stream({ in: 'x\n' }, ...flags);
    expect([status, leftovers()]).toEqual([2, []]);
    expect(stderr).toContain(message);
  });
});

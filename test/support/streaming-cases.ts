import { gzipSync } from 'node:zlib';
import { tarOf, zipOf } from './make-archives.js';

// Streaming jobs that must give the same result here and on Hadoop. Each reads the folder `in`. No result depends on
// the order of a key's values, which Hadoop leaves open.

export interface StreamingCase {
  name: string;
  files: Record<string, string | Buffer>;
  properties?: Record<string, string>;
  flags: string[];
}

const bytes = (text: string): Buffer => Buffer.from(text, 'latin1');
const numbered = (count: number, line: (index: number) => string): string =>
  Array.from({ length: count }, (_, index) => `${line(index)}\n`).join('');

export const PARTITIONER = ['-partitioner', 'org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner'];
export const sortedBy = (options: string): Record<string, string> => ({
  'mapreduce.job.output.key.comparator.class': 'org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator',
  'mapreduce.partition.keycomparator.options': options,
});
export const propertyFlags = (properties: Record<string, string> = {}): string[] =>
  Object.entries(properties).flatMap(([name, value]) => ['-D', `${name}=${value}`]);

const SHELL_MAPPER = `#!/bin/sh
export LC_ALL=C
echo reporter:counter:Shell,MAPPERS,1 > /dev/stderr
echo 'reporter:counter:Shell, spaced ,+007 ' >&2
echo reporter:counter:Shell,TRAILING,-2,, >&2
echo reporter:counter:Shell,ZERO,0 >&2
echo reporter:counter:Shell,HUGE,9007199254740993 >&2
echo reporter:counter:Shell,${'long'.repeat(16)},1 >&2
tr ' ' '\\n' < /dev/stdin
`;

const AWK_SUM = `BEGIN { FS = "\\t" }
$1 != key { if (NR > 1) print key "\\t" sum; key = $1; sum = 0 }
{ sum += $2 }
END { print key "\\t" sum; print "reporter:counter:Awk,SUMMERS,1" > "/dev/stderr" }
`;

const PYTHON_MAPPER = `import sys
for line in sys.stdin:
    station, day, degrees = line.rstrip("\\n").split(",")
    if degrees == "":
        sys.stderr.write("reporter:counter:Readings,MISSING,1\\n")
    else:
        print(station, degrees, day, "x", sep="\\t")
`;

const PYTHON_REDUCER = `import itertools, sys
for station, rows in itertools.groupby((line.split("\\t") for line in sys.stdin), lambda row: row[0]):
    print(station, " ".join(row[1] + "@" + row[2] for row in rows), sep="\\t")
    sys.stderr.write("reporter:counter:Readings,STATIONS,1\\n")
`;

const ENVIRONMENT_MAPPER = `echo "\${mapreduce_map_input_file##*/}|\${map_input_file##*/}|$mapreduce_map_input_start|$mapreduce_map_input_length"
echo "$mapreduce_task_partition|$mapreduce_task_ismap|$mapreduce_job_reduces|$my_own_setting|$GREETING|$(cat lookup)"
exec cat
`;

const ODD_NUMBERS = ['10', '9', '-3', '-20', '-0.5', '0.25', '.5', '1.5', '007', '7', '1e3', '1', '+5', 'abc', '0'];

const configurationOf = (properties: Record<string, string>, final = false): string =>
  `<configuration>${Object.entries(properties)
    .map(([name, value]) => `<property><name>${name}</name><value>${value}</value><final>${final}</final></property>`)
    .join('\n')}</configuration>`;

export const compressedBy = (codec: string): Record<string, string> => ({
  'mapreduce.output.fileoutputformat.compress': 'true',
  'mapreduce.output.fileoutputformat.compress.codec': `org.apache.hadoop.io.compress.${codec}`,
});
export const N_LINES = ['-inputformat', 'org.apache.hadoop.mapred.lib.NLineInputFormat'];

/** The quarters add up exactly in any order. */
const TO_AGGREGATE = [
  numbered(
    900,
    (i) => `${['LongValueSum', 'LongValueMax', 'longvaluemin'][i % 3]}:k${i % 5},${((i * 37) % 201) - 100}`,
  ),
  numbered(300, (i) => `DoubleValueSum:d:${i % 4},${(i - 100) / 4}`),
  numbered(300, (i) => `UniqValueCount:u${i % 2},v,${i % (i % 2 ? 200 : 14)}`),
  numbered(300, (i) => `ValueHistogram:h${i % 3},v${(i * i) % 17}${i % 5 ? '' : `\t${i}`}`),
  ...['1e7', '0.0001', ' 12345678.5d', '-0.0', 'NaN', '1e-3'].map((value, i) => `DoubleValueSum:odd${i},${value}\n`),
  ...['\xf0\x9f\x98\x80', '\xef\xbd\x9e', 'z'].map(
    (text) => `StringValueMax:\xc3\xa9,${text}\nStringValueMin:s,${text}\n`,
  ),
  'LongValueSum:most,9223372036854775805\nLongValueSum:most,+2\nStringValueMax:no value\n',
].join('');

const ARCHIVE_MAPPER = `#!/bin/sh
echo "split $(cat data.zip/deep/word tools/link) $first $second $mapreduce_map_input_start $mapreduce_map_input_length"
tools/bin/tag "$mapreduce_map_input_start"
`;

export const STREAMING_CASES: StreamingCase[] = [
  {
    name: 'a shell script over odd bytes and line ends',
    files: {
      'words.sh': SHELL_MAPPER,
      'in/a': bytes(
        `\xef\xbb\xbfcaf\xe9 caf\xc3\xa9 \xff\xfe\r\nlone\rcr  two\n\n${numbered(40, (i) => `w${i % 7} n\0l \x01`)}last`,
      ),
      'in/empty': '',
    },
    flags: ['-files', 'words.sh', '-mapper', 'words.sh', '-reducer', 'env LC_ALL=C uniq -c', '-numReduceTasks', '3'],
  },
  {
    name: 'awk with a combiner',
    files: { 'sum.awk': AWK_SUM, 'in/a': numbered(3000, (i) => `k${(i * 7) % 53},${i}`) },
    flags: [
      ...['-file', 'sum.awk', '-mapper', `awk -F, '{ print $1 "\\t" $2 }'`],
      ...['-combiner', 'awk -f sum.awk', '-reducer', 'awk -f sum.awk', '-numReduceTasks', '2'],
    ],
  },
  {
    name: 'Python with a secondary sort',
    files: {
      'map.py': PYTHON_MAPPER,
      'reduce.py': PYTHON_REDUCER,
      'in/a': numbered(500, (i) => `station-${i % 11},${i},${i % 13 === 0 ? '' : (((i * 37) % 201) - 100) / 4}`),
    },
    properties: {
      'stream.num.map.output.key.fields': '3',
      'mapreduce.partition.keypartitioner.options': '-k1,1',
      ...sortedBy('-k1,1 -k2,2nr -k3,3n'),
    },
    flags: [
      ...['-files', 'map.py,reduce.py', '-mapper', 'python3 map.py', '-reducer', 'python3 reduce.py'],
      ...[...PARTITIONER, '-numReduceTasks', '2'],
    ],
  },
  {
    name: 'a map-only job that shows its environment',
    files: {
      'show.sh': ENVIRONMENT_MAPPER,
      'table.txt': 'shipped',
      'in/a': numbered(200, (i) => `a|b|${i}`),
      'in/b.gz': gzipSync('one\ntwo|three\n'),
    },
    properties: {
      'my.own-setting': 'mine',
      'stream.map.input.ignoreKey': 'false',
      'stream.map.input.field.separator': ':',
      'stream.map.output.field.separator': '|',
      'stream.num.map.output.key.fields': '2',
      'mapreduce.output.textoutputformat.separator': ' => ',
    },
    flags: [
      '-files',
      'show.sh,table.txt#lookup',
      '-cmdenv',
      'GREETING=hi',
      '-mapper',
      'sh show.sh',
      '-reducer',
      'NONE',
    ],
  },
  {
    name: "odd numbers and keys that tie, under Hadoop 1.x's property names",
    files: {
      'in/a': bytes(
        numbered(90, (i) => `${['aa', 'b\xc3\xa9', 'c\xff'][Math.floor(i / 30)]}:${ODD_NUMBERS[i % 15]}:same`),
      ),
    },
    properties: {
      'mapred.map.tasks': '1',
      'mapred.reduce.tasks': '2',
      'map.output.key.field.separator': ':',
      'mapred.text.key.partitioner.options': '-k1.2,1',
      'mapred.output.key.comparator.class': 'org.apache.hadoop.mapred.lib.KeyFieldBasedComparator',
      'mapred.text.key.comparator.options': '-n -k1.1,1.1r -k 2,2',
    },
    flags: ['-mapper', 'cat', ...PARTITIONER],
  },
  {
    name: 'different keys that the comparator calls equal',
    files: { 'in/a': 'apple\t3\npear\t3\nfig\t3.0\nkiwi\t7\n' },
    properties: { 'stream.num.map.output.key.fields': '2', ...sortedBy('-k2,2nr') },
    // Hadoop leaves their order to chance.
    flags: ['-mapper', 'cat', '-reducer', 'sort'],
  },
  {
    name: 'a reducer without input, and lines that are only keys',
    files: { 'count.sh': 'echo reporter:counter:Reducers,HEARD,1 >&2; echo start; cat', 'in/a': 'a\na\n' },
    properties: {
      'mapreduce.job.maps': '1',
      'stream.map.output': 'keyonlytext',
      'stream.reduce.output': 'keyonlytext',
    },
    flags: ['-files', 'count.sh', '-mapper', 'cat', '-reducer', 'sh count.sh', '-numReduceTasks', '2'],
  },
  {
    name: 'neither a mapper nor a reducer',
    files: { 'in/a': numbered(30, (i) => `line ${i}`) },
    properties: { 'mapreduce.job.maps': '1' },
    flags: ['-numReduceTasks', '2'],
  },
  {
    name: 'aggregate over KeyValueTextInputFormat, into bzip2',
    files: { 'in/a': bytes(TO_AGGREGATE) },
    properties: {
      ...compressedBy('BZip2Codec'),
      'key.value.separator.in.input.line': ',',
      'aggregate.max.num.unique.values': '50',
    },
    flags: [
      '-inputformat',
      'KeyValueTextInputFormat',
      '-mapper',
      'cat',
      '-reducer',
      'aggregate',
      '-numReduceTasks',
      '2',
    ],
  },
  {
    name: 'NLineInputFormat with -conf, -archives and a script in a folder, into Snappy',
    files: {
      'in/a': bytes(`\xef\xbb\xbfone\r\n\ntwo\rthree\t3\r\n${'long '.repeat(60_000)}\n\r\nlast`),
      'in/empty': '',
      'src/map.sh': ARCHIVE_MAPPER,
      'data.zip': zipOf({ 'deep/word': 'zipped' }),
      'tools.tgz': gzipSync(
        tarOf(
          { path: 'bin/tag', mode: 0o755, content: '#!/bin/sh\nLC_ALL=C exec sed "s/^/$1:/"\n' },
          { path: 'word', content: 'tarred' },
          { path: 'link', type: 'SymbolicLink', linkpath: 'word' },
        ),
      ),
      'a.xml': configurationOf({ 'mapred.line.input.format.linespermap': '3', first: 'a &amp; b', second: 'a' }, true),
      'b.xml': configurationOf({ ...compressedBy('SnappyCodec'), first: 'not final' }),
    },
    properties: { second: 'by -D' },
    flags: [
      ...['-conf', 'a.xml', '-conf', 'b.xml', '-archives', 'data.zip,tools.tgz#tools'],
      ...[...N_LINES, '-file', 'src/map.sh', '-mapper', 'src/map.sh'],
    ],
  },
  {
    name: '-lazyOutput, with pairs that go from KeyValueTextInputFormat straight to the reducers',
    files: { 'in/a': 'c\tb\ta\na\n' },
    properties: { 'mapreduce.job.maps': '1' },
    flags: ['-lazyOutput', '-inputformat', 'KeyValueTextInputFormat', '-reducer', 'cat', '-numReduceTasks', '2'],
  },
];

import { cpSync, mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseExactJson } from '../src/base/text/exact-json.js';
import { project, splitSize, total, userCounters } from './support/project.js';
import { UPDATE_SUBJECTS } from './support/update-subjects.js';

// Each round is a random history of nights, in which files come, change, go, return and are forgotten. After each night the
// output and the counters must be those of one run over all files taken in. One night's driver is killed at a random one of
// its changes to the disk. `npm run test:chaos` runs 200 rounds.

const KILLER = `--require ${JSON.stringify(fileURLToPath(new URL('support/chaos-killer.cjs', import.meta.url)))}`;
const NIGHTS = 4;
const KINDS = Object.keys(UPDATE_SUBJECTS);
const RECORD_COUNTS = ['MAP_INPUT_RECORDS', 'MAP_OUTPUT_RECORDS', 'REDUCE_INPUT_GROUPS', 'REDUCE_OUTPUT_RECORDS'];

const first = Number(process.env.CHAOS_SEED ?? 0);
const rounds = Array.from({ length: Number(process.env.UPDATE_ROUNDS ?? KINDS.length) }, (_, at) => [
  first + at,
  KINDS[(first + at) % KINDS.length],
]);

test.each(rounds)(
  'round %i: a %s',
  async (seed, kind) => {
    const rolls = fc.sample(fc.noBias(fc.nat(2 ** 30)), { seed, numRuns: 2000 });
    const below = (limit) => rolls.pop() % limit;
    const pick = (list) => list[below(list.length)];
    const folder = project({ 'job.ts': UPDATE_SUBJECTS[kind] });
    for (const name of ['in/a', 'in/b', 'all/a', 'all/b']) mkdirSync(folder.path(name), { recursive: true });

    /** The model: what has been taken in, by its name. */
    const taken = new Map();
    const rows = () => Array.from({ length: 3 + below(12) }, () => `k${below(12)},d${below(3)},${below(20)}\n`);
    const save = (name, file) => {
      for (const stale of [name, `${name}.gz`]) rmSync(folder.path('in', stale), { force: true });
      if (file.form === 'plain') folder.write(`in/${name}`, file.text);
      if (file.form === 'packed') folder.write(`in/${name}.gz`, gzipSync(file.text));
      folder.write(`all/${name}`, file.text);
      taken.set(name, file);
    };
    let times = 1;

    function evening() {
      const [news, forgotten, touched] = [new Set(), [], new Set()];
      for (let changes = 1 + below(4); changes > 0; changes--) {
        const name =
          below(3) === 0 || taken.size === 0
            ? `${pick(['a', 'b'])}/${pick([...'pqrstuvw'])}.csv`
            : pick([...taken.keys()]);
        if (touched.has(name)) continue;
        touched.add(name);
        const old = taken.get(name);
        const event = old ? pick(['correct', 'go', 'go', 'return', 'pack', 'forget']) : 'correct';
        if (event === 'correct') save(name, { text: `id,day,n\n${rows().join('')}`, form: 'plain' });
        else save(name, { ...old, form: { return: 'plain', pack: 'packed' }[event], was: old.form ?? old.was });
        if (event === 'correct') news.add(name);
        if (event !== 'forget') continue;
        taken.delete(name);
        rmSync(folder.path('all', name));
        forgotten.push('--forget', `in/${name}${(old.form ?? old.was) === 'packed' ? '.gz' : ''}`);
      }
      const readsAll = below(4) === 0 && [...taken.values()].every(({ form }) => form);
      if (readsAll) times++;
      const read = [...taken].flatMap(([name, { text }]) =>
        readsAll || news.has(name) ? text.split('\n').length - 2 : [],
      );
      return { forgotten, readsAll, records: read.reduce((all, count) => all + count, 0) };
    }

    const keep = below(3) === 0 ? ['--keep', 'kept'] : [];
    const command = (input, out, ...flags) => [
      ...['run', 'job.ts', ...(kind === 'join' ? ['-i', `a=${input}/a`, '-i', `b=${input}/b`] : [input]), '-o', out],
      ...['--json', '-D', `times=${times}`, ...splitSize(pick([50, 1000])), ...flags],
    ];
    const run = async (args, env) => {
      const { stdout, stderr, status } = await folder.start(args, { env }).ended;
      expect(status, stderr).toBe(0);
      return parseExactJson(stdout);
    };
    const recordsIn = (out) =>
      folder
        .partNames(out)
        .filter((name) => !name.startsWith('_'))
        .flatMap((name) => {
          const lines = folder.read(`${out}/${name}`).split('\n').slice(0, -1);
          return name.includes('part-r-') ? `${name} ${lines}` : lines.map((line) => `${dirname(name)} ${line}`);
        })
        .sort();
    const countsOf = (report) => ({
      counters: userCounters(report),
      records: RECORD_COUNTS.map((name) => total(report, name)),
      figures: Object.values(report.distributions ?? {}).map(({ n: { minAt, maxAt, ...figures } }) => figures),
    });
    const partsAsSaved = () =>
      new Map(
        folder
          .partNames()
          .map((name) => [`${name} ${folder.read(`out/${name}`)}`, statSync(folder.path('out', name)).ino]),
      );

    const killedNight = 1 + below(NIGHTS - 1);
    let lastCommand = [];

    for (let night = 0; night < NIGHTS; night++) {
      const { forgotten, readsAll, records } = evening();
      rmSync(folder.path('whole'), { recursive: true, force: true });
      const whole = await run(command('all', 'whole'));
      const update = () => command('in', 'out', '--update', ...keep, ...forgotten);
      const [before, oldRecords] = [partsAsSaved(), recordsIn('out')];
      lastCommand = update();
      let next = lastCommand;
      if (night === killedNight) {
        const counting = { NODE_OPTIONS: KILLER, CHAOS_COUNT: folder.path('count') };
        cpSync(folder.path('out'), folder.path('calm'), { recursive: true });
        await run(command('in', 'calm', '--update', ...keep, ...forgotten), { ...counting, CHAOS_KILL_AT: 0 });
        const changes = Number(folder.read('count'));
        await folder.start(next, {
          env: { ...counting, CHAOS_KILL_AT: changes - below(Math.ceil(changes / (1 + 2 * below(2)))) },
        }).ended;
        if (folder.exists('out/_SUCCESS')) expect([oldRecords, recordsIn('whole')]).toContainEqual(recordsIn('out'));
        const last = parseExactJson((await folder.cli('show', 'last', '--json')).stdout);
        if (last.kept && below(2) === 0) next = ['resume', 'last', '--json'];
      }
      const report = await run(next);
      expect({ night, records: recordsIn('out'), ...countsOf(report) }).toEqual({
        night,
        records: recordsIn('whole'),
        ...countsOf(whole),
      });
      for (const [part, inode] of partsAsSaved()) expect([part, inode]).toEqual([part, before.get(part) ?? inode]);
      expect(readdirSync(folder.path('out/_updates'))).toHaveLength(1);
      if (night === killedNight) continue;
      expect(total({ counters: report.added }, 'RECORDS_READ') ?? 0).toBe(records);
      expect(Boolean(report.update.readAgain)).toBe(
        readsAll && Boolean(report.intake.files.again ?? report.intake.files.known),
      );
      const rejected = { shown: report.rejects?.records ?? 0, before: report.rejectedBefore ?? 0 };
      const inReducers = report.counters['maptally.Ledger']?.RECORDS_QUARANTINED.reduce ?? 0;
      expect(rejected.shown + rejected.before).toBe(
        (total({ counters: report.added }, 'RECORDS_QUARANTINED') ?? 0) + inReducers,
      );
    }

    const again = await run(lastCommand);
    expect({ rejects: again.rejects, written: again.update.parts.written }).toEqual({ rejects: undefined, written: 0 });
  },
  120_000,
);

// Renews the manual's pictures in docs/images from the examples. It needs a build, and chromium on PATH.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chromium } from 'playwright-core';

const root = join(import.meta.dirname, '..');
const cli = join(root, 'dist/cli.cjs');
const folder = realpathSync(mkdtempSync(join(tmpdir(), 'screenshots-')));
const options = { cwd: folder, env: { ...process.env, MAPTALLY_HOME: join(folder, '.maptally') }, encoding: 'utf8' };

/** What stands for the temporary folder in the pictures. */
const SHOWN_FOLDER = '/project';

/** The runs, each with the last card that its picture shows. */
const PICTURES = {
  job: [
    'Records',
    'run claims/job.ts claims/patents.csv -o averages',
    '--check',
    'RECORDS_REJECTED / RECORDS_READ < 10%',
  ],
  join: ['Records', 'run orders/job.ts -i orders=orders/orders.csv -i customers=orders/customers.jsonl -o out'],
  profile: ['Columns', 'profile orders.csv --name Orders --mask email'],
};

/** Always the same 20,000 rows, with the usual flaws. */
function generatedOrders() {
  let seed = 1;
  const random = () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647;
  };
  const skewed = (count) => Math.floor(count * random() ** 2);
  const countries = ['Germany', 'France', 'Spain', 'Italy', 'Poland', 'Austria'];
  const rows = Array.from({ length: 20_000 }, (_, at) => {
    const day = new Date(Date.UTC(2026, 0, 180 - skewed(180))).toISOString().slice(0, 10);
    const amount = at % 9000 === 4000 ? '99999.00' : (5 + 40 * (random() + random() + random())).toFixed(2);
    return [
      100_001 + at,
      at % 1000 === 7 ? day.split('-').reverse().join('.') : day,
      at === 500 ? 'germany' : countries[skewed(countries.length)],
      random() < 0.03 ? '' : amount,
      1 + skewed(9),
      `customer${skewed(3000)}@example.org`,
    ];
  });
  return `order,day,country,amount,items,email\n${rows.join('\n')}\n`;
}

function idOfRun(command, ...more) {
  const { stdout, stderr } = spawnSync(
    process.execPath,
    [cli, ...command.split(' '), ...more, '--json', '--quiet'],
    options,
  );
  if (!stdout) throw new Error(`maptally ${command} gave no report:\n${stderr}`);
  return JSON.parse(stdout).id;
}

async function takePictures(browser, address) {
  const page = await browser.newPage({ viewport: { width: 1200, height: 800 }, locale: 'en-US', timezoneId: 'UTC' });
  await page.route('**/api/**', async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: (await response.text()).replaceAll(folder, SHOWN_FOLDER) });
  });
  for (const [name, [lastCard, ...command]] of Object.entries(PICTURES)) {
    await page.goto(address.replace('/?', `/jobs/${idOfRun(...command)}?`), { waitUntil: 'networkidle' });
    const { y, height } = await page.getByRole('region', { name: lastCard, exact: true }).boundingBox();
    const text = await page.locator('body').innerText();
    if ([root, 'screenshots-'].some((part) => text.includes(part))) throw new Error(`${name} shows a local path.`);
    const clip = { x: 0, y: 0, width: 1200, height: y + height + 15 };
    await page.screenshot({ path: join(root, `docs/images/${name}.png`), fullPage: true, clip });
  }
  await page.unrouteAll({ behavior: 'ignoreErrors' });
}

cpSync(join(root, 'examples'), folder, { recursive: true, filter: (path) => !path.endsWith('tsconfig.json') });
writeFileSync(join(folder, 'orders.csv'), generatedOrders());
const browser = await chromium.launch({ executablePath: execFileSync('which', ['chromium'], options).trim() });
const ui = spawn(process.execPath, [cli, 'ui', '--port', '0'], options);
try {
  await takePictures(browser, String(await once(ui.stdout, 'data')).trim());
} finally {
  ui.kill();
  await browser.close();
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}

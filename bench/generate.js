// Seeded synthetic inputs.
import { closeSync, openSync, writeSync } from 'node:fs';
import { gzipSync } from 'node:zlib';

let state = 1;

function random() {
  state = (state + 0x9e3779b9) | 0;
  let mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
  mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
  return ((mixed ^ (mixed >>> 15)) >>> 0) / 2 ** 32;
}

const below = (limit) => Math.floor(random() * limit);
const pick = (list) => list[below(list.length)];
const zipf = (list) => list[Math.floor((list.length + 1) ** random()) - 1];
const many = (length, make) => Array.from({ length }, make);
const text = (length, alphabet = 'abcdefghijklmnopqrstuvwxyz') => many(length, () => pick(alphabet)).join('');
const twoDigits = (number) => String(number).padStart(2, '0');
const wordLength = (rank) => 2 + Math.floor(Math.log10(rank + 1)) + below(4);
const sentences = (vocabulary) => ({ line: () => many(4 + below(16), () => zipf(vocabulary)).join(' ') });

const DAYS = many(2700, (_, day) => new Date(Date.UTC(1992, 0, day + 1)).toISOString().slice(0, 10));

const PATENT_COLUMNS =
  `PATENT GYEAR GDATE APPYEAR COUNTRY POSTATE ASSIGNEE ASSCODE CLAIMS NCLASS CAT SUBCAT CMADE CRECEIVE
  RATIOCIT GENERAL ORIGINAL FWDAPLAG BCKGTLAG SELFCTUB SELFCTLB SECDUPBD SECDLWBD`.split(/\s+/);

const DATA = {
  log() {
    const verbs = ['Added', 'Removed', '"Queued"', "'Login'", 'Logout', 'Moved', 'Stored', '"Logged Out"'];
    const notes = many(4096, () => `${text(8)},${text(10 + below(40))}`);
    const hour = () => (random() < 0.03 ? below(10) : twoDigits(below(24)));
    return { line: () => `${hour()}:${twoDigits(below(60))},${pick(verbs)},${below(1e9)},${pick(notes)}` };
  },
  patents() {
    const countries = many(160, () => text(2).toUpperCase());
    const share = () => (random() < 0.3 ? '' : random().toFixed(4));
    let patent = 3070801;
    const origin = () => [
      patent++,
      1963 + below(37),
      below(14000),
      1960 + below(38),
      `"${zipf(countries)}"`,
      `"${random() < 0.4 ? '' : pick(countries)}"`,
    ];
    const kind = () => [
      below(800000),
      1 + below(7),
      random() < 0.32 ? '' : 1 + below(60),
      below(800),
      1 + below(6),
      11 + below(58),
    ];
    return {
      header: PATENT_COLUMNS.map((name) => `"${name}"`).join(','),
      line: () =>
        [...origin(), ...kind(), below(30), below(30), ...many(5, share), ...many(4, () => below(2))].join(','),
    };
  },
  prose: () => sentences(many(300_000, (_, rank) => text(wordLength(rank)) + (rank % 97 === 96 ? 'é' : ''))),
  cyrillic: () => sentences(many(300_000, (_, rank) => text(wordLength(rank), 'абвгдежзиклмнопрстуфхцчшыэюя'))),
  records() {
    const alphabet = '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';
    const payloads = many(4096, () => text(76));
    let serial = 0;
    return { line: () => `${text(10, alphabet)}\t${String(serial++).padStart(12, '0')}${pick(payloads)}` };
  },
  urls() {
    let serial = 0;
    return {
      line: () =>
        `https://shop.example.org/catalogue/2024/summer/products/item?id=${text(3)}-${serial++}\t${text(below(12) + 1)}`,
    };
  },
  complaints() {
    const words = many(5000, () => text(2 + below(8)));
    const paragraph = () =>
      `${many(10 + below(40), () => zipf(words) + pick(['', '', '', '', '', ','])).join(' ')} ""${zipf(words)}"".`;
    const narratives = many(4096, () => `"${many(1 + below(4), paragraph).join('\n\n')}"`);
    const products = many(20, () => `"${text(6)}, ${text(8)}"`);
    return {
      header: ['product', 'narrative', ...many(58, (_, column) => `field${column}`)].join(),
      line: () =>
        [zipf(products), pick(narratives), ...many(58, (_, column) => (column % 3 ? below(1000) : pick(words)))].join(),
    };
  },
  stations() {
    const name = (index) => `${text(4 + below(9))}${index % 11 ? '' : 'ø'}${index % 7 ? '' : ` ${text(8)}`}`;
    const stations = many(413, (_, index) => [name(index), below(40) - 10]);
    const reading = ([station, usual]) => `${station};${((below(200) + below(200) - 200) / 10 + usual).toFixed(1)}`;
    return { line: () => reading(pick(stations)) };
  },
  /** Shaped like TPC-H's lineitem, with one to seven items for each order. */
  items() {
    const comments = many(4096, () => many(2 + below(5), () => text(2 + below(7))).join(random() < 0.1 ? ', ' : ' '));
    const share = (most) => (below(most + 1) / 100).toFixed(2);
    const amounts = () => [1 + below(50), (900 + random() * 1e5).toFixed(2), share(10), share(8)];
    const shipping = (day) => [
      day < 1250 ? pick('AR') : 'N',
      day < 1260 ? 'F' : 'O',
      ...[day, day + below(60), day + 1 + below(30)].map((at) => DAYS[at]),
      pick(['DELIVER IN PERSON', 'COLLECT COD', 'TAKE BACK RETURN', 'NONE']),
      pick(['AIR', 'MAIL', 'SHIP', 'TRUCK', 'RAIL', 'FOB', 'REG AIR']),
    ];
    let [order, item, items] = [0, 0, 0];
    return {
      header:
        'order,part,supplier,item,quantity,price,discount,tax,returned,status,shipped,promised,received,instructions,mode,comment',
      line() {
        if (item === items) [order, item, items] = [order + 1, 0, 1 + below(7)];
        return [
          order,
          below(200_000),
          below(10_000),
          ++item,
          ...amounts(),
          ...shipping(below(2520)),
          `"${pick(comments)}"`,
        ].join();
      },
    };
  },
  orders() {
    const comments = many(4096, () => many(3 + below(6), () => text(2 + below(7))).join(' '));
    let id = 0;
    const order = () => ({
      id: ++id,
      customer: below(150_000),
      placed: DAYS[below(2400)],
      priority: pick(['URGENT', 'HIGH', 'MEDIUM', 'LOW']),
      clerk: `Clerk#${below(1000)}`,
      comment: pick(comments),
    });
    return { line: () => JSON.stringify(order()) };
  },
  /** A web server's combined log. One line in 200 is cut short. */
  weblog() {
    const query = () => (random() < 0.3 ? `?q=${text(5)}` : '');
    const paths = many(5000, () => `/${pick(['shop', 'blog', 'api', 'img', 'help'])}/${text(3 + below(9))}${query()}`);
    const agents = many(40, () => `Mozilla/5.0 (${text(8)}; ${text(12)}) ${text(7)}/${below(130)}.0`);
    const time = () => `${twoDigits(1 + below(28))}/Feb/2026:${[24, 60, 60].map(below).map(twoDigits).join(':')}`;
    return {
      line() {
        const status = pick([200, 200, 200, 200, 200, 200, 304, 302, 404, 500]);
        const client = `10.${below(40)}.${below(256)}.${below(256)} - - [${time()} +0000]`;
        const request = `"${pick(['GET', 'GET', 'GET', 'POST'])} ${zipf(paths)} HTTP/1.1"`;
        const line = `${client} ${request} ${status} ${status === 304 ? '-' : below(90_000)} "-" "${zipf(agents)}"`;
        return random() < 0.005 ? line.slice(0, 30) : line;
      },
    };
  },
  /** The clicks of one day, out of order. */
  clicks() {
    const pages = many(2000, () => `/${text(4 + below(6))}/${text(5 + below(10))}`);
    const countries = many(60, () => text(2).toUpperCase());
    let id = 0;
    const click = (type) => ({
      id: ++id,
      at: new Date(Date.UTC(2026, 1, 3) + below(86_400_000)).toISOString(),
      type,
      page: zipf(pages),
      user: { id: `u${below(200_000)}`, country: zipf(countries) },
      ...(type === 'buy' && { cents: below(20_000) }),
      tags: many(below(3), () => pick(['new', 'sale', 'mobile', 'ad'])),
    });
    return { line: () => JSON.stringify(click(pick(['view', 'view', 'view', 'click', 'click', 'cart', 'buy']))) };
  },
  events() {
    const countries = many(160, () => text(2).toUpperCase());
    const pages = many(4096, () => `/${text(6)}/${text(10)}`);
    const event = () => ({
      at: 1.7e12 + below(1e10),
      user: { id: below(1e7), country: zipf(countries) },
      page: pick(pages),
      tags: many(below(4), () => text(5)),
      cents: below(1e5),
    });
    return { line: () => JSON.stringify(event()) };
  },
};

/** Writes at least `bytes` of the named data, before any compression. Each `serial` has other records over the same names. */
export function generate(name, file, { bytes, gzip, serial }) {
  state = 1;
  const { header, line } = DATA[name]();
  if (serial !== undefined) state = Math.imul(serial + 1, 0x85ebca6b);
  const descriptor = openSync(file, 'w');
  const linesAtOnce = bytes < 1e7 ? 200 : 20_000;
  for (let written = 0; written < bytes; ) {
    const block = Buffer.from(`${header && written === 0 ? `${header}\n` : ''}${many(linesAtOnce, line).join('\n')}\n`);
    writeSync(descriptor, gzip ? gzipSync(block) : block);
    written += block.length;
  }
  closeSync(descriptor);
}

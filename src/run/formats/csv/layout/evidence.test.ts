import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { read } from '../../../../../test/support/read.js';
import { csv } from '../csv.js';
import { csvFormat } from '../csv-output.js';

const rows = (count, row) => Array.from({ length: count }, (_, index) => `${row(index)}\n`).join('');
const sales = (row) => `${row.get('shop')}=${row.number('amount')}`;
const cells = (row) => Object.values(row.toObject()).join('|');
const names = (row) => Object.keys(row.toObject()).join('|');

/** The records, with ? for an unreadable one, or the message of a refusal. */
async function outcome(content, options, how) {
  try {
    const { records, passedOver } = await read(content, csv(options), how);
    const samples = passedOver.samples.map(({ offset, ...sample }) => sample);
    return { records: records.map((record) => (record.error ? '?' : record)), passedOver: { ...passedOver, samples } };
  } catch (error) {
    if (!['UNREADABLE_INPUT', 'UNKNOWN_COLUMN'].includes(error.code)) throw error;
    return { refusal: error.message };
  }
}

/** The same, which must not depend on splits, blocks, compression or the encoding. */
async function everyWay(text, options = {}, view = cells) {
  const whole = await outcome(text, options, { view });
  const least = Math.ceil(text.length / 40);
  for (const [content, more, how] of [
    [text, {}, { splitBytes: least, blockBytes: 16 }],
    [text, {}, { splitBytes: 7 * least }],
    [gzipSync(text), {}, { blockBytes: 5 }],
    [Buffer.from(`\ufeff${text}`, 'utf16le'), { encoding: 'utf-16' }, {}],
  ]) {
    expect(await outcome(content, { ...options, ...more }, { view, ...how })).toEqual(whole);
  }
  return whole.refusal ?? whole.records;
}

const check = async (_, text, options, view, expected) =>
  expect(await everyWay(text, options, view)).toEqual(
    expected instanceof RegExp ? expect.stringMatching(expected) : expected,
  );

/** What a job writes for these rows. */
function partOf(written, options) {
  const format = csvFormat(options);
  return format.header + written.map((row) => `${format.text(row, undefined)}\n`).join('');
}

describe('quotes', () => {
  const nails = rows(100, () => 'B,nail,1');
  const STRAY = /quotes: false.*quotes: true/;
  const ids = (row) => row.get('id');
  const story = 'id\ttext\n1\t"Come in, he said.\n2\tIt rains.\n3\tThe shelf is 30"\n4\tFine.\n';
  // biome-ignore format: a table
  test.each([
    ['two strays around a blank line', `shop,item,amount\nA,"Big,1\n${nails}\n${nails}C,12",1\n`, {}, sales, STRAY],
    ['two strays around a bad row', `shop,item,amount\nA,"Big,1\n${nails}B,x\n${nails}C,12",1\n`, {}, sales, STRAY],
    ['two strays in a ragged file', `shop,item,amount\nA,"Big,1\n${nails}C,nail,12"\n`, { ragged: true }, cells, STRAY],
    ['two strays around three rows', story, {}, ids, STRAY],
    ['the same, read as text', story, { quotes: false }, ids, ['1', '2', '3', '4']],
    ['the same, trusted', story, { quotes: true }, ids, ['1', '4']],
    ['ditto marks', 'shop,city,amount\nA,Oslo,1\nB,",2\nC,",3\n', {}, sales, STRAY],
    ['ditto marks among texts, beside proper quotes', 'a,b\n"x, y",Oslo\nv,"\nw,"\n', {}, cells, STRAY],
    ['strays in a column of numbers', 'id\n1\n"2\n3\n4\n5"\n6\n', {}, ids, STRAY],
    ['a stray in the header', 'id,"size\n1,3\n2,4"\n3,5\n', {}, ids, /header of file, on line 1, has a stray quote/],
    ['an address', 'amount,address,shop\n1,Elm,A\n5,"12 Main St,Flat 4\nLeeds,UK",B\n', {}, sales, ['A=1', 'B=5']],
    ['an address among texts', 'name,address\nAnn,"12 Main St\nLeeds, UK"\n', {}, cells, ['Ann|12 Main St\nLeeds, UK']],
    ['a stray and a quote that was left open', 'id,text\n1,"Hello, he said\n2,It rains\n3,size 30"\n', {}, ids, STRAY],
    ['a poem with a comma on each line', 'id,text\nx,"a,\nb,\nc,\nd,\ne"\n', {}, ids, ['x']],
    ['JSON over several lines', 'id,text\nx,"{\n""a"":1,""b"":2\n""a"":1,""b"":2\n""a"":1,""b"":2}"\n', {}, ids, ['x']],
    ['a poem in one column', 'text\n"a\nb\nc\nd\ne"\n', {}, cells, ['a\nb\nc\nd\ne']],
    ['a table in a cell, with every cell quoted', '"id","text"\n"1","a\n2,b\n3,c\n4,d"\n', {}, ids, ['1']],
    ['a name over two lines', 'shop,"amount\n(EUR)"\nA,1\n', {}, cells, ['A|1']],
  ])('%s', check);
});

describe('the header', () => {
  const UNCLEAR = /not clear where the data of file starts: .*line \d.*titleRows/;
  const given = { header: true, columns: ['shop', 'amount', 'q2', 'q3'] };
  const vendor = `Vendor;Acme\nFrom;2024-01-01\nshop;day;amount;note\n${rows(3, () => 'A;2024-01-11;1;ok')}A;2024-01-30;1\n`;
  const rowNames = '"shop","amount"\n"1","A",3\n"2","B",4\n';
  // biome-ignore format: a table
  test.each([
    ['is sparse, under given columns', 'Shop,Sales,,\nann,1,2,3\nbo,4,5,6\n', given, sales, ['ann=1', 'bo=4']],
    ['is a guess, under given columns', 'Shop,Sales,,\nann,a,b,c\nbo,d,e,f\n', given, cells, UNCLEAR],
    ['has one row under it, too wide', 'shop,amount\nSmith, Jones, and Co,500\n', {}, sales, ['?']],
    ['has only rows that are too wide', 'shop,amount\nA,x,y,1\nB,x,y,2\n', {}, sales, ['?', '?']],
    ['is missing from a file of one row', 'C,700\n', {}, sales, UNCLEAR],
    ['is missing from a quoted file of one row', '"C","700"\n', {}, sales, UNCLEAR],
    ['may be the one row of a column', 'name\nSmith, John\n', {}, cells, UNCLEAR],
    ['is underlined', 'shop,amount\n----,------\nA,1\n', {}, sales, ['A=1']],
    ["is underlined in psql's way", ' shop | amount \n------+--------\n A    |      1\n(1 row)\n', { footerRows: 1 }, sales, ['A=1']],
    ['has an unnamed column, above an odd value', 'shop,amount,\nA,tbd,x\nB,2,\nC,3,y\n', {}, cells, ['A|tbd|x', 'B|2|', 'C|3|y']],
    ['stands under many titles', `${rows(40, (index) => `note ${index}`)}shop,amount\nA,1\n`, {}, sales, ['A=1']],
    ['may stand under very many comments', `${rows(150, (index) => `# ${index}`)}shop;amount\nA;1\n`, {}, cells, UNCLEAR],
    ['stands alone', 'shop,amount\n', {}, sales, []],
    ['stands alone under a title', 'Sales\n\nshop,amount\n', {}, sales, []],
    ['has years, which a schema names', 'shop,2024,2025\nA,5,7\n', { schema: z.object({ 2025: z.string(), tax: z.string().optional() }), mayLack: ['tax'] }, (row) => row[2025], ['7']],
    ['stands above an odd value, and a schema names it', 'name,score\nAnn,absent\nBo,4\nCy,5\nDi,7\n', { schema: z.object({ name: z.string() }) }, (row) => row.name, ['Ann', 'Bo', 'Cy', 'Di']],
    ["stands alone, without a schema's names", 'status,reason\n', { schema: z.object({ shop: z.string() }) }, cells, /has no records/],
    ['stands alone, with one of them', 'Shop\n', { schema: z.object({ shop: z.string() }) }, cells, []],
    ['is not needed in an empty file that the job allows', '\n', { emptyFiles: true, require: ['shop'] }, cells, []],
    ['is needed in any other empty file', '\n', {}, cells, /emptyFiles: true/],
    ['is needed in a file that is not quite empty', '{}', { emptyFiles: true }, cells, /has no records/],
    ['may lack names, above a row of text', 'name,,\nAnn,x,y\nBo,1,2\nCy,3,9\n', {}, cells, UNCLEAR],
    ['may stand under a title with a year', 'Year,2026\n\nshop,amount\nA,1\n', {}, sales, /titleRows: 2/],
    ['the same, as advised', 'Year,2026\n\nshop,amount\nA,1\n', { titleRows: 2 }, sales, ['A=1']],
    ['has years, and is required', 'shop,2024\n', { require: ['shop'] }, cells, []],
    ['is missing above dates', '2024-01-01,ann,$5\n2024-01-02,bo,$6\n', {}, cells, UNCLEAR],
    ['is missing above times', '14 May 2024 10:00,ann\n15 May 2024 11:30,bo\n', {}, cells, UNCLEAR],
    ['is missing above addresses', 'ann@example.org,Ann\nbo@example.org,Bo\n', {}, cells, UNCLEAR],
    ['is missing above percentages', 'ann,5%\nbo,6%\n', {}, cells, UNCLEAR],
    ['has years under a title', 'Sales,,\nshop,2023,amount\nA,1,2\n', {}, sales, ['A=2']],
    ['has years under several titles', '"Source","Bank",\n\n"Updated","2024-01-01",\n\n"shop","code","1960","amount",\n"A","a","1","2",\n', {}, sales, ['A=2']],
    ['stands under titles in a ragged file', vendor, { ragged: true }, names, Array(4).fill('shop|day|amount|note')],
    ['stands under a title in a later column', ',,,\n,,"PARKS May\n",\nLine,Day,Shop,Sum\n1,14/05/2024,Oak,5.20\n', {}, names, ['Line|Day|Shop|Sum']],
    ["stands under a bank's details", 'Konto;DE12 3456;\nSaldo;1.200,50;\n\nTag;shop;amount\n01.05.2024;A;-3,50\n', { decimal: ',' }, sales, ['A=-3.5']],
    ['may stand under a comment', '# made on Monday, by hand\nshop,amount\nA,1\n', {}, cells, UNCLEAR],
    ['may stand under a title as wide', 'Vendor,Acme\nshop,amount\nA,1\nB,2\nC,3\n', {}, cells, UNCLEAR],
    ['is found by a required name', 'Vendor,Acme\n\nshop,amount\nA,1\n', { require: ['shop'] }, sales, ['A=1']],
    ['has no name for an index', ',name,value\nr1,host,abc\nr2,port,80\n', {}, cells, ['r1|host|abc', 'r2|port|80']],
    ['stands above missing values', 'a,b\nx,NA\ny,1\nz,2\nw,3\n', {}, cells, ['x|NA', 'y|1', 'z|2', 'w|3']],
    ['lacks the name of the first column', rowNames, { ragged: true }, sales, /line 1, has 2 columns.*columns/],
    ['the same, with all names given', rowNames, { header: true, columns: ['n', 'shop', 'amount'] }, sales, ['A=3', 'B=4']],
    ['is absent, between a first and a last line', 'BOF 2024\nA|oak|4\nB|elm|5\nC|ash|6\nEOF 3\n', { header: false }, cells, ['?', 'A|oak|4', 'B|elm|5', 'C|ash|6', '?']],
    ['is a value of its one column', 'word\napple\nword\npear\n', {}, cells, /repeatedHeaders: false/],
    ['the same, as data', 'word\napple\nword\n', { repeatedHeaders: false }, cells, ['apple', 'word']],
    ['the same, as a header', 'word\napple\nword\npear\n', { repeatedHeaders: true }, cells, ['apple', 'pear']],
    ['is a row too', 'from,to\nto,from\nfrom,to\n', { repeatedHeaders: false }, (row) => row.toArray().join(), ['to,from', 'from,to']],
  ])('%s', check);

  test("that stands again in a part of a job's output may be a row", async () => {
    await expect(read('a,b\nx,y\na,b\n', csv(), { file: 'out/part-r-00000' })).rejects.toThrow('repeatedHeaders');
  });

  test('is followed by any number of blank lines', async () => {
    expect((await read(`shop,amount\nA,1\n${'\n'.repeat(300_000)}`, csv(), { view: sales })).records).toEqual(['A=1']);
  });
});

describe('a ragged row', () => {
  const top = 'shop,city,amount\nA,Oslo,1\nB,Rome,2\n';
  // biome-ignore format: a table
  test.each([
    ['may lack or add its last cells', `${top}C,Bern\nD,Bonn,4,x\n`, { ragged: true }, sales, ['A=1', 'B=2', 'C=null', 'D=4']],
    ['may not shift its values', `${top}C,3\nD, Inc,Bonn,4\n`, { ragged: true }, sales, ['A=1', 'B=2', '?', '?']],
  ])('%s', check);
});

describe('a footer', () => {
  const FOOTER = /footerRows: 1.*footerRows: 0/;
  const top = 'shop,amount\nA,1\nB,2\n';
  const long = `shop,amount\n${rows(4000, () => 'A long name of a shop,2')}`;
  const joined = 'Sales May,,\nshop,city,amount\nA,Oslo,1\nSales June,,\nshop,city,amount\nA,Oslo,2\n';
  const totalled = `${top}Total,3\nshop,amount\nC,4\nTotal,4\n`;
  // biome-ignore format: a table
  test.each([
    ['of totals', `${top}Total,3\n`, {}, sales, FOOTER],
    ['of totals, above empty rows', `${top}Grand total:,3\n${',\n'.repeat(50)}`, {}, sales, FOOTER],
    ['of totals, stated', `${top}Total,3\n\n`, { footerRows: 1 }, sales, ['A=1', 'B=2']],
    ['of totals, as data', `${top}Total,3`, { footerRows: 0 }, sales, ['A=1', 'B=2', 'Total=3']],
    ['of totals above a note', `${top}Total,3\nPrinted by Ann\n`, {}, sales, /footerRows: 2/],
    ['of totals without a label', `${top},3\n`, {}, sales, FOOTER],
    ['of totals beside other text', 'shop,amount,unit\nA,1,EUR\nB,2,EUR\nTotal,3,EUR\n', {}, sales, FOOTER],
    ['of totals with units', 'shop,load\nA,1 kg\nB,2 kg\nTotal,3 kg\n', {}, cells, FOOTER],
    ['of an SQL client, under one column', 'name\nAnn\nBo\n(2 rows)\n', {}, cells, FOOTER],
    ['is not a firm of that name', 'shop,city,amount\nA,Oslo,1\nTotal,Paris,9\n', {}, sales, ['A=1', 'Total=9']],
    ['is not the last row of a double-spaced file', 'shop,amount\r\r\nA,1\r\r\nB,\r\r\n', {}, sales, ['A=1', 'B=null']],
    ['of a rollup', `${top}NULL,3\n`, {}, sales, FOOTER],
    ['of margins', `${top}All,3\n`, {}, sales, FOOTER],
    ['of totals in another language', 'shop,amount\nA,100\nB,250\nC,7\nYhteensä,357\n', {}, sales, FOOTER],
    ['of totals far from the top', `${long},8000\n`, {}, sales, FOOTER],
    ['of a balance', 'day,text,out,balance\n2024-01-01,a,1,9\n2024-01-02,b,2,7\nClosing,,,7\n', {}, cells, FOOTER],
    ['of a note', 'shop,city,amount\nA,Oslo,1\nB,Rome,2\nMade on 5 May by Ann,,\n', {}, sales, FOOTER],
    ['that is set apart', `${top}\nConfidential,\n`, {}, sales, FOOTER],
    ['of an SQL client', `${top}(2 rows)\n`, {}, sales, ['A=1', 'B=2', '?']],
    ['of an SQL client, in a ragged file', `${top}\n(2 rows affected)\n`, { ragged: true }, sales, FOOTER],
    ['with a stray quote', `${top}\n"Note: 5\nend\n`, { footerRows: 2 }, sales, ['A=1', 'B=2']],
    ['under an empty table', 'shop,amount\nTotal,0\n', { footerRows: 3 }, sales, []],
    ['is not a small sum by chance', `${top}C,3\n`, {}, sales, ['A=1', 'B=2', 'C=3']],
    ['is not a name that starts with Total', `${top}Total Wine,9\n`, {}, sales, ['A=1', 'B=2', 'Total Wine=9']],
    ['is not a sparse last row', `${top}C,\n`, {}, sales, ['A=1', 'B=2', 'C=null']],
    ['is not a last row without a name', `${top},7\n`, {}, sales, ['A=1', 'B=2', '=7']],
    ['is not a bad last row', `${top}C,n.a.\n`, {}, cells, ['A|1', 'B|2', 'C|n.a.']],
    ['of each joined file', totalled, { footerRows: 1 }, sales, ['A=1', 'B=2', 'C=4']],
    ['of only the first joined file', `${top}Total,3\n${top}`, {}, sales, /a total.*footerRows/],
    ['is not the row above a page break', `${top}${top}Total,6\n`, { footerRows: 1 }, sales, ['A=1', 'B=2', 'A=1', 'B=2']],
    ["is not the next file's title", joined, {}, sales, /title.*titleRows/],
    ['the same, stated', joined, { titleRows: 1 }, sales, ['A=1', 'A=2']],
    ['and a title between joined files', `May\n${top}Total,3\nJune\n${top}Total,3\n`, { titleRows: 1, footerRows: 1 }, sales, ['A=1', 'B=2', 'A=1', 'B=2']],
  ])('%s', check);
});

describe('a row that is no data', () => {
  const top = 'shop,amount\nA,10\nB,20\n';
  const both = ['A=10', 'B=20'];
  const given = { header: true, columns: ['shop', 'amount'] };
  const bare = { ...given, header: false };
  const one = { footerRows: 1 };
  const notes = rows(4, (index) => `Note ${index}: figures are provisional,`);
  const many = `shop,amount\n${rows(150, (index) => `s${index},2`)}`;
  const rejects = 'footerRows=0\nshop,amount\nC,1\nD,2\n';
  const JOINED = /Files were joined here/;
  // biome-ignore format: a table
  test.each([
    ['dashes under a repeated header', 'shop,amount\n----,------\nA,10\nshop,amount\n-----,---\nB,20\n', {}, sales, both],
    ['a padded line that denies a footer', `footerRows=0,\n${top}`, one, sales, both],
    ['rejects before a file', `${rejects}${top}Total,30\n`, one, sales, JOINED],
    ['rejects after a file', `${top}Checksum,7\n${rejects}`, one, sales, JOINED],
    ['rejects after a file, without headers', 'A,1\nEnd,1\nfooterRows=0,\nB,2\n', { ...bare, ...one }, sales, JOINED],
    ['rejects before a file, without headers', 'footerRows=0\nB,2\nA,1\nTotal,1\n', { ...bare, ...one }, sales, /totalRows/],
    ['a missing header under given columns', 'A,7\nB,9\nC,4\n', given, sales, /header: false/],
    ['a header of years under given columns', 'shop,2024\nA,10\nB,20\n', given, sales, both],
    ['the same, with no name in common', 'Laden,2024\nA,10\nB,20\n', { ...given, titleRows: 0 }, sales, both],
    ['given columns in another order', 'amount,shop\n1,A\n', given, sales, /another order.*require.*titleRows: 1/],
    ['notes that outnumber the rows', `${top}Total,30\n,\n${notes}`, {}, sales, /footerRows: 6/],
    ['the same, without a gap', `${top}Total,30\n${notes}`, {}, sales, /footerRows: 5/],
    ['a note of two lines', `${top}"Note: one\ntwo",\n`, {}, sales, /a note.*footerRows: 2/],
    ['the same, half stated', `${top}"Note: one\ntwo",\n`, one, sales, /footerRows: 2/],
    ['the same, stated', `${top}"Note: one\ntwo",\n`, { footerRows: 2 }, sales, both],
    ['a byte order mark', '\ufeffA,10\n\ufeff\n\ufeff"B, C",20\nD,1\n\ufeffE,2\n', bare, sales, ['A=10', 'B, C=20', 'D=1', 'E=2']],
    ['a stated footer that is missing', `${top}A,7\n`, one, sales, /no footer.*footerRows: 0/],
    ['the same, under dated rows', 'day,shop,amount\n2024-01-01,A,1\n2024-01-02,B,2\n', one, sales, /no footer/],
    ['the same, under a new name', `${top}NewShop,70\n`, one, sales, /no footer.*totalRows/],
    ['the same, where two lines are stated', `${top}C,5\nD,7\n`, { footerRows: 2 }, sales, /no footer/],
    ['a stated footer that says what it is', `${top}Checksum,7\n`, one, sales, both],
    ['a stated footer that adds up', `${top}Net,30\n`, one, sales, both],
    ['a stated footer that counts', `${top}T,2\n`, one, sales, both],
    ['a stated footer whose label is stated', `${top}Page,7\n`, { ...one, totalRows: { shop: 'Page' } }, sales, both],
    ['a count of records', `${top}Record count,9\n`, {}, sales, /footerRows: 1/],
    ['a trailer', `${top}TRAILER,2\n`, {}, sales, /footerRows: 1/],
    ['but not a vehicle', `${top}Trailer,9\n`, {}, sales, [...both, 'Trailer=9']],
    ['totals on top that are off', 'shop,amount\nTotal,33\nA,10\nB,20\n', {}, sales, /totalRows: false/],
    ['totals on top in any words', 'shop,amount\nNorway,357\nA,100\nB,250\nC,7\n', {}, sales, /totalRows: false/],
    ['rounded totals in any words', 'shop,amount\nA,100.4\nB,250.4\nC,7.4\nNet,358.3\n', {}, sales, /footerRows: 1/],
    ['totals with an exponent', 'shop,amount\nA,1.0E+02\nB,2.5E+02\nC,7.0E+00\nNet,3.57E+02\n', {}, sales, /footerRows: 1/],
    ['totals on top', 'shop,amount\nTotal,30\nA,10\nB,20\n', {}, sales, /totalRows: false/],
    ['but not a firm on top', 'shop,amount\nTotal,9\nA,10\nB,20\n', {}, sales, ['Total=9', ...both]],
    ['an average', `${top}Average,15\n`, {}, sales, /footerRows: 1/],
    ['but not a grade', `${top}Average,4\n`, {}, sales, [...both, 'Average=4']],
    ['totals in any language, under many rows', `${many}Yhteensä,300\n`, {}, sales, /footerRows: 1/],
    ['totals above a late header', `${many}Total,300\n${top}`, {}, sales, /a total.*footerRows/],
    ['an average above a stated footer', `${top}Average,15\nEnd,\n`, one, sales, /footerRows: 2/],
    ['totals above a stated footer', `${top}Total,30\n\nPrinted by Ann,\n`, { footerRows: 2 }, sales, /footerRows: 3/],
    ['a header in another case, among texts', 'name,type\nid,int\nName,Type\nage,int\n', {}, cells, /repeatedHeaders/],
    ['a header glued to a row', 'id,name\n1,Ann\n2,Bobid,name\n3,Cy\n', { ragged: true }, cells, ['1|Ann', '?', '3|Cy']],
    ['NUL bytes at the end', `${many}${rows(1500, () => 'A,1')}B,2\0\0`, {}, () => 1, [...Array(1650).fill(1), '?']],
    ['Ctrl-Z at the end', `${top}\x1a`, {}, sales, both],
  ])('%s', check);

  test('is found above a late header wherever a split or a block ends', async () => {
    const text = `${many}Total,300\n${many}`;
    for (let size = 980; size < 1120; size += 3) {
      for (const how of [{ splitBytes: size }, { blockBytes: size }])
        await expect(read(text, csv(), how)).rejects.toThrow('looks like a total');
    }
  });

  test("is no footer in a part of a job's output", async () => {
    const part = (text, options) => read(text, csv(options), { file: 'out/part-r-00000', view: sales });
    expect((await part(top, one)).records).toEqual(both);
    expect((await part(`${top}Total,7\n`, {})).records).toEqual([...both, 'Total=7']);
    await expect(part(`${top}Total,30\n`, one)).rejects.toThrow('totalRows: false');
    const stated = { totalRows: { shop: '' } };
    expect((await part(`${top}Total,7\n`, stated)).records).toEqual([...both, 'Total=7']);
    await expect(part(`${top},5\n`, stated)).rejects.toThrow(/a job has written it.*totalRows: false/s);
  });
});

describe('subtotals', () => {
  const STOP = /a total or a subtotal.*totalRows/;
  const tail = rows(6, () => 'C,7');
  const grouped = (first, second) => `shop,amount\nA,1\nA,2\n${first},3\nB,4\nB,5\n${second},9\n${tail}`;
  const data = ['A=1', 'A=2', 'B=4', 'B=5', ...Array(6).fill('C=7')];
  const count = () => 1;
  const rollup = `shop,city,amount\nA,x,1\nA,y,2\nA,,3\nB,x,4\nB,y,5\nB,,9\n${rows(6, () => 'C,x,7')}`;
  const pivot = 'shop,amount\nNorth,165\nA,120\nB,45\nWest,8\nE,8\nSouth,387\nC,310\nD,77\nGrand Total,560\n';
  // biome-ignore format: a table
  test.each([
    ['by name', grouped('Subtotal', 'Subtotal'), {}, sales, STOP],
    ['as Excel labels them', grouped('A Total', 'B Total'), {}, sales, STOP],
    ['as ledgers label them', grouped('Total for A', 'Total for B'), {}, sales, STOP],
    ['without a label', grouped('', ''), {}, sales, STOP],
    ["of MySQL's rollup", grouped('\\N', '\\N'), { escape: '\\' }, sales, STOP],
    ['without a label, of long groups', `shop,amount\n${rows(2, () => `${rows(101, () => 'A,1')},101`)}${tail}`, {}, sales, STOP],
    ['of a rollup', rollup, {}, sales, STOP],
    ['in the second column', rollup.replaceAll(',,', ',Total,'), {}, sales, STOP],
    ['above their rows', `shop,sex,amount\n${rows(4, (at) => `s${at},Total,9\ns${at},F,4\ns${at},M,5`)}`, {}, sales, STOP],
    ['of a pivot table', pivot, { footerRows: 1 }, sales, STOP],
    ['the same, half stated', pivot, { totalRows: { shop: ['North', 'West', 'Grand Total'] } }, sales, STOP],
    ['the same, stated', pivot, { totalRows: { shop: ['North', 'West', 'South', '* Total'] } }, sales, ['A=120', 'B=45', 'E=8', 'C=310', 'D=77']],
    ['above long groups', `shop,amount\n${rows(3, (at) => `R${at},450\n${rows(150, () => 'A,3').trim()}`)}`, {}, sales, STOP],
    ['of a rollup that sorts them first', 'shop,city,amount\n,,12\nA,,3\nA,x,1\nA,y,2\nB,,9\nB,x,4\nB,y,5\n', {}, sales, STOP],
    ['carried over a page', `shop,amount\nA,1\nCarried forward,8\nBrought forward,8\n${tail}`, {}, sales, STOP],
    ['in any language', `shop,amount\n${rows(2, () => 'A,100\nA,250\nA,7\nVälisumma,357')}${tail}`, {}, sales, STOP],
    ['in any language, beside a share', `shop,amount,share\n${rows(2, () => 'A,100,28\nA,250,70\nA,7,1\nVälisumma,357,50')}${rows(6, () => 'C,7,1')}`, {}, sales, STOP],
    ['that are rounded', `shop,amount\nA,10.01\nA,10.01\nA Total,20.03\n${tail}`, {}, sales, STOP],
    ['with decimal commas', `shop;amount\nA;1.000,5\nA;2\nA Ergebnis;1.002,5\n${rows(6, () => 'C;7')}`, {}, cells, STOP],
    ['without a header', grouped('A Total', 'B Total').slice(12), { header: false }, cells, STOP],
    ['above a stated footer', `${grouped('A Total', 'B Total')}End,\n`, { footerRows: 1 }, sales, STOP],
    ['in a file without a footer', grouped('A Total', 'B Total'), { footerRows: 0 }, sales, STOP],
    ['stated', `${grouped('A Total', 'b total')}Grand Total,54\n`, { totalRows: { Shop: '* Total' } }, sales, data],
    ['stated as empty', rollup, { totalRows: { city: '' } }, sales, data],
    ['stated by position', grouped('(S)', '(S)').slice(12), { header: false, totalRows: { 0: ['x', '(S)'] } }, count, data.map(count)],
    ['stated, but for the last', `${grouped('Subtotal', 'Subtotal')}Total,54\n`, { totalRows: { shop: 'Subtotal' } }, sales, /footerRows: 1/],
    ['stated in no column', grouped('x', 'y'), { totalRows: { shp: 'x' } }, sales, /no column "shp"/],
    ['stated, beside a row that lost its cells', 'shop,amount,city\nA,1,x\nB,2\n', { totalRows: { city: '' } }, sales, ['A=1', '?']],
    ['as data', 'shop,amount\nA,1\nA,2\nSubtotal,3\nTotal,3\n', { totalRows: false }, sales, ['A=1', 'A=2', 'Subtotal=3', 'Total=3']],
    ['are not firms', grouped('Total Wine', 'Total').replace('A,2', 'A,6').replace('B,4', 'B,8'), {}, count, Array(12).fill(1)],
    ['are not words of a list', `word,n\nsubtotal,2\nsum,9\nthe,50\ntotal,4\n${tail}`, {}, count, Array(10).fill(1)],
    ['are not a brand that adds up nothing', 'shop,litres,amount\nShell,20,41\nTotal,35,66\nBP,12,23\nTotal,30,58\nEsso,9,17\n', {}, count, Array(5).fill(1)],
    ['are not a brand that adds up by chance', `brand,n\n${rows(8, (at) => `A,1\nB,${at + 1}\nTotal,2`)}${tail}`, {}, count, Array(30).fill(1)],
    ['amid the table, above their rows', `shop,amount\n${tail}Total,12\nA,5\nB,7\n`, {}, sales, STOP],
    ['of round numbers, as the last row', 'shop,amount\nA,30\nB,210\nC,380\nNorway,620\n', {}, sales, /looks like (a total|totals)/],
    ['of round numbers, as the first row', 'shop,amount\nNorway,900\nA,100\nB,500\nC,300\n', {}, sales, STOP],
    ['by a second column', 'shop,item,amount\nA,tea,213\nA,jam,100\nB,tea,225\nB,jam,122\nTotal,tea,438\nTotal,jam,222\n', {}, count, /looks like totals/],
    ['by a second column, without a label', 'shop,item,amount\nA,tea,213\nA,jam,100\nB,tea,225\nB,jam,122\n,tea,438\n,jam,222\n', {}, count, /looks like totals/],
    ['of one row each', 'shop,amount\nA,120.5\nA Total,120.5\nB,431.25\nB Total,431.25\n', {}, sales, /looks like (a total|totals)/],
    ['are not the second lines of a journal', `entry,account,amount\n${rows(4, (at) => `e${at},cash,${at}17\n,sales,${at}17`)}`, {}, count, Array(8).fill(1)],
    ['are not multiples of one price', `shop,amount\nA,9.99\nB,19.98\nC,9.99\nD,39.96\n${tail}`, {}, count, Array(10).fill(1)],
    ['are not round numbers that add up amid the table', `shop,amount\nA,100\nB,200\nC,300\nD,600\n${tail}`, {}, count, Array(10).fill(1)],
    ['in any language, under long groups', `shop,amount\n${rows(150, () => 'A,3')}Netto,450\n${tail}`, {}, sales, STOP],
    ['without a label, among refunds', `shop,amount\nA,9\nB,-4\nC,2\n,7\n${tail}`, {}, sales, STOP],
    ['of texts with units', `shop,city,load\nA,x,1 kg\nTotal,,1 kg\n${rows(6, () => 'B,y,2 kg')}`, {}, cells, STOP],
    ['are not a third row', `id,firm\n1,A\n2,B\n3,Total Wine\n4,C\n`, {}, count, [1, 1, 1, 1]],
    ['are not an id that lacks its note', 'id,name,note\n1,Ann,x\n2,Bo,y\n3,Cy,\n', {}, count, [1, 1, 1]],
  ])('%s', check);

  const long = `shop,amount\n${rows(700, () => `${'A'.repeat(99)},2`)}`;
  test.each([
    ['Subtotal,6', true],
    ['"Oslo Total",1400', true],
    ['Total Wine,9', false],
    ['total,9', false],
  ])('far from the top, %s stops the job: %s', async (row, stops) => {
    for (const how of [{}, { splitBytes: long.length }, { blockBytes: long.length }]) {
      const { refusal = '' } = await outcome(`${long}${row}\n${tail}`, {}, how);
      expect(STOP.test(refusal)).toBe(stops);
    }
  });

  const ledger = `day,shop,amount\n${rows(600, () => `2026-01-05,${'A'.repeat(99)},2`)}`;
  const more = rows(6, () => '2026-01-06,B,-7');
  test.each([
    ['a first row', long.replace('\n', '\nTotal,1400\n'), true],
    ['a first row in other words', long.replace('\n', '\nAll shops,1400\n'), true],
    ['a first row that is a firm', long.replace('\n', '\nTotal,14\n'), false],
    [
      'the head of a ranking',
      `shop,amount\n${rows(700, (at) => `${'A'.repeat(99)}${at},${at ? 701 - at : 9e6}`)}`,
      false,
    ],
    ['a large last row with a known label', `${long}${'A'.repeat(99)},9000\n`, false],
    [
      'an opening balance',
      `shop,amount\nOpening,5000\n${rows(700, (at) => `${'A'.repeat(99)},${at % 2 ? 20 : -19}`)}`,
      false,
    ],
    ['a count of the rows', `${long}TRAILER,700\n`, true],
    ['a later column', `${ledger}2026-01-05,"Total",1200\n${more}`, true],
    ['a later column without a label', `${ledger}2026-01-05,,1200\n${more}`, true],
    ['a firm in a later column', `${ledger}2026-01-05,Total,3\n${more}`, false],
    [
      'a title beside a large id',
      `id,title\n${rows(700, (at) => `${at},${'A'.repeat(99)}`)}900000,All the best\n`,
      false,
    ],
    ['a last row after refunds', `${ledger}${more},Total for January,1\n`, true],
    ['the same, without labels', `${ledger}${more},,1\n`, true],
    ['a last row that lacks one label', `${ledger}${more}2026-01-06,,1\n`, false],
  ])('in a long file, %s', async (_, text, stops) => {
    for (const how of [{}, { splitBytes: ledger.length }]) {
      const { refusal = '' } = await outcome(text, {}, how);
      expect(/looks like (a total|totals)/.test(refusal)).toBe(stops);
    }
  });

  const amounts = (count) => Array.from({ length: count }, (_, at) => 101 + ((at * 37) % 89));
  const shops = (count) => rows(count, (at) => `${'A'.repeat(60)}${at},${amounts(at + 1)[at]}`);
  const totalOf = (count) => amounts(count).reduce((all, one) => all + one);
  test.each([
    ['an unlabelled subtotal', (count) => `${shops(count)},${totalOf(count)}\n${tail}`, true],
    ['a subtotal with a name', (count) => `${shops(count)}Netto,${totalOf(count)}\n${tail}`, true],
    ['a row that is nearly that', (count) => `${shops(count)}Netto,${totalOf(count) + 99}\n${tail}`, false],
    ['a first row with a name', (count) => `Norway,${totalOf(count)}\n${shops(count)}`, true],
    ['a last row with a name', (count) => `${shops(count)}Net,${totalOf(count)}\n`, true],
    ['a row that only lacks its label', (count) => `${shops(count)},150\n${tail}`, false],
    ['a large first row', (count) => `Norway,400\n${shops(count)}`, false],
  ])('%s is judged alike in a short table and a long one', async (_, table, stops) => {
    for (const count of [3, 150, 1100]) {
      const { refusal = '' } = await outcome(`shop,amount\n${table(count)}`, {}, { splitBytes: 40_000 });
      expect({ count, stops: /looks like (a total|totals)/.test(refusal) }).toEqual({ count, stops });
    }
  });

  let state = 3;
  const random = (below) => {
    state = (Math.imul(state, 1103515245) + 12345) >>> 0;
    return (state >>> 8) % below;
  };
  const wide = (label, amount = 11 + random(900)) => `${label},${amount},${'x'.repeat(60)}\n`;
  const filler = (count, label = () => `s${random(40)}`, amount = undefined) =>
    Array.from({ length: count }, (_, at) => wide(label(at), amount?.())).join('');
  const group = (label, parts = [412, 77, 903, 260]) => parts.map((amount) => wide(label, amount)).join('');
  const usual = filler(1100);
  const dirty = filler(1100, (at) => (at % 9 === 4 ? '' : at % 9 === 7 ? 'Total Wine' : `s${at}`));
  // biome-ignore format: a table
  test.each([
    ['a named subtotal', usual, group('Rome') + wide('Rome Total', 1652), true],
    ['one of a single row', usual, wide('Rome', 5) + wide('Total for Rome', 5), true],
    ['one above its rows', usual, wide('Total Rome', 1652) + group('Rome'), true],
    ['one without a label', usual, group('Rome') + wide('', 1652), true],
    ['one of a rollup', usual, group('Rome') + wide('NULL', 1652), true],
    ['one of rows with several labels', usual, group('A') + group('B') + wide('Total Q2', 3304), true],
    ['one among refunds', usual, group('Rome', [900, -850, 731, -700]) + wide('', 81), true],
    ['a rounded one', usual, group('Rome', [100.01, 200.01]) + wide('Rome Total', 300.03), true],
    ['one under a cell of two lines', usual, `Rome,5,"a\nb"\n${wide('Rome', 6)}${wide('Rome Total', 11)}`, true],
    ['a small one among firms', dirty, group('Rome', [3, 4]) + wide('Total Rome', 7), true],
    ['a large one among missing labels', dirty, group('Rome') + group('Rome') + wide('', 3304), true],
    ['one for all of a label', usual, group('Rome', [3, 4]) + wide('All Rome', 7), true],
    ['one for all regions', usual, group('Rome', [30, 41]) + wide('All regions', 71), true],
    ['one with a short word', usual, group('Rome', [30, 41]) + wide('All', 71), true],
    ['one that ends with a short word', usual, group('Rome', [3, 4]) + wide('Rome Sum', 7), true],
    ['small ones among missing labels', dirty, ['A', 'B', 'C'].map((label) => group(label, [112, 77, 204]) + wide('', 393)).join(''), true],
    ['a firm', usual, group('Rome') + wide('Total Wine', 1700), false],
    ['a firm that adds up by chance', dirty, group('Rome') + wide('Total Wine', 1652), false],
    ['a missing label that adds up by chance', dirty, group('Rome') + wide('', 1652), false],
  ])('far down, %s is judged alike in any column, split or block', async (_, top, middle, stops) => {
    const first = `shop,amount,note\n${top}${middle}${filler(20)}`;
    const later = first.replace(/^(?=.*,)/gm, '2026-01-05,').replace('2026-01-05', 'day');
    for (const text of top === dirty && middle.includes('3304') ? [first] : [first, later]) {
      const splitBytes = text.length - 21 * 75;
      for (const [content, how] of [[text, {}], [text, { splitBytes }], [gzipSync(text), { blockBytes: 500 }]]) {
        const { refusal = '' } = await outcome(content, {}, how);
        expect({ how, stops: STOP.test(refusal) }).toEqual({ how, stops });
      }
    }
  });

  test.each([
    ['a year', (at) => 2020 + (at % 5), 2026],
    ['a count', (at) => 1 + (at % 7), 12],
    ['a share', (at) => `0.${at % 9}%`, '100%'],
  ])('a grand total with %s beside it stops the job, wherever it stands', async (_, other, own) => {
    for (const count of [9, 1100]) {
      const table = rows(count, (at) => `${'A'.repeat(60)}${at},${101 + ((at * 37) % 89)},${other(at)}`);
      const total = `Netto,${totalOf(count)},${own}\n`;
      const amid = count > 50 ? [`${table}${total}${rows(6, () => `C,7,${other(1)}`)}`] : [];
      for (const text of [table + total, total + table, ...amid]) {
        const { refusal } = await outcome(`shop,amount,other\n${text}`, {}, { splitBytes: 40_000 });
        expect(refusal).toMatch(/looks like (a total|totals)/);
      }
    }
  });

  test('are not seen among missing labels where two prices make a third', async () => {
    const label = (at) => (random(3) ? `s${at >> 2}` : '');
    const text = `shop,amount,note\n${filler(3000, label, () => [9.99, 14.5, 24.49, 5, 19.98][random(5)])}${filler(9)}`;
    expect((await outcome(text, {}, { splitBytes: 100_000 })).records).toHaveLength(3009);
  });

  test.each([3, 900])('are not seen among firms and missing labels with seeded amounts up to %i', async (most) => {
    const label = () => ['', 'Total Wine', `Total ${random(99)}`][random(30)] ?? `s${random(3)}`;
    const text = `shop,amount,note\n${filler(4000, label, () => 1 + random(most))}${filler(9)}`;
    expect((await outcome(text, {}, { splitBytes: 100_000 })).records).toHaveLength(4009);
  });

  test('are not seen in seeded amounts, and a large row that is none is read once', async () => {
    const spreads = [
      (n) => 1 + (n % 3),
      (n) => (n % 9000) / 100,
      (n) => (n % 99) - 40,
      (n) => Math.floor(2 ** 24 / (1 + (n % 2 ** 24))),
    ];
    for (const spread of spreads) {
      let seed = 7;
      const all = Array.from({ length: 6000 }, (_, at) => {
        seed = (Math.imul(seed, 1103515245) + 12345) >>> 0;
        return `s${at}=${at === 4000 ? 7e6 : spread(seed >>> 8)}`;
      });
      const text = `shop,amount\n${all.join('\n').replaceAll('=', ',')}\n`;
      expect((await outcome(text, {}, { view: sales, splitBytes: 30_000 })).records).toEqual(all);
    }
  });

  test('that are stated are counted, with samples', async () => {
    const { passedOver } = await read(grouped('Subtotal', 'Subtotal'), csv({ totalRows: { shop: 'Subtotal' } }));
    expect(passedOver.totalRows).toBe(2);
    expect(passedOver.samples.at(-1)).toMatchObject({ kind: 'totalRows', line: 7, record: 'Subtotal,9' });
  });
});

describe('data is never a title', () => {
  const ABOVE = /looks like data.*titleRows: \d/;
  const wide = `shop,amount,day,tax,note\n${rows(12, () => 'B,2,2026-01-05,0.5,ok')}`;
  const ledger = 'day,shop,amount\n2026-01-05,B,2\n';
  const top = 'shop,amount\nA,1\nB,2\n';
  const ANOTHER = /Another table/;
  // biome-ignore format: a table
  test.each([
    ['a narrower table', `shop,amount\n${rows(9, () => 'A,1')}\n${wide}`, {}, sales, ABOVE],
    ['the same, with required names', `shop,amount\nA,1\n\n${wide}`, { require: ['day'] }, sales, ABOVE],
    ['padded rows without a header', `A,1,,,\n${wide}`, {}, sales, ABOVE],
    ['a table with other columns', `code,rate\nx,1\ny,2\n\n${ledger}${'2026-01-05,B,2\n'.repeat(4)}`, {}, sales, ABOVE],
    ['a table of text', `shop,note\nA,ok\n\n${wide}`, {}, sales, ABOVE],
    ['but details are', `Report,Sales\nFrom,2026-01-01\nTo,2026-01-31\nAccount:,12\n\n${wide}`, {}, sales, Array(12).fill('B=2')],
    ['also above a table as narrow', `Report\nPrinted,2026-01-01\nBy:,Ann\n\n${top}`, {}, sales, ['A=1', 'B=2']],
    ['but not a header with colons', 'Name:,Role:\n\nAnn,cook\nBo,host\n', {}, (row) => row.get('Name:'), ['Ann', 'Bo']],
    ['unless they are like its rows', `Report\nC,7\n\n${top}`, {}, sales, ABOVE],
    ['a row that equals a stated title', `shop,amount\nA,1\n\n${top}`, { titleRows: 3 }, sales, ['A=1', 'B=2']],
    ['a value that equals the title', 'Fruit\nword\napple\nFruit\npear\n', { titleRows: 1 }, cells, ['apple', 'Fruit', 'pear']],
    ['a first row, where the stated title is missing', 'A,1\nA,2\nB,3\n', { header: false, titleRows: 1 }, cells, /titleRows: 0/],
    ['a sparse row above a joined file', `May\n${wide}C,3,,,\n${wide}`, { titleRows: 1 }, sales, [...Array(12).fill('B=2'), 'C=3', ...Array(12).fill('B=2')]],
    ['a header under a comment', '# staff list, draft\nname,role\nbo,cook\n', {}, cells, /comment: '#'/],
    ['a header under a sentence', 'Staff list, draft\nname,role\nbo,cook\n', {}, cells, /could be a title/],
    ['a page of HTML', '<!DOCTYPE html>\n<title>Not found</title>\n', {}, cells, /HTML/],
    ['but a header may start with a mark', '# x,y\n1,2\n', {}, cells, ['1|2']],
    ['or have spaces', 'name, role\nbo, cook\n', {}, cells, ['bo|cook']],
    ['a second table', `${top}\nitem,count\nx,5\n`, {}, sales, ANOTHER],
    ['the same, under a title', `${top}\nReturns,\n\nitem,count\n${rows(7, () => 'x,5')}`, { footerRows: 0 }, sales, ANOTHER],
    ['the same, named by a year', `${top}\nRefunds,2025\nA,1\n`, {}, sales, ANOTHER],
    ['the same, under a caption alone', `${top}\nRefunds,\nA,1\n`, { footerRows: 0 }, sales, ANOTHER],
    ['the same, under a caption and the header', `${top}\nRefunds,\n${top}`, {}, sales, ANOTHER],
    ['but not a row with an empty amount', 'shop,amount\nnorth,5\nsouth,7\n\nwest,\neast,8\nmid,3\n', {}, (row) => row.get('shop'), ['north', 'south', 'west', 'east', 'mid']],
    ['but not an amount like a year', 'shop,amount\nA,1800\n\nB,2025\nC,1\n', {}, sales, ['A=1800', 'B=2025', 'C=1']],
    ['the same, with a name in common', `${top}shop,returns\nA,5\n`, {}, cells, ANOTHER],
    ['a second table without a header', `${top}\n2026-01-05,7\n2026-01-06,8\n`, {}, sales, ANOTHER],
    ['the same, with its columns swapped', `A,1\nB,2\n\n${rows(9, () => '7,C')}`, { header: false }, cells, ANOTHER],
    ['but not more rows of the same kinds', `${top}\n7,3\nD,4\n`, {}, sales, ['A=1', 'B=2', '7=3', 'D=4']],
    ['the same, as data', `${top}\nC,tbd\nD,5\n`, { repeatedHeaders: false }, (row) => row.get('shop'), [...'ABCD']],
    ['but not the same header', `${top}\n${top}`, {}, sales, ['A=1', 'B=2', 'A=1', 'B=2']],
  ])('%s', check);
});

describe('1.200', () => {
  const UNCLEAR = /file does not show.*decimal: ',', thousands: '.'/;
  // biome-ignore format: a table
  test.each([
    ['between semicolons', 'shop;amount\nA;950\nA;1.200\n', {}, sales, UNCLEAR],
    ['as a bigint', 'shop;amount\nA;1.000\n', {}, (row) => row.bigint('amount'), UNCLEAR],
    ['when only tried', 'shop;amount\nA;"-1.200"\n', {}, (row) => row.tryNumber('amount'), UNCLEAR],
    ['beside decimal commas', 'shop;rate;amount\nA;0,5;1.200\n', {}, sales, UNCLEAR],
    ['between tabs, above a million', 'shop\tamount\nA\t1.200\nA\t1.200.000\n', {}, sales, UNCLEAR],
    ['between tabs, beside decimal commas', 'shop\tprice\tamount\nA\t12,50\t1.200\n', {}, sales, UNCLEAR],
    ['between commas, beside decimal commas', 'shop,price,amount\nA,"12,50",1.200\n', {}, sales, UNCLEAR],
    ['between tabs, beside whole numbers', 'shop\tamount\nA\t950\nA\t1.200\n', {}, sales, UNCLEAR],
    ['beside versions', 'shop;version;amount\nA;1.5;1.200\nB;2.1;300\n', {}, sales, UNCLEAR],
    ['beside an address', 'shop,host,amount\nA,192.168.100.200,1.200\n', {}, sales, ['A=1.2']],
    ['as text', 'shop;amount\nA;1.200\n', {}, cells, ['A|1.200']],
    ['above other points', 'shop;amount\nA;1.250\nA;0.5\n', {}, sales, ['A=1.25', 'A=0.5']],
    ['beside other points', 'shop;rate;amount\nA;0.125;1.250\n', {}, sales, ['A=1.25']],
    ['between commas', 'shop,amount\nA,1.200\n', {}, sales, ['A=1.2']],
    ['with a stated point', 'shop;amount\nA;1.200\n', { decimal: '.' }, sales, ['A=1.2']],
    ['with stated thousands', 'shop;amount\nA;1.200\n', { decimal: ',', thousands: '.' }, sales, ['A=1200']],
  ])('%s', check);

  test('comes back from a part as the number that it was, and a text does not become one', async () => {
    const back = (amount) => {
      const part = partOf(
        [
          ['A', 950],
          ['B', amount],
        ],
        { columns: ['shop', 'amount'], delimiter: ';' },
      );
      return outcome(part, {}, { file: 'part-r-00000', view: sales });
    };
    expect((await back(1.125)).records).toEqual(['A=950', 'B=1.125']);
    expect((await back('1.125')).refusal).toMatch(/does not show/);
  });

  test('may be a number that a job has written, in a part or a folder', async () => {
    const german = { decimal: ',', thousands: '.' };
    const schema = z.object({ amount: z.coerce.number() });
    const part = (cell, options) => outcome(`shop;amount\nA;${cell}\n`, options, { file: 'part-r-00000', view: sales });
    for (const cell of ['1.125', '-1.125e-7']) expect((await part(cell, german)).refusal).toMatch(/in a part/);
    expect((await part('1.125', { ...german, schema })).refusal).toMatch(/in a part/);
    const weight = z.object({ amount: z.string().transform(Number.parseFloat) });
    expect((await part('1.125 kg', { ...german, schema: weight })).refusal).toMatch(/A job has written it/);
    expect((await part('1.125', { decimal: '.' })).records).toEqual(['A=1.125']);
    expect((await part('1.200,5', german)).records).toEqual(['A=1200.5']);
    const inFolder = (view) => outcome('shop;amount\nA;1.200\n', german, { file: 'in/rate=1.125/a.csv', view });
    expect((await inFolder((row) => row.number('rate'))).refusal).toMatch(/in a partition's folder/);
    expect((await inFolder(sales)).records).toEqual(['A=1200']);
  });
});

describe('escapes and comments', () => {
  const backslash = { escape: '\\' };
  const lamp = '"id","item"\n"1","The \\"big\\" lamp, red"\n"2","C:\\\\"\n';
  const commented = '# made on Monday\nshop,amount\nA,1\n#B,5\n# say "no\nA,2\n';
  // biome-ignore format: a table
  test.each([
    ['quotes behind backslashes', lamp, backslash, cells, ['1|The "big" lamp, red', '2|C:\\']],
    ["MySQL's own format", '1\ta\\\tb\\\nc\t\\N\n2\t\\0\\n\\ \t\\\\N\n', { ...backslash, header: false }, cells, ['1|a\tb\nc|', '2|\0\n |\\N']],
    ["PostgreSQL's bytes", 'a,b\n1,A\\101\\x41\\303\\251\\xy\\012\n', backslash, cells, ['1|AAAéxy\x0012']],
    ['an escape at the very end', 'a,b\n1,x\n2,y\\\n', backslash, cells, ['1|x', '?']],
    ['comments', commented, { comment: '#' }, sales, ['A=1', 'A=2']],
    ['comments that are not stated', commented, {}, sales, /comment: '#'/],
    ['a mark inside quotes', 'a,b\n"#1","x\n# y"\n', { comment: '#' }, cells, ['#1|x\n# y']],
    ['a longer mark, without a header', '// a\n/x,1\n', { comment: '//', header: false }, cells, ['/x|1']],
    ['colours', 'code,name\n#f00,red\n', {}, cells, ['#f00|red']],
  ])('%s', check);

  test('are advised for the rows that need them', async () => {
    expect((await read(lamp, csv())).records[0].error).toContain("csv({ escape: '\\\\' })");
    expect((await read('a,b\n1,2\n# note\n3,4\n', csv())).records[1].error).toContain("comment: '#'");
  });

  test('any cells read back from their escaped form', async () => {
    const cell = fc.string({
      unit: fc.constantFrom('a', 'N', 'é', ',', '"', '\\', '\n', ' ', '#'),
      minLength: 1,
      maxLength: 4,
    });
    const property = fc.asyncProperty(
      fc.array(fc.tuple(cell, cell), { maxLength: 6 }),
      fc.boolean(),
      async (table, quoted) => {
        const written = (text) => (quoted ? `"${text.replace(/["\\]/g, '\\$&')}"` : text.replace(/[^aNé]/g, '\\$&'));
        const text = `x,y\n# "\n${table.map((row) => `${row.map(written).join()}\n`).join('')}`;
        const options = { ...backslash, comment: '#', titleRows: 0, footerRows: 0 };
        expect(await everyWay(text, options)).toEqual(table.map((row) => row.join('|')));
      },
    );
    await fc.assert(property, { seed: 21, numRuns: 40 });
  });
});

test('any mix of rows, titles, footers, comments and quotes has one outcome, however it is stored or cut', async () => {
  const line = fc.constantFrom(
    ...['A,é,1', 'A,é,1', 'B,x,2.500', 'B,"y,3', 'C,z",4', 'D,"a\nb",5', 'E,\\', 'F,,', '', ',,', '# c,"'],
    ...[
      'Total,,7',
      'A Total,,2',
      'code,name,rate',
      'Sales June,,',
      'Sales May,,',
      'shop,item,amount',
      'shop,item,amount',
      '(3 rows)',
    ],
  );
  const options = fc.record(
    {
      ...{ footerRows: fc.nat(3), titleRows: fc.constant(1), comment: fc.constant('#'), escape: fc.constant('\\') },
      ...{ ragged: fc.boolean(), quotes: fc.boolean(), repeatedHeaders: fc.boolean() },
      totalRows: fc.constantFrom(false, { shop: 'Total' }),
    },
    { requiredKeys: [] },
  );
  const property = fc.asyncProperty(
    fc.array(line, { maxLength: 24, size: 'max' }),
    fc.constantFrom('\n', '\r\n', '\r'),
    options,
    async (lines, end, given) => {
      await everyWay(['Sales May,,', 'shop,item,amount', 'A,a,1', ...lines].join(end), given);
    },
  );
  await fc.assert(property, { seed: 22, numRuns: 60 });
});

test('what is passed over has samples, with their places', async () => {
  const text = `\ufeff${'T'.repeat(600)}\n\n# é\na,b\n1,2\n${'# c\n'.repeat(9)}a,b\n3,4\nTotal,6\n`;
  const { passedOver } = await read(text, csv({ comment: '#', footerRows: 1 }), { splitBytes: 11 });
  expect(passedOver).toMatchObject({ titleRows: 1, emptyRows: 1, commentRows: 10, headerRows: 2, footerRows: 1 });
  expect(passedOver.samples.map(({ kind, line, offset, record }) => [kind, line, offset, record])).toEqual([
    ['titleRows', 1, 0, 'T'.repeat(500)],
    ['commentRows', 3, 605, '# é'],
    ['headerRows', 4, 610, 'a,b'],
    ...[0, 1, 2, 3].map((index) => ['commentRows', 6 + index, 618 + 4 * index, '# c']),
    ['headerRows', 15, 654, 'a,b'],
    ['footerRows', 17, 662, 'Total,6'],
  ]);
  expect(passedOver.samples[0]).toMatchObject({ file: 'file', shortened: true });
});

test.each([
  ['sep=;\nMay\n# c\na;b\n1;x\\;y\n2;z\nTotal;3\n', { titleRows: 1, footerRows: 1, comment: '#', escape: '\\' }],
  ['May\n\na,b\n1,x\n2,z\nTotal,3\nend\n', { footerRows: 2, encoding: 'utf-16' }],
  ['1,x\n2,z\nend\n', { footerRows: 1, header: false }],
])('the rows of %j read again under their heading, though it has no footer', async (text, options) => {
  let bytes = options.encoding ? Buffer.from(`\ufeff${text}`, 'utf16le').swap16() : Buffer.from(text);
  const first = await read(bytes, csv(options), { view: cells });
  expect(first.records).toHaveLength(2);
  for (let { heading, entries } = first, round = 0; round < 2; round++) {
    bytes = Buffer.concat([heading, ...entries.map(({ raw }) => raw)]);
    ({ heading, entries } = await read(bytes, csv(options), { view: cells }));
    expect(entries.map(({ record }) => record)).toEqual(first.records);
  }
});

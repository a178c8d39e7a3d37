import { parquetWriteBuffer } from 'hyparquet-writer';
import { expect, test } from 'vitest';
import { inMemory } from '../driver/append/read-records.js';
import { survey } from './survey.js';

test('a masked column is found in records that a mask hides whole', async () => {
  const columnData = [
    { name: 'email', data: ['ann@a.org'] },
    { name: 'tags', data: [[{ key: 'a', value: 'b' }]], type: 'JSON' },
  ];
  const file = inMemory(Buffer.from(parquetWriteBuffer({ columnData })));
  const masking = (name: string) => survey([file], { given: {}, mask: [name], splitBytes: 2 ** 20 });
  expect((await masking('email')).plan.columns[0]).toMatchObject({ name: 'email', masked: true });
  await expect(masking('phone')).rejects.toThrow('no such column');
});

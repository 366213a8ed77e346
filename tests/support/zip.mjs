// Writes whatever it is given, including the entries that a careful archiver would refuse.
import { crc32, deflateRawSync } from "node:zlib";

const MADE_ON_UNIX = 0x0314;
const UTF8_NAMES = 0x0800;
const DEFLATE = 8;
const FIRST_DAY = 0x21;

/** Little-endian fields, each `[bytes, value]`. */
function fields(...list) {
  const parts = list.map(([size, value]) => {
    const part = Buffer.alloc(size);
    part.writeUIntLE(value, 0, size);
    return part;
  });
  return Buffer.concat(parts);
}

/** Each entry is `{name, content, mode?, size?}`. `size` is what the archive claims the content's size is. */
export function zip(entries) {
  const [records, directory] = [[], []];
  let offset = 0;
  for (const entry of entries) {
    const [name, content] = [Buffer.from(entry.name), Buffer.from(entry.content)];
    const { mode = 0o100644, size = content.length } = entry;
    const packed = deflateRawSync(content);
    const header = Buffer.concat([
      fields([2, 20], [2, UTF8_NAMES], [2, DEFLATE], [2, 0], [2, FIRST_DAY], [4, crc32(content)]),
      fields([4, packed.length], [4, size], [2, name.length], [2, 0]),
    ]);
    directory.push(fields([4, 0x02014b50], [2, MADE_ON_UNIX]), header);
    directory.push(fields([6, 0], [2, 0], [2, mode], [4, offset]), name);
    records.push(Buffer.concat([fields([4, 0x04034b50]), header, name, packed]));
    offset += records.at(-1).length;
  }
  const listing = Buffer.concat(directory);
  const count = [2, entries.length];
  const end = fields([4, 0x06054b50], [4, 0], count, count, [4, listing.length], [4, offset], [2, 0]);
  return Buffer.concat([...records, listing, end]);
}

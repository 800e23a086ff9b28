// Gathers dropped and chosen files as [path, File] pairs.
const LITTER = /(^|\/)(\.|~\$|__MACOSX\/)/i;

export const isZip = ([path]) => /\.zip$/i.test(path);
export const isSheet = ([path]) => /\.(csv|tsv|xlsx|xlsm|xls)$/i.test(path);
const wanted = ([path]) => !LITTER.test(path);

export const chosen = (input) => [...input.files].map((file) => [file.webkitRelativePath || file.name, file]).filter(wanted);

export async function dropped(transfer) {
  // The items are gone once the event is over, so they are taken before anything is awaited.
  const items = [...transfer.items].filter((item) => item.kind === "file").map((item) => item.webkitGetAsEntry() ?? item.getAsFile());
  const found = await Promise.all(items.map((item) => (item instanceof File ? [[item.name, item]] : walk(item))));
  return found.flat().filter(wanted);
}

async function walk(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((done, fail) => entry.file(done, fail))]];
  const reader = entry.createReader();
  const found = [];
  // A folder is read a hundred entries at a time.
  for (let some; (some = await new Promise((done, fail) => reader.readEntries(done, fail))).length; ) {
    found.push(await Promise.all(some.map(walk)));
  }
  return found.flat(2);
}

// 128 bits of FNV-1a. Browsers offer SHA-256 only over HTTPS, which a depot's own network may lack.
export function fingerprint(value) {
  let hash = 0x6c62272e07bb014262b821756295c58dn;
  for (const byte of new TextEncoder().encode(JSON.stringify(value))) {
    hash = BigInt.asUintN(128, (hash ^ BigInt(byte)) * 0x1000000000000000000013bn);
  }
  return hash.toString(16).padStart(32, "0");
}

export const stamp = ([path, file]) => [path, file.size, file.lastModified];

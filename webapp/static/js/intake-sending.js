// Sends files to the API. Every call may be repeated, so a dropped connection only costs a wait.
import { api } from "./api.js";
import { fingerprint, isSheet, isZip, stamp } from "./intake-files.js";

const PIECE = 16 * 2 ** 20; // bytes in a request
const GROUP = 32; // files in a request: one job for a worker
const LANES = 3;

export class Sender {
  // `urls` has api and transfers; `watcher` has sent(bytes), retrying(error or null) and unreadable(path).
  constructor(urls, watcher) {
    Object.assign(this, { urls, watcher });
  }

  async call(url, options, files = []) {
    for (let pause = 500; ; pause = Math.min(2 * pause, 8000)) {
      try {
        const answer = await api(url, options);
        this.watcher.retrying(null);
        return answer;
      } catch (error) {
        if (error.status < 500 && ![408, 429].includes(error.status)) throw error;
        // A file that changed on disk fails just as a lost connection does, but for ever.
        for (const [path, file] of files) await file.slice(0, 1).arrayBuffer().catch(() => this.watcher.unreadable(path));
        this.watcher.retrying(error);
        await new Promise((done) => setTimeout(done, pause));
      }
    }
  }

  post(path, fields, files = []) {
    const body = new FormData();
    for (const [name, value] of fields) body.append(name, value);
    for (const [name, file] of files) body.append("files", file, name);
    return this.call(this.urls.api + path, { method: "POST", body }, files);
  }

  // Sends a large file in pieces, from where it last stopped. Returns its entry for `transfers`.
  async transfer(pair) {
    const [path, file] = pair;
    const key = fingerprint(stamp(pair));
    const url = this.urls.transfers.replace("KEY-HERE", key);
    let { received } = await this.call(url, {});
    this.watcher.sent(received);
    do {
      const from = received;
      const piece = { method: "PUT", body: file.slice(from, from + PIECE), headers: { "Content-Type": "application/octet-stream" } };
      ({ received } = await this.call(`${url}?offset=${from}&size=${file.size}`, piece, [pair]));
      this.watcher.sent(received - from);
    } while (received < file.size);
    return ["transfers", `${key}:${path}`];
  }

  // Posts what the server needs in order to map the files: their names, the tables and the zips.
  async announce(path, fields, files) {
    const zips = [];
    for (const zip of files.filter(isZip)) zips.push(await this.transfer(zip));
    const listing = new File([files.map(([name]) => name).join("\n")], "listing.txt");
    return this.post(path, [...fields, ...zips, ["listing", listing]], files.filter(isSheet));
  }

  // With `resuming`, the batch was opened for these very files, so those that it has by name are not sent.
  async send(batch, files, resuming) {
    const path = `${batch}/files/`;
    const wanted = new Set((await this.announce(path, [], files)).wanted);
    const order = new Intl.Collator("en", { numeric: true });
    const loose = files.filter((pair) => !isZip(pair) && !isSheet(pair)).sort(([a], [b]) => order.compare(a, b));
    // The server may spell an odd name otherwise; then everything is sent, and it keeps each file once.
    const names = new Set(loose.map(([name]) => name.normalize()));
    const skipping = resuming && [...wanted].every((name) => names.has(name));
    const due = loose.filter(([name, file]) => !skipping || wanted.has(name.normalize()) || void this.watcher.sent(file.size));
    const queue = groups(due);
    const lane = async () => {
      for (const group of queue) {
        if (size(group) > PIECE) await this.post(path, [await this.transfer(group[0])]);
        else await this.post(path, [], group).then(() => this.watcher.sent(size(group)));
      }
    };
    await Promise.all(Array.from({ length: LANES }, lane));
    await this.post(`${batch}/complete/`, []);
  }
}

export const size = (files) => files.reduce((sum, [, file]) => sum + file.size, 0);

function* groups(files) {
  let group = [];
  for (const pair of files) {
    if (group.length === GROUP || (group.length && size(group) + pair[1].size > PIECE)) yield group.splice(0);
    group.push(pair);
  }
  if (group.length) yield group;
}

// The alarms that this screen holds, each loaded with its picture before it is needed.
import { api, csrfHeader } from "./api.js";
import { preload } from "./viewer.js";

const AHEAD = 3;

export class Hand {
  ahead = []; // cards, most urgent first
  sending = new Set(); // judged here, and not yet saved
  skipped = new Set();
  #judged = new Set(); // since the latest deal began, or being saved then

  constructor(urls) {
    this.urls = urls;
  }

  send(id) {
    this.sending.add(id);
    this.#judged.add(id);
  }

  async card(id) {
    const card = await api(this.urls.card.replace("/0/", `/${id}/`));
    // Parsing it now also fetches its close-up.
    card.panel = document.createRange().createContextualFragment(card.html);
    await preload(card.source);
    return card;
  }

  // Renews the hold and fills up. `current` gives the card on screen, which may change while this waits.
  async deal(current, onCard) {
    // An alarm that was escalated meanwhile still waits, so the answer keeps it; it must not come back to this screen.
    this.#judged = new Set(this.sending);
    const keep = [...new Set([current()?.id, this.ahead[0]?.id, ...this.sending])].filter(Boolean);
    const json = { keep, skip: [...this.skipped], count: 1 + AHEAD + this.sending.size };
    const hand = await api(`${this.urls.alarms}next/${location.search}`, { method: "POST", json });
    const dealt = (card) => hand.alarms.some(({ id, revision }) => id === card.id && revision === card.revision);
    const wanted = (id) => id !== current()?.id && !this.#judged.has(id) && !this.skipped.has(id);
    const order = (card) => hand.alarms.findIndex(({ id }) => id === card.id);
    const stale = keep.includes(current()?.id) && !dealt(current());
    this.ahead = this.ahead.filter(dealt);
    for (const { id } of hand.alarms) {
      if (!wanted(id) || this.ahead.some((card) => card.id === id)) continue;
      const card = await this.card(id);
      if (!wanted(id) || card.revision !== hand.alarms[order(card)].revision) continue;
      this.ahead = [...this.ahead, card].sort((a, b) => b.severity - a.severity || order(a) - order(b));
      onCard();
    }
    return { waiting: hand.waiting, stale };
  }

  letGo() {
    const headers = { ...csrfHeader(), "Content-Type": "application/json" };
    fetch(`${this.urls.alarms}next/`, { method: "POST", headers, body: '{"count": 0}', keepalive: true }).catch(() => {});
  }
}

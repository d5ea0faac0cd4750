// Keeps the page live, and carries out its buttons through the API.

const base = document.documentElement.dataset.base;
const find = (selector) => document.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const selected = () => all("[name=event]:checked");

// Live updates

// morph makes a node like a fresh one with few changes, so that focus, ticked
// boxes, selected text and open details survive. It leaves the fresh one whole.
function morph(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (!node.attributes || node.nodeName !== fresh.nodeName || node.id !== fresh.id) return node.replaceWith(fresh.cloneNode(true));
  for (const name of node.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) node.setAttribute(name, value);
  const children = [...fresh.childNodes];
  children.forEach((child, i) => {
    const here = node.childNodes[i] ?? null;
    const kept = child.id ? node.children.namedItem(child.id) : !here?.id && here;
    if (!kept) return node.insertBefore(child.cloneNode(true), here);
    while (node.childNodes[i] !== kept) node.childNodes[i].remove();
    morph(kept, child);
  });
  while (node.childNodes.length > children.length) node.lastChild.remove();
}

// reading reports whether someone would notice if the list's rows moved.
function reading() {
  if (find("#follow")?.checked === false) return true;
  return Boolean(find(".events")) && Boolean(
    scrollY > 0 || String(getSelection()) || find(".events:hover, .events :is(:checked, :focus-visible), dialog[open]"));
}

function update(page, hold) {
  for (const region of all("[data-live]")) {
    const fresh = page.getElementById(region.id);
    if (fresh && !(hold && "steady" in region.dataset)) morph(region, fresh);
  }
  const newer = find("#newer");
  if (!newer) return;
  const rows = hold ? all(".events tbody tr", page) : [];
  const unseen = rows.filter((row) => row.id > (find(".events tbody tr")?.id ?? "")).length;
  // What is held in place still shows what becomes of it.
  for (const fresh of [...rows, ...all(".job", page)]) {
    const shown = document.getElementById(fresh.id);
    if (shown) morph(shown, fresh);
  }
  newer.hidden = unseen === 0;
  newer.textContent = `Show ${unseen === rows.length ? "new events" : plural(unseen, "new event")}`;
  syncSelection();
}

let timer, latest;

// refresh moves the list's rows if nobody is reading them. If forced to, it
// does so anyway, and asks for the whole page rather than the cheap parts.
async function refresh(force = false) {
  clearTimeout(timer);
  if (document.hidden) return;
  const mine = (latest = {});
  const headers = force ? {} : { "Hookonce-Live": "1" };
  const reply = await fetch(location.href, { headers, signal: AbortSignal.timeout(15_000) })
    .then(async (response) => ({ response, html: await response.text() }))
    .catch(() => null);
  if (mine !== latest) return;
  if (reply?.response.redirected) return location.reload(); // the session has ended
  const status = reply?.response.status;
  if (status === 400) return; // the page already says what is wrong with its filters
  find("#offline").hidden = status === 200;
  find("#offline").textContent = status === 404 ? "This event has expired or been erased." : "hookonce is not answering, so this page may be out of date.";
  if (status === 200) update(new DOMParser().parseFromString(reply.html, "text/html"), !force && reading());
  timer = setTimeout(refresh, force ? 400 : 2000);
}

// Actions

let last = {};

// post gives a request the key of the one before if it is the same, and that
// one was moments ago or never got its answer. So it acts once.
async function post(path, fields) {
  const body = JSON.stringify(fields);
  if (last.request !== path + body || Date.now() - last.answered > 1000) {
    last = { request: path + body, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
  }
  const mine = last;
  const headers = { "Content-Type": "application/json", "Idempotency-Key": mine.key };
  const response = await fetch(`${base}api/${path}`, { method: "POST", headers, body }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (!answer) throw new Error("hookonce did not answer. It is safe to try again.");
  mine.answered = Date.now();
  if (!response.ok) throw new Error(answer.detail ?? answer.title);
  return answer;
}

function ask(title, text, yes) {
  const dialog = find("#confirm");
  find("#confirm-title").textContent = title;
  find("#confirm-text").textContent = text;
  find("#confirm-yes").textContent = yes;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

let toastTimer;

function toast(text, failed = false) {
  const toast = find("#toast");
  toast.textContent = text;
  toast.className = failed ? "sentence bad" : "";
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast.replaceChildren(), failed ? 12_000 : 5000);
}

// An action takes its button's data, and returns what to tell the operator.
const actions = {
  async replay({ event, target }) {
    const { targets } = await post(`events/${event}/replay`, { target });
    return `Queued for ${targets.join(", ")}, under the usual idempotency key.`;
  },
  async replayNewKey({ event, target }) {
    const warning = `${target} will take it for a different event. If it has acted on this one already, it will act again: a second charge, a second email.`;
    if (!(await ask("Replay with a new key?", warning, "Replay with a new key"))) return;
    await post(`events/${event}/replay`, { target, new_key: true });
    return `Queued for ${target}, under a new idempotency key.`;
  },
  async sendAnyway(data) {
    if (await ask(`Send to ${data.target}?`, "It has not had this event, and may not expect one of its kind.", "Send")) return actions.replay(data);
  },
  async discard({ event, target }) {
    if (!(await ask(`Discard the delivery to ${target}?`, "It will not be tried again. You can still replay it until the event expires.", "Discard"))) return;
    await post(`events/${event}/discard`, { target });
    return "Discarded.";
  },
  async replaySelected({ target }) {
    const boxes = selected();
    let failure;
    // Oldest first, so that ordered deliveries keep their order.
    for (const box of boxes.toReversed()) {
      await actions.replay({ event: box.value, target }).then(() => (box.checked = false), (error) => (failure = error));
    }
    syncSelection();
    const left = boxes.filter((box) => box.checked).length;
    if (failure) throw new Error(`${left} of ${plural(boxes.length, "event")} could not be replayed: ${failure.message}`);
    return `Queued ${plural(boxes.length, "event")}, under their usual idempotency keys.`;
  },
  async bulk({ verb }) {
    const path = `${verb.toLowerCase()}s`;
    const selection = JSON.parse(find("#results").dataset.selection);
    toast("Counting…");
    const tally = await post(path, { ...selection, dry_run: true });
    if (!tally.events) return `Among the events that match, there is nothing to ${verb.toLowerCase()}.`;
    toast("");
    const events = plural(tally.events, "event");
    const split = Object.entries(tally.targets).map(([target, count]) => `${count.toLocaleString("en")} to ${target}`);
    const again = selection.status ? "" : "This includes any that are delivered or discarded. ";
    const effect = verb === "Replay" ? `${again}Each keeps its idempotency key.` : "They will not be tried again unless replayed.";
    if (!(await ask(`${verb} ${events}?`, `Deliveries: ${split.join(", ")}. ${effect}`, `${verb} ${events}`))) return;
    await post(path, selection);
    return `${verb} started.`;
  },
  async cancel({ job }) {
    const { state } = await post(`jobs/${job}/cancel`);
    return `The job is ${state}. What it has done stays done.`;
  },
  async pause({ target }) {
    await post(`targets/${target}/pause`);
    return `Paused ${target}. It keeps collecting events.`;
  },
  async resume({ target }) {
    await post(`targets/${target}/resume`);
    return `Resumed ${target}.`;
  },
  async reverify({ source }) {
    const result = await post(`sources/${source}/reverify`);
    return `Checked ${plural(result.checked, "request")}: ${result.admitted} let in, ${result.repeats} already here, ${result.still_refused} still refused.`;
  },
  async showNewer() {
    scrollTo(0, 0);
  },
  async copy(_, button) {
    getSelection().selectAllChildren(button.previousElementSibling);
    // Unlike navigator.clipboard, this works over plain HTTP.
    return document.execCommand("copy") ? "Copied." : "Press Ctrl+C to copy.";
  },
};

const busy = new WeakSet();

async function act(button) {
  if (busy.has(button)) return;
  busy.add(button);
  button.ariaBusy = "true";
  try {
    toast((await actions[button.dataset.do](button.dataset, button)) ?? "");
  } catch (error) {
    toast(error.message, true);
  }
  busy.delete(button);
  button.ariaBusy = null;
  refresh(true);
}

function syncSelection() {
  const count = selected().length;
  find("#replay-selected").disabled = count === 0;
  find("#replay-selected").textContent = count ? `Replay ${count} selected` : "Replay selected";
  const header = find("#select-all");
  if (!header) return;
  header.checked = count === all("[name=event]").length;
  header.indeterminate = count > 0 && !header.checked;
}

// Wiring

addEventListener("click", ({ target, detail, ctrlKey, metaKey }) => {
  // The second click of two may land on a button that has changed meanwhile.
  if (detail > 1) return;
  const button = target.closest("[data-do]");
  if (button) return act(button);
  const link = target.closest(".events tbody tr")?.querySelector("a");
  if (!link || target.closest("a, td:first-child") || String(getSelection())) return;
  open(link.href, ctrlKey || metaKey ? "_blank" : "_self");
});

let typing = false;
addEventListener("pointerdown", () => (typing = false));

addEventListener("change", ({ target }) => {
  if (target.id === "select-all") all("[name=event]").forEach((box) => (box.checked = target.checked));
  if (target.closest(".events")) syncSelection();
  if (target.id === "follow") refresh();
  // Arrow keys change a select on the way to the option that is wanted.
  if (target.matches("select") && !typing) target.form.requestSubmit();
});

addEventListener("keydown", (event) => {
  typing = true;
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input:not([type=checkbox]), select")) return;
  event.preventDefault();
  find("[name=q]").focus();
  find("[name=q]").select();
});

// Empty filters stay out of the URL.
find("#search").addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

document.addEventListener("visibilitychange", () => refresh());
timer = setTimeout(refresh, 2000);

// Keeps a student's page up to date as answers arrive. The page works without this.

const live = document.getElementById("live");
const QUICK_MS = 1000;
const SLOW_MS = 10_000;
const QUICK_FOR_MS = 60_000; // after the page is opened, comes back into view or changes

let lastStirred = Date.now();
let timer;
let checking = false;

async function check() {
  if (checking || document.hidden) return;
  checking = true;
  clearTimeout(timer);
  try {
    const reply = await fetchSoon(live.dataset.versionUrl);
    if (reply.status === 403) {
      document.getElementById("expired").hidden = false;
      return; // with `checking` still set, so this is the last time
    }
    if (reply.ok && (await reply.json()).version !== live.dataset.version) await refresh();
  } catch {
    // A phone goes offline at times. The next turn tries again.
  }
  checking = false;
  timer = setTimeout(check, Date.now() - lastStirred < QUICK_FOR_MS ? QUICK_MS : SLOW_MS);
}

function fetchSoon(url) {
  return fetch(url, { signal: AbortSignal.timeout?.(SLOW_MS) });
}

async function refresh() {
  const reply = await fetchSoon(live.dataset.pageUrl);
  if (!reply.ok) return;
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").getElementById("live");
  if (!fresh) return location.reload(); // they are no longer a student
  const before = statuses();
  const focused = document.activeElement;
  const drafts = [...live.querySelectorAll("textarea")].filter((box) => box.value);
  patch(live, fresh);
  // A plan can end while the student is writing about it. They can still send that.
  for (const box of drafts) if (!box.isConnected) live.before(box.form);
  if (focused.isConnected && focused !== document.activeElement) focused.focus();
  const news = statuses().filter((status) => !before.includes(status));
  if (news.length) document.getElementById("announcer").textContent = news.join(". ");
  lastStirred = Date.now();
}

function statuses() {
  return [...live.querySelectorAll("[data-announce]")].map((each) => each.textContent.replace(/\s+/g, " ").trim());
}

// Makes `shown` look like `fresh`, in place, so that typed text, the focus and open sections all stay.
function patch(shown, fresh) {
  if (shown.isEqualNode(fresh) || shown.nodeName === "TEXTAREA") return;
  if (shown.nodeType !== Node.ELEMENT_NODE) {
    shown.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open") continue;
    if (fresh.hasAttribute(name)) shown.setAttribute(name, fresh.getAttribute(name));
    else shown.removeAttribute(name);
  }
  const unmatched = [...shown.childNodes];
  for (const child of [...fresh.childNodes]) {
    const place = unmatched.findIndex((each) => each.nodeName === child.nodeName && each.id === child.id);
    if (place === 0 || (place > 0 && child.id)) {
      for (const gone of unmatched.splice(0, place)) gone.remove();
      patch(unmatched.shift(), child);
    } else {
      shown.insertBefore(child, unmatched[0] ?? null);
    }
  }
  for (const gone of unmatched) gone.remove();
}

function stir() {
  lastStirred = Date.now();
  check();
}

document.addEventListener("visibilitychange", stir);
for (const event of ["focus", "pageshow", "online"]) addEventListener(event, stir);

// The server draws every page. This keeps the open one current, and sends its forms with the admin token.
const POLL = 1500;
const main = document.querySelector('main');
let [shown, asked, toastTimer] = [undefined, 0, undefined];

keepToken();
document.addEventListener('submit', (event) => {
  event.preventDefault();
  if (event.target.dataset.send) void send(event.target);
});
document.addEventListener('input', ({ target: { form } }) => {
  if (form?.matches('[data-filter]')) {
    history.replaceState(null, '', `?${new URLSearchParams(new FormData(form))}`);
    void refresh();
  }
  if (form?.elements.kind) showFieldsOfKind(form);
});
if ('live' in main.dataset) void poll();

/** Takes the token out of the address, so that it is not shown, bookmarked or copied with a link. */
function keepToken() {
  const url = new URL(location.href);
  if (!url.searchParams.has('token')) return;
  localStorage.setItem('token', url.searchParams.get('token'));
  url.searchParams.delete('token');
  history.replaceState(null, '', url);
}

async function poll() {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, POLL));
    if (!document.hidden) await refresh();
  }
}

async function refresh() {
  const mine = ++asked;
  const offline = document.querySelector('#offline');
  try {
    const response = await fetch(location.href, { headers: shown ? { 'If-None-Match': shown } : {} });
    const text = await response.text();
    if (mine !== asked) return;
    if (response.status !== 304) {
      const next = new DOMParser().parseFromString(text, 'text/html').querySelector('main');
      if (!next) throw new Error(text);
      morphChildren(main, next);
      shown = response.headers.get('ETag');
    }
    offline.hidden = true;
  } catch (error) {
    const message = `This page is out of date. ${reasonOf(error)}`;
    if (offline.textContent !== message) offline.textContent = message;
    offline.hidden = false;
  }
}

/** Changes only what differs, so that focus, typing, scrolling and selections outlive an update. */
function morphChildren(parent, wanted) {
  const old = [...parent.childNodes];
  const spare = new Map();
  for (const node of old) spare.set(keyOf(node), [...(spare.get(keyOf(node)) ?? []), node]);
  const children = [...wanted.childNodes].map((next) => {
    const node = spare.get(keyOf(next))?.shift();
    if (node) morph(node, next);
    return node ?? next;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  for (const [index, node] of children.entries()) {
    if (parent.childNodes[index] !== node) parent.insertBefore(node, parent.childNodes[index] ?? null);
  }
}

function morph(node, next) {
  if (node.isEqualNode(next) || node.matches?.('output, [aria-busy]')) return;
  if (node.nodeType !== Node.ELEMENT_NODE) return void (node.nodeValue = next.nodeValue);
  for (const name of new Set([...node.getAttributeNames(), ...next.getAttributeNames()])) {
    if (name === 'open') continue;
    if (next.hasAttribute(name)) node.setAttribute(name, next.getAttribute(name));
    else node.removeAttribute(name);
  }
  morphChildren(node, next);
}

/** Blank text between elements has no identity worth keeping, but must not be mistaken for other text. */
function keyOf(node) {
  return `${node.nodeName} ${node.dataset?.key ?? node.id ?? node.nodeValue.trim() === ''}`;
}

async function send(form) {
  const { send: route, body, confirm: question, next } = form.dataset;
  if (form.ariaBusy || (question && !confirm(question))) return;
  const [method, url] = route.split(' ');
  const output = form.querySelector('output') ?? form.closest('tr')?.querySelector('output');
  const say = (text, tone) =>
    output?.isConnected ? Object.assign(output, { value: text, className: tone }) : toast(text, tone);
  form.ariaBusy = 'true';
  if (output) say('Working…', 'plain');
  try {
    const response = await fetch(url, {
      method,
      headers: { Authorization: `Bearer ${localStorage.getItem('token')}`, 'Content-Type': 'application/json' },
      body: JSON.stringify({ ...JSON.parse(body ?? '{}'), ...editedFields(form) }),
    });
    const answer = await response.json();
    if (!response.ok) throw new Error(answer.error);
    if (next) return location.assign(next);
    form.ariaBusy = null;
    await refresh();
    form.reset();
    say(answer.message, answer.ok === false ? 'bad' : 'good');
    if (!form.isConnected) main.focus({ preventScroll: true });
  } catch (error) {
    say(reasonOf(error), 'bad');
  } finally {
    form.ariaBusy = null;
  }
}

/** Only what was edited is sent, so that a form never writes back a stale or a masked value. */
function editedFields(form) {
  const data = new FormData(form);
  const edited = [...form.querySelectorAll('input, select')].filter((field) =>
    field.options ? !field.selectedOptions[0].defaultSelected : field.value !== field.defaultValue,
  );
  return Object.fromEntries(
    edited
      .filter((field) => !field.closest('[hidden]'))
      .map(({ name, value, dataset }) => [name, 'list' in dataset ? data.getAll(name).filter(Boolean) : value]),
  );
}

function showFieldsOfKind(form) {
  for (const field of form.querySelectorAll('[data-kinds]')) {
    field.hidden = !field.dataset.kinds.split(' ').includes(form.elements.kind.value);
  }
}

function toast(text, tone) {
  const box = Object.assign(document.querySelector('#toast'), { textContent: text, className: tone });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.textContent = ''), tone === 'bad' ? 15_000 : 5000);
}

function reasonOf(error) {
  return error instanceof TypeError ? 'The server does not answer.' : error.message;
}

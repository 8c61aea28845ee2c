// The server draws every page. This keeps the open one current, and sends its forms with the admin token.
import { editedFields, update } from './morph.js';

const POLL = 1500;
/** An address has a limit. */
const MOST_SEEN = 50;
const main = document.querySelector('main');
const seen = new Map();
let signedOut = false;
let asked = 0;
let shown, heldBack, newest, toastTimer;

keepToken();
noteCommitsShown();
document.addEventListener('submit', (event) => {
  event.preventDefault();
  if (event.target.dataset.send) void send(event.target, event.submitter);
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

/** Ends once the page is current, also when a later refresh overtakes this one. */
function refresh() {
  return (newest = load(++asked));
}

async function load(mine) {
  const offline = document.querySelector('#offline');
  try {
    const response = await fetch(liveAddress(), { headers: shown ? { 'If-None-Match': shown } : {} });
    const text = await response.text();
    if (mine !== asked) return newest;
    if (response.status === 401) return askToSignIn();
    const page = response.status === 304 ? heldBack : text;
    if (page !== undefined) {
      const next = new DOMParser().parseFromString(page, 'text/html').querySelector('main');
      if (!next) throw new Error(page);
      heldBack = update(main, next) ? page : undefined;
      shown = response.headers.get('ETag');
      noteCommitsShown();
    }
    offline.hidden = !signedOut;
  } catch (error) {
    signedOut = false;
    const message = `This page is out of date. ${reasonOf(error)}`;
    if (offline.textContent !== message) offline.textContent = message;
    offline.hidden = false;
  }
}

/** An empty token gets the form, also when the cookie still reads. */
function askToSignIn() {
  if (signedOut) return;
  signedOut = true;
  const url = new URL(location.href);
  url.searchParams.set('token', '');
  const offline = document.querySelector('#offline');
  const link = Object.assign(document.createElement('a'), { href: url, textContent: 'Sign in' });
  offline.replaceChildren('This page is signed out. ', link);
  offline.hidden = false;
}

/** The server keeps to the commit that this page first showed of each change, and says when one has moved. */
function noteCommitsShown() {
  for (const { dataset, value } of main.querySelectorAll('[data-seen]')) {
    if (!seen.has(dataset.seen)) seen.set(dataset.seen, value);
  }
}

function liveAddress() {
  const url = new URL(location.href);
  for (const [task, sha] of [...seen].slice(-MOST_SEEN)) url.searchParams.append('seen', `${sha}:${task}`);
  return url;
}

async function send(form, button) {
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
      body: JSON.stringify({
        ...JSON.parse(body ?? '{}'),
        ...JSON.parse(button?.dataset.body ?? '{}'),
        ...valuesOf(form),
      }),
    });
    const answer = await response.json();
    if (response.status === 401) askToSignIn();
    if (!response.ok) throw new Error(answer.error);
    if (next) return location.assign(next);
    form.ariaBusy = null;
    form.reset();
    await refresh();
    say([answer.message, answer.folder].filter(Boolean).join('\n'), answer.ok === false ? 'bad' : 'good');
    if (!form.isConnected || form.closest('[data-gone]')) main.focus({ preventScroll: true });
  } catch (error) {
    say(reasonOf(error), 'bad');
  } finally {
    form.ariaBusy = null;
  }
}

/** Only what was edited is sent, so that a form never writes back a stale or a masked value. */
function valuesOf(form) {
  const data = new FormData(form);
  return Object.fromEntries(
    editedFields(form)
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
  toastTimer = setTimeout(() => (box.textContent = ''), tone === 'bad' || text.length > 100 ? 15_000 : 5000);
}

function reasonOf(error) {
  return error instanceof TypeError ? 'The server does not answer.' : error.message;
}

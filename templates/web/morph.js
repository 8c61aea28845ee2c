// Brings a page up to date by changing only what differs, and never against the hand of whoever is using it.

/** How long a button that has appeared or moved takes no click: that click was meant for what was there before. */
const SETTLING = 900;
let behind = false;

/** Returns true if something was held back, so that the same update is worth applying again later. */
export function update(main, wanted) {
  const before = placesOfButtons(main);
  behind = false;
  morphChildren(main, wanted);
  for (const [button, place] of placesOfButtons(main)) {
    if (before.get(button) !== place) button.animate({ pointerEvents: ['none', 'none'] }, SETTLING);
  }
  return behind;
}

export function editedFields(node) {
  return [...node.querySelectorAll('input, textarea, select')].filter((field) =>
    field.options
      ? field.selectedIndex !==
        Math.max(
          0,
          [...field.options].findIndex((option) => option.defaultSelected),
        )
      : // An input drops the line ends of the value that it is given, which is no edit.
        field.value !== (field.rows ? field.defaultValue : field.defaultValue.replace(/[\r\n]/g, '')),
  );
}

function placesOfButtons(main) {
  return new Map(
    [...main.querySelectorAll('button')].map((button) => {
      const { x, y } = button.getBoundingClientRect();
      return [button, `${Math.round(x)} ${Math.round(y)} ${button.disabled}`];
    }),
  );
}

/** While the pointer is in a `data-steady` list, all that is in it keeps its place, and what is new goes last. */
function morphChildren(parent, wanted) {
  const old = [...parent.childNodes];
  const steady = parent.matches('[data-steady]:hover');
  const heights = new Map(steady ? [...parent.children].map((row) => [row, row.getBoundingClientRect().height]) : []);
  const spare = new Map();
  for (const node of old) spare.set(keyOf(node), [...(spare.get(keyOf(node)) ?? []), node]);
  let children = [...wanted.childNodes].map((next) => {
    const node = spare.get(keyOf(next))?.shift();
    if (node) morph(node, next);
    return node ?? next;
  });
  for (const node of [...spare.values()].flat()) {
    if (node instanceof Element && (steady || editedFields(node).length > 0))
      children.splice(old.indexOf(node), 0, retire(node));
    else node.remove();
  }
  if (steady) {
    children = [...new Set([...parent.childNodes, ...children])];
    for (const [row, height] of heights) row.style.minHeight = `${height}px`;
    behind = true;
  }
  for (const [index, node] of children.entries()) {
    // Moving a node would take the focus from it, so those in its way move instead.
    if (node.contains(document.activeElement))
      while (parent.childNodes[index] !== node) parent.append(parent.childNodes[index]);
    if (parent.childNodes[index] !== node) parent.insertBefore(node, parent.childNodes[index] ?? null);
  }
}

function morph(node, next) {
  if (node.isEqualNode(next) || node.matches?.('output')) return;
  if (node.ariaBusy) return void (behind = true);
  if (node.nodeType !== Node.ELEMENT_NODE) return void (node.nodeValue = next.nodeValue);
  // What is typed or chosen belongs with the rest of its form as that was shown.
  const isForm = node instanceof HTMLFormElement;
  if (isForm && editedFields(node).length > 0) return revive(node, next);
  for (const name of new Set([...node.getAttributeNames(), ...next.getAttributeNames()])) {
    if (name === 'open') continue;
    if (next.hasAttribute(name)) node.setAttribute(name, next.getAttribute(name));
    else node.removeAttribute(name);
  }
  morphChildren(node, next);
  if (isForm) node.reset();
}

/** What the page no longer has stays for now, and does nothing. */
function retire(node) {
  node.dataset.gone = '';
  for (const button of node.querySelectorAll('button')) button.disabled = true;
  behind = true;
  return node;
}

/** Its question is asked only when it is sent, so that must be true by then. */
function revive(form, { dataset }) {
  if (dataset.confirm) form.dataset.confirm = dataset.confirm;
  delete form.dataset.gone;
  for (const button of form.querySelectorAll('button')) button.disabled = false;
  behind = true;
}

/** Blank text between elements has no identity worth keeping, but must not be mistaken for other text. */
function keyOf(node) {
  return `${node.nodeName} ${node.dataset?.key ?? node.id ?? node.nodeValue.trim() === ''}`;
}

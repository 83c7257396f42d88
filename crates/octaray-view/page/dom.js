// The page's elements, with their types.

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new TypeError(`#${id} is no ${type.name}`);
  return found;
}

export const box = (/** @type {string} */ id) => element(id, HTMLElement);
export const input = (/** @type {string} */ id) => element(id, HTMLInputElement);
export const select = (/** @type {string} */ id) => element(id, HTMLSelectElement);

/** Where the picture is. It is kept, as asking for it would lay the page out at every move. */
export let stage = box("stage").getBoundingClientRect();

/** @param {() => void} listener */
export function onResize(listener) {
  const measure = () => {
    stage = box("stage").getBoundingClientRect();
    listener();
  };
  new ResizeObserver(measure).observe(box("stage"));
  // Zooming can change the screen's pixels alone.
  addEventListener("resize", measure);
}

/** @param {boolean} isOpen */
export function openPanel(isOpen) {
  element("panel", HTMLDetailsElement).open = isOpen;
  stage = box("stage").getBoundingClientRect();
}

/**
 * Whatever a file has named, it shows as text.
 * @param {string} id
 * @param {string} text
 */
export function write(id, text) {
  if (box(id).textContent !== text) box(id).textContent = text;
}

/**
 * Shows a message until the view changes. An empty one takes it away.
 * @param {unknown} message
 */
export function notify(message) {
  const text = message instanceof Error ? message.message : String(message);
  write("notice", text.charAt(0).toUpperCase() + text.slice(1));
  box("notice").hidden = !text;
}

/**
 * Calls `change` with each valid number that is typed into a field.
 * @param {HTMLInputElement} field
 * @param {(value: number) => void} change
 */
export function onNumber(field, change) {
  field.addEventListener("input", () => field.checkValidity() && change(field.valueAsNumber));
  field.addEventListener("change", () => field.reportValidity());
}

/**
 * Leaves a field alone while the user is typing in it.
 * @param {HTMLInputElement} field
 * @param {number} value
 */
export function showNumber(field, value) {
  if (document.activeElement !== field && field.valueAsNumber !== value) field.value = String(value);
}

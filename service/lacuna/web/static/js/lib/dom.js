// Building elements. Strings only ever become text or attribute values, never markup.

/** An element. `class: "a b"` and other attributes are set as given; `onclick` and the like add listeners. */
export function h(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Replace an element's children. Arrays are flattened; null, undefined and false are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isGiven));
  return element;
}

export const $ = (selector, within = document) => within.querySelector(selector);

/** A path with those parameters that have a value. An array repeats its name. */
export function url(path, parameters = {}) {
  const pairs = Object.entries(parameters).flatMap(([name, values]) =>
    [values].flat().filter((value) => isGiven(value) && value !== "").map((value) => [name, value]),
  );
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}

/** The parameters in this page's address. */
export const parameters = () => Object.fromEntries(new URLSearchParams(location.search));

/** Keep a page's state in its address, so that it can be reloaded and shared. */
export function remember(changes) {
  history.replaceState(null, "", url(location.pathname, { ...parameters(), ...changes }));
}

export function debounce(work, milliseconds = 150) {
  let timer;
  return (...values) => {
    clearTimeout(timer);
    timer = setTimeout(work, milliseconds, ...values);
  };
}

const isGiven = (value) => value !== null && value !== undefined && value !== false;

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (!isGiven(value)) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

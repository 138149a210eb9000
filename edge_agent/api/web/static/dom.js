// Making elements. Strings only ever become text, never markup.

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function build(element, classes, children) {
  const [first] = children;
  const attributes = first?.constructor === Object ? children.shift() : {};
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

/** `h("a.row", { href }, "text", child)`. Attributes are optional, and empty children left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag || "div"), classes, children);
}

export function svg(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, children);
}

export const fill = (element, ...children) => element.replaceChildren(...present(children));

/** A video that is only removed keeps its connection, of which a browser allows itself six. */
export function stopVideos(element) {
  for (const video of element.querySelectorAll("video")) {
    video.removeAttribute("src");
    video.load();
  }
}

/** Returns a function that redraws only for a new value, and so keeps the focus. */
export function redrawing(element, draw) {
  let shown;
  return (value) => {
    if (shown !== (shown = JSON.stringify(value))) fill(element, draw(value));
  };
}

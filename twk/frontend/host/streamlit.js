// The Streamlit component. It mounts one ES module, and Streamlit calls it again whenever the data or the theme changes.
// pages/components/chart.py defines BUNDLE_PATH before this text.

/* global BUNDLE_PATH, twkFrontend */

// Streamlit resolves its own assets against the URL that the page was loaded from, so this works under any sub-path.
// The current location does not: navigation to the default page drops the trailing slash.
globalThis.twkBaseUrl ??= new URL("./", performance.getEntriesByType("navigation")[0].name).href;

globalThis.twkBundleLoaded ??= new Promise((onload, onerror) => {
  const src = new URL(BUNDLE_PATH, globalThis.twkBaseUrl).href;
  document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
});

/**
 * @typedef {object} Mount
 * @property {any} component Streamlit's latest arguments.
 * @property {Record<string, any>} state The module's own state.
 * @property {any} [module]
 * @property {any} [plot]
 * @typedef {HTMLElement & {mount: Mount, updated?: Promise<void>}} Root
 */

/**
 * @param {Mount} mount
 * @param {any} point
 */
function sendClick({ component }, { x, y, curveNumber: curve, pointNumber: index, customdata }) {
  if (component.data.isClickable) component.setTriggerValue("click", { x, y, curve, index, customdata });
}

/** @param {Root} root */
async function renderModule(root) {
  const { mount } = root;
  await globalThis.twkBundleLoaded;
  const { module: path, json, figure } = mount.component.data;
  mount.module = path ? await twkFrontend.importModule(path) : {};
  if (!root.isConnected) return;
  if (figure) {
    const { drawFigureIn } = await twkFrontend.importModule("map/figure.js");
    const isFirstDraw = !mount.plot;
    mount.plot = await drawFigureIn(root, mount.plot, JSON.parse(figure));
    if (isFirstDraw) mount.plot.on("plotly_click", (/** @type {any} */ event) => sendClick(mount, event.points[0]));
  }
  const send = (/** @type {unknown} */ value) => mount.component.setTriggerValue("message", value);
  await mount.module.render?.({ root, plot: mount.plot ?? null, data: JSON.parse(json), send, state: mount.state });
}

/** @param {Root} root */
async function disposeModule(root) {
  const { module, state } = root.mount;
  if (!module) return;
  module.dispose?.({ root, state });
  const { purgeFigure } = await twkFrontend.importModule("map/figure.js");
  root.querySelectorAll(".js-plotly-plot").forEach((plot) => purgeFigure(plot));
}

/**
 * Keep `--twk-top` equal to the element's offset from the top of the page, so that a height can fill the viewport.
 * @param {HTMLElement} element
 */
function trackTopOffset(element) {
  const page = element.closest("[data-testid=stMainBlockContainer]");
  if (!page) return;
  const measureOffset = () => {
    if (!element.isConnected) return observer.disconnect();
    const offset = element.getBoundingClientRect().top - page.getBoundingClientRect().top;
    element.style.setProperty("--twk-top", `${Math.round(offset)}px`);
  };
  const observer = new ResizeObserver(() => requestAnimationFrame(measureOffset));
  observer.observe(page);
  measureOffset();
}

/** @param {any} component */
export default function updateComponent(component) {
  const { parentElement, data } = component;
  if (!parentElement.root) {
    parentElement.root = parentElement.appendChild(document.createElement("div"));
    parentElement.root.mount = { state: {} };
    if (data.height.includes("--twk-top")) trackTopOffset(parentElement);
  }
  /** @type {Root} */
  const root = parentElement.root;
  root.classList.add("twk-chart");
  root.style.cssText = `display: flex; flex-direction: column; color: var(--st-text-color); height: ${data.height}`;
  root.mount.component = component;
  // Updates run one at a time, and a failed one does not block the next.
  root.updated = Promise.resolve(root.updated)
    .then(() => renderModule(root))
    .catch(reportError);
  return () => disposeModule(root);
}

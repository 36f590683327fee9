// A page with a choice of datasets and a tab for each view. The static site and the notebook both use it.

/** @import { Catalog, Route, View, ViewState } from "./types.js" */
import { createElement } from "../map/dom.js";
import { RowMap } from "../map/row_map.js";
import { Player } from "../player/index.js";
import { Tuner } from "../tuning/index.js";
import { formatFragment, formatViewKey, parseFragment } from "./address.js";

/** Browsers refuse a flood of address changes, such as scrubbing through the steps would make. */
const ADDRESS_DELAY_MS = 150;
const SPIN_ACTION = { label: "Spin again", help: "Show a run whose first centres were drawn by chance" };
const RESET_ACTION = { label: "Usual start", help: "Show the algorithm's own start again" };

/**
 * Return a view that is inline, or else load its script.
 * @param {string} key
 * @returns {Promise<View>}
 */
async function loadView(key) {
  const views = (/** @type {any} */ (globalThis).twkViews ??= {});
  if (!(key in views)) {
    await new Promise((onload, reject) => {
      const onerror = () => reject(new Error(`data/${key}.js could not be loaded.`));
      document.head.append(Object.assign(document.createElement("script"), { src: `data/${key}.js`, onload, onerror }));
    });
  }
  return views[key];
}

/** Follow the notebook that embeds this page if it can be read, and otherwise the system. */
function isDarkHost() {
  const host = window.frameElement;
  if (!host) return matchMedia("(prefers-color-scheme: dark)").matches;
  return Number(getComputedStyle(host).color.match(/\d+/g)?.[1]) > 128;
}

export class Viewer {
  /** @type {Player | Tuner | RowMap | null} */
  component = null;
  /** Resolves after the latest navigation. */
  updated = Promise.resolve();

  #catalog;
  /** @type {Route} */
  #route;
  #addressTimer = 0;

  /**
   * @param {HTMLElement} root
   * @param {Catalog} catalog
   */
  constructor(root, catalog) {
    this.#catalog = catalog;
    this.root = root;
    this.tabs = createElement("nav", "");
    this.summary = createElement("span", "twk-viewer-aside");
    this.main = createElement("main", "twk-chart");
    this.picker = Object.assign(document.createElement("select"), { ariaLabel: "Data" });
    this.picker.append(...catalog.datasets.map(({ name, title }) => new Option(title, name)));
    this.picker.onchange = () => {
      this.picker.blur(); // The arrow keys step through the run.
      this.#navigate({ ...this.#route, dataset: this.picker.value, spin: 0 });
    };
    const header = createElement("header", "", this.tabs, this.summary);
    if (catalog.datasets.length > 1) header.prepend(this.picker);
    if (catalog.title) header.prepend(createElement("h1", "", catalog.title));
    root.append(header, this.main, createElement("p", "twk-viewer-aside", catalog.notice ?? ""));

    const readAddress = () => parseFragment(catalog.usesAddress ? location.hash : "", catalog.datasets);
    const { route, state } = readAddress();
    this.#route = route;
    this.#navigate(route, state);
    addEventListener("hashchange", () => this.#navigate(readAddress().route, readAddress().state));
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
      this.#navigate(this.#route, this.#getViewState());
    });
  }

  /**
   * @param {Route} route
   * @param {ViewState} [state]
   */
  #navigate(route, state = {}) {
    clearTimeout(this.#addressTimer);
    this.updated = this.updated
      .then(() => this.#showRoute(route, state))
      .catch((error) => {
        this.#disposeComponent();
        this.main.replaceChildren(createElement("p", "", String(error.message)));
        reportError(error);
      });
  }

  /**
   * @param {Route} route
   * @param {ViewState} state
   */
  async #showRoute(route, state) {
    const { datasets, usesAddress } = this.#catalog;
    const dataset = datasets.find(({ name }) => name === route.dataset) ?? datasets[0];
    const isSameView = route.dataset === this.#route.dataset && route.view === this.#route.view;
    this.#route = route;
    this.root.classList.toggle("twk-dark", isDarkHost());
    this.picker.value = dataset.name;
    this.summary.textContent = dataset.summary;
    if (!isSameView || !this.component) {
      this.tabs.replaceChildren(...dataset.views.map((view) => this.#createTab(view)));
      this.#disposeComponent();
      this.main.replaceChildren(createElement("p", "twk-viewer-aside", "Loading…"));
    }

    const { kind, data } = await loadView(formatViewKey(route));
    const component = (this.component ??= this.#createComponent(kind));
    const hasSpins = route.view === "steps" && dataset.spinCount > 0;
    const actions = hasSpins ? { spin: SPIN_ACTION, ...(route.spin ? { reset: RESET_ACTION } : {}) } : {};
    const playerOptions = { actions, keyScope: usesAddress ? "page" : "arrows", responseCount: route.spin };
    await component.load(kind === "player" ? { ...data, ...playerOptions } : data);
    if (!(component instanceof RowMap)) await component.setViewState(state);
    this.#scheduleAddress();
  }

  /** @param {{name: string, title: string}} view */
  #createTab({ name, title }) {
    const tab = createElement("button", "", title);
    tab.ariaPressed = String(name === this.#route.view);
    tab.onclick = () => this.#navigate({ ...this.#route, view: name, spin: 0 });
    return tab;
  }

  /** @param {View["kind"]} kind */
  #createComponent(kind) {
    this.main.replaceChildren();
    if (kind === "map") {
      const map = new RowMap(this.main, { selectable: true });
      map.addEventListener("select", () => this.#reportSelection(map.selection.polygon));
      return map;
    }
    const send = (/** @type {any} */ { action }) => this.#changeStart(action);
    const component = kind === "player" ? new Player(this.main, { send }) : new Tuner(this.main);
    component.addEventListener("change", () => this.#scheduleAddress());
    return component;
  }

  #disposeComponent() {
    this.component?.dispose();
    this.component = null;
  }

  /** @param {"spin" | "reset"} action */
  #changeStart(action) {
    const spinCount = this.#catalog.datasets.find(({ name }) => name === this.#route.dataset)?.spinCount ?? 1;
    this.#navigate({ ...this.#route, spin: action === "spin" ? (this.#route.spin % spinCount) + 1 : 0 });
  }

  /** @param {{x: number[], y: number[]} | null} polygon */
  #reportSelection(polygon) {
    if (this.#catalog.channel) parent.postMessage({ twkChannel: this.#catalog.channel, polygon }, "*");
  }

  /** @returns {ViewState} */
  #getViewState() {
    return this.component && !(this.component instanceof RowMap) ? this.component.getViewState() : {};
  }

  #scheduleAddress() {
    if (!this.#catalog.usesAddress) return;
    clearTimeout(this.#addressTimer);
    this.#addressTimer = window.setTimeout(async () => {
      await this.updated;
      history.replaceState(null, "", formatFragment(this.#route, this.#getViewState()));
    }, ADDRESS_DELAY_MS);
  }
}

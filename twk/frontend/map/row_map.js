// The map: plotly's axes and interactions above a canvas, which holds the rows and the host's layers.

/** @import { Transport } from "./remote_source.js" */
/** @import { Layer, MapData, Rotation, RowSource, RowStyle, Surface, Theme, Viewport } from "./types.js" */
import { applyViewport, buildAxesFigure, drawBox, drawLoadings, readViewport, updateAxisLabels } from "./axes.js";
import { Camera, DEFAULT_ROTATION } from "./camera.js";
import { createElement } from "./dom.js";
import { createEmbeddedSource } from "./embedded_source.js";
import { drawFigure, purgeFigure } from "./figure.js";
import { Footer } from "./footer.js";
import { listenForGestures } from "./gestures.js";
import { KEYBOARD_HELP, listenForKeys } from "./keyboard.js";
import { createLatestTaskRunner } from "./latest_task.js";
import { drawCenters } from "./marks.js";
import { getAxisGeometry, getDrawnSize } from "./plotly_adapter.js";
import { createHttpTransport, createRemoteSource } from "./remote_source.js";
import { RowController } from "./row_controller.js";
import { RowLayer } from "./row_layer.js";
import { svgUnderlays } from "./save_image.js";
import { Selection } from "./selection.js";
import { CanvasSurface, SvgSurface } from "./surface.js";
import { readTheme } from "./theme.js";
import { Toolbar } from "./toolbar.js";
import { Tooltip } from "./tooltip.js";

/** Dispatches the events "hover", "click", "viewport", "select", "pin" and "detail". */
export class RowMap extends EventTarget {
  // These four are set by the first `load`.
  data = /** @type {MapData} */ (/** @type {unknown} */ (null));
  source = /** @type {RowSource} */ (/** @type {unknown} */ (null));
  theme = /** @type {Theme} */ (/** @type {unknown} */ (null));
  camera = /** @type {Camera} */ (/** @type {unknown} */ (null));
  /** False while `load` replaces the axes. */
  isReady = false;

  /** @type {Layer[]} */
  #layers = [];
  /** @type {RowStyle} */
  #rowStyle = { color: "cluster", opacity: 1, isVisible: true, isInteractive: true, showCenters: true };
  /** @type {Rotation} */
  #rotation = DEFAULT_ROTATION;
  /** @type {Viewport | null} The viewport that `setViewport` has yet to apply. */
  #pendingViewport = null;
  /** @type {number[] | null} */
  #pointer = null;
  #showLoadings = false;
  #hostNote = "";
  #errorMessage = "";
  #options;
  #runRelayout = createLatestTaskRunner(reportError);

  /**
   * @param {HTMLElement} parent
   * @param {{toolbar?: boolean, selectable?: boolean, request?: Transport}} [options]
   */
  constructor(parent, { toolbar = true, selectable = false, request } = {}) {
    super();
    this.#options = { selectable, request };
    this.canvas = createElement("canvas", "");
    /** @type {any} */
    this.plot = createElement("div", "twk-rowmap-plot");
    const help = `${KEYBOARD_HELP}${selectable ? ", S selects the rows in view" : ""}.`;
    this.stage = createElement("div", "twk-rowmap-stage", this.canvas, this.plot);
    this.stage.append(createElement("div", "twk-rowmap-help", help));
    Object.assign(this.stage, { tabIndex: 0, role: "application", ariaLabel: `Map of the rows. ${help}` });
    this.footer = new Footer();
    this.tooltip = new Tooltip(this.stage);
    this.rows = new RowController(this);
    this.selection = new Selection(this);
    this.rowLayer = new RowLayer(this.#handleDetail, (error) => this.showError(error));
    this.toolbar = toolbar ? this.#createToolbar() : null;
    const { legend, caption } = this.footer;
    this.root = createElement("div", "twk-rowmap", this.toolbar?.element, this.stage, legend, caption);
    parent.append(this.root);
    svgUnderlays.set(this.plot, () => this.#renderSvg());
    listenForGestures(this);
    listenForKeys(this);
  }

  #createToolbar() {
    return new Toolbar({
      onColor: (color) => this.setRowStyle({ color }),
      onLoadings: (isShown) => {
        this.#showLoadings = isShown;
        this.paint();
      },
      onSearch: (text) => this.rows.searchRows(text),
      onPin: (row) => this.rows.pinRow(row),
    });
  }

  /**
   * Show `data`, and resolve once its rows are drawn. The viewport persists while `data.viewKey` is unchanged.
   * @param {MapData} data
   */
  async load(data) {
    const previous = this.data;
    const theme = readTheme(this.root);
    const hasSameView = data.viewKey === previous?.viewKey;
    const isNewData = data.key !== previous?.key || data.url !== previous.url;
    const needsAxes = !hasSameView || JSON.stringify(theme) !== JSON.stringify(this.theme);
    const viewport = hasSameView && this.isReady ? this.getViewport() : null;
    if (isNewData) this.source = await this.#createSource(data);
    this.data = data;
    this.theme = theme;
    this.root.style.setProperty("--twk-paper", theme.paper);
    this.root.style.setProperty("--twk-accent", theme.accent);
    this.root.style.colorScheme = theme.isDark ? "dark" : "light";
    if (isNewData) this.#resetColorOptions();
    if (!hasSameView) this.selection.reset();
    if (needsAxes) await this.#drawAxes(viewport);
    if (!previous) this.#listenToPlot();
    if (isNewData) this.rows.refreshPin(hasSameView);
    await this.#refresh();
  }

  /** @param {MapData} data */
  #createSource({ url, embedded }) {
    if (url === null) return createEmbeddedSource(embedded);
    return createRemoteSource(this.#options.request ?? createHttpTransport(url));
  }

  #resetColorOptions() {
    const { color } = this.#rowStyle;
    const isAvailable = color === "none" || this.data.colorOptions.some(([key]) => key === color);
    if (!isAvailable) this.#rowStyle.color = "cluster";
    this.toolbar?.setOptions(this.data, this.#rowStyle.color);
  }

  /** @param {Viewport | null} viewport */
  async #drawAxes(viewport) {
    const { selectable } = this.#options;
    const is3d = this.data.axes.length === 3;
    const zoomTools = ["zoomIn2d", "zoomOut2d"];
    const dragTools = ["zoom2d", "pan2d", ...(selectable ? ["select2d", "lasso2d"] : [])];
    const tools = is3d ? [...zoomTools, "resetScale2d"] : [...dragTools, ...zoomTools, "autoScale2d", "resetScale2d"];
    // On a touch screen, a drag scrolls the page until the user selects a tool.
    const dragmode = !matchMedia("(pointer: coarse)").matches && (selectable ? "lasso" : "zoom");
    this.isReady = false;
    this.root.classList.toggle("twk-rowmap-3d", is3d);
    await drawFigure(this.plot, buildAxesFigure(this.data, dragmode), { tools });
    if (viewport) await applyViewport(this.plot, this.data, viewport);
    this.isReady = this.#updateCamera();
  }

  #listenToPlot() {
    this.plot.on("plotly_relayouting", () => this.#handleRelayout(false));
    this.plot.on("plotly_relayout", () => this.#handleRelayout(true));
    this.plot.on("plotly_afterplot", () => this.#handleRelayout(true));
    if (this.#options.selectable) this.selection.listenToPlot();
  }

  #updateCamera() {
    const geometry = getAxisGeometry(this.plot);
    if (geometry) this.camera = new Camera(geometry, this.data.frame, this.#rotation);
    return geometry !== null;
  }

  /** @param {boolean} isFinal False during a drag. */
  #handleRelayout(isFinal) {
    if (!this.isReady) return;
    const previousKey = this.camera.key;
    this.#updateCamera();
    if (isFinal) this.#requestDetail();
    if (this.camera.key !== previousKey) {
      this.paint();
      this.dispatchEvent(new CustomEvent("viewport", { detail: this.getViewport() }));
    }
    // Deferred, because plotly does not support a relayout inside another.
    if (isFinal) setTimeout(() => this.#updateAxisLabels());
  }

  async #updateAxisLabels() {
    const geometry = this.isReady && getAxisGeometry(this.plot);
    if (geometry) await updateAxisLabels(this.plot, this.data, geometry);
  }

  async #refresh() {
    const detailLoaded = this.#requestDetail();
    this.paint();
    await Promise.all([detailLoaded, this.#updateAxisLabels()]);
  }

  #requestDetail() {
    const geometry = this.isReady && getAxisGeometry(this.plot);
    if (!geometry || !this.#rowStyle.isVisible) return undefined;
    const { source, data, camera } = this;
    const viewport = readViewport(data, geometry);
    return this.rowLayer.update({ source, data, viewport, camera, color: this.#rowStyle.color });
  }

  #handleDetail = () => {
    this.#errorMessage = "";
    this.paint();
    this.root.dataset.drawn = this.data.key;
    this.dispatchEvent(new CustomEvent("detail"));
  };

  /** @param {unknown} error A failure of the row source. */
  showError(error) {
    const isNetworkError = error instanceof TypeError;
    this.#errorMessage = isNetworkError ? "The server did not respond." : /** @type {Error} */ (error).message;
    this.#updateFooter();
  }

  /** @param {Layer[]} layers */
  setLayers(layers) {
    this.#layers = layers;
    this.paint();
  }

  /** @param {Partial<RowStyle>} changes */
  setRowStyle(changes) {
    Object.assign(this.#rowStyle, changes);
    if (this.toolbar) this.toolbar.colorSelect.value = this.#rowStyle.color;
    const detailLoaded = this.#requestDetail();
    this.paint();
    return detailLoaded;
  }

  /** @param {string} note */
  setNote(note) {
    this.#hostNote = note;
    if (this.data) this.#updateFooter();
  }

  #updateFooter() {
    const detail = this.#rowStyle.isVisible ? this.rowLayer.detail : undefined;
    this.footer.setCaption([this.#errorMessage, this.data.note, detail?.note, this.#hostNote]);
    this.footer.setLegend(this.toolbar ? detail?.coloring : undefined, this.data.neutralColor);
  }

  paint() {
    const size = this.isReady && getDrawnSize(this.plot);
    if (!size) return;
    Object.assign(this.canvas.style, { width: `${size.width}px`, height: `${size.height}px` });
    this.#drawOn(new CanvasSurface(this.canvas, size.width, size.height, this.theme.font));
    this.#updateFooter();
    this.showHover(this.#pointer);
  }

  /** @param {Surface} surface */
  #drawOn(surface) {
    const { camera, theme, data } = this;
    const context = { surface, camera, theme };
    surface.setClip(camera);
    if (camera.is3d) drawBox(context, data);
    for (const layer of this.#layers) if (layer.isBelowRows) layer.draw(context);
    if (this.#rowStyle.isVisible) this.rowLayer.draw(context, data, this.#rowStyle);
    for (const layer of this.#layers) if (!layer.isBelowRows) layer.draw(context);
    this.selection.draw(context);
    if (this.#showLoadings) drawLoadings(context, data);
    if (this.#rowStyle.showCenters) drawCenters(context, data, this.#rowStyle.color === "cluster");
    if (this.#areRowsInteractive) this.rows.inspector.draw(context);
  }

  #renderSvg() {
    const surface = new SvgSurface(this.plot.clientWidth, this.plot.clientHeight, this.theme.font);
    this.#drawOn(surface);
    this.footer.draw({ surface, camera: this.camera, theme: this.theme }, this.data.neutralColor);
    return new XMLSerializer().serializeToString(surface.node);
  }

  /** @returns {Required<Viewport>} */
  getViewport() {
    const geometry = getAxisGeometry(this.plot);
    const { x, y } = this.#pendingViewport ?? (geometry ? readViewport(this.data, geometry) : { x: [0, 1], y: [0, 1] });
    return { x, y, rotation: this.#rotation };
  }

  /** @param {Viewport} viewport */
  setViewport(viewport) {
    this.#pendingViewport = viewport;
    this.#rotation = viewport.rotation ?? this.#rotation;
    return this.#runRelayout(async (isSuperseded) => {
      const geometry = this.isReady && getAxisGeometry(this.plot);
      if (geometry) {
        const { x, y } = readViewport(this.data, geometry);
        if (String([x, y]) === String([viewport.x, viewport.y])) this.#handleRelayout(true);
        else await applyViewport(this.plot, this.data, viewport);
      }
      if (!isSuperseded()) this.#pendingViewport = null;
    });
  }

  get #areRowsInteractive() {
    return this.#rowStyle.isVisible && this.#rowStyle.isInteractive;
  }

  /** @param {number[]} pixel */
  #findLayerHit(pixel) {
    for (const layer of this.#layers.toReversed()) {
      const hit = layer.hitTest?.(pixel, this.camera);
      if (hit) return hit;
    }
    return null;
  }

  /**
   * Show the tooltip for whatever is at `pixel`.
   * @param {number[] | null} pixel
   */
  showHover(pixel) {
    this.#pointer = pixel;
    const isInside = pixel !== null && this.isReady && this.camera.isVisible(pixel[0], pixel[1]);
    const hit = isInside ? this.#findLayerHit(pixel) : null;
    const isOnRows = isInside && !hit && this.#areRowsInteractive;
    if (hit && pixel) this.tooltip.showHit(hit, pixel);
    else if (!isOnRows) this.tooltip.hide();
    return this.rows.hoverPixel(isOnRows ? pixel : null);
  }

  /** @param {number[] | null} pixel */
  handleHover(pixel) {
    this.showHover(pixel);
    this.dispatchEvent(new CustomEvent("hover", { detail: { pixel } }));
  }

  /**
   * @param {number[]} pixel
   * @param {boolean} isTouch
   */
  handleClick(pixel, isTouch) {
    if (!this.camera.isVisible(pixel[0], pixel[1])) return;
    this.handleHover(pixel);
    const shouldPin = this.dispatchEvent(new CustomEvent("click", { detail: { pixel }, cancelable: true }));
    if (shouldPin && this.#areRowsInteractive && !this.#findLayerHit(pixel)) this.rows.pinPixel(pixel, isTouch);
  }

  selectViewport() {
    const geometry = getAxisGeometry(this.plot);
    if (geometry && this.#options.selectable) this.selection.selectBox(geometry.xRange, geometry.yRange);
  }

  /** Hide the tooltip, and remove the pin or, if there is none, the selection. */
  clearMarkers() {
    this.showHover(null);
    if (this.rows.inspector.inspection) return this.rows.pinRow(null);
    return this.selection.setPolygon(null);
  }

  dispose() {
    this.isReady = false;
    purgeFigure(this.plot);
    this.root.remove();
  }
}

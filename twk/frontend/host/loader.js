// Loads twk's ES modules from their source text, so that one script serves the app, a single HTML file and file://.
// `build_bundle` in twk/figures/scripts.py defines `sources` and embeds this file as a classic script.

/* global sources */

const RELATIVE_IMPORT = /^((?:import|export|\}) [^"\n]*)"(\.\.?\/[^"]+)";$/gm;

/** @type {Map<string, string>} */
const blobUrls = new Map();

/**
 * Return the blob URL of a module, whose relative imports are replaced by blob URLs. Imports must be acyclic.
 * @param {string} path Relative to twk/frontend.
 * @returns {string}
 */
function getModuleUrl(path) {
  let url = blobUrls.get(path);
  if (url) return url;
  if (!(path in sources)) throw new Error(`twk/frontend has no module ${path}.`);
  const code = sources[path].replace(RELATIVE_IMPORT, (_, statement, specifier) => {
    const importedPath = new URL(specifier, `file:///${path}`).pathname.slice(1);
    return `${statement}"${getModuleUrl(importedPath)}";`;
  });
  url = URL.createObjectURL(new Blob([code, `\n//# sourceURL=twk/${path}`], { type: "text/javascript" }));
  blobUrls.set(path, url);
  return url;
}

const styleSheets = Object.keys(sources).filter((path) => path.endsWith(".css"));
const style = document.createElement("style");
style.textContent = styleSheets.map((path) => sources[path]).join("\n");
document.head.append(style);

/** @param {string} path */
const importModule = (path) => import(getModuleUrl(path));

/**
 * Render a module in a page without Streamlit, and again whenever the color scheme changes.
 * @param {HTMLElement & {updated?: Promise<void>, mount?: object}} root `updated` resolves after the latest render.
 * @param {string} path
 * @param {unknown} data
 */
function mountModule(root, path, data) {
  const state = {};
  const render = async () => (await importModule(path)).render({ root, data, state, send: () => {} });
  const scheduleRender = () => {
    root.updated = Promise.resolve(root.updated).then(render).catch(reportError);
  };
  root.mount = { state };
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", scheduleRender);
  scheduleRender();
}

globalThis.twkFrontend = { importModule, mountModule };

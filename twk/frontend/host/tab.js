// The Streamlit component that connects a browser tab with its workspace, and writes the address bar.
// It does not use the script bundle, so it answers before that has loaded. See pages/components/tab_storage.py.

const STORAGE_KEY = "twk-workspace";
/** Browsers refuse a flood of address changes, such as scrubbing through the steps would make. */
const ADDRESS_DELAY_MS = 150;

/**
 * @typedef {{token?: string, hasWork?: boolean, search?: string}} Stored
 * @typedef {{query: Record<string, string>, path: string}} Address
 */

/** The state of this document. Streamlit may evaluate this module more than once. */
const tab = (globalThis.twkTab ??= createTab());

function createTab() {
  document.addEventListener("twk-step", handleStep);
  document.addEventListener("keydown", handleHistoryShortcut);
  return {
    isAttached: false,
    stored: readStorage(),
    address: /** @type {Address | null} */ (null),
    step: /** @type {{number: number | null, path: string} | null} */ (null),
    answeredRequest: "",
    timer: 0,
    setTriggerValue: /** @type {((name: string, value: unknown) => void) | null} */ (null),
  };
}

/** @returns {Stored} */
function readStorage() {
  try {
    return JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "{}");
  } catch {
    return {}; // The browser blocks storage, so the workspace survives only a reconnection.
  }
}

/** @param {Stored} changes */
function updateStorage(changes) {
  Object.assign(tab.stored, changes);
  try {
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify(tab.stored));
  } catch {
    // See readStorage.
  }
}

function writeAddress() {
  if (tab.address?.path !== location.pathname) return;
  const parameters = new URLSearchParams(tab.address.query);
  // Until the player reports, the address keeps the step at which it was opened.
  const step = tab.step?.path === location.pathname ? tab.step.number : new URLSearchParams(location.search).get("step");
  if (step) parameters.set("step", String(step));
  const search = parameters.size ? `?${parameters}` : "";
  // `st.query_params` would add a history entry at every change.
  history.replaceState(history.state, "", location.pathname + search);
  updateStorage({ search });
}

/** @param {Event} event */
function handleStep(event) {
  tab.step = { number: /** @type {CustomEvent} */ (event).detail.step, path: location.pathname };
  clearTimeout(tab.timer);
  tab.timer = setTimeout(writeAddress, ADDRESS_DELAY_MS);
}

/** @param {KeyboardEvent} event */
function handleHistoryShortcut(event) {
  const isTyping = /** @type {Element} */ (event.target).matches?.("textarea, input:is([type=text], [type=search])");
  if (!(event.ctrlKey || event.metaKey) || event.altKey || event.key.toLowerCase() !== "z" || isTyping) return;
  event.preventDefault();
  // Streamlit merges quick clicks on a button into one, but delivers each event of a component.
  tab.setTriggerValue?.("history", event.shiftKey ? 1 : -1);
}

function createReport() {
  const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  const isOwnAddress = tab.isAttached || navigation.type === "reload" || location.search === tab.stored.search;
  return {
    token: tab.stored.token ?? "",
    hasWork: tab.stored.hasWork ?? false,
    search: location.search,
    arrival: isOwnAddress ? "reload" : navigation.type,
  };
}

/** @param {any} component */
export default function updateComponent({ data, setTriggerValue }) {
  if (data.request && data.request !== tab.answeredRequest) {
    tab.answeredRequest = data.request;
    setTriggerValue("report", createReport());
  }
  if (data.token) {
    tab.isAttached = true;
    tab.setTriggerValue = setTriggerValue;
    updateStorage({ token: data.token, hasWork: data.hasWork });
  }
  if (data.query) {
    tab.address = { query: data.query, path: location.pathname };
    writeAddress();
  }
}

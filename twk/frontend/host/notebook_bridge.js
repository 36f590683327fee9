// An anywidget module that draws nothing. It relays the selection from the viewer's frame to Python.

/** @param {{model: any}} context */
function render({ model }) {
  const relaySelection = (/** @type {MessageEvent} */ { data }) => {
    if (data?.twkChannel !== model.get("channel")) return;
    model.set("polygon", data.polygon);
    model.save_changes();
  };
  addEventListener("message", relaySelection);
  return () => removeEventListener("message", relaySelection);
}

export default { render };

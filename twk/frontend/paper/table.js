/** A table of experiment results, which reports a click on one of its values. */

/**
 * @param {object} context
 * @param {HTMLElement} context.root
 * @param {{html: string, contentKey: string}} context.data Markup that the server has escaped, and a key for it.
 * @param {(message: {resultIndex: number, contentKey: string}) => void} context.send
 * @param {{html?: string}} context.state
 */
export function render({ root, data, send, state }) {
  if (state.html !== data.html) {
    state.html = data.html;
    root.innerHTML = data.html;
  }
  root.onclick = ({ target }) => {
    const index = target instanceof Element && target.closest("[data-run]")?.getAttribute("data-run");
    if (index) send({ resultIndex: Number(index), contentKey: data.contentKey });
  };
}

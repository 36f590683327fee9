"""Mouse actions on charts, and queries of what they show."""

from twk.samples.gallery import GALLERY
from twk.tables import prepare

TO_PIXEL_SCRIPT = """(plot, [x, y]) => {
  const { xaxis, yaxis } = plot._fullLayout, { left, top } = plot.getBoundingClientRect();
  return [left + xaxis._offset + xaxis.d2p(x), top + yaxis._offset + yaxis.d2p(y)];
}"""


def load_sample_matrix(name):
    table = GALLERY[name].load_table()
    return prepare(table, GALLERY[name].build_recipe(table)).X


def to_pixel(plot, x, y):
    return plot.evaluate(TO_PIXEL_SCRIPT, [float(x), float(y)])


def get_x_range(plot):
    return plot.evaluate("plot => plot._fullLayout.xaxis.range")


def capture_canvas(page, panel_index=0):
    return page.locator(".twk-rowmap canvas").nth(panel_index).evaluate("canvas => canvas.toDataURL()")


def drag_mouse(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def click_point(app, plot, x, y):
    app.wait_until_idle()
    plot.scroll_into_view_if_needed()
    app.page.mouse.click(*to_pixel(plot, x, y))

"""Make the manual's screenshot and animation from the running app: `python -m docs.make_pictures`."""

import shutil
from io import BytesIO
from itertools import pairwise
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from benchmarks.browser_driver import run_server
from benchmarks.timing import TWK_COMMAND

IMAGES = Path(__file__).parent / "images"
EXAMPLE = "/steps?data=blobs&k=4&density=3&roulette=spin&random_state=1"
ANIMATION_WIDTH = 820
STAGE_MS, STEP_MS, END_MS = 1800, 900, 3500


def reduce_palette(images: list[Image.Image]) -> list[Image.Image]:
    """Quantize `images` to one palette, so that an animation stores only the pixels that change."""
    width, height = images[0].size
    strip = Image.new("RGB", (width, height * len(images)))
    for number, image in enumerate(images):
        strip.paste(image, (0, number * height))
    strip = strip.quantize(255, Image.Quantize.MEDIANCUT)
    return [strip.crop((0, top, width, top + height)) for top in range(0, strip.height, height)]


def save_screenshot(page: Page) -> None:
    """Save the whole page at the second iteration."""
    page.get_by_role("button", name="Iterations").click()
    page.keyboard.press("ArrowRight")
    page.locator(".twk-note").click()
    Image.open(BytesIO(page.screenshot())).save(IMAGES / "screenshot.png", optimize=True)


def save_animation(page: Page) -> None:
    player, frames, stages = page.locator(".twk-player"), [], [""]
    for step in range(int(page.get_by_role("slider", name="Step").get_attribute("max") or 0) + 1):
        page.keyboard.press("ArrowRight" if step else "Home")
        frame = Image.open(BytesIO(player.screenshot())).convert("RGB")
        frames.append(frame.resize((ANIMATION_WIDTH, frame.height * ANIMATION_WIDTH // frame.width)))
        stages.append(player.get_attribute("data-stage") or "")
    durations = [STEP_MS if stage == before else STAGE_MS for before, stage in pairwise(stages)]
    first, *rest = reduce_palette(frames)
    first.save(IMAGES / "steps.gif", save_all=True, append_images=rest, duration=[*durations[:-1], END_MS], loop=0)


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    with run_server(*TWK_COMMAND, "--no-browser", "--port") as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 768}, reduced_motion="reduce")
        page.set_default_timeout(120_000)
        page.goto(url + EXAMPLE)
        page.wait_for_selector("[data-test-script-state=notRunning] .twk-player[data-step]")
        save_animation(page)
        save_screenshot(page)


if __name__ == "__main__":
    main()

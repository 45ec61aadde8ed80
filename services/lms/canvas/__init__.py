"""Canvas."""

from services.lms.canvas.fetcher import CanvasFetcher
from services.lms.canvas.lti import CanvasLti
from services.lms.canvas.messages import CanvasMessenger
from services.lms.plain import PlainVendor


class Canvas(PlainVendor):
    name = "Canvas"
    export_kinds: tuple[str, ...] = ("canvas-outcomes", "canvas-gradebook", "canvas-quiz")
    sends_json_media_type = False  # it does not document which it sends
    signs_events = True
    lti = CanvasLti()
    messenger = CanvasMessenger()
    fetcher = CanvasFetcher()

"""Every drawn face says what it is, in its pixels and in its file."""

import io
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageDraw, ImageFont, PngImagePlugin

CAPTION_HEIGHT = 32
NOTICE = "Synthetic face drawn by keenlens. It is typical of a voice, and shows no real person."
_CAPTION = "SYNTHETIC\ntypical of the voice, not a real person"
# The IPTC's term for what a model has made, which photo sites and viewers read.
_XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description xmlns:Iptc4xmpExt="http://iptc.org/std/Iptc4xmpExt/2008-02-29/" '
    'Iptc4xmpExt:DigitalSourceType="http://cv.iptc.org/newscodes/digitalsourcetype/trainedAlgorithmicMedia"/>'
    "</rdf:RDF></x:xmpmeta>"
)


def caption(width: int) -> np.ndarray:
    """uint8 [CAPTION_HEIGHT, width, 3]."""
    band = Image.new("RGB", (width, CAPTION_HEIGHT), (28, 31, 35))
    centre, font = (width / 2, CAPTION_HEIGHT / 2), ImageFont.load_default(12)
    ImageDraw.Draw(band).multiline_text(centre, _CAPTION, "white", font, anchor="mm", spacing=1, align="center")
    return np.asarray(band)


def marked_file(face: np.ndarray, kind: str = "PNG") -> bytes:
    """A PNG or JPEG."""
    tags, texts, content = Image.Exif(), PngImagePlugin.PngInfo(), io.BytesIO()
    tags[ExifTags.Base.ImageDescription] = NOTICE
    texts.add_text("Description", NOTICE)
    texts.add_itxt("XML:com.adobe.xmp", _XMP)
    Image.fromarray(face).save(content, kind, exif=tags, pnginfo=texts, xmp=_XMP.encode(), quality=92)
    return content.getvalue()


def is_marked(path: Path) -> bool:
    with suppress(OSError), Image.open(path, formats=("PNG", "JPEG")) as image:
        return image.getexif().get(ExifTags.Base.ImageDescription) == NOTICE
    return False

import io

import numpy as np
import pytest
from PIL import Image

from autorig.formats.meshes.images import tinted
from autorig.mesh import material
from autorig.mesh.material import Material, Texture


@pytest.mark.parametrize("kind", ["png", "jpg"])
def test_a_huge_texture_is_sampled_at_half_its_size_and_changed_at_its_own(monkeypatch, kind):
    monkeypatch.setattr(material, "_LARGEST_SAMPLED", 64)
    texture = Texture.from_pixels("ramp", np.tile(np.arange(0, 256, 2, dtype=np.uint8)[:, None], (96, 1, 3)), kind)
    assert texture.pixels.shape == (48, 64, 3)
    assert Material(name="skin", texture=texture).sample(np.array([[0.25, 0.5]])) == pytest.approx(0.25, abs=0.01)
    assert tinted(texture, (0.5, 1, 1)).decoded().shape == (96, 128, 3)


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_alpha_is_found_however_a_png_holds_it(mode):
    opacity = np.array([[0, 255], [255, 255]], np.uint8)
    stored = io.BytesIO()
    Image.fromarray(np.dstack([opacity] * 4)).convert(mode).save(stored, "PNG")
    assert np.array_equal(Texture("lashes.png", stored.getvalue()).alpha, opacity)


def test_an_opaque_image_has_no_alpha_and_is_not_decoded_for_it(monkeypatch):
    texture = Texture.from_pixels("skin", np.zeros((2, 2, 3), np.uint8), "jpg")
    monkeypatch.delattr(Texture, "decoded")
    assert texture.alpha is None

import numpy as np
import pytest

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

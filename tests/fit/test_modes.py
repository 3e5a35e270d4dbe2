import numpy as np

from autorig.fit.modes import Modes


def test_modes_kept_by_axis_act_as_when_written_out():
    random = np.random.default_rng(0)
    modes = Modes(random.random((4, 2, 9), np.float32), random.random((5, 3, 9), np.float32))
    whole, coefficients, directions = modes.by_axis(), random.random(17), random.random((3, 9), np.float32)
    assert (whole[1] == [modes.bumps[1, 0], np.zeros(9), np.zeros(9)]).all()
    np.testing.assert_allclose(modes.offsets(coefficients), np.einsum("k,kan->na", coefficients, whole), rtol=1e-5)
    np.testing.assert_allclose(modes.along(directions), np.einsum("kan,an->kn", whole, directions), rtol=1e-5)
    assert (modes.at(np.array([7, 2])).by_axis() == whole[..., [7, 2]]).all()

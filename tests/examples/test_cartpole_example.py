"""The cartpole example, and the same program as it was written for Warp."""

import math
import runpy
import sys
from pathlib import Path

import numpy as np
from usd_reading import label, open_valid, to_world

import treadle as wp
import treadle.examples
import treadle.sim
import treadle.sim.render


def poses_of(stage, name, time):
    links = [prim for prim in stage.GetDefaultPrim().GetChildren() if label(prim) == name]
    return np.array([to_world(link, time) for link in links])


def test_the_example_writes_eight_falling_cartpoles(tmp_path, monkeypatch, device):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["", "--device", device, "--num_frames", "40"])
    runpy.run_module("treadle.examples.sim.example_cartpole", run_name="__main__", alter_sys=True)
    stage = open_valid(tmp_path / "example_cartpole.usd")
    assert (stage.GetStartTimeCode(), stage.GetEndTimeCode()) == (1, 40)
    leans = np.arccos([poses_of(stage, "lower_pole", time)[:, 1, 2] for time in range(1, 41)])
    assert leans.shape == (40, 8)
    np.testing.assert_allclose(leans[0], 0.3, atol=0.005)
    assert (np.diff(leans, axis=0) > 0).all()
    assert (leans[-1] > 2 * leans[0]).all()
    lower, upper = poses_of(stage, "lower_pole", 40), poses_of(stage, "upper_pole", 40)
    np.testing.assert_allclose(lower @ (0.08, 0, 1, 1), upper[:, :, 3], atol=1e-5)


def test_a_warp_program_runs_with_its_imports_changed(tmp_path, device):
    with wp.ScopedDevice(device):
        cartpole = wp.sim.ModelBuilder()
        wp.sim.parse_urdf(
            str(Path(wp.examples.get_asset_directory(), "cartpole.urdf")),
            cartpole,
            xform=wp.transform(
                wp.vec3(), wp.quat_from_axis_angle(wp.vec3(1.0, 0.0, 0.0), -math.pi * 0.5)
            ),
            floating=False,
            density=100,
            armature=0.1,
            stiffness=0.0,
            damping=0.0,
            limit_ke=1.0e4,
            limit_kd=1.0e1,
            enable_self_collisions=False,
        )
        builder = wp.sim.ModelBuilder()
        for i in range(8):
            place = wp.transform(np.array((i * 2.0, 4.0, 0.0)), wp.quat_identity())
            builder.add_builder(cartpole, xform=place)
            builder.joint_q[-3:] = [0.0, 0.3, 0.0]
        model = builder.finalize()
        model.ground = False
        model.joint_attach_ke = 1600.0
        model.joint_attach_kd = 20.0
        integrator = wp.sim.SemiImplicitIntegrator()
        path = str(tmp_path / "cartpole.usd")
        renderer = wp.sim.render.SimRenderer(path=path, model=model, scaling=15.0)
        state = model.state()
        wp.sim.eval_fk(model, model.joint_q, model.joint_qd, None, state)

        def simulate(state):
            for _ in range(10):
                state.clear_forces()
                state = integrator.simulate(model, state, state, 1.0 / 600)
            return state

        use_graph = wp.get_device().is_cuda
        if use_graph:
            with wp.ScopedCapture() as capture:
                state = simulate(state)
        time = 0.0
        for _ in range(30):
            with wp.ScopedTimer("step", print=False):
                if use_graph:
                    wp.capture_launch(capture.graph)
                else:
                    state = simulate(state)
            time += 1.0 / 60
            renderer.begin_frame(time)
            renderer.render(state)
            renderer.end_frame()
        renderer.save()

    stage = open_valid(path)
    assert stage.GetEndTimeCode() == 30
    first, last = (poses_of(stage, "upper_pole", time)[:, :3, 3] / 15 for time in (1, 30))
    np.testing.assert_allclose(last, state.body_q.numpy()[3::4, :3], atol=1e-5)
    np.testing.assert_allclose(last - last[0], np.outer(range(8), (2, 0, 0)), atol=1e-4)
    assert (first[:, 1] - last[:, 1] > 0.1).all()

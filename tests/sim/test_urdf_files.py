"""URDF as people save it, and files that must be refused."""

import math
import re
import sys

import pytest
from numpy.testing import assert_allclose
from urdf_text import SOLID, contents, inertial, joint, link, load, robot

from treadle import sim

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

A, B, C = link("a"), link("b"), link("c")
DECLARATION = '<?xml version="1.0" encoding="{}"?>\n'


def pendulum(inside="", *more, name="b", kind="revolute"):
    """The joint is on line 4."""
    return robot(A, link(name), joint("j", "a", name, inside, kind), *more)


@pytest.mark.parametrize(
    ("name", "declared", "codec"),
    [
        ("bras_é", None, "utf-8"),
        ("bras_é", None, "utf-8-sig"),
        ("bras_é", None, "utf-16"),
        ("bras_é", "UTF-8", "utf-16"),  # as PowerShell redirects xacro's output
        ("bras_é", "UTF-16BE", "utf-16-be"),
        ("bras_é", "ISO-8859-1", "latin-1"),
        ("рука", "windows-1251", "cp1251"),
        ("表の腕", "Shift_JIS", "shift_jis"),
        ("手臂", "GB2312", "gb2312"),
        ("팔", "EUC-KR", "euc_kr"),
    ],
)
def test_encodings(tmp_path, name, declared, codec):
    text = (DECLARATION.format(declared) if declared else "") + pendulum(name=name)
    assert load(tmp_path, text.replace("\n", "\r\n").encode(codec)).body_name == ["a", name]


@pytest.mark.parametrize("start", [b"\n \r\n", b"\xef\xbb\xbf\n\n", b"<!-- a\nlicence -->\n"])
def test_text_before_the_declaration(tmp_path, start):
    codec = "utf-8" if start.startswith(b"\xef") else "Shift_JIS"
    content = start + (DECLARATION.format(codec) + pendulum(name="腕")).encode(codec)
    assert load(tmp_path, content).body_name == ["a", "腕"]
    with pytest.raises(ValueError, match="line 7: "):
        load(tmp_path, content.replace(b"revolute", b"ball"))


PLAIN = pendulum('<origin xyz="0 0 0" rpy="0 0 0"/><axis xyz="1 0 0"/>')
SAME = {
    "omitted": pendulum(),
    "empty elements": pendulum('<origin/><axis/><dynamics/><limit effort="1" velocity="1"/>'),
    "long axis": pendulum('<axis xyz="25 0 0"/>'),
    "spellings": pendulum('<origin xyz=" +0.\t.0\n0E+00 "/><limit lower="-inf" upper="Inf"/>'),
    "quaternion": pendulum('<origin quat_xyzw="0 0 0 2"/>'),
    "order": robot(joint("j", "a", "b"), B, A),
    "comments": pendulum('<!-- <axis xyz="${x}"/> --><?editor fold?>', f"<!-- {C} -->"),
    "namespace": PLAIN.replace("<robot", '<robot xmlns="http://www.ros.org/wiki/xacro"'),
    "xacro declared": PLAIN.replace("<robot", '<robot xmlns:xacro="http://ros.org/wiki/xacro"'),
    "version": '<?xml version="0.0" ?>' + PLAIN,
    "entity": '<!DOCTYPE robot [<!ENTITY r "0.1">]>' + PLAIN.replace("0.1", "&r;"),
    "transmission": pendulum("", '<transmission><joint name="j"><x/></joint></transmission>'),
    "gazebo": pendulum("", '<gazebo><plugin file="$(find p)/x">${y}</plugin><link/></gazebo>'),
    "prefixes": pendulum('<drake:axis xyz="0 1 0"/>', "<gazebo><sensor:camera/></gazebo>"),
}


@pytest.mark.parametrize("form", SAME)
def test_forms_that_mean_the_same(tmp_path, form):
    assert contents(load(tmp_path, SAME[form])) == contents(load(tmp_path, PLAIN))


def test_fixed_joint_may_have_a_zero_axis(tmp_path):
    builder = load(tmp_path, pendulum('<axis xyz="0 0 0"/>', kind="fixed"))
    assert builder.joint_type == [sim.JOINT_FIXED] * 2


def test_quaternion_origin(tmp_path):
    builder = load(tmp_path, pendulum('<origin xyz="1 2 3" quat_xyzw="0 3 0 4"/>'))
    assert_allclose(builder.joint_X_p[1], [1, 2, 3, 0, 0.6, 0, 0.8])


def test_limits(tmp_path):
    for kind, limit, expected in [
        ("continuous", 'lower="-1" upper="1"', [-math.inf, math.inf]),
        ("revolute", 'upper="1"', [-math.inf, 1]),
        ("prismatic", 'lower="-1.79769e+308" upper="2"', [-1.79769e308, 2]),
    ]:
        builder = load(tmp_path, pendulum(f"<limit {limit}/>", kind=kind))
        assert builder.joint_limit_lower + builder.joint_limit_upper == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (pendulum('<mimic joint="k"/>'), 'line 4: <mimic> in <joint name="j">: this is not'),
        (pendulum('<limit lower="0" upper="0"/>'), "the joint has no limits"),
        (pendulum('<origin/><origin xyz="1 1 1"/>'), "only the first"),
        (PLAIN.replace("sphere", "cone", 1), "not <cone>"),
    ],
)
def test_warnings(tmp_path, text, message):
    with pytest.warns(UserWarning, match=re.escape(message)) as caught:
        builder = load(tmp_path, text)
    assert [each.filename.endswith("urdf_text.py") for each in caught] == [True]
    assert (builder.joint_limit_upper, builder.joint_X_p[1][0]) == ([math.inf], 0)


def entity_bomb():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    return f'<!DOCTYPE robot [<!ENTITY e0 "ha">{entities}]>' + robot(link("&e12;"))


IN_JOINT = 'in <joint name="j">: '
REFUSED = {
    "cycle": (
        robot(A, B, C, joint("j", "b", "c"), joint("k", "c", "b")),
        'line 5: <joint name="j">: it closes a cycle through links "b", "c"',
    ),
    "no root": (robot(A, B, joint("j", "a", "b"), joint("k", "b", "a")), "closes a cycle"),
    "own parent": (robot(A, joint("j", "a", "a")), 'cycle through link "a"'),
    "two parents": (
        pendulum("", C, joint("k", "a", "c"), joint("l", "c", "b")),
        '<joint name="l">: link "b" is already the child of joint "j"',
    ),
    "roots": (pendulum("", C), 'several roots, as no joint leads to links "a", "c"'),
    "missing link": (robot(A, joint("j", "a", "x")), f'{IN_JOINT}there is no link named "x"'),
    "duplicate link": (robot(A, A), 'line 3: <link name="a">: duplicate name: line 2'),
    "duplicate joint": (pendulum("", C, joint("j", "b", "c")), '<joint name="j">: duplicate'),
    "no name": (robot("<link/>"), "<link>: the attribute name is missing"),
    "no child": (PLAIN.replace('<child link="b"/>', ""), '<joint name="j">: <child> is missing'),
    "no links": (robot(), "there is no <link>"),
    "planar": (pendulum(kind="planar"), 'prismatic, floating, got "planar"'),
    "comma": (pendulum('<origin xyz="0,5 0 0"/>'), "the decimal mark is a point"),
    "nan": (pendulum('<limit lower="nan"/>'), f'{IN_JOINT}lower must be a number, got "nan"'),
    "huge": (pendulum('<origin xyz="1e39 0 0"/>'), "xyz must be finite"),
    "too few": (pendulum('<origin rpy="0 0"/>'), f"line 4: <origin> {IN_JOINT}rpy must be 3"),
    "too many": (pendulum('<axis xyz="0 0 1 0"/>'), "xyz must be 3 numbers"),
    "underscore": (pendulum('<dynamics damping="1_0"/>'), "damping must be a number"),
    "zero axis": (pendulum('<axis xyz="0 0 0"/>'), f"<axis> {IN_JOINT}xyz must not be zero"),
    "mass": (robot(link("a", inertial(-1))), '<link name="a">: value must not be negative'),
    "inertia": (robot(link("a", inertial(1, (1, -1, 1)))), "a principal moment is negative"),
    "radius": (PLAIN.replace("0.1", "-0.1"), "<sphere> in <geometry> in <collision> in <link"),
    "xacro tag": (pendulum("", "<xacro:leg/>"), 'line 5: <xacro:leg> in <robot name="r"> is unex'),
    "inner xacro tag": (pendulum('<x:insert xmlns:x="http://ros.org/wiki/xacro"/>'), "unexpanded"),
    "xacro value": (pendulum('<origin xyz="${w} 0 0"/>'), 'xyz="${w} 0 0" is unexpanded xacro'),
    "xacro argument": (robot(link("$(arg side)_leg")), "unexpanded xacro"),
    "other format": ("<sdf/>", "must be <robot>, got <sdf>"),
    "empty": ("", "not valid XML"),
    "not xml": ("version https://git-lfs", "not valid XML"),
    "cut short": (PLAIN[:-9], "line 4: not valid XML"),
    "after many prefixes": (pendulum("", "<a:b/>" * 300, "<gazebo>"), "not valid XML"),
    "undeclared encoding": (pendulum(name="é").encode("latin-1"), "save the file as UTF-8"),
    "unknown encoding": (DECLARATION.format("klingon") + PLAIN, "klingon"),
    "deep": (pendulum("", "<a>" * 300 + "</a>" * 300), "depth"),
    "entity bomb": (entity_bomb(), "not valid XML"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_refused_files_leave_the_builder_alone(tmp_path, fault):
    text, message = REFUSED[fault]
    builder = load(tmp_path, PLAIN)
    before = contents(builder)
    with pytest.raises(ValueError, match=rf"robot\.urdf.*{re.escape(message)}"):
        load(tmp_path, text, builder)
    assert contents(builder) == before


def test_unused_inertia_may_be_impossible(tmp_path):
    assert load(tmp_path, robot(link("a", SOLID + inertial(1, (1, -1, 1))))).body_mass[0] > 4


def test_other_files_are_never_read(tmp_path):
    (tmp_path / "more.xml").write_text(B + joint("j", "a", "b"))
    (tmp_path / "more.dtd").write_text('<!ENTITY more "">')
    for doctype in (
        f'[<!ENTITY more SYSTEM "{tmp_path}/more.xml">]',
        f'SYSTEM "{tmp_path}/more.dtd"',
        f'[<!ENTITY % all SYSTEM "{tmp_path}/more.dtd">%all;]',
    ):
        with pytest.raises(ValueError, match=r"not valid XML.*not defined"):
            load(tmp_path, f"<!DOCTYPE robot {doctype}>" + robot(A, "&more;"))


def test_size_limit_and_missing_file(tmp_path):
    with pytest.raises(ValueError, match="at most 16 MiB"):
        load(tmp_path, PLAIN + " " * 2**24)
    with pytest.raises(FileNotFoundError, match=r"absent\.urdf"):
        sim.parse_urdf(tmp_path / "absent.urdf", sim.ModelBuilder())


def test_chain_longer_than_the_recursion_limit(tmp_path, device):
    count = 5000
    assert count > sys.getrecursionlimit()
    links = [link(n, "") for n in range(count - 1)] + [link(count - 1)]
    joints = [joint(n, n - 1, n, '<origin xyz="0 1 0"/>') for n in range(1, count)]
    model = load(tmp_path, robot(*links, *joints[::-1])).finalize(device)
    assert model.articulation_start.list() == [0, count]
    assert_allclose(model.body_q.numpy()[-1, :3], [0, count - 1, 0], atol=1e-2)

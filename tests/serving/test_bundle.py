import hashlib
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from diayn_serving import BundleError
from diayn_serving.bundle import BUILTIN, Bundle

FILES = ["manifest.json", "policy.onnx", "discriminator.onnx", "robot.yaml", "model.mjz"]


@pytest.mark.parametrize("name", ["half-cheetah", "hopper", "ant"])
def test_a_shipped_bundle_is_small_and_says_how_it_was_made(name):
    bundle = Bundle(f"builtin:{name}")
    assert len(bundle.skill_names) == 16
    assert bundle.manifest.recipe.command.startswith(f"diayn-train skills {name} ")
    assert sum(path.stat().st_size for path in bundle.path.iterdir()) < 500_000


def test_shipped_graphs_name_no_file_of_the_machine_that_made_them():
    graphs = list(BUILTIN.glob("*/*.onnx"))
    assert graphs
    assert not any(
        b".py" in path.read_bytes() and b'File "' in path.read_bytes() for path in graphs
    )


@pytest.mark.parametrize("name", FILES)
def test_a_missing_file_is_named(bundle_copy, name):
    (bundle_copy / name).unlink()
    with pytest.raises(BundleError, match=f"{name}: No such file"):
        Bundle(bundle_copy)


@pytest.mark.parametrize("name", FILES)
def test_a_truncated_file_is_named(bundle_copy, name):
    path = bundle_copy / name
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(BundleError, match=f"{name} is truncated"):
        Bundle(bundle_copy)


def test_one_flipped_bit_in_the_weights_is_noticed(bundle_copy):
    content = bytearray((bundle_copy / "policy.onnx").read_bytes())
    content[len(content) // 2] ^= 1
    (bundle_copy / "policy.onnx").write_bytes(content)
    with pytest.raises(BundleError, match=r"policy\.onnx is truncated or altered"):
        Bundle(bundle_copy)


def test_an_edited_action_scale_is_noticed(bundle_copy):
    document = json.loads((bundle_copy / "manifest.json").read_text())
    document["robot"]["actuators"][0]["scale"] *= 2
    (bundle_copy / "manifest.json").write_text(json.dumps(document))
    with pytest.raises(BundleError, match="was altered"):
        Bundle(bundle_copy)


def test_reformatting_the_manifest_changes_nothing(bundle_copy, cheetah):
    document = json.loads((bundle_copy / "manifest.json").read_text())
    text = json.dumps(document, indent=4, sort_keys=True).replace("\n", "\r\n")
    (bundle_copy / "manifest.json").write_bytes(text.encode("utf-8-sig"))
    assert Bundle(bundle_copy).version == cheetah.bundle.version


def test_a_graph_without_its_normaliser_fails_the_test_vectors(bundle_copy, reseal):
    import onnx

    model = onnx.load(bundle_copy / "policy.onnx")
    subtraction = next(node for node in model.graph.node if node.op_type == "Sub")
    subtraction.op_type = "Identity"
    del subtraction.input[1]
    (bundle_copy / "policy.onnx").write_bytes(content := model.SerializeToString())
    digest = hashlib.sha256(content).hexdigest()
    reseal(bundle_copy, lambda document: document["files"].update({"policy.onnx": digest}))
    with pytest.raises(BundleError, match="test vectors"):
        Bundle(bundle_copy)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda d: d.update(format_version=2), "Upgrade"),
        (lambda d: d["files"].update({"../secret": "0"}), "files"),
        (lambda d: d.update(test_vectors=[]), "test vectors"),
        (lambda d: d["skills"].reverse(), "numbered"),
        (lambda d: d["skills"].pop(), "shape"),
        (lambda d: d["robot"]["actuators"].pop(), "shape"),
        (lambda d: d["robot"]["actuators"][0].update(joint="tail"), "tail"),
        (lambda d: d["robot"]["observation"][0].update(name="tail.pos"), "tail.pos"),
    ],
)
def test_an_inconsistent_manifest_is_refused(bundle_copy, reseal, edit, cause):
    reseal(bundle_copy, edit)
    with pytest.raises(BundleError, match=cause):
        Bundle(bundle_copy)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.binary(max_size=30) | st.sampled_from([b"[]", b"null", b"{}", b"[" * 10**5]))
def test_any_other_manifest_is_a_bundle_error(bundle_copy, content):
    (bundle_copy / "manifest.json").write_bytes(content)
    with pytest.raises(BundleError, match="manifest"):
        Bundle(bundle_copy)


def test_a_run_folder_or_an_unknown_builtin_points_the_way(bundle_copy):
    with pytest.raises(BundleError, match=r"Did you mean .*bundle"):
        Bundle(bundle_copy.parent)
    with pytest.raises(BundleError, match="builtin:half-cheetah"):
        Bundle("builtin:../cheetah")

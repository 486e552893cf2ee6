import ast
import sys
import xml.etree.ElementTree as ET
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_package_xml_lists_all_that_the_ros_package_imports():
    imported = {
        name.partition(".")[0]
        for path in ROOT.glob("diayn_ros/*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for name in ([node.module] if hasattr(node, "module") else [a.name for a in node.names])
    }
    outside = {name for name in imported - sys.stdlib_module_names if "diayn" not in name}
    entries = ET.parse(ROOT / "package.xml").getroot()
    listed = {e.text.removeprefix("python3-") for e in entries if e.tag.endswith("depend")}
    assert "rclpy" in outside
    assert outside <= listed

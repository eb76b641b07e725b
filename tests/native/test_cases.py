"""Programs that are easy to convert wrongly print what TensorFlow 1.15 printed."""

from tests.projects import assert_same_output
from tests.test_cases import cases, files_of


@cases("native")
def test_result_prints_the_recording(project, case):
    program = project(files_of(case))
    planned = program.fix(native=True)
    assert "TFM002" not in [finding.code for finding in planned.remaining]
    assert "Session" not in program.read("train.py" if (case / "train.py").exists() else "main.py")
    assert_same_output(program.run(), (case / "expected.txt").read_text())

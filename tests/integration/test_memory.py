"""Imports under a cap on the process's memory."""

import json
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces this cap.")

CAP_MB = 300


def capped(run_cli, *args):
    return run_cli(
        *args,
        prefix=["sh", "-c", f'ulimit -d {CAP_MB * 1024}; exec "$@"', "-"],
    )


@pytest.mark.parametrize("name", ["big.nt", "big.ttl", "big.tsv"])
def test_a_file_larger_than_the_cap_streams(run_cli, tmp_path, name):
    line = 's{0}\tp\t"{1}"@en\n' if name.endswith("tsv") else '<s:{0}> <p:p> "{1}" .\n'
    with (tmp_path / name).open("w") as file:
        file.writelines(line.format(number, str(number % 9) * 100_000) for number in range(3200))
    assert (tmp_path / name).stat().st_size > CAP_MB * 2**20
    run = capped(run_cli, "import", name, "--json")
    (tmp_path / name).unlink()
    assert run.returncode == 0, run.stderr
    assert json.loads(run.stdout)["added"] == 3200


def test_what_cannot_fit_names_the_cap(run_cli, kb, tmp_path):
    with (tmp_path / "names.tsv").open("w") as file:
        file.writelines(f"{number}{'s' * 5000}\tp\to\n" for number in range(70_000))
    run = capped(run_cli, "import", "names.tsv")
    (tmp_path / "names.tsv").unlink()
    assert (run.returncode, kb.stats().facts) == (1, 0)
    assert f"{CAP_MB} MB" in run.stderr
    assert "ulimit -d" in run.stderr
    assert "Traceback" not in run.stderr

import os
import subprocess
import sys
from zipfile import ZipFile

from lacuna.kb.managed.class_archive import archive_options
from lacuna.kb.managed.configuration import java_command

BUILD = "import sys; from lacuna.kb.managed.class_archive import build_archive; build_archive(sys.argv[1:])"


def test_java_accepts_the_archive_until_a_jar_changes(tmp_path):
    library, classes = tmp_path / "my jars", tmp_path / "my classes.txt"
    library.mkdir()
    ZipFile(library / "a.jar", "w").close()
    recording = archive_options(library, classes)
    command = java_command(library, "-version", 256, *recording)
    subprocess.run(command, check=True, capture_output=True)
    subprocess.run([sys.executable, "-c", BUILD, *command], check=True)  # It lowers its process's priority.

    command = java_command(library, "-version", 256, "-Xshare:on", *archive_options(library, classes))
    assert "sharing" in subprocess.run(command, capture_output=True, text=True).stderr
    os.utime(library / "a.jar", (0, 0))
    assert archive_options(library, classes) == recording

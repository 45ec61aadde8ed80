import re
import zipfile

from typer.testing import CliRunner

from services import cli
from services.core.errors import InputError
from services.lms.moodle.package import PLUGIN_FOLDER


def write(path):
    return CliRunner().invoke(cli.app, ["moodle-plugin", "--out", str(path)])


def test_the_zip_has_one_folder_with_the_whole_plugin_and_needs_no_database(tmp_path):
    assert write(tmp_path / "a.zip").exit_code == write(tmp_path / "b.zip").exit_code == 0
    assert (tmp_path / "a.zip").read_bytes() == (tmp_path / "b.zip").read_bytes()
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        names = archive.namelist()
        assert "'local_recourse'" in archive.read("recourse/version.php").decode()
    assert all(name.startswith("recourse/") and "/." not in name for name in names)
    assert {"recourse/db/install.xml", "recourse/lang/en/local_recourse.php"} < set(names)


def test_a_folder_that_does_not_exist_is_named(tmp_path):
    error = write(tmp_path / "missing" / "a.zip").exception
    assert isinstance(error, InputError)
    assert "missing/a.zip: No such file or directory" in str(error)


def test_each_php_file_has_the_licence_and_each_string_exists():
    sources = [path.read_text() for path in PLUGIN_FOLDER.rglob("*.php")]
    assert all("GNU General Public License" in source for source in sources)
    used = set(re.findall(r"(?:_string|_exception)\('([\w:]+)', 'local_recourse'", "".join(sources)))
    defined = re.findall(
        r"\$string\['([\w:]+)'\]", (PLUGIN_FOLDER / "lang/en/local_recourse.php").read_text()
    )
    assert len(used) > 20
    assert used <= set(defined)
    assert defined == sorted(defined)

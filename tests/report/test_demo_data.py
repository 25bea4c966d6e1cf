from evalmart.core.bundled import DATA
from examples.demo_data.files import demo_files


def test_the_generator_reproduces_the_bundled_files():
    folder = DATA / "demo"
    bundled = {
        path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8")
        for path in folder.rglob("*")
        if path.is_file()
    }
    assert bundled == demo_files()

import pytest

from keras_nplm.text.readers import open_text


@pytest.fixture
def read_file(tmp_path):
    """Return a function that writes `content` to the file `name` and reads its lines."""

    def write_and_read(name, content, keep_blank=False, **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(open_text(path, **options).read_lines(keep_blank))

    return write_and_read

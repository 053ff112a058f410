"""The cache of compiled code only saves time. Whatever is wrong with it, a kernel runs."""

import runpy

import pytest

SOURCE = "from fsframe.compiled.jit import kernel\n\n@kernel\ndef twice(x):\n    return 2 * x\n"


@pytest.fixture
def fresh_kernel(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    (tmp_path / "doubling.py").write_text(SOURCE)
    return lambda: runpy.run_path(str(tmp_path / "doubling.py"), run_name="__main__")["twice"]


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("content", [b"", b"nonsense"])
def test_a_damaged_file_is_replaced(fresh_kernel, tmp_path, pattern, content):
    assert fresh_kernel()(1) == 2
    (file,) = tmp_path.rglob(pattern)
    file.write_bytes(content)
    assert fresh_kernel()(2) == 4
    mended = fresh_kernel()
    assert (mended(3), sum(mended.stats.cache_hits.values())) == (6, 1)


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_file_that_cannot_be_written_is_left(fresh_kernel, tmp_path, pattern):
    assert fresh_kernel()(1) == 2
    (file,) = tmp_path.rglob(pattern)
    file.unlink()
    file.mkdir()  # unlike a permission, this stops root too
    assert fresh_kernel()(2) == 4

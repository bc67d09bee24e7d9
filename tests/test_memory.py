import platform
import subprocess
import sys

import pytest

from mtviewer import memory, parallel
from mtviewer.errors import Refusal
from mtviewer.files.limits import require_memory


@pytest.mark.parametrize(
    ("text", "size"), [("2GB", 2e9), (" 800 mb", 8e8), ("1.5GiB", 1.5 * 2**30), ("4g", 4e9), (".5TB", 5e11)]
)
def test_sizes(text, size):
    assert memory.parse_size(text) == size


@pytest.mark.parametrize("text", ["2", "lots", "-1GB", "", "2 GB of it", "1,5GB"])
def test_a_size_needs_a_number_and_a_unit(text):
    with pytest.raises(Refusal, match="like 2GB"):
        memory.parse_size(text)


def test_the_limit_counts_what_the_process_holds_already():
    with memory.memory_limit(memory.used() + 100_000_000):
        assert 0 < memory.spare() <= memory.free() < 150_000_000
        with pytest.raises(Refusal, match=r"The job needs about .* and the limit is .* --memory"):
            require_memory(200_000_000, "The job")
    require_memory(200_000_000, "The job")


def test_little_memory_means_fewer_threads(monkeypatch):
    monkeypatch.setattr(parallel, "WORKERS", 64)
    assert parallel.threads() == 64 and parallel.threads(needs=1e15) == 1
    with memory.memory_limit("2GB"):
        assert parallel.threads() == 5


@pytest.mark.skipif("sys.platform != 'linux'")
def test_the_cap_of_a_batch_job_counts_but_not_its_file_cache(tmp_path, monkeypatch):
    for group, cap in [("job", "3000000"), ("job/step", "max")]:
        (tmp_path / group).mkdir()
        (tmp_path / group / "memory.max").write_text(f"{cap}\n")
        (tmp_path / group / "memory.current").write_text("2500000\n")
        (tmp_path / group / "memory.stat").write_text(
            "anon 1000000\nactive_file 500000\ninactive_file 1000000\n"
        )
    (tmp_path / "own").write_text("0::/job/step\n")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "_OWN_CGROUP", tmp_path / "own")
    assert memory.free() == 2_000_000


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other allocators do it unasked")
def test_freed_memory_between_living_blocks_is_handed_back():
    blocks = [b"x" * (60_000 + size % 2) for size in range(2000)]
    living = blocks[::20]
    memory.release()
    del blocks
    before = memory.used()
    memory.release()
    assert before - memory.used() > 15 * sum(map(len, living))


IDLE_THREADS = """
import threading
import numpy as np
from mtviewer import memory

memory.share_heap()
np.ones(30_000_000, np.uint8)  # after this, glibc serves smaller arrays from its heaps
before, together = memory.used(), threading.Barrier(6)

def work():
    array = np.ones(25_000_000, np.uint8)
    together.wait()

threads = [threading.Thread(target=work) for _ in range(6)]
[thread.start() for thread in threads], [thread.join() for thread in threads]
memory.release()
print(memory.used() - before)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Other allocators have their own ways.")
def test_what_threads_have_freed_goes_back_to_the_system():
    assert int(subprocess.check_output([sys.executable, "-c", IDLE_THREADS])) < 25_000_000

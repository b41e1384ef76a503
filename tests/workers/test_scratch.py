import os
import subprocess
import tempfile

from workers.runner_process import remove_abandoned_scratch


def test_a_killed_workers_files_go_before_it_is_reaped_and_a_live_ones_stay(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as live, subprocess.Popen(["true"]) as ended:
        os.waitid(os.P_PID, ended.pid, os.WEXITED | os.WNOWAIT)
        for worker in (live, ended):
            (tmp_path / f"casewise-worker-{worker.pid}-x").mkdir()

        remove_abandoned_scratch()

    assert [folder.name for folder in tmp_path.iterdir()] == [f"casewise-worker-{live.pid}-x"]

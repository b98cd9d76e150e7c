import os

from jobs import DEVICE, run


def test_the_doctor():
    status, found = run("doctor", *DEVICE, ranks=2)
    assert (status, found["ranks"], found["faults"]) == (0, 2, [])
    assert [place["rank"] for place in found["placement"]] == [0, 1]
    assert found["transports"][0]["gigabytes_per_second"] > 0
    status, found = run("doctor", *DEVICE, env={**os.environ, "PMI_SIZE": "4"})
    assert status == 1
    assert "each is alone" in found["faults"][0]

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


def test_the_doctor_verifies_three_kinds_of_problem():
    status, found = run("doctor", "--verify", *DEVICE, ranks=2)
    assert (status, found["faults"]) == (0, [])
    (verified,) = found["verification"]
    solves = verified["solves"]
    assert [solve["precond"] for solve in solves] == ["amg", "amg", "fieldsplit"]
    assert all(solve["difference"] < 1e-6 for solve in solves)
    assert verified["weak_scaling"]["efficiency"] > 0

"""What a solve did."""

from typing import Any

from ._errors import NotConverged


class Report(dict[str, Any]):
    """The command line's JSON report. Each key is an attribute too: `report.plan`."""

    def __getattr__(self, key: str) -> Any:
        try:
            return self[key]
        except KeyError:
            raise AttributeError(f"the report has no {key!r}") from None


def require_converged(report: Report, x: Any) -> None:
    if report["status"] != "converged":
        raise NotConverged(f"{report['status']}: {report['message']}", x, report)

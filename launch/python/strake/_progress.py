"""What the keyword `verbose` prints."""

from ._report import Report


def show_iteration(iteration: int, residual: float) -> None:
    print(f"iteration {iteration:6}  residual {residual:.3e}", flush=True)


def show_result(report: Report) -> None:
    plan = f"{report['method']} with the preconditioner {report['precond']}"
    seconds = report["seconds"]
    print(
        f"{report['status']} after {report['iterations']} iterations of {plan}; "
        f"set-up {seconds['setup']:.3g} s, solve {seconds['solve']:.3g} s",
        flush=True,
    )

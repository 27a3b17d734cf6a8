"""Checks the table in docs/pypi-packages.md against the outcomes of the cases in ./popular."""

from importlib.metadata import version

from outcomes import Outcome

LISTED, LEAST_PASSING = 100, 90


def faults(page, outcomes):
    lines = page.partition("| Package | Version | Result |")[2].splitlines()[2:]
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines if line.startswith("|")]
    found = [f"{name} has no row" for name in outcomes.keys() - {row[0].replace("-", "_") for row in rows}]
    for package, listed_version, result in rows:
        outcome = outcomes.get(package.replace("-", "_"))
        if outcome is not (Outcome.PASSES if result.startswith("Passes") else Outcome.DIFFERS):
            found.append(f'{package} is listed as "{result}", but its outcome is {outcome}')
        if listed_version != version(package):
            found.append(f"{package} is listed at {listed_version}, but {version(package)} is pinned")
    passing = list(outcomes.values()).count(Outcome.PASSES)
    if len(rows) != LISTED or passing < LEAST_PASSING:
        found.append(f"{passing} of {len(rows)} pass, and {LEAST_PASSING} of {LISTED} must")
    if f"**{passing} answer as" not in page:
        found.append(f"the page does not say that {passing} answer as natively")
    return found

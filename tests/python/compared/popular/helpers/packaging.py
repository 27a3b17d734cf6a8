from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version


def call():
    versions = sorted(map(Version, ["1.10", "1.9.post1", "2.0rc1", "1!0.1", "1.9"]))
    requirement = Requirement("shop[fast] >=1.9,<2; python_version >= '3.12'")
    return versions, list(SpecifierSet("~=1.9").filter(versions)), str(requirement), requirement.marker.evaluate()

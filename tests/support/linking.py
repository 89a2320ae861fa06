"""Small shaders and root signatures to link, compiled by DXC."""

from functools import cache

from tests.support import dxc


@cache
def compiled(profile, hlsl, *arguments):
    return dxc.compile_hlsl(hlsl, "-T", profile, *arguments)


def root(text):
    return compiled("rootsig_1_1", f'#define R "{text}"', "-E", "R")


def rules(link, severity="error"):
    """The names of the rules found, without `Link.`."""
    found = link.findings[link.findings["severity"] == severity]
    return [rule.removeprefix("Link.") for rule in found["rule"]]

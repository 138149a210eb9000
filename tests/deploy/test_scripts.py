import os
import subprocess

import pytest

from tools.paths import ROOT

DEPLOY = ROOT / "deploy"
WHEEL = "edge_agent-1.0-py3-none-any.whl"


def run(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)


@pytest.fixture(scope="module")
def as_user():
    """So that no mistake in a script can install anything on this machine."""
    prefix = [] if os.geteuid() else ["unshare", "--user"]
    if run(*prefix, "id", "-u").stdout.strip() in ("", "0"):
        pytest.skip("needs an ordinary user, or user namespaces")
    return lambda *command: run(*prefix, *command)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--mosquito"], "unknown option"),
        ([ROOT, ROOT], "one source"),
        (["edge-agent"], "not a checkout"),
        ([WHEEL], "no such file"),
        (["git+file:///srv/edge-agent.git"], "@TAG"),
        (["git+ssh://git@localhost/edge-agent.git"], "@TAG"),
        (["file:///srv/edge-agent.git"], "start with git+"),
    ],
)
def test_the_installer_refuses_a_source_that_is_missing_or_not_pinned(as_user, arguments, words):
    done = as_user(DEPLOY / "install.sh", *arguments)
    assert done.returncode == 2 and words in done.stderr and done.stderr.count("\n") == 1


def test_the_uninstaller_takes_no_guess_at_an_option(as_user):
    assert "only option" in as_user(DEPLOY / "uninstall.sh", "--pruge").stderr
    assert "sudo" in as_user(DEPLOY / "uninstall.sh").stderr


def test_the_image_recipe_gives_pi_gen_a_stage_and_no_password(tmp_path):
    (builder := tmp_path / "pi-gen" / "stage2").mkdir(parents=True)
    builder = builder.parent
    (builder / "build.sh").write_text(
        '#!/bin/bash\nexport ARCH=arm64\nsource "$2"\necho "$STAGE_LIST${FIRST_USER_PASS:-}"\n'
    )
    (builder / "build.sh").chmod(0o755)
    (tmp_path / WHEEL).touch()
    command = DEPLOY / "image" / "build.sh", builder, tmp_path / WHEEL
    stage = builder / run(*command).stdout.split()[-1]
    step = stage / "00-edge-agent"
    assert (stage / "EXPORT_IMAGE").exists() and (step / "files" / WHEEL).exists()
    for script in (stage / "prerun.sh", step / "00-run.sh", step / "files/deploy/install.sh"):
        assert os.access(script, os.X_OK)
    (builder / "config").write_text("FIRST_USER_PASS=raspberry")
    assert "passwords" in run(*command).stderr


def test_the_scripts_pass_shellcheck(needs):
    needs("shellcheck")
    others = DEPLOY / "cloud-init" / "vendor-data", ROOT / "tests" / "systemd" / "manager.sh"
    done = run("shellcheck", "-x", *DEPLOY.rglob("*.sh"), *others)
    assert done.returncode == 0, done.stdout

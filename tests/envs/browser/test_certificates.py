import subprocess
from pathlib import Path

import pytest

from tests.command import alpha
from tests.envs.browser.site import Shop, write_task

pytestmark = [pytest.mark.heavy, pytest.mark.usefixtures("own_folder")]


def certificate(name, *signer):
    """Writes NAME.crt, and returns a file with both that and its key."""
    key = f"-newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout {name}.key -out {name}.crt"
    command = ["openssl", "req", "-x509", "-subj", f"/CN={name}", *key.split(), *signer]
    subprocess.run(command, check=True, capture_output=True)
    (both := Path(f"{name}.pem")).write_text(
        Path(f"{name}.crt").read_text() + Path(f"{name}.key").read_text()
    )
    return both


@pytest.mark.parametrize("given", ["shop.crt", "authority.crt"])
async def test_a_site_is_trusted_by_its_certificate_or_its_authority_and_no_other_is(visit, given):
    certificate("authority")
    signed = certificate("shop", "-CA", "authority.crt", "-CAkey", "authority.key")
    with Shop(signed) as shop, Shop(certificate("other")) as other:
        shop.other = other.url
        page = await visit(f"{shop.url}/form", site_certificate=given, allow_site=other.url)
        await page.click("Elsewhere")
        assert (shop.requests[0], other.requests) == ("/form", [])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "Give it, or its authority's, as --site-certificate"),
        (["--site-certificate", "other.crt"], "its certificate is not trusted"),
        (["--site-certificate", "shop.key"], "shop.key holds no certificate in PEM format"),
        (["--site-certificate", "absent.crt"], "Cannot read absent.crt"),
    ],
)
def test_a_certificate_that_will_not_do_is_named_before_the_run(tmp_path, flags, message):
    certificate("other")
    with Shop(certificate("shop")) as shop:
        task = write_task(tmp_path, shop.url, server_state=False)
        assert message in alpha("run", task, "--env", "browser", *flags, status=2).stderr

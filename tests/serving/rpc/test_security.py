import os

import grpc
import numpy as np
import pytest
import trustme
from grpc_health.v1 import health_pb2, health_pb2_grpc

from diayn_serving import AuthenticationError, Client, ServiceError, Tls, UnavailableError

MODEL, TOKEN, WRONG = "builtin:half-cheetah", "right-0123456789abcdef", "wrong-0123456789abcdef"


@pytest.fixture(scope="module")
def pem(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("pem"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca")
    for name, signer in {"server": authority, "client": authority, "other": trustme.CA()}.items():
        issued = signer.issue_cert("127.0.0.1")
        issued.cert_chain_pems[0].write_to_path(folder / name)
        issued.private_key_pem.write_to_path(folder / f"{name}.key")
    (folder / "token").write_text(f"{TOKEN}\r\n", "utf-8-sig")
    return folder


def tls_options(pem, key="server.key"):
    return "--tls-cert", pem / "server", "--tls-key", pem / key


def test_every_call_needs_the_token_and_health_does_not(serving, pem, command, tmp_path):
    with serving(MODEL, *tls_options(pem), "--token-file", pem / "token") as process:
        address, tls = process.address, Tls(pem / "ca")
        for token in (None, WRONG):
            with Client(address, tls=tls, token=token) as client:
                for call in (
                    client.info,
                    lambda: client.act(np.zeros(17), 0),
                    lambda: client.infer(np.zeros((9, 17))),
                    lambda: client.execute(0, 1),
                    lambda: client.watch().add(np.zeros(17)),
                ):
                    with pytest.raises(AuthenticationError):
                        call()
        with Client(address, tls=tls, token=TOKEN) as client, client.execute(0, 1) as goal:
            assert goal.step(np.zeros(17)).shape == (6,)
        with Client(address, token=TOKEN) as plain, pytest.raises(UnavailableError):
            plain.info()
        with grpc.secure_channel(address, tls.for_client()) as channel:
            assert health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest()).status
        np.save(rows := tmp_path / "rows.npy", np.zeros((9, 17)))
        secrets = "--tls-ca", pem / "ca", "--token-file", pem / "token"
        assert command("diayn", "infer", rows, "--server", address, *secrets).returncode == 0
    log = str(process.events())
    assert "UNAUTHENTICATED" in log
    assert "0123456789abcdef" not in log


def test_mutual_tls_admits_only_clients_of_its_authority(serving, pem):
    with serving(MODEL, *tls_options(pem), "--tls-ca", pem / "ca") as process:
        for own in ((), (pem / "other", pem / "other.key")):
            tls = Tls(pem / "ca", *own)
            with Client(process.address, tls=tls) as client, pytest.raises(UnavailableError):
                client.info()
        with Client(process.address, tls=Tls(pem / "ca", pem / "client", pem / "client.key")) as c:
            assert c.info().name == "half-cheetah"


def test_the_token_may_come_from_the_environment(serving):
    with serving(MODEL, env=os.environ | {"DIAYN_TOKEN": TOKEN}) as process:
        with Client(process.address) as client, pytest.raises(AuthenticationError):
            client.info()
        with Client(process.address, token=TOKEN) as client:
            assert client.info().name == "half-cheetah"


def test_a_setup_that_would_expose_the_server_is_refused(refusal, pem, tmp_path):
    (tmp_path / "empty").touch()
    everywhere = "--listen", "0.0.0.0:0"
    for options, cause in [
        ((*everywhere, *tls_options(pem)), "--allow-insecure-remote"),
        ((*everywhere, "--token-file", pem / "token"), "--allow-insecure-remote"),
        (("--metrics", "0.0.0.0:0"), "--allow-remote-metrics"),
        (("--token-file", tmp_path / "empty"), "16 to 4,000"),
        (tls_options(pem, "other.key"), "other.key"),
        (("--tls-ca", pem / "ca"), "--tls-cert"),
    ]:
        assert cause in refusal("diayn", "serve", MODEL, "--listen", "127.0.0.1:0", *options)


def test_a_client_keeps_its_token_off_a_bare_network():
    with pytest.raises(ServiceError, match="Without TLS"):
        Client("robot.invalid:50051", token=TOKEN)

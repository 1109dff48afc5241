"""TLS and tokens, with the real service and tokens from a real API server."""

import subprocess

import grpc
import pytest

from vtranslate import Error, ObjectRef
from vtranslate.v1 import translator_pb2 as pb

NAME = "vtranslate.example"


def certificate(directory, name):
    cert, key = directory / f"{name}.crt", directory / f"{name}.key"
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"]
    command += ["-subj", f"/CN={NAME}", "-addext", f"subjectAltName=DNS:{NAME}", "-out", cert, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    return cert, key


def test_a_call_over_tls_with_a_token_that_rotates(connect, serve, host, kubeconfigs, tmp_path):
    def mint(audience):
        request = {"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": {"audiences": [audience]}}
        minted = host.create(ObjectRef("v1", "ServiceAccount", "team-a", "vc-workload-dev"), request, "token")
        token.write_text(minted["status"]["token"])

    def code_of(client, **options):
        with pytest.raises(Error) as failure:
            client.get_tenant(**options)
        return failure.value.code

    (cert, key), keys, token = certificate(tmp_path, "ours"), tmp_path / "keys.json", tmp_path / "token"
    fetch_keys = ["kubectl", "--kubeconfig", kubeconfigs["host"], "get", "--raw", "/openid/v1/jwks"]
    keys.write_bytes(subprocess.check_output(fetch_keys))
    issuer = "https://kubernetes.default.svc.cluster.local"
    service = serve("--tls-cert", cert, "--tls-key", key, "--token-keys-file", keys, "--token-issuer", issuer)
    settings = {"ca_file": cert, "server_name": NAME, "token_file": token}

    mint("another-service")
    client = connect(service.address, **settings)
    assert code_of(client) is grpc.StatusCode.UNAUTHENTICATED
    mint("vtranslate")
    assert client.get_tenant().rules["clusterDomain"] == "cluster.local"
    assert code_of(connect(service.address, tenant="team-b/dev", **settings)) is grpc.StatusCode.PERMISSION_DENIED

    for mistrust in ({"ca_file": certificate(tmp_path, "theirs")[0]}, {"server_name": "another.example"}):
        code = code_of(connect(service.address, **settings | mistrust), timeout=0.5)
        assert code in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED)


def test_a_client_certificate_is_shown_and_may_rotate(connect, scripted, tmp_path):
    (ca, ca_key), (cert, key) = certificate(tmp_path, "server"), certificate(tmp_path, "client")
    trusted = certificate(tmp_path, "trusted")
    pair = (ca_key.read_bytes(), ca.read_bytes())
    credentials = grpc.ssl_server_credentials([pair], trusted[0].read_bytes(), require_client_auth=True)
    proxy = scripted(pb.GetTenantResponse(label_selector="in"), credentials=credentials)
    client = connect(proxy.address, ca_file=ca, server_name=NAME, cert_file=cert, key_file=key)
    with pytest.raises(Error):
        client.get_tenant(timeout=0.5)

    for new, old in zip(trusted, (cert, key), strict=True):
        new.replace(old)
    assert client.get_tenant().label_selector == "in"

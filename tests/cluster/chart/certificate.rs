//! The certificate that the chart's Job makes.

use super::*;

/// The Secret's data, once the ConfigMap is seen to hold the same authority.
fn trust(release: &Release) -> Value {
    let authority =
        release.shell(r"kubectl -n vtranslate get secret vtranslate-tls -o jsonpath='{.data.ca\.crt}' | base64 -d");
    assert_eq!(release.get("configmap vtranslate-ca")["data"]["ca.crt"], authority);
    release.get("secret vtranslate-tls")["data"].clone()
}

#[test]
fn racing_jobs_make_one_certificate_with_a_role_that_reaches_nothing_else() {
    let release = Release::prepare(&[]);
    sync(&release, "$CHART", "", "");
    assert_eq!(release.run_jobs(8).matches("made a certificate").count(), 1);
    let first = trust(&release);
    release.mount_volumes();
    release.shell(
        "cd root/etc/vtranslate/tls
         openssl verify -x509_strict -purpose sslserver -verify_hostname vtranslate.vtranslate.svc -CAfile ca.crt tls.crt
         openssl x509 -in tls.crt -checkend $((3649 * 86400))",
    );

    sync(&release, "$CHART", "--set image.tag=next", "--prune -l app.kubernetes.io/instance=vtranslate");
    release.run_jobs(1);
    assert_eq!(trust(&release), first);

    for (account, request, answer) in [
        ("vtranslate-issuer", "get secret/vtranslate-tls", "yes"),
        ("vtranslate-issuer", "get secret/other", "no"),
        ("vtranslate-issuer", "create secrets", "no"),
        ("vtranslate-issuer", "patch configmap/vtranslate-rules", "no"),
        ("vtranslate", "get secret/vtranslate-tls", "no"),
    ] {
        let question =
            format!("kubectl -n vtranslate auth can-i {request} --as system:serviceaccount:vtranslate:{account}");
        assert_eq!(release.shell(&format!("{question} || true")).trim(), answer, "{question}");
    }
}

#[test]
fn helm_keeps_the_released_charts_certificate_until_it_is_replaced() {
    let release = Release::prepare(&[]);
    unpack_released_chart(&release);
    // Helm 3 applies on the client, and helm 4 on the server.
    for mode in ["--server-side=false", "--server-side=true"] {
        release.shell(&format!("helm install vtranslate released/helm {mode}"));
        let first = trust(&release);
        for step in ["upgrade vtranslate $CHART --reuse-values", "upgrade vtranslate $CHART", "rollback vtranslate 1"] {
            release.shell(&format!("helm {step}"));
            assert_eq!(trust(&release), first, "{mode} {step}");
            release.run_jobs(1);
            assert_eq!(trust(&release), first, "the Job of {mode} {step}");
        }

        release.shell(&documented("## The generated certificate"));
        release.run_jobs(1);
        let second = trust(&release);
        assert_ne!(second["tls.key"], first["tls.key"]);
        release.deploy("");
        release.shell("helm uninstall vtranslate");
        assert_eq!(trust(&release), second);
        clear(&release);
    }
}

#[test]
fn rendered_manifests_keep_the_released_charts_certificate_and_mark_it_against_pruning() {
    let release = Release::prepare(&[]);
    unpack_released_chart(&release);
    for mode in APPLY_MODES {
        sync(&release, "released/helm", "", mode);
        let first = trust(&release);
        sync(&release, "$CHART", "", mode);
        release.run_jobs(1);
        assert_eq!(trust(&release), first);

        let both = "secret/vtranslate-tls configmap/vtranslate-ca";
        let marked = release.get(both);
        release.shell(&documented("## Upgrading from"));
        assert_eq!(release.get(both), marked, "the Job sets the marks that the manual does");
        clear(&release);
    }
}

package main

import (
	"context"
	"fmt"
	"log/slog"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

const name = "vtranslate-syncer"

// loadKubeconfig takes an empty path to mean the pod's service account.
func loadKubeconfig(path string) (config *rest.Config, err error) {
	if path == "" {
		config, err = rest.InClusterConfig()
	} else {
		config, err = clientcmd.BuildConfigFromFlags("", path)
	}
	if err != nil {
		return nil, err
	}
	config.UserAgent = name
	config.QPS = -1 // The workers and the API server's own fairness are limit enough.
	return config, nil
}

// describeHost adds the host's version and, as in vcluster, makes the Service with the tenant's name the owner of
// all copies, if there is one.
func describeHost(ctx context.Context, config *rest.Config, tenant vtranslate.Tenant, into *vtranslatev1.Cluster) error {
	host, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	version, err := host.ServerVersion()
	if err != nil {
		return fmt.Errorf("reading the host's version: %w", err)
	}
	into.HostVersion = version.GitVersion

	owner, err := host.CoreV1().Services(tenant.Namespace).Get(ctx, tenant.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		slog.Info("Copies get no owner, since the host has no such Service", "service", tenant.String())
		return nil
	}
	if err != nil {
		return fmt.Errorf("reading the host Service %s: %w", tenant, err)
	}
	into.Owner = &vtranslate.ObjectRef{ApiVersion: "v1", Kind: "Service", Namespace: owner.Namespace, Name: owner.Name, Uid: string(owner.UID)}
	return nil
}

package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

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
	config.Wrap(vtranslate.CompactJSON)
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
		log.Log.Info("Copies get no owner, since the host has no such Service", "service", tenant.String())
		return nil
	}
	if err != nil {
		return fmt.Errorf("reading the host Service %s: %w", tenant, err)
	}
	into.Owner = &vtranslate.ObjectRef{ApiVersion: "v1", Kind: "Service", Namespace: owner.Namespace, Name: owner.Name, Uid: string(owner.UID)}
	return nil
}

// awaitCopySelector waits for the service to say which host objects are this tenant's.
func awaitCopySelector(ctx context.Context, service *vtranslate.Client) (labels.Selector, error) {
	for {
		tenant, err := service.GetTenant(ctx)
		if err == nil {
			return labels.Parse(tenant.GetLabelSelector())
		}
		log.Log.Error(err, "Waiting for the service")
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(time.Second):
		}
	}
}

// newManager runs in the virtual cluster. Nothing here changes a cached object, so reads need no copies.
func newManager(config *rest.Config, options options) (manager.Manager, error) {
	settings := manager.Options{
		Cache:                         cache.Options{DefaultUnsafeDisableDeepCopy: new(true)},
		Metrics:                       metrics.Options{BindAddress: cmp.Or(options.metricsListen, "0")},
		LeaderElection:                options.leaderElect,
		LeaderElectionID:              name,
		LeaderElectionNamespace:       metav1.NamespaceSystem,
		LeaderElectionReleaseOnCancel: true,
	}
	settings.Controller.MaxConcurrentReconciles = options.workers
	return manager.New(config, settings)
}

// newHost caches the tenant's copies and all Nodes.
func newHost(config *rest.Config, namespace string, copies labels.Selector) (cluster.Cluster, error) {
	return cluster.New(config, func(settings *cluster.Options) {
		settings.Cache = cache.Options{
			DefaultNamespaces:            map[string]cache.Config{namespace: {}},
			DefaultLabelSelector:         copies,
			DefaultUnsafeDisableDeepCopy: new(true),
			ByObject:                     map[client.Object]cache.ByObject{nodes.object(): {Label: labels.Everything()}},
		}
	})
}

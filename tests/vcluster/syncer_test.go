package vcluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"testing"

	vclusterconfig "github.com/loft-sh/vcluster/config"
	"github.com/loft-sh/vcluster/pkg/config"
	"github.com/loft-sh/vcluster/pkg/controllers/resources/poddisruptionbudgets"
	"github.com/loft-sh/vcluster/pkg/controllers/resources/pods"
	"github.com/loft-sh/vcluster/pkg/mappings"
	"github.com/loft-sh/vcluster/pkg/mappings/resources"
	"github.com/loft-sh/vcluster/pkg/mappings/store"
	"github.com/loft-sh/vcluster/pkg/plugin"
	"github.com/loft-sh/vcluster/pkg/scheme"
	"github.com/loft-sh/vcluster/pkg/specialservices"
	"github.com/loft-sh/vcluster/pkg/syncer"
	"github.com/loft-sh/vcluster/pkg/syncer/synccontext"
	syncertypes "github.com/loft-sh/vcluster/pkg/syncer/types"
	"github.com/loft-sh/vcluster/pkg/util/blockingcacheclient"
	"github.com/loft-sh/vcluster/pkg/util/pluginhookclient"
	"github.com/loft-sh/vcluster/pkg/util/translate"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/yaml"
)

const (
	syncerCommand = "vcluster-syncer"
	syncerLeads   = "The syncer leads."
	syncerEnded   = "The syncer has ended:"
)

// TestMain makes the test binary vcluster's syncer too. That keeps its plugins in globals, so each start is a process.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == syncerCommand {
		fmt.Println(syncerEnded, runSyncer(context.Background(), os.Args[2], os.Args[3], os.Args[4], os.Args[5]))
		os.Exit(1)
	}
	m.Run()
}

// runSyncer starts vcluster's own plugin manager, clients, mappers, and pod and budget syncers, in vcluster's order.
func runSyncer(ctx context.Context, vclusterYAML, hostKubeconfig, virtualKubeconfig, proxyAddress string) error {
	log.SetLogger(klog.Background())
	options, optionsErr := loadConfig(vclusterYAML)
	host, hostErr := clientcmd.BuildConfigFromFlags("", hostKubeconfig)
	virtual, virtualErr := clientcmd.BuildConfigFromFlags("", virtualKubeconfig)
	throughProxy, proxyErr := clientcmd.LoadFromFile(virtualKubeconfig)
	if err := errors.Join(optionsErr, hostErr, virtualErr, proxyErr); err != nil {
		return err
	}
	host.QPS, virtual.QPS = -1, -1
	options.HostConfig, options.HostNamespace, options.HostClient = host, tenant.Namespace, kubernetes.NewForConfigOrDie(host)
	if err := setGlobals(ctx, options); err != nil {
		return err
	}

	// A plugin reaches the virtual cluster through vcluster's proxy, which listens only once the plugins have started.
	throughProxy.Clusters["test"].Server = "https://" + proxyAddress
	if err := plugin.DefaultManager.Start(ctx, virtual, throughProxy, options); err != nil {
		return err
	}
	if err := forward(ctx, proxyAddress, virtual.Host[len("https://"):], io.Discard); err != nil {
		return err
	}

	registry, err := newRegistry(ctx, options, virtual)
	if err != nil {
		return err
	}
	ended := make(chan error)
	for _, side := range []manager.Manager{registry.HostManager, registry.VirtualManager} {
		go func() { ended <- side.Start(ctx) }()
		side.GetCache().WaitForCacheSync(ctx)
	}
	for _, build := range []func(*synccontext.RegisterContext) (syncertypes.Object, error){pods.New, poddisruptionbudgets.New} {
		built, err := build(registry)
		if err != nil {
			return err
		}
		if err := syncer.RegisterSyncer(registry, built.(syncertypes.Syncer)); err != nil {
			return err
		}
	}
	if err := plugin.DefaultManager.SetLeader(ctx); err != nil {
		return err
	}
	fmt.Println(syncerLeads)
	return <-ended
}

// loadConfig lays vcluster.yaml over the chart's defaults, as Helm does.
func loadConfig(vclusterYAML string) (*config.VirtualClusterConfig, error) {
	values, err := vclusterconfig.NewDefaultConfig()
	if err != nil {
		return nil, err
	}
	if err := yaml.UnmarshalStrict([]byte(vclusterYAML), values); err != nil {
		return nil, err
	}
	merged, err := yaml.Marshal(values)
	if err != nil {
		return nil, err
	}
	return config.ParseConfigBytes(merged, tenant.Name, nil)
}

func setGlobals(ctx context.Context, options *config.VirtualClusterConfig) error {
	owner, err := options.HostClient.CoreV1().Services(tenant.Namespace).Get(ctx, tenant.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	owner.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Service"))
	translate.VClusterName, translate.Owner = tenant.Name, owner
	translate.Default = translate.NewSingleNamespaceTranslator(tenant.Namespace)
	specialservices.Default = specialservices.NewDefaultServiceSyncer()
	return nil
}

func newRegistry(ctx context.Context, options *config.VirtualClusterConfig, virtualConfig *rest.Config) (*synccontext.RegisterContext, error) {
	host, hostErr := manager.New(options.HostConfig, manager.Options{
		Scheme:    scheme.Scheme,
		Metrics:   metrics.Options{BindAddress: "0"},
		Cache:     cache.Options{DefaultNamespaces: map[string]cache.Config{tenant.Namespace: {}}},
		NewClient: pluginhookclient.NewPhysicalPluginClientFactory(blockingcacheclient.NewCacheClient),
	})
	virtual, virtualErr := manager.New(virtualConfig, manager.Options{
		Scheme:    scheme.Scheme,
		Metrics:   metrics.Options{BindAddress: "0"},
		NewClient: pluginhookclient.NewVirtualPluginClientFactory(blockingcacheclient.NewCacheClient),
	})
	if err := errors.Join(hostErr, virtualErr); err != nil {
		return nil, err
	}
	names, err := store.NewStore(ctx, virtual.GetClient(), host.GetClient(), store.NewMemoryBackend())
	if err != nil {
		return nil, err
	}
	registry := &synccontext.RegisterContext{
		Context:                ctx,
		Config:                 options,
		CurrentNamespace:       tenant.Namespace,
		CurrentNamespaceClient: host.GetClient(),
		Mappings:               mappings.NewMappingsRegistry(names),
		HostManager:            host,
		VirtualManager:         virtual,
	}
	return registry, resources.RegisterMappings(registry)
}

package lifecycle

import (
	"testing"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/tests/e2e/harness"
	"github.com/vtranslate/vtranslate/tests/e2e/harness/vcluster"
)

const (
	stockName  = "stock"
	ourName    = "ours"
	pluginName = "plugin"
)

var tenant = vtranslate.Tenant{Namespace: "vc-team-a", Name: "team-a"}

// contender starts what syncs between two fresh control planes, as an administrator of both.
type contender func(t testing.TB, host, virtual *harness.Cluster) programs

// programs are a running contender.
type programs struct {
	syncer *harness.Process
	// pluginPID is zero without the plugin.
	pluginPID int
	// Stock vcluster has no service.
	service    *harness.Process
	metricsURL string
}

func stockVCluster(binary string) contender {
	return func(t testing.TB, host, virtual *harness.Cluster) programs {
		stock := vcluster.New(t, vcluster.Options{Binary: binary, Host: host, Virtual: virtual, Tenant: tenant})
		stock.Start(t, vcluster.Release{Values: []string{vcluster.SyncBudgets}})
		return programs{syncer: stock.Process}
	}
}

// vclusterWithPlugin comes with the service that [harness.StartService] finds, under the built-in rules.
func vclusterWithPlugin(binary, plugin string) contender {
	return func(t testing.TB, host, virtual *harness.Cluster) programs {
		service := harness.StartService(t, "")
		metricsURL := service.ExposeMetrics(t)
		mended := vcluster.New(t, vcluster.Options{Binary: binary, Host: host, Virtual: virtual, Tenant: tenant})
		mended.Start(t, mended.WithPlugin(t, plugin, service, "--address", service.Address, "--plaintext"))
		plugins := mended.PluginPIDs()
		harness.Expect(t, "vcluster's plugins", len(plugins), 1)
		return programs{syncer: mended.Process, pluginPID: plugins[0], service: service.Process, metricsURL: metricsURL}
	}
}

// goSyncer comes with the service that [harness.StartService] finds.
func goSyncer(binary string) contender {
	return func(t testing.TB, host, virtual *harness.Cluster) programs {
		service := harness.StartService(t, "")
		metricsURL := service.ExposeMetrics(t)
		api := host.AddTenant(t, tenant)
		syncer := harness.Start(t, binary, "--virtual-kubeconfig", virtual.Kubeconfig, "--host-kubeconfig", host.Kubeconfig,
			"--server", service.Address, "--tenant", tenant.String(), "--dns-ip", "10.96.0.10", "--kubernetes-ip", api.Spec.ClusterIP)
		return programs{syncer: syncer, service: service.Process, metricsURL: metricsURL}
	}
}

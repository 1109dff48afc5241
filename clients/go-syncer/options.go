package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"net/netip"
	"time"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

type options struct {
	virtualKubeconfig, hostKubeconfig string
	service                           vtranslate.Config
	workers                           int
	sweepPeriod                       time.Duration
	leaderElect                       bool
	metricsListen                     string
}

func parseOptions(arguments []string, help io.Writer) (options, error) {
	var (
		o                   options
		tls                 vtranslate.TLS
		dnsIP, kubernetesIP netip.Addr
	)
	flags := flag.NewFlagSet("go-syncer", flag.ContinueOnError)
	flags.StringVar(&o.virtualKubeconfig, "virtual-kubeconfig", "", "kubeconfig `file` of the virtual cluster (required)")
	flags.StringVar(&o.hostKubeconfig, "host-kubeconfig", "", "kubeconfig `file` of the host (default: this pod's service account)")
	flags.StringVar(&o.service.Address, "server", "localhost:50051", "the service's `address`")
	flags.Func("tenant", "the tenant, as `NAMESPACE/NAME` (required)", func(text string) (err error) {
		o.service.Tenant, err = vtranslate.ParseTenant(text)
		return err
	})
	flags.TextVar(&dnsIP, "dns-ip", dnsIP, "`address` of the tenant's DNS Service (required)")
	flags.TextVar(&kubernetesIP, "kubernetes-ip", kubernetesIP, "`address` of the tenant's API Service (required)")
	useTLS := flags.Bool("tls", false, "use TLS; the other --tls flags imply it")
	flags.StringVar(&tls.CAFile, "tls-ca", "", "`file` of the authorities that sign the service's certificate (default: the system's)")
	flags.StringVar(&tls.CertFile, "tls-cert", "", "`file` of the client certificate")
	flags.StringVar(&tls.KeyFile, "tls-key", "", "`file` of the client certificate's key")
	flags.StringVar(&o.service.TokenFile, "token-file", "", "`file` of the bearer token for the service")
	flags.BoolVar(&o.service.PlaintextToken, "plaintext-token", false, "send the token without TLS, for a mesh that encrypts")
	flags.IntVar(&o.workers, "workers", 8, "how many objects to sync at once")
	flags.DurationVar(&o.sweepPeriod, "sweep-period", 10*time.Minute, "how often to go through all objects, woken or not")
	flags.BoolVar(&o.leaderElect, "leader-elect", false, "sync only while holding a Lease in the virtual cluster")
	flags.StringVar(&o.metricsListen, "metrics-listen", "", "`address` for /metrics, /livez and /readyz (default: none)")

	flags.SetOutput(io.Discard)
	err := flags.Parse(arguments)
	switch {
	case errors.Is(err, flag.ErrHelp):
		flags.SetOutput(help)
		flags.Usage()
		return o, err
	case err != nil:
		return o, err
	case flags.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case o.virtualKubeconfig == "" || o.service.Tenant.Name == "" || !dnsIP.IsValid() || !kubernetesIP.IsValid():
		return o, errors.New("--virtual-kubeconfig, --tenant, --dns-ip and --kubernetes-ip are required")
	case o.workers < 1 || o.sweepPeriod <= 0:
		return o, errors.New("--workers and --sweep-period must be positive")
	}
	o.service.Cluster = &vtranslatev1.Cluster{DnsIp: dnsIP.String(), KubernetesIp: kubernetesIP.String()}
	if *useTLS || tls != (vtranslate.TLS{}) {
		o.service.TLS = &tls
	}
	return o, nil
}

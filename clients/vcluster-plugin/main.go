// The vcluster plugin applies the service's rules to what an unmodified vcluster writes.
// vcluster starts it; docs/vcluster-plugin.md says how to set that up.
package main

import (
	"context"
	"math"
	"os"
	"runtime"
	"time"

	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/experimental"
	"google.golang.org/grpc/mem"

	"github.com/vtranslate/vtranslate/clients/vcluster-plugin/internal/protocol"
)

const (
	// A fixed window spares both sides the pings with which gRPC would size it.
	window = 4 << 20
	// hookWorkers keep their stacks from one call to the next. More calls than these still run at once.
	hookWorkers = 4
)

// gRPC clears all of a pooled buffer for each message, and its own next size after 32 KiB, which a pod passes, is 1 MiB.
func init() {
	experimental.SetDefaultBufferPool(mem.NewTieredBufferPool(256, 4<<10, 16<<10, 32<<10, 64<<10, 128<<10, 256<<10))
}

func main() {
	// A hook is so short that waking a second thread for it costs more than the hook does.
	runtime.GOMAXPROCS(1)
	go exitWithParent()
	goplugin.Serve(&goplugin.ServeConfig{
		HandshakeConfig: goplugin.HandshakeConfig{ProtocolVersion: 1, MagicCookieKey: "VCLUSTER_PLUGIN", MagicCookieValue: "vcluster"},
		Plugins:         goplugin.PluginSet{"plugin": registration{}},
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			// vcluster's escapes can make a legal pod several times gRPC's 4 MiB.
			return grpc.NewServer(append(options, grpc.MaxRecvMsgSize(math.MaxInt32),
				grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window), grpc.NumStreamWorkers(hookWorkers))...)
		},
	})
}

// exitWithParent keeps a plugin from writing for a vcluster that is gone, which never stops its plugins.
func exitWithParent() {
	for parent := os.Getppid(); os.Getppid() == parent; {
		time.Sleep(time.Second)
	}
	os.Exit(1)
}

// registration is the plugin as go-plugin takes it.
type registration struct {
	goplugin.NetRPCUnsupportedPlugin
}

var _ goplugin.GRPCPlugin = registration{}

func (registration) GRPCServer(_ *goplugin.GRPCBroker, listener *grpc.Server) error {
	protocol.RegisterPluginServer(listener, &server{})
	return nil
}

func (registration) GRPCClient(_ context.Context, _ *goplugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return protocol.NewPluginClient(conn), nil
}

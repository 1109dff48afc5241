package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync/atomic"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/vcluster-plugin/internal/protocol"
)

// hook sees a copy that vcluster is about to write to the host, and returns the fields that it takes over.
type hook func(p *plugin, ctx context.Context, host *unstructured.Unstructured) (specFields, error)

type hookKey struct {
	kind schema.GroupVersionKind
	name string
}

var hooks = map[hookKey]hook{
	{podKind, "CreatePhysical"}:    (*plugin).createPod,
	{podKind, "UpdatePhysical"}:    (*plugin).updatePod,
	{budgetKind, "CreatePhysical"}: (*plugin).createBudget,
	{budgetKind, "UpdatePhysical"}: (*plugin).updateBudget,
}

var errNotInitialized = errors.New("vcluster has not initialized the plugin")

// server speaks vcluster's protocol.
type server struct {
	protocol.UnimplementedPluginServer
	plugin atomic.Pointer[plugin]
}

func (s *server) Initialize(ctx context.Context, document *protocol.Document) (*emptypb.Empty, error) {
	// Only by now has go-plugin made os.Stderr a pipe to vcluster's log.
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, nil)).With("plugin", "vtranslate"))

	options, optionsErr := parseOptions(os.Getenv("PLUGIN_CONFIG"))
	vcluster, vclusterErr := parseVcluster(document.GetJson())
	if err := errors.Join(optionsErr, vclusterErr); err != nil {
		return nil, err
	}
	plugin, err := newPlugin(ctx, options, vcluster)
	s.plugin.Store(plugin)
	return &emptypb.Empty{}, err
}

func (s *server) GetPluginConfig(context.Context, *emptypb.Empty) (*protocol.Document, error) {
	var wanted []map[string]any
	for key := range hooks {
		wanted = append(wanted, map[string]any{"apiVersion": key.kind.GroupVersion().String(), "kind": key.kind.Kind, "types": []string{key.name}})
	}
	document, err := json.Marshal(map[string]any{"clientHooks": wanted})
	return &protocol.Document{Json: string(document)}, err
}

func (s *server) SetLeader(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	plugin := s.plugin.Load()
	if plugin == nil {
		return nil, errNotInitialized
	}
	plugin.budgets.start()
	return &emptypb.Empty{}, nil
}

func (s *server) Mutate(ctx context.Context, call *protocol.HookCall) (*protocol.HookReply, error) {
	plugin := s.plugin.Load()
	if plugin == nil {
		return nil, errNotInitialized
	}
	host := &unstructured.Unstructured{}
	if err := kubejson.Unmarshal([]byte(call.GetObjectJson()), &host.Object); err != nil {
		return nil, fmt.Errorf("reading the %s: %w", call.GetKind(), err)
	}
	hook := hooks[hookKey{schema.FromAPIVersionAndKind(call.GetApiVersion(), call.GetKind()), call.GetHook()}]
	if _, _, isCopy := vtranslate.VirtualName(host); hook == nil || !isCopy {
		return &protocol.HookReply{}, nil
	}
	fields, err := hook(plugin, ctx, host)
	if err != nil {
		// Tenants read this in an Event. Of the service's own status, gRPC would pass on only the bare cause.
		return nil, status.Error(codes.Aborted, err.Error())
	}
	if len(fields) == 0 {
		return &protocol.HookReply{}, nil
	}
	reply, err := fields.replaceIn(host)
	return &protocol.HookReply{ObjectJson: reply, Changed: true}, err
}

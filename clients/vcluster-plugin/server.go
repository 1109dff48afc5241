package main

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"sync/atomic"

	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/vtranslate/vtranslate/clients/vcluster-plugin/internal/protocol"
)

var errNotInitialized = errors.New("vcluster has not initialized the plugin")

// server speaks vcluster's protocol.
type server struct {
	protocol.UnimplementedPluginServer
	session atomic.Pointer[session]
}

type session struct {
	*plugin
	hooks map[hookKey]hook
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
	if err != nil {
		return nil, err
	}
	s.session.Store(&session{plugin, plugin.hooks()})
	return &emptypb.Empty{}, nil
}

func (s *server) GetPluginConfig(context.Context, *emptypb.Empty) (*protocol.Document, error) {
	session := s.session.Load()
	if session == nil {
		return nil, errNotInitialized
	}
	var wanted []map[string]any
	for key := range session.hooks {
		wanted = append(wanted, map[string]any{"apiVersion": key.GroupVersion().String(), "kind": key.Kind, "types": []string{key.event}})
	}
	document, err := json.Marshal(map[string]any{"clientHooks": wanted})
	return &protocol.Document{Json: string(document)}, err
}

func (s *server) SetLeader(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	session := s.session.Load()
	if session == nil {
		return nil, errNotInitialized
	}
	session.lead()
	return &emptypb.Empty{}, nil
}

func (s *server) Mutate(ctx context.Context, call *protocol.HookCall) (*protocol.HookReply, error) {
	session := s.session.Load()
	if session == nil {
		return nil, errNotInitialized
	}
	for key, hook := range session.hooks {
		if key.Kind == call.GetKind() && key.event == call.GetHook() {
			return hook(ctx, key.kind, call.GetObjectJson())
		}
	}
	return &protocol.HookReply{}, nil
}

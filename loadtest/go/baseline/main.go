// Command baseline does the least that a translator written in Go would: it decodes a typed Pod and encodes it again.
package main

import (
	"context"
	"flag"
	"log/slog"
	"net"
	"os"
	"runtime"
	"runtime/debug"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

type baseline struct {
	vtranslatev1.UnimplementedTranslatorServiceServer
}

func (baseline) TranslateObject(_ context.Context, request *vtranslatev1.TranslateObjectRequest) (*vtranslatev1.TranslateObjectResponse, error) {
	var pod corev1.Pod
	if err := json.Unmarshal(request.GetObject().GetJson(), &pod); err != nil {
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}
	encoded, err := json.Marshal(&pod)
	if err != nil {
		return nil, status.Error(codes.Internal, err.Error())
	}
	return &vtranslatev1.TranslateObjectResponse{
		Object: &vtranslatev1.Object{Form: &vtranslatev1.Object_Json{Json: encoded}},
	}, nil
}

func main() {
	listen := flag.String("listen", "127.0.0.1:0", "where to serve gRPC")
	flag.Parse()
	log := slog.New(slog.NewJSONHandler(os.Stderr, nil))
	if err := serve(*listen, log); err != nil {
		log.Error("cannot serve", "error", err)
		os.Exit(1)
	}
}

func serve(address string, log *slog.Logger) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	// Tuned as its owner would: a heap this small is otherwise collected all the time, and each call grows a new stack.
	debug.SetGCPercent(800)
	server := grpc.NewServer(grpc.NumStreamWorkers(uint32(64 * runtime.GOMAXPROCS(0))))
	vtranslatev1.RegisterTranslatorServiceServer(server, baseline{})
	log.Info("serving", "listen", listener.Addr().String())
	return server.Serve(listener)
}

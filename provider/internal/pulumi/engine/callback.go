package engine

import (
	"context"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
)

// callback is a function that the engine can call.
type callback struct {
	pulumirpc.UnimplementedCallbacksServer
	answer func(request []byte) error
}

// serveCallback serves answer on loopback for as long as the plugin runs. Its response is always empty, which asks
// nothing of the engine.
func serveCallback(answer func(request []byte) error) (*pulumirpc.Callback, error) {
	server, err := rpcutil.ServeWithOptions(rpcutil.ServeOptions{Init: func(server *grpc.Server) error {
		pulumirpc.RegisterCallbacksServer(server, callback{answer: answer})
		return nil
	}})
	return &pulumirpc.Callback{Target: fmt.Sprint("127.0.0.1:", server.Port), Token: "chartwave"}, err
}

func (c callback) Invoke(_ context.Context, call *pulumirpc.CallbackInvokeRequest) (*pulumirpc.CallbackInvokeResponse, error) {
	return &pulumirpc.CallbackInvokeResponse{}, safely.Call(func() error { return c.answer(call.GetRequest()) })
}

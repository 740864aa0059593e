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
	answer answer
}

// answer gives the response to a request. An empty one asks nothing of the engine.
type answer func(request []byte) (response []byte, err error)

// serveCallback serves answer on loopback for as long as the plugin runs.
func serveCallback(answer answer) (*pulumirpc.Callback, error) {
	server, err := rpcutil.ServeWithOptions(rpcutil.ServeOptions{Init: func(server *grpc.Server) error {
		pulumirpc.RegisterCallbacksServer(server, callback{answer: answer})
		return nil
	}})
	// A stack transform is called for every resource, and the engine fails one with a string that is not UTF-8 unless it accepts those.
	return &pulumirpc.Callback{Target: fmt.Sprint("127.0.0.1:", server.Port), Token: "chartwave", AcceptsByteString: true}, err
}

func (c callback) Invoke(_ context.Context, call *pulumirpc.CallbackInvokeRequest) (*pulumirpc.CallbackInvokeResponse, error) {
	result := &pulumirpc.CallbackInvokeResponse{}
	err := safely.Call(func() (err error) {
		result.Response, err = c.answer(call.GetRequest())
		return err
	})
	return result, err
}

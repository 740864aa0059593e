package main

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"reflect"
	"strings"
	"sync"

	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/clients"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/client-go/rest"
)

// wrapper stands on both sides of the provider: it sees the engine's calls, and the requests to the API server.
type wrapper struct {
	upserts, mutableSecrets bool
	// writes maps the identity of each object whose Create or Update is under way to its *write.
	writes sync.Map
}

// write is one Create or Update.
type write struct {
	creates bool
	// sent are the nulls of the inputs, and stored those that the API server returned.
	sent, stored []path
}

func (w *wrapper) intercept(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	if named, ok := request.(interface{ GetUrn() string }); ok && !isObject(named.GetUrn()) {
		if configure, ok := request.(*pulumirpc.ConfigureRequest); ok {
			w.configure(configure, info.Server)
		}
		return handle(ctx, request)
	}
	revealNulls(request.(proto.Message))
	var current *write
	switch r := request.(type) {
	case *pulumirpc.CreateRequest:
		current = &write{creates: !w.upserts, sent: nullsOf(plain(r.GetProperties()))}
		defer w.track(r.GetProperties(), current)()
	case *pulumirpc.UpdateRequest:
		current = &write{sent: nullsOf(plain(r.GetNews()))}
		defer w.track(r.GetNews(), current)()
	}
	response, err := handle(ctx, request)
	if err != nil {
		return response, err
	}
	switch r := response.(type) {
	case *pulumirpc.CheckResponse:
		keepCheckedNulls(request.(*pulumirpc.CheckRequest).GetNews(), r.GetInputs())
	case *pulumirpc.DiffResponse:
		w.diffNulls(request.(*pulumirpc.DiffRequest), r)
	case *pulumirpc.CreateResponse:
		current.keepNulls(r.GetProperties())
	case *pulumirpc.UpdateResponse:
		current.keepNulls(r.GetProperties())
	case *pulumirpc.ReadResponse:
		for _, null := range nullsOf(plain(request.(*pulumirpc.ReadRequest).GetProperties())) {
			null.fill(r.GetProperties(), nil)
		}
	}
	return response, nil
}

// isObject tells a Kubernetes object from a provider, a patch and a Helm release, in which nothing changes.
func isObject(urn string) bool {
	return strings.Contains(urn, "kubernetes:") && !strings.Contains(urn, "pulumi:providers:") &&
		!strings.Contains(urn, "Patch::") && !strings.Contains(urn, "helm.sh/v3:Release::")
}

func (w *wrapper) track(inputs *structpb.Struct, current *write) (done func()) {
	key := identity(plain(inputs))
	w.writes.Store(key, current)
	return func() { w.writes.Delete(key) }
}

type clientMaker = func(context.Context, *rest.Config) (*clients.DynamicClientSet, *clients.LogClient, error)

// configure reads the settings, and puts the wrapper in the way of the provider's requests.
func (w *wrapper) configure(request *pulumirpc.ConfigureRequest, provider any) {
	enabled := func(name, variable string) bool {
		return cmp.Or(request.GetVariables()["kubernetes:config:"+name], os.Getenv(variable)) == "true"
	}
	w.upserts = enabled("upsertExistingObjects", "PULUMI_K8S_UPSERT_EXISTING_OBJECTS")
	w.mutableSecrets = enabled("enableSecretMutable", "PULUMI_K8S_ENABLE_SECRET_MUTABLE")

	field := (*clientMaker)(reflect.ValueOf(provider).Elem().FieldByName("makeClient").Addr().UnsafePointer())
	original := *field
	*field = func(ctx context.Context, config *rest.Config) (*clients.DynamicClientSet, *clients.LogClient, error) {
		if config != nil {
			config.Wrap(func(next http.RoundTripper) http.RoundTripper { return transport{w, next} })
		}
		return original(ctx, config)
	}
}

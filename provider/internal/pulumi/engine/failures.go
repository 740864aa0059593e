package engine

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"sync"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/proto"
)

// Failures tells of a child's step that has failed, before the engine acts on that: it then ends the update, and soon
// afterwards this process. It is an error hook, which all charts of a run share.
type Failures struct {
	name string
	// handlers maps a child's URN to its OnFailure.
	handlers sync.Map
}

// ListenForFailures registers the hook. instance tells this provider from others of the run.
func (c *Component) ListenForFailures(ctx context.Context, instance string) (*Failures, error) {
	// The state keeps the name. Should a delete fail in a run without the hook, the engine shows that in place of the cause.
	sum := sha256.Sum256([]byte(providerURN(instance)))
	f := &Failures{name: fmt.Sprintf("chartwave-rollback-%x (to see why this delete failed, run the program with rollbackOnFailure)", sum[:2])}
	callback, err := serveCallback(f.tell)
	if err == nil {
		_, err = c.monitor.client.RegisterErrorHook(ctx, &pulumirpc.RegisterErrorHookRequest{Name: f.name, Callback: callback})
	}
	if err != nil {
		return nil, fmt.Errorf("register the hook for rollbackOnFailure: %w", err)
	}
	return f, nil
}

func (f *Failures) tell(request []byte) ([]byte, error) {
	failure := &pulumirpc.ErrorHookRequest{}
	if err := proto.Unmarshal(request, failure); err != nil {
		return nil, err
	}
	if handler, ok := f.handlers.LoadAndDelete(URN(failure.GetUrn())); ok {
		handler.(func(error))(errors.New(strings.Join(failure.GetErrors(), "\n")))
	}
	return nil, nil
}

package engine

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/proto"
)

// Steps tells when the engine begins to create or update a child. By then it has held that child against the targets, protect, the saved
// plan and the policies. It is a resource hook, which all charts of a run share.
type Steps struct {
	name string
	// children maps a URN to its Child.
	children sync.Map
}

// WatchSteps registers the hook. instance tells this provider from others of the run.
func (c *Component) WatchSteps(ctx context.Context, instance string) (*Steps, error) {
	sum := sha256.Sum256([]byte(providerURN(instance)))
	s := &Steps{name: fmt.Sprintf("chartwave-prepare-%x", sum[:2])}
	callback, err := serveCallback(s.begin)
	if err == nil {
		_, err = c.monitor.client.RegisterResourceHook(ctx, &pulumirpc.RegisterResourceHookRequest{Name: s.name, Callback: callback})
	}
	if err != nil {
		return nil, fmt.Errorf("register the hook that prepares an object: %w", err)
	}
	return s, nil
}

func (s *Steps) begin(request []byte) ([]byte, error) {
	step := &pulumirpc.ResourceHookRequest{}
	if err := proto.Unmarshal(request, step); err != nil {
		return nil, err
	}
	found, ok := s.children.LoadAndDelete(URN(step.GetUrn()))
	if !ok {
		return nil, nil
	}
	child := found.(Child)
	err := child.Prepare()
	if err == nil {
		return nil, nil
	}
	// The engine runs no error hook for this one.
	if child.OnFailure != nil {
		child.OnFailure(err)
	}
	return proto.Marshal(&pulumirpc.ResourceHookResponse{Error: err.Error()})
}

package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
)

// Transforms is a stack transform of chartwave's, which runs after the program's. It tells what those would make of a
// child, without a step. All charts of a run share it.
type Transforms struct {
	// asking counts the entries of the two maps.
	asking atomic.Int32
	// answers maps the transformKey of each question to a channel, and hiding has the children of Finalize.
	answers, hiding sync.Map
}

type transformKey struct{ parent, resourceType, name string }

// Transformed is a child as its provider would get it.
type Transformed struct {
	Inputs          Value
	IgnoreChanges   []string
	Retain, Protect bool
}

// WatchTransforms registers the stack transform.
func (c *Component) WatchTransforms(ctx context.Context) (*Transforms, error) {
	t := &Transforms{}
	callback, err := serveCallback(t.note)
	if err == nil {
		_, err = c.monitor.client.RegisterStackTransform(ctx, callback)
	}
	return t, err
}

func (t *Transforms) note(request []byte) ([]byte, error) {
	if t.asking.Load() == 0 {
		return nil, nil
	}
	seen := &pulumirpc.TransformRequest{}
	if err := proto.Unmarshal(request, seen); err != nil {
		return nil, err
	}
	key := transformKey{seen.GetParent(), seen.GetType(), seen.GetName()}
	if answer, ok := t.answers.LoadAndDelete(key); ok {
		options := seen.GetOptions()
		answer.(chan Transformed) <- Transformed{Struct(seen.GetProperties()), options.GetIgnoreChanges(), options.GetRetainOnDelete(), options.GetProtect()}
	}
	found, _ := t.hiding.Load(key)
	child, ok := found.(Child)
	if !ok {
		return nil, nil
	}
	if child.Final {
		seen.Properties = Encode(child.Inputs).wire.GetStructValue()
	}
	for _, path := range child.Withheld {
		delete(Struct(seen.GetProperties()).At(path[:2]...).wire.GetStructValue().GetFields(), path[2])
	}
	err := hideOnWire(seen.GetProperties(), child.Hidden)
	if err == nil && child.Unchecked {
		err = hideLists(seen.GetProperties())
	}
	if err != nil {
		return nil, err
	}
	return proto.Marshal(&pulumirpc.TransformResponse{Properties: seen.GetProperties()})
}

// Finalize has the last word on a child's inputs, until done is called. It undoes the transforms of a final child, and makes the hidden
// fields secret. If the child is unchecked, so becomes each list that has a secret in it: the Kubernetes provider's Check does that in
// the update, and a saved plan must have the same.
func (c *Component) Finalize(t *Transforms, child Child) (done func()) {
	key := transformKey{string(c.URN), child.Type, child.Name}
	t.hiding.Store(key, child)
	t.asking.Add(1)
	return func() {
		t.hiding.Delete(key)
		t.asking.Add(-1)
	}
}

func hideLists(fields *structpb.Struct) (err error) {
	for key, wire := range fields.GetFields() {
		switch value := (Value{wire}); {
		case value.IsSecret():
		case value.Items() != nil && value.hasSecret():
			err = errors.Join(err, Set(fields, key, Secret(value.Plain())))
		default:
			err = errors.Join(err, hideLists(wire.GetStructValue()))
		}
	}
	return err
}

// Transform sends a registration that names no package which the engine knows. The engine runs the transforms, and
// then turns it down without a trace.
func (c *Component) Transform(ctx context.Context, t *Transforms, child Child) (Transformed, error) {
	key, answer := transformKey{string(c.URN), child.Type, child.Name}, make(chan Transformed, 1)
	t.answers.Store(key, answer)
	defer t.answers.Delete(key)
	t.asking.Add(1)
	defer t.asking.Add(-1)
	req := c.request(child)
	req.PackageRef = noSuchPackage
	_, err := c.monitor.register(ctx, req, child.Inputs)
	select {
	case transformed := <-answer:
		if transformed.Inputs.hasByteString() {
			return Transformed{}, fmt.Errorf("a transform gives %s a string that is not UTF-8, which Kubernetes cannot store; encode it in base64", child.Name)
		}
		if err != nil {
			return transformed, nil
		}
	default:
		if err != nil && !strings.Contains(err.Error(), noSuchPackage) {
			return Transformed{}, fmt.Errorf("run the transforms on %s: %w", child.Name, err)
		}
	}
	return Transformed{}, fmt.Errorf("this version of Pulumi does not show chartwave what the transforms make of %s, so nothing is changed; "+
		"take a later chartwave, or an earlier Pulumi", child.Name)
}

const noSuchPackage = "chartwave-transform-only"

package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
)

// This file is a stack transform of chartwave's, which runs after the program's. It tells what those would make of a
// child, without a step, and has the last word on a child's inputs.

type transformKey struct{ parent, resourceType, name string }

// Transformed is a child as its provider would get it.
type Transformed struct {
	Inputs          Value
	IgnoreChanges   []string
	Retain, Protect bool
}

// watchTransforms registers the stack transform, unless another chart has.
func (c *Component) watchTransforms(ctx context.Context) error {
	_, err := c.shared.transform.do(func() (*pulumirpc.Callback, error) {
		callback, err := serveCallback(c.shared.onTransform)
		if err == nil {
			_, err = c.monitor.client.RegisterStackTransform(ctx, callback)
		}
		return callback, err
	})
	return err
}

// expect puts a value in one of the stack transform's maps, under a child's key, until done is called.
func (c *Component) expect(entries *sync.Map, child Child, value any) (done func()) {
	key := transformKey{string(c.URN), child.Type, child.Name}
	entries.Store(key, value)
	c.shared.asking.Add(1)
	return func() {
		entries.Delete(key)
		c.shared.asking.Add(-1)
	}
}

// onTransform answers a call of Transform, or finalizes a child: it undoes the transforms of a final one, makes the hidden fields secret,
// and puts back the ignoreChanges that a transform has replaced.
func (s *Shared) onTransform(request []byte) ([]byte, error) {
	if s.asking.Load() == 0 {
		return nil, nil
	}
	seen := &pulumirpc.TransformRequest{}
	if err := proto.Unmarshal(request, seen); err != nil {
		return nil, err
	}
	key := transformKey{seen.GetParent(), seen.GetType(), seen.GetName()}
	if answer, ok := s.answers.LoadAndDelete(key); ok {
		options := seen.GetOptions()
		answer.(chan Transformed) <- Transformed{Struct(seen.GetProperties()), options.GetIgnoreChanges(), options.GetRetainOnDelete(), options.GetProtect()}
	}
	found, _ := s.finalizing.Load(key)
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
	response := &pulumirpc.TransformResponse{Properties: seen.GetProperties()}
	options := seen.GetOptions()
	dropped := slices.DeleteFunc(slices.Clone(child.IgnoreChanges), func(path string) bool { return slices.Contains(options.GetIgnoreChanges(), path) })
	switch {
	case options == nil:
	case child.IsPolicyCopy():
		// These would keep a field from the policies, or the copy in the state.
		options.IgnoreChanges, options.Protect = child.IgnoreChanges, new(false)
		response.Options = options
	case len(dropped) > 0:
		options.IgnoreChanges = append(options.IgnoreChanges, dropped...)
		response.Options = options
	}
	return proto.Marshal(response)
}

// hideLists makes each list secret that has a secret in it. The Kubernetes provider's Check does that in the update, and a saved
// plan must have the same for a child that is unchecked.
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
func (c *Component) Transform(ctx context.Context, child Child) (Transformed, error) {
	if err := c.watchTransforms(ctx); err != nil {
		return Transformed{}, err
	}
	answer := make(chan Transformed, 1)
	defer c.expect(&c.shared.answers, child, answer)()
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

package engine

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/proto"
)

// Transforms tells what the program's transforms would make of a child, without a step. It is a stack transform that
// changes nothing, and so runs after the program's. All charts of a run share it.
type Transforms struct {
	// asking counts the questions under way, and answers maps each one's transformKey to a channel.
	asking  atomic.Int32
	answers sync.Map
}

type transformKey struct{ parent, resourceType, name string }

// Transformed is a child as its provider would get it.
type Transformed struct {
	Inputs        Value
	IgnoreChanges []string
	Retain        bool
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

func (t *Transforms) note(request []byte) error {
	if t.asking.Load() == 0 {
		return nil
	}
	seen := &pulumirpc.TransformRequest{}
	if err := proto.Unmarshal(request, seen); err != nil {
		return err
	}
	if answer, ok := t.answers.LoadAndDelete(transformKey{seen.GetParent(), seen.GetType(), seen.GetName()}); ok {
		answer.(chan Transformed) <- Transformed{Struct(seen.GetProperties()), seen.GetOptions().GetIgnoreChanges(), seen.GetOptions().GetRetainOnDelete()}
	}
	return nil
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

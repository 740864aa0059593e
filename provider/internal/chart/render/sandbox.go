package render

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"strings"

	"helm.sh/helm/v3/pkg/chart/loader"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/taint"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// A template can loop, recurse and allocate without end, and Go can neither stop a goroutine nor recover from a
// full stack or heap. So templates run in a second process of this program. This file is the parent's side of
// that, and worker.go the other.

// Lookup serves the lookup function. It returns the named object, or nil; or with no name, a list.
type Lookup func(ctx context.Context, gvk schema.GroupVersionKind, namespace, name string) (object.Fields, error)

// job is what a worker is given.
type job struct {
	Files        []*loader.BufferedFile
	Values       packed
	Release      releaseOptions
	Capabilities capabilities
	SkipSchema   bool
	Lookup       bool
	Variation
}

// message is what a worker says: a question, which is answered, or else the end.
type message struct {
	Question *question
	Rendered map[string]string
	Trace    draw.Trace
	Calls    []taint.Call
	Omitted  []string
	Problem  string
}

type question struct {
	Kind            schema.GroupVersionKind
	Namespace, Name string
}

type answer struct {
	// Found is JSON.
	Found   []byte
	Problem string
}

// runTemplates returns the worker's last message.
func runTemplates(ctx context.Context, work job, lookup Lookup) (message, error) {
	worker, err := takeWorker(ctx)
	if err != nil {
		return message{}, fmt.Errorf("start the process for its templates: %w", err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, MaxStepTime, ErrTooSlow)
	defer cancel()
	spared := context.AfterFunc(ctx, worker.kill)
	last, err := converse(ctx, worker.to, worker.from, work, lookup)
	switch isAlive := spared(); {
	case !isAlive:
		_ = worker.end()
		return message{}, context.Cause(ctx)
	case err != nil:
		ended := worker.end()
		return message{}, explainDeath(worker.stderr.String(), cmp.Or(ended, err))
	}
	worker.giveBack()
	if last.Problem != "" {
		return last, errors.New(last.Problem)
	}
	return last, nil
}

func converse(ctx context.Context, to *gob.Encoder, from *gob.Decoder, work job, lookup Lookup) (message, error) {
	work.Lookup = lookup != nil
	for err := to.Encode(work); ; {
		var said message
		if err == nil {
			err = from.Decode(&said)
		}
		if err != nil || said.Question == nil {
			return said, err
		}
		var reply answer
		found, problem := lookup(ctx, said.Question.Kind, said.Question.Namespace, said.Question.Name)
		if problem == nil {
			reply.Found, problem = json.Marshal(found)
		}
		if problem != nil {
			reply.Problem = problem.Error()
		}
		err = to.Encode(reply)
	}
}

// explainDeath words the end of a worker, whose own last words are a trace of no use to the chart's author.
func explainDeath(stderr string, cause error) error {
	switch {
	case strings.Contains(stderr, "stack overflow"):
		return fmt.Errorf("its templates call each other too deeply; the limit is %d MiB of stack. Look for a `tpl` that renders itself", maxTemplateStack>>20)
	case strings.Contains(stderr, outOfMemory), strings.Contains(stderr, "cannot allocate memory"):
		return fmt.Errorf("its templates need too much memory; the limit is %d MiB. Look for a loop or a recursion that runs away", MaxTemplateMemory>>20)
	}
	first, _, _ := strings.Cut(stderr, "\n")
	return fmt.Errorf("the process for its templates ended (%w) %s", cause, first)
}

// packed carries values to a worker with their Go types, which templates can tell apart: JSON would lose the
// difference between int64 and float64, and gob that between an empty list and none.
type packed struct {
	Leaf          any
	IsMap, IsList bool
	Fields        map[string]packed
	Items         []packed
}

func pack(value any) packed {
	switch v := value.(type) {
	case map[string]any:
		fields := make(map[string]packed, len(v))
		for key, child := range v {
			fields[key] = pack(child)
		}
		return packed{IsMap: true, Fields: fields}
	case []any:
		items := make([]packed, len(v))
		for i, child := range v {
			items[i] = pack(child)
		}
		return packed{IsList: true, Items: items}
	}
	return packed{Leaf: value}
}

func (p packed) unpack() any {
	switch {
	case p.IsMap:
		fields := make(map[string]any, len(p.Fields))
		for key, child := range p.Fields {
			fields[key] = child.unpack()
		}
		return fields
	case p.IsList:
		items := make([]any, len(p.Items))
		for i, child := range p.Items {
			items[i] = child.unpack()
		}
		return items
	}
	return p.Leaf
}

// PackValues encodes values with their types.
func PackValues(values Values) ([]byte, error) {
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(pack(values))
	return encoded.Bytes(), err
}

// UnpackValues undoes PackValues.
func UnpackValues(encoded []byte) (Values, error) {
	var decoded packed
	err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&decoded)
	values, _ := decoded.unpack().(Values)
	return values, err
}

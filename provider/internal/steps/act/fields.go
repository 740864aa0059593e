package act

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
)

// This file gives the output fields, which the input read asks for.

// field is one entry of that input.
type field struct {
	key  string
	id   object.ID
	path drift.Path
	// op is nil for an object that is not the chart's.
	op *operation.Operation
}

func (r Work) fields() (fields []field, err error) {
	rendered := r.Checked.Operations.Where(func(op *operation.Operation) bool { return op.Wanted != nil })
	for _, key := range slices.Sorted(maps.Keys(r.In.Read)) {
		f, err := r.field(key, rendered)
		if err != nil {
			return nil, err
		}
		fields = append(fields, f)
	}
	return fields, nil
}

func (r Work) field(key string, rendered []object.ID) (f field, err error) {
	f = field{key: key, path: drift.Patterns([]string{r.In.Read[key].Path})[0]}
	if f.id, err = r.In.Read[key].Object(rendered, r.Loaded.Release.Namespace); err != nil {
		return field{}, fmt.Errorf("input read.%s: %w", key, err)
	}
	if f.id.Is(object.Secret) && f.path[0] == "stringData" {
		f.path[0] = "data"
	}
	if slices.Contains(rendered, f.id) {
		f.op = r.Checked.Operations.Find(f.id)
	}
	return f, nil
}

// get reads the field's object, in the chart's own version if it has one.
func (f field) get(ctx context.Context, client *cluster.Client) (object.Fields, error) {
	version := ""
	if f.op != nil {
		version = f.op.Wanted.Body.GVK().Version
	}
	live, err := client.Get(ctx, f.id, version)
	if err != nil {
		return nil, fmt.Errorf("input read.%s: %w", f.key, err)
	}
	return live, nil
}

// output is a field's value as the program gets it.
func (r Work) output(f field, value any) (_ any, err error) {
	if !f.id.Is(object.Secret) {
		return engine.ConcealValue(value, secretsIn(r.Checked.Secrets, r.Loaded.Result, f.id)), nil
	}
	if f.path[0] == "data" {
		value = object.MapLeaves(value, func(leaf any) any {
			plain, _ := base64.StdEncoding.DecodeString(fmt.Sprint(leaf)) // the API server has encoded it
			if !utf8.Valid(plain) {
				err = fmt.Errorf("input read.%s: %s of %s is not text, and Pulumi has no other kind of string", f.key, f.path, f.id)
			}
			return string(plain)
		})
	}
	// Its annotations may hold a copy of its data.
	return engine.Secret(value), err
}

// missing is the error for an object that lacks the field. It lists what there is where the path goes astray.
func (f field) missing(live object.Fields) error {
	known := len(f.path) - 1
	for known > 0 && drift.At(live, f.path[:known]) == nil {
		known--
	}
	var paths []drift.Path
	switch parent := drift.At(live, f.path[:known]).(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(parent)) {
			paths = append(paths, append(slices.Clone(f.path[:known]), key))
		}
	case []any:
		for i := range parent {
			paths = append(paths, append(slices.Clone(f.path[:known]), i))
		}
	}
	if paths == nil {
		paths = []drift.Path{f.path[:known]}
	}
	return fmt.Errorf("input read.%s: %s has no %s. It has %s", f.key, f.id, f.path, text.List(paths))
}

// sourcesOutput is an output that only the state has. It tells a later run where each of the fields was read.
const sourcesOutput = "fieldSources"

// addSources adds that output, if there are fields.
func (r Work) addSources(outputs map[string]any) {
	sources := map[string]any{}
	for key := range r.In.Read {
		sources[key] = r.source(key)
	}
	if r.In.IsUnknown("read") || len(sources) > 0 && r.Decision.Guesses() {
		outputs[sourcesOutput] = object.Unknown
	} else if len(sources) > 0 {
		outputs[sourcesOutput] = sources
	}
}

func (r Work) source(key string) string {
	return object.Hash([]any{r.In.Read[key], r.Loaded.Release.Namespace}, "")
}

// ReadsAnew reports whether the input read has a field that no update has read yet. Only an attempt may wait for one.
func (r Work) ReadsAnew() bool {
	last := r.Observed.Stack.Chart.Inputs()
	return slices.ContainsFunc(slices.Collect(maps.Keys(r.In.Read)), func(key string) bool { return last.Str(sourcesOutput, key) != r.source(key) })
}

// lastValue is what an earlier run has read from the same place, or nil. A run that makes an attempt never falls back on it.
func (u *update) lastValue(key string) any {
	chart := u.Observed.Stack.Chart
	if u.isOpen() || chart.Inputs().Str(sourcesOutput, key) != u.source(key) {
		return nil
	}
	last, _ := chart.Unchanged()["fields"].(map[string]any)
	return last[key]
}

// readFields waits for each field. The chart is ready by now.
func (u *update) readFields(ctx context.Context) (map[string]any, error) {
	fields, err := u.fields()
	values := map[string]any{}
	for _, f := range fields {
		if values[f.key], err = u.awaitField(ctx, f, u.lastValue(f.key)); err != nil {
			break
		}
	}
	return values, err
}

// awaitField gives up on an object that exists after stuckSeconds, since the path may be wrong. last is what the field was,
// in a run without an attempt. That may be a refresh or a destroy, and so must not wait.
func (u *update) awaitField(ctx context.Context, f field, last any) (any, error) {
	defer u.Log.Status("")
	var live object.Fields
	var seen time.Time
	// Nothing is to come of a field that only the chart could have set.
	isFinal := f.op != nil && !f.id.IsCustom() && f.path[0] != "status" && f.op.Wanted.Body.Annotation("kubernetes.io/service-account.name") == "" &&
		(!f.id.Is(object.Secret, object.ConfigMap) || len(f.op.Wanted.Body.Map("data")) > 0)
	state := text.GivesUp(fmt.Sprintf("waiting for %s of %s", f.path, f.id), time.Now().Add(u.In.Timeout()))
	announce := sync.OnceFunc(func() { u.Log.Status(state) })
	err := cluster.Poll(ctx, u.In.Timeout(), func() (_ bool, err error) {
		live, err = f.get(ctx, u.Cluster.Client)
		if live != nil && seen.IsZero() {
			seen = time.Now()
		}
		done := drift.At(live, f.path) != nil || !u.isOpen() || live != nil && (isFinal || time.Since(seen) >= u.In.Stuck())
		if !done {
			announce()
		}
		return done, err
	})
	switch value := drift.At(live, f.path); {
	case err != nil && !errors.Is(err, cluster.ErrTimeout):
		return nil, err
	case value != nil:
		return u.output(f, value)
	case !u.isOpen() && u.Decision.Opens():
		// The engine has left the chart out, or is about to destroy it.
		return last, nil
	case live != nil:
		return nil, f.missing(live)
	case last != nil:
		u.Log.Warn(fmt.Sprintf("%s does not exist, so fields.%s keeps its last value", f.id, f.key))
		return last, nil
	}
	return nil, fmt.Errorf("input read.%s: %s does not exist after %s. Correct its name, or raise timeoutSeconds", f.key, f.id, u.In.Timeout())
}

// unchangedFields has the value of each field that the update will not change. The others are unknown.
func (p *preview) unchangedFields(ctx context.Context) (any, error) {
	if p.In.IsUnknown("read") {
		return object.Unknown, nil
	}
	values := map[string]any{}
	if p.Decision.Guesses() {
		rendered := object.IDs(p.Loaded.Result.Objects)
		for key := range p.In.Read {
			// A field that cannot be placed yet is a plain unknown.
			f, _ := p.field(key, rendered)
			values[key] = p.unknownField(f, nil)
		}
		return values, nil
	}
	fields, err := p.fields()
	for _, f := range fields {
		live, err := f.get(ctx, p.Cluster.Client)
		value := drift.At(live, f.path)
		values[f.key] = p.unknownField(f, value)
		switch {
		case err != nil:
			return nil, err
		case value == nil && live != nil && !p.Decision.Opens():
			p.Log.Warn(f.missing(live).Error())
		case value != nil && !p.mayChange(f, value):
			if values[f.key], err = p.output(f, value); err != nil {
				return nil, err
			}
		}
	}
	return values, err
}

// unknownField is the unknown for a field that is now as given. It is secret if the field's value will be.
func (p *preview) unknownField(f field, now any) any {
	expected := now
	for _, o := range p.Loaded.Result.Everything() {
		if o.ID == f.id && drift.At(o.Body, f.path) != nil {
			expected = drift.At(o.Body, f.path)
		}
	}
	// A map or a list is plain, whatever secrets it holds.
	if f.id.Is(object.Secret) || secretsIn(p.Checked.Secrets, p.Loaded.Result, f.id).Reveals(expected) {
		return engine.Secret(object.Unknown)
	}
	return object.Unknown
}

func (p *preview) mayChange(f field, value any) bool {
	if !p.Decision.Opens() {
		return false
	}
	op, runsHooks := f.op, len(p.Decision.Events()) > 0
	if op == nil || f.path[0] == "status" {
		return runsHooks || p.Checked.Operations.Where((*operation.Operation).Writes) != nil
	}
	wanted, path := drift.At(op.Change().Body, f.path), f.path.String()
	isFixed := path == "metadata.uid" || slices.Contains(operation.ImmutablePaths(f.id, nil), path)
	switch {
	case !op.InPlace():
		return true
	case wanted != nil && op.Writes():
		return !reflect.DeepEqual(wanted, value)
	case wanted != nil:
		return false
	case isFixed:
		return f.id.Is(object.Service) && p.Checked.DryRun.Of(op).Readdressed && op.Writes()
	}
	return op.Writes() || runsHooks
}

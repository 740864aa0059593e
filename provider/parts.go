package provider

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/crd"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/uninstall"
)

// This file is the RPC methods of a chart's parts.

// behaviour is what a kind of part does. A delete's run is nil unless the program has declared the chart.
type behaviour struct {
	write  func(part.Run, context.Context, part.Step) error
	delete func(context.Context, part.Step, part.Run) error
}

var behaviours = map[string]behaviour{
	part.ReleaseType: {part.Run.WriteRelease, func(ctx context.Context, step part.Step, _ part.Run) error {
		return uninstall.Finish(ctx, step, nil)
	}},
	part.UninstallType: {part.Run.WriteUninstall, func(ctx context.Context, step part.Step, _ part.Run) error {
		return uninstall.Begin(ctx, step)
	}},
	part.CRDType: {part.Run.WriteCRD, deleteCRD},
	part.ObjectsType: {part.Run.WriteObjects, func(ctx context.Context, step part.Step, run part.Run) error {
		return uninstall.Objects(ctx, step, wantedBy(run))
	}},
}

func behaviourOf(urn string) (behaviour, error) {
	kind := engine.URN(urn).Type()
	does, ok := behaviours[string(kind)]
	if !ok {
		return does, fmt.Errorf("chartwave has no resource %q", kind)
	}
	return does, nil
}

func wantedBy(run part.Run) func(object.ID) bool {
	return func(id object.ID) bool { return run != nil && run.Wants(id) }
}

// deleteCRD is reached only with deleteCrds.
func deleteCRD(ctx context.Context, step part.Step, run part.Run) error {
	client, err := cluster.Connect(ctx, step.Connection)
	if err != nil {
		return err
	}
	note, err := crd.Shipper{Client: client, Owner: step.Release()}.LetGo(ctx, step.CRD, step.Token, wantedBy(run))
	if note != "" {
		step.Log.Info(note)
	}
	return err
}

func (s *server) Check(_ context.Context, req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	if _, err := behaviourOf(req.GetUrn()); err != nil {
		return nil, err
	}
	delete(req.GetNews().GetFields(), "metadata")
	return &pulumirpc.CheckResponse{Inputs: req.GetNews()}, nil
}

func (s *server) Diff(_ context.Context, req *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	if isObjects(req.GetUrn()) {
		// The engine then compares the inputs, field by field.
		return &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_UNKNOWN}, nil
	}
	olds, news := engine.Struct(req.GetOlds()).Object(), engine.Struct(req.GetNews()).Object()
	delete(olds, part.TokenOutput)
	response := &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_NONE}
	all := maps.Clone(olds)
	maps.Copy(all, news)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if !reflect.DeepEqual(olds[key], news[key]) {
			response.Changes, response.Diffs = pulumirpc.DiffResponse_DIFF_SOME, append(response.Diffs, key)
		}
	}
	return response, nil
}

func (s *server) Create(ctx context.Context, req *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error) {
	token := rand.Text()
	outputs, err := s.write(ctx, req.GetUrn(), req.GetProperties(), token, nil, req.GetPreview())
	if err != nil || req.GetPreview() {
		return &pulumirpc.CreateResponse{Properties: outputs}, err
	}
	return &pulumirpc.CreateResponse{Id: token, Properties: outputs}, nil
}

func (s *server) Update(ctx context.Context, req *pulumirpc.UpdateRequest) (*pulumirpc.UpdateResponse, error) {
	olds := engine.Struct(req.GetOlds())
	// A helm.v3.Release whose place the Release takes has no token, and nothing else that a part could use.
	token, old := rand.Text(), (*part.State)(nil)
	if olds.At(part.TokenOutput).Str() != "" {
		state, err := part.Decode(olds.Object())
		if err != nil {
			return nil, err
		}
		token, old = state.Token, &state
	}
	outputs, err := s.write(ctx, req.GetUrn(), req.GetNews(), token, old, req.GetPreview())
	return &pulumirpc.UpdateResponse{Properties: outputs}, err
}

// write runs a create or an update, and returns the part's outputs: its inputs, its token and any members.
func (s *server) write(ctx context.Context, urn string, inputs *structpb.Struct, token string, old *part.State, preview bool) (*structpb.Struct, error) {
	maps.DeleteFunc(inputs.GetFields(), func(key string, _ *structpb.Value) bool { return part.IsObjectKey(key) })
	does, step, run, err := s.newStep(urn, inputs)
	step.Token, step.Old = token, old
	switch {
	case err != nil:
		return nil, err
	case run != nil:
		if err := s.guard(ctx, func(ctx context.Context) error { return does.write(run, ctx, step) }); err != nil {
			return nil, step.Log.CleanError(err)
		}
	case !preview:
		return nil, errors.New("this resource is a part of a chartwave Chart, and cannot be declared on its own")
	}
	if isObjects(urn) && !preview {
		packed, err := engine.PackMembers(run.Members())
		if err = cmp.Or(err, engine.Set(inputs, engine.MembersOutput, packed)); err != nil {
			return nil, err
		}
	}
	return inputs, engine.Set(inputs, part.TokenOutput, token)
}

func isObjects(urn string) bool { return engine.URN(urn).Type() == part.ObjectsType }

func (s *server) newStep(urn string, state *structpb.Struct) (does behaviour, step part.Step, run part.Run, err error) {
	if does, err = behaviourOf(urn); err != nil {
		return does, step, nil, err
	}
	step.Log = s.host.Log(engine.URN(urn))
	step.State, err = part.Decode(engine.Struct(state).Object())
	if chart, ok := s.chart(step.Owner); ok {
		run, step.Log = chart.Run, chart.log.At(engine.URN(urn))
	}
	return does, step, run, err
}

func (s *server) Delete(ctx context.Context, req *pulumirpc.DeleteRequest) (*emptypb.Empty, error) {
	does, step, run, err := s.newStep(req.GetUrn(), req.GetProperties())
	if err == nil && isObjects(req.GetUrn()) {
		step.Members, err = engine.Members(engine.URN(req.GetUrn()), engine.Struct(req.GetProperties()))
	}
	if err != nil {
		return nil, err
	}
	if run != nil {
		// The credentials in the state may have expired.
		if step.Deletion = run.Deletion(); !step.Connection.Differs(run.Connection()) {
			step.Connection = run.Connection()
		}
	}
	err = s.guard(ctx, func(ctx context.Context) error { return does.delete(ctx, step, run) })
	if forgets(step.State, err) {
		step.Log.Warn(fmt.Sprintf("dropped from the state, as deleteUnreachable asks: %v", err))
		err = nil
	}
	return &emptypb.Empty{}, step.Log.CleanError(err)
}

// forgets reports whether err says that the cluster is gone, and the user has said to let go of it.
func forgets(state part.State, err error) bool {
	return errors.Is(err, cluster.ErrUnreachable) && (state.Connection.DeleteUnreachable || os.Getenv("PULUMI_K8S_DELETE_UNREACHABLE") == "true")
}

// Read finds a Crd gone if its CRD is, so that the next update makes it again. The other parts have no object.
func (s *server) Read(ctx context.Context, req *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error) {
	same := &pulumirpc.ReadResponse{Id: req.GetId(), Properties: req.GetProperties(), Inputs: req.GetInputs()}
	state, err := part.Decode(engine.Struct(req.GetProperties()).Object())
	if err != nil || state.CRD == "" {
		return same, err
	}
	if chart, ok := s.chart(state.Owner); ok && !state.Connection.Differs(chart.Connection()) {
		state.Connection = chart.Connection()
	}
	var live object.Fields
	err = s.guard(ctx, func(ctx context.Context) error {
		client, err := cluster.Connect(ctx, state.Connection)
		if err == nil {
			live, err = client.GetMetadata(ctx, object.Named(object.CRD, "", state.CRD))
		}
		return err
	})
	if live == nil && (err == nil || forgets(state, err)) {
		return &pulumirpc.ReadResponse{}, nil
	}
	if errors.Is(err, cluster.ErrUnreachable) && (state.Connection.SkipUnreachable || os.Getenv("PULUMI_K8S_SKIP_UPDATE_UNREACHABLE") == "true") {
		return same, nil
	}
	return same, err
}

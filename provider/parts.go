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
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/state"
	"github.com/chartwave/pulumi-chartwave/provider/internal/run"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/act/uninstall"
)

// This file is the RPC methods of a chart's parts.

// behaviour is what a kind of part does. Either function may be nil.
type behaviour struct {
	write  func(part.Run, context.Context, part.Step) error
	delete func(context.Context, part.Step) error
}

// The Prune part's delete belongs to its chart's run.
var behaviours = map[string]behaviour{
	part.ReleaseType:   {part.Run.WriteRelease, uninstall.Finish},
	part.UninstallType: {part.Run.WriteUninstall, uninstall.Begin},
	part.CRDType:       {nil, uninstall.Unrecorded},
	part.ObjectsType:   {nil, uninstall.Unrecorded},
	part.PruneType:     {},
	part.ReviewType:    {},
	part.FailureType:   {},
}

func behaviourOf(urn string) (behaviour, error) {
	does, ok := behaviours[typeOf(urn)]
	if !ok {
		return does, fmt.Errorf("chartwave has no resource %q", typeOf(urn))
	}
	return does, nil
}

func typeOf(urn string) string { return string(engine.URN(urn).Type()) }

func (s *server) Check(_ context.Context, req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	if _, err := behaviourOf(req.GetUrn()); err != nil {
		return nil, err
	}
	delete(req.GetNews().GetFields(), "metadata")
	for key, value := range s.shownBy(req.GetUrn(), req.GetNews()).Inputs() {
		if err := engine.Set(req.GetNews(), key, value); err != nil {
			return nil, err
		}
	}
	return &pulumirpc.CheckResponse{Inputs: req.GetNews()}, nil
}

// shownBy is empty for a part that shows no objects, or whose chart the program has not declared in this run.
func (s *server) shownBy(urn string, inputs *structpb.Struct) *part.Shown {
	found, ok := s.charts.Load(engine.URN(engine.Struct(inputs).At(part.OwnerInput).Str()))
	switch {
	case ok && typeOf(urn) == part.ReviewType:
		return &found.(declared).Registrar.Review
	case ok && typeOf(urn) == part.ObjectsType:
		return &found.(declared).Registrar.Objects
	}
	return &part.Shown{}
}

func (s *server) Diff(_ context.Context, req *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	switch typeOf(req.GetUrn()) {
	case part.ReviewType:
		// It exists for its inputs, and has no change of its own to show.
		s.shownBy(req.GetUrn(), req.GetNews()).Pass(engine.Struct(req.GetNews()))
		return &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_NONE}, nil
	case part.ObjectsType:
		return engine.DiffInputs(req, part.DigestInput, s.shownBy(req.GetUrn(), req.GetNews()).HideDiffs())
	}
	olds, news := engine.Struct(req.GetOlds()).Object(), engine.Struct(req.GetNews()).Object()
	delete(olds, part.TokenOutput)
	response := &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_NONE}
	for _, key := range object.Keys(olds, news) {
		if !reflect.DeepEqual(olds[key], news[key]) {
			response.Changes, response.Diffs = pulumirpc.DiffResponse_DIFF_SOME, append(response.Diffs, key)
		}
	}
	// The engine shows only the inputs that are named here.
	if len(response.Diffs) > 1 {
		response.Diffs = slices.DeleteFunc(response.Diffs, func(key string) bool { return key == part.AttemptInput })
	}
	if slices.Contains(response.Diffs, part.PruningInput) {
		response.Replaces = []string{part.PruningInput}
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
		decoded, err := part.Decode(olds.Object())
		if err != nil {
			return nil, err
		}
		token, old = decoded.Token, &decoded
	}
	outputs, err := s.write(ctx, req.GetUrn(), req.GetNews(), token, old, req.GetPreview())
	return &pulumirpc.UpdateResponse{Properties: outputs}, err
}

// write runs a create or an update, and returns the part's outputs: its inputs, its token and any members.
func (s *server) write(ctx context.Context, urn string, inputs *structpb.Struct, token string, old *part.State, preview bool) (*structpb.Struct, error) {
	// An update previews the steps that it skips because a resource that they depend on has failed. Such a step must start nothing.
	if preview && s.isUpdate.Load() {
		s.engine.StepSkipped(engine.URN(urn))
		return &structpb.Struct{}, nil
	}
	if typeOf(urn) == part.ReviewType {
		s.shownBy(urn, inputs).Pass(engine.Struct(inputs))
		return &structpb.Struct{}, nil
	}
	if typeOf(urn) == part.FailureType {
		return nil, s.failStep(urn, engine.Log{}, errors.New("this resource is a part of a chartwave Chart, and cannot be declared on its own"))
	}
	maps.DeleteFunc(inputs.GetFields(), func(key string, _ *structpb.Value) bool { return part.IsObjectKey(key) })
	does, step, chart, err := s.newStep(urn, inputs)
	step.Token, step.Old = token, old
	switch {
	case err != nil:
		return nil, err
	case chart == nil && !preview && typeOf(urn) != part.PruneType:
		return nil, errors.New("this resource is a part of a chartwave Chart, and cannot be declared on its own")
	case chart != nil && chart.Run != nil && does.write != nil:
		if err := s.guard(ctx, func(ctx context.Context) error { return does.write(chart.Run, ctx, step) }); err != nil {
			return nil, s.failStep(urn, step.Log, err)
		}
	}
	if typeOf(urn) == part.ObjectsType && !preview {
		packed, err := engine.PackMembers(*chart.Registrar.Members.Load())
		if err = cmp.Or(err, engine.Set(inputs, engine.MembersOutput, packed)); err != nil {
			return nil, err
		}
	}
	return inputs, engine.Set(inputs, part.TokenOutput, token)
}

// failStep gives the error of a part's step, once its chart lets the engine hear of that.
func (s *server) failStep(urn string, log engine.Log, cause error) error {
	if s.engine.StepFailed(engine.URN(urn), cause) {
		return run.Told(engine.URN(urn).Name())
	}
	return log.Failure(cause)
}

// newStep returns a nil chart unless the program has declared the part's chart in this run.
func (s *server) newStep(urn string, fields *structpb.Struct) (does behaviour, step part.Step, chart *declared, err error) {
	if does, err = behaviourOf(urn); err != nil {
		return does, step, nil, err
	}
	step.State, err = part.Decode(engine.Struct(fields).Object())
	step.Log = s.host.Log(engine.URN(urn))
	if step.Owner.IsValid() {
		step.Log = step.Log.Of(step.Owner.Name())
	}
	if found, ok := s.charts.Load(step.Owner); ok {
		chart = new(found.(declared))
		step.Log = chart.log.At(engine.URN(urn))
	}
	return does, step, chart, err
}

func (s *server) Delete(ctx context.Context, req *pulumirpc.DeleteRequest) (*emptypb.Empty, error) {
	does, step, chart, err := s.newStep(req.GetUrn(), req.GetProperties())
	if err != nil {
		return nil, err
	}
	switch typeOf(req.GetUrn()) {
	case part.ReviewType:
		return &emptypb.Empty{}, nil
	case part.PruneType:
		return &emptypb.Empty{}, s.prune(ctx, step.Token)
	}
	if step.Entries, err = state.PartEntries(engine.URN(req.GetUrn()), engine.Struct(req.GetProperties())); err != nil {
		return nil, err
	}
	if chart != nil {
		// The program's settings are newer than the state's, whose credentials may have expired.
		step.Deletion = chart.Registrar.Deletion
		if !step.Connection.Differs(chart.Registrar.Kube.Connection()) {
			step.Connection = chart.Registrar.Kube.Connection()
		}
	}
	for urn, found := range s.charts.Range {
		if !found.(declared).Failed {
			step.Declared = append(step.Declared, urn.(engine.URN))
		}
	}
	if chart != nil && step.Entries != nil && chart.Registrar.Release != step.Release() {
		return &emptypb.Empty{}, nil // the objects go on under the release's new name
	}
	err = s.guard(ctx, func(ctx context.Context) error { return does.delete(ctx, step) })
	if forgets(step.State, err) {
		step.Log.Warn(fmt.Sprintf("dropped from the state, as deleteUnreachable asks: %v", err))
		err = nil
	}
	return &emptypb.Empty{}, step.Log.Failure(err)
}

// prune does nothing unless the part's chart has just finished an update.
func (s *server) prune(ctx context.Context, token string) error {
	found, _ := s.pruners.Load(token)
	chart, ok := found.(declared)
	if !ok || chart.Run == nil {
		return nil
	}
	return chart.log.Failure(s.guard(ctx, chart.Prune))
}

// forgets reports whether err says that the cluster is gone, and the user has said to let go of it.
func forgets(of part.State, err error) bool {
	return errors.Is(err, cluster.ErrUnreachable) && (of.Connection.DeleteUnreachable || os.Getenv("PULUMI_K8S_DELETE_UNREACHABLE") == "true")
}

// Read leaves a part as it is. Every update looks at the cluster itself.
func (s *server) Read(_ context.Context, req *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error) {
	return &pulumirpc.ReadResponse{Id: req.GetId(), Properties: req.GetProperties(), Inputs: req.GetInputs()}, nil
}

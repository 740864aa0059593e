package provider

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/chartwave/pulumi-chartwave/provider/internal/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
)

// A chart has three custom resources of its own, its parts: Release, Uninstall and Crd. The engine runs their
// steps when it does not run Construct, and skips them when a chart is not targeted. This file is what they share.
//
// No change of inputs replaces a part. Each create draws a token and writes it to the cluster, and a delete acts
// only on its own token, so the delete that follows `up --replace` does nothing.

const tokenOutput = "token"

// part is the state of a part. Each kind uses some of the fields.
type part struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	// Owner is the chart's URN.
	Owner      string         `json:"owner"`
	Connection cluster.Config `json:"connection"`
	Token      string         `json:"token,omitempty"`

	Hooks          hooks.Settings `json:"hooks,omitzero"`
	TimeoutSeconds int32          `json:"timeoutSeconds,omitempty"`
	StuckSeconds   int32          `json:"stuckSeconds,omitempty"`

	CRD string `json:"crd,omitempty"`
}

func (p part) release() object.Owner { return object.Owner{Namespace: p.Namespace, Name: p.Name} }

// decodePart leaves out what a preview does not know.
func decodePart(wire *structpb.Struct) (part, error) {
	fields := unwrapStruct(wire)
	maps.DeleteFunc(fields, func(_ string, value any) bool { return hasUnknown(value) })
	return convert[part](fields)
}

// partInputs encodes p, with the fields that all parts have, and adds extra.
func (c *construction) partInputs(p part, extra map[string]any) (map[string]any, error) {
	p.Name, p.Namespace, p.Owner, p.Connection = c.owner.Name, c.owner.Namespace, string(c.urn), c.kube.connection()
	inputs, err := convert[map[string]any](p)
	if err != nil {
		return nil, err
	}
	inputs["connection"] = secret(inputs["connection"])
	// Transforms written for Chart v4 expect every child to have metadata. Check drops it again.
	inputs["metadata"] = map[string]any{"name": c.owner.Name, "labels": map[string]any{}, "annotations": map[string]any{}}
	maps.Copy(inputs, extra)
	return inputs, nil
}

// step is one create, update or delete of a part.
type step struct {
	part
	// old is nil in a create.
	old *part
	// chart is nil unless the program has declared the chart in this run.
	chart   *construction
	preview bool
	log     reporter
}

// behaviour is what a kind of part does.
type behaviour struct {
	write, delete func(context.Context, *step) error
}

func behaviourOf(urn string) (behaviour, error) {
	switch kind := resource.URN(urn).Type(); kind {
	case releaseType:
		return behaviour{writeRelease, deleteRelease}, nil
	case uninstallType:
		return behaviour{writeUninstall, deleteUninstall}, nil
	case crdType:
		return behaviour{writeCRD, deleteCRD}, nil
	default:
		return behaviour{}, fmt.Errorf("chartwave has no resource %q", kind)
	}
}

func (s *server) Check(_ context.Context, req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	if _, err := behaviourOf(req.GetUrn()); err != nil {
		return nil, err
	}
	delete(req.GetNews().GetFields(), "metadata")
	return &pulumirpc.CheckResponse{Inputs: req.GetNews()}, nil
}

func (s *server) Diff(_ context.Context, req *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	olds, news := unwrapStruct(req.GetOlds()), unwrapStruct(req.GetNews())
	delete(olds, tokenOutput)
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
	outputs, err := s.write(ctx, req.GetUrn(), req.GetProperties(), nil, req.GetPreview())
	if err != nil || req.GetPreview() {
		return &pulumirpc.CreateResponse{Properties: outputs}, err
	}
	return &pulumirpc.CreateResponse{Id: outputs.GetFields()[tokenOutput].GetStringValue(), Properties: outputs}, nil
}

func (s *server) Update(ctx context.Context, req *pulumirpc.UpdateRequest) (*pulumirpc.UpdateResponse, error) {
	old, err := decodePart(req.GetOlds())
	if err != nil {
		return nil, err
	}
	outputs, err := s.write(ctx, req.GetUrn(), req.GetNews(), &old, req.GetPreview())
	return &pulumirpc.UpdateResponse{Properties: outputs}, err
}

// write runs a create or an update, and returns the part's outputs: its inputs and its token.
func (s *server) write(ctx context.Context, urn string, inputs *structpb.Struct, old *part, preview bool) (*structpb.Struct, error) {
	does, st, err := s.newStep(urn, inputs)
	if err != nil {
		return nil, err
	}
	if st.old, st.preview, st.Token = old, preview, rand.Text(); old != nil {
		st.Token = old.Token
	}
	switch {
	case st.chart == nil && !preview:
		return nil, errors.New("this resource is a part of a chartwave Chart, and cannot be declared on its own")
	case st.chart != nil && st.chart.store != nil && st.chart.plan != nil:
		if err := s.guard(ctx, func(ctx context.Context) error { return does.write(ctx, st) }); err != nil {
			return nil, st.log.cleanError(err)
		}
	}
	inputs.Fields[tokenOutput] = structpb.NewStringValue(st.Token)
	return inputs, nil
}

func (s *server) newStep(urn string, state *structpb.Struct) (behaviour, *step, error) {
	does, err := behaviourOf(urn)
	if err != nil {
		return does, nil, err
	}
	st := &step{log: reporter{host: s.host, urn: urn}}
	if st.part, err = decodePart(state); err != nil {
		return does, nil, err
	}
	if st.chart = s.chart(st.Owner); st.chart != nil {
		st.log = st.chart.log.at(urn)
	}
	return does, st, nil
}

func (s *server) Delete(ctx context.Context, req *pulumirpc.DeleteRequest) (*emptypb.Empty, error) {
	does, st, err := s.newStep(req.GetUrn(), req.GetProperties())
	if err != nil {
		return nil, err
	}
	err = s.guard(ctx, func(ctx context.Context) error { return does.delete(ctx, st) })
	if st.forgets(err) {
		st.log.Warn(fmt.Sprintf("dropped from the state, as deleteUnreachable asks: %v", err))
		err = nil
	}
	return &emptypb.Empty{}, st.log.cleanError(err)
}

// forgets reports whether err says that the cluster is gone, and the user has said to let go of it.
func (p part) forgets(err error) bool {
	return errors.Is(err, cluster.ErrUnreachable) && (p.Connection.DeleteUnreachable || os.Getenv("PULUMI_K8S_DELETE_UNREACHABLE") == "true")
}

// Read finds a Crd gone if its CRD is, so that the next update makes it again. The other parts have no object.
func (s *server) Read(ctx context.Context, req *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error) {
	same := &pulumirpc.ReadResponse{Id: req.GetId(), Properties: req.GetProperties(), Inputs: req.GetInputs()}
	p, err := decodePart(req.GetProperties())
	if err != nil || p.CRD == "" {
		return same, err
	}
	var live object.Fields
	client, err := cluster.Connect(ctx, p.Connection)
	if err == nil {
		live, err = client.GetMetadata(ctx, object.Named(object.CRD, "", p.CRD))
	}
	if live == nil && (err == nil || p.forgets(err)) {
		return &pulumirpc.ReadResponse{}, nil
	}
	return same, err
}

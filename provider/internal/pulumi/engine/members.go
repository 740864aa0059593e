package engine

import (
	"cmp"
	"encoding/base64"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/packing"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// ObjectsType is the type of the one resource that stands for the children of a compact chart.
const ObjectsType = "chartwave:index:Objects"

// MembersOutput is its output that holds them: a secret, as base64 of gzipped JSON.
const MembersOutput = "members"

// Member is an object of a compact chart, as the Objects resource stores it.
type Member struct {
	Type string `json:"type"`
	Name string `json:"name"`
	UID  string `json:"uid,omitempty"`
	// Inputs are what it was last given, with the secrets marked.
	Inputs map[string]any `json:"inputs"`
	Retain bool           `json:"retain,omitempty"`
	// Depth is higher than that of all that it needs.
	Depth int `json:"depth,omitempty"`
	// Replaced names the attempt that last replaced it, and Rewritten one that wrote it with no change to show.
	Replaced  string `json:"replaced,omitempty"`
	Rewritten string `json:"rewritten,omitempty"`
}

// PackMembers gives the value of MembersOutput.
func PackMembers(members []Member) (map[string]any, error) {
	packed, err := packing.Pack(members)
	return Secret(base64.StdEncoding.EncodeToString(packed)), err
}

// Members reads the outputs of an Objects resource. It gives each member as the entry that it would be as a child.
func Members(holder URN, outputs Value) ([]*Entry, error) {
	var members []Member
	packed, err := base64.StdEncoding.DecodeString(outputs.At(MembersOutput).Str())
	if err := cmp.Or(err, packing.Unpack(packed, &members)); err != nil {
		return nil, fmt.Errorf("the state of %s is damaged: %w", holder, err)
	}
	parent := (&Entry{URN: holder}).ParentType()
	entries := make([]*Entry, 0, len(members))
	for _, member := range members {
		fields := member.Inputs
		if body := object.Fields(fields); IsKubernetes(member.Type) {
			id := body.ID()
			fields = map[string]any{
				"apiVersion": body["apiVersion"], "kind": id.Kind, "metadata": map[string]any{"name": id.Name, "namespace": id.Namespace, "uid": member.UID},
				"__inputs": fields, "__fieldManager": body.Annotation(object.FieldManager),
			}
		}
		wire, _ := structpb.NewStruct(fields) // it was JSON
		e := newEntry(resource.NewURN(holder.Stack(), holder.Project(), tokens.Type(parent), tokens.Type(member.Type), member.Name), Struct(wire))
		if e != nil {
			member.Inputs = nil
			e.Holder, e.member, e.Retained = holder, member, e.Retained || member.Retain
			entries = append(entries, e)
		}
	}
	return entries, nil
}

// IsMember reports whether the entry is a member, and no resource of its own.
func (e *Entry) IsMember() bool { return e.Holder != "" }

// Member gives a member as it is stored.
func (e *Entry) Member() Member {
	member := e.member
	member.Inputs = e.Unchanged()
	return member
}

// Depth is Member.Depth for a member, and 0 for a child.
func (e *Entry) Depth() int { return e.member.Depth }

package operation

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
)

// web is a workload that selects its pods by one label.
func web(kind, label, spec, pod string) string {
	labels := strings.Replace(label+", all: x", "all: x, ", "", 1)
	return fmt.Sprintf("%s web {spec: {selector: {matchLabels: {%s}}, template: {metadata: {labels: {%s}}, spec: {%s}}, %s}}", kind, label, labels, pod, spec)
}

// upgrade gives the operations that lead from some serving objects to others of the same names.
func upgrade(t *testing.T, from, to []string) (List, *plan.Plan) {
	planned, err := plan.Build(objecttest.Objects(to...), plan.Options{})
	require.NoError(t, err)
	var ops []*Operation
	for i, spec := range to {
		before, after := version(from[i]), version(spec)
		live := written(before)
		live["status"] = map[string]any{"readyReplicas": int64(1), "numberReady": int64(1)}
		for _, node := range planned.Objects() {
			if id := after.Body.ID(); node.ID == id {
				entry := &inventory.Entry{ID: id, UID: "uid", Release: app, Sent: before, Deployed: true}
				ops = append(ops, For(id, &Wanted{Node: node, Version: after}, Found{Entry: entry, Live: live, Known: true}, Policy{Release: app, Enforces: true}))
			}
		}
	}
	return NewList(ops, nil), planned
}

func replicaSets(op *Operation) ([]object.Fields, error) {
	set := objecttest.Body("ReplicaSet web-1 {metadata: {uid: set}, spec: {replicas: 1}}")
	set.Set(op.Live.Get("spec", "template"), "spec", "template")
	return []object.Fields{set}, nil
}

// beside is a namespace that has the given objects too.
func beside(specs ...string) Neighbours {
	return Neighbours{ReplicaSets: replicaSets, All: func(kind schema.GroupKind, _ string) ([]*object.Object, error) {
		return slices.DeleteFunc(objecttest.Objects(specs...), func(o *object.Object) bool { return !o.Is(kind) }), nil
	}}
}

const (
	onHostPort = "containers: [{ports: [{hostPort: 80}]}]"
	onVolume   = "volumes: [{persistentVolumeClaim: {claimName: data}}]"
	onOwnNodes = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {matchLabels: {all: x}}}]}}"
)

func TestOldPodsServeUnlessBothCannotRun(t *testing.T) {
	for name, c := range map[string]struct{ kind, label, spec, pod, outage string }{
		"nothing in the way":            {"Deployment", "b: x", "", "", ""},
		"Recreate":                      {"Deployment", "b: x", "strategy: {type: Recreate}", "", "its strategy is Recreate"},
		"a host port":                   {"Deployment", "b: x", "", onHostPort, "both need the host port 80"},
		"a volume":                      {"Deployment", "b: x", "", onVolume, "both need the volume of PersistentVolumeClaim ns/data"},
		"anti-affinity":                 {"Deployment", "b: x", "", onOwnNodes, "both need its nodes"},
		"the new selector has the pods": {"Deployment", "all: x", "", onHostPort, ""},
		"a DaemonSet":                   {"DaemonSet", "b: x", "", "", "a DaemonSet cannot run both"},
	} {
		ops, _ := upgrade(t, []string{web(c.kind, "a: x", c.spec, c.pod)}, []string{web(c.kind, c.label, c.spec, c.pod)})
		ops.LiveClaim = func(object.ID) object.Fields { return objecttest.Body("PersistentVolumeClaim data") }
		ops = ops.OverlapPods(beside(), Policy{})
		ops.Displace()
		op := ops.Wanted[0]
		assert.Empty(t, op.Displaces, name)
		assert.Equal(t, c.outage == "", op.OrphansPods(), name)
		assert.Equal(t, c.outage == "", len(ops.Predecessors(op)) == 1, name)
		assert.Contains(t, op.Outage, c.outage, name)
	}

	ops, _ := upgrade(t, []string{web("Deployment", "a: x", "", "")}, []string{web("Deployment", "b: x", "", "")})
	ops = ops.OverlapPods(Neighbours{All: beside().All, ReplicaSets: func(*Operation) ([]object.Fields, error) { return nil, errors.New("forbidden") }}, Policy{})
	assert.Error(t, ops.Refusal(), "pods that nothing records would run for ever")
}

func TestAPredecessorIsStoredAndGoesOnlyWithoutAnOwner(t *testing.T) {
	ops, _ := upgrade(t, []string{web("Deployment", "a: x", "", "")}, []string{web("Deployment", "b: x", "", "")})
	set := objecttest.Body("ReplicaSet web-1 {metadata: {uid: set}}")
	stored := reopen(ops.OverlapPods(beside(), Policy{}).Inventory(nil), nil)
	left := []Found{{Entry: stored.Entries[set.ID()], Live: set, Known: true}}
	for _, op := range []*Operation{ForLeaving(left, Surroundings{}, Policy{Protect: true, Retain: true})[0], ForUninstall(stored, app, 0)[1]} {
		require.Equal(t, []any{Delete, set.ID()}, []any{op.Action, op.ID})
		assert.Empty(t, op.Deletion.Spares(set))
		assert.NotEmpty(t, op.Deletion.Spares(objecttest.Body("ReplicaSet web-1 {metadata: {uid: set, ownerReferences: [{uid: new}]}}")))
	}
}

func TestAServiceFollowsItsNewPodsOrTellsOfTheGap(t *testing.T) {
	service := func(spec string) string { return "Service web {spec: {" + spec + "}}" }
	const old, reselected = "selector: {a: x}, ports: [{port: 80}]", "selector: {b: x}, ports: [{port: 80, targetPort: 81}]"
	same, relabelled := web("Deployment", "a: x", "", ""), web("Deployment", "b: x", "", "")
	moved := web("Deployment", "a: x", "", "containers: [{ports: [{containerPort: 81}]}]")
	for name, c := range map[string]struct {
		service, workload, outage string
		follows                   bool
	}{
		"a new selector, and a new port with it": {reselected, relabelled, "", true},
		"the old pods have the label already":    {"selector: {all: x}, ports: [{port: 80}]", same, "", false},
		"peers find each other by it":            {reselected + ", publishNotReadyAddresses: true", relabelled, "", false},
		"a numbered port moves with the pods":    {"selector: {a: x}, ports: [{port: 80, targetPort: 81}]", moved, "moves from 80 to 81", false},
		"a port moves without them":              {"selector: {a: x}, ports: [{port: 80, targetPort: 81}]", same, "", false},
		"it turns headless":                      {old + ", clusterIP: None", same, "created again", false},
	} {
		ops, planned := upgrade(t, []string{service(old), same}, []string{service(c.service), c.workload})
		ops.DeferServices(planned, Policy{})
		op := ops.Wanted[0]
		assert.Equal(t, c.follows, op.Wanted.Node.Follows != nil, name)
		assert.Equal(t, c.follows, len(ops.Wanted[1].Wanted.Node.Needs) == 0, name)
		assert.Equal(t, c.outage == "", op.Outage == "", name)
		assert.Contains(t, op.Outage, c.outage, name)
	}
}

func TestAGapInAChangeOfSelectorIsRefused(t *testing.T) {
	const (
		served  = "Service theirs {spec: {selector: {a: x}}}"
		denyAll = "NetworkPolicy deny {spec: {podSelector: {}}}"
		allows  = "NetworkPolicy theirs {spec: {podSelector: {matchLabels: {a: x}}, ingress: [{}]}}"
	)
	for name, c := range map[string]struct {
		pod        string
		neighbours []string
		refusal    string
	}{
		"nothing in the way":           {"", []string{served, denyAll}, ""},
		"a host port":                  {onHostPort, []string{served}, "both need the host port 80"},
		"a host port, and no Service":  {onHostPort, nil, ""},
		"another Deployment":           {"", []string{served, "Deployment other {spec: {selector: {matchLabels: {all: x}}}}"}, "would take them over"},
		"a policy for the old pods":    {"", []string{allows, denyAll}, "not of the new ones"},
		"it, and one that allows all":  {"", []string{allows, "NetworkPolicy all {spec: {podSelector: {}, ingress: [{}]}}"}, ""},
		"that policy alone":            {"", []string{allows}, ""},
		"it, and one for egress":       {"", []string{allows, "NetworkPolicy deny {spec: {podSelector: {}, policyTypes: [Egress]}}"}, ""},
		"a policy that lets them call": {"", []string{"NetworkPolicy db {spec: {ingress: [{from: [{podSelector: {matchLabels: {a: x}}}]}]}}"}, "not of the new ones"},
	} {
		for _, p := range []Policy{{}, {Restores: true}} {
			ops, _ := upgrade(t, []string{web("Deployment", "a: x", "", c.pod)}, []string{web("Deployment", "b: x", "", c.pod)})
			ops = ops.OverlapPods(beside(c.neighbours...), p)
			ops.GuardNetworkPolicies(beside(c.neighbours...), p)
			if c.refusal == "" || p.Restores {
				require.NoError(t, ops.Refusal(), name)
			} else {
				require.ErrorContains(t, ops.Refusal(), c.refusal, name)
			}
		}
	}
}

package operation

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
)

func TestLeaving(t *testing.T) {
	const claim, data, retained = "PersistentVolumeClaim a", "Release it may hold data", "Release it is retained"
	deletes := Surroundings{Rules: []plan.Rule{{Retain: new(false)}}}
	settings := []object.ID{object.Named(object.ConfigMap, "ns", "a")}
	annotate := func(key, value string) func(*Found) { return func(l *Found) { l.Live.Annotate(key, value) } }
	const ofNoUse = "Release it holds a generated value"
	generated := func(l *Found) { l.Entry.HasPassword = true }
	for name, c := range map[string]struct {
		spec         string
		left         func(*Found)
		surroundings Surroundings
		policy       Policy
		// want is the operation in an update, and inRollback that of an object which the failed revision added.
		want, inRollback string
	}{
		"a plain object":           {spec: "ConfigMap a", want: "Delete"},
		"it is gone":               {spec: claim, left: func(l *Found) { l.Live = nil }, want: "none"},
		"it was let go":            {spec: "ConfigMap a", left: func(l *Found) { l.Entry.Released = true }, surroundings: deletes, want: "Keep"},
		"it lost its annotations":  {spec: "ConfigMap a", left: func(l *Found) { delete(l.Live.Map("metadata"), "annotations") }, want: "Delete"},
		"a claim":                  {spec: claim, want: data},
		"a volume":                 {spec: "PersistentVolume a", want: data},
		"a Namespace":              {spec: "Namespace a", want: data},
		"a CRD":                    {spec: "CustomResourceDefinition a", want: retained},
		"a StatefulSet":            {spec: "StatefulSet a", want: "Delete"},
		"one that deletes claims":  {spec: "StatefulSet a {spec: {" + deletesClaims + "}}", want: data},
		"a claim that a rule lets": {spec: claim, surroundings: deletes, want: "Delete losing data", inRollback: data},
		"one that a run has kept":  {spec: claim, left: func(l *Found) { l.Entry.Retain = true }, surroundings: deletes, want: retained, inRollback: data},
		"a failed run has kept it": {spec: "ConfigMap a", left: func(l *Found) { l.Entry.Retain = true }, want: retained},
		"somebody has marked it":   {spec: "ConfigMap a", left: annotate("helm.sh/resource-policy", "keep"), want: retained},
		"a rule retains it":        {spec: "ConfigMap a", surroundings: Surroundings{Rules: []plan.Rule{{Retain: new(true)}}}, want: retained},
		"retainOnDelete":           {spec: "ConfigMap a", policy: Policy{Retain: true}, want: retained},
		"protect":                  {spec: "ConfigMap a", policy: Policy{Protect: true}, want: "Refuse", inRollback: "Release the chart is protected"},
		"it is another release's": {spec: claim, left: annotate(object.ReleaseName, "other"), surroundings: deletes,
			want: "Release it belongs to release ns/other"},
		"a hook is about to make it": {spec: "ConfigMap a", left: func(l *Found) { l.Live = nil }, surroundings: Surroundings{Hooks: settings},
			want: "Release it is a hook"},
		"the chart waits for it": {spec: "ConfigMap a", surroundings: Surroundings{Awaited: settings}, want: "Release the chart waits for it"},
		"it was adopted":         {spec: "ConfigMap a", left: func(l *Found) { l.Entry.Adopted = true }, want: "Release the update that adopted it"},
		"it cannot be looked up": {spec: "ConfigMap a", left: func(l *Found) { l.Live, l.Known = nil, false }, want: "Keep the cluster cannot be asked"},
		"somebody else made it": {
			spec: "ConfigMap a", left: func(l *Found) { l.Live = objecttest.Body("ConfigMap a {metadata: {uid: theirs}}") }, want: "Release somebody else has made it",
		},
		"another resource has it": {
			spec: "ConfigMap a", surroundings: Surroundings{ManagedElsewhere: map[string]bool{"uid": true}}, want: "Release another resource",
		},
		"a CRD under deleteCrds": {
			spec: "CustomResourceDefinition a", surroundings: Surroundings{Retention: plan.Retention{DeleteCRDs: true}}, want: "Delete losing data", inRollback: data,
		},
		"a given password":     {spec: "Secret a", want: "Delete"},
		"a generated password": {spec: "Secret a", left: generated, want: ofNoUse},
		"one that a rule lets": {
			spec: "Secret a", left: generated, surroundings: deletes, want: "Delete", inRollback: ofNoUse,
		},
		"custom resources are kept": {spec: "Widget a", surroundings: Surroundings{Retention: plan.Retention{RetainCustomResources: true}}, want: retained},
		"a Namespace in use": {
			spec: "Namespace a", surroundings: Surroundings{Rules: deletes.Rules, NamespacesInUse: map[string]bool{"a": true}},
			want: "Release it is still in use", inRollback: data,
		},
	} {
		for _, occasion := range []string{"first try", "retry", "rollback"} {
			t.Run(name+"/"+occasion, func(t *testing.T) {
				sent, policy, want := version(c.spec), c.policy, c.want
				left := Found{Entry: &inventory.Entry{ID: sent.Body.ID(), UID: "uid", Release: app, Sent: sent, Deployed: true}, Live: written(sent), Known: true}
				policy.Release = app
				if c.left != nil {
					c.left(&left)
				}
				switch first := NewList(nil, ForLeaving([]Found{left}, c.surroundings, policy)); {
				case occasion == "retry" && len(first.Leaving) > 0:
					left.Entry = reopen(first.Inventory(nil), left.Live).Entries[left.Entry.ID]
				case occasion == "rollback":
					left.Entry.Deployed, policy.RollsBack, want = false, true, cmp.Or(c.inRollback, want)
				}

				got := "none"
				for _, op := range ForLeaving([]Found{left}, c.surroundings, policy) {
					got = describe(op) + " " + string(op.Reason) + op.Refusal
				}
				assert.True(t, strings.HasPrefix(got, want), "%q does not begin with %q", got, want)
			})
		}
	}
}

func TestUninstall(t *testing.T) {
	for want, e := range map[Action]inventory.Entry{Delete: {}, Keep: {Retain: true}, Release: {Adopted: true}, "": {Released: true}} {
		e.ID = object.Named(object.PVC, "ns", "data")
		var got Action
		for _, op := range ForUninstall(inventory.Inventory{Entries: map[object.ID]*inventory.Entry{e.ID: &e}}, app, time.Minute) {
			got = op.Action
		}
		assert.Equal(t, want, got)
	}
}

func TestAnOldWorkloadGoesFirstOnlyIfItHoldsWhatTheNewOneNeeds(t *testing.T) {
	const antiAffinity = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {matchLabels: {app: a}}}]}}"
	for pod, displaces := range map[string]bool{
		"containers: [{ports: [{containerPort: 80}]}]":                    false,
		"containers: [{ports: [{containerPort: 80, hostPort: 80}]}]":      true,
		"hostNetwork: true, containers: [{ports: [{containerPort: 80}]}]": true,
		"volumes: [{persistentVolumeClaim: {claimName: ReadWriteOnce}}]":  true,
		"volumes: [{persistentVolumeClaim: {claimName: ReadWriteMany}}]":  false,
		antiAffinity: true,
	} {
		body := " {spec: {template: {metadata: {labels: {app: a}}, spec: {" + pod + "}}}}"
		old, fresh, policy := version("Deployment old"+body), version("Deployment new"+body), Policy{Release: app}
		wanted := For(fresh.Body.ID(), &Wanted{Node: &plan.Node{}, Version: fresh}, Found{Known: true}, policy)
		left := Found{Entry: &inventory.Entry{ID: old.Body.ID(), UID: "uid", Sent: old}, Live: written(old), Known: true}
		ops := NewList([]*Operation{wanted}, ForLeaving([]Found{left}, Surroundings{}, policy))
		ops.LiveClaim = func(id object.ID) object.Fields {
			return version("PersistentVolumeClaim c {spec: {accessModes: [" + id.Name + "]}}").Body
		}
		ops.Displace()
		assert.Equal(t, displaces, len(wanted.Displaces) > 0, pod)
	}
}

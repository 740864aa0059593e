package prune

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
)

func TestEveryCheck(t *testing.T) {
	const (
		ours   = "meta.helm.sh/release-name: app, meta.helm.sh/release-namespace: ns"
		child  = ours + ", chartwave/content-hash: a"
		hook   = ours + ", helm.sh/hook: test"
		keep   = ", helm.sh/resource-policy: keep"
		theirs = "meta.helm.sh/release-name: other, meta.helm.sh/release-namespace: ns"
		gone   = "gone"
	)
	settings := []object.ID{object.Named(object.ConfigMap, "ns", "a")}
	seen := map[string]bool{}
	for name, c := range map[string]struct {
		cause             Cause
		kind, annotations string
		guard             Guard
		want              string
	}{
		"a plain child goes":                   {LeftChart, "ConfigMap", child, Guard{}, ""},
		"so does a claim that the chart drops": {LeftChart, "PersistentVolumeClaim", child, Guard{}, ""},
		"and a stray":                          {Stray, "ConfigMap", child, Guard{}, ""},
		"and a hook by its policy":             {HookPolicy, "PersistentVolumeClaim", hook + keep, Guard{}, ""},
		"and a CRD that nobody ships":          {Unshipped, "CustomResourceDefinition", "", Guard{}, ""},
		"what is gone is not retained":         {LeftChart, "CustomResourceDefinition", gone, Guard{}, ""},
		"the run wants it":                     {Unshipped, "CustomResourceDefinition", "", Guard{Wanted: func(object.ID) bool { return true }}, StillWanted},
		"a hook is about to make it":           {LeftChart, "ConfigMap", gone, Guard{Hooks: settings}, NowAHook},
		"the chart waits for it":               {LeftChart, "ConfigMap", child, Guard{Awaited: settings}, Awaited},
		"a hook has made it":                   {LeftChart, "ConfigMap", hook, Guard{}, NowAHook},
		"another release has it":               {LeftChart, "PersistentVolumeClaim", theirs, Guard{}, NotOurs},
		"somebody else made it":                {Stray, "ConfigMap", "", Guard{}, NotOurs},
		"a hook has become a child":            {HookLeftover, "ConfigMap", hook + ", chartwave/content-hash: a", Guard{}, NotOurs},
		"another release ships it":             {Unshipped, "CustomResourceDefinition", "", Guard{Shippers: []object.Owner{{Name: "other"}}}, Shipped},
		"it is marked":                         {LeftChart, "ConfigMap", child + keep, Guard{}, Retained},
		"a CRD is by default":                  {LeftChart, "CustomResourceDefinition", "", Guard{}, Retained},
		"an input says so":                     {LeftChart, "Widget", child, Guard{Retention: plan.Retention{KeepCustomResources: true}}, Retained},
		"a rule says so":                       {LeftChart, "ConfigMap", child, Guard{Rules: []plan.Rule{{Retain: new(true)}}}, Retained},
		"a stray was to be retained":           {Stray, "ConfigMap", child + ", chartwave/retained: 'true'", Guard{}, Retained},
		"a stray claim":                        {Stray, "PersistentVolumeClaim", child, Guard{}, HoldsData},
		"a hook's claim":                       {HookLeftover, "PersistentVolumeClaim", hook, Guard{}, HoldsData},
		"a protected chart's stray":            {Stray, "ConfigMap", child, Guard{Protected: true}, Protected},
		"a namespace in use":                   {LeftChart, "Namespace", child, Guard{InUse: map[string]bool{"a": true}}, SheltersSome},
	} {
		candidate := Candidate{Cause: c.cause, Object: objecttest.Objects(c.kind + " a")[0]}
		if c.annotations != gone {
			candidate.Live = objecttest.Body(c.kind + " a {metadata: {annotations: {" + c.annotations + "}}}")
		}
		c.guard.Owners = []object.Owner{{Namespace: "ns", Name: "app"}}
		check := ""
		if reprieve := c.guard.Keeps(candidate); reprieve != nil {
			check = reprieve.Check
		}
		seen[check] = true
		assert.Equal(t, c.want, check, name)
	}
	for _, check := range checks {
		assert.True(t, seen[check.name], "no row meets the check %s", check.name)
	}
}

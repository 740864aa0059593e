package e2e

import (
	"maps"
	"net/http"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/chartwave/pulumi-chartwave/tests/cluster"
)

// This file holds an update to its preview.

// effects are what an update does, each as "Kind/name".
type effects struct{ Written, Rolled, Hooks []string }

func (e effects) sorted() effects {
	tidy := func(refs []string) []string { return slices.Compact(slices.Sorted(slices.Values(refs))) }
	return effects{tidy(e.Written), tidy(e.Rolled), slices.Sorted(slices.Values(e.Hooks))}
}

var (
	mentioned  = regexp.MustCompile(`([A-Z]\w+) \w+/([\w-]+)`)
	writtenCRD = regexp.MustCompile(`CustomResourceDefinition (\S+) (is updated|exists, and is taken up)`)
)

// mentions lists the objects on the lines that have the given words.
func mentions(messages, words string) (refs []string) {
	for line := range strings.Lines(messages) {
		_, rest, _ := strings.Cut(line, words)
		for _, found := range mentioned.FindAllStringSubmatch(rest, -1) {
			refs = append(refs, found[1]+"/"+found[2])
		}
	}
	return refs
}

// upAsPreviewed previews and updates through the proxy, and compares.
func (l *lab) upAsPreviewed(proxy *cluster.Proxy, flags ...string) {
	l.t.Helper()
	steps, messages := l.digest()
	promised := effects{Written: mentions(messages, "and to be deleted:"), Rolled: mentions(messages, " to roll, "), Hooks: mentions(messages, "hooks to run:")}
	changed, listed := memberChanges(steps)
	// The diff of an Objects resource that lags has what was written before.
	if l.stateLags {
		changed, listed, l.stateLags = nil, append(listed, changed...), false
	}
	for _, step := range steps {
		if step.ref() != "" && step.Op != "same" && (step.Op != "delete" || !step.OldState.RetainOnDelete) {
			changed = append(changed, step.ref())
		}
	}
	// A CRD's step may only bring the state up to date. A message tells of each write to one that exists.
	// Nor is an object written that leaves the Objects resource and stays.
	for _, ref := range changed {
		kind, name, _ := strings.Cut(ref, "/")
		if kind == "CustomResourceDefinition" || strings.Contains(messages, kind+" "+l.ns+"/"+name+" has left the chart and is retained") {
			listed = append(listed, ref)
		} else {
			promised.Written = append(promised.Written, ref)
		}
	}
	for _, found := range writtenCRD.FindAllStringSubmatch(messages, -1) {
		promised.Written = append(promised.Written, "CustomResourceDefinition/"+found[1])
	}

	var done effects
	var mu sync.Mutex
	resources := map[string]string{"widgets": "Widget", "rollouts": "Rollout", "replicasets": "ReplicaSet"}
	for kind, resource := range kinds {
		resources[parseResource(resource).Resource] = kind
	}
	proxy.Spy.Store(new(func(r *http.Request) {
		verb, target := describeWrite(r)
		if verb == "" {
			return
		}
		kind, name := resources[path.Base(path.Dir(target))], path.Base(target)
		mu.Lock()
		defer mu.Unlock()
		// The preview speaks of a replaced Deployment's ReplicaSets as its old pods.
		if kind == "ReplicaSet" && strings.Contains(messages, "its old pods") {
			return
		}
		// Jobs are hooks here. The record is written with neither an apply nor JSON, but is deleted like any object.
		if kind != "Job" && kind != "Pod" && !strings.HasPrefix(name, "sh.helm.") && !strings.HasPrefix(name, "chartwave.") {
			done.Written = append(done.Written, kind+"/"+name)
		}
	}))
	defer proxy.Spy.Store(nil)
	before, jobs := slices.Concat(l.list("Deployment"), l.list("StatefulSet")), len(l.creations("Job"))
	// Only its operator knows whether a Rollout rolls.
	promised.Rolled = slices.DeleteFunc(promised.Rolled, func(ref string) bool { return strings.HasPrefix(ref, "Rollout/") })
	output := l.must(l.Run(upArgs(flags...)...))
	for _, old := range before {
		ref := old.GetKind() + "/" + old.GetName()
		if now := l.get(ref); now != nil && !reflect.DeepEqual(podTemplate(&old), podTemplate(now)) {
			done.Rolled = append(done.Rolled, ref)
		}
	}
	for _, name := range l.creations("Job")[jobs:] {
		done.Hooks = append(done.Hooks, "Job/"+name)
	}
	// The preview only counts the hooks that are no Job, and a claim among those is updated in place.
	if strings.Contains(messages, "supporting object") {
		done.Written = slices.DeleteFunc(done.Written, l.isHookClaim)
	}
	// An object that enters or leaves the Objects resource in a switch of mode is not always written.
	promised.Written = append(promised.Written, slices.DeleteFunc(listed, func(ref string) bool { return !slices.Contains(done.Written, ref) })...)
	// Of an unfinished rollback, the preview says only that it comes first.
	if !strings.Contains(messages, "Rolling back: ") {
		require.Equal(l.t, promised.sorted(), done.sorted(), "%s\n%s", messages, output)
	}
}

func (l *lab) isHookClaim(ref string) bool {
	if !strings.HasPrefix(ref, "PersistentVolumeClaim/") {
		return false
	}
	live := l.get(ref)
	return live != nil && live.GetAnnotations()["helm.sh/hook"] != ""
}

// memberChanges reads the step on the Objects resource: the objects whose diff it shows, and, while children come or
// go, those that it only gains or loses.
func memberChanges(steps []previewStep) (changed, listed []string) {
	switching := slices.ContainsFunc(steps, func(step previewStep) bool { return step.ref() != "" })
	for _, step := range steps {
		if !strings.Contains(step.URN, ":Objects::") {
			continue
		}
		before, after := step.OldState.Inputs, step.NewState.Inputs
		keys := step.DiffReasons
		if step.Op == "create" || step.Op == "delete" {
			keys = slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
		}
		for _, key := range keys {
			kind, name, isObject := strings.Cut(key, " ")
			kind, _, _ = strings.Cut(kind, ".")
			if ref := kind + "/" + path.Base(name); isObject && switching && (before[key] == nil || after[key] == nil || step.Op == "delete") {
				listed = append(listed, ref)
			} else if isObject {
				changed = append(changed, ref)
			}
		}
	}
	return changed, listed
}

func podTemplate(o *unstructured.Unstructured) any {
	return o.Object["spec"].(map[string]any)["template"]
}

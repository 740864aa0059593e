package e2e

import (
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

var mentioned = regexp.MustCompile(`([A-Z]\w+) \w+/([\w-]+)`)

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
	for _, step := range steps {
		if step.ref() != "" && step.Op != "same" && (step.Op != "delete" || !step.OldState.RetainOnDelete) {
			promised.Written = append(promised.Written, step.ref())
		}
	}

	var done effects
	var mu sync.Mutex
	resources := map[string]string{"widgets": "Widget"}
	for kind, resource := range kinds {
		resources[parseResource(resource).Resource] = kind
	}
	proxy.Spy.Store(new(func(r *http.Request) {
		kind, name := resources[path.Base(path.Dir(r.URL.Path))], path.Base(r.URL.Path)
		if r.Method == http.MethodPost && name == "customresourcedefinitions" {
			kind, name = resources[name], "widgets."+l.group()
		} else if r.Method != http.MethodDelete && !strings.HasPrefix(r.Header.Get("Content-Type"), "application/apply-patch") {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		// Jobs are hooks here, and Secrets the record.
		if kind != "Job" && kind != "Secret" && kind != "Pod" {
			done.Written = append(done.Written, kind+"/"+name)
		}
	}))
	defer proxy.Spy.Store(nil)
	before, jobs := slices.Concat(l.list("Deployment"), l.list("StatefulSet")), len(l.creations("Job"))
	output := l.up(flags...)
	for _, old := range before {
		ref := old.GetKind() + "/" + old.GetName()
		if now := l.get(ref); now != nil && now.GetUID() == old.GetUID() && !reflect.DeepEqual(podTemplate(&old), podTemplate(now)) {
			done.Rolled = append(done.Rolled, ref)
		}
	}
	for _, name := range l.creations("Job")[jobs:] {
		done.Hooks = append(done.Hooks, "Job/"+name)
	}
	// Of a rollback that is owed, the preview says only that it comes first.
	if !strings.Contains(messages, "Rolling back: ") {
		require.Equal(l.t, promised.sorted(), done.sorted(), "%s\n%s", messages, output)
	}
}

func podTemplate(o *unstructured.Unstructured) any {
	return o.Object["spec"].(map[string]any)["template"]
}

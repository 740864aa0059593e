package load

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/generated"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// lookups has the cluster's answers to the templates, so that all renders of one load see the same cluster.
type lookups struct {
	mu      sync.Mutex
	answers map[lookupKey]object.Fields
	// secrets has the data of the Secrets among them.
	secrets generated.Texts
	// hasHidden says that one has a field which the last render hid.
	hasHidden bool
}

type lookupKey struct {
	gvk             schema.GroupVersionKind
	namespace, name string
}

// secretView gives the data that a render is to see of a Secret, or nil to hide the Secret.
type secretView func(id object.ID, data map[string]string) map[string]string

// lookup serves that function, or is nil without a cluster.
func (t templater) lookup() render.Lookup {
	if t.Cluster.Client == nil {
		return nil
	}
	return func(ctx context.Context, gvk schema.GroupVersionKind, namespace, name string) (object.Fields, error) {
		if slices.Contains(t.unfound, object.Named(gvk.GroupKind(), namespace, name)) {
			return nil, nil
		}
		found, err := t.ask(ctx, lookupKey{gvk, namespace, name})
		if found == nil || t.view == nil {
			return found, err
		}
		found = runtime.DeepCopyJSON(found)
		if name != "" {
			return t.viewed(gvk, found), nil
		}
		items := []any{}
		for _, item := range found.List("items") {
			if seen := t.viewed(gvk, item); seen != nil {
				items = append(items, map[string]any(seen))
			}
		}
		found["items"] = items
		return found, nil
	}
}

func (t templater) ask(ctx context.Context, question lookupKey) (object.Fields, error) {
	l := t.lookups
	l.mu.Lock()
	defer l.mu.Unlock()
	if found, asked := l.answers[question]; asked {
		return found, nil
	}
	found, err := t.Cluster.Client.Lookup(ctx, question.gvk, question.namespace, question.name)
	if err != nil {
		return nil, err
	}
	l.answers[question] = found
	for _, item := range append(found.List("items"), found) {
		id := idOf(question.gvk, item)
		l.hasHidden = l.hasHidden || t.hiddenIn(id) != nil
		if id.Is(object.Secret) && item.Map("data") != nil {
			l.secrets[id] = item.SecretData()
		}
	}
	return found, nil
}

// idOf names what lookup has found, which as an item of a list may lack its kind.
func idOf(gvk schema.GroupVersionKind, found object.Fields) object.ID {
	return object.Named(gvk.GroupKind(), found.ID().Namespace, found.ID().Name)
}

// hiddenIn gives the paths that the last render has hidden in one of its objects.
func (t templater) hiddenIn(id object.ID) []object.Path {
	return render.HiddenIn(cmp.Or(t.Observed.Stored, t.Observed.BeforeHelm, &record.Render{}).Hidden, id)
}

func (l *lookups) unfoundSecrets() (ids []object.ID) {
	for question, found := range l.answers {
		if found == nil && question.gvk.GroupKind() == object.Secret {
			ids = append(ids, object.Named(object.Secret, question.namespace, question.name))
		}
	}
	slices.SortFunc(ids, object.ID.Compare)
	return ids
}

func (l *lookups) hasFound(id object.ID) bool {
	for question, found := range l.answers {
		if found != nil && object.Named(question.gvk.GroupKind(), question.namespace, question.name) == id {
			return true
		}
	}
	return false
}

func (l *lookups) asksForSecret() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(l.answers)), func(key lookupKey) bool { return key.gvk.GroupKind() == object.Secret })
}

// viewed changes what lookup has found into what the render is to see, or gives nil.
func (t templater) viewed(gvk schema.GroupVersionKind, found object.Fields) object.Fields {
	id := idOf(gvk, found)
	if hidden := t.hiddenIn(id); t.placeholder != nil && (hidden != nil || id.Is(object.Secret)) {
		// `kubectl apply` and other tools leave a copy of the whole object in an annotation.
		var data secrecy.Set
		data.AddStrings(secrecy.Long(8, secrecy.SecretData(found)...)...)
		for key, value := range found.StringMap("metadata", "annotations") {
			if strings.HasPrefix(value, "{") || data.Reveals(value) {
				found.Annotate(key, "{}")
			}
		}
		for _, path := range hidden {
			if value := path.In(found); value != nil && (!id.Is(object.Secret) || path[0] != "data") {
				path.Replace(found, secrecy.ReplaceAll(value, t.placeholder, id.Path()))
			}
		}
	}
	if !id.Is(object.Secret) {
		return found
	}
	data := t.view(id, found.SecretData())
	if data == nil {
		return nil
	}
	delete(found, "data")
	for key, value := range data {
		found.Set(base64.StdEncoding.EncodeToString([]byte(value)), "data", key)
	}
	return found
}

// ownLookups gives the keys of a render's Secrets that have the value which the templates looked up there.
func (t templater) ownLookups(result *render.Result) generated.Texts {
	own := generated.Texts{}
	for id, data := range generated.TextsOf(result.Written()) {
		for key, value := range t.lookups.secrets[id] {
			if value != "" && data[key] == value && !t.isGiven(value) {
				if own[id] == nil {
					own[id] = map[string]string{}
				}
				own[id][key] = value
			}
		}
	}
	return own
}

// isGiven reports whether a text is one of the program's values.
func (t templater) isGiven(text string) bool { return hasLeaf(t.chart.Values, text) }

func hasLeaf(values render.Values, text string) (found bool) {
	object.Leaves(values, func(leaf any) { found = found || slices.Contains(spellings(leaf), text) })
	return found
}

// spellings are the texts that a value may be in a Secret: as it is, or out of base64.
func spellings(leaf any) []string {
	switch value := leaf.(type) {
	case nil, map[string]any, []any:
		return nil
	case float64:
		leaf = strconv.FormatFloat(value, 'f', -1, 64)
	}
	text := fmt.Sprint(leaf)
	return []string{text, cmp.Or(secrecy.Decoded(text), text)}
}

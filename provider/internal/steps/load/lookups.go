package load

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/generated"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// lookups has the cluster's answers to the templates, so that all renders of one load see the same cluster.
type lookups struct {
	mu      sync.Mutex
	answers map[lookupKey]object.Fields
	// secrets has the data of the Secrets among them.
	secrets generated.Texts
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
		found, err := t.ask(ctx, lookupKey{gvk, namespace, name})
		if found == nil || gvk.GroupKind() != object.Secret || t.view == nil {
			return found, err
		}
		found = runtime.DeepCopyJSON(found)
		if name != "" {
			return t.viewed(found), nil
		}
		items := []any{}
		for _, secret := range found.List("items") {
			if seen := t.viewed(secret); seen != nil {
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
	for _, secret := range append(found.List("items"), found) {
		if question.gvk.GroupKind() == object.Secret && secret.Map("data") != nil {
			l.secrets[secretID(secret)] = secret.SecretData()
		}
	}
	return found, nil
}

// secretID names a Secret, which as an item of a list may lack its kind.
func secretID(secret object.Fields) object.ID {
	return object.Named(object.Secret, secret.ID().Namespace, secret.ID().Name)
}

func (l *lookups) asksForSecret() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(l.answers)), func(key lookupKey) bool { return key.gvk.GroupKind() == object.Secret })
}

func (t templater) viewed(secret object.Fields) object.Fields {
	data := t.view(secretID(secret), secret.SecretData())
	if data == nil {
		return nil
	}
	if t.viewsCopies && secret.Annotation(corev1.LastAppliedConfigAnnotation) != "" {
		secret.Annotate(corev1.LastAppliedConfigAnnotation, "{}")
	}
	delete(secret, "data")
	for key, value := range data {
		secret.Set(base64.StdEncoding.EncodeToString([]byte(value)), "data", key)
	}
	return secret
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
	object.Leaves(values, func(leaf any) {
		if number, isNumber := leaf.(float64); isNumber {
			leaf = strconv.FormatFloat(number, 'f', -1, 64)
		}
		found = found || leaf != nil && (fmt.Sprint(leaf) == text || text != "" && secrecy.Decoded(fmt.Sprint(leaf)) == text)
	})
	return found
}

//go:build charts

package charts

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/action"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
)

var crdResource = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

// helmTemplate renders with the cluster's capabilities, and returns the objects by "Kind/name".
func (p *public) helmTemplate(flags []string) map[string]map[string]any {
	version, err := p.cluster.Typed.Discovery().ServerVersion()
	require.NoError(p.t, err)
	apis, err := action.GetVersionSet(p.cluster.Typed.Discovery())
	require.NoError(p.t, err)
	text := p.must(p.Helm(append([]string{
		"template", p.ns, p.archive, "-n", p.ns, "--include-crds", "--no-hooks", "--kube-version", version.GitVersion, "-a", strings.Join(apis, ","),
	}, flags...)...))
	objects := map[string]map[string]any{}
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		var document map[string]any
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return objects
		}
		require.NoError(p.t, err)
		documents, isList := document["items"].([]any)
		if !isList {
			documents = []any{document}
		}
		for _, item := range documents {
			if o := (unstructured.Unstructured{Object: item.(map[string]any)}); o.GetKind() != "" {
				objects[o.GetKind()+"/"+cmp.Or(o.GetNamespace(), p.ns)+"/"+o.GetName()] = o.Object
			}
		}
	}
}

// compare checks the children's inputs against two of Helm's renders; where those differ, a value is generated.
func (p *public) compare(first, second map[string]map[string]any) {
	var state struct {
		Deployment struct {
			Resources []struct {
				Type   string
				Custom bool
				Inputs map[string]any
			}
		}
	}
	require.NoError(p.t, json.Unmarshal([]byte(p.must(p.Run("stack", "export", "--show-secrets"))), &state))
	var keys []string
	for _, r := range state.Deployment.Resources {
		o := unstructured.Unstructured{Object: r.Inputs}
		if r.Type == "chartwave:index:Crd" {
			name := r.Inputs["crd"].(string)
			key := "CustomResourceDefinition/" + p.ns + "/" + name
			keys = append(keys, key)
			live, err := p.cluster.Dynamic.Resource(crdResource).Get(p.t.Context(), name, metav1.GetOptions{})
			require.NoError(p.t, err)
			// The server adds defaults beside the versions, which hold the schemas.
			want, _, _ := unstructured.NestedFieldNoCopy(first[key], "spec", "versions")
			got, _, _ := unstructured.NestedFieldNoCopy(live.Object, "spec", "versions")
			assert.Empty(p.t, differences(key, unwrap(got), unwrap(want), unwrap(want)))
		} else if r.Custom && strings.HasPrefix(r.Type, "kubernetes:") {
			key := o.GetKind() + "/" + cmp.Or(o.GetNamespace(), p.ns) + "/" + o.GetName()
			keys = append(keys, key)
			assert.Empty(p.t, differences(key, normalize(r.Inputs), normalize(first[key]), normalize(second[key])))
		}
	}
	assert.ElementsMatch(p.t, slices.Collect(maps.Keys(first)), keys)
}

// normalize drops chartwave's annotations, and undoes what the Kubernetes provider does to its inputs.
func normalize(o map[string]any) any {
	body := unwrap(o).(map[string]any)
	metadata, _ := body["metadata"].(map[string]any)
	delete(metadata, "namespace")
	annotations, _ := metadata["annotations"].(map[string]any)
	maps.DeleteFunc(annotations, func(key string, _ any) bool {
		return strings.HasPrefix(key, "chartwave/") || strings.HasPrefix(key, "pulumi.com/") || strings.HasPrefix(key, "meta.helm.sh/")
	})
	if plain, ok := body["stringData"].(map[string]any); ok {
		data, _ := body["data"].(map[string]any)
		data = maps.Clone(data)
		if data == nil {
			data = map[string]any{}
		}
		for key, value := range plain {
			data[key] = base64.StdEncoding.EncodeToString([]byte(value.(string)))
		}
		body["data"], body["stringData"] = data, nil
	}
	return body
}

func unwrap(value any) any {
	switch v := value.(type) {
	case map[string]any:
		if plaintext, ok := v["plaintext"].(string); ok {
			var decoded any
			_ = json.Unmarshal([]byte(plaintext), &decoded)
			return unwrap(decoded)
		}
		copied := map[string]any{}
		for key, child := range v {
			copied[key] = unwrap(child)
		}
		return copied
	case []any:
		var copied []any
		for _, child := range v {
			copied = append(copied, unwrap(child))
		}
		return copied
	case int64:
		return float64(v)
	}
	return value
}

func differences(path string, ours, first, second any) []string {
	var found []string
	switch want := first.(type) {
	case map[string]any:
		got, _ := ours.(map[string]any)
		other, _ := second.(map[string]any)
		for _, key := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(want)), maps.Keys(got))))) {
			found = append(found, differences(path+"."+key, got[key], want[key], other[key])...)
		}
		return found
	case []any:
		if got, _ := ours.([]any); len(got) == len(want) {
			for i := range want {
				found = append(found, differences(fmt.Sprintf("%s[%d]", path, i), got[i], want[i], second.([]any)[i])...)
			}
			return found
		}
	}
	generated := !reflect.DeepEqual(first, second) && ours != nil
	if generated || reflect.DeepEqual(ours, first) || empty(ours) && empty(first) || sameQuantity(path, ours, first) {
		return nil
	}
	return []string{fmt.Sprintf("%s: %v, where Helm has %v", path, ours, first)}
}

// empty values are all one to the API server.
func empty(value any) bool {
	fields, isMap := value.(map[string]any)
	return value == nil || reflect.ValueOf(value).IsZero() || isMap &&
		!slices.ContainsFunc(slices.Collect(maps.Values(fields)), func(v any) bool { return !empty(v) })
}

// sameQuantity allows for the Kubernetes provider, which writes 1000m as 1.
func sameQuantity(path string, a, b any) bool {
	if !strings.Contains(path, ".resources.") {
		return false
	}
	first, firstErr := resource.ParseQuantity(fmt.Sprint(a))
	second, secondErr := resource.ParseQuantity(fmt.Sprint(b))
	return firstErr == nil && secondErr == nil && first.Equal(second)
}

package e2e

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"
)

// These helpers read and change the objects of a lab.

// group is the API group of the lab's custom kind, Widget.
func (l *lab) group() string { return l.ns + ".example.com" }

func (l *lab) api(kind string) dynamic.ResourceInterface {
	resource := shared.Dynamic.Resource(parseResource(cmp.Or(kinds[kind], unrecordedKinds[kind], strings.ToLower(kind)+"s.v1."+l.group())))
	if slices.Contains(clusterScoped, kind) {
		return resource
	}
	return resource.Namespace(l.ns)
}

// get returns "Kind/name", or nil.
func (l *lab) get(ref string) *unstructured.Unstructured {
	kind, name, _ := strings.Cut(ref, "/")
	live, err := l.api(kind).Get(l.t.Context(), name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	require.NoError(l.t, err)
	return live
}

func (l *lab) live(ref string) *unstructured.Unstructured {
	l.t.Helper()
	live := l.get(ref)
	require.NotNil(l.t, live, "%s does not exist", ref)
	return live
}

func (l *lab) list(kind string) []unstructured.Unstructured {
	list, err := l.api(kind).List(l.t.Context(), metav1.ListOptions{})
	require.NoError(l.t, err)
	return list.Items
}

// names lists the objects of some kinds, less those that every namespace has.
func (l *lab) names(kinds ...string) []string {
	var names []string
	for _, kind := range kinds {
		for _, item := range l.list(kind) {
			if item.GetName() != "kube-root-ca.crt" && item.GetName() != "default" {
				names = append(names, kind+"/"+item.GetName())
			}
		}
	}
	return names
}

// uids maps the objects of some kinds to their UIDs, less the release's record.
func (l *lab) uids(kinds ...string) map[string]types.UID {
	uids := map[string]types.UID{}
	for _, kind := range kinds {
		for _, item := range l.list(kind) {
			if !strings.HasPrefix(item.GetName(), "sh.helm.") && !strings.HasPrefix(item.GetName(), "chartwave.") {
				uids[kind+"/"+item.GetName()] = item.GetUID()
			}
		}
	}
	return uids
}

func field(o *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(o.Object, path...)
	return value
}

// data reads the entry "key" of a ConfigMap or a Secret.
func (l *lab) data(ref string) string {
	l.t.Helper()
	value := field(l.live(ref), "data", "key")
	if !strings.HasPrefix(ref, "Secret/") {
		return value
	}
	decoded, err := base64.StdEncoding.DecodeString(value)
	require.NoError(l.t, err)
	return string(decoded)
}

// create makes an object behind Pulumi's back.
func (l *lab) create(document any) {
	l.t.Helper()
	o := &unstructured.Unstructured{}
	require.NoError(l.t, yaml.Unmarshal([]byte(manifest(document)), &o.Object))
	var err error
	l.eventually("its kind is served", func() bool {
		_, err = l.api(o.GetKind()).Create(l.t.Context(), o, metav1.CreateOptions{FieldManager: "someone"})
		return !apierrors.IsNotFound(err)
	})
	require.NoError(l.t, err)
}

func (l *lab) patch(ref, patch string, subresources ...string) {
	l.t.Helper()
	l.patchAs("someone", ref, patch, subresources...)
}

// patchAs writes under the given field manager.
func (l *lab) patchAs(manager, ref, patch string, subresources ...string) {
	l.t.Helper()
	kind, name, _ := strings.Cut(ref, "/")
	patchType := types.MergePatchType
	if strings.HasPrefix(patch, "[") {
		patchType = types.JSONPatchType
	}
	_, err := l.api(kind).Patch(l.t.Context(), name, patchType, []byte(patch), metav1.PatchOptions{FieldManager: manager}, subresources...)
	require.NoError(l.t, err)
}

func (l *lab) remove(ref string) {
	l.t.Helper()
	kind, name, _ := strings.Cut(ref, "/")
	require.NoError(l.t, l.api(kind).Delete(l.t.Context(), name, metav1.DeleteOptions{}))
	l.eventually(ref+" is gone", func() bool { return l.get(ref) == nil })
}

func (l *lab) replicas(ref string) int {
	l.t.Helper()
	return int(sighting{Unstructured: l.live(ref)}.count("spec", "replicas"))
}

func (l *lab) isReady(ref string) bool { return sighting{Unstructured: l.live(ref)}.ready() }

// hotfix is `kubectl set image` to app:hotfix, and scale is `kubectl scale`.
func (l *lab) hotfix(ref string) {
	l.t.Helper()
	l.patchAs("kubectl-set", ref, `[{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "app:hotfix"}]`)
}

func (l *lab) scale(manager, ref string, replicas int) {
	l.t.Helper()
	l.patchAs(manager, ref, fmt.Sprintf(`{"spec": {"replicas": %d}}`, replicas), "scale")
}

// awaitReady lets a change that was made by hand roll out, to the end of the old pods.
func (l *lab) awaitReady(refs ...string) {
	l.t.Helper()
	l.eventually("the workloads are ready", func() bool {
		return !slices.ContainsFunc(refs, func(ref string) bool { return !l.isReady(ref) }) &&
			!slices.ContainsFunc(l.list("Pod"), func(pod unstructured.Unstructured) bool { return pod.GetDeletionTimestamp() != nil })
	})
}

// podsOf gives the UIDs of a workload's pods.
func (l *lab) podsOf(name string) map[string]types.UID {
	pods := l.uids("Pod")
	maps.DeleteFunc(pods, func(ref string, _ types.UID) bool { return !strings.HasPrefix(ref, "Pod/"+name+"-") })
	require.NotEmpty(l.t, pods)
	return pods
}

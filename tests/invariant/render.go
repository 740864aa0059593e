package invariant

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/chartwave/pulumi-chartwave/tests/cluster"
)

// claimsSuccess reports whether the update was of the whole program, and said nothing of leaving a part undone.
func (c *command) claimsSuccess() bool {
	return !c.failed && !c.has("--target", "--exclude") && !strings.Contains(c.output, "the chart is left as it is")
}

// differences compares the cluster with the manifests in Helm's record.
func (c *command) differences(ctx context.Context, in *cluster.Cluster) (details []string, err error) {
	for _, name := range slices.Sorted(maps.Keys(c.after.releases)) {
		if status := c.after.releases[name].Info.Status; status != "deployed" && c.after.objects["secrets/chartwave."+name] != nil {
			details = append(details, fmt.Sprintf("release %s is %s", name, status))
		}
	}
	for _, want := range c.after.rendered {
		live, err := c.after.live(ctx, in, want)
		switch {
		case err != nil:
			return nil, err
		case live == nil && get(want, "spec", "ttlSecondsAfterFinished") != nil:
		case live == nil || live.GetDeletionTimestamp() != nil:
			details = append(details, ref(want)+" is missing")
		case !c.warnsOf(live):
			for _, path := range c.compare(live, want) {
				details = append(details, fmt.Sprintf("%s differs in %s", ref(want), path))
			}
		}
	}
	return details, nil
}

// warnsOf reports whether the update said that it leaves an object other than rendered.
func (c *command) warnsOf(o object) bool {
	said := o.GetKind() + ` (\S+/)?` + regexp.QuoteMeta(o.GetName()) + ` (was edited:|stays as it is, since)`
	return regexp.MustCompile(said).MatchString(c.output)
}

// compare lists the fields that live lacks, has with another value, or still has although the chart dropped them.
func (c *command) compare(live, want object) []string {
	fields := asStored(want)
	paths := missing(live.Object, fields, "")
	if earlier := find(c.before.rendered, want); earlier != nil {
		paths = append(paths, leftOver(live.Object, fields, asStored(earlier), "")...)
	}
	if c.after.isAutoscaled(live) {
		paths = slices.DeleteFunc(paths, func(path string) bool { return path == ".spec.replicas" })
	}
	return paths
}

func (s *snapshot) isAutoscaled(o object) bool {
	return slices.ContainsFunc(s.sorted("HorizontalPodAutoscaler"), func(autoscaler object) bool {
		return get(autoscaler, "spec", "scaleTargetRef", "name") == o.GetName() && get(autoscaler, "spec", "scaleTargetRef", "kind") == o.GetKind()
	})
}

// asStored gives a rendered object without what is not meant to reach the cluster as it is.
func asStored(want object) map[string]any {
	want = want.DeepCopy()
	annotations := want.GetAnnotations()
	delete(annotations, "pulumi.com/waitFor")
	want.SetAnnotations(annotations)
	want.SetNamespace("")
	delete(want.Object, "status")
	if plain, ok := want.Object["stringData"].(map[string]any); ok && want.GetKind() == "Secret" {
		data, _ := want.Object["data"].(map[string]any)
		merged := map[string]any{}
		maps.Copy(merged, data)
		for key, value := range plain {
			text, _ := value.(string)
			merged[key] = base64.StdEncoding.EncodeToString([]byte(text))
		}
		want.Object["data"] = merged
		delete(want.Object, "stringData")
	}
	return want.Object
}

// missing lists the fields of want that have does not match. An empty value asks for nothing.
func missing(have, want any, path string) (paths []string) {
	switch want := want.(type) {
	case nil:
	case map[string]any:
		fields, _ := have.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(want)) {
			paths = append(paths, missing(fields[key], want[key], path+"."+key)...)
		}
	case []any:
		items, _ := have.([]any)
		if len(want) > 0 && len(items) != len(want) {
			return []string{path}
		}
		for i, item := range want {
			paths = append(paths, missing(items[i], item, fmt.Sprintf("%s[%d]", path, i))...)
		}
	default:
		if !sameValue(have, want) {
			return []string{path}
		}
	}
	return paths
}

// looksLikeAHugeNumber matches a hash that would take hours to parse as a quantity.
var looksLikeAHugeNumber = regexp.MustCompile(`[eE][+-]?\d{3}`)

func sameValue(have, want any) bool {
	if want == "" || have == nil && reflect.ValueOf(want).IsZero() || fmt.Sprint(have) == fmt.Sprint(want) {
		return true
	}
	if looksLikeAHugeNumber.MatchString(fmt.Sprint(have, " ", want)) {
		return false
	}
	first, err := resource.ParseQuantity(fmt.Sprint(have))
	second, again := resource.ParseQuantity(fmt.Sprint(want))
	return err == nil && again == nil && first.Cmp(second) == 0
}

// defaultless are the fields that the API server never fills in, so that one which the chart drops must go.
var defaultless = regexp.MustCompile(`\.(labels|annotations|data|binaryData|nodeSelector)\..+$|` +
	`\.(env|envFrom|args|volumes|tolerations|value|valueFrom|serviceAccountName)$`)

func leftOver(have, want, earlier any, path string) (paths []string) {
	if want == nil && have != nil && defaultless.MatchString(path) && len(missing(have, earlier, "")) == 0 {
		return []string{path + ", which the chart dropped"}
	}
	switch earlier := earlier.(type) {
	case map[string]any:
		haves, _ := have.(map[string]any)
		wants, _ := want.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(earlier)) {
			if earlier[key] != nil {
				paths = append(paths, leftOver(haves[key], wants[key], earlier[key], path+"."+key)...)
			}
		}
	case []any:
		haves, _ := have.([]any)
		wants, _ := want.([]any)
		for i := range min(len(haves), len(wants), len(earlier)) {
			paths = append(paths, leftOver(haves[i], wants[i], earlier[i], fmt.Sprintf("%s[%d]", path, i))...)
		}
	}
	return paths
}

// orphans lists the objects that chartwave wrote, that no manifest has, and that the user neither asked to keep nor
// was told about. told is the output of all commands so far.
func (c *command) orphans(told string) (details []string) {
	for _, o := range c.after.sorted() {
		annotations := o.GetAnnotations()
		ours := annotations["chartwave/content-hash"] != "" && len(o.GetOwnerReferences()) == 0 && o.GetDeletionTimestamp() == nil
		kept := annotations["chartwave/retained"] != "" || annotations["helm.sh/resource-policy"] == "keep"
		// Helm's record of a very large release has no manifest.
		unknown := c.after.releases[owner(o)] != nil && c.after.releases[owner(o)].Manifest == "" && strings.Contains(told, "too large for Helm's record")
		if !ours || kept || unknown || find(c.after.rendered, o) != nil {
			continue
		}
		name := o.GetKind() + ` \S+/` + regexp.QuoteMeta(o.GetName()) + `\b`
		if !regexp.MustCompile(name + `.* (is retained|stays|waits for an? (later )?update)|these stay: .*` + name).MatchString(told) {
			details = append(details, ref(o)+" is left, and no record names it")
		}
	}
	return details
}

//go:build operators

package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/yaml"
)

var recordOperators = flag.Bool("record-operators", false, "store what the operators write, in testdata/operators")

// bulkyFields of a status say nothing of readiness, and are not stored.
var bulkyFields = []string{
	"artifact", "availableArchitectures", "certificates", "configMapResourceVersion", "instancesReportedState", "managedRolesStatus", "poolerIntegrations",
	"secretsResourceVersion", "topology", "triggersActivity",
}

// saveRecording stores what an operator has written to a resource so far, and to the objects that it has made for it.
func (l *lab) saveRecording(ref string, made ...string) {
	if !*recordOperators || l.args["compact"] != true {
		return
	}
	history := l.history(ref)
	for _, other := range made {
		history = append(history, l.history(other)...)
	}
	slices.SortStableFunc(history, func(a, b sighting) int { return cmp.Compare(a.version, b.version) })
	kind, _, _ := strings.Cut(ref, "/")
	var answers []answer
	var asked time.Time
	last, version := map[string]any{}, ""
	for _, s := range history {
		write, isOwn := recordedWrite{}, s.GetKind() == kind
		if isOwn && versionOf(s.Unstructured) != version {
			answers, asked = append(answers, answer{To: subjectOf(s.Unstructured), Generation: s.GetGeneration()}), s.at
			version = versionOf(s.Unstructured)
		}
		write.Status, _ = s.DeepCopy().Object["status"].(Args)
		conditions, _ := write.Status["conditions"].([]any)
		for _, condition := range conditions {
			delete(condition.(Args), "lastTransitionTime")
			delete(condition.(Args), "lastUpdateTime")
		}
		switch {
		case isOwn:
			maps.DeleteFunc(write.Status, func(key string, _ any) bool { return slices.Contains(bulkyFields, key) })
		case s.GetKind() == "StatefulSet":
			// Its status is Kubernetes' own work.
			write.Kind, write.Name, write.Status = s.GetKind(), s.GetName(), nil
			write.Image = imageOf(s.Unstructured)
		case s.GetKind() == "Pod":
			write.Kind, write.Name, write.Status, write.Image, write.Deleted = s.GetKind(), s.GetName(), nil, imageOf(s.Unstructured), s.event == watch.Deleted
			write.Unpullable = slices.ContainsFunc(history, func(other sighting) bool {
				return other.GetUID() == s.GetUID() && strings.Contains(fmt.Sprint(other.Object["status"]), "ImagePullBackOff")
			})
		default:
			write.Kind, write.Name, write.Deleted = s.GetKind(), s.GetName(), s.event == watch.Deleted
			delete(write.Status, "certificate")
			delete(write.Status, "ca")
		}
		if key := s.GetKind() + s.GetName(); !equality.Semantic.DeepEqual(last[key], write) && (!isOwn || write.Status != nil) {
			last[key], write.Milliseconds = write, max(0, s.at.Sub(asked).Milliseconds())
			answers[len(answers)-1].Writes = append(answers[len(answers)-1].Writes, write)
		}
	}
	content, err := yaml.Marshal(answers)
	require.NoError(l.t, err)
	require.NoError(l.t, os.WriteFile(recordingOf(kind), []byte(strings.ReplaceAll(string(content), l.ns, "lab")), 0o644))
}

package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/chartwave/pulumi-chartwave/tests/invariant"
)

var labName = regexp.MustCompile(`lab\d+|format-[\w-]+`)

// watch fails the test if a command of the lab's stack violates an invariant.
func (l *lab) watch() {
	l.watchWith(func(violations []invariant.Violation, output string, err error) {
		assert.NoError(l.t, err, "check the invariants")
		violations = slices.DeleteFunc(violations, func(v invariant.Violation) bool {
			return slices.ContainsFunc(l.expected, func(e *regexp.Regexp) bool { return e.MatchString(v.String()) })
		})
		if len(violations) > 0 {
			l.t.Errorf("invariant violated: %q\n%s", violations, output)
		}
	})
}

func (l *lab) watchWith(report func([]invariant.Violation, string, error)) {
	watcher := &invariant.Watcher{
		Cluster: shared, Stack: l.Stack, Report: report, Namespace: func() string { return l.ns },
		Covers: func(namespace, name string) bool {
			return labName.FindString(namespace+" "+name) == labName.FindString(l.ns)
		},
	}
	l.Observe = watcher.Observe
}

// expect lets the test violate an invariant, in the ways that detail matches.
func (l *lab) expect(violated invariant.Invariant, detail string) {
	l.expected = append(l.expected, regexp.MustCompile("^"+string(violated)+": ("+detail+")"))
}

// misbehaviour is something that a faulty chartwave might do in a run.
type misbehaviour func(ctx *pulumi.Context, api func(kind string) dynamic.ResourceInterface) error

func deleting(ref string) misbehaviour {
	return func(ctx *pulumi.Context, api func(string) dynamic.ResourceInterface) error {
		kind, name, _ := strings.Cut(ref, "/")
		return api(kind).Delete(ctx.Context(), name, metav1.DeleteOptions{})
	}
}

func patching(ref, patch string) misbehaviour {
	return func(ctx *pulumi.Context, api func(string) dynamic.ResourceInterface) error {
		kind, name, _ := strings.Cut(ref, "/")
		_, err := api(kind).Patch(ctx.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
		return err
	}
}

// TestEachInvariantCanFail has the program misbehave under chartwave's name, once the chart is done.
func TestEachInvariantCanFail(t *testing.T) {
	const marked = `{"metadata": {"annotations": {"meta.helm.sh/release-name": "app", "chartwave/content-hash": "x"}}}`
	for name, c := range map[string]struct {
		command   string
		misbehave misbehaviour
		want      string
	}{
		"deleted data":         {"up", deleting("PersistentVolumeClaim/data"), "unsafe deletion: PersistentVolumeClaim/data holds data"},
		"deleted stranger":     {"up", deleting("ConfigMap/theirs"), "unsafe deletion: ConfigMap/theirs belonged to no release"},
		"deleted wanted":       {"up", deleting("ConfigMap/settings"), "unsafe deletion: ConfigMap/settings is still wanted"},
		"wrong field":          {"up", patching("ConfigMap/settings", `{"data": {"key": "x"}}`), "false success: ConfigMap/settings differs in .data.key"},
		"orphan":               {"up", patching("ConfigMap/theirs", marked), "false success: ConfigMap/theirs is left, and no record names it"},
		"write in a preview":   {"preview", patching("ConfigMap/theirs", marked), "unannounced write: configmaps/theirs was written by a preview"},
		"write beyond preview": {"up", patching("ConfigMap/theirs", marked), "unannounced write: configmaps/theirs was written, and the preview did not name it"},
		"stopped pod":          {"up", deleting("Pod/db-0"), "needless restart: StatefulSet/db lost a pod"},
		"secret in the output": {"preview", func(ctx *pulumi.Context, _ func(string) dynamic.ResourceInterface) error {
			return ctx.Log.Info("the password is a-generated-password", nil)
		}, `leaked secret: the output shows "a-generated-password"`},
		"secret in the state": {"up", func(ctx *pulumi.Context, _ func(string) dynamic.ResourceInterface) error {
			ctx.Export("encoded", pulumi.String("dXNlcjpodW50ZXIy"))
			return nil
		}, `leaked secret: the state shows "hunter2"`},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			var found []string
			l.watchWith(func(violations []invariant.Violation, _ string, err error) {
				require.NoError(t, err)
				for _, violation := range violations {
					found = append(found, violation.String())
				}
			})
			l.create(configMap("theirs", ""))
			l.chart(claim("data", "ReadWriteOnce"), configMap("settings", "chart"), secret("login", "a-generated-password"), statefulSet("db"))
			l.up()
			require.Empty(t, found)

			l.Program = l.misbehaving(c.command == "preview", c.misbehave)
			l.must(l.Run(c.command))
			assert.Contains(t, found, c.want)
		})
	}
}

func (l *lab) misbehaving(inPreview bool, misbehave misbehaviour) pulumi.RunFunc {
	config := rest.CopyConfig(shared.Config)
	config.UserAgent = "chartwave"
	api := func(kind string) dynamic.ResourceInterface {
		return dynamic.NewForConfigOrDie(config).Resource(parseResource(kinds[kind])).Namespace(l.ns)
	}
	return func(ctx *pulumi.Context) error {
		chart, err := l.newChart(ctx)
		if err != nil || ctx.DryRun() != inPreview {
			return err
		}
		done := make(chan struct{})
		chart.URN().ApplyT(func(pulumi.URN) bool {
			close(done)
			return true
		})
		<-done
		return misbehave(ctx, api)
	}
}

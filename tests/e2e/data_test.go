package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"github.com/chartwave/pulumi-chartwave/tests/invariant"
	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

// These tests are about what must not be deleted, or overwritten, where features cross.

// inBothModes runs each case with children, and compact.
func inBothModes(t *testing.T, cases map[string]func(*testing.T, *lab)) {
	t.Parallel()
	for name, test := range cases {
		t.Run(name+"/children", func(t *testing.T) { test(t, newChildLab(t)) })
		t.Run(name+"/compact", func(t *testing.T) { test(t, newCompactLab(t)) })
	}
}

// failingHook fails an upgrade after all its writes, and sooner than a bad pod does.
var failingHook = job("failing").hook("post-upgrade").sim("exit", "1")

// rollsBack upgrades to the given documents and a hook that fails, and returns the output.
func (l *lab) rollsBack(documents ...any) string {
	l.t.Helper()
	l.args["rollbackOnFailure"] = true
	l.chart(append(slices.Clone(documents), failingHook)...)
	output := l.upFails("-p", "8")
	require.Contains(l.t, output, "is ready again")
	return output
}

// settlesOn upgrades to the given documents, and checks that the next preview is quiet.
func (l *lab) settlesOn(documents ...any) string {
	l.t.Helper()
	l.chart(documents...)
	output := l.previewAndUp()
	l.preview("--expect-no-changes")
	return output
}

// giveTo marks an object as a release's, as the manual says to before it moves there.
func (l *lab) giveTo(release, ref string) {
	if l.get(ref) != nil && !strings.HasPrefix(ref, "CustomResourceDefinition/") {
		l.patchAs("kubectl-annotate", ref,
			fmt.Sprintf(`{"metadata": {"annotations": {"meta.helm.sh/release-name": %q, "meta.helm.sh/release-namespace": %q}}}`, release, l.ns))
	}
}

// survives returns a check that the objects are the very ones that they are now, and are not being deleted.
func (l *lab) survives(refs ...string) func() {
	uids := map[string]types.UID{}
	for _, ref := range refs {
		uids[ref] = l.live(ref).GetUID()
	}
	return func() {
		l.t.Helper()
		for _, ref := range refs {
			live := l.get(ref)
			assert.True(l.t, live != nil && live.GetUID() == uids[ref] && live.GetDeletionTimestamp() == nil, "%s was lost", ref)
		}
	}
}

// withLaterChart adds the chart "other", which depends on the lab's, and returns a function that sets its documents.
func (l *lab) withLaterChart() func(documents ...any) {
	dir := l.otherChart(configMap("other", ""))
	l.Program = func(ctx *pulumi.Context) error {
		app, err := l.newChart(ctx)
		_, otherErr := stack.NewChart(ctx, stack.Chartwave, "other", l.with(Args{"chart": dir}), pulumi.DependsOn([]pulumi.Resource{app}))
		return errors.Join(err, otherErr)
	}
	return func(documents ...any) {
		write(l.t, filepath.Join(dir, "templates/all.yaml"), manifest(append(documents, configMap("other", ""))...))
	}
}

func namespace(name string) document {
	return document{apiVersion: "v1", kind: "Namespace", name: name}
}

func claimTemplate(fields string) string {
	return "volumeClaimTemplates: [{ metadata: { name: data }, spec: { accessModes: [ReadWriteOnce], " + fields + " } }]"
}

const (
	oneGi         = "resources: { requests: { storage: 1Gi } }"
	deletesClaims = "persistentVolumeClaimRetentionPolicy: { whenDeleted: Delete }"
)

var deleteClaims = []any{Args{"match": Args{"kind": "PersistentVolumeClaim"}, "retain": false}}

func TestData(t *testing.T) {
	settings, data := configMap("settings", ""), claim("data", "ReadWriteOnce")
	const dataRef = "PersistentVolumeClaim/data"
	inBothModes(t, map[string]func(*testing.T, *lab){
		"leaves the chart and stays": func(t *testing.T, l *lab) {
			l.chart(settings, data, namespace(l.ns+"-jobs"), l.widgetCRD(), statefulSet("db").spec(deletesClaims+", "+claimTemplate(oneGi)))
			l.up("-p", "8")
			defer l.survives(dataRef, "Namespace/"+l.ns+"-jobs", l.widgetCRDRef(), "StatefulSet/db", "PersistentVolumeClaim/data-db-0")()
			output := l.settlesOn(settings)
			for _, command := range []string{
				"persistentvolumeclaim data -n " + l.ns, "namespace " + l.ns + "-jobs", "customresourcedefinition widgets." + l.group(), "statefulset db -n " + l.ns,
			} {
				assert.Regexp(t, "warning: .* has left the chart and is retained.*: kubectl delete "+command, output)
			}
			assert.NotContains(t, l.settlesOn(settings, configMap("later", "")), "has left the chart")
			l.destroy()
		},
		"goes if the running program says so": func(t *testing.T, l *lab) {
			l.expect(invariant.DeletesSafely, `\S+/(data|widgets\S+) holds data`)
			l.args["deleteCrds"] = true
			l.chart(settings, data, l.widgetCRD(), deployment("web").pod(mounting("data")))
			l.up()
			l.args["rules"] = deleteClaims
			assert.Regexp(t, `to be deleted, with any data: .*PersistentVolumeClaim \S+/data`, l.settlesOn(settings))
			assert.Empty(t, l.names("PersistentVolumeClaim", "Deployment"))
			assert.Nil(t, l.get(l.widgetCRDRef()))
		},
		"goes with the whole chart": func(t *testing.T, l *lab) {
			l.chart(data, namespace(l.ns+"-jobs"), deployment("web").pod(mounting("data")))
			l.up()
			assert.Regexp(t, `a destroy deletes .*PersistentVolumeClaim \S+/data`, l.must(l.Run("destroy", "--preview-only")))
			l.destroy()
			assert.Empty(t, l.names("PersistentVolumeClaim", "Secret"))
			assert.Nil(t, l.get("Namespace/"+l.ns+"-jobs"))
		},
		"moves to a later chart": func(_ *testing.T, l *lab) {
			l.args["deleteCrds"], l.args["rules"] = true, deleteClaims
			other := l.withLaterChart()
			l.chart(settings, data, l.widgetCRD())
			l.up()
			l.create(l.widget("precious"))
			defer l.survives(dataRef, l.widgetCRDRef(), "Widget/precious")()
			l.chart(settings)
			other(data, l.widgetCRD())
			assert.Contains(l.t, l.upFails(), "belongs to release "+l.ns+"/app")
			l.giveTo("other", dataRef)
			l.settlesOn(settings)
		},
		"moves to a later chart after Helm has marked it": func(_ *testing.T, l *lab) {
			l.chart(settings, l.widgetCRD())
			l.helm("install", "app", l.dir)
			l.args["deleteCrds"], l.args["adopt"] = true, true
			other := l.withLaterChart()
			l.up()
			l.create(l.widget("precious"))
			defer l.survives(l.widgetCRDRef(), "Widget/precious")()
			other(l.widgetCRD())
			l.settlesOn(settings)
		},
		"deleteCrds leaves with the CRD": func(_ *testing.T, l *lab) {
			l.args["deleteCrds"] = true
			l.chart(settings, l.widgetCRD())
			l.up()
			defer l.survives(l.widgetCRDRef())()
			delete(l.args, "deleteCrds")
			l.settlesOn(settings)
			l.destroy()
		},
		"a claim that left earlier keeps its Namespace": func(_ *testing.T, l *lab) {
			l.ns += "-own"
			l.args["namespace"] = l.ns
			l.chart(namespace(l.ns), settings, data.keep())
			l.up()
			defer l.survives(dataRef, "Namespace/"+l.ns)()
			l.settlesOn(namespace(l.ns), settings)
			l.destroy()
		},
		"a failed update's keep counts": func(_ *testing.T, l *lab) {
			l.chart(settings, secret("login", "x"), data)
			l.up()
			defer l.survives("Secret/login", dataRef)()
			l.chart(settings, secret("login", "x").keep(), data.keep(), job("gate").hook("pre-upgrade").sim("exit", "1"))
			l.upFails()
			l.args["rules"] = deleteClaims
			l.settlesOn(settings)
		},
	})
}

func TestDataOfManifests(t *testing.T) {
	for _, compact := range []bool{false, true} {
		t.Run(fmt.Sprint("compact ", compact), func(t *testing.T) {
			l := newManifestsLab(t)
			l.args["compact"], l.args["files"] = compact, []any{filepath.Join(l.dir, "*.yaml"), filepath.Join(l.dir, "more")}
			l.file("app.yaml", manifest(configMap("settings", "")))
			l.file("data.yaml", manifest(claim("data", "ReadWriteOnce")))
			l.file("more/own.yaml", manifest(configMap("own", "")))
			linked := filepath.Dir(write(t, filepath.Join(t.TempDir(), "linked.yaml"), manifest(configMap("linked", ""))))
			require.NoError(t, os.Symlink(linked, filepath.Join(l.dir, "more", "link")))
			l.up()
			defer l.survives("PersistentVolumeClaim/data", "ConfigMap/settings", "ConfigMap/linked")()

			require.NoError(t, os.Rename(filepath.Join(l.dir, "data.yaml"), filepath.Join(l.dir, "data.yml")))
			assert.Contains(t, l.up(), "kubectl delete persistentvolumeclaim data")
			l.args["files"] = []any{}
			assert.Contains(t, l.upFails(), "would delete the whole release")
			l.args["files"], l.args["yaml"] = nil, ""
			assert.Contains(t, l.upFails(), "would delete the whole release")
		})
	}
}

func TestDataThatATransformRetainsOrChanges(t *testing.T) {
	l := newChildLab(t).onCLI()
	size := "1Gi"
	retaining := pulumi.Transforms([]pulumi.ResourceTransform{func(_ context.Context, args *pulumi.ResourceTransformArgs) *pulumi.ResourceTransformResult {
		args.Opts.RetainOnDelete = strings.HasSuffix(args.Name, "/kept")
		return &pulumi.ResourceTransformResult{Props: args.Props, Opts: args.Opts}
	}})
	l.options = []pulumi.ResourceOption{retaining, transforming("StatefulSet", func(props pulumi.Map) {
		template := props["spec"].(pulumi.Map)["volumeClaimTemplates"].(pulumi.Array)[0].(pulumi.Map)
		template["spec"].(pulumi.Map)["resources"] = pulumi.Map{"requests": pulumi.Map{"storage": pulumi.String(size)}}
	})}
	l.chart(statefulSet("db").spec(deletesClaims+", "+claimTemplate(oneGi)), claim("kept", "ReadWriteOnce"), configMap("kept", ""))
	l.up("-p", "8")
	nothingLost := l.survives("StatefulSet/db", "PersistentVolumeClaim/data-db-0")
	defer l.survives("PersistentVolumeClaim/kept", "ConfigMap/kept")()

	size = "2Gi"
	assert.Contains(t, l.upFails(), "its persistentVolumeClaimRetentionPolicy then deletes its volumes")
	nothingLost()
	l.destroy()
	assert.Empty(t, l.names("StatefulSet"))
}

func TestOwnership(t *testing.T) {
	settings := configMap("settings", "")
	inBothModes(t, map[string]func(*testing.T, *lab){
		"a Secret moves while the giver rolls back": func(t *testing.T, l *lab) {
			other := l.withLaterChart()
			l.chart(settings, secret("moving", "x"))
			l.up()
			defer l.survives("Secret/moving")()
			l.giveTo("other", "Secret/moving")
			other(secret("moving", "x"))
			l.rollsBack(settings)
			l.settlesOn(settings)
			assert.Equal(t, "other", l.live("Secret/moving").GetAnnotations()["meta.helm.sh/release-name"])
		},
		"what a failed upgrade adopted is given back": func(t *testing.T, l *lab) {
			l.settlesOn(settings)
			l.rollsBack(settings, configMap("first", ""))
			refs := []string{"Secret/theirs", "PersistentVolumeClaim/theirs", "ConfigMap/theirs"}
			l.create(secret("theirs", "theirs"))
			l.create(claim("theirs", "ReadWriteOnce"))
			l.create(configMap("theirs", "theirs").body("immutable: true"))
			for _, ref := range refs {
				l.giveTo("app", ref)
			}
			defer l.survives(refs[:2]...)()
			annotations, managers := l.live(refs[0]).GetAnnotations(), l.managers(refs[0])

			l.rollsBack(settings, secret("theirs", "ours").annotate("added", "x"), claim("theirs", "ReadWriteOnce"), configMap("theirs", "ours"))
			l.settlesOn(settings)
			l.destroy()
			assert.Equal(t, []any{"theirs", annotations, managers}, []any{l.data(refs[0]), l.live(refs[0]).GetAnnotations(), l.managers(refs[0])})
			assert.Equal(t, "theirs", l.data(refs[2]))
		},
		"it is given back without a rollback too": func(t *testing.T, l *lab) {
			l.settlesOn(settings)
			for _, name := range []string{"reverted", "destroyed"} {
				l.create(secret(name, "theirs"))
				l.giveTo("app", "Secret/"+name)
				l.chart(settings, secret(name, "ours"), failingHook)
				l.upFails()
				require.Equal(t, "ours", l.data("Secret/"+name))
				if name == "reverted" {
					l.settlesOn(settings)
				} else {
					l.destroy()
				}
				assert.Equal(t, "theirs", l.data("Secret/"+name))
			}
		},
		"another's Secret has the name of ours": func(t *testing.T, l *lab) {
			l.chart(settings, secret("login", "ours"))
			l.up()
			l.helm("uninstall", "app", "--wait")
			l.create(secret("login", "theirs"))
			for _, flags := range [][]string{nil, {"--refresh"}} {
				assert.Contains(t, l.upFails(flags...), "/login exists and belongs to no release")
			}
			l.remove("Secret/chartwave.app")
			assert.Contains(t, l.upFails(), "/login exists and belongs to no release")
			assert.Equal(t, "theirs", l.data("Secret/login"))
		},
		"an object has lost its annotations": func(t *testing.T, l *lab) {
			l.expect(invariant.DeletesSafely, "ConfigMap/stripped belonged to no release")
			l.chart(settings, configMap("stripped", ""))
			l.up()
			l.patchAs("kubectl-replace", "ConfigMap/stripped", `[{"op": "remove", "path": "/metadata/annotations"}]`)
			l.settlesOn(settings)
			assert.Nil(t, l.get("ConfigMap/stripped"))
		},
		"a new release name fails and is mended": func(t *testing.T, l *lab) {
			web := deployment("{{ .Release.Name }}-web")
			l.chart(web)
			l.up()
			l.args["name"] = "second"
			l.chart(web, job("failing").hook("post-install").sim("exit", "1"))
			l.upFails()
			l.settlesOn(web)
			assert.Equal(t, []string{"Deployment/second-web"}, l.names("Deployment"))
		},
		"an older state is imported": func(t *testing.T, l *lab) {
			l.settlesOn(settings)
			older := l.saveState()
			l.settlesOn(settings, service("newer"))
			l.loadState(older)
			assert.Contains(t, l.settlesOn(settings), "and to be deleted: Service "+l.ns+"/newer")
			assert.Empty(t, l.names("Service"))
		},
		"an older state has a claim that was let go": func(_ *testing.T, l *lab) {
			l.settlesOn(settings, claim("data", "ReadWriteOnce"), secret("login", ""))
			older := l.saveState()
			defer l.survives("PersistentVolumeClaim/data", "Secret/login")()
			l.giveTo("another", "Secret/login")
			l.settlesOn(settings)
			l.loadState(older)
			l.settlesOn(settings)
		},
		"an adoption is not targeted": func(t *testing.T, l *lab) {
			l.onCLI()
			l.chart(deployment("web"), namespace(l.ns+"-jobs"))
			l.helm("install", "app", l.dir)
			proxy := l.throughProxy()
			l.args["adopt"] = true
			l.up("--target", "urn:pulumi:dev::test::pulumi:pulumi:Stack::test-dev")
			assert.Zero(t, proxy.Writes.Load())
		},
	})
}

func TestDeadWebhookDoesNotBlockADestroy(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"no pod": func(t *testing.T, l *lab) {
		o := l.startOperator()
		l.chart(slices.DeleteFunc(o.documents(deployment("operator")), func(d any) bool { return d.(document).kind == "Role" })...)
		l.up("-p", "8")
		l.scale("kubectl", "Deployment/operator", 0)
		l.eventually("the pod is gone", func() bool { return len(l.list("Pod")) == 0 })
		assert.Contains(t, l.destroy(), "is deleted first, since no pod serves it")
		assert.Empty(t, l.names("Widget", "Deployment"))
	}})
}

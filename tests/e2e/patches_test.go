package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func podPatch(spec Args) Args { return Args{"spec": Args{"template": Args{"spec": spec}}} }

func (l *lab) podField(ref, name string) string {
	value, _, _ := unstructured.NestedFieldNoCopy(l.live(ref).Object, "spec", "template", "spec", name)
	return fmt.Sprint(value)
}

func TestRulesPatchObjectsHooksAndCRDs(t *testing.T) {
	l := newLab(t)
	l.file("crds/widget.yaml", manifest(l.widgetCRD()))
	l.chart(deployment("web"), job("migrate").hook("pre-install,pre-upgrade"), l.widget("one"), configMap("late", ""))
	toleration := Args{"key": "first", "operator": "Exists"}
	l.args["rules"] = []any{
		Args{"match": Args{"kind": "Deployment"}, "patch": podPatch(Args{"containers": []any{Args{"name": "sidecar", "image": "proxy:1"}}})},
		Args{"match": Args{"kind": "Job"}, "patch": podPatch(Args{"tolerations": []any{toleration}})},
		Args{"match": Args{"kind": "CustomResourceDefinition"}, "patch": []any{Args{"op": "add", "path": "/spec/names/shortNames", "value": []any{l.ns}}}},
		Args{"match": Args{"kind": "Widget"}, "patch": "spec: {size: null, colour: red}"},
		Args{"match": Args{"name": "late"},
			"patch": Args{"metadata": Args{"annotations": Args{"config.kubernetes.io/depends-on": "apps/namespaces/" + l.ns + "/Deployment/web"}}}},
	}
	l.up()
	assert.Regexp(t, "image:app:1 .*name:main.*image:proxy:1 .*name:sidecar", l.podField("Deployment/web", "containers"))
	assert.Contains(t, l.podField("Job/migrate", "tolerations"), "key:first")
	assert.Contains(t, fmt.Sprint(l.live(l.widgetCRDRef()).Object["spec"]), "shortNames:["+l.ns+"]")
	assert.Equal(t, map[string]any{"colour": "red"}, l.live("Widget/one").Object["spec"])
	l.inOrder("Deployment/web ready", "ConfigMap/late created")
	assert.Contains(t, l.helm("get", "manifest", "app"), "sidecar")
	l.preview("--expect-no-changes")

	toleration["key"] = "second"
	assert.Regexp(t, `(?s)Upgrading: patches changed.*tolerations\[0\].key: "first" => "second"`, l.preview())
	l.up()
	assert.Contains(t, l.podField("Job/migrate", "tolerations"), "key:second")

	delete(l.args, "rules")
	l.up()
	assert.NotContains(t, l.podField("Deployment/web", "containers"), "sidecar")
}

func TestAPatchMayHoldSecretsAndUnknowns(t *testing.T) {
	l := newLab(t)
	l.chart(configMap("settings", "plain"))
	l.Program = func(ctx *pulumi.Context) error {
		data := Args{"password": pulumi.ToSecret("hunter2-hunter2"), "source": l.source(ctx, "source"), "known": "readable"}
		l.args["rules"] = []any{Args{"patch": Args{"data": data}}}
		return l.declare(ctx)
	}
	output := l.preview("--diff")
	assert.Regexp(t, `(?s)known *: "readable".*password *: \[secret\].*source *: \[unknown\]`, output)
	output += l.up()
	state, err := os.ReadFile(l.StateFile())
	require.NoError(t, err)
	assert.NotContains(t, output+string(state), "hunter2")
	assert.Equal(t, map[string]any{"key": "plain", "known": "readable", "password": "hunter2-hunter2", "source": l.ns + "/source"},
		l.live("ConfigMap/settings").Object["data"])
	l.preview("--expect-no-changes")
}

func TestAPatchOfAnImmutableFieldIsAReplacementAndOneOfAnAPIVersionMendsAnOldChart(t *testing.T) {
	l := newLab(t)
	l.chart(service("web"), strings.Replace(deployment("web").String(), "apps/v1", "apps/v1beta2", 1))
	rules := []any{Args{"match": Args{"kind": "Deployment"}, "patch": Args{"apiVersion": "apps/v1"}}}
	l.args["rules"] = rules
	l.up()
	l.args["rules"] = append(rules, Args{"match": Args{"kind": "Service"}, "patch": Args{"spec": Args{"clusterIP": "None"}}})
	assert.Contains(t, l.previewAndUp(), "is replaced, since spec.clusterIP cannot change")
	assert.Equal(t, "None", field(l.live("Service/web"), "spec", "clusterIP"))
}

func TestTheKeysOfASecretPatchAreSecretToo(t *testing.T) {
	hides := func(patch any) func(*testing.T, *lab) {
		return func(t *testing.T, l *lab) {
			l.chart(configMap("settings", "plain"), configMap("other", "readable"))
			l.args["rules"] = []any{Args{"match": Args{"name": "settings"}, "patch": patch}}
			seen := l.preview("--diff") + l.upWithPlan("--diff") + l.up("--refresh", "--expect-no-changes") + l.saveState()
			assert.Equal(t, "plum", field(l.live("ConfigMap/settings"), "data", "kiwi"))
			assert.Contains(t, seen, "readable")
			l.args["rules"] = []any{}
			assert.NotRegexp(t, `\b(kiwi|plum)\b`, seen+l.up("--diff"))
		}
	}
	inBothModes(t, map[string]func(*testing.T, *lab){
		"as text":       hides(pulumi.ToSecret("data: {kiwi: plum}")),
		"as operations": hides(pulumi.ToSecret(`[{op: add, path: /data/kiwi, value: plum}]`)),
		"in a map":      hides(Args{"data": pulumi.ToSecret(map[string]any{"kiwi": "plum"})}),
		"that the server refuses, or that does not apply": func(t *testing.T, l *lab) {
			l.chart(configMap("settings", "plain"))
			for _, patch := range []string{`data: {"kiwi/lime": plum}`, `[{op: remove, path: /data/kiwi/lime}]`, "data: {kiwi: *lime}"} {
				l.args["rules"] = []any{Args{"patch": pulumi.ToSecret(patch)}}
				output, err := l.Run("up")
				require.Error(t, err)
				assert.NotRegexp(t, `kiwi|lime`, output)
			}
		},
	})
}

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

type previewStep struct {
	Op       string
	URN      string
	NewState struct{ Inputs map[string]any }
	OldState struct {
		RetainOnDelete bool
		Inputs         map[string]any
	}
	DiffReasons []string
}

// ref is "Kind/name" for a step on a chart's object, and else "".
func (s previewStep) ref() string {
	parts := strings.Split(s.URN, "::")
	name := strings.TrimSuffix(parts[3][strings.LastIndexAny(parts[3], ":/")+1:], " (retained)")
	switch {
	case strings.Contains(parts[3], ": policy check of "):
		return ""
	case strings.HasSuffix(parts[2], ":Crd"):
		return "CustomResourceDefinition/" + name
	case strings.Contains(parts[2], "$kubernetes:"):
		return parts[2][strings.LastIndex(parts[2], ":")+1:] + "/" + name
	}
	return ""
}

// digest previews, and returns all steps and the messages.
func (l *lab) digest() ([]previewStep, string) {
	output := l.preview("--json", "--show-sames")
	var digest struct {
		Steps       []previewStep
		Diagnostics []struct{ Message string }
	}
	_, document, _ := strings.Cut(output, "{")
	require.NoError(l.t, json.NewDecoder(strings.NewReader("{"+document)).Decode(&digest), output)
	return digest.Steps, fmt.Sprint(digest.Diagnostics)
}

// steps previews, and returns the steps of the Kubernetes children by "Kind/name", and the messages.
func (l *lab) steps() (map[string]previewStep, string) {
	all, messages := l.digest()
	steps := map[string]previewStep{}
	for _, step := range all {
		assert.NotEqual(l.t, "delete", step.Op, step.URN)
		if strings.Contains(step.URN, "Chart$kubernetes:") && step.ref() != "" {
			steps[step.ref()] = step
		}
	}
	return steps, messages
}

func ops(steps map[string]previewStep) map[string]string {
	ops := map[string]string{}
	for ref, step := range steps {
		ops[ref] = step.Op
	}
	return ops
}

func TestAnUnknownValueMakesOnlyItsFieldsUnknown(t *testing.T) {
	l := newChildLab(t)
	l.file("values.yaml", "host: db\nexternal: false\n")
	l.file("values.schema.json", `{"properties": {"host": {"pattern": "^[a-z]"}}}`)
	l.chart(deployment("web").container(`env: [{ name: A, value: "{{ .Values.host | sha256sum }}" }, { name: B, value: known }]`),
		service("web"), `{{ if eq .Values.host "db" }}`+"\n"+statefulSet("db").String()+"\n{{ end }}", unless("external", configMap("internal", "")))
	l.Program = func(ctx *pulumi.Context) error {
		if l.args["values"] != nil {
			id := l.source(ctx, "source")
			l.args["values"] = Args{"host": id, "external": id.ApplyT(func(string) bool { return false })}
		}
		return l.declare(ctx)
	}
	l.up()

	l.args["values"] = Args{}
	steps, messages := l.steps()
	assert.Equal(t, map[string]string{"Deployment/web": "update", "Service/web": "same", "StatefulSet/db": "same", "ConfigMap/internal": "same"}, ops(steps))
	inputs, _ := json.Marshal(steps["Deployment/web"].NewState.Inputs)
	assert.Contains(t, string(inputs), `[{"name":"A","value":"`+plugin.UnknownStringValue+`"},{"name":"B","value":"known"}]`)
	assert.Contains(t, messages, "cannot tell whether these stay")

	l.file("templates/picky.yaml", `{{ if not (regexMatch "^(db|lab)" .Values.host) }}{{ fail "not a host" }}{{ end }}`)
	steps, messages = l.steps()
	assert.Equal(t, map[string]string{"Deployment/web": "same", "Service/web": "same", "StatefulSet/db": "same", "ConfigMap/internal": "same"}, ops(steps))
	assert.Contains(t, messages, "shows its last release as it is")

	l.up()
	assert.NotRegexp(t, "30417|2958|"+plugin.UnknownStringValue, l.helm("get", "manifest", "app"))
}

func TestAFirstPreviewShowsChildrenInANamespaceThatIsNotKnown(t *testing.T) {
	l := newChildLab(t)
	l.chart(service("web"), secret("password", "x"))
	l.Program = func(ctx *pulumi.Context) error {
		l.args["namespace"] = l.source(ctx, "source").ApplyT(func(string) string { return l.ns })
		return l.declare(ctx)
	}
	steps, _ := l.steps()
	assert.Equal(t, map[string]string{"Service/web": "create", "Secret/password": "create"}, ops(steps))
}

func TestAChartPreviewsWithTheCRDOfAnother(t *testing.T) {
	l := newChildLab(t)
	definitions := l.otherChart(l.widgetCRD(), l.crd("Gadget", "Cluster", "v1"))
	l.chart(l.widget("one"), l.custom("Gadget", "one"))
	l.Program = func(ctx *pulumi.Context) error {
		_, err := stack.NewChart(ctx, stack.Chartwave, "definitions", l.with(Args{"chart": definitions}))
		return errors.Join(err, l.declare(ctx))
	}
	steps, _ := l.steps()
	l.up()
	assert.Equal(t, l.urn("Widget", "app:"+l.ns+"/one"), steps["Widget/one"].URN)
	assert.Equal(t, l.urn("Gadget", "app:one"), steps["Gadget/one"].URN)
}

func TestAPreviewGoesOnWithoutItsClusterAndAnUpDoesNot(t *testing.T) {
	l := newChildLab(t).onCLI()
	l.generated()
	l.file("crds/widget.yaml", manifest(l.widgetCRD()))
	l.chart(`{{ if lookup "v1" "Namespace" "" "default" }}` + "\n" + configMap("online", "").String() + "\n{{ end }}")
	proxy := l.throughProxy()
	l.Program = func(ctx *pulumi.Context) error {
		kubeconfig := l.source(ctx, "cluster").ApplyT(func(string) string { return encode(t, shared.KubeconfigFor(proxy.URL, "")) })
		return l.declare(ctx, kubeProvider(ctx, "new", Args{"kubeconfig": kubeconfig}))
	}
	steps, messages := l.steps()
	assert.Equal(t, map[string]string{"Deployment/web": "create", "Secret/generated": "create", "Secret/found": "create"}, ops(steps))
	assert.Contains(t, messages, "previewing without the cluster")

	// The ambient kubeconfig works throughout, and must never stand in for the provider's.
	l.useKubeconfig(shared.KubeconfigFor(shared.Config.Host, ""))
	l.up()
	proxy.Stop()
	steps, messages = l.steps()
	assert.Equal(t, map[string]string{"Deployment/web": "same", "Secret/generated": "same", "Secret/found": "same", "ConfigMap/online": "same"}, ops(steps))
	assert.Contains(t, messages, "connection refused")
	assert.Regexp(t, `the cluster is unreachable: .*connection refused`, l.upFails())
}

package load_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/run/runtest"
)

// release is a stack whose chart is given as text.
type release struct {
	*runtest.Stack
	t testing.TB
}

func newRelease(t *testing.T, templates ...string) release {
	t.Parallel()
	r := release{runtest.New(t), t}
	r.chart(templates...)
	return r
}

func (r release) chart(templates ...string) { r.file("all.yaml", templates...) }

func (r release) file(name string, templates ...string) {
	require.NoError(r.t, os.WriteFile(filepath.Join(r.In.Chart, "templates", name), []byte(strings.Join(templates, "\n")), 0o600))
}

// secret is the template of a Secret. Its keys and their expressions alternate.
func secret(name string, entries ...string) string {
	return withData("Secret", name, "b64enc | quote", entries)
}

func configMap(name string, entries ...string) string {
	return withData("ConfigMap", name, "toJson", entries)
}

func withData(kind, name, encoding string, entries []string) string {
	text := fmt.Sprintf("---\napiVersion: v1\nkind: %s\nmetadata:\n  name: %s\ndata:\n", kind, name)
	for i := 0; i < len(entries); i += 2 {
		text += fmt.Sprintf("  %s: {{ %s | toString | %s }}\n", entries[i], entries[i+1], encoding)
	}
	return text
}

// asHook makes a hook of such a template.
func asHook(events, template string) string {
	return strings.Replace(template, "metadata:\n", fmt.Sprintf("metadata:\n  annotations: {helm.sh/hook: %q}\n", events), 1)
}

// failing is a hook that makes an upgrade fail once its objects are written.
const failing = "---\n{apiVersion: v1, kind: Pod, metadata: {name: check, annotations: {helm.sh/hook: post-upgrade, pulumi.com/timeoutSeconds: '1'}}}"

// text defines a template that the expression `include "name" .` gives.
func text(name, body string) string { return fmt.Sprintf(`{{ define %q }}%s{{ end }}`, name, body) }

func (r release) values(values string) {
	r.In.Values = map[string]any{}
	require.NoError(r.t, yaml.Unmarshal([]byte(values), &r.In.Values))
}

func (r release) up(values string) {
	r.t.Helper()
	r.values(values)
	require.NoError(r.t, r.Run())
}

func (r release) refuses(values, cause string) {
	r.t.Helper()
	r.values(values)
	require.ErrorContains(r.t, r.Run(), cause)
}

// get reads "Kind name key".
func (r release) get(spec string) string {
	parts := strings.Fields(spec)
	live := r.Cluster.Get(runtest.ID(parts[0] + " " + parts[1]))
	if parts[0] == "Secret" {
		return live.SecretData()[parts[2]]
	}
	return live.Str("data", parts[2])
}

func (r release) set(spec, value string) {
	parts := strings.Fields(spec)
	r.Edit(parts[0]+" "+parts[1], func(live object.Fields) { live.Set(base64.StdEncoding.EncodeToString([]byte(value)), "data", parts[2]) })
}

func (r release) rotate(secret, value string, keys ...string) {
	encoded, _ := json.Marshal(value)
	r.In.Rules = []plan.Rule{{Match: plan.Match{Kind: "Secret", Name: secret}, Rotate: encoded, RotateKeys: keys}}
}

// postRender gives the program sed as its post-renderer.
func (r release) postRender(script string) {
	r.In.PostRenderer = &render.PostRenderer{Command: "sed", Args: []string{script}}
}

// forget makes the release one that has no stored draws, as one of Helm's or of an earlier format has none.
func (r release) forget() { r.Cluster.Remove(runtest.ID("Secret chartwave.app.generated")) }

// lines reads a text of `name:value` lines.
func lines(text string) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(text) {
		if name, value, ok := strings.Cut(strings.TrimSpace(line), ":"); ok {
			values[name] = value
		}
	}
	return values
}

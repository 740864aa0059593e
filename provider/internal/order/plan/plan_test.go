package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
)

// graphOf prints each object with its wave and its edges: ">" waits for ready, "-" for applied, "x" was dropped.
func graphOf(p *Plan) string {
	var lines []string
	for _, node := range p.Nodes {
		line := fmt.Sprintf("%d %s/%s", node.Wave, node.Kind, node.Name)
		for _, edge := range node.Needs {
			line += fmt.Sprintf(" %s%s/%s", map[Event]string{Ready: ">", Applied: "-"}[edge.Until], edge.On.Kind, edge.On.Name)
		}
		for _, edge := range node.Dropped {
			line += fmt.Sprintf(" x%s/%s", edge.On.Kind, edge.On.Name)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

const (
	web      = `Deployment web {spec: {template: {metadata: {labels: {app: web}}}}}`
	webFront = `Service web {spec: {selector: {app: web}}}`
	crd      = `CustomResourceDefinition widgets.example.com {spec: {group: example.com, names: {kind: Widget, plural: widgets}}}`
	webhook  = `ValidatingWebhookConfiguration guard {webhooks: [{name: w, %s clientConfig: {service: {namespace: ns, name: web}},
		rules: [{apiGroups: [example.com], resources: [widgets], operations: [CREATE]}]}]}`
)

func after(target string) string {
	return `{metadata: {annotations: {config.kubernetes.io/depends-on: "` + target + `"}}}`
}

func TestEdges(t *testing.T) {
	for name, c := range map[string]struct {
		objects []string
		options Options
		want    string
	}{
		"kind order needs no edges, and unlisted kinds go last by name": {
			objects: []string{"Widget b", "Deployment a", "Gadget c", "Service d", "ConfigMap e"},
			want:    "0 ConfigMap/e\n0 Service/d\n0 Deployment/a\n0 Gadget/c\n0 Widget/b",
		},
		"a pod follows all that it refers to": {
			objects: []string{
				`Deployment web {spec: {template: {metadata: {labels: {app: web}}, spec: {serviceAccountName: sa, imagePullSecrets: [{name: pull}],
					volumes: [{persistentVolumeClaim: {claimName: data}}], initContainers: [{envFrom: [{configMapRef: {name: cm}}]}]}}}}`,
				webFront, `Service other {spec: {selector: {app: web, tier: none}}}`, "ServiceAccount sa", "Secret pull", "PersistentVolumeClaim data", "ConfigMap cm",
				"Role r", "RoleBinding rb {roleRef: {kind: Role, name: r}, subjects: [{kind: ServiceAccount, name: sa}]}",
			},
			want: "0 ServiceAccount/sa\n0 Secret/pull\n0 ConfigMap/cm\n0 PersistentVolumeClaim/data\n0 Role/r\n0 RoleBinding/rb -Role/r\n0 " +
				"Service/other\n0 Service/web\n" +
				"0 Deployment/web -ConfigMap/cm -PersistentVolumeClaim/data -RoleBinding/rb -Secret/pull -Service/web -ServiceAccount/sa",
		},
		"a Kibana follows its Elasticsearch": {
			objects: []string{"Kibana k {spec: {elasticsearchRef: {name: e}}}", "Elasticsearch e", "Elasticsearch other"},
			want:    "0 Elasticsearch/e\n0 Elasticsearch/other\n1 Kibana/k >Elasticsearch/e",
		},
		"an annotation beats a reference": {
			objects: []string{web, `Service web {spec: {selector: {app: web}}, metadata: {annotations: {config.kubernetes.io/depends-on: ` +
				`apps/namespaces/ns/Deployment/web}}}`},
			want: "0 Deployment/web xService/web\n1 Service/web >Deployment/web",
		},
		"to wait for a Service is to wait for its workloads": {
			objects: []string{web, webFront, "Job j " + after("/namespaces/ns/Service/web")},
			want:    "0 Service/web\n0 Deployment/web -Service/web\n1 Job/j >Deployment/web >Service/web",
		},
		"an instance waits for its CRD, its Namespace and its webhook": {
			objects: []string{crd, "Namespace ns", "Widget w", web, webFront, fmt.Sprintf(webhook, "")},
			want: "0 Namespace/ns\n0 CustomResourceDefinition/widgets.example.com\n1 Service/web >Namespace/ns\n1 Deployment/web >Namespace/ns -Service/web\n" +
				"1 ValidatingWebhookConfiguration/guard -Deployment/web -Service/web\n" +
				"2 Widget/w >CustomResourceDefinition/widgets.example.com >Deployment/web >Namespace/ns -ValidatingWebhookConfiguration/guard",
		},
		"a fail-open webhook holds nothing up": {
			objects: []string{"Widget w", web, webFront, fmt.Sprintf(webhook, "failurePolicy: Ignore,")},
			want:    "0 Service/web\n0 Deployment/web -Service/web\n0 ValidatingWebhookConfiguration/guard\n0 Widget/w",
		},
		"nor does one whose selector passes the object by": {
			objects: []string{"Widget w", web, webFront, fmt.Sprintf(webhook, "objectSelector: {matchLabels: {a: b}},")},
			want:    "0 Service/web\n0 Deployment/web -Service/web\n0 ValidatingWebhookConfiguration/guard -Deployment/web -Service/web\n0 Widget/w",
		},
		"an instance follows the workload that may write it, and no other": {
			objects: []string{
				"Widget w", web, "Deployment operator {spec: {template: {spec: {serviceAccountName: sa}}}}",
				"Role r {rules: [{apiGroups: [example.com], resources: ['*'], verbs: [patch]}]}",
				"RoleBinding rb {roleRef: {kind: Role, name: r}, subjects: [{kind: ServiceAccount, name: sa}]}",
			},
			want: "0 Role/r\n0 RoleBinding/rb -Role/r\n0 Deployment/operator -RoleBinding/rb\n0 Deployment/web\n0 Widget/w -Deployment/operator -Role/r -RoleBinding/rb",
		},
		"without RBAC, any workload may operate the chart's own kind": {
			objects: []string{crd, "Widget w", "Gadget foreign", web},
			want: "0 CustomResourceDefinition/widgets.example.com\n0 Deployment/web\n0 Gadget/foreign\n1 Widget/w " +
				">CustomResourceDefinition/widgets.example.com -Deployment/web",
		},
		"a broad rule spares its targets and what they use": {
			objects: []string{"StatefulSet db {spec: {template: {spec: {volumes: [{secret: {secretName: pw}}]}}}}", "Secret pw", "ConfigMap app"},
			options: Options{Rules: []Rule{{DependsOn: []Match{{Kind: "statefulset"}}}}},
			want:    "0 Secret/pw\n0 StatefulSet/db -Secret/pw\n1 ConfigMap/app >StatefulSet/db",
		},
		"ordering annotations go through gates": {
			objects: []string{`Job a {metadata: {annotations: {werf.io/weight: "-3"}}}`, "Job b", "Job c",
				`ConfigMap d {metadata: {annotations: {argocd.argoproj.io/sync-wave: "2"}}}`},
			options: Options{OrderingAnnotations: []string{"argocd", "werf"}},
			want:    "0 Job/a\n1 Gate/0 >Job/a\n1 Job/b >Gate/0\n1 Job/c >Gate/0\n2 Gate/2 >Job/b >Job/c\n2 ConfigMap/d >Gate/2",
		},
		"and are off by default": {
			objects: []string{`Job a {metadata: {annotations: {werf.io/weight: "x"}}}`, "Job b"},
			want:    "0 Job/a\n0 Job/b",
		},
		"an excluded object may still be named": {
			objects: []string{"Job a " + after("/namespaces/ns/Secret/gone")},
			options: Options{Excluded: []object.ID{{Kind: "Secret", Namespace: "ns", Name: "gone"}}},
			want:    "0 Job/a",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p, err := Build(objecttest.Objects(c.objects...), c.options)
			require.NoError(t, err)
			assert.Equal(t, c.want, graphOf(p))
		})
	}
}

func TestErrorsNameTheirCause(t *testing.T) {
	annotated := func(annotation string) string { return "Job j {metadata: {annotations: {" + annotation + "}}}" }
	for want, objects := range map[string][]string{
		"dependency cycle: Job ns/c\n  waits for Job ns/a (depends-on annotation)\n  waits for Job ns/b (depends-on annotation)\n  waits for Job ns/c (": {
			"Job a " + after("batch/namespaces/ns/Job/b"), "Job b " + after("batch/namespaces/ns/Job/c"), "Job c " + after("batch/namespaces/ns/Job/a"), "Job bystander",
		},
		"dependency cycle: Job ns/a\n  waits for Job ns/a":     {"Job a " + after("batch/namespaces/ns/Job/a")},
		`did you mean "apps/namespaces/ns/Deployment/web"`:     {web, "Job a " + after("/namespaces/ns/Deployment/web")},
		`pulumi.com/timeoutSeconds is "soon"`:                  {annotated("pulumi.com/timeoutSeconds: soon")},
		`pulumi.com/waitFor: "Ready": expected condition=TYPE`: {annotated("pulumi.com/waitFor: Ready")},
		`sync-wave is "1.5"; expected an integer`:              {annotated(`argocd.argoproj.io/sync-wave: "1.5"`)},
		`chartwave/prunable is "no"`:                           {`CustomResourceDefinition c {metadata: {annotations: {chartwave/prunable: "no"}}}`},
		"Namespace home cannot wait for Job ns/j":              {"Job j", "Namespace home " + after("batch/namespaces/ns/Job/j")},
	} {
		_, err := Build(objecttest.Objects(objects...), Options{Namespace: "home", OrderingAnnotations: []string{"argocd"}})
		assert.ErrorContains(t, err, want)
	}
	err := ValidateRules([]Rule{{Match: Match{Name: "["}, FailWhen: "x", TimeoutSeconds: new(int32(0)), IgnoreChanges: []string{"a["}}})
	for _, field := range []string{"match.name", "failWhen", "timeoutSeconds", "ignoreChanges"} {
		assert.ErrorContains(t, err, "rules[0]."+field)
	}
}

func TestMatch(t *testing.T) {
	o := objecttest.Objects("Service web-1 {metadata: {labels: {tier: front}}}")[0]
	o.Source = "shop/charts/cache/charts/redis/templates/charts/service.yaml"
	for _, match := range []Match{
		{}, {Group: new("")}, {Group: new("core")}, {Kind: "service", Name: "web-*", Namespace: "ns"},
		{Labels: map[string]string{"tier": "front"}}, {Subchart: "cache"}, {Subchart: "redis"},
	} {
		assert.True(t, match.Matches(o), match.String())
	}
	for _, match := range []Match{
		{Group: new("apps")}, {Kind: "Pod"}, {Name: "web"}, {Namespace: "other"}, {Labels: map[string]string{"absent": ""}}, {Subchart: "shop"},
		{Subchart: "service.yaml"},
	} {
		assert.False(t, match.Matches(o), match.String())
	}
}

func TestWhatIsAwaitedAndRetained(t *testing.T) {
	objects := objecttest.Objects(
		`CustomResourceDefinition widgets.example.com {spec: {group: example.com, names: {kind: Widget}},
			metadata: {annotations: {pulumi.com/waitFor: condition=Established, pulumi.com/skipAwait: "true"}}}`,
		"Widget ignored", "Widget needed", "Gadget conditioned", "ConfigMap needs "+after("example.com/namespaces/ns/Widget/needed"),
		"Service plain", "Service balanced {spec: {type: LoadBalancer}}", "Deployment skipped",
		"Secret kept {metadata: {annotations: {helm.sh/resource-policy: keep}}}",
	)
	gadgets := objecttest.Objects(`CustomResourceDefinition g {metadata: {annotations: {pulumi.com/waitFor: condition=Up, chartwave/prunable: "false"}}}`)[0]
	p, err := Build(objects, Options{
		Rules:     []Rule{{Match: Match{Name: "skipped"}, SkipAwait: new(true)}},
		Installed: map[schema.GroupKind]object.Fields{{Group: "example.com", Kind: "Gadget"}: gadgets.Body},
	})
	require.NoError(t, err)
	var awaited, retained []string
	for _, node := range p.Nodes {
		if node.Awaited {
			awaited = append(awaited, node.Name)
		}
		if node.Retain {
			retained = append(retained, node.Name)
		}
	}
	assert.ElementsMatch(t, []string{"widgets.example.com", "needed", "conditioned", "balanced"}, awaited)
	assert.ElementsMatch(t, []string{"widgets.example.com", "conditioned", "kept"}, retained)
}

func TestARuleCannotOverrideAnAuthorsSerialHook(t *testing.T) {
	hooks := objecttest.Objects(`Job serial {metadata: {annotations: {chartwave/parallel: "false"}}}`, "Job silent")
	for _, hook := range hooks {
		Annotate([]Rule{{Annotations: map[string]string{object.Parallel: "true"}}}, hook)
	}
	assert.Equal(t, []string{"false", "true"}, []string{hooks[0].Body.Annotation(object.Parallel), hooks[1].Body.Annotation(object.Parallel)})
}

func TestANamespaceIsRetainedForTheSakeOfWhatItHolds(t *testing.T) {
	const kept = "Secret kept {metadata: {annotations: {helm.sh/resource-policy: keep}}}"
	for name, c := range map[string]struct {
		objects []string
		rules   []Rule
		want    bool
	}{
		"nothing retained":         {objects: []string{"Namespace ns", "Secret plain"}},
		"a kept object":            {objects: []string{"Namespace ns", kept}, want: true},
		"a kept object elsewhere":  {objects: []string{"Namespace other", kept}},
		"an object kept by a rule": {objects: []string{"Namespace ns", "Secret plain"}, rules: []Rule{{Match: Match{Kind: "Secret"}, Retain: new(true)}}, want: true},
		"a rule has the last word": {objects: []string{"Namespace ns", kept}, rules: []Rule{{Match: Match{Kind: "Namespace"}, Retain: new(false)}}},
	} {
		p, err := Build(objecttest.Objects(c.objects...), Options{Rules: c.rules})
		require.NoError(t, err)
		require.Equal(t, "Namespace", p.Nodes[0].Kind)
		assert.Equal(t, c.want, p.Nodes[0].Retain, name)
	}
}

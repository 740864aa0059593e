package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/tests/invariant"
	"github.com/chartwave/pulumi-chartwave/tests/tools"
)

// These tests are about policy packs that know nothing of chartwave.

// ordinaryPack gives a pack's source. The two classes stand for those of @pulumi/kubernetes.
func ordinaryPack(policies string) string {
	return `const { PolicyPack, validateResourceOfType, remediateResourceOfType } = require("@pulumi/policy");
class Job { static __pulumiType = "kubernetes:batch/v1:Job"; }
class Deployment { static __pulumiType = "kubernetes:apps/v1:Deployment"; }
const container = (workload) => workload.spec.template.spec.containers[0];
const forbid = (kind) => ({ name: "no-latest-" + kind.name, description: "Forbids a tag.", enforcementLevel: "mandatory",
    validateResource: validateResourceOfType(kind, (o, _, report) => container(o).image.endsWith(":latest") && report("runs " + container(o).image)) });
const move = (kind) => ({ name: "mirror-" + kind.name, description: "Moves images.", enforcementLevel: "remediate",
    remediateResource: remediateResourceOfType(kind, (o) => { container(o).image = "mirror/" + container(o).image; return o; }) });
const listJobs = { name: "jobs", description: "Lists the Jobs.", enforcementLevel: "advisory",
    validateStack: ({ resources }, report) => resources.filter((r) => r.isType(Job)).forEach((r) => report("the stack has " + container(r.props).image)) };
new PolicyPack("company", { policies: ` + policies + ` });`
}

// adapter defines withCompactCharts, from the SDK's source.
func adapter() string {
	return fmt.Sprintf(`const sdk = {};
new Function("exports", require("typescript").transpile(require("fs").readFileSync(%q, "utf8"), { module: "commonjs", target: "es2022" }))(sdk);
const { withCompactCharts } = sdk;
`, filepath.Join(tools.Root(), "sdk", "nodejs", "policy.ts"))
}

// hookCopies lists the names of the resources that show the hooks to the policies.
func (l *lab) hookCopies() (names []string) {
	steps, _ := l.digest()
	for _, step := range steps {
		if _, name, ok := strings.Cut(step.URN, ": policy check of hook "); ok {
			names = append(names, step.Op+" "+strings.ReplaceAll(name, l.ns+"/", ""))
		}
	}
	return names
}

func TestAnOrdinaryPolicy(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){
		"stops a hook before any write": func(t *testing.T, l *lab) {
			pack, proxy := l.policyPack(ordinaryPack("[forbid(Job)]")), l.throughProxy()
			l.chart(configMap("settings", ""), job("first").hook("pre-install"), job("last").hook("pre-delete").image("tool:latest"))
			assert.Regexp(t, `(?s)policy check of hook Job \S+/last.*runs tool:latest`, l.upFails(pack))
			assert.Zero(t, proxy.Writes.Load())

			l.chart(configMap("settings", ""), job("first").hook("pre-install"), job("last").hook("pre-delete"))
			l.up(pack)
			l.live("Job/first")
		},
		"stops a hook when hooks are turned on and the update has the chart": func(t *testing.T, l *lab) {
			pack := l.policyPack(ordinaryPack("[forbid(Job)]"))
			l.chart(configMap("settings", ""), job("last").hook("pre-delete").image("tool:latest"))
			l.args["hooks"] = Args{"disabled": true}
			l.up(pack)
			delete(l.args, "hooks")
			l.up(pack, "--target", l.urn("Chart", "app"))
			assert.Contains(t, l.upFails(pack), "runs tool:latest")
		},
		"stops a hook of a resumed attempt and of rollbackTo": func(t *testing.T, l *lab) {
			pack, proxy := l.policyPack(ordinaryPack("[forbid(Job)]")), l.throughProxy()
			stops := func() {
				writes := proxy.Writes.Load()
				assert.Contains(t, l.upFails(pack), "runs tool:latest")
				assert.Equal(t, writes, proxy.Writes.Load())
			}
			l.chart(job("back").hook("pre-rollback").image("tool:latest"))
			l.up()
			l.chart(failingHook.image("tool:latest"))
			l.upFails()
			stops()
			l.chart(configMap("settings", ""))
			l.args["rollbackTo"] = 1
			stops()
		},
		"remediates each run of a hook once": func(t *testing.T, l *lab) {
			pack := l.policyPack(ordinaryPack("[move(Job), listJobs]"))
			l.chart(deployment("web").versioned(), job("migrate").hook("pre-install,pre-upgrade").image("tool"), job("last").hook("pre-delete").image("broom"))
			assert.Contains(t, l.up(pack), "the stack has mirror/tool")
			assert.Equal(t, "mirror/tool", l.image("Job/migrate"))
			assert.Contains(t, l.preview(pack, "--expect-no-changes"), "the stack has mirror/tool")

			l.args["values"] = Args{"version": 2}
			l.up(pack, "--plan", l.savePlan(pack))
			assert.Len(t, l.creations("Job"), 2)
			assert.Equal(t, "mirror/tool", l.image("Job/migrate"))

			l.destroy()
			seen := l.history("Job/last")
			require.NotEmpty(t, seen)
			assert.Contains(t, fmt.Sprint(podTemplate(seen[0].Unstructured)), "image:mirror/broom")
		},
	})
}

func TestTwoRemediationsOfAHookThatDisagreeAreRefused(t *testing.T) {
	l := newLab(t)
	pack := l.policyPack(ordinaryPack(`[move(Job), { name: "review", description: "Pins images.", enforcementLevel: "remediate",
    remediateResource: ({ type, props }) => {
        Object.values(type.endsWith(":Review") ? props : {}).filter((o) => o.kind).forEach((o) => { container(o).image = "pinned"; });
        return type.endsWith(":Review") ? props : undefined;
    } }]`))
	l.chart(job("migrate").hook("pre-install"))
	assert.Contains(t, l.upFails(pack), "remediate hooks by their kubernetes:* type alone")
	assert.Empty(t, l.creations("Job"))
}

func TestTheAdapterShowsACompactChartToAnOrdinaryPolicy(t *testing.T) {
	l := newCompactLab(t)
	l.expect(invariant.SucceedsTruly, `Deployment/web differs in .*image`)
	pack, proxy := l.policyPack(adapter()+ordinaryPack("withCompactCharts([forbid(Job), forbid(Deployment), move(Job), move(Deployment)])")), l.throughProxy()
	l.chart(configMap("settings", ""), deployment("web").image("app:latest"), job("migrate").hook("pre-install").image("tool"))
	assert.Regexp(t, `Deployment \S+/web: runs mirror/app:latest`, l.upFails(pack))
	assert.Zero(t, proxy.Writes.Load())

	l.chart(configMap("settings", ""), deployment("web").image("app:1"), job("migrate").hook("pre-install").image("tool"))
	assert.Contains(t, l.up(pack, "--plan", l.savePlan(pack)), "only if its pack uses chartwave's `withCompactCharts`")
	assert.Equal(t, []string{"mirror/app:1", "mirror/tool"}, []string{l.image("Deployment/web"), l.image("Job/migrate")})
	assert.NotContains(t, l.preview(pack, "--expect-no-changes"), "withCompactCharts")
}

func TestAHooksPolicyCopy(t *testing.T) {
	const odd = `{{- $drawn := randAlphaNum 16 }}
apiVersion: v1
kind: Secret
metadata: { name: login }
stringData: { password: {{ $drawn }} }
{{- range list "name: twin" "name: twin" "generateName: some-" (printf "name: r%s" (randAlpha 5 | lower)) }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{ . }}
  annotations: { helm.sh/hook: "pre-install,pre-upgrade" }
data: { random: "x{{ randAlpha 12 }}", url: "db://{{ $drawn }}@db", given: "{{ $.Values.password }}", length: "n{{ len $.Values.password }}" }
{{- end }}`
	inBothModes(t, map[string]func(*testing.T, *lab){
		"changes only with its hook": func(t *testing.T, l *lab) {
			l.chart(deployment("web"))
			l.up()
			assert.Empty(t, l.hookCopies())
			l.settlesOn(deployment("web"), job("a").hook("pre-upgrade"), job("b").hook("pre-upgrade"), job("c").hook("post-delete"))

			l.chart(deployment("web"), job("a").hook("pre-upgrade"), job("b").hook("pre-upgrade").image("new-tool"))
			assert.ElementsMatch(t, []string{"same Job a", "update Job b", "delete Job c"}, l.hookCopies())
			output := l.preview("--diff")
			assert.Equal(t, 1, strings.Count(output, `=> "new-tool"`), output)

			runs := len(l.creations("Job"))
			assert.Contains(t, l.upFails("--exclude", "**policy check of hook Job*/b"), "would not run as the policies have passed it")
			assert.Len(t, l.creations("Job"), runs)
			l.up()
			assert.Equal(t, "new-tool", l.image("Job/b"))
		},
		"stays in a run that leaves its broken chart out": func(t *testing.T, l *lab) {
			l.onCLI().options = []pulumi.ResourceOption{mirroring}
			l.chart(job("migrate").hook("pre-upgrade"))
			l.up()
			l.chart(`{{ fail "broken" }}`)
			assert.Contains(t, l.up("--exclude", l.urn("Chart", "app"), "--exclude-dependents"), "this run leaves the chart out")
			l.chart(job("migrate").hook("pre-upgrade"))
			assert.Equal(t, []string{"same Job migrate"}, l.hookCopies())
		},
		"bears generated names and values and secrets under a plan": func(t *testing.T, l *lab) {
			l.options = []pulumi.ResourceOption{mirroring}
			l.chart(deployment("web").versioned(), odd)
			for version := range 2 {
				l.args["values"] = Args{"version": version + 1, "password": pulumi.ToSecret("a-" + invariant.Planted)}
				l.up("--plan", l.savePlan())
				l.preview("--expect-no-changes")
				assert.ElementsMatch(t, []string{"same ConfigMap twin", "same ConfigMap twin (2)", "same ConfigMap some-*", "same ConfigMap *"}, l.hookCopies())
			}
		},
	})
}

package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/tests/invariant"
	"github.com/chartwave/pulumi-chartwave/tests/tools"
)

// These tests are about transforms, policies and the stack's guards.

// mirroring moves every image that it finds, at any depth and in a resource of any type.
var mirroring = pulumi.Transforms([]pulumi.ResourceTransform{func(_ context.Context, args *pulumi.ResourceTransformArgs) *pulumi.ResourceTransformResult {
	mirror(args.Props)
	return &pulumi.ResourceTransformResult{Props: args.Props, Opts: args.Opts}
}})

func mirror(value pulumi.Input) {
	switch v := value.(type) {
	case pulumi.Map:
		if image, ok := v["image"].(pulumi.String); ok {
			v["image"] = "mirror/" + image
		}
		for _, child := range v {
			mirror(child)
		}
	case pulumi.Array:
		for _, child := range v {
			mirror(child)
		}
	}
}

func TestATransformReachesEverything(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"a mirror": func(t *testing.T, l *lab) {
		documents := []any{deployment("web").versioned()}
		for _, event := range []string{"pre-upgrade", "post-rollback", "pre-delete"} {
			documents = append(documents, job(event).hook(event).image("tool"))
		}
		l.chart(documents...)
		l.up()

		l.options, l.args["values"] = []pulumi.ResourceOption{mirroring}, Args{"version": 2}
		output := l.preview("--diff")
		assert.Contains(t, output, `"app:1" => "mirror/app:2"`)
		assert.Regexp(t, `hook Job \S+/pre-upgrade .* changes:\s+~ \S+image: "tool" => "mirror/tool"`, output)
		l.up()
		l.preview("--expect-no-changes")
		assert.Equal(t, []string{"mirror/app:2", "mirror/tool"}, []string{l.image("Deployment/web"), l.image("Job/pre-upgrade")})

		l.args["values"] = Args{"version": 3}
		l.rollsBack(documents...)
		assert.Equal(t, []string{"mirror/app:2", "mirror/tool"}, []string{l.image("Deployment/web"), l.image("Job/post-rollback")})

		l.destroy()
		seen := l.history("Job/pre-delete")
		require.NotEmpty(t, seen)
		assert.Contains(t, fmt.Sprint(podTemplate(seen[0].Unstructured)), "image:mirror/tool")
	}})
}

// policyPack writes a pack for Pulumi's own analyzer, and returns the flag that applies it.
func (l *lab) policyPack(source string) string {
	dir := l.t.TempDir()
	write(l.t, filepath.Join(dir, "PulumiPolicy.yaml"), "runtime:\n  name: nodejs\n  options: { typescript: false }\n")
	write(l.t, filepath.Join(dir, "package.json"), `{"name": "pack", "version": "1.0.0", "main": "index.js"}`)
	write(l.t, filepath.Join(dir, "index.js"), source)
	require.NoError(l.t, os.Symlink(filepath.Join(tools.Root(), ".tools", "node", "node_modules"), filepath.Join(dir, "node_modules")))
	l.onCLI()
	// The tests' Node host is too old to start a pack, so this script does what a newer one would.
	return "--policy-pack=" + write(l.t, filepath.Join(dir, "run"),
		fmt.Sprintf("#!/bin/sh\ncd %[1]q && exec node node_modules/@pulumi/pulumi/cmd/run-policy-pack \"$1\" %[1]q\n", dir))
}

const remediating = `const { PolicyPack } = require("@pulumi/policy");
new PolicyPack("mirror", { policies: [{ name: "mirror", description: "Moves images.", enforcementLevel: "remediate", remediateResource: ({ type, props }) => {
    const containers = (type.startsWith("chartwave:") ? Object.values(props) : [props]).flatMap((o) => o?.spec?.template?.spec?.containers ?? []);
    containers.forEach((container) => { container.image = container.image.replace(/^(mirror\/)?/, "mirror/"); });
    return containers.length > 0 ? props : undefined;
} }] });`

func TestAPolicy(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){
		"of the manual stops a container before any write": func(t *testing.T, l *lab) {
			manual, err := os.ReadFile(filepath.Join(tools.Root(), "docs", "controls.md"))
			require.NoError(t, err)
			_, source, _ := strings.Cut(string(manual), "```javascript\n")
			source, _, _ = strings.Cut(source, "```")
			pack, proxy := l.policyPack(source), l.throughProxy()

			l.chart(deployment("web"), job("migrate").hook("post-install").image("tool:latest"))
			assert.Contains(t, l.upFails(pack), "Job migrate runs tool:latest")
			l.chart(deployment("web").image("app:latest"), job("migrate").hook("pre-install"))
			update := upArgs(pack)
			if l.args["compact"] == nil {
				update = []string{"up", pack}
			}
			assert.Contains(t, l.mustFail(l.Run(update...)), "Deployment web runs app:latest")
			assert.Zero(t, proxy.Writes.Load())

			l.chart(deployment("web"), job("migrate").hook("pre-install"))
			l.up(pack)
		},
		"remediates and that is no drift": func(t *testing.T, l *lab) {
			l.expect(invariant.SucceedsTruly, `Deployment/web differs in .*image`)
			pack := l.policyPack(remediating)
			l.chart(deployment("web").versioned(), job("migrate").hook("pre-install").image("tool"))
			l.args["drift"] = "repair"
			l.up(pack)
			assert.Equal(t, []string{"mirror/app:1", "mirror/tool"}, []string{l.image("Deployment/web"), l.image("Job/migrate")})
			assert.NotContains(t, l.preview(pack, "--expect-no-changes"), "edited")

			l.hotfix("Deployment/web")
			l.up(pack)
			assert.Equal(t, "mirror/app:1", l.image("Deployment/web"))
		},
	})
}

func TestTheStacksGuardsKeepAChartFromTheAmbientCluster(t *testing.T) {
	guard := func(key, value string) func(*testing.T, *lab) {
		return func(t *testing.T, l *lab) {
			proxy := l.onCLI().throughProxy()
			l.chart(configMap("settings", ""), job("migrate").hook("pre-install"))
			l.must(l.Run("config", "set", key, value))
			assert.Contains(t, l.upFails(), key+" forbids the default Kubernetes provider")

			config := shared.KubeconfigFor(shared.Config.Host, "")
			l.Program = func(ctx *pulumi.Context) error {
				return l.declare(ctx, kubeProvider(ctx, "own", Args{"kubeconfig": encode(t, config), "context": config.CurrentContext}))
			}
			l.up()
			l.live("ConfigMap/settings")
			assert.Zero(t, proxy.Reads.Load()+proxy.Writes.Load())
		}
	}
	inBothModes(t, map[string]func(*testing.T, *lab){
		"no default providers": guard("pulumi:disable-default-providers", `["kubernetes"]`),
		"strict mode":          guard("kubernetes:strictMode", "true"),
	})
}

func TestAnUpdateThatLeavesOutTheReviewWritesNothing(t *testing.T) {
	l := newLab(t)
	l.chart(job("migrate").hook("pre-upgrade").versioned())
	l.up()
	l.args["values"] = Args{"version": 2}
	assert.Contains(t, l.upFails("--exclude", l.urn("Review", "app")), "no plan or policy would see what it writes")
	assert.Empty(t, l.creations("Job"))
}

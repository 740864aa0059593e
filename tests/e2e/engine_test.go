package e2e

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/chartwave/pulumi-chartwave/tests/cluster"
	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

func TestTargetedUpdatesLeaveTheRecordTrue(t *testing.T) {
	l := newChildLab(t).onCLI()
	l.chart(deployment("a").versioned().sim("start", "1s"), deployment("b").versioned(), job("migrate").hook("pre-upgrade"), job("announce").hook("post-upgrade"))
	l.up()
	l.args["values"] = Args{"version": 2}

	l.up("--target", l.urn("Deployment", "/a"))
	assert.True(t, sighting{Unstructured: l.live("Deployment/a")}.ready(), "a targeted child is awaited")
	assert.Equal(t, []string{"app:2", "app:1"}, []string{l.image("Deployment/a"), l.image("Deployment/b")})
	assert.Empty(t, l.creations("Job"))
	assert.Equal(t, []string{"1 deployed"}, l.revisions())

	assert.Contains(t, l.up("--exclude", l.urn("Deployment", "/b")), "revision 2 stays unfinished")
	assert.Equal(t, map[string]any{"status": "False", "stale": []any{"Deployment " + l.ns + "/b"}, "unknown": []any{}}, l.output("allCurrent"))
	assert.Equal(t, []string{"1 deployed", "2 failed"}, l.revisions())

	l.up("--target", l.urn("Chart", "app"), "--target-dependents")
	assert.Equal(t, "app:2", l.image("Deployment/b"))
	assert.Equal(t, []string{"migrate", "announce"}, l.creations("Job"))
	assert.Equal(t, []string{"1 superseded", "2 deployed"}, l.revisions())

	l.args["values"] = Args{"version": 3}
	l.up("--target", l.urn("Chart", "app"))
	l.must(l.Run("refresh", "--skip-preview", "--run-program"))
	assert.Equal(t, "app:2", l.image("Deployment/b"), "neither the chart alone nor a refresh changes anything")
	assert.Len(t, l.creations("Job"), 2)
}

func TestRefreshBringsBackADeletedObjectAndAwaitsIt(t *testing.T) {
	l := newLab(t)
	l.file("crds/widget.yaml", manifest(l.widgetCRD()))
	l.chart(deployment("web").sim("needs", "ConfigMap/go").annotate("pulumi.com/timeoutSeconds", "4"), job("hook").hook("pre-upgrade,post-install"))
	l.create(configMap("go", ""))
	l.up()
	for _, ref := range []string{"Deployment/web", "ConfigMap/go", l.widgetCRDRef()} {
		l.remove(ref)
	}
	assert.Contains(t, l.upFails("--refresh"), "Deployment "+l.ns+"/web is not ready after 4s")
	l.live(l.widgetCRDRef())
	assert.Contains(t, l.upFails(), "is not ready after 4s", "the rollout is still unfinished")
	l.create(configMap("go", ""))
	l.up()
	assert.Len(t, l.creations("Job"), 1)
	assert.Equal(t, []string{"1 deployed"}, l.revisions())
}

func TestTransformsReachTheChildren(t *testing.T) {
	l := newChildLab(t).onCLI()
	l.chart(deployment("never").sim("needs", "ConfigMap/never"), deployment("web").sim("start", "1s"))
	team := "shop"
	l.options = []pulumi.ResourceOption{pulumi.Transforms([]pulumi.ResourceTransform{
		func(_ context.Context, args *pulumi.ResourceTransformArgs) *pulumi.ResourceTransformResult {
			if !args.Custom {
				return nil
			}
			metadata := args.Props["metadata"].(pulumi.Map)
			metadata["labels"] = pulumi.Map{"team": pulumi.String(team)}
			if strings.HasSuffix(args.Name, "/web") {
				template := args.Props["spec"].(pulumi.Map)["template"].(pulumi.Map)
				template["spec"].(pulumi.Map)["hostname"] = pulumi.String(team)
			}
			if strings.HasSuffix(args.Name, "/never") {
				metadata["annotations"].(pulumi.Map)["pulumi.com/skipAwait"] = pulumi.String("true")
			}
			return &pulumi.ResourceTransformResult{Props: args.Props, Opts: args.Opts}
		},
	})}
	l.up()
	assert.True(t, sighting{Unstructured: l.live("Deployment/web")}.ready())
	team = "billing"
	l.up()
	web := l.live("Deployment/web")
	assert.Equal(t, "billing", web.GetLabels()["team"])
	assert.True(t, moments["rolled"](sighting{Unstructured: web}), "a roll that only a transform causes is awaited")
	assert.Equal(t, []string{"1 deployed"}, l.revisions())
}

func TestTwoClustersInOneStack(t *testing.T) {
	l := newLab(t)
	second, err := cluster.Start(cluster.Options{})
	require.NoError(t, err)
	t.Cleanup(second.Stop)
	l.create(configMap("marker", "first"))
	l.chart(configMap("found", `{{ dig "data" "key" "none" (lookup "v1" "ConfigMap" .Release.Namespace "marker") }}`), deployment("web"),
		job("hook").hook("pre-install"))

	// One kubeconfig holds both, and its current context is neither.
	config := nowhere()
	for name, c := range map[string]*cluster.Cluster{"first": shared, "second": second} {
		one := c.KubeconfigFor(c.Config.Host, "")
		config.Clusters[name], config.AuthInfos[name] = one.Clusters["test"], one.AuthInfos["test"]
		config.Contexts[name] = &api.Context{Cluster: name, AuthInfo: name}
	}
	l.Program = func(ctx *pulumi.Context) error {
		for _, name := range []string{"first", "second"} {
			provider := kubeProvider(ctx, name, Args{"kubeconfig": encode(t, config), "context": name, "namespace": l.ns})
			if _, err := stack.NewChart(ctx, stack.Chartwave, name, Args{"chart": l.dir, "name": "app", "createNamespace": true}, provider); err != nil {
				return err
			}
		}
		return nil
	}
	l.up()
	found, err := second.Typed.CoreV1().ConfigMaps(l.ns).Get(t.Context(), "found", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, []string{"first", "none"}, []string{l.data("ConfigMap/found"), found.Data["key"]})
	_, err = second.Typed.BatchV1().Jobs(l.ns).Get(t.Context(), "hook", metav1.GetOptions{})
	require.NoError(t, err)
	l.preview("--expect-no-changes")
	l.destroy()
	secrets, err := second.Typed.CoreV1().Secrets(l.ns).List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	assert.Empty(t, secrets.Items)
}

func TestTheStacksConfigurationChoosesTheClusterOfTheDefaultProvider(t *testing.T) {
	l := newLab(t).onCLI()
	l.useKubeconfig(nowhere())
	l.chart(deployment("web"), job("goodbye").hook("pre-delete"))
	delete(l.args, "namespace")
	l.up("--config", "kubernetes:kubeconfig="+shared.Kubeconfig, "--config", "kubernetes:namespace="+l.ns)
	l.live("Deployment/web")
	l.destroy()
	assert.Equal(t, []string{"goodbye"}, l.creations("Job"))
}

func TestADestroyLetsGoOfAVanishedClusterOnlyIfAsked(t *testing.T) {
	l := newLab(t).onCLI()
	proxy := l.throughProxy()
	l.chart(l.widgetCRD())
	l.args["deleteCrds"] = true
	l.up()
	proxy.Stop()
	assert.Contains(t, l.mustFail(l.Run("destroy", "--skip-preview")), "the cluster is unreachable")
	l.Env = append(l.Env, "PULUMI_K8S_DELETE_UNREACHABLE=true")
	l.destroy()
	assert.Empty(t, l.resources())
}

func TestAStringThatIsNotUTF8(t *testing.T) {
	const gzipped = "\x1f\x8b\x08\x00\xff"
	// machine declares a resource that has the string among its inputs and its outputs.
	machine := func(ctx *pulumi.Context, name string, options ...pulumi.ResourceOption) error {
		resource, fields := &pulumi.ResourceState{}, pulumi.Map{"cloudInit": pulumi.String(gzipped)}
		if err := ctx.RegisterComponentResourceV2("test:index:Machine", name, fields, resource, options...); err != nil {
			return err
		}
		return ctx.RegisterResourceOutputs(resource, fields)
	}
	inBothModes(t, map[string]func(*testing.T, *lab){
		"in other resources has no effect": func(t *testing.T, l *lab) {
			l.chart(configMap("settings", "{{ .Values.version }}"))
			l.Program = func(ctx *pulumi.Context) error {
				chart, err := l.newChart(ctx)
				return errors.Join(err, machine(ctx, "beside"), machine(ctx, "later", pulumi.DependsOn([]pulumi.Resource{chart})))
			}
			l.up()
			l.args["values"] = Args{"version": 2}
			l.up()
			assert.Equal(t, "2", l.data("ConfigMap/settings"))
			assert.Contains(t, l.resource("Machine", "later").Outputs, "cloudInit")
		},
		"from a transform is refused": func(t *testing.T, l *lab) {
			l.chart(configMap("settings", ""))
			l.options = []pulumi.ResourceOption{pulumi.Transforms([]pulumi.ResourceTransform{
				func(_ context.Context, args *pulumi.ResourceTransformArgs) *pulumi.ResourceTransformResult {
					if strings.HasSuffix(args.Type, ":ConfigMap") {
						args.Props["data"] = pulumi.Map{"key": pulumi.String(gzipped)}
					}
					return &pulumi.ResourceTransformResult{Props: args.Props, Opts: args.Opts}
				},
			})}
			assert.Contains(t, l.upFails(), "/settings a string that is not UTF-8")
			assert.Empty(t, l.names("ConfigMap", "Secret"))
		},
	})
}

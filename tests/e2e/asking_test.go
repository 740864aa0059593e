package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	discoveryv2 "k8s.io/api/apidiscovery/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/chartwave/pulumi-chartwave/tests/cluster"
	"github.com/chartwave/pulumi-chartwave/tests/invariant"
	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

// In these tests the cluster holds a fact that chartwave must ask for before it acts.

func TestAReplacementKeepsTheNumberOfPods(t *testing.T) {
	store := func(size string) document {
		return statefulSet("db").spec(ownClaims(size)).spec("persistentVolumeClaimRetentionPolicy: { whenScaled: Delete }")
	}
	inBothModes(t, map[string]func(*testing.T, *lab){
		"of a Deployment, also in later updates": func(t *testing.T, l *lab) {
			l.settlesOn(deployment("web"))
			l.scale("kubectl", "Deployment/web", 3)
			for _, web := range []document{deployment("web"), deployment("web").image("app:2")} {
				l.settlesOn(reselected(web))
				assert.Equal(t, 3, l.replicas("Deployment/web"))
			}
		},
		"that ignoreChanges names, after a kill": func(t *testing.T, l *lab) {
			l.expectKills()
			l.expect(invariant.SucceedsTruly, `StatefulSet/db differs in .spec.replicas`)
			l.args["rules"] = []any{Args{"match": Args{"name": "db"}, "ignoreChanges": []any{"spec.replicas"}}}
			l.settlesOn(store("1Gi").spec("replicas: 1"))
			l.scale("kubectl", "StatefulSet/db", 3)
			l.awaitReady("StatefulSet/db")
			defer l.survives("PersistentVolumeClaim/own-db-2")()
			l.chart(store("2Gi").spec("replicas: 1"))
			l.kill(l.upUntil(l.throughProxy(), "delete", "/statefulsets/db"))
			l.eventually("it is gone", func() bool { return l.get("StatefulSet/db") == nil })
			l.up()
			assert.Equal(t, 3, l.replicas("StatefulSet/db"))
		},
		"that changes during a hook": func(t *testing.T, l *lab) {
			l.settlesOn(store("1Gi"))
			l.chart(store("2Gi"), job("migrate").hook("pre-upgrade").sim("needs", "ConfigMap/go"))
			up := l.startUp()
			l.when("Job/migrate created")
			l.scale("kubectl", "StatefulSet/db", 3)
			l.awaitReady("StatefulSet/db")
			defer l.survives("PersistentVolumeClaim/own-db-2")()
			l.create(configMap("go", ""))
			assert.Contains(t, l.mustFail(up.Wait()), "has changed since this update looked at it")
			l.up()
			assert.Equal(t, 3, l.replicas("StatefulSet/db"))
		},
		"unless the chart has set it since": func(t *testing.T, l *lab) {
			l.settlesOn(deployment("web"))
			l.scale("kubectl", "Deployment/web", 2)
			l.settlesOn(reselected(deployment("web")))
			l.remove("Deployment/web")
			l.settlesOn(reselected(deployment("web").spec("replicas: 3")))
			assert.Equal(t, 3, l.replicas("Deployment/web"))
		},
		"of a StatefulSet, also after a kill": func(t *testing.T, l *lab) {
			l.expectKills()
			l.settlesOn(store("1Gi"))
			l.scale("kubectl", "StatefulSet/db", 3)
			l.awaitReady("StatefulSet/db")
			defer l.survives("PersistentVolumeClaim/own-db-2", "Pod/db-2")()
			l.chart(store("2Gi"))
			l.kill(l.upUntil(l.throughProxy(), "delete", "/statefulsets/db"))
			l.eventually("it is gone", func() bool { return l.get("StatefulSet/db") == nil })
			l.up()
			assert.Equal(t, 3, l.replicas("StatefulSet/db"))
		},
	})
}

// policyAgainst gives an admission policy and its binding, which refuse the updates of the lab's ConfigMaps that meet a condition.
func (l *lab) policyAgainst(condition, message string) []any {
	const version = "admissionregistration.k8s.io/v1"
	return []any{
		document{apiVersion: version, kind: "ValidatingAdmissionPolicy", name: l.ns}.spec(fmt.Sprintf(
			`matchConstraints: { namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: %s } },
  resourceRules: [{ apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [UPDATE] }] },
  validations: [{ expression: "!(%s)", message: %s }]`, l.ns, condition, message)),
		document{apiVersion: version, kind: "ValidatingAdmissionPolicyBinding", name: l.ns}.spec("validationActions: [Deny], policyName: " + l.ns),
	}
}

// awaitPolicy waits until the API server refuses to give a ConfigMap a value.
func (l *lab) awaitPolicy(name, value string) {
	l.eventually("the policy holds", func() bool {
		probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{"key": value}}
		_, err := shared.Typed.CoreV1().ConfigMaps(l.ns).Update(l.t.Context(), probe, metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}})
		return err != nil
	})
}

func TestAPolicysWordForImmutableDeletesNothing(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"": func(t *testing.T, l *lab) {
		l.settlesOn(configMap("settings", "first"))
		defer l.survives("ConfigMap/settings")()
		for _, part := range l.policyAgainst("object.data != oldObject.data", "the data is immutable") {
			l.create(part)
		}
		l.awaitPolicy("settings", "probe")
		l.chart(configMap("settings", "second"))
		assert.Contains(t, l.upFails(), "the data is immutable")
	}})
}

// protecting protects the children of a kind.
func protecting(kind string) pulumi.ResourceOption {
	return pulumi.Transforms([]pulumi.ResourceTransform{func(_ context.Context, args *pulumi.ResourceTransformArgs) *pulumi.ResourceTransformResult {
		args.Opts.Protect = strings.HasSuffix(args.Type, ":"+kind)
		return &pulumi.ResourceTransformResult{Props: args.Props, Opts: args.Opts}
	}})
}

func TestNothingIsDeletedForAChildThatTheEngineHoldsBack(t *testing.T) {
	const forbidding = `const { PolicyPack } = require("@pulumi/policy");
new PolicyPack("p", { policies: [{ name: "p", description: "No.", enforcementLevel: "mandatory", validateResource: ({ type, props }, report) => {
    if (type.startsWith("kubernetes:") && (props.spec?.selector?.matchLabels?.other || props.spec?.accessModes?.[0] === "ReadWriteMany")) report("forbidden");
} }] });`
	for kind, versions := range map[string][2]any{
		"Deployment":            {deployment("it"), reselected(deployment("it"))},
		"PersistentVolumeClaim": {claim("it", "ReadWriteOnce"), claim("it", "ReadWriteMany")},
	} {
		for _, by := range []string{"--exclude", "protect", "a policy"} {
			t.Run(kind+"/"+by, func(t *testing.T) {
				l := newChildLab(t).onCLI()
				l.args["rules"] = []any{Args{"match": Args{"name": "it"}, "allowReplace": true}}
				if by == "protect" {
					l.options = []pulumi.ResourceOption{protecting(kind)}
				}
				l.chart(versions[0])
				l.up()
				defer l.survives(kind + "/it")()
				l.chart(versions[1])
				switch by {
				case "--exclude":
					assert.Contains(t, l.up("--exclude", l.urn(kind, "it")), "stays unfinished")
				case "protect":
					assert.Contains(t, l.upFails(), "protect")
				default:
					assert.Contains(t, l.upFails(l.policyPack(forbidding)), "forbidden")
				}
			})
		}
	}
}

func TestAPausedDeploymentTakesNoNewPods(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"": func(t *testing.T, l *lab) {
		l.settlesOn(deployment("web"))
		l.patchAs("kubectl-rollout", "Deployment/web", `{"spec": {"paused": true}}`)
		defer l.survives("Deployment/web")()
		for _, web := range []any{reselected(deployment("web")), deployment("web").image("app:2")} {
			l.chart(web, job("migrate").hook("pre-upgrade"))
			assert.Contains(t, l.upFails(), "kubectl rollout resume deployment/web")
		}
		assert.Empty(t, l.creations("Job"))
		l.settlesOn(deployment("web").annotate("note", "no new pods"))
	}})
}

func TestAProtectedObjectIsNotDisplaced(t *testing.T) {
	l, ports := newChildLab(t), hostPort()
	l.options = []pulumi.ResourceOption{protecting("DaemonSet")}
	l.settlesOn(workload("DaemonSet", "old").container(ports))
	defer l.survives("DaemonSet/old")()
	l.chart(workload("DaemonSet", "new").container(ports))
	assert.Contains(t, l.upFails(), "is protected")
}

func TestAReplacementKeepsWhatOthersAdded(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"": func(t *testing.T, l *lab) {
		l.settlesOn(statefulSet("db").spec(ownClaims("1Gi")), service("db"))
		l.patchAs("kubectl-rollout", "StatefulSet/db", `{"spec": {"template": {"metadata": {"annotations": {"restartedAt": "noon"}}}}}`)
		l.patchAs("kubectl-annotate", "Service/db", `{"metadata": {"annotations": {"team": "shop"}}}`)
		l.awaitReady("StatefulSet/db")
		defer l.survives("Pod/db-0")()
		for _, note := range []string{"replaced", "updated"} {
			l.settlesOn(statefulSet("db").spec(ownClaims("2Gi")).annotate("note", note), service("db").spec("clusterIP: None").annotate("note", note))
			assert.Equal(t, "noon", field(l.live("StatefulSet/db"), "spec", "template", "metadata", "annotations", "restartedAt"))
			assert.Equal(t, "shop", l.live("Service/db").GetAnnotations()["team"])
		}
	}})
}

func TestASelectorKeepsWhatAControllerAdded(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"": func(t *testing.T, l *lab) {
		l.args["skipAwait"], l.args["drift"] = true, "repair"
		selector := func() any { return l.live("Service/web").Object["spec"].(Args)["selector"] }
		l.settlesOn(service("web"))
		l.patchAs("rollouts-controller", "Service/web", `{"spec": {"selector": {"hash": "stable"}}}`)
		assert.NotContains(t, l.preview("--expect-no-changes"), "edited")
		l.settlesOn(service("web").annotate("note", "new"), configMap("added", ""))
		assert.Equal(t, Args{"app": "webx", "hash": "stable"}, selector())
		for _, note := range []string{"new", "newer"} {
			l.settlesOn(reselected(service("web").annotate("note", note)))
			assert.Equal(t, Args{"other": "webx", "hash": "stable"}, selector())
		}
	}})
}

func TestAProtectedJobThatHasExpiredRunsOnlyItsNewImage(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"": func(t *testing.T, l *lab) {
		once := job("once").spec("ttlSecondsAfterFinished: 0")
		l.options = []pulumi.ResourceOption{pulumi.Protect(true)}
		l.settlesOn(once.image("app:1"))
		l.eventually("it has expired", func() bool { return l.get("Job/once") == nil })
		l.settlesOn(once.image("app:2"))
		var images []string
		for _, seen := range l.history("Job/once") {
			if seen.event == watch.Added {
				images = append(images, regexp.MustCompile(`app:\d`).FindString(fmt.Sprint(podTemplate(seen.Unstructured))))
			}
		}
		assert.Equal(t, []string{"app:1", "app:2"}, images)
	}})
}

func TestADestroyAsksFirst(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){
		"a failed pre-delete hook stops it under --continue-on-error": func(t *testing.T, l *lab) {
			l.onCLI().chart(deployment("db"), configMap("settings", ""), job("backup").hook("pre-delete").sim("exit", "1"))
			l.up()
			defer l.survives("Deployment/db", "ConfigMap/settings", "Secret/chartwave.app")()
			assert.Contains(t, l.mustFail(l.Run("destroy", "--skip-preview", "--continue-on-error")), "pre-delete hook")
		},
		"an older state does not delete what has been retained since": func(t *testing.T, l *lab) {
			l.settlesOn(secret("token", "x"))
			older := l.saveState()
			l.args["rules"] = []any{Args{"match": Args{"name": "token"}, "retain": true}}
			l.up()
			defer l.survives("Secret/token")()
			l.loadState(older)
			if output, err := l.Run("destroy", "--skip-preview"); l.args["compact"] == nil {
				assert.Contains(t, l.mustFail(output, err), "state is older than release")
				l.stateLags = true
				l.up()
				l.destroy()
			}
			assert.Nil(t, l.get("Secret/chartwave.app"))
		},
		"a record that is gone is not passed over": func(t *testing.T, l *lab) {
			l.settlesOn(claim("data", "ReadWriteOnce"))
			l.remove("Secret/chartwave.app")
			assert.Contains(t, l.mustFail(l.Run("destroy", "--skip-preview")), "chartwave.app has been deleted")
			l.args["adopt"] = true
			l.up()
			l.destroy()
			assert.Empty(t, l.names("PersistentVolumeClaim", "Secret"))
		},
		"a hook whose render is gone is not passed over": func(t *testing.T, l *lab) {
			l.settlesOn(configMap("settings", ""), job("backup").hook("pre-delete"))
			for _, name := range l.names("Secret") {
				if strings.Contains(name, ".render-") {
					l.remove(name)
				}
			}
			assert.Contains(t, l.mustFail(l.Run("destroy", "--skip-preview")), "held the delete hooks")
			l.up()
			l.destroy()
			assert.Equal(t, []string{"backup"}, l.creations("Job"))
		},
		"a hook that only Helm's revision has is not passed over": func(t *testing.T, l *lab) {
			l.settlesOn(claim("data", "ReadWriteOnce"), "{{ if .Values.backup }}", job("backup").hook("pre-delete"), "{{ end }}")
			l.helm("upgrade", "app", l.dir, "--set", "backup=true")
			assert.Contains(t, l.mustFail(l.Run("destroy", "--skip-preview")), "the pre-delete hook Job")
			l.args["adopt"], l.args["values"] = true, Args{"backup": true}
			l.up()
			l.destroy()
			assert.Equal(t, []string{"backup"}, l.creations("Job"))
		},
		"a rule retains a StatefulSet's claims in the chart's own Namespace": func(t *testing.T, l *lab) {
			l.ns += "-own"
			l.args["namespace"], l.args["rules"] = l.ns, []any{Args{"match": Args{"kind": "PersistentVolumeClaim"}, "retain": true}}
			l.chart(document{apiVersion: "v1", kind: "Namespace", name: l.ns}, statefulSet("db").spec(ownClaims("1Gi")))
			assert.NotContains(t, l.up(), "matches no object")
			defer l.survives("PersistentVolumeClaim/own-db-0", "Namespace/"+l.ns)()
			l.destroy()
		},
		"a field that was never read is not waited for": func(t *testing.T, l *lab) {
			l.onCLI().chart(job("gate").hook("pre-install").sim("exit", "1"), secret("token", "x"))
			l.args["read"] = Args{"token": reading("Secret", "token", "data.key"), "theirs": reading("Secret", "theirs", "data.key")}
			l.upFails()
			l.destroy("--run-program")
			assert.Empty(t, l.names("Secret"))
		},
	})
}

func TestACRDStaysForAChartThatHasItAsAResource(t *testing.T) {
	l := newChildLab(t)
	l.chart(l.widgetCRD())
	other, both := l.otherChart(l.widgetCRD(), l.widget("one")), true
	l.args["deleteCrds"] = true
	l.Program = func(ctx *pulumi.Context) error {
		theirs, err := stack.NewChart(ctx, stack.Chartwave, "other", Args{"chart": other, "namespace": l.ns, "crdsAsResources": true})
		if err == nil && both {
			err = l.declare(ctx, pulumi.DependsOn([]pulumi.Resource{theirs}))
		}
		return err
	}
	l.must(l.Run(upArgs()...))
	defer l.survives(l.widgetCRDRef(), "Widget/one")()
	both = false
	assert.Contains(t, l.up(), "ships it too")
}

// takeDown makes the API of the lab's custom kinds one that is listed and does not answer, as an aggregated one may be.
func (l *lab) takeDown(proxy *cluster.Proxy) (repair func()) {
	proxy.Intercept.Store(new(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.HasPrefix(r.URL.Path, "/apis/"+l.group()) {
			http.Error(w, "service unavailable", http.StatusServiceUnavailable)
			return
		} else if r.URL.Path != "/apis" {
			server.ServeHTTP(w, r)
			return
		}
		var list discoveryv2.APIGroupDiscoveryList
		answer := httptest.NewRecorder()
		r.Header.Del("Accept-Encoding")
		server.ServeHTTP(answer, r)
		assert.NoError(l.t, json.Unmarshal(answer.Body.Bytes(), &list))
		for _, group := range list.Items {
			if group.Name == l.group() {
				group.Versions[0].Freshness, group.Versions[0].Resources = discoveryv2.DiscoveryFreshnessStale, nil
			}
		}
		w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
		assert.NoError(l.t, json.NewEncoder(w).Encode(list))
	}))
	return func() { proxy.Intercept.Store(nil) }
}

func TestAnAPIThatIsDownIsNotAbsent(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){
		"an object that leaves is deleted by the next update": func(t *testing.T, l *lab) {
			l.create(l.widgetCRD())
			proxy := l.throughProxy()
			l.settlesOn(l.widget("one"), configMap("settings", ""))
			repair := l.takeDown(proxy)
			l.chart(l.widget("one").annotate("note", "new"), configMap("settings", ""))
			assert.Contains(t, l.upFails(), "does not answer")
			l.chart(configMap("settings", ""))
			l.expect(invariant.SucceedsTruly, "Widget/one")
			assert.Contains(t, l.up(), "waits for a later update")
			repair()
			l.up()
			assert.Nil(t, l.get("Widget/one"))
		},
		"a template that goes through all APIs finds it": func(_ *testing.T, l *lab) {
			l.create(l.widgetCRD())
			proxy := l.throughProxy()
			l.settlesOn(fmt.Sprintf("{{ range .Capabilities.APIVersions }}{{ if eq . \"%s/v1\" }}\n%s\n{{ end }}{{ end }}", l.group(), configMap("monitor", "")))
			defer l.survives("ConfigMap/monitor")()
			defer l.takeDown(proxy)()
			l.args["values"] = Args{"version": 2}
			l.up()
		},
		"a template that asks for it stops the update": func(t *testing.T, l *lab) {
			l.create(l.widgetCRD())
			proxy := l.throughProxy()
			l.settlesOn(fmt.Sprintf("{{ if .Capabilities.APIVersions.Has \"%s/v1/Widget\" }}\n%s\n{{ end }}", l.group(), configMap("monitor", "")),
				configMap("settings", "{{ .Capabilities.KubeVersion.Major }} {{ .Capabilities.APIVersions.Has \"v1\" }}"))
			defer l.survives("ConfigMap/monitor")()
			defer l.takeDown(proxy)()
			l.args["values"] = Args{"version": 2}
			assert.Contains(t, l.upFails(), "does not answer")
			l.file("templates/has.yaml", fmt.Sprintf(`# {{ has "%s/v1/Gadget" .Capabilities.APIVersions }}`, l.group()))
			l.args["apiVersions"] = []any{l.group() + "/v1/Widget"}
			assert.Contains(t, l.upFails(), "does not answer")
			l.file("templates/has.yaml", `# {{ has "v1" .Capabilities.APIVersions }}`)
			l.args["apiVersions"] = []any{l.group() + "/v1/Widget"}
			l.up()
			assert.Equal(t, "1 true", l.data("ConfigMap/settings"))
		},
	})
}

func TestASecretsSecretAnnotationIsNotInTheState(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"": func(t *testing.T, l *lab) {
		for _, token := range []string{"first-hunter2", "second-hunter2"} {
			l.args["values"] = Args{"token": pulumi.ToSecret(token)}
			l.settlesOn(secret("token", "x").annotate("token", "{{ .Values.token }}"))
			assert.Equal(t, token, l.live("Secret/token").GetAnnotations()["token"])
			assert.NotContains(t, l.saveState(), "hunter2")
		}
		l.settlesOn(secret("token", "x"))
		assert.NotContains(t, l.live("Secret/token").GetAnnotations(), "token")
		assert.NotContains(t, l.saveState(), "hunter2")
	}})
}

func TestACRDIsNotSkippedOnAGuessAtItsOwner(t *testing.T) {
	l := newLab(t)
	proxy := l.throughProxy()
	l.helm("install", "other", l.otherChart(l.widgetCRD().keep()))
	l.helm("uninstall", "other")
	l.chart(l.crd("Widget", "Namespaced", "v1", "v2"))
	proxy.Intercept.Store(new(func(out http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.Contains(r.URL.Query().Get("labelSelector"), "name=other") {
			http.Error(out, "no answer", http.StatusUnauthorized)
			return
		}
		server.ServeHTTP(out, r)
	}))
	assert.Contains(t, l.upFails(), "cannot be written without a guess")
	proxy.Intercept.Store(nil)
	assert.Contains(t, l.up(), "it gains v2")
}

func TestGoingBackRestoresACountThatOthersHadSet(t *testing.T) {
	store := statefulSet("db").spec(ownClaims("1Gi")).spec("persistentVolumeClaimRetentionPolicy: { whenScaled: Delete }")
	after := func(goBack func(*lab)) func(*testing.T, *lab) {
		return func(t *testing.T, l *lab) {
			l.settlesOn(store)
			l.scale("kubectl", "StatefulSet/db", 3)
			l.awaitReady("StatefulSet/db")
			defer l.survives("PersistentVolumeClaim/own-db-1", "PersistentVolumeClaim/own-db-2")()
			goBack(l)
			assert.Equal(t, 3, l.replicas("StatefulSet/db"))
			delete(l.args, "rollbackTo")
			l.settlesOn(store.annotate("note", "later"))
			assert.Equal(t, 3, l.replicas("StatefulSet/db"))
		}
	}
	inBothModes(t, map[string]func(*testing.T, *lab){
		"after a failure": after(func(l *lab) { l.rollsBack(store.spec("replicas: 4")) }),
		"by rollbackTo": after(func(l *lab) {
			l.settlesOn(store.spec("replicas: 3"))
			l.args["rollbackTo"] = 1
			l.up()
			l.preview("--expect-no-changes")
		}),
	})
}

func TestADestroySparesWhatAFailedUpgradeWasToRetain(t *testing.T) {
	l := newChildLab(t)
	l.settlesOn(secret("token", "x"))
	defer l.survives("Secret/token")()
	l.chart(secret("token", "x").keep(), job("migrate").hook("pre-upgrade").sim("exit", "1"))
	l.upFails()
	assert.Contains(t, l.mustFail(l.Run("destroy", "--skip-preview")), "Run `pulumi up` first")
	l.settlesOn(secret("token", "x").keep())
	l.destroy()
}

func TestWhatOnlyTheServerOrATransformKnowsCounts(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){
		"an immutable field": func(t *testing.T, l *lab) {
			l.args["skipAwait"] = true
			l.settlesOn(service("web").spec("type: LoadBalancer, loadBalancerClass: example.com/a"))
			l.patchAs("firewall", "Service/web", `{"spec": {"loadBalancerSourceRanges": ["10.0.0.0/8"]}}`)
			l.settlesOn(service("web").spec("type: LoadBalancer, loadBalancerClass: example.com/b"))
			assert.Contains(t, fmt.Sprint(l.live("Service/web").Object["spec"]), "10.0.0.0/8")
		},
		"new pods for a paused Deployment": func(t *testing.T, l *lab) {
			l.settlesOn(deployment("web"))
			l.patchAs("kubectl-rollout", "Deployment/web", `{"spec": {"paused": true}}`)
			l.options = []pulumi.ResourceOption{mirroring}
			assert.Contains(t, l.upFails(), "kubectl rollout resume")
		},
	})
}

func TestADestroyDeletesWhatLeftTheChartWhileItsAPIWasDown(t *testing.T) {
	l := newChildLab(t)
	l.create(l.widgetCRD())
	proxy := l.throughProxy()
	l.settlesOn(l.widget("one"), configMap("settings", ""))
	l.Observe = nil
	repair := l.takeDown(proxy)
	l.chart(configMap("settings", ""))
	l.up()
	repair()
	l.destroy()
	assert.Nil(t, l.get("Widget/one"))
}

func TestAReplacementAfterAChangeOfModeLeavesNothingToDo(t *testing.T) {
	l := newCompactLab(t)
	l.settlesOn(statefulSet("db").spec(ownClaims("1Gi")))
	l.switchMode()
	l.settlesOn(statefulSet("db").spec(ownClaims("2Gi")))
	assert.Contains(t, fmt.Sprint(l.resource("StatefulSet", ":"+l.ns+"/db").Outputs["metadata"]), "chartwave/as-in-cluster")
}

func TestAReplacementThatLeavesCompactModeKeepsTheNumberOfPods(t *testing.T) {
	t.Parallel()
	for name, scaler := range map[string]string{"set by hand": "kubectl", "of an autoscaler": "kube-controller-manager"} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			web, other := deployment("web"), any(configMap("other", ""))
			if scaler != "kubectl" {
				web, other = web.spec("replicas: 1"), autoscaler("web", 1)
			}
			// With a value from another resource, even an unchanged child is registered with its inputs.
			l.laterValues(Args{"unused": 1}, "source")
			l.args["compact"] = true
			l.settlesOn(web, other)
			l.scale(scaler, "Deployment/web", 3)
			l.args["compact"] = false
			for _, web := range []document{web, web.image("app:2")} {
				l.settlesOn(reselected(web), other)
				assert.Equal(t, 3, l.replicas("Deployment/web"))
			}
		})
	}
}

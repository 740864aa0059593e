package e2e

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
)

// In these tests somebody else has a part in an object, or in a namespace, which an update or a destroy must leave them.

func TestANewRuleUndoesNoEdit(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"": func(t *testing.T, l *lab) {
		chart := []any{statefulSet("db").spec("replicas: 1"), configMap("settings", "1"), secret("token", "1"),
			deployment("web").spec("strategy: { type: RollingUpdate, rollingUpdate: { maxSurge: 2 } }")}
		l.settlesOn(chart...)
		l.patchAs("kubectl-edit", "Deployment/web", `{"spec": {"strategy": {"type": "Recreate", "rollingUpdate": null}}}`)
		l.scale("kubectl", "StatefulSet/db", 3)
		l.hotfix("StatefulSet/db")
		l.patchAs("kubectl-edit", "ConfigMap/settings", `{"data": {"key": "edited"}}`)
		l.patchAs("kubectl-edit", "Secret/token", `{"stringData": {"key": "by-hand"}}`)
		l.awaitReady("StatefulSet/db")
		pods := l.podsOf("db")
		defer l.survives("ConfigMap/settings", "Secret/token")()
		for _, retain := range []bool{true, false} {
			l.args["rules"] = []any{Args{"match": Args{"namespace": l.ns}, "retain": retain}}
			assert.Contains(t, l.up(), "Reconfiguring")
			assert.Equal(t, pods, l.podsOf("db"))
			assert.Equal(t, []string{"edited", "by-hand"}, []string{l.data("ConfigMap/settings"), l.data("Secret/token")})
			assert.Contains(t, l.preview("--expect-no-changes"), "/db was edited")
		}
		l.args["upgradeTrigger"] = "1"
		l.settlesOn(chart...)
		assert.Equal(t, 1, l.replicas("StatefulSet/db"))
		assert.Equal(t, "1", l.data("ConfigMap/settings"))
	}})
}

func TestANewRuleLeavesWhatWasRemovedForARepair(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"": func(t *testing.T, l *lab) {
		l.settlesOn(deployment("web").container("resources: { limits: { memory: 1Gi } }"), configMap("settings", "1"))
		l.patchAs("kubectl-edit", "Deployment/web", `[{"op": "remove", "path": "/spec/template/spec/containers/0/resources/limits"}]`)
		l.patchAs("kubectl-edit", "ConfigMap/settings", `{"data": {"key": null}}`)
		l.awaitReady("Deployment/web")
		pods := l.podsOf("web")
		l.args["rules"] = []any{Args{"match": Args{"namespace": l.ns}, "retain": true}}
		l.up()
		assert.Equal(t, pods, l.podsOf("web"))
		assert.Contains(t, l.preview(), "/web was edited")
		l.args["drift"] = "repair"
		l.up()
		assert.Equal(t, "1", l.data("ConfigMap/settings"))
		assert.NotEqual(t, pods, l.podsOf("web"))
	}})
}

func TestATransformReplacesNoEditedObject(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"": func(t *testing.T, l *lab) {
		l.settlesOn(secret("token", "1"), pod("tool"))
		l.patchAs("kubectl-edit", "Secret/token", `{"stringData": {"key": "by-hand"}}`)
		l.patchAs("kubectl-set", "Pod/tool", `[{"op": "replace", "path": "/spec/containers/0/image", "value": "app:hotfix"}]`)
		l.args["rules"] = []any{Args{"match": Args{"kind": "Pod"}, "retain": true}}
		l.options = append(l.options, transforming("Secret", func(props pulumi.Map) { props["type"] = pulumi.String("other") }))
		output := l.upFails()
		assert.Contains(t, output, "/token cannot take this change, or it would lose an edit")
		assert.Contains(t, output, "/tool cannot take this change")
		l.args["drift"] = "repair"
		l.up()
		assert.Equal(t, "1", l.data("Secret/token"))
	}})
}

func TestASuccessorHasWhatAControllerHasFilledIn(t *testing.T) {
	hasKey := func(l *lab, key, value string) {
		assert.Equal(l.t, base64.StdEncoding.EncodeToString([]byte(value)), field(l.live("Secret/token"), "data", key))
	}
	inBothModes(t, map[string]func(*testing.T, *lab){
		"a blank": func(_ *testing.T, l *lab) {
			l.settlesOn(secret("token", ""))
			l.patchAs("issuer", "Secret/token", `{"stringData": {"key": "issued"}}`)
			for _, next := range []document{
				secret("token", "").body("type: a"), secret("token", "").body("type: a").annotate("v", "2"), secret("token", ""),
				secret("token", "").body("immutable: true"), secret("token", "").body("immutable: true").annotate("v", "2"),
			} {
				l.settlesOn(next)
				hasKey(l, "key", "issued")
			}
		},
		"a key of an immutable one": func(_ *testing.T, l *lab) {
			l.settlesOn(secret("token", "1"))
			l.patchAs("issuer", "Secret/token", `{"stringData": {"theirs": "issued"}}`)
			for _, value := range []string{"2", "3"} {
				l.settlesOn(secret("token", value).body("immutable: true"))
				hasKey(l, "key", value)
				hasKey(l, "theirs", "issued")
			}
		},
	})
}

func TestDroppingWhatAnObjectHasAnywayReplacesNothing(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"": func(t *testing.T, l *lab) {
		l.settlesOn(service("web"))
		address := field(l.live("Service/web"), "spec", "clusterIP")
		l.settlesOn(service("web").spec("clusterIP: "+address), secret("token", "x").body("type: Opaque"), job("seed").spec("completionMode: NonIndexed"),
			statefulSet("db").spec("podManagementPolicy: OrderedReady"))
		defer l.survives("Service/web", "Secret/token", "Job/seed", "StatefulSet/db")()
		l.settlesOn(service("web"), secret("token", "x"), job("seed"), statefulSet("db"))
		l.settlesOn(service("web").annotate("v", "2"), secret("token", "y"), job("seed").annotate("v", "2"), statefulSet("db").annotate("v", "2"))
		assert.Equal(t, address, field(l.live("Service/web"), "spec", "clusterIP"))
	}})
}

func TestARenamedClaimTemplateIsRefused(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){"": func(t *testing.T, l *lab) {
		l.settlesOn(statefulSet("db").spec(ownClaims("1Gi")))
		defer l.survives("StatefulSet/db", "Pod/db-0")()
		l.chart(statefulSet("db").spec(strings.Replace(ownClaims("1Gi"), "own", "data", 1)))
		assert.Contains(t, l.upFails(), "would start on empty volumes")
	}})
}

func TestAnIngressOfAnotherClassIsNotInTheWay(t *testing.T) {
	routed := func(class string) document {
		return document{apiVersion: "networking.k8s.io/v1", kind: "Ingress", name: class}.annotate("pulumi.com/skipAwait", "true").spec("ingressClassName: " + class).
			spec("rules: [{ host: shop.test, http: { paths: [{ path: /, pathType: Prefix, backend: { service: { name: web, port: { number: 80 } } } }] } }]")
	}
	l := newLab(t)
	l.settlesOn(routed("old"))
	defer l.survives("Ingress/old")()
	l.chart(routed("new"), failingHook)
	l.upFails()
}

func TestTheCopyThatKubectlApplyLeavesOfASecretStaysOutOfTheState(t *testing.T) {
	l := newChildLab(t)
	l.settlesOn(secret("token", "first-password"))
	l.patchAs("kubectl-client-side-apply", "Secret/token",
		`{"metadata": {"annotations": {"kubectl.kubernetes.io/last-applied-configuration": "{\"stringData\": {\"key\": \"swordfish\"}}"}}}`)
	l.must(l.Run("refresh", "--skip-preview"))
	assert.NotContains(t, l.saveState(), "swordfish")
	l.settlesOn(secret("token", "second-password"))
	assert.NotContains(t, l.saveState(), "swordfish")
}

func TestADestroyLeavesWhatIsNotItsOwn(t *testing.T) {
	spares := func(change func(*lab)) func(*testing.T, *lab) {
		return func(t *testing.T, l *lab) {
			l.settlesOn(secret("token", "x"), configMap("settings", ""))
			change(l)
			defer l.survives("Secret/token")()
			if output, err := l.Run("destroy", "--skip-preview"); err != nil {
				assert.Contains(t, output, "Pulumi would delete Secret "+l.ns+"/token")
				l.args["rules"] = []any{Args{"match": Args{"name": "token"}, "exclude": true}}
				l.up()
				l.destroy()
			}
			assert.Nil(t, l.get("ConfigMap/settings"))
		}
	}
	inBothModes(t, map[string]func(*testing.T, *lab){
		"given away": spares(func(l *lab) { l.giveTo("other", "Secret/token") }),
		"annotated": spares(func(l *lab) {
			l.patch("Secret/token", `{"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}}`)
		}),
		"made anew": spares(func(l *lab) {
			l.remove("Secret/token")
			l.create(secret("token", "theirs"))
		}),
		"spared once, and then annotated": spares(func(l *lab) {
			l.chart(configMap("settings", ""))
			if l.args["compact"] != true {
				l.Observe = nil
				l.up("--exclude", l.urn("Secret", "/token"))
			}
			l.patch("Secret/token", `{"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}}`)
		}),
		"added by Helm": func(t *testing.T, l *lab) {
			l.settlesOn(configMap("settings", ""))
			l.chart(configMap("settings", ""), secret("token", "x"))
			l.helm("upgrade", "app", l.dir)
			defer l.survives("Secret/token")()
			assert.Contains(t, l.destroy(), "stays, since Helm has made it")
		},
		"a namespace with another release": func(t *testing.T, l *lab) {
			l.settlesOn(namespace(l.ns + "-more"))
			db := strings.Replace(statefulSet("db").spec(ownClaims("1Gi")).String(), "metadata: { ", "metadata: { namespace: "+l.ns+"-more, ", 1)
			l.helm("install", "theirs", l.otherChart(db))
			defer l.survives("Namespace/" + l.ns + "-more")()
			assert.Contains(t, l.destroy(), "is in it")
		},
	})
}

func TestADestroyDeletesWhatTheStateLacks(t *testing.T) {
	inBothModes(t, map[string]func(*testing.T, *lab){
		"an older state": func(t *testing.T, l *lab) {
			l.settlesOn(configMap("first", ""))
			state := l.saveState()
			l.settlesOn(configMap("first", ""), configMap("second", ""))
			l.loadState(state)
			l.destroy()
			assert.Empty(t, l.names("ConfigMap"))
		},
		"helm rollback": func(t *testing.T, l *lab) {
			l.settlesOn(configMap("first", ""))
			l.settlesOn(configMap("second", ""))
			l.helm("rollback", "app", "1")
			l.destroy()
			assert.Empty(t, l.names("ConfigMap"))
		},
	})
}

func TestAStandbyGetsTheVolumeOfAWorkloadThatLeaves(t *testing.T) {
	l := newLab(t)
	data, green := claim("data", "ReadWriteOncePod"), deployment("green").pod(mounting("data"))
	l.settlesOn(data, deployment("blue").pod(mounting("data")), green.spec("replicas: 0"))
	assert.Contains(t, l.settlesOn(data, green.spec("replicas: 1")), "/blue is deleted before")
}

package e2e

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
)

var operatorsOnce sync.Once

// useOperators defines three operators' kinds, for all tests. Only the Rollouts get an operator.
func (l *lab) useOperators() {
	operatorsOnce.Do(func() {
		for _, kind := range []string{"Rollout", "Certificate", "Gateway"} {
			resource := parseResource(unrecordedKinds[kind])
			definition := l.crd(kind, "Namespaced", resource.Version).annotate("api-approved.kubernetes.io", "unapproved, for tests")
			l.create(strings.ReplaceAll(definition.String(), l.group(), resource.Group))
			go record(context.Background(), unrecordedKinds[kind])
			l.eventually("it is served", func() bool {
				_, err := shared.Typed.Discovery().ServerResourcesForGroupVersion(resource.GroupVersion().String())
				return err == nil
			})
		}
		go wait.Forever(operateRollouts, 300*time.Millisecond)
	})
}

// operateRollouts takes each Rollout one step further, as Argo's controller would. The image's tag says how it ends.
func operateRollouts() {
	ctx, api := context.Background(), shared.Dynamic.Resource(parseResource(unrecordedKinds["Rollout"]))
	list, err := api.List(ctx, metav1.ListOptions{})
	if err != nil {
		return
	}
	for _, item := range list.Items {
		generation, status := fmt.Sprint(item.GetGeneration()), `"phase": "Healthy"`
		switch image := field(&item, "spec", "image"); {
		case field(&item, "status", "observedGeneration") != generation:
			status = `"phase": "Progressing", "abort": null, "message": null, "pauseConditions": null`
		case field(&item, "status", "phase") != "Progressing":
			continue
		case strings.HasSuffix(image, ":bad"):
			status = `"phase": "Degraded", "abort": true, "message": "RolloutAborted: the error rate is too high"`
		case strings.HasSuffix(image, ":paused"):
			status = `"phase": "Paused", "currentStepIndex": 1, "pauseConditions": [{"reason": "CanaryPauseStep"}]`
		}
		patch := fmt.Sprintf(`{"metadata": {"resourceVersion": %q}, "status": {"observedGeneration": %q, %s}}`, item.GetResourceVersion(), generation, status)
		_, _ = api.Namespace(item.GetNamespace()).Patch(ctx, item.GetName(), types.MergePatchType, []byte(patch), metav1.PatchOptions{}, "status")
	}
}

func operated(kind, name string) document {
	return document{apiVersion: parseResource(unrecordedKinds[kind]).GroupVersion().String(), kind: kind, name: name}.
		annotate("pulumi.com/deletionPropagationPolicy", "background")
}

func argoRollout(name, tag string) document {
	return operated("Rollout", name).spec(pair("image", "app:"+tag)).spec("strategy: { canary: { steps: [{ setWeight: 20 }, { pause: {} }] } }")
}

func TestOperatorsResources(t *testing.T) {
	certificate := operated("Certificate", "tls").spec("secretName: tls")
	const issued = `{"status": {"conditions": [{"type": "Ready", "status": "True", "observedGeneration": 1}]}}`
	cases := map[string]func(*testing.T, *lab){}
	for name, test := range map[string]func(l *lab){
		"a Degraded Rollout fails, holds up the next, and is rolled back": func(l *lab) {
			l.args = l.with(Args{"rollbackOnFailure": true, "rollout": Args{"maxParallel": 1}})
			l.chart(argoRollout("a", "1"), argoRollout("b", "1"))
			l.up()
			l.chart(argoRollout("a", "bad"), argoRollout("b", "bad"))
			assert.Contains(l.t, l.preview(), "2 workloads to roll, 1 at a time")
			output := l.upFails()
			assert.Contains(l.t, output, "Rollout "+l.ns+"/a failed: Degraded: RolloutAborted: the error rate is too high")
			assert.Contains(l.t, output, "is ready again")
			assert.Equal(l.t, "Healthy", field(l.live("Rollout/a"), "status", "phase"))
			assert.EqualValues(l.t, 1, l.live("Rollout/b").GetGeneration())
		},
		"a Rollout soaks, and one that waits for a person ends the wait": func(l *lab) {
			l.args["rollout"] = Args{"soakSeconds": 1}
			l.chart(argoRollout("a", "1"))
			l.up()
			l.chart(argoRollout("a", "paused"))
			output := l.up()
			assert.Contains(l.t, output, "ready, and must stay so for 1s")
			assert.Contains(l.t, output, "Rollout "+l.ns+"/a is paused, and waits for a person")
		},
		"a Certificate holds up what depends on it, and a Gateway has an address": func(l *lab) {
			l.chart(certificate, operated("Gateway", "edge").spec("gatewayClassName: x").after("cert-manager.io/Certificate/tls"))
			up := l.startUp()
			l.when("Certificate/tls created")
			l.patch("Certificate/tls", `{"status": {"conditions": [{"type": "Ready", "status": "False", "message": "not issued yet"}]}}`, "status")
			l.awaitOutput(up, "Ready is False: not issued yet")
			assert.Nil(l.t, l.get("Gateway/edge"))
			l.patch("Certificate/tls", issued, "status")
			l.when("Gateway/edge created")
			l.patch("Gateway/edge", `{"status": {"addresses": [{"value": "192.0.2.7"}], "conditions": [{"type": "Programmed", "status": "True"}]}}`, "status")
			l.must(up.Wait())
			assert.Equal(l.t, Args{"Gateway/" + l.ns + "/edge": "192.0.2.7"}, l.output("addresses"))
			l.preview("--expect-no-changes")
		},
		"an error that lasts fails the wait": func(l *lab) {
			l.args["stuckSeconds"] = 4
			l.chart(certificate, deployment("operator").sim("needs", "ConfigMap/never"))
			up := l.startUp()
			l.when("Certificate/tls created")
			l.patch("Certificate/tls", `{"status": {"conditions": [{"type": "Issuing", "status": "False", "reason": "Failed", "message": "rate limited"}]}}`, "status")
			assert.Contains(l.t, l.mustFail(up.Wait()), "its operator has reported an error for 4s (Issuing is False: rate limited)")
		},
		"no operator runs": func(l *lab) {
			l.args["stuckSeconds"] = 1
			l.chart(certificate, operated("Certificate", "skipped").spec("secretName: x").annotate("pulumi.com/skipAwait", "true"))
			output := l.up()
			assert.Contains(l.t, output, "no operator has reported on Certificate "+l.ns+"/tls")
			assert.NotContains(l.t, output, "reported on Certificate "+l.ns+"/skipped")
			assert.NotContains(l.t, l.up(), "no operator")
		},
		"it needs a post hook that waits for it": func(l *lab) {
			l.args = l.with(Args{"stuckSeconds": 6, "hooks": Args{"afterReady": true}})
			l.chart(certificate, job("make-issuer").hook("post-install"))
			up := l.startUp()
			l.when("Certificate/tls created")
			l.patch("Certificate/tls", `{"status": {"conditions": [{"type": "Ready", "status": "False", "message": "no issuer"}]}}`, "status")
			l.when("Job/make-issuer ready")
			l.patch("Certificate/tls", issued, "status")
			assert.Contains(l.t, l.must(up.Wait()), "makes no progress, and may need a post hook")
		},
		"a kind of no known operator is awaited by what depends on it": func(l *lab) {
			l.chart(l.widgetCRD(), l.widget("one"), configMap("later", "").after(l.group()+"/Widget/one"))
			up := l.startUp()
			l.awaitOutput(up, "its controller has not seen the change yet")
			require.Nil(l.t, l.get("ConfigMap/later"))
			l.patch("Widget/one", `{"status": {"observedGeneration": "1"}}`, "status")
			assert.NotContains(l.t, l.must(up.Wait()), "no operator")
		},
	} {
		cases[name] = func(_ *testing.T, l *lab) {
			l.useOperators()
			test(l)
		}
	}
	inBothModes(t, cases)
}

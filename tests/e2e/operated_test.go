package e2e

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// This file has operators' resources, for the tests with the real operators and for those with their recordings.

func operated(kind, name string) document {
	return document{apiVersion: parseResource(unrecordedKinds[kind]).GroupVersion().String(), kind: kind, name: name}.
		annotate("pulumi.com/deletionPropagationPolicy", "background")
}

// definitionOf is a CRD that takes any object of an operator's kind.
func (l *lab) definitionOf(kind string) string {
	resource := parseResource(unrecordedKinds[kind])
	definition := l.crd(kind, "Namespaced", resource.Version).annotate("api-approved.kubernetes.io", "unapproved, for tests")
	return strings.NewReplacer(l.group(), resource.Group, strings.ToLower(kind)+"s", resource.Resource).Replace(definition.String())
}

const (
	atOnce          = "canary: {}"
	untilPromotion  = "canary: { steps: [{ setWeight: 50 }, { pause: {} }] }"
	blueGreenByHand = "blueGreen: { activeService: web, autoPromotionEnabled: false, scaleDownDelaySeconds: 3 }"
)

func rollout(name, strategy string) document {
	d := workload("Rollout", name).spec("replicas: 2").spec("strategy: { " + strategy + " }")
	d.apiVersion = "argoproj.io/v1alpha1"
	return d
}

// rolloutOf takes its template from the Deployment of the same name.
func rolloutOf(name, strategy, scaleDown string) document {
	return rollout(name, strategy).spec(fmt.Sprintf("workloadRef: { apiVersion: apps/v1, kind: Deployment, name: %s, scaleDown: %s }", name, scaleDown))
}

func prometheus(tag string) document {
	return operated("Prometheus", "main").spec("replicas: 1").spec(pair("image", "prometheus:"+tag)).spec("podMetadata: { annotations: { sim/start: 1s } }")
}

func certificate(name, issuer string) document {
	return operated("Certificate", name).spec("secretName: tls, dnsNames: [web.example], privateKey: { algorithm: ECDSA }, issuerRef: { name: " + issuer + " }")
}

var selfSigned = operated("Issuer", "own").spec("selfSigned: {}")

func (l *lab) rolloutStatus(key string) string { return field(l.live("Rollout/web"), "status", key) }

// promote and abort do what Argo's plugin for kubectl does to the Rollout web.
func (l *lab) promote() {
	l.t.Helper()
	require.Equal(l.t, "Paused", l.rolloutStatus("phase"))
	l.patch("Rollout/web", `{"status": {"pauseConditions": null}}`, "status")
	l.eventually("it is promoted", func() bool { return l.rolloutStatus("phase") == "Healthy" })
}

func (l *lab) abort() {
	l.patch("Rollout/web", `{"status": {"abort": true}}`, "status")
	l.eventually("it is aborted", func() bool { return l.rolloutStatus("phase") == "Degraded" })
}

// hashesSelected lists the values that Argo's label has had in the selector of the Service web since a moment, with "" for none.
func (l *lab) hashesSelected(since uint64) (hashes []string) {
	for _, s := range l.settled("Service") {
		hash, _, _ := unstructured.NestedString(s.Object, "spec", "selector", "rollouts-pod-template-hash")
		switch {
		case s.GetName() != "web":
		case s.version <= since:
			hashes = []string{hash}
		case hashes == nil || hashes[len(hashes)-1] != hash:
			hashes = append(hashes, hash)
		}
	}
	return hashes
}

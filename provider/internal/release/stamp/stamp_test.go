package stamp

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
)

func stamped(salt, spec string, ignored ...string) object.Fields {
	secrets := &secrecy.Set{}
	secrets.AddStrings("hunter2")
	node := &plan.Node{Object: objecttest.Objects(spec)[0], IgnoreChanges: ignored}
	Stamper{Salt: salt, Secrets: secrets}.Stamp(node)
	return node.Body
}

func TestTheSpecHashFollowsThePodTemplateAlone(t *testing.T) {
	hash := func(salt, spec string, ignored ...string) string {
		return stamped(salt, "Deployment d {spec: "+spec+"}", ignored...).Annotation(object.SpecHash)
	}
	const template = "{template: {spec: {hostname: a, containers: [{image: one}]}}}"
	assert.Len(t, hash("s", template), 16)
	assert.Equal(t, hash("s", template), hash("other", "{replicas: 3, template: {spec: {containers: [{image: one}], hostname: a}}}"))
	const changed = "{template: {spec: {hostname: a, containers: [{image: two}]}}}"
	assert.NotEqual(t, hash("s", template), hash("s", changed))
	assert.Equal(t, hash("s", template, "spec.template.spec.containers[*].image"), hash("s", changed, "spec.template.spec.containers[*].image"))
	assert.Nil(t, stamped("s", "Deployment d {spec: "+template+"}").Get("spec", "template", "metadata"), "the template is left as it is")
}

func TestSecretContentCannotBeGuessedFromAHash(t *testing.T) {
	for _, spec := range []string{"Secret s {data: {a: eA==}}", "Deployment d {spec: {template: {spec: {hostname: hunter2}}}}"} {
		for _, annotation := range []string{object.ContentHash, object.SpecHash} {
			if one := stamped("one", spec).Annotation(annotation); one != "" {
				assert.NotEqual(t, one, stamped("two", spec).Annotation(annotation), spec)
			}
		}
	}
	configured := func(salt string) string {
		objects := objecttest.Objects("Deployment d {spec: {template: {spec: {volumes: [{secret: {secretName: s}}]}}}}", "Secret s {data: {a: eA==}}")
		Configuration{Salt: salt, Objects: object.Index(objects)}.Stamp(objects[0], nil)
		return objects[0].Body.PodTemplate().Annotation(object.ConfigHash)
	}
	assert.NotEqual(t, configured("one"), configured("two"))
}

func TestTheProviderIsNeverLeftToWait(t *testing.T) {
	conditions, err := readiness.ParseConditions(stamped("s", "Service s {spec: {type: NodePort}}").Annotation(object.WaitFor))
	require.NoError(t, err)
	written, _ := conditions[0].Check(stamped("s", "Service s {spec: {type: NodePort}}"))
	before, _ := conditions[0].Check(stamped("s", "Service s"))
	assert.True(t, written)
	assert.False(t, before, "the provider must not take its cached copy of the old object for the new one")

	own := stamped("s", "Widget w {metadata: {annotations: {pulumi.com/waitFor: condition=Up}}}")
	assert.Equal(t, []string{"", "condition=Up"}, []string{own.Annotation(object.WaitFor), own.Annotation(object.OwnWaitFor)})
}

func TestARewriteIsToldFromTheWriteBeforeIt(t *testing.T) {
	rewritten, next := stamped("s", "Service s"), stamped("s", "Service s")
	Rewrite(rewritten, 3)
	conditions, err := readiness.ParseConditions(rewritten.Annotation(object.WaitFor))
	require.NoError(t, err)
	written, _ := conditions[0].Check(rewritten)
	before, _ := conditions[0].Check(next)
	assert.Equal(t, []bool{true, false}, []bool{written, before})

	assert.Equal(t, next, WithoutRewriteMarks(rewritten))
}

func TestBlanksForOthersAreDropped(t *testing.T) {
	webhooks := stamped("s", `ValidatingWebhookConfiguration v {webhooks: [{clientConfig: {caBundle: Cg==}}, {clientConfig: {caBundle: ""}}, `+
		`{clientConfig: {caBundle: eA==}}]}`).List("webhooks")
	assert.Equal(t, []object.Fields{{}, {}, {"caBundle": "eA=="}},
		[]object.Fields{webhooks[0].Map("clientConfig"), webhooks[1].Map("clientConfig"), webhooks[2].Map("clientConfig")})
	assert.NotContains(t, stamped("s", "ClusterRole r {aggregationRule: {}, rules: []}"), "rules")
}

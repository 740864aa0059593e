package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/tests/invariant"
)

func TestAChartMayMakeItsOwnNamespace(t *testing.T) {
	l := newLab(t)
	l.ns += "-own"
	l.args["namespace"] = l.ns
	l.chart(configMap("inside", ""))
	assert.Contains(t, l.upFails(), "set `createNamespace: true`")

	l.chart(document{apiVersion: "v1", kind: "Namespace", name: l.ns}, configMap("inside", ""), configMap("last", "").hook("post-delete"))
	l.up()
	l.inOrder("Namespace/"+l.ns+" created", "Secret/chartwave.app created", "ConfigMap/inside created")
	l.destroy()
	l.inOrder("ConfigMap/inside gone", "ConfigMap/last created", "Secret/chartwave.app gone", "Namespace/"+l.ns+" deleting")
}

func TestCreateNamespaceMakesOneThatOutlivesTheRelease(t *testing.T) {
	l := newLab(t)
	l.ns += "-new"
	l.args["namespace"], l.args["createNamespace"], l.name = l.ns, true, "Mixed_Case"
	l.chart(configMap("name", "{{ .Release.Name }}"), pod("check").hook("pre-install"))
	l.preview()
	require.Nil(t, l.get("Namespace/"+l.ns))
	l.up()
	assert.Regexp(t, `^mixed-case-[0-9a-f]{6}$`, l.data("ConfigMap/name"))
	l.preview("--expect-no-changes")
	l.destroy()
	assert.Nil(t, l.live("Namespace/"+l.ns).GetDeletionTimestamp())
}

func TestANamespaceThatLeavesTheChartStaysWhileItIsUsed(t *testing.T) {
	l := newLab(t)
	l.ns += "-left"
	l.args["namespace"] = l.ns
	l.chart(document{apiVersion: "v1", kind: "Namespace", name: l.ns}, claim("data", "ReadWriteOnce"))
	l.up()
	l.chart(claim("data", "ReadWriteOnce"))
	l.up()
	l.up()
	assert.Nil(t, l.live("Namespace/"+l.ns).GetDeletionTimestamp())
	l.preview("--expect-no-changes")
}

func TestANamespaceOutlivesTheReleaseIfAKeptVolumeIsInIt(t *testing.T) {
	l := newLab(t)
	l.ns += "-shelter"
	l.args["namespace"] = l.ns
	l.chart(document{apiVersion: "v1", kind: "Namespace", name: l.ns}, claim("data", "ReadWriteOnce").keep(), configMap("plain", ""))
	l.up()
	volume := l.live("PersistentVolumeClaim/data").GetUID()
	l.destroy()
	assert.Equal(t, []string{"PersistentVolumeClaim/data"}, l.names("PersistentVolumeClaim", "ConfigMap", "Secret"))

	assert.Regexp(t, `Namespace \S+ imported`, l.must(l.Run("up", "-p", "1")))
	assert.Equal(t, volume, l.live("PersistentVolumeClaim/data").GetUID())
	l.preview("--expect-no-changes")
}

func TestANamespaceThatLeavesTheChartStaysForAVolumeThatIsRetainedAsItLeaves(t *testing.T) {
	l := newLab(t)
	l.expect(invariant.SucceedsTruly, `PersistentVolumeClaim/data is left`) // the record is in a namespace that is not watched
	l.ns += "-other"
	l.chart(document{apiVersion: "v1", kind: "Namespace", name: l.ns},
		"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: "+l.ns+"}, "+
			"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}")
	l.up()
	l.patch("PersistentVolumeClaim/data", `{"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}}`)
	l.chart(configMap("plain", ""))
	l.up()
	l.up()
	l.destroy()
	assert.Nil(t, l.live("Namespace/"+l.ns).GetDeletionTimestamp())
	assert.Nil(t, l.live("PersistentVolumeClaim/data").GetDeletionTimestamp())
}

func TestANamespaceStaysForAnotherReleasesObjectOfAnyKind(t *testing.T) {
	l := newLab(t)
	l.ns += "-shared"
	l.chart(document{apiVersion: "v1", kind: "Namespace", name: l.ns})
	l.args["compact"] = true
	l.up()
	l.create(document{apiVersion: "v1", kind: "ServiceAccount", name: "theirs"})
	l.giveTo("other", "ServiceAccount/theirs")
	assert.Contains(t, l.destroy(), "ServiceAccount "+l.ns+"/theirs is in it")
	assert.Nil(t, l.live("Namespace/"+l.ns).GetDeletionTimestamp())
}

func TestANamespaceAdoptedFromHelmCanBeChanged(t *testing.T) {
	l := newLab(t)
	ref := "Namespace/" + l.ns + "-jobs"
	l.chart("{apiVersion: v1, kind: Namespace, metadata: {name: " + l.ns + "-jobs, labels: { {{ .Values.labels }} }}}")
	l.helm("install", "app", l.dir, "--set-literal", "labels=tier: one, old: here")
	uid := l.live(ref).GetUID()

	l.args["adopt"] = true
	for _, tier := range []string{"two", "three"} {
		l.args["values"] = Args{"labels": "tier: " + tier}
		assert.NotRegexp(t, `to (delete|replace)`, l.preview())
		l.up()
		assert.Equal(t, tier, l.live(ref).GetLabels()["tier"])
		assert.NotContains(t, l.live(ref).GetLabels(), "old")
		l.preview("--expect-no-changes")
	}
	assert.Equal(t, uid, l.live(ref).GetUID())
}

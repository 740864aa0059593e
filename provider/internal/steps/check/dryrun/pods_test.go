package dryrun

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
)

func TestThePodThatIsTriedIsAsItsControllerWouldMakeIt(t *testing.T) {
	for _, makesNone := range []string{
		"ConfigMap c", "Pod p", "Deployment d {spec: {replicas: 0, template: {}}}", "CronJob c {spec: {suspend: true, jobTemplate: {spec: {template: {}}}}}",
	} {
		assert.Nil(t, podOf(objecttest.Body(makesNone)), makesNone)
	}
	web := podOf(objecttest.Body("Deployment web {spec: {template: {metadata: {labels: {app: web}}}}}"))
	assert.Equal(t, map[string]string{"app": "web"}, web.Labels())
	assert.Equal(t, "ReplicaSet", web.List("metadata", "ownerReferences")[0].Str("kind"))

	db := podOf(objecttest.Body("StatefulSet db {spec: {volumeClaimTemplates: [{metadata: {name: data}}], template: {spec: {volumes: [{name: data}]}}}}"))
	assert.Len(t, db.List("spec", "volumes"), 1)
	assert.Equal(t, []object.ID{object.Named(object.PVC, "ns", "data-db-0")}, db.Claims())
}

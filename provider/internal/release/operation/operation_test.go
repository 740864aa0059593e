package operation

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
)

var app = object.Owner{Namespace: "ns", Name: "app"}

// version is an object as the release would write it.
func version(spec string) inventory.Version {
	body := objecttest.Body(spec)
	hash := object.Hash(body, "")
	body.SetOwner(app)
	body.Annotate(object.ContentHash, hash)
	return inventory.Version{Body: body, Hash: hash, Digest: hash}
}

// managedFields gives all fields of a body to a manager. Lists are managed whole.
func managedFields(manager string, body map[string]any) map[string]any {
	var set func(map[string]any) map[string]any
	set = func(fields map[string]any) map[string]any {
		names := map[string]any{}
		for key, value := range fields {
			below, _ := value.(map[string]any)
			names["f:"+key] = set(below)
		}
		return names
	}
	return map[string]any{"manager": manager, "operation": "Apply", "fieldsV1": set(body)}
}

// written is the live object after the release has written a version.
func written(v inventory.Version) object.Fields {
	live := object.New(v.Body, "").Clone().Body
	live.Set([]any{managedFields(object.ChildManager, v.Body)}, "metadata", "managedFields")
	live.Set("uid", "metadata", "uid")
	return live
}

// edit has somebody else set a field, which takes it from the release's manager.
func edit(value any, path ...string) func(*Found) {
	return func(f *Found) {
		f.Live.Set(value, path...)
		theirs, names := object.Fields{}, []string{"fieldsV1"}
		theirs.Set(value, path...)
		for _, key := range path {
			names = append(names, "f:"+key)
		}
		ours := f.Live.List("metadata", "managedFields")[0]
		delete(ours.Map(names[:len(names)-1]...), names[len(names)-1])
		f.Live.Set([]any{map[string]any(ours), managedFields("someone", theirs)}, "metadata", "managedFields")
	}
}

// occasions are the three ways in which a release comes from one version of an object to another. Each gives the
// inventory that the run finds.
var occasions = map[string]func(e *inventory.Entry, to *Wanted, live object.Fields, p *Policy) *inventory.Entry{
	"first try": func(e *inventory.Entry, _ *Wanted, _ object.Fields, _ *Policy) *inventory.Entry { return e },
	// The first try stored its inventory, and failed before the write.
	"retry": func(e *inventory.Entry, to *Wanted, live object.Fields, p *Policy) *inventory.Entry {
		first := For(e.ID, to, Found{Entry: e, Live: live, Known: true}, *p)
		return reopen(NewList([]*Operation{first}, nil).Inventory(nil), live).Entries[e.ID]
	},
	// A snapshot has no digests.
	"rollback": func(e *inventory.Entry, to *Wanted, _ object.Fields, p *Policy) *inventory.Entry {
		to.Digest, p.UndoesEdits, p.Restores, p.RollsBack = "", false, true, true
		return e
	},
}

func reopen(inv inventory.Inventory, live object.Fields) inventory.Inventory {
	packed, _ := inv.Pack()
	stored, _ := inventory.Unpack(packed)
	return stored.Reconcile(inventory.Evidence{Release: app}, func(object.ID) object.Fields { return live })
}

// describe words an operation for the table.
func describe(op *Operation) string {
	words := []string{string(op.Action)}
	words = append(words, op.Immutable...)
	for word, applies := range map[string]bool{"keeping pods": op.OrphansPods(), "losing data": op.DataLoss, "as it is": op.LeftAsIs != ""} {
		if applies {
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

const (
	template1Gi   = "volumeClaimTemplates: [{spec: {resources: {requests: {storage: 1Gi}}}}]"
	template2Gi   = "volumeClaimTemplates: [{spec: {resources: {requests: {storage: 2Gi}}}}]"
	deletesClaims = "persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}, "
)

// change is a row of the table. want is the operation on every occasion, unless inRollback says otherwise.
type change struct {
	from, to         string
	found            func(*Found)
	protect, allow   bool
	ignored          []string
	want, inRollback string
	// sends, if set, checks the body of the write.
	sends func(*testing.T, apply.Change)
}

var changes = map[string]change{
	"nothing":     {from: "ConfigMap c {data: {k: a}}", want: "Keep"},
	"a value":     {from: "ConfigMap c {data: {k: a}}", to: "ConfigMap c {data: {k: b}}", want: "Update"},
	"it is gone":  {from: "ConfigMap c", found: func(f *Found) { f.Live = nil }, want: "Create"},
	"it is going": {from: "ConfigMap c", found: func(f *Found) { f.Live.Set("now", "metadata", "deletionTimestamp") }, want: "Create"},
	"a Job has expired": {
		from: "Job j {spec: {ttlSecondsAfterFinished: 0}}", found: func(f *Found) { f.Live, f.HasRun = nil, true }, want: "Keep",
	},
	"an edit": {from: "ConfigMap c {data: {k: a}}", found: edit("edited", "data", "k"), want: "Update", inRollback: "Keep"},
	"an ignored edit": {
		from: "ConfigMap c {data: {k: a}}", found: edit("edited", "data", "k"), ignored: []string{"data.k"}, want: "Keep",
	},
	"a rotated password": {
		from: "Secret s {data: {k: a, other: a}}", to: "Secret s {data: {k: a, other: b}}", want: "Update",
		found: func(f *Found) {
			edit("rotated", "data", "k")(f)
			f.InUse = objecttest.Body("Secret s {data: {k: rotated}}")
		},
		sends: func(t *testing.T, c apply.Change) { assert.Equal(t, "rotated", c.Body.Str("data", "k")) },
	},
	"an autoscaler's replicas": {
		from: "Deployment d {spec: {replicas: 1, paused: false}}", to: "Deployment d {spec: {replicas: 1, paused: true}}", want: "Update",
		found: func(f *Found) {
			edit(int64(8), "spec", "replicas")(f)
			f.Scaled = true
		},
		sends: func(t *testing.T, c apply.Change) {
			assert.True(t, c.HandsOverReplicas && c.Body.Get("spec", "replicas") == nil)
		},
	},
	"an autoscaled selector": {
		from: "Deployment d {spec: {replicas: 1, selector: {a: b}}}", to: "Deployment d {spec: {replicas: 1, selector: {a: c}}}", want: "Recreate spec.selector",
		found: func(f *Found) {
			edit(int64(8), "spec", "replicas")(f)
			f.Scaled = true
		},
		sends: func(t *testing.T, c apply.Change) { assert.EqualValues(t, 8, c.Body.Get("spec", "replicas")) },
	},
	"a dropped serviceAccountName": {
		from: "Deployment d {spec: {template: {spec: {serviceAccountName: a}}}}", to: "Deployment d {spec: {template: {spec: {}}}}", want: "Update",
		sends: func(t *testing.T, c apply.Change) {
			assert.Equal(t, "[spec.template.spec.serviceAccount]", fmt.Sprint(c.Claim.Leftovers))
		},
	},
	"a port":             {from: "Service s {spec: {ports: [{port: 1}]}}", to: "Service s {spec: {ports: [{port: 2}]}}", want: "Update"},
	"headless":           {from: "Service s", to: "Service s {spec: {clusterIP: None}}", want: "Recreate spec.clusterIP"},
	"no longer headless": {from: "Service s {spec: {clusterIP: None}}", to: "Service s", want: "Recreate spec.clusterIP"},
	"its own address": {
		from: "Service s", to: "Service s {spec: {clusterIP: 10.0.0.1}}", found: func(f *Found) { f.Live.Set("10.0.0.1", "spec", "clusterIP") }, want: "Update",
	},
	"a Secret's type":        {from: "Secret s {type: a}", to: "Secret s {type: b}", want: "Recreate type"},
	"an immutable ConfigMap": {from: "ConfigMap c {data: {k: a}, immutable: true}", to: "ConfigMap c {data: {k: b}, immutable: true}", want: "Recreate data"},
	"a Secret becomes immutable as its data and its type change": {
		from: "Secret s {type: a, data: {k: a}}", to: "Secret s {type: b, data: {k: b}, immutable: true}", want: "Recreate type data",
	},
	"a ConfigMap becomes immutable as its ignored data changes": {
		from: "ConfigMap c {data: {k: a}}", to: "ConfigMap c {data: {k: b}, immutable: true}", ignored: []string{"data"}, want: "Update",
	},
	"a Secret's type under protect": {from: "Secret s {type: a}", to: "Secret s {type: b}", protect: true, want: "Refuse"},
	"a Job drops a field": {
		from: "Job j {spec: {template: {spec: {a: b, c: d}}}}", to: "Job j {spec: {template: {spec: {a: b}}}}", want: "Recreate spec.template",
	},
	"a Job has failed": {
		from: "Job j", want: "Recreate", inRollback: "Keep",
		found: func(f *Found) {
			f.Live.Set([]any{map[string]any{"type": "Failed", "status": "True"}}, "status", "conditions")
		},
	},
	"a claim template becomes an emptyDir": {
		from: "StatefulSet s {spec: {volumeClaimTemplates: [{metadata: {name: own}}]}}",
		to:   "StatefulSet s {spec: {template: {spec: {volumes: [{name: own, emptyDir: {}}]}}}}",
		want: "Refuse", inRollback: "Recreate spec.volumeClaimTemplates keeping pods",
	},
	"a claim template": {
		from: "StatefulSet s {spec: {" + template1Gi + "}}", to: "StatefulSet s {spec: {" + template2Gi + "}}",
		want: "Recreate spec.volumeClaimTemplates keeping pods",
	},
	"a claim template loses a field": {
		from: "StatefulSet s {spec: {volumeClaimTemplates: [{spec: {volumeMode: Block}}]}}", to: "StatefulSet s {spec: {volumeClaimTemplates: [{spec: {}}]}}",
		want: "Recreate spec.volumeClaimTemplates keeping pods",
	},
	"a StatefulSet that deletes its claims": {
		from: "StatefulSet s {spec: {" + deletesClaims + template1Gi + "}}", to: "StatefulSet s {spec: {" + deletesClaims + template2Gi + "}}",
		want: "Refuse", inRollback: "Recreate spec.volumeClaimTemplates keeping pods",
	},
	"a StatefulSet's selector": {from: "StatefulSet s {spec: {selector: {a: b}}}", to: "StatefulSet s {spec: {selector: {a: c}}}", want: "Refuse"},
	"the same, allowed": {
		from: "StatefulSet s {spec: {" + deletesClaims + "selector: {a: b}}}", to: "StatefulSet s {spec: {" + deletesClaims + "selector: {a: c}}}", allow: true,
		want: "Recreate spec.selector losing data",
	},
	"a claim's class": {
		from: "PersistentVolumeClaim p {spec: {storageClassName: a}}", to: "PersistentVolumeClaim p {spec: {storageClassName: b}}",
		want: "Refuse", inRollback: "Keep as it is",
	},
	"a claim's class, allowed": {
		from: "PersistentVolumeClaim p {spec: {storageClassName: a}}", to: "PersistentVolumeClaim p {spec: {storageClassName: b}}", allow: true,
		want: "Recreate spec.storageClassName losing data", inRollback: "Keep as it is",
	},
	"a claim that was grown by hand": {
		from: "PersistentVolumeClaim p {spec: {resources: {requests: {storage: 1Gi}}}}", found: edit("2Gi", "spec", "resources", "requests", "storage"), want: "Keep",
	},
	"a CRD drops a stored version": {
		from: "CustomResourceDefinition c {spec: {versions: [{name: v2}]}}", to: "CustomResourceDefinition c {spec: {versions: [{name: v1}]}}",
		found: func(f *Found) { f.Live.Set([]any{"v2"}, "status", "storedVersions") }, want: "Refuse", inRollback: "Keep as it is",
	},
	"it was given to another release": {
		from: "Secret s", found: func(f *Found) { f.Live.Annotate(object.ReleaseName, "other") }, want: "Refuse", inRollback: "Keep as it is",
	},
	"somebody else's has its name": {
		from: "Secret s", found: func(f *Found) { f.Live = objecttest.Body("Secret s {metadata: {uid: theirs}}") }, want: "Refuse", inRollback: "Keep as it is",
	},
	"it was restored from a backup": {from: "Secret s", found: func(f *Found) { f.Live.Set("another", "metadata", "uid") }, want: "Keep"},
	"it lost its annotations":       {from: "Secret s", found: func(f *Found) { delete(f.Live.Map("metadata"), "annotations") }, want: "Update"},
}

func TestWanted(t *testing.T) {
	for name, c := range changes {
		for occasion, prepare := range occasions {
			t.Run(name+"/"+occasion, func(t *testing.T) {
				from, to := version(c.from), version(cmp.Or(c.to, c.from))
				id := to.Body.ID()
				node := &plan.Node{Object: object.New(to.Body, ""), AllowReplace: c.allow, Awaited: true}
				wanted := &Wanted{Node: node, Version: to, Declared: to.Body, Ignored: c.ignored}
				policy := Policy{Release: app, Enforces: true, UndoesEdits: true, HasRecord: true, Protect: c.protect}
				found := Found{Live: written(from), Known: true}
				found.Entry = prepare(&inventory.Entry{ID: id, UID: "uid", Release: app, Sent: from, Deployed: true}, wanted, found.Live, &policy)
				if c.found != nil {
					c.found(&found)
				}

				op := For(id, wanted, found, policy)
				want := c.want
				if occasion == "rollback" {
					want = cmp.Or(c.inRollback, want)
				}
				require.Equal(t, want, describe(op), op.Refusal)
				if c.sends != nil {
					c.sends(t, op.Change())
				}
			})
		}
	}
}

func TestWhatOnlyATransformChangesPassesTheSameGuards(t *testing.T) {
	from := version("StatefulSet s {spec: {" + deletesClaims + template1Gi + "}}")
	to := version("StatefulSet s {spec: {" + deletesClaims + template2Gi + "}}")
	to.Hash = from.Hash
	to.Body.Annotate(object.ContentHash, from.Hash)
	id := to.Body.ID()
	wanted := &Wanted{Node: &plan.Node{Object: object.New(from.Body, "")}, Version: to, Declared: from.Body}
	op := For(id, wanted, Found{Entry: &inventory.Entry{ID: id, UID: "uid", Sent: from}, Live: written(from), Known: true}, Policy{Release: app})
	assert.Contains(t, op.Refusal, "then deletes its volumes")
}

func TestTheServersAnswerCounts(t *testing.T) {
	immutable := apierrors.NewInvalid(schema.GroupKind{}, "x", field.ErrorList{field.Invalid(field.NewPath("spec", "size"), 2, "field is immutable")})
	for _, c := range []struct {
		kind     string
		answer   error
		allow    bool
		restores bool
		want     string
	}{
		{"Pod", immutable, false, false, "Recreate spec.size"},
		{"Pod", apierrors.NewBadRequest("no"), false, false, "Update"},
		{"PersistentVolumeClaim", immutable, true, false, "Update"},
		{"Widget", immutable, false, false, "Update"},
		{"Widget", immutable, true, false, "Recreate spec.size"},
		{"Widget", immutable, false, true, "Keep as it is"},
	} {
		from, to := version(c.kind+" x {spec: {size: 1}}"), version(c.kind+" x {spec: {size: 2}}")
		id, policy := to.Body.ID(), Policy{Release: app, Restores: c.restores}
		wanted := &Wanted{Node: &plan.Node{Object: object.New(to.Body, ""), AllowReplace: c.allow}, Version: to, Declared: to.Body}
		op := For(id, wanted, Found{Entry: &inventory.Entry{ID: id, UID: "uid", Sent: from}, Live: written(from), Known: true}, policy)
		op.Reconsider(c.answer, policy)
		assert.Equal(t, c.want, describe(op), "%+v", c)
	}
}

func TestAnAdoptionEndsOnlyWithAFinishedRevision(t *testing.T) {
	to, live := version("Secret s {data: {k: ours}}"), objecttest.Body("Secret s {metadata: {uid: uid}, data: {k: theirs}}")
	live.SetOwner(app)
	id := to.Body.ID()
	wanted := &Wanted{Node: &plan.Node{Object: object.New(to.Body, "")}, Version: to, Declared: to.Body}
	ops := NewList([]*Operation{For(id, wanted, Found{Live: live, Known: true}, Policy{Release: app, HasRecord: true})}, nil)
	require.Equal(t, Adopt, ops.Wanted[0].Action)

	// The attempt is killed after the write, and the next one fails too.
	killed := reopen(ops.Inventory(nil), written(to)).Entries[id]
	ops = NewList([]*Operation{For(id, wanted, Found{Entry: killed, Live: written(to), Known: true}, Policy{Release: app, Enforces: true})}, nil)
	inv := ops.Inventory(map[object.ID]Outcome{id: {}})
	assert.Equal(t, []any{Keep, true, "theirs"}, []any{ops.Wanted[0].Action, inv.Entries[id].Adopted, inv.Entries[id].Original.Str("data", "k")})

	ops.Finish(inv)
	assert.Equal(t, []any{true, false, object.Fields(nil)}, []any{inv.Entries[id].Deployed, inv.Entries[id].Adopted, inv.Entries[id].Original})
}

func TestVolumes(t *testing.T) {
	claim := objecttest.Body("PersistentVolumeClaim v {spec: {accessModes: [A, B], storageClassName: fast, volumeName: pv, volumeMode: Filesystem}}")
	volume := objecttest.Body("PersistentVolume v {spec: {hostPath: {path: /a, type: Directory}}}")
	for spec, refused := range map[string]bool{
		"PersistentVolumeClaim v {spec: {accessModes: [B, A], resources: {}}}": false,
		"PersistentVolumeClaim v {spec: {accessModes: [A]}}":                   true,
		`PersistentVolumeClaim v {spec: {storageClassName: ""}}`:               true,
		"PersistentVolumeClaim v {spec: {volumeMode: Block}}":                  true,
		"PersistentVolumeClaim v {spec: {selector: {matchLabels: {a: b}}}}":    true,
		"PersistentVolume v {spec: {hostPath: {path: /a}}}":                    false,
		"PersistentVolume v {spec: {hostPath: {path: /b}}}":                    true,
		"PersistentVolume v {spec: {nfs: {path: /a}}}":                         true,
	} {
		to, live := version(spec), claim
		if to.Body.ID().Is(object.PV) {
			live = volume
		}
		id, wanted := to.Body.ID(), &Wanted{Node: &plan.Node{}, Version: to, Declared: to.Body}
		live.Set("uid", "metadata", "uid")
		isRefused := func(sent object.Fields) bool {
			entry := &inventory.Entry{ID: id, UID: "uid", Sent: inventory.Version{Body: sent}}
			return For(id, wanted, Found{Entry: entry, Live: live, Known: true}, Policy{}).Action == Refuse
		}
		assert.Equal(t, refused, isRefused(nil), spec)
		assert.False(t, isRefused(to.Body), "what the chart has not changed is an admission webhook's doing")
	}
}

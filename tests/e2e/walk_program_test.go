package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"github.com/chartwave/pulumi-chartwave/tests/cluster"
	"github.com/chartwave/pulumi-chartwave/tests/invariant"
	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

// home is where in the program an object is: in one of two charts, in a Manifests, or nowhere.
type home int

const (
	inApp home = iota
	inOther
	inManifests
	nowhereAtAll
)

// movable are the objects that move between them. The CRD's name depends on the lab.
var movable = [...]string{"Secret/moving", "PersistentVolumeClaim/moving", "ConfigMap/moving", "CustomResourceDefinition/gadgets."}

// program is all that a walk can change about its charts and their inputs.
type program struct {
	version, port int
	colour        string
	// note is what the manifests' own ConfigMap says.
	note int
	// name is the release name of the chart "app".
	name string
	// extras says which of the optional services it has, and homes where each movable object is.
	extras [3]bool
	homes  [len(movable)]home
	// adopted counts the Secrets that it has taken from others.
	adopted           int
	hooks, autoscaled bool
	// store adds a StatefulSet with a volume and a generated password of its own.
	store bool
	// These change fields that are immutable.
	reselected, headless, biggerClaims, refrozen bool
	// tiered gives the pods a label that the Service selects too. canary adds a Rollout, which degraded makes fail, and paused wait.
	tiered, canary, degraded, paused bool
	// rotation is the rotate of the generated password, and rollbackTo that input.
	rotation, rollbackTo int
	// sourced makes the colour come from another resource, which a preview does not know while that is new.
	sourced int
	// broken gives the Deployment pods that never start, and gated adds a hook that fails.
	broken, gated bool
	// These are options.
	failsOnDrift                                             bool
	limited, restarts, afterReady, repairs, rollsBack, reads bool
	keeps, deletesCRDs, protected, otherWaits, transformed   bool
	compact                                                  [nowhereAtAll]bool
}

// walk takes a stack through random moves. A seed fixes the moves, though not the timing of an interruption.
type walk struct {
	*lab
	random          *rand.Rand
	proxy           *cluster.Proxy
	otherDir, files string
	now             program
	// earlier are the programs that have run to their end, and states the stack's state after each.
	earlier []program
	states  []string
	// precious are the objects that must never be made anew.
	precious map[string]types.UID
	// password is the one that the chart looks up, and replicas what its autoscaler last chose, or 0.
	password string
	replicas int
	// generated is the password that the chart has drawn, or "" if it is to draw another.
	generated string
	// users has the password that each user of a list, which changes with the version, first had.
	users map[string]string
	// positions has the first two passwords of a list that the chart looks up.
	positions [2]string
	// storePassword is the one with which the store first had its volume.
	storePassword string
	// edited says that the next clean update has an edit to undo, and helmed that it must adopt the release.
	edited, helmed bool
	// clean says that nothing has happened since the last clean update.
	clean bool
}

func newWalk(t testing.TB, onCLI bool) *walk {
	w := &walk{lab: newSerialLab(t), precious: map[string]types.UID{}, users: map[string]string{}, files: t.TempDir()}
	if onCLI {
		w.expectKills()
	}
	w.proxy, w.otherDir = w.throughProxy(), w.otherChart()
	w.Program = w.declareAll
	w.useOperators()
	return w
}

func (w *walk) start() {
	w.now = program{version: 1, port: 80, colour: "red", name: "app", otherWaits: w.coin()}
	for i := range w.now.compact {
		w.now.compact[i] = w.coin()
	}
	for i := range w.now.homes {
		w.now.homes[i] = home(w.random.IntN(int(nowhereAtAll)))
	}
	w.converge()
}

func (w *walk) coin() bool { return w.random.IntN(2) == 0 }

func (w *walk) workers() []string { return []string{"-p", []string{"1", "8"}[w.random.IntN(2)]} }

func (w *walk) releaseAt(h home) string { return []string{w.now.name, "other", "plain"}[h] }

func (w *walk) movableRef(i int) string {
	if strings.HasSuffix(movable[i], ".") {
		return movable[i] + w.group()
	}
	return movable[i]
}

func (w *walk) declareAll(ctx *pulumi.Context) error {
	p := w.now
	inputs := func(h home, more Args) Args {
		args := Args{
			"name": w.releaseAt(h), "namespace": w.ns, "timeoutSeconds": 120, "stuckSeconds": 1, "compact": p.compact[h],
			"deleteCrds": p.deletesCRDs, "rollbackOnFailure": p.rollsBack, "drift": map[bool]string{true: "repair", false: "warn"}[p.repairs],
		}
		if p.failsOnDrift && h == inApp {
			args["drift"] = "fail"
		}
		maps.Copy(args, more)
		return args
	}
	rollout := Args{"restartOnConfigChange": p.restarts}
	if p.limited {
		rollout["maxParallel"] = 1
	}
	protect := pulumi.Protect(p.protected)
	if p.transformed {
		protect = pulumi.Composite(protect, transforming("Deployment", labelPods), transforming("Job", labelPods))
	}
	read := Args{}
	if p.reads {
		read["image"] = reading("Deployment", "web", "spec.template.spec.containers[0].image")
	}
	colour := any(p.colour)
	if p.sourced > 0 {
		colour = w.source(ctx, fmt.Sprint("source", p.sourced)).ApplyT(func(string) string { return p.colour })
	}
	app, appErr := stack.NewChart(ctx, stack.Chartwave, "app", inputs(inApp, Args{
		"rollbackTo": p.rollbackTo, "rules": []any{Args{"match": Args{"name": "generated"}, "rotate": p.rotation}},
		"chart": w.dir, "rollout": rollout, "hooks": Args{"afterReady": p.afterReady}, "adopt": w.helmed, "read": read,
		"values": Args{"version": p.version, "colour": colour, "token": pulumi.ToSecret(fmt.Sprint(invariant.Planted, "-", p.colour))},
	}), protect)
	options := []pulumi.ResourceOption{protect}
	if p.otherWaits {
		options = append(options, pulumi.DependsOn([]pulumi.Resource{app}))
	}
	_, otherErr := stack.NewChart(ctx, stack.Chartwave, "other", inputs(inOther, Args{"chart": w.otherDir}), options...)
	_, plainErr := stack.NewChart(ctx, stack.Manifests, "plain", inputs(inManifests, Args{"files": []any{w.files}}), protect)
	return errors.Join(appErr, otherErr, plainErr)
}

func labelPods(props pulumi.Map) {
	template := props["spec"].(pulumi.Map)["template"].(pulumi.Map)
	metadata, _ := template["metadata"].(pulumi.Map)
	labels, _ := metadata["labels"].(pulumi.Map)
	template["metadata"] = merged(metadata, "labels", merged(labels, "team", pulumi.String("shop")))
}

func merged(fields pulumi.Map, key string, value pulumi.Input) pulumi.Map {
	all := pulumi.Map{}
	maps.Copy(all, fields)
	all[key] = value
	return all
}

// write gives the charts and the manifests the objects of the program.
func (w *walk) write() {
	w.clean = false
	documents := [][]any{w.appDocuments(), {configMap("other", "")}, {configMap("plain", fmt.Sprint(w.now.note))}, nil}
	for i, d := range []document{secret("moving", "moving"), claim("moving", "ReadWriteOnce"), configMap("moving", ""), w.crd("Gadget", "Namespaced", "v1")} {
		if w.now.keeps {
			d = d.keep()
		}
		documents[w.now.homes[i]] = append(documents[w.now.homes[i]], d)
	}
	w.chart(documents[inApp]...)
	write(w.t, filepath.Join(w.otherDir, "templates", "all.yaml"), manifest(documents[inOther]...))
	write(w.t, filepath.Join(w.files, "all.yaml"), manifest(documents[inManifests]...))
	w.t.Logf("the program is %+v", w.now)
}

func (w *walk) appDocuments() []any {
	p := w.now
	documents := []any{
		w.widgetCRD(), w.widget("one").annotate("colour", "{{ .Values.colour }}"), claim("data", "ReadWriteOnce"),
		configMap("settings", "{{ .Values.colour }} {{ .Values.token }}"), configMap("frozen", fmt.Sprint(p.refrozen)).body("immutable: true"),
		lookedUpPassword, "{{ $drawn := randAlphaNum 16 }}", secret("generated", "{{ $drawn }}"), secret("copy", "of {{ $drawn }}"),
		secret("users", `{{ range ternary (list "ann" "ben") (list "cat" "ann") (eq (mod .Values.version 2) 0) }}{{ . }}={{ randAlphaNum 9 | sha1sum }} {{ end }}`),
		// This list of passwords grows and shrinks at its end, and the chart looks it up by position.
		`{{ $members := ternary (list "ann" "ben") (list "ann" "ben" "cat") (eq (mod .Values.version 3) 0) }}`,
		`{{ $had := dig "data" "key" "" (lookup "v1" "Secret" .Release.Namespace "positions") | b64dec | splitList "," | compact }}`,
		secret("positions", `{{ range $i := until (len $members) }}{{ if lt $i (len $had) }}{{ index $had $i }}{{ else }}{{ randAlphaNum 9 }}{{ end }},{{ end }}`),
	}
	documents = append(documents, p.workloads()...)
	for i, wanted := range p.extras {
		if name := fmt.Sprint("extra", i); wanted {
			documents = append(documents, deployment(name).versioned(), service(name), configMap(name, "{{ .Values.colour }}"))
		}
	}
	for i := range p.adopted {
		documents = append(documents, secret(fmt.Sprint("adopted", i), "ours"))
	}
	if p.hooks {
		documents = append(documents, job("migrate").hook("pre-upgrade"), job("seed").hook("post-upgrade"), configMap("settings", "lent").hook("post-upgrade"),
			claim("backups", "ReadWriteOnce").hook("pre-upgrade,pre-rollback"))
	}
	if p.gated {
		documents = append(documents, job("gate").hook("pre-upgrade").sim("exit", "1"))
	}
	return documents
}

func (p program) workloads() []any {
	web := deployment("web").versioned().spec("replicas: 1").container("envFrom: [{ configMapRef: { name: settings } }]")
	if p.broken {
		web = web.sim("error", "ImagePullBackOff")
	}
	front := document{apiVersion: "v1", kind: "Service", name: "web"}.spec(fmt.Sprintf("selector: { app: 'webx' }, ports: [{ name: http, port: %d }]", p.port))
	if p.headless {
		front = front.spec("clusterIP: None")
	}
	size := map[bool]string{false: "1Gi", true: "2Gi"}[p.biggerClaims]
	db := statefulSet("db").image("db:{{ .Values.colour }}").pod(mounting("data")).spec(ownClaims(size))
	documents := []any{web, front, db}
	if p.reselected {
		documents[0], documents[1] = reselected(web), reselected(front)
	}
	if p.tiered {
		documents[0], documents[1] = withTier(documents[0]), withTier(documents[1])
	}
	switch {
	case p.degraded:
		documents = append(documents, argoRollout("canary", "missing"), configMap("canary", ""))
	case p.paused:
		documents = append(documents, argoRollout("canary", "paused"))
	case p.canary:
		documents = append(documents, argoRollout("canary", "{{ .Values.version }}"), configMap("canary", ""))
	}
	if p.store {
		documents = append(documents, secret("store", "{{ randAlphaNum 16 }}"), statefulSet("store").container(envFromSecret("store")).spec(ownClaims("1Gi")))
	}
	if p.autoscaled {
		documents = append(documents, autoscaler("web", 1))
	}
	return documents
}

// update runs the program as it is now. It must succeed.
func (w *walk) update(flags ...string) {
	w.write()
	w.must(w.Run(slices.Concat([]string{"up"}, w.workers(), flags)...))
}

// planned saves a plan, and returns the flags that apply it. There are none if a rollback was cut short, since that
// would outdate the plan by ending first.
func (w *walk) planned() []string {
	w.write()
	plan := filepath.Join(w.t.TempDir(), "plan.json")
	if strings.Contains(w.preview("--save-plan", plan), "Rolling back: ") {
		return nil
	}
	return []string{"--plan", plan}
}

// failedUpdate runs a program that must fail, and returns the output.
func (w *walk) failedUpdate() string {
	w.write()
	return w.upFails(w.workers()...)
}

// converge checks that clean updates leave the cluster as the program says, with nothing lost, and then are quiet.
func (w *walk) converge() {
	if w.clean {
		return
	}
	// An edit is undone by a repair or by an upgrade.
	if w.edited && !w.now.repairs {
		w.now.version = 100 * (1 + len(w.earlier))
	}
	w.write()
	w.upAsPreviewed(w.proxy, w.workers()...)
	w.edited, w.helmed = false, false
	// The engine takes a second update to drop from its state a child whose object stays.
	if output, err := w.Run("preview", "--expect-no-changes"); err != nil {
		require.NotRegexp(w.t, `to (create|replace)|to roll|hooks to run`, output, "the update left work undone")
		w.update()
		w.preview("--expect-no-changes")
	}
	w.checkCluster()
	w.earlier, w.states, w.clean = append(w.earlier, w.now), append(w.states, w.saveState()), true
}

// checkCluster has what the invariants cannot know. They compare the cluster with the release's manifest.
func (w *walk) checkCluster() {
	p := w.now
	require.Equal(w.t, []string{fmt.Sprint("app:", p.version), "db:" + p.colour}, []string{w.image("Deployment/web"), w.image("StatefulSet/db")})
	for _, ref := range []string{"Deployment/web", "StatefulSet/db"} {
		// The test's own scaling may be under way.
		require.True(w.t, w.isReady(ref) || w.replicas > 0, "%s is not ready", ref)
	}
	require.Equal(w.t, p.transformed, field(w.live("Deployment/web"), "spec", "template", "metadata", "labels", "team") == "shop", "the transform's label")
	require.Equal(w.t, p.headless, field(w.live("Service/web"), "spec", "clusterIP") == "None", "the Service is headless")
	if p.reads {
		require.Equal(w.t, Args{"image": w.image("Deployment/web")}, w.resource("Chart", "app").Outputs["fields"])
	}
	require.Empty(w.t, w.ownerless(), "the ReplicaSets of a replaced Deployment")
	for i, wanted := range p.extras {
		require.Equal(w.t, wanted, w.get(fmt.Sprint("Deployment/extra", i)) != nil, "Deployment/extra%d exists", i)
	}
	if w.replicas > 0 {
		require.Equal(w.t, w.replicas, w.lab.replicas("Deployment/web"), "the autoscaler's replicas")
	}
	if w.password == "" {
		w.password = w.data("Secret/password")
	}
	require.Equal(w.t, w.password, w.data("Secret/password"), "the password that the chart looks up")
	w.generated = cmp.Or(w.generated, w.data("Secret/generated"))
	require.Equal(w.t, w.generated, w.data("Secret/generated"), "the password that the chart generates")
	for entry := range strings.FieldsSeq(w.data("Secret/users")) {
		user, password, _ := strings.Cut(entry, "=")
		w.users[user] = cmp.Or(w.users[user], password)
		require.Equal(w.t, w.users[user], password, "the password of %s", user)
	}
	w.checkPositions()
	w.checkPrecious()
}

// checkPositions has the passwords of the two members that never leave.
func (w *walk) checkPositions() {
	passwords := strings.Split(w.data("Secret/positions"), ",")
	require.Len(w.t, passwords, map[bool]int{true: 3, false: 4}[w.now.version%3 == 0])
	w.positions = cmp.Or(w.positions, [2]string(passwords))
	require.Equal(w.t, w.positions, [2]string(passwords), "the passwords that the chart looks up by position")
}

func (w *walk) checkPrecious() {
	refs := []string{"PersistentVolumeClaim/data", "PersistentVolumeClaim/own-db-0", "Widget/one", "Secret/password"}
	for i := range movable {
		if w.now.homes[i] != nowhereAtAll {
			refs = append(refs, w.movableRef(i))
		}
	}
	for _, ref := range refs {
		if w.precious[ref] == "" {
			w.precious[ref] = w.live(ref).GetUID()
		}
	}
	for _, ref := range slices.Sorted(maps.Keys(w.precious)) {
		live := w.get(ref)
		require.True(w.t, live != nil && live.GetUID() == w.precious[ref] && live.GetDeletionTimestamp() == nil, "%s was lost", ref)
	}
}

// checkStore holds after every step, settled or not.
func (w *walk) checkStore() {
	if w.get("PersistentVolumeClaim/own-store-0") != nil {
		w.storePassword = cmp.Or(w.storePassword, w.data("Secret/store"))
		require.Equal(w.t, w.storePassword, w.data("Secret/store"), "the password to the store's volume")
	}
}

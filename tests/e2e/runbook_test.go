package e2e

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/chartwave/pulumi-chartwave/tests/manual"
	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

// These tests bring about each symptom of docs/runbook.md, and then type what the page says.

// incident is a lab with the runbook's release.
type incident struct {
	*lab
	// sections has the blocks of commands under each heading.
	sections map[string][]string
}

func readRunbook(t *testing.T) map[string][]string {
	sections := map[string][]string{}
	for _, section := range strings.Split(string(manual.Read(t, "docs/runbook.md")), "\n## ")[1:] {
		heading, _, _ := strings.Cut(section, "\n")
		sections[heading] = manual.Page(section).Code("console")
	}
	return sections
}

func newIncident(t *testing.T, l *lab) incident {
	l.expectKills()
	l.name = "shop"
	l.file("Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n")
	l.chart(secret("login", "{{ randAlphaNum 16 }}"),
		deployment("web").versioned().spec("replicas: 2").sim("needs", "ConfigMap/{{ .Values.needs | default \"kube-root-ca.crt\" }}"),
		job("migrate").hook("pre-upgrade").sim("exit", "{{ .Values.exit | default 0 }}").sim("log", "no such column"))
	l.up("-p", "8")
	return incident{l, readRunbook(t)}
}

// follow takes the steps of one block, and looks for the lines that the page shows in what each command prints.
func (i incident) follow(heading string, block int) {
	i.t.Helper()
	text := strings.NewReplacer("-n shop", "-n "+i.ns, " shop/", " "+i.ns+"/").Replace(i.sections[heading][block])
	for _, step := range regexp.MustCompile(`(?m)^([$#]) (.*)\n((?:[^$#].*\n)*)`).FindAllStringSubmatch(text, -1) {
		if step[1] == "#" {
			i.changeInputs(step[2])
			continue
		}
		output, err := i.command(strings.Fields(step[2]))
		// Only a look may fail, and the page then shows what it says.
		if isLook := strings.HasPrefix(step[2], "chartwave status") || step[2] == "pulumi preview"; !isLook || step[3] == "" {
			require.NoError(i.t, err, "%s\n%s", step[2], output)
		}
		for line := range strings.Lines(step[3]) {
			pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.Join(strings.Fields(line), " ")), `\.\.\.`, ".*")
			require.Regexp(i.t, strings.ReplaceAll(pattern, " ", " +"), output, step[2])
		}
	}
}

func (i incident) changeInputs(change string) {
	if input, removes := strings.CutPrefix(change, "remove "); removes {
		require.Contains(i.t, i.args, input)
		delete(i.args, input)
		return
	}
	require.NoError(i.t, yaml.Unmarshal([]byte(change), &i.args))
}

func (i incident) command(words []string) (string, error) {
	if words[0] == "pulumi" {
		return i.Run(words[1:]...)
	}
	command, err := i.Command(words[0], words[1:]...)
	require.NoError(i.t, err)
	output, err := command.CombinedOutput()
	return string(output), err
}

func (i incident) upgrade() {
	i.args["values"] = Args{"version": 2}
	i.up("-p", "8")
}

// startRollout returns an upgrade whose first new pod waits for the ConfigMap "go".
func (i incident) startRollout() *stack.Process {
	i.args["values"] = Args{"version": 2, "needs": "go"}
	up := i.startUp("-p", "8")
	i.eventually("a new pod exists", func() bool { return sighting{Unstructured: i.live("Deployment/web")}.count("status", "replicas") == 3 })
	return up
}

// stopRollout pauses it, and checks that the update does not take that for its end.
func (i incident) stopRollout() {
	up := i.startRollout()
	i.follow("Stop a rollout now", 0)
	i.eventually("the update tells of the pause", func() bool { return strings.Contains(up.Output(), "paused by hand") })
	i.cancel(up)
}

// endsOn checks that the release runs an image, and that the stack has nothing left to do or to say.
func (i incident) endsOn(image string) {
	i.t.Helper()
	assert.Equal(i.t, image, i.image("Deployment/web"))
	output, ready := i.status("shop")
	assert.True(i.t, ready, output)
	assert.NotRegexp(i.t, "was edited|has additions", i.preview("--expect-no-changes"))
}

// undisturbed returns a check that no pod has restarted, no hook has run and the password is the same.
func (i incident) undisturbed() func() {
	state := func() []any {
		i.awaitReady("Deployment/web")
		return []any{i.podsOf("web"), i.creations("Job"), i.data("Secret/login")}
	}
	before := state()
	return func() { assert.Equal(i.t, before, state()) }
}

// backUp returns a function that restores the release's objects and its record, as a tool does that creates them anew.
func (i incident) backUp(keepsManagers bool) (restore func()) {
	all := func() []unstructured.Unstructured { return slices.Concat(i.list("Secret"), i.list("Deployment")) }
	saved := all()
	return func() {
		for _, o := range all() {
			i.remove(o.GetKind() + "/" + o.GetName())
		}
		i.eventually("the ReplicaSets are gone", func() bool { return len(i.list("ReplicaSet")) == 0 })
		for _, original := range saved {
			o, managers := original.DeepCopy(), original.GetManagedFields()
			o.SetResourceVersion("")
			o.SetManagedFields(nil)
			_, err := i.api(o.GetKind()).Create(i.t.Context(), o, metav1.CreateOptions{FieldManager: "restorer"})
			require.NoError(i.t, err)
			if keepsManagers {
				patch, err := json.Marshal(Args{"metadata": Args{"managedFields": managers}})
				require.NoError(i.t, err)
				i.patchAs("restorer", o.GetKind()+"/"+o.GetName(), string(patch))
			}
		}
		i.awaitReady("Deployment/web")
	}
}

var incidents = map[string]func(incident){
	"See what is going on": func(i incident) {
		i.args["values"] = Args{"exit": 1}
		i.upFails()
		i.follow("See what is going on", 0)
	},
	"Stop a rollout now": func(i incident) {
		i.stopRollout()
		i.create(configMap("go", ""))
		i.follow("Stop a rollout now", 1)
		i.endsOn("app:2")
	},
	"Go back now, with the pipeline": func(i incident) {
		i.upgrade()
		i.follow("Go back now, with the pipeline", 0)
		i.endsOn("app:1")
		i.args["values"] = Args{"version": 3}
		i.follow("Go back now, with the pipeline", 1)
		i.endsOn("app:3")
		output, _ := i.status("shop")
		assert.NotContains(i.t, output, "Pinned")
	},
	"Go back now, without the pipeline": func(i incident) {
		const heading = "Go back now, without the pipeline"
		i.stopRollout()
		i.follow(heading, 0)
		i.follow(heading, 1)
		defer i.undisturbed()()
		i.follow(heading, 2)
		i.endsOn("app:1")
	},
	"A hotfix by hand": func(i incident) {
		i.follow("A hotfix by hand", 0)
		i.follow("A hotfix by hand", 1)
		i.endsOn("app:2")
	},
	"A killed job": func(i incident) {
		up := i.startRollout()
		up.Kill()
		i.mustFail(up.Wait())
		assert.Contains(i.t, i.upFails(), "the stack is currently locked")
		i.create(configMap("go", ""))
		i.follow("A killed job", 0)
		i.endsOn("app:2")
		assert.Len(i.t, i.creations("Job"), 1)
	},
	"A lost state": func(i incident) {
		lose := func() {
			i.must(i.Run("stack", "rm", "dev", "--force", "--preserve-config"))
			i.must(i.Run("stack", "init", "dev"))
		}
		i.must(i.Run("stack", "export", "--file", "backup.json"))
		i.upgrade()
		defer i.undisturbed()()
		for block := range 2 {
			lose()
			i.follow("A lost state", block)
			i.endsOn("app:2")
		}
	},
	"A restored cluster": func(i incident) {
		password, restore, restoreWithoutManagers := i.data("Secret/login"), i.backUp(true), i.backUp(false)
		i.upgrade()
		restore()
		i.follow("A restored cluster", 0)
		i.endsOn("app:2")

		restore()
		unchanged := i.undisturbed()
		i.args["rollbackTo"] = 1
		i.previewAndUp()
		unchanged()
		i.endsOn("app:1")
		delete(i.args, "rollbackTo")

		restoreWithoutManagers()
		assert.Contains(i.t, i.upFails(), "Helm has changed release")
		i.args["adopt"] = true
		i.previewAndUp()
		delete(i.args, "adopt")
		i.endsOn("app:2")
		assert.Equal(i.t, password, i.data("Secret/login"))
	},
}

func TestRunbook(t *testing.T) {
	cases := map[string]func(*testing.T, *lab){}
	for heading := range readRunbook(t) {
		require.Contains(t, incidents, heading, "no test follows this part of the runbook")
		cases[heading] = func(t *testing.T, l *lab) { incidents[heading](newIncident(t, l)) }
	}
	require.Len(t, cases, len(incidents))
	inBothModes(t, cases)
}

package hooks

import (
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Journal is what the hooks of a release have done. It is stored, so that an interrupted run can be resumed.
type Journal struct {
	// Round names the revision, or the uninstall, that Try and Done belong to.
	Round string `json:"round,omitempty"`
	// Try counts failures. After one, an event starts again from its first hook, as it would with Helm.
	Try int `json:"try,omitempty"`
	// Done lists finished events, and as "event/index" the finished Jobs and Pods of an unfinished one.
	Done []string `json:"done,omitempty"`
	// Left lists the hook objects that may be in the cluster, from any round.
	Left []Leftover `json:"left,omitempty"`
	// Failures has the error of each event that has failed since the last attempt began, with the end of the hook's log and without secrets.
	// The hook itself may be deleted before anybody looks.
	Failures map[render.Event]string `json:"failures,omitempty"`
}

// Leftover is a hook object that may be in the cluster.
type Leftover struct {
	object.ID
	// Family is the generateName from which its name was made, and Round when. Both are empty for a fixed name.
	Family string `json:"family,omitempty"`
	Round  string `json:"round,omitempty"`
}

// Begin starts a round, unless it is the current one.
func (j *Journal) Begin(round string) {
	if j.Round != round {
		j.Round, j.Try, j.Done = round, 0, nil
	}
}

// Finished reports whether an event has run in this round.
func (j *Journal) Finished(event render.Event) bool {
	return slices.Contains(j.Done, string(event))
}

// Finish records an event as run.
func (j *Journal) Finish(event render.Event) {
	j.forget(event)
	j.Done = append(j.Done, string(event))
}

// failureBytes keeps a long log from filling the record's Secret.
const failureBytes = 8 << 10

// fail records an event as failed, to start again from its first hook.
func (j *Journal) fail(event render.Event, report string) {
	j.forget(event)
	j.Try++
	if len(report) > failureBytes {
		report = strings.ToValidUTF8(report[:failureBytes/2]+"\n...\n"+report[len(report)-failureBytes/2:], "")
	}
	if j.Failures == nil {
		j.Failures = map[render.Event]string{}
	}
	j.Failures[event] = report
}

func (j *Journal) forget(event render.Event) {
	j.Done = slices.DeleteFunc(j.Done, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "/")
		return name == string(event)
	})
}

// Leave records a hook object that is about to exist.
func (j *Journal) Leave(leftover Leftover) {
	if !slices.Contains(j.Left, leftover) {
		j.Left = append(j.Left, leftover)
	}
}

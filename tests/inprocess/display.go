package inprocess

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/backend"
	backenddisplay "github.com/pulumi/pulumi/pkg/v3/backend/display"
	"github.com/pulumi/pulumi/pkg/v3/display"
	"github.com/pulumi/pulumi/pkg/v3/engine"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	pulumistack "github.com/pulumi/pulumi/pkg/v3/resource/stack"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag/colors"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
)

var kinds = map[string]apitype.UpdateKind{
	"up": apitype.UpdateUpdate, "preview": apitype.PreviewUpdate, "destroy": apitype.DestroyUpdate, "refresh": apitype.RefreshUpdate,
}

// show prints the engine's events as the CLI does. shown returns once the last one is printed.
func (r *run) show(preview bool) (events chan engine.Event, shown func()) {
	events, done := make(chan engine.Event), make(chan bool)
	if r.json {
		go r.showDigest(events, done)
	} else {
		options := backenddisplay.Options{
			Color: colors.Never, Stdout: r.output, Stderr: r.output, ShowSameResources: r.showsSames, SuppressProgress: true,
		}
		if r.diff {
			options.Type = backenddisplay.DisplayDiff
		}
		label := backend.ActionLabel(kinds[r.verb], preview)
		fmt.Fprintf(r.output, "%s (dev):\n", label)
		go backenddisplay.ShowEvents(strings.ToLower(label), kinds[r.verb], tokens.MustParseStackName("dev"), "test", "", events, done, options, preview)
	}
	return events, func() {
		<-done
		// A provider that is still winding down may log once more, so the channel stays open.
		go func() {
			for range events {
			}
		}()
	}
}

// showDigest is `preview --json`, which Pulumi's own code can print only to the process's standard output.
func (r *run) showDigest(events <-chan engine.Event, done chan<- bool) {
	defer close(done)
	var digest display.PreviewDigest
	for event := <-events; event.Type != engine.CancelEvent; event = <-events {
		switch payload := event.Payload().(type) {
		case engine.DiagEventPayload:
			if !payload.Ephemeral && payload.Severity != diag.Debug {
				message := colors.Never.Colorize(payload.Prefix + payload.Message)
				digest.Diagnostics = append(digest.Diagnostics, display.PreviewDiagnostic{URN: payload.URN, Message: message})
			}
		case engine.ResourcePreEventPayload:
			if step := payload.Metadata; step.Logical && (r.showsSames || step.Op != deploy.OpSame) {
				digest.Steps = append(digest.Steps, &display.PreviewStep{
					Op: step.Op, URN: step.URN, DiffReasons: step.Diffs, OldState: blinded(step.Old), NewState: blinded(step.New),
				})
			}
		}
	}
	_ = json.NewEncoder(r.output).Encode(digest) // the output is in memory
}

// blinded gives a resource with "[secret]" in place of each secret.
func blinded(state *engine.StepEventStateMetadata) *apitype.ResourceV3 {
	if state == nil {
		return nil
	}
	inputs, _ := pulumistack.SerializeProperties(context.Background(), state.State.Inputs, config.BlindingCrypter, false)
	return &apitype.ResourceV3{URN: state.URN, Inputs: inputs, RetainOnDelete: state.RetainOnDelete}
}
